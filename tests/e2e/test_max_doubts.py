"""`max_doubts`: while the API fails, new keys are refused instead of ending in doubt."""

import time

import pytest
from rig import new_key, until

HELD_BACK = (503, "overloaded")
LIMIT = '[defaults]\nmax_doubts = "3/1h"\n'


def fail(semel, api, times, **request):
    api.answer(500)
    assert [semel.post(new_key(), **request).status for _ in range(times)] == [500] * times


def probe(semel, key):
    return until(lambda: (reply := semel.post(key)).problem != HELD_BACK and reply)


@pytest.mark.every_store
def test_only_new_keys_are_refused(start, api, key):
    semel = start(LIMIT)
    paid = semel.post("paid")
    fail(semel, api, 2)
    assert semel.post("doubt").status == 500
    api.answer(201)
    runs = api.runs
    # Each connection may be on another loop.
    for reply in (semel.post(key) for _ in range(4)):
        assert (reply.problem, reply.json["retryable"], "Retry-After" in reply.headers) == (HELD_BACK, True, True)
        assert "max_doubts" in reply.json["detail"]
    assert semel.post("paid").body == paid.body
    assert semel.post("paid", b"{}").problem == (400, "payload-mismatch")
    assert semel.post("doubt").problem == (409, "outcome-unknown")
    assert api.runs == runs
    assert (semel.get().status, semel.post(None).status) == (201, 201)
    # Nothing was claimed, so the key is still good for any request.
    semel.crash_and_restart()
    assert semel.post(key, b"{}").cache == "MISS"


def test_declines_and_successes_do_not_count(start, api):
    semel = start(LIMIT)
    fail(semel, api, 2)
    for status in (201, 402, 429) * 3:
        api.answer(status)
        assert semel.post(new_key()).problem == (status, None)


def test_lost_answers_count(start, api):
    semel = start(LIMIT)
    api.script = lambda call: call.reset()
    assert [semel.post(new_key()).problem for _ in range(4)] == [(502, "outcome-unknown")] * 3 + [HELD_BACK]


def test_probes_are_few_and_a_good_one_ends_it(start, api):
    semel = start('[defaults]\nmax_doubts = "30/1m"')
    began = time.monotonic()
    fail(semel, api, 30)
    assert probe(semel, new_key()).status == 500
    assert semel.post(new_key()).problem == HELD_BACK
    api.answer(201)
    assert probe(semel, new_key()).status == 201
    assert (api.runs, time.monotonic() - began > 3.9) == (32, True)
    assert {semel.post(new_key()).status for _ in range(10)} == {201}


def test_doubts_stop_counting_after_the_period(start, api):
    semel = start('[defaults]\nmax_doubts = "2/100ms"')
    for _ in range(4):
        fail(semel, api, 1)
        time.sleep(0.15)


def test_each_route_counts_for_itself(start, api, key):
    semel = start(LIMIT + '[[route]]\npath = "/a/*"\n[[route]]\npath = "/free"\nmax_doubts = ""')
    fail(semel, api, 3, path="/a/1")
    assert semel.post(key, path="/a/2").problem == HELD_BACK
    fail(semel, api, 5, path="/free")
    fail(semel, api, 3, path="/payments")


def test_a_reload_lifts_it_only_by_removing_the_setting(start, api, key):
    semel = start(LIMIT)
    fail(semel, api, 3)
    api.answer(201)
    assert "reloaded" in semel.reload(LIMIT + 'ttl = "1h"')
    assert semel.post(key).problem == HELD_BACK
    assert "reloaded" in semel.reload("[defaults]")
    assert semel.post(key).status == 201
