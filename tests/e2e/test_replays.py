"""What a retry gets of a stored answer, and for how long."""

import gzip
import time
import zlib

import pytest
from rig import new_key, until
from wire import KIB, post, request

NOT_KEPT = (410, "response-not-kept")
TEXT = b"paid " * 20
CODED = {
    "gzip": gzip.compress(TEXT),
    "deflate": zlib.compress(TEXT),
    "br": bytes.fromhex("1b6300f88d946edeb40409832bb2b4402d0ac817"),
    "zstd": bytes.fromhex("28b52ffd045865000028706169642001008ca968017cb3ec77"),
    "deflate, gzip": gzip.compress(zlib.compress(TEXT)),
}


@pytest.mark.every_store
@pytest.mark.every_variant
def test_a_replay_is_faithful(semel, api, key):
    lines = [("Location", "/p/1"), ("Link", "</a>; rel=a"), ("x-empty", ""), ("Link", "</b,c>; rel=b")]
    lines += [("X-Latin", "caf\xe9"), ("Date", "Tue, 01 Jan 2030 00:00:00 GMT"), ("ETag", '"1"')]
    hops = [("Connection", "X-Hop"), ("X-Hop", "1"), ("Keep-Alive", "timeout=5")]
    api.answer(303, bytes(range(256)), [*lines, *hops, ("Set-Cookie", "s=1"), ("set-cookie", "t=2")])
    first, retry = semel.post(key), semel.post(key)
    assert (retry.status, retry.body) == (303, bytes(range(256)))
    own = {"Idempotency-Key", "Idempotent-Replayed", "X-Idempotency-Cache-Status", "Content-Length"}
    assert [line for line in retry.headers.items() if line[0] not in own] == lines
    assert first.headers.get_all("Set-Cookie") == ["s=1", "t=2"]


@pytest.mark.every_store
def test_cookies_can_be_replayed(start, api, key):
    semel = start("[defaults]\nreplay_cookies = true")
    api.answer(headers=[("Set-Cookie", "s=1"), ("Set-Cookie", "t=2")])
    semel.post(key)
    assert semel.post(key).headers.get_all("Set-Cookie") == ["s=1", "t=2"]


def test_semels_headers_replace_the_apis(semel, api, key):
    api.answer(headers={"Idempotency-Key": "x", "X-Idempotency-Cache-Status": "x", "Idempotent-Replayed": "false"})
    semel.post(key)
    headers = semel.post(key).headers
    names = ("Idempotency-Key", "X-Idempotency-Cache-Status", "Idempotent-Replayed")
    assert [headers.get_all(name) for name in names] == [[key], ["HIT"], ["true"]]


@pytest.mark.parametrize("status", [200, 204, 304])
@pytest.mark.every_store
def test_an_empty_answer_is_replayed_on_one_connection(semel, api, key, status):
    api.answer(status, b"")
    link = semel.connect()
    for expected in ("MISS", "HIT", "HIT"):
        reply = link.ask(post(key))
        assert (reply.status, reply.cache) == (status, expected)
        assert status != 204 or "Content-Length" not in reply.headers


@pytest.mark.parametrize(
    "rest",
    [
        b"Transfer-Encoding: chunked\r\n\r\n2;x=y\r\npa\r\n2\r\nid\r\n0\r\nX-Sum: 1\r\n\r\n",
        b"Connection: close\r\n\r\npaid",
    ],
    ids=["chunked", "until close"],
)
@pytest.mark.every_store
def test_an_answer_of_unknown_length_is_replayed(semel, api, key, rest):
    api.answer_raw(b"HTTP/1.1 200 OK\r\n" + rest)
    link = semel.connect()
    replies = [link.ask(post(key)) for _ in range(2)]
    assert [(reply.cache, reply.body) for reply in replies] == [("MISS", b"paid"), ("HIT", b"paid")]


@pytest.mark.parametrize("coding", CODED)
def test_a_replay_is_decoded_only_if_the_retry_does_not_accept_its_coding(semel, api, key, coding):
    api.answer(201, CODED[coding], {"Content-Encoding": coding})

    def answer_to(accepted):
        reply = semel.post(key, headers={"Accept-Encoding": accepted})
        return reply.headers["Content-Encoding"], reply.body

    for accepted in (coding, coding, "*", f"compress, {coding.upper()};q=0.5"):
        assert answer_to(accepted) == (coding, CODED[coding]), accepted
    for accepted in ("identity", "", None, "compress", f"{coding};q=0", f"*, {coding}; q=0.000", "identity, *;q=0"):
        assert answer_to(accepted) == (None, TEXT), accepted
    assert api.runs == 1


@pytest.mark.parametrize(
    ("coding", "body"), [("gzip", CODED["gzip"][:-9]), ("br", b"\xff" * 9), ("rot13", b"cnvq")], ids=range(3)
)
@pytest.mark.every_store
def test_what_cannot_be_decoded_is_replayed_as_it_is(semel, api, key, coding, body):
    api.answer(201, body, {"Content-Encoding": coding})
    semel.post(key)
    retry = semel.post(key)
    assert (retry.cache, retry.headers["Content-Encoding"], retry.body) == ("HIT", coding, body)


@pytest.mark.every_store
@pytest.mark.every_variant
def test_four_mib_are_kept_by_default_and_more_is_delivered_once(semel, api):
    largest = bytes(range(256)) * 16 * KIB
    api.answer(200, largest)
    assert [semel.post("fits").body == largest for _ in range(2)] == [True, True]
    api.answer(200, largest + b"x")
    assert len(semel.post("over").body) == len(largest) + 1
    retry = semel.post("over")
    assert (retry.problem, retry.json["original_status"]) == (NOT_KEPT, 200)
    assert api.runs == 2


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("limit", [100, 200_000])
@pytest.mark.every_store
def test_max_response_is_exact(start, api, limit, chunked):
    semel = start(f"[defaults]\nmax_response = {limit}")
    for size, expected in ((limit, (200, None)), (limit + 1, NOT_KEPT)):
        key, body = new_key(), b"x" * size
        api.answer(200, [body[:50], body[50:]] if chunked else body)
        assert semel.post(key).body == body
        assert semel.post(key).problem == expected


@pytest.mark.every_store
@pytest.mark.every_variant
def test_a_response_that_is_not_to_be_kept(start, store, api, key):
    semel = start("[defaults]\nkeep_response = false")
    api.answer(201, b"card-number-4242", {"X-Card": "card-number-4242"})
    assert semel.post(key).body == b"card-number-4242"
    retry = semel.post(key)
    assert (retry.problem, retry.json["original_status"], retry.headers["X-Card"]) == (NOT_KEPT, 201, None)
    stored = store.stored_bytes(semel)
    assert (key.encode() in stored, b"card-number-4242" in stored) == (True, False)
    assert api.runs == 1


@pytest.mark.every_store
def test_a_replay_needs_no_api(semel, api, key):
    first = semel.post(key)
    api.stop()
    assert semel.post(key).body == first.body


@pytest.mark.every_store
@pytest.mark.every_variant
def test_a_key_expires_however_often_it_is_replayed(start, api, key):
    semel = start('[defaults]\nttl = "1s"\n[[route]]\npath = "/kept"\nttl = "forever"')
    semel.post(key, path="/kept")
    began = time.monotonic()
    semel.post(key)
    until(lambda: semel.post(key).cache == "MISS")
    assert time.monotonic() - began > 0.99
    assert semel.post(key, path="/kept").cache == "HIT"
    assert api.runs == 3


@pytest.mark.every_store
def test_an_expired_key_is_free_for_anyone_with_any_body(start, key):
    semel = start('[defaults]\nttl = "100ms"')
    semel.post(key)
    semel.kill()
    time.sleep(0.1)
    semel.start()
    assert semel.ask(request("POST", "/payments", b"x", {"Idempotency-Key": key, "X-User": "b"})).cache == "MISS"
