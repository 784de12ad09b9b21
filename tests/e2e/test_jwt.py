"""Callers that are named by a claim of a verified bearer token."""

import base64
import hmac
import json
import ssl
import subprocess
import time

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from rig import free_port, new_key, run, until

ISSUER, AUDIENCE = "https://id.example", "payments"
LEEWAY = 5
UNKNOWN, NO_KEYS = (401, "caller-unknown"), (503, "upstream-unreachable")
CURVES = {"ES256": ec.SECP256R1, "ES384": ec.SECP384R1, "ES512": ec.SECP521R1}


def b64(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def present(members):
    return {name: value for name, value in members.items() if value is not None}


def claims(**changes):
    usual = {"iss": ISSUER, "aud": AUDIENCE, "sub": "ann", "exp": int(time.time()) + 600, "jti": new_key()}
    return json.dumps(present(usual | changes))


class Signer:
    def __init__(self, kid, alg="ES256", bits=2048):
        self.kid, self.alg = kid, alg
        self.private = (
            ec.generate_private_key(CURVES[alg]()) if alg in CURVES else rsa.generate_private_key(65537, bits)
        )

    def jwk(self, **changes):
        public = self.private.public_key().public_numbers()
        if self.alg in CURVES:
            kind, numbers = {"kty": "EC", "crv": f"P-{public.curve.key_size}"}, {"x": public.x, "y": public.y}
        else:
            kind, numbers = {"kty": "RSA"}, {"n": public.n, "e": public.e}
        spelled = {name: b64(n.to_bytes((n.bit_length() + 7) // 8, "big")) for name, n in numbers.items()}
        return present(kind | spelled | {"kid": self.kid} | changes)

    def sign(self, payload, **header):
        header = present({"alg": self.alg, "kid": self.kid} | header)
        return jwt.api_jws.encode(payload.encode(), self.private, header["alg"], header)

    def token(self, **changes):
        return self.sign(claims(**changes))


EC, OTHER, RSA = Signer("ec"), Signer("other"), Signer("rsa", "RS256")


def key_set(*keys):
    return json.dumps({"keys": [key.jwk() if isinstance(key, Signer) else key for key in keys]}).encode()


def settings(jwks, caller="jwt:sub", **changes):
    table = present({"jwks": str(jwks), "issuer": ISSUER, "audience": AUDIENCE} | changes)
    lines = "".join(f"{name} = {json.dumps(value)}\n" for name, value in table.items())
    return f"[defaults]\ncaller = {json.dumps(caller)}\n[jwt]\n{lines}"


def post(semel, token, key=None, **headers):
    return semel.post(key or new_key(), headers={"Authorization": f"Bearer {token}"} | headers)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "jwks.json").write_bytes(key_set(EC, RSA))
    return tmp_path / "jwks.json"


@pytest.fixture
def semel(start, file):
    return start(settings(file))


@pytest.fixture
def provider(start_api):
    server = start_api()
    server.answer(200, key_set(EC))
    return server


@pytest.fixture
def fetching(start, provider):
    semel = start(settings(provider.url + "/keys@id?secret=hush"))
    semel.logged("JWT keys loaded")
    return semel


def test_a_refreshed_token_is_replayed_and_another_subject_has_its_own_keys(semel, api, key):
    tokens = [EC.token(), RSA.token(scope="more"), EC.token(sub="bob")]
    first, retry, other = (post(semel, token, key) for token in tokens)
    assert (first.cache, retry.cache, other.cache, api.runs) == ("MISS", "HIT", "MISS", 2)
    assert retry.body == first.body != other.body
    assert api.calls[0].headers["Authorization"] == f"Bearer {tokens[0]}"
    for token in tokens:
        assert token[-40:].encode() not in semel.stored_bytes() + semel.log.encode()


def test_requests_with_no_key_are_not_verified(semel):
    assert semel.request("POST", "/pay", headers={"Authorization": "Bearer junk"}).status == 201
    assert semel.get(headers={"Idempotency-Key": new_key()}).status == 201


def test_every_algorithm(start, file):
    curves = [Signer(alg, alg) for alg in CURVES]
    file.write_bytes(key_set(RSA, *curves))
    semel = start(settings(file))
    tokens = [RSA.sign(claims(), alg=f"{family}{bits}") for family in ("RS", "PS") for bits in (256, 384, 512)]
    for token in tokens + [signer.token() for signer in curves]:
        header, _, signature = token.split(".")
        assert post(semel, token).status == 201
        assert post(semel, f"{header}.{b64(claims(sub='bob').encode())}.{signature}").problem == UNKNOWN


def test_tokens_that_are_refused(semel, api, key):
    now, good = time.time(), EC.token()
    header, payload, signature = good.split(".")

    def headed(text):
        return f"{b64(text.encode())}.{payload}"

    pem = RSA.private.public_key().public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    confused = headed('{"alg":"HS256","kid":"rsa"}')
    assert post(semel, good, key).status == 201
    for token, cause in [
        (EC.token(exp=now - LEEWAY - 1), "expired"),
        (EC.token(nbf=now + 600), "not valid yet"),
        (EC.token(exp=None), "no expiry"),
        (EC.token(exp=str(now + 600)), "not a number"),
        (EC.token(nbf="soon"), "not a number"),
        *((EC.token(iss=iss), "issuer") for iss in (ISSUER + "/", None, [ISSUER])),
        *((EC.token(aud=aud), "audience") for aud in ("shop", None, [], ["shop", 1], [[AUDIENCE]])),
        *((EC.token(sub=sub), "sub claim") for sub in (None, "", True, ["ann"], {"id": "ann"})),
        (OTHER.sign(claims(), kid="ec"), "signature"),
        (OTHER.sign(claims(), kid=None, jwk=OTHER.jwk()), "signature"),
        (OTHER.token(), "any usable key"),
        (RSA.sign(claims(), kid="ec"), "signature"),
        *((f"{header}.{payload}.{cut}", "signature") for cut in (signature[:40], b64(bytes(64)), "AA")),
        (headed('{"alg":"none"}') + ".", "algorithm"),
        (headed('{"alg":"ES256\\u0000"}') + "." + signature, "algorithm"),
        (f"{confused}.{b64(hmac.digest(pem, confused.encode(), 'sha256'))}", "algorithm"),
        (EC.sign(claims(), crit=["x"], x=1), "crit"),
        (EC.sign(claims()[:-1] + ', "s\\u0075b": "bob"}'), "repeats a member"),
        (headed('{"alg":"none","alg":"ES256"}') + "." + signature, "repeats a member"),
        (EC.token(filler="x" * 16384), "16 KiB"),
        *((junk, "not a signed JWT") for junk in ("opaque", "....", "a.b.c", good + ".x", good + "é", EC.sign("[]"))),
        (f"{header}.{payload}.", "not a signed JWT"),
    ]:
        reply = post(semel, token, key)
        assert reply.problem == UNKNOWN, cause
        assert cause in reply.json["detail"]
        assert reply.headers["WWW-Authenticate"].startswith("Bearer")
        assert token not in reply.body.decode() + semel.log
    assert api.runs == 1


def test_the_authorization_header(semel, key):
    ann, bob = (("Authorization", f"Bearer {EC.token(sub=sub)}") for sub in ("ann", "bob"))
    for lines, cause in [([], "no bearer"), ([("Authorization", "Basic YTpi")], "no bearer"), ([ann, bob], "differ")]:
        reply = semel.post(key, headers=lines)
        assert (reply.problem, reply.headers["WWW-Authenticate"]) == (UNKNOWN, "Bearer")
        assert cause in reply.json["detail"]
    assert semel.post(key, headers=[ann, ann]).cache == "MISS"
    assert semel.post(key, headers={"authorization": f"bearer  {EC.token()}"}).cache == "HIT"


def test_tokens_that_are_accepted(start, file):
    semel = start(settings(file, audience=["other", AUDIENCE]))
    for token in [
        EC.token(aud=["shop", AUDIENCE]),
        EC.token(aud="other"),
        EC.token(nbf=time.time() + LEEWAY - 1),
        EC.token(exp=1e300),
        EC.token(sub="Zoë"),
        RSA.sign(claims(), kid=None),
    ]:
        assert post(semel, token).status == 201


def test_a_remembered_token_still_expires(start, file, key):
    semel = start(settings(file), threads=1)
    token = EC.token(exp=time.time() - LEEWAY + 2)
    assert post(semel, token, key).status == 201
    assert "expired" in until(lambda: post(semel, token, key).json.get("detail"))


def test_numeric_claims_are_exact(semel, key):
    def finds(number):
        return post(semel, EC.sign(claims(sub=None)[:-1] + f', "sub": {number}}}'), key).cache

    assert [finds(n) for n in (2**53, 2**53 + 1, 10**25, 10**25 + 1, 42, '"42.0"')] == ["MISS"] * 6
    assert [finds(n) for n in (2**53 + 1, "1e25", "42.0", '"42"')] == ["HIT"] * 4


def test_a_list_of_claims_and_headers(start, file, key):
    url = "https://shop.example/org.id"
    semel = start(settings(file, [f"jwt:{url}", "jwt:/user/id", "header:X-Region", "cookie:shop"]))

    def finds(org="a", user="b", region="c"):
        token = EC.token(sub=new_key(), user={"id": user}, **{url: org})
        reply = post(semel, token, key, Cookie="shop=1", **{"X-Region": region})
        return reply.cache or reply.status

    assert [finds(), finds(), finds(org="x"), finds(user="x"), finds(region="x")] == ["MISS", "HIT"] + ["MISS"] * 3
    assert [finds(org=None), finds(user=None), finds(region="")] == [401] * 3


def test_with_no_issuer_or_audience_set(start, file, key):
    semel = start(settings(file, issuer=None, audience=None))
    semel.logged("Set jwt.issuer")
    assert [post(semel, EC.token(aud=None, iss=iss), key).cache for iss in "aba"] == ["MISS", "MISS", "HIT"]
    assert "jwt.audience" in post(semel, EC.token(iss="a"), key).json["detail"]
    moved = file.rename(file.with_name("moved.json"))
    assert "takes a restart" in semel.reload(settings(moved, issuer=None, audience=None))


def test_unusable_keys_verify_nothing_and_spoil_nothing(start, file):
    weak, secret = Signer("weak", "RS256", 1024), {"kty": "oct", "kid": "oct", "k": b64(b"s" * 32)}
    unusable = {
        "enc": {"use": "enc"},
        "wrap": {"key_ops": ["wrapKey"]},
        "ps": {"alg": "PS256"},
        "one": {"e": "AQ"},
        "cut": {"n": None},
    }
    odd = [7, {}, secret, {"kty": "OKP", "crv": "Ed25519", "x": b64(bytes(32))}, OTHER.jwk(y=OTHER.jwk()["x"])]
    changed = [RSA.jwk(kid=kid, **change) for kid, change in unusable.items()]
    file.write_bytes(key_set(weak, *odd, *changed, EC.jwk(use="sig", key_ops=["verify"], alg="ES256")))
    semel = start(settings(file))
    assert "key 1 does not have 2048" in semel.logged("left out")
    assert post(semel, EC.token()).status == 201
    assert post(semel, RSA.sign(claims(), kid="ps", alg="PS256")).status == 201
    refused = [weak.token(), OTHER.token(), jwt.encode(json.loads(claims()), "s" * 32, headers={"kid": "oct"})]
    for token in refused + [RSA.sign(claims(), kid=kid) for kid in unusable]:
        assert post(semel, token).problem == UNKNOWN


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"\xef\xbb\xbf" + key_set(EC).replace(b", ", b",\r\n"), "is valid"),
        (b"-----BEGIN PUBLIC KEY-----", "not a JWKS"),
        (b"", "not a JWKS"),
        (key_set(), "no key"),
        (key_set({"kty": "oct", "k": "hush"}), "not an RSA or EC key"),
        (key_set(EC) + b" " * 2**20, "1 MiB"),
    ],
    ids=["windows", "pem", "empty", "no keys", "secret", "large"],
)
def test_check_reads_the_file(tmp_path, file, content, words):
    file.write_bytes(content)
    (tmp_path / "semel.toml").write_text(settings(file.name))
    result = run(tmp_path, "check", "semel.toml")
    assert (result.returncode == 0) == (words == "is valid")
    assert words in result.stdout + result.stderr
    assert "hush" not in result.stderr


def test_a_swapped_file_is_noticed(start, tmp_path):
    def mount(content):
        folder = tmp_path / new_key()
        folder.mkdir()
        (folder / "jwks.json").write_bytes(content)
        (tmp_path / "next").symlink_to(folder)
        (tmp_path / "next").rename(tmp_path / "data")

    mount(key_set(EC))
    semel, old = start(settings(tmp_path / "data/jwks.json"), threads=1), EC.token()
    assert post(semel, old).status == 201
    mount(key_set(OTHER))
    until(lambda: post(semel, old).problem == UNKNOWN)
    mount(key_set(RSA))
    assert post(semel, RSA.token()).status == 201
    mount(b"{")
    semel.logged("the last good ones stay")
    assert "reload failed" in semel.reload()
    assert (post(semel, RSA.token()).status, post(semel, old).problem) == (201, NO_KEYS)


def test_a_reload_changes_keys_and_audience_but_not_the_issuer(semel, provider, file, key):
    first, old = post(semel, EC.token(), key), RSA.token()
    assert "changing jwt.issuer takes a restart" in semel.reload(settings(file, issuer="new"))
    assert post(semel, old, key).cache == "HIT"
    assert "reloaded" in semel.reload(settings(provider.url, audience="new"))
    assert until(lambda: (reply := post(semel, EC.token(aud="new"), key)).cache and reply).body == first.body
    until(lambda: post(semel, old, key).problem == UNKNOWN)
    assert post(semel, RSA.token(aud="new"), key).problem == UNKNOWN


def test_after_a_restart_another_issuers_subject_sees_nothing(semel, file, key):
    first = post(semel, EC.token(), key)
    semel.stop()
    semel.config.write_text(settings(file, issuer="new"))
    other = post(semel.start(), EC.token(iss="new"), key)
    assert (other.cache, other.body != first.body) == ("MISS", True)


def test_a_key_works_as_soon_as_it_is_published(fetching, provider, key):
    assert post(fetching, EC.token(), key).cache == "MISS"
    assert (provider.runs, provider.calls[0].path) == (1, "/keys@id?secret=hush")
    provider.answer(200, [key_set(OTHER)])
    assert post(fetching, OTHER.token(), key).cache == "HIT"
    provider.answer(200, key_set(RSA.jwk(kid=None)))
    assert post(fetching, RSA.sign(claims(), kid=None), key).cache == "HIT"
    assert post(fetching, EC.token(), key).problem == UNKNOWN
    assert "hush" not in fetching.log


def test_a_fetch_that_began_before_the_rotation_does_not_decide(start, provider, pool):
    provider.hold()
    semel = start(settings(provider.url))
    until(lambda: provider.runs)
    provider.answer(200, key_set(OTHER))
    waiting = pool.submit(post, semel, OTHER.token())
    assert semel.get().status == 201
    provider.gate.set()
    assert waiting.result().status == 201


def test_unknown_keys_do_not_flood_the_provider(fetching, provider, pool):
    began = time.monotonic()
    replies = pool.map(lambda _: post(fetching, OTHER.sign(claims(), kid=new_key())), range(100))
    assert {reply.problem for reply in replies} == {UNKNOWN}
    assert provider.runs <= 2 + (time.monotonic() - began)


def test_a_withdrawn_key_stops_working_by_itself(start, provider):
    semel, token = start(settings(provider.url, refresh="1s")), EC.token()
    assert post(semel, token).status == 201
    provider.answer(200, key_set())
    until(lambda: post(semel, token).problem == NO_KEYS)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((500, key_set(OTHER)), "answered 500"),
        ((302, b"", {"Location": "/elsewhere"}), "redirects are not followed"),
        ((200, b"<html>"), "not a JWKS"),
        ((200, key_set(OTHER) + b" " * 2**20), "larger than"),
    ],
    ids=["error", "redirect", "page", "large"],
)
def test_a_failed_fetch_keeps_the_last_good_keys(fetching, provider, answer, cause):
    provider.answer(*answer)
    reply = post(fetching, OTHER.token())
    assert (reply.problem, reply.json["retryable"]) == (NO_KEYS, True)
    assert cause in fetching.logged("the last good ones stay")
    assert post(fetching, EC.token()).status == 201
    assert post(fetching, OTHER.sign(claims(), kid="ec")).problem == UNKNOWN


def test_it_starts_while_the_provider_is_down(start, start_api, api, key):
    port = free_port()
    semel = start(settings(f"http://127.0.0.1:{port}/keys"))
    assert (post(semel, EC.token(), key).problem, api.runs) == (NO_KEYS, 0)
    semel.logged("there are no JWT keys")
    keys = key_set(EC)
    hints = b"HTTP/1.1 103 Early Hints\r\n\r\n"
    start_api(port=port).answer_raw(hints + b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n" + keys)
    semel.logged("JWT keys loaded")
    assert post(semel, EC.token(), key).cache == "MISS"


def test_https_is_verified(start, start_api, tmp_path):
    cert, private = tmp_path / "cert.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=id -days 2"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", private]
    subprocess.run(command.split() + names, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(cert, private)
    provider = start_api(tls=context)
    provider.answer(200, key_set(EC))
    semel = start(settings(provider.url))
    assert (post(semel, EC.token()).problem, provider.runs) == (NO_KEYS, 0)
    assert "certificate" in semel.logged("there are no JWT keys")
    semel.reload(settings(provider.url) + f'[tls]\nupstream_ca = "{cert}"')
    semel.logged("JWT keys loaded")
    assert post(semel, EC.token()).status == 201


@pytest.mark.parametrize(
    "jwks",
    [
        "https://ann:hush@a/keys",
        "https://ann:hu/hush@a/keys",
        "https://a/b c?hush",
        "https://a:70000/?hush",
        '{"d":"hush"}',
    ],
)
def test_a_mistake_in_jwks_is_not_quoted(tmp_path, jwks):
    (tmp_path / "semel.toml").write_text(settings(jwks))
    result = run(tmp_path, "check", "semel.toml")
    assert (result.returncode, "semel.toml:4: jwt.jwks" in result.stderr) == (1, True)
    assert "hush" not in result.stderr


def test_variables_can_hold_the_settings(start, provider):
    variables = {"SEMEL_JWT_JWKS": provider.url + "?p=1", "SEMEL_JWT_ISSUER": ISSUER, "SEMEL_JWT_AUDIENCE": "a,b"}
    semel = start('[defaults]\ncaller = "jwt:sub"', env=variables)
    assert post(semel, EC.token(aud="b")).status == 201
    assert provider.calls[0].path == "/?p=1"
