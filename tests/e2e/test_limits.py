"""Each limit, with its refusal."""

import gzip
import time

import pytest
from rig import new_key, until
from wire import KIB, MIB, chunk, post, request

TOO_LARGE = (413, "request-too-large")
TOO_SLOW = (408, "request-timeout")
OVERLOADED = (503, "overloaded")
CHUNKED = {"Transfer-Encoding": "chunked"}


def test_a_head_may_have_64_kib(semel, api):
    def of_size(size):
        return request("GET", "/", headers={"X-A": "a" * (size - len(request("GET", "/", headers={"X-A": ""})))})

    assert semel.ask(of_size(64 * KIB)).status == 201
    for message in (of_size(64 * KIB + 1), request("GET", "/" + "a" * 70 * KIB), b"GET /" + b"a" * 70 * KIB):
        link = semel.connect()
        assert (link.ask(message).problem, link.ends()) == ((431, "bad-request"), True)
    assert api.runs == 1


def test_a_head_may_have_200_lines(semel):
    lines = [(f"X-{number}", "1") for number in range(200)]
    assert semel.get(headers=lines[1:]).status == 201
    assert semel.get(headers=lines).problem == (431, "bad-request")


def test_trailers_are_bounded(semel, api, key):
    assert semel.ask(post(key, None, headers=CHUNKED) + b"0\r\n" + b"X-A: 1\r\n" * 20_000).problem[1] == "bad-request"
    assert api.runs == 0


@pytest.mark.parametrize("frame", [bytes, lambda body: [body[:10], body[10:]]], ids=["length", "chunked"])
def test_max_request_is_exact_and_only_for_guarded_requests(start, api, key, frame):
    semel = start('[defaults]\nmax_request = "100KiB"')
    fits, over = frame(b"x" * 100 * KIB), frame(b"x" * (100 * KIB + 1))
    assert (semel.post(key, over).problem, api.runs) == (TOO_LARGE, 0)
    assert (semel.post(key, fits).cache, semel.post(None, over).status) == ("MISS", 201)


def test_too_large_a_body_is_refused_before_its_end(start, key):
    semel = start('[[route]]\npath = "/small"\nmax_request = "1KiB"')
    for length in (32 * MIB + 1, 2**63):
        assert semel.post(key, None, headers={"Content-Length": length}).problem == TOO_LARGE
    assert semel.ask(post(key, None, "/small", CHUNKED) + chunk(b"x" * 2 * KIB)).problem == TOO_LARGE


def test_a_client_that_sends_it_all_first_still_reads_the_refusal(semel, key):
    assert semel.post(key, bytes(33 * MIB)).problem == TOO_LARGE


@pytest.mark.parametrize(
    "config", ["", '[defaults]\nkey = ["json:/id", "header:Idempotency-Key"]'], ids=["header", "json"]
)
@pytest.mark.parametrize(("opening", "closing"), [(b"[", b"]"), (b'{"a":', b"}")])
def test_json_may_be_512_deep(start, api, config, opening, closing):
    semel = start(config)
    fits, over, far_over = (opening * depth + b"1" + closing * depth for depth in (512, 513, 500_000))
    assert semel.post(new_key(), fits).status == 201
    assert semel.post(new_key(), gzip.compress(fits), headers={"Content-Encoding": "gzip"}).status == 201
    assert [semel.post(new_key(), body).problem for body in (over, far_over)] == [TOO_LARGE] * 2
    assert api.runs == 2


def test_connections(start):
    semel = start("[limits]\nconnections = 3")
    links = [semel.connect() for _ in range(3)]
    assert [link.ask(request("GET", "/")).status for link in links] == [201] * 3
    extra = semel.connect()
    assert (extra.ask(post(new_key())).problem, extra.ends()) == (OVERLOADED, True)
    assert (semel.admin("/readyz").status, links[0].ask(request("GET", "/")).status) == (200, 201)
    links[0].close()
    until(lambda: semel.get().status == 201)


def test_each_client_of_a_stampede_is_told_that_there_is_no_room(start):
    semel = start("[limits]\nconnections = 1")
    holder = semel.connect()
    assert holder.ask(request("GET", "/")).status == 201
    with semel.paused():
        links = [semel.connect().send(post(new_key())) for _ in range(200)]
    assert {link.reply().problem for link in links} == {OVERLOADED}


def test_buffered_bytes_are_bounded_together_and_given_back(start, api):
    semel = start('[limits]\nbuffered = "1MiB"')
    body = b"x" * 700 * KIB
    api.hold()
    holder = semel.connect().send(post("first", body))
    until(lambda: api.runs)
    api.answer(201)
    assert semel.post("second", body).problem == OVERLOADED
    assert (semel.post("small").status, semel.post(None, body * 4).status) == (201, 201)
    api.gate.set()
    assert holder.reply().status == 201
    with semel.connect() as leaver:
        leaver.send(post("cut", body)[:-1])
    for key in ("second", "third", "fourth"):
        until(lambda key=key: semel.post(key, body).status == 201)


def test_a_declared_length_takes_nothing_from_others(start, key):
    semel = start('[limits]\nbuffered = "1MiB"')
    promises = [semel.connect() for _ in range(4)]
    for link in promises:
        assert (
            link.ask(post(new_key(), None, headers={"Content-Length": 900 * KIB, "Expect": "100-continue"})).status
            == 100
        )
    assert semel.post(key, b"x" * 700 * KIB).status == 201


def test_an_answer_is_never_dropped_for_lack_of_room(start, api, key):
    semel = start('[limits]\nbuffered = "256KiB"')
    api.answer(200, bytes(2 * MIB))
    assert len(semel.post(key).body) == 2 * MIB
    assert semel.post(key).problem in ((200, None), OVERLOADED)
    assert api.runs == 1


def drip(link, data):
    """Send a byte now and then until there is an answer."""
    for byte in data:
        if not link.silent(0.05):
            return link.reply()
        link.send(bytes([byte]))
    pytest.fail("a trickle was let through")


def test_slow_headers(start, api):
    semel = start('[limits]\nheader_timeout = "500ms"')
    with semel.paused():  # So that the first bytes are there before the time begins to run.
        silent, stalled, dripping = (semel.connect().send(first) for first in (b"", b"GET / HT", b"GET /"))
    assert drip(dripping, b"a" * 200).problem == TOO_SLOW
    assert (stalled.reply().problem, stalled.ends(), silent.ends(), api.runs) == (TOO_SLOW, True, True, 0)


def test_empty_lines_do_not_keep_a_connection_open(start):
    link = start('[limits]\nheader_timeout = "500ms"\nidle_timeout = "500ms"').connect()
    until(lambda: not link.send(b"\r\n").silent(0.05), 10)


@pytest.mark.parametrize("key", [None, "order-1"], ids=["unguarded", "guarded"])
def test_a_stalled_body(start, api, key):
    semel = start('[limits]\nbody_timeout = "500ms"')
    link = semel.connect()
    assert (link.ask(post(key)[:-1]).problem, link.ends(), api.runs) == (TOO_SLOW, True, 0)
    assert semel.post(key).status == 201


def test_a_guarded_body_cannot_trickle_for_ever(start, key):
    link = start('[limits]\nbody_timeout = "500ms"').connect().send(post(key, None, headers={"Content-Length": 200}))
    assert drip(link, b"x" * 200).problem == TOO_SLOW


@pytest.mark.parametrize("key", [None, "order-1"], ids=["unguarded", "guarded"])
def test_a_steady_upload_may_outlast_every_time_out(start, key):
    semel = start(
        '[limits]\nbody_timeout = "2s"\nheader_timeout = "2s"\nidle_timeout = "2s"\n[defaults]\ntimeout = "2s"'
    )
    link = semel.connect().send(post(key, None, headers={"Content-Length": 30 * KIB}))
    for _ in range(30):
        assert link.silent(0.1)
        link.send(b"x" * KIB)
    assert link.reply().status == 201


def test_a_client_that_never_reads_is_dropped(start, api):
    def endless(call):
        call.begin(200)
        while True:
            call.link.send(bytes(MIB))

    api.script = endless
    with start('[limits]\nbody_timeout = "500ms"').connect().send(request("GET", "/")):
        until(lambda: api.runs)
        assert until(lambda: not api.links, 15)


def test_an_idle_connection_is_closed_without_a_word(start):
    semel = start('[limits]\nheader_timeout = "500ms"\nidle_timeout = "1s"')
    with semel.paused():  # So that the request cannot miss the header time-out.
        link = semel.connect().send(request("GET", "/"))
        began = time.monotonic()
    assert link.reply().status == 201
    assert link.ends()
    assert time.monotonic() - began > 0.99
