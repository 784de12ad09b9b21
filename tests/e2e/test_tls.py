"""TLS on both sides."""

import shutil
import ssl
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from rig import new_key, run, until
from scripted_api import Call
from wire import MIB, post, request

UNREACHABLE = (503, "upstream-unreachable")
SERVING = '[tls]\ncert = "cert.pem"\nkey = "key.pem"\n'


@dataclass
class Identity:
    cert: Path
    key: Path

    def server(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.cert, self.key)
        return context

    def trusting(self):
        return ssl.create_default_context(cafile=self.cert)

    def install(self, folder):
        shutil.copy(self.cert, folder / "cert.pem")
        shutil.copy(self.key, folder / "key.pem")

    @property
    def der(self):
        return ssl.PEM_cert_to_DER_cert(self.cert.read_text())


@pytest.fixture(scope="module")
def ids(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")

    def make(name, hosts=None, issuer=None):
        made = Identity(folder / f"{name}.pem", folder / f"{name}.key")
        command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        command += ["-subj", f"/CN={name}", "-days", "2", "-out", made.cert, "-keyout", made.key]
        if hosts:
            command += ["-addext", f"subjectAltName={hosts}", "-addext", "basicConstraints=CA:FALSE"]
        if issuer:
            command += ["-CA", issuer.cert, "-CAkey", issuer.key]
        subprocess.run(command, check=True, capture_output=True)
        return made

    authority, both = make("authority"), "DNS:localhost,IP:127.0.0.1"
    middle = make("middle", issuer=authority)
    chained = make("chained", both, middle)
    chained.cert.write_text(chained.cert.read_text() + middle.cert.read_text())
    return {
        "authority": authority,
        "chained": chained,
        "good": make("good", both, authority),
        "renewed": make("renewed", both, authority),
        "wrong name": make("wrong", "DNS:other.example,IP:127.0.0.2", authority),
        "unknown authority": make("stranger", both, make("other-authority")),
    }


@pytest.fixture
def serve_tls(prepare, ids):
    def start_one(name="good", config=""):
        semel = prepare(SERVING + config, tls=ids["authority"].trusting())
        ids[name].install(semel.folder)
        return semel.start()

    return start_one


@pytest.fixture
def behind_tls(start, start_api, ids):
    def start_both(name="good", host="localhost"):
        api = start_api(tls=ids[name].server())
        config = f'[tls]\nupstream_ca = "{ids["authority"].cert}"'
        return start(config, upstream=f"https://{host}:{api.port}", threads=1), api

    return start_both


@pytest.mark.parametrize("name", ["good", "chained"])
def test_semel_serves_https(serve_tls, api, key, name):
    semel = serve_tls(name)
    api.script = lambda call: call.reply(201, call.body)
    body = bytes(range(256)) * 8192
    link = semel.connect()
    assert [link.ask(post(each, body)).body == body for each in (key, key, None)] == [True] * 3
    assert [call.headers["X-Forwarded-Proto"] for call in api.calls] == ["https"] * 2
    assert "https://" in semel.logged("is ready")


def test_requests_pipelined_in_one_tls_record_are_all_answered(serve_tls):
    link = serve_tls().connect().send(request("GET", "/", headers={"X-Padding": "x" * 300}) * 40)
    assert [link.reply().status for _ in range(40)] == [201] * 40


def test_a_client_that_offers_http_2_gets_http_1(serve_tls):
    semel = serve_tls()
    semel.tls.set_alpn_protocols(["h2", "http/1.1"])
    link = semel.connect()
    assert link.socket.selected_alpn_protocol() != "h2"
    assert link.ask(request("GET", "/")).status == 201


def test_plain_http_and_silence_on_the_tls_port_reach_nothing(serve_tls, api, key):
    semel = serve_tls(config='[limits]\nheader_timeout = "1s"')
    context, semel.tls = semel.tls, None
    silent, plain = semel.connect(), semel.connect().send(post(key))
    plain.ends()
    assert silent.ends()
    semel.tls = context
    assert (api.runs, semel.post(key).cache) == (0, "MISS")


def test_a_reload_takes_new_certificates_and_keeps_the_old_if_they_are_bad(serve_tls, ids):
    semel = serve_tls()

    def shown():
        return {semel.connect().socket.getpeercert(binary_form=True) for _ in range(4)}

    old = semel.connect()
    shutil.copy(ids["renewed"].cert, semel.folder / "cert.pem")
    assert "failed" in semel.reload()
    assert shown() == {ids["good"].der}
    ids["renewed"].install(semel.folder)
    assert "reloaded" in semel.reload()
    until(lambda: shown() == {ids["renewed"].der})
    assert old.ask(request("GET", "/")).status == 201


def test_check_reads_the_certificates(tmp_path, ids):
    (tmp_path / "semel.toml").write_text(SERVING)
    missing = run(tmp_path, "check", "semel.toml")
    assert (missing.returncode, "cert.pem" in missing.stderr, "semel.toml:2" in missing.stderr) == (1, True, True)
    ids["good"].install(tmp_path)
    assert run(tmp_path, "check", "semel.toml").returncode == 0
    shutil.copy(ids["renewed"].key, tmp_path / "key.pem")
    mismatched = run(tmp_path, "check", "semel.toml")
    assert (mismatched.returncode, "key.pem" in mismatched.stderr) == (1, True)


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
def test_an_https_upstream(behind_tls, host):
    semel, api = behind_tls(host=host)
    names = []
    api.tls.sni_callback = lambda _socket, name, _context: names.append(name)
    api.script = lambda call: call.reply(201, call.body)
    for body in [b"x" * 2 * MIB, *[b"small"] * 9]:
        assert semel.post(new_key(), body).body == body
    # RFC 6066 allows no address as a server name.
    assert set(names) == {"localhost" if host == "localhost" else None}
    assert len(names) < 10


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
@pytest.mark.parametrize("name", ["wrong name", "unknown authority"])
def test_an_upstream_that_cannot_be_verified_is_sent_nothing(behind_tls, ids, key, name, host):
    semel, api = behind_tls(name, host)
    assert (semel.post(key).problem, semel.get().problem, api.runs) == (UNREACHABLE, UNREACHABLE, 0)
    assert "certificate" in semel.logged("upstream-unreachable")
    api.tls = ids["good"].server()
    assert semel.post(key).status == 201


def test_an_upstream_is_verified_without_upstream_ca_too(start, start_api, ids, key):
    api = start_api(tls=ids["good"].server())
    assert (start(upstream=api.url).post(key).problem, api.runs) == (UNREACHABLE, 0)


def test_over_tls_a_closed_idle_connection_is_harmless_and_a_lost_answer_is_doubt(behind_tls, key):
    semel, api = behind_tls()
    for _ in range(5):
        assert semel.post(new_key()).status == 201
        api.close_connections()
        until(lambda: not api.links)
    api.script = Call.hang_up
    assert (semel.post(key).problem, api.runs) == ((502, "outcome-unknown"), 6)


@pytest.mark.parametrize(("notifies", "retry"), [(True, (200, None)), (False, (409, "outcome-unknown"))])
def test_a_body_that_ends_with_the_connection_needs_a_closure_alert(behind_tls, key, notifies, retry):
    # RFC 9112, 9.8: without one, anybody on the path could have cut it.
    def answer(call):
        call.link.send(b"HTTP/1.1 200 OK\r\n\r\npaid")
        call.hang_up()
        if notifies:
            call.link.socket.unwrap()

    semel, api = behind_tls()
    api.script = answer
    with semel.connect().send(post(key)):
        until(lambda: api.runs)
        assert semel.settled(key).problem == retry
