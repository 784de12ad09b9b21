import json
import subprocess
import time

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from recipes import RECIPES, App, needs
from rig import new_key

ISSUER = "https://id.example"
BUILD_SECONDS = 600


@needs("mvn", "javac", "java")
def test_a_retry_with_a_refreshed_token_is_replayed(start, api):
    private = rsa.generate_private_key(65537, 2048)
    public = json.loads(jwt.algorithms.RSAAlgorithm.to_jwk(private.public_key())) | {"kid": "1"}
    api.answer(200, json.dumps({"keys": [public]}).encode(), {"Content-Type": "application/json"})
    env = {"JWKS_URL": f"{api.url}/jwks.json", "JWT_ISSUER": ISSUER}
    key = new_key()

    def pay(user, seconds_left):
        claims = {"iss": ISSUER, "aud": "payments", "sub": user, "exp": int(time.time()) + seconds_left}
        token = jwt.encode(claims, private, "RS256", {"kid": "1"})
        return semel.post(key, b'{"amount":500}', headers={"Authorization": f"Bearer {token}"})

    build = ["mvn", "--batch-mode", "--quiet", "package"]
    subprocess.run(build, cwd=RECIPES / "spring", check=True, timeout=BUILD_SECONDS)
    jar = RECIPES / "spring/target/payments.jar"
    with App("java", "-XX:TieredStopAtLevel=1", "-jar", jar, "--server.port={port}", **env) as spring:
        semel = start("spring/semel.toml", spring.start(), env=env)
        first = pay("ann", 300)
        assert (first.status, first.json) == (201, {"number": 1, "payer": "ann", "amount": 500})
        assert pay("ann", -300).problem == (401, "caller-unknown")
        refreshed = pay("ann", 600)
        assert (refreshed.status, refreshed.cache, refreshed.body) == (201, "HIT", first.body)
        assert pay("bob", 300).json == {"number": 2, "payer": "bob", "amount": 500}
