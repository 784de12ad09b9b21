"""Doubts that are settled by asking the API."""

import base64
import gzip
import json
import re
import time
from datetime import UTC, datetime, timedelta

import pytest
from rig import PAUSABLE, SHORT_LEASE, free_port, new_key, until
from test_tls import ids  # noqa: F401
from wire import HOST, MIB, post

UNKNOWN = (409, "outcome-unknown")
NOT_DONE = {"outcome": "not_done"}
UNSETTLED = "reconcile settled nothing"


def done(**response):
    return {"outcome": "done", "response": {"status": 201, "headers": {}, "body": "found"} | response}


def say(reconciler, verdict):
    reconciler.answer(200, json.dumps(verdict).encode())


def settings(reconciler, more=""):
    return f'[defaults]\nreconcile = "{reconciler.url}/reconcile"\n{more}\n'


@pytest.fixture
def reconciler(start_api):
    """Stands for the API's `reconcile` URL. At first it knows nothing."""
    server = start_api()
    server.answer(503)
    return server


def doubt(semel, api, key, **request):
    api.answer(500)
    assert semel.post(key, **request).status == 500
    api.answer(201, b"again")


def served(semel, key, **request):
    """Retry for as long as Semel says to."""
    return until(lambda: (reply := semel.post(key, **request)).status != 409 and reply)


def questions(reconciler, key):
    return [call for call in reconciler.calls if json.loads(call.body)["key"] == key]


def time_passes(semel, api, reconciler):
    """Wait for a sweep that begins from now on, by giving it a new doubt to find."""
    doubt(semel, api, marker := new_key())
    until(lambda: questions(reconciler, marker))


@pytest.mark.every_store
@pytest.mark.every_variant
def test_done_is_replayed_with_no_retry_to_prompt_it(start, api, reconciler, key):
    semel = start(settings(reconciler))
    say(reconciler, done(headers={"Location": "/payments/7", "Link": ["<a>", "<b>"]}, body="trouvé"))
    doubt(semel, api, key)
    assert key in semel.logged("doubt settled as done")
    reply = semel.post(key)
    assert (reply.status, reply.cache, reply.body.decode()) == (201, "HIT", "trouvé")
    assert (reply.headers["Location"], reply.headers.get_all("Link")) == ("/payments/7", ["<a>", "<b>"])
    assert semel.post(key, b"{}").problem == (400, "payload-mismatch")
    assert semel.post(key, headers={"Authorization": "stranger"}).problem == (403, "caller-mismatch")
    assert (api.runs, reconciler.runs) == (1, 1)


@pytest.mark.every_store
def test_after_not_done_any_request_may_run_once(start, api, reconciler, key):
    semel = start(settings(reconciler))
    say(reconciler, NOT_DONE)
    doubt(semel, api, key)
    semel.logged("doubt settled as not done")
    other = {"body": b'{"amount":1}', "headers": {"Authorization": "refreshed"}}
    api.answer(402)
    assert semel.post(key).status == 402
    api.answer(201)
    assert [semel.post(key, **other).cache for _ in range(2)] == ["MISS", "HIT"]
    assert len({call.headers["Idempotency-Attempt"] for call in api.calls}) == api.runs == 3


@pytest.mark.parametrize(("token", "header"), [("", None), ("s3cret\n", "Bearer s3cret")], ids=["open", "token"])
def test_the_question(start, api, reconciler, token, header):
    config = f'[defaults]\nreconcile = "{reconciler.url}/ask?v=1"\nreconcile_token = "${{TOKEN}}"'
    semel = start(config, env={"TOKEN": token}, log_level="debug")
    key = new_key().upper()
    doubt(semel, api, key, method="PATCH", path="/a/%62/../c?card=4242", headers={"Authorization": "Bearer client"})
    semel.logged(UNSETTLED)
    call = reconciler.calls[0]
    assert (call.method, call.path, call.headers["Content-Type"]) == ("POST", "/ask?v=1", "application/json")
    assert call.headers["Authorization"] == header
    question = json.loads(call.body)
    assert abs(datetime.now(UTC) - datetime.fromisoformat(question.pop("started_at"))) < timedelta(minutes=1)
    attempt = api.calls[0].headers["Idempotency-Attempt"]
    assert question == {"attempt": attempt, "key": key, "method": "PATCH", "path": "/a/c"}
    assert "s3cret" not in semel.log


def test_a_key_with_marks_stays_text_in_the_question(start, api, reconciler):
    key = 'a","outcome":"x\\'
    doubt(start(settings(reconciler)), api, key)
    assert until(lambda: questions(reconciler, key))


@pytest.mark.parametrize(("verdict", "cache", "body"), [(done(), "HIT", b"found"), (NOT_DONE, "MISS", b"again")])
def test_a_retry_asks(start, api, reconciler, verdict, cache, body):
    semel = start(settings(reconciler))
    say(reconciler, verdict)
    # A sweep can get in between a doubt and its retry, but not each time.
    replies = []
    for key in (new_key() for _ in range(5)):
        doubt(semel, api, key)
        replies.append(semel.post(key))
    assert sum((reply.cache, reply.body) == (cache, body) for reply in replies) >= 3


def test_a_retry_does_not_wait_long_for_a_silent_api(start, api, reconciler, key):
    semel = start(settings(reconciler))
    say(reconciler, done())
    reconciler.hold()
    doubt(semel, api, key)
    reply = semel.post(key)
    assert (reply.problem, reply.json["original_status"], reply.headers["Retry-After"]) == (UNKNOWN, 500, "3")
    reconciler.gate.set()
    assert (served(semel, key).body, reconciler.runs) == (b"found", 1)


def raw(status, body, length=None, headers=""):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return f"HTTP/1.1 {status} X\r\n{headers}Content-Length: {length or len(body)}\r\n\r\n".encode() + body


def test_any_other_answer_settles_nothing(start, api, reconciler):
    answers = [
        *(raw(status, NOT_DONE) for status in (201, 202, 400, 401, 404, 500)),
        raw(307, NOT_DONE, headers=f"Location: {reconciler.url}/elsewhere\r\n"),
        raw(200, NOT_DONE, length=1000),
        b"",
        b"not HTTP\r\n\r\n",
        *(raw(200, body) for body in (b"", b"not_done", b'{"outcome": "not_done"} x', b"[" * 5000)),
        *(raw(200, body) for body in ({}, [NOT_DONE], {"outcome": "unknown"}, {"outcome": "NOT_DONE"})),
        *(raw(200, body) for body in ({"outcome": False}, {"outcome": "done"}, {"outcome": "done", "response": {}})),
        *(raw(200, done(status=status)) for status in (101, 600, "201")),
        raw(200, done(body={"id": 7})),
        raw(200, done(body="x" * 2 * MIB)),
        raw(200, done(headers={"X-A": "1\r\nSet-Cookie: a=b"})),
        raw(200, done(headers={"X-A: 1\r\nX-B": "2"})),
        raw(200, done(headers={"X-A": "1\0"})),
    ]
    reconciler.script = lambda call: (call.link.send(answers[int(json.loads(call.body)["key"])]), call.hang_up())
    semel = start(settings(reconciler, 'max_response = "1KiB"'))
    keys = [str(number) for number in range(len(answers))]
    for key in keys:
        doubt(semel, api, key)
    # A second question shows that the first answer has been heard.
    until(lambda: all(len(questions(reconciler, key)) >= 2 for key in keys))
    assert [key for key in keys if semel.post(key).problem != UNKNOWN] == []
    assert (api.runs, {call.path for call in reconciler.calls}) == (len(keys), {"/reconcile"})


def test_an_api_that_cannot_be_reached_is_asked_again(start, start_api, api, key):
    port = free_port()
    semel = start(f'[defaults]\nreconcile = "http://{HOST}:{port}/reconcile"')
    doubt(semel, api, key)
    assert semel.post(key).problem == UNKNOWN
    semel.logged(UNSETTLED)
    say(start_api(port=port), done())
    assert served(semel, key).body == b"found"


def test_a_response_cannot_break_the_framing_or_speak_for_semel(start, api, reconciler, key):
    semel = start(settings(reconciler))
    headers = {"Content-Length": "1", "Transfer-Encoding": "chunked", "Connection": "close", "Content-Encoding": "gzip"}
    headers |= {"Set-Cookie": "a=b", "Idempotency-Outcome": "release"}
    own = {"X-Idempotency-Cache-Status": "HIT", "Idempotency-Key": key, "Idempotent-Replayed": "true"}
    say(reconciler, done(headers=headers | dict.fromkeys(own, "forged")))
    doubt(semel, api, key)
    reply = served(semel, key)
    assert (reply.body, sorted(reply.headers.items())) == (b"found", sorted([*own.items(), ("Content-Length", "5")]))


def test_odd_responses(start, api, reconciler):
    zipped = {"headers": {"Content-Encoding": "gzip"}, "body_base64": base64.b64encode(gzip.compress(b"\xff")).decode()}
    cases = {
        "no content": (done(status=204), (204, b"")),
        "only a status": ({"outcome": "done", "response": {"status": 200}}, (200, b"")),
        "a failure": (done(status=402), (402, b"found")),
        "bytes": (done(body=None, **zipped), (201, b"\xff")),
    }
    reconciler.script = lambda call: call.reply(200, json.dumps(cases[json.loads(call.body)["key"]][0]).encode())
    semel = start(settings(reconciler))
    for key, (_, expected) in cases.items():
        doubt(semel, api, key)
        reply = served(semel, key)
        assert (reply.cache, (reply.status, reply.body)) == ("HIT", expected)


@pytest.mark.parametrize("setting", ["keep_response = false", 'max_response = "4B"'])
def test_a_response_that_is_not_to_be_kept_is_not(start, api, reconciler, key, setting):
    semel = start(settings(reconciler, setting))
    say(reconciler, done(body="card 4242"))
    doubt(semel, api, key)
    reply = served(semel, key)
    assert (reply.problem, reply.json["original_status"]) == ((410, "response-not-kept"), 201)
    assert b"card 4242" not in semel.stored_bytes()


def test_the_background_backs_off(start, api, reconciler, key):
    times = []
    reconciler.script = lambda call: (times.append(time.monotonic()), call.reply(503))
    semel = start("[defaults]")
    doubt(semel, api, key)
    time.sleep(1)  # A pause is no longer than the doubt is old.
    assert "reloaded" in semel.reload(settings(reconciler))
    until(lambda: len(times) >= 3)
    assert times[1] - times[0] > 0.95
    assert times[2] - times[1] > 1.95


def test_a_storm_of_retries_is_not_a_storm_of_questions(start, api, reconciler, key):
    semel = start(settings(reconciler))
    doubt(semel, api, key)
    began = time.monotonic()
    assert {semel.post(key).problem for _ in range(200)} == {UNKNOWN}
    assert reconciler.runs <= 2 + (time.monotonic() - began) / 0.5


@pytest.mark.every_store
def test_old_doubts_are_asked_about_after_a_reload_at_a_limited_rate(start, api, reconciler):
    semel = start("[defaults]")
    keys = [new_key() for _ in range(40)]
    for key in keys:
        doubt(semel, api, key)
    say(reconciler, done())
    began = time.monotonic()
    assert "reloaded" in semel.reload(settings(reconciler))
    until(lambda: reconciler.runs >= len(keys))
    assert time.monotonic() - began > 0.015 * len(keys)
    assert ({served(semel, key).body for key in keys}, reconciler.runs) == ({b"found"}, len(keys))


def test_a_reload_moves_the_questions_and_spares_an_open_one(start, start_api, api, reconciler):
    semel, moved = start(settings(reconciler)), start_api()
    say(reconciler, done(body="old"))
    say(moved, done(body="new"))
    reconciler.hold()
    doubt(semel, api, "first")
    asking = semel.connect().send(post("first"))
    until(lambda: reconciler.runs)
    assert "reloaded" in semel.reload(settings(moved))
    doubt(semel, api, "second")
    until(lambda: moved.runs)
    reconciler.gate.set()
    asking.reply()
    assert [served(semel, key).body for key in ("first", "second")] == [b"old", b"new"]


@pytest.mark.shared_store
def test_one_gateway_asks_at_a_time_however_slow_the_answer(start, api, reconciler, key):
    gateways = [start(settings(reconciler, 'lease = "2500ms"')) for _ in range(2)]
    say(reconciler, done())
    reconciler.hold()
    doubt(gateways[0], api, key)
    until(lambda: reconciler.runs)
    two_leases_on = time.monotonic() + 5
    while time.monotonic() < two_leases_on:
        assert [semel.post(key).problem for semel in gateways] == [UNKNOWN] * 2
        time.sleep(0.05)
    reconciler.gate.set()
    assert ([served(semel, key).body for semel in gateways], reconciler.runs) == ([b"found"] * 2, 1)


@pytest.mark.every_store
def test_a_question_whose_asker_was_killed_is_asked_again(start, api, reconciler, key):
    semel = start(settings(reconciler, SHORT_LEASE))
    reconciler.hold()
    doubt(semel, api, key)
    until(lambda: reconciler.runs)
    say(reconciler, done())
    semel.crash_and_restart()
    semel.logged("doubt settled as done")
    assert (semel.post(key).body, api.runs) == (b"found", 1)


@pytest.mark.every_store
def test_a_running_request_is_not_asked_about(start, api, reconciler, key):
    semel = start(settings(reconciler))
    api.hold()
    running = semel.connect().send(post(key))
    until(lambda: api.runs)
    assert semel.post(key).problem == (409, "in-progress")
    time_passes(semel, api, reconciler)
    api.gate.set()
    assert (running.reply().status, questions(reconciler, key)) == (201, [])


@pytest.fixture
def stalled(start, api, reconciler, key):
    """A gateway that does not ask, with a request whose answer is held back; that request; and one that does ask."""
    holder, asker = start(PAUSABLE), start(settings(reconciler))
    api.answer(201, b"late")
    api.hold()
    running = holder.connect().send(post(key))
    until(lambda: api.runs)
    api.answer(201, b"again")
    return holder, running, asker


@pytest.mark.shared_store
def test_a_late_answer_between_questions_settles_the_doubt(stalled, api, key):
    holder, running, asker = stalled
    with holder.paused():
        asker.logged(UNSETTLED)
        api.gate.set()
    assert running.reply().body == served(asker, key).body == b"late"


@pytest.mark.shared_store
@pytest.mark.parametrize("verdict", [done(), NOT_DONE], ids=["done", "not_done"])
def test_a_late_answer_during_a_question_is_not_overwritten(stalled, api, reconciler, key, verdict):
    holder, running, asker = stalled
    say(reconciler, verdict)
    reconciler.hold()
    with holder.paused():
        until(lambda: reconciler.runs)
        api.gate.set()
    assert running.reply().body == b"late"
    reconciler.gate.set()
    asker.stop()  # It waits for the answer.
    assert (holder.post(key).body, api.runs) == (b"late", 1)


@pytest.mark.shared_store
@pytest.mark.parametrize(("verdict", "body"), [(done(), b"found"), (NOT_DONE, b"again")], ids=["done", "not_done"])
def test_a_late_answer_after_the_verdict_changes_nothing(stalled, api, reconciler, key, verdict, body):
    holder, running, asker = stalled
    say(reconciler, verdict)
    with holder.paused():
        assert served(asker, key).body == body
        api.gate.set()
    assert running.reply().body == b"late"
    holder.logged("another holder")
    assert holder.post(key).body == asker.post(key).body == body


@pytest.mark.shared_store
def test_a_late_not_done_does_not_free_the_next_attempt(start, start_api, api, reconciler, key):
    slow = start(f'{PAUSABLE}reconcile = "{reconciler.url}/reconcile"')
    say(reconciler, NOT_DONE)
    reconciler.hold()
    doubt(slow, api, key)
    until(lambda: reconciler.runs)
    with slow.paused():
        quick = start_api()
        first = api.calls[0].headers["Idempotency-Attempt"].encode()
        quick.script = lambda call: call.reply(200 if first in call.body else 503, json.dumps(NOT_DONE).encode())
        reconciler.script = quick.script  # Once it goes on, `slow` may ask about the next attempt too.
        other = start(settings(quick))
        api.answer(500)
        assert served(other, key).status == 500
        reconciler.gate.set()
    slow.stop()
    assert (other.post(key).problem, api.runs) == (UNKNOWN, 2)


@pytest.mark.every_store
def test_asking_does_not_keep_a_doubt_for_longer(start, api, reconciler, key):
    semel = start(settings(reconciler, SHORT_LEASE + 'ttl = "1s"\ndoubt_ttl = "4s"'))
    # The question stays open, and its lease is renewed, until it times out.
    reconciler.hold()
    doubt(semel, api, key)
    until(lambda: reconciler.runs)
    assert served(semel, key).body == b"again"
    assert UNSETTLED not in semel.log
    reconciler.gate.set()


@pytest.mark.parametrize("identity", ["good", "wrong name", "unknown authority"])
def test_https_is_verified(start, start_api, api, ids, key, identity):  # noqa: F811
    reconciler = start_api(tls=ids[identity].server())
    say(reconciler, done())
    semel = start(settings(reconciler, f'[tls]\nupstream_ca = "{ids["authority"].cert}"'))
    doubt(semel, api, key)
    if identity == "good":
        assert served(semel, key).body == b"found"
    else:
        assert "certificate" in semel.logged(UNSETTLED)
        assert (semel.post(key).problem, reconciler.runs) == (UNKNOWN, 0)


def test_an_api_is_not_asked_about_what_another_was_sent(start, start_api, api, reconciler, key):
    other = start_api()
    routes = f"""
        [[route]]
        path = "/other"
        upstream = "{other.url}"
        [[route]]
        path = "/opted-out"
        reconcile = ""
        [[route]]
        path = "/same"
        upstream = "{api.url}"
    """
    semel = start(settings(reconciler, routes))
    assert re.search(r"semel\.toml:\d+", semel.logged("does not take reconcile"))
    say(reconciler, NOT_DONE)
    doubt(semel, other, key, path="/other")
    doubt(semel, api, key, path="/opted-out")
    doubt(semel, api, "same", path="/same")
    assert served(semel, "same", path="/same").body == b"again"
    time_passes(semel, api, reconciler)
    assert [semel.post(key, path=path).problem for path in ("/other", "/opted-out")] == [UNKNOWN] * 2
    assert (questions(reconciler, key), semel.log.count("does not take reconcile")) == ([], 1)


def test_a_path_is_asked_on_each_routes_own_upstream(start, start_api, api, key):
    other = start_api()
    semel = start(f'[defaults]\nreconcile = "/ask?v=1"\n[[route]]\npath = "/other"\nupstream = "{other.url}"')
    for server, path in ((api, "/payments"), (other, "/other")):
        verdict = json.dumps(done(body=server.url)).encode()
        server.script = lambda call, verdict=verdict: call.reply(200 if call.path == "/ask?v=1" else 500, verdict)
        assert semel.post(key, path=path).status == 500
        assert served(semel, key, path=path).body == server.url.encode()
