"""What becomes of a key when the API, the client or Semel itself fails."""

import contextlib
import time

import pytest
from rig import SHORT_LEASE, free_port, new_key, until
from scripted_api import Call
from wire import HOST, post

UNKNOWN = (409, "outcome-unknown")
NO_ANSWER = (502, "outcome-unknown")


def outcome(semel, api, status, headers=()):
    """What an answer does to its key, as a retry finds it."""
    key, runs = new_key(), api.runs
    api.answer(status, headers=headers)
    first = semel.post(key)
    assert (first.problem, first.cache, first.headers["Idempotency-Outcome"]) == ((status, None), "MISS", None)
    retry = semel.post(key)
    assert retry.headers["Idempotency-Outcome"] is None
    if api.runs == runs + 2:
        return "release"
    if retry.cache == "HIT":
        assert (retry.status, retry.body) == (status, first.body)
        return "keep"
    assert (retry.problem, retry.cache, retry.json["original_status"]) == (UNKNOWN, "PENDING", status)
    return "doubt"


@pytest.mark.every_store
@pytest.mark.every_variant
def test_the_default_rules(semel, api):
    expected = dict.fromkeys([200, 201, 202, 204, 207, 299, 300, 301, 302, 303, 304], "keep")
    expected |= dict.fromkeys([307, 308, 400, 401, 402, 403, 404, 409, 410, 413, 422, 425, 429, 498], "release")
    expected |= dict.fromkeys([406, 408, 499, 500, 501, 502, 503, 504, 599], "doubt")
    assert {status: outcome(semel, api, status) for status in expected} == expected


@pytest.mark.every_store
def test_retry_after_frees_only_a_503(semel, api):
    expected = {503: "release", 500: "doubt", 502: "doubt", 408: "doubt", 202: "keep"}
    assert {status: outcome(semel, api, status, {"Retry-After": "1"}) for status in expected} == expected


@pytest.mark.every_store
def test_a_status_rule_comes_before_a_class_rule(start, api):
    semel = start('[defaults]\noutcomes = { "5xx" = "release", "500" = "keep", "402" = "keep", "202" = "doubt" }')
    expected = {500: "keep", 502: "release", 402: "keep", 401: "release", 202: "doubt", 201: "keep", 408: "doubt"}
    assert {status: outcome(semel, api, status) for status in expected} == expected


@pytest.mark.every_store
def test_the_api_has_the_last_word(start, api):
    semel = start('[defaults]\noutcomes = { "402" = "keep" }')
    for status in (201, 402, 500):
        for word in ("keep", "release", "doubt"):
            assert outcome(semel, api, status, {"Idempotency-Outcome": word}) == word
    assert outcome(semel, api, 500, {"Idempotency-Outcome": "whatever"}) == "doubt"


def test_a_client_has_no_say_in_the_outcome(semel, key):
    assert [semel.post(key, headers={"Idempotency-Outcome": "release"}).cache for _ in range(2)] == ["MISS", "HIT"]


@pytest.mark.every_store
def test_a_declined_request_can_be_corrected(semel, api, key):
    api.answer(402)
    semel.post(key)
    semel.crash_and_restart()
    api.answer(201)
    assert semel.post(key, b'{"corrected":true}').status == 201


@pytest.mark.every_store
@pytest.mark.every_variant
def test_a_route_can_retry_what_is_in_doubt(start, api, key):
    semel = start('[defaults]\non_doubt = "retry"')
    assert (outcome(semel, api, 500), outcome(semel, api, 201)) == ("release", "keep")
    api.script = Call.hang_up
    assert semel.post(key).problem == NO_ANSWER
    api.answer(201)
    assert semel.post(key).status == 201


@pytest.mark.every_store
def test_an_unreachable_api_frees_the_key(start, start_api, key):
    port = free_port()
    semel = start(upstream=f"http://{HOST}:{port}")
    assert semel.post(key).problem == (503, "upstream-unreachable")
    start_api(port=port)
    assert semel.post(key, b"{}").status == 201


@pytest.mark.parametrize("death", [Call.hang_up, Call.reset])
@pytest.mark.parametrize("reused", [False, True])
@pytest.mark.every_store
def test_a_connection_that_dies_is_not_resent(start, api, key, death, reused):
    semel = start(threads=1)
    if reused:
        semel.get()
    api.script = death
    assert semel.post(key).problem == NO_ANSWER
    retry = semel.post(key)
    assert (retry.problem, retry.json.get("original_status")) == (UNKNOWN, None)
    assert api.runs == 1 + reused


def test_an_idle_connection_that_the_api_closed_causes_no_doubt(start, api):
    semel = start(threads=1)
    for _ in range(20):
        assert semel.post(new_key()).status == 201
        api.close_connections()
        until(lambda: not api.links)


def test_what_an_idle_connection_says_is_nobodys_answer(start, api, key):
    semel = start(threads=1)
    semel.get()
    with contextlib.suppress(OSError):  # Semel may have dropped the connection already.
        api.calls[0].reply(408)
    assert semel.post(key).status == 201


BROKEN = {
    "half a head": b"HTTP/1.1 201 X\r\nContent-",
    "not http": b"SSH-2.0-OpenSSH\r\n\r\n",
    "only an interim answer": b"HTTP/1.1 100 Continue\r\n\r\n",
    "unasked upgrade": b"HTTP/1.1 101 X\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n",
    "two lengths": b"HTTP/1.1 201 X\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
    "cut length": b"HTTP/1.1 201 X\r\nContent-Length: 10\r\n\r\nabc",
    "cut chunks": b"HTTP/1.1 201 X\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n",
    "bad chunk": b"HTTP/1.1 201 X\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\nabc\r\n0\r\n\r\n",
    "cut refusal": b"HTTP/1.1 402 X\r\nContent-Length: 10\r\n\r\nabc",
}


@pytest.mark.parametrize("case", BROKEN)
def test_no_whole_answer_is_doubt(semel, api, key, case):
    api.answer_raw(BROKEN[case])
    with contextlib.suppress(ConnectionError):  # Once the answer has begun, it can only be cut.
        assert semel.post(key).problem == NO_ANSWER
    assert semel.post(key).problem == UNKNOWN
    assert api.runs == 1


@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_a_reset_is_not_taken_for_the_end_of_a_body(semel, api, key, version):
    api.script = lambda call: (call.link.send(b"HTTP/1.1 200 X\r\n\r\nhalf"), api.wait(), call.reset())
    link = semel.connect().send(post(key, version=version))
    until(lambda: not link.silent(0))
    api.gate.set()
    with pytest.raises(ConnectionError):
        link.reply()
    assert semel.post(key).problem == UNKNOWN


@pytest.mark.parametrize("leave", ["close", "reset"])
@pytest.mark.every_store
def test_a_client_that_hangs_up_gets_its_result_later(semel, api, key, leave):
    api.hold()
    link = semel.connect().send(post(key))
    until(lambda: api.runs)
    getattr(link, leave)()
    assert semel.post(key).problem == (409, "in-progress")
    api.gate.set()
    assert semel.settled(key).cache == "HIT"
    assert api.runs == 1


@pytest.mark.parametrize("body", [b"[1,2,3,4,5]", [b"[1]"]], ids=["length", "chunked"])
@pytest.mark.every_store
def test_half_a_request_uses_up_nothing(semel, api, key, body):
    link = semel.connect().send(post(key, body)[:-5])
    link.half_close()
    link.read_to_end()
    assert semel.post(key).cache == "MISS"
    assert api.runs == 1


@pytest.mark.every_store
@pytest.mark.every_variant
def test_results_and_doubts_survive_a_kill(semel, api):
    first = semel.post("done")
    api.answer(500)
    semel.post("doubt")
    semel.crash_and_restart()
    assert semel.post("done").body == first.body
    assert semel.post("doubt").json["original_status"] == 500
    assert semel.post("done", b"{}").problem == (400, "payload-mismatch")
    assert api.runs == 2


@pytest.mark.parametrize(("on_doubt", "retry", "runs"), [("hold", UNKNOWN, 1), ("retry", (201, None), 2)])
@pytest.mark.every_store
@pytest.mark.every_variant
def test_a_kill_in_mid_flight(start, api, key, on_doubt, retry, runs):
    semel = start(f'[defaults]\n{SHORT_LEASE}ttl = "1ms"\non_doubt = "{on_doubt}"')
    api.hold()
    with semel.connect().send(post(key)):
        until(lambda: api.runs)
        semel.crash_and_restart()
    api.gate.set()
    assert (semel.settled(key).problem, api.runs) == (retry, runs)


@pytest.mark.parametrize(("ttl", "doubt_ttl"), [("1ms", "1500ms"), ("1500ms", "1ms")])
@pytest.mark.every_store
def test_doubt_lasts_for_the_longer_of_the_two_times(start, api, key, ttl, doubt_ttl):
    semel = start(f'[defaults]\nttl = "{ttl}"\ndoubt_ttl = "{doubt_ttl}"')
    api.script = Call.hang_up
    began = time.monotonic()
    semel.post(key)
    api.answer(201)
    until(lambda: semel.post(key).status == 201)
    assert time.monotonic() - began > 1.49
