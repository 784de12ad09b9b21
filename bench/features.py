"""Settings that each turn one of Semel's features on. They also tell the rig how its clients must then call."""

import json
import ssl
import time

import jwt  # type: ignore[import-not-found, unused-ignore]
from process import output_of
from rig import Rig

CALLERS = 500
ROUTES = 1_000
ISSUER, AUDIENCE = "https://id.example", "payments"
TOKEN_LIFE_S = 24 * 60 * 60


def tls(rig: Rig) -> str:
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command += ["-subj", "/CN=bench", "-addext", "subjectAltName=IP:127.0.0.1"]
    output_of([*command, "-out", "cert.pem", "-keyout", "key.pem"], "openssl", cwd=rig.directory)
    rig.tls = ssl.create_default_context(cafile=rig.directory / "cert.pem")
    return '[tls]\ncert = "cert.pem"\nkey = "key.pem"\n'


def tokens(rig: Rig) -> str:
    """Each caller keeps its token, as real ones do, so Semel checks each signature once."""
    rsa = jwt.algorithms.get_default_algorithms()["RS256"]
    private = rsa.prepare_key(output_of(["openssl", "genrsa", "2048"], "openssl"))
    public = json.loads(rsa.to_jwk(private.public_key())) | {"kid": "bench"}
    (rig.directory / "jwks.json").write_text(json.dumps({"keys": [public]}))
    claims = {"iss": ISSUER, "aud": AUDIENCE, "exp": int(time.time()) + TOKEN_LIFE_S, "scope": "payments:write"}
    rig.tokens = [
        jwt.encode(claims | {"sub": f"user-{index}"}, private, "RS256", {"kid": "bench"}) for index in range(CALLERS)
    ]
    return f'[defaults]\ncaller = "jwt:sub"\n[jwt]\njwks = "jwks.json"\nissuer = "{ISSUER}"\naudience = "{AUDIENCE}"\n'


def routes(_: Rig) -> str:
    """Only the last one guards, so a run in which another matched is void."""
    shapes = ("/v1/resource-{}", "/v1/resource-{}/*/refund", "/v1/*/action-{}", "/v2/service-{}/**")
    others = "".join(
        f'[[route]]\npath = "{shapes[index % len(shapes)].format(index)}"\n' for index in range(ROUTES - 1)
    )
    return f'[defaults]\nmethods = []\n{others}[[route]]\npath = "/v1/payments"\nmethods = ["POST"]\n'
