"""While the original runs: duplicates, time-outs, leases and streaming."""

import time

import pytest
from rig import PAUSABLE, SHORT_LEASE_S, new_key, until
from wire import LAST_CHUNK, MIB, chunk, post

RUNNING = (409, "in-progress")
UNKNOWN = (409, "outcome-unknown")


def begin(semel, api, key):
    """Send a request whose answer the API holds back."""
    api.hold()
    link = semel.connect().send(post(key))
    until(lambda: api.runs)
    return link


@pytest.mark.parametrize("options", [{"threads": 1}, {"threads": 4}, {"threads": 4, "store": "memory://"}], ids=str)
def test_sixty_at_once_run_once(start, api, key, options):
    semel = start(**options)
    api.hold()
    links = [semel.connect() for _ in range(60)]
    for link in links:
        link.send(post(key))
    until(lambda: sum(not link.silent(0) for link in links) == 59)
    api.gate.set()
    replies = sorted((reply.problem, reply.cache) for reply in (link.reply() for link in links))
    assert replies == [((201, None), "MISS")] + [(RUNNING, "PENDING")] * 59
    assert api.runs == 1


@pytest.mark.every_store
def test_threads_that_race_for_many_keys_run_each_once(start, api, pool):
    semel = start('[defaults]\nwait = "30s"', threads=4)
    keys = [new_key() for _ in range(100)]

    def client(_):
        with semel.connect() as link:
            return tuple(link.ask(post(key)).body for key in keys)

    assert len(set(pool.map(client, range(8)))) == 1
    assert sorted(call.headers["Idempotency-Key"] for call in api.calls) == sorted(keys)


@pytest.mark.every_store
def test_a_running_request_holds_up_no_other(start, api, key):
    semel = start(threads=1)
    first = begin(semel, api, key)
    api.answer(201)
    assert (semel.post(new_key()).status, semel.get().status) == (201, 201)
    assert first.silent(0)


@pytest.mark.parametrize(
    ("status", "caches", "runs"), [(201, ["HIT"] * 3, 1), (500, ["PENDING"] * 3, 1), (402, ["HIT", "HIT", "MISS"], 2)]
)
@pytest.mark.every_store
def test_duplicates_can_wait_for_the_original(start, api, key, status, caches, runs):
    semel = start('[defaults]\nwait = "1h"')
    api.answer(status)
    first = begin(semel, api, key)
    api.answer(201)
    waiting = [semel.connect().send(post(key)) for _ in range(3)]
    assert all(link.silent(0.1) for link in waiting)
    api.gate.set()
    assert first.reply().status == status
    assert (sorted(link.reply().cache for link in waiting), api.runs) == (caches, runs)


@pytest.mark.every_store
def test_a_wait_runs_out(start, api, key):
    semel = start('[defaults]\nwait = "300ms"')
    with begin(semel, api, key):
        began = time.monotonic()
        assert semel.post(key).problem == RUNNING
        assert time.monotonic() - began > 0.29


@pytest.mark.every_store
def test_a_slow_api_outlives_timeout_and_lease(start, api, key):
    semel = start('[defaults]\ntimeout = "500ms"\nlease = "2s"\non_doubt = "retry"')
    link = begin(semel, api, key)
    first = link.reply()
    assert (first.problem, first.cache, first.headers["Connection"]) == ((504, "in-progress"), "PENDING", "close")
    lapsed_twice_by = time.monotonic() + 4
    while time.monotonic() < lapsed_twice_by:
        assert semel.post(key).problem == RUNNING
        time.sleep(0.1)
    api.gate.set()
    assert (semel.settled(key).cache, api.runs) == ("HIT", 1)
    assert link.ends()


def test_a_504_ends_its_connection_while_the_call_goes_on(start, api, key):
    semel = start('[defaults]\ntimeout = "500ms"')
    link = begin(semel, api, key)
    assert link.reply().status == 504
    link.socket.settimeout(10)
    assert link.ends()
    assert semel.post(key).problem == RUNNING


def test_timeout_is_only_for_the_answer_to_begin(start, api, key):
    semel = start('[defaults]\ntimeout = "2s"')
    api.script = lambda call: (call.begin(200, {"Content-Length": 4}), time.sleep(2.3), call.link.send(b"paid"))
    assert semel.post(key).body == b"paid"


@pytest.mark.every_store
def test_max_run_ends_in_doubt(start, api, key):
    semel = start('[defaults]\nmax_run = "500ms"')
    assert begin(semel, api, key).reply().problem == (502, "outcome-unknown")
    assert (semel.post(key).problem, api.runs) == (UNKNOWN, 1)


@pytest.mark.parametrize(
    ("start_of_answer", "drip"),
    [(b"HTTP/1.1 200 X\r\n\r\n", b"x"), (b"", b"HTTP/1.1 102 X\r\n\r\n")],
    ids=["body", "interim"],
)
def test_max_run_ends_an_answer_that_drips_for_ever(start, api, key, start_of_answer, drip):
    def never_end(call):
        call.link.send(start_of_answer)
        while not api.gate.wait(0.05):
            call.link.send(drip)

    semel = start('[defaults]\nmax_run = "500ms"')
    api.script = never_end
    with semel.connect().send(post(key)):
        until(lambda: api.runs)
        assert semel.settled(key).problem == UNKNOWN


@pytest.mark.every_store
def test_a_paused_holders_late_answer_settles_the_doubt(start, api, key):
    semel = start(PAUSABLE)
    link = begin(semel, api, key)
    with semel.paused():
        time.sleep(SHORT_LEASE_S + 0.2)
        retry = semel.connect().send(post(key))
    assert retry.reply().problem in (RUNNING, UNKNOWN)
    api.gate.set()
    assert link.reply().body == semel.post(key).body
    assert api.runs == 1


@pytest.mark.every_store
def test_a_holder_that_was_replaced_changes_nothing(start, api):
    semel = start(PAUSABLE + 'on_doubt = "retry"')
    keys = [new_key() for _ in range(30)]
    api.answer(201, b"old")
    api.hold()
    holders = [semel.connect().send(post(key)) for key in keys]
    retries = [semel.connect() for _ in keys]
    until(lambda: api.runs == len(keys))
    api.answer(201, b"new")
    with semel.paused():
        time.sleep(SHORT_LEASE_S + 0.2)
        for key, link in zip(keys, retries, strict=True):
            link.send(post(key))
    # Each retry races with its holder's renewal, and either may win.
    winners = [b"new" if link.reply().status == 201 else b"old" for link in retries]
    api.gate.set()
    assert {link.reply().body for link in holders} == {b"old"}
    assert [semel.post(key).body for key in keys] == winners


def test_a_connection_that_went_stale_during_a_pause_causes_no_doubt(start, api, key):
    semel = start(threads=1)
    link = semel.connect()
    link.ask(post(new_key()))
    with semel.paused():
        link.send(post(key))
        api.close_connections()
        until(lambda: not api.links)
    assert link.reply().status == 201


@pytest.mark.every_store
def test_the_first_caller_gets_a_stream_as_it_arrives(semel, api, key):
    def stream(call):
        call.begin(200, {"Transfer-Encoding": "chunked"})
        call.link.send(chunk(b"first"))
        api.wait()
        call.link.send(chunk(b"second") + LAST_CHUNK)

    api.script = stream
    link = semel.connect().send(post(key))
    reply = link.reply_head()
    assert (reply.cache, link.read_chunk()) == ("MISS", b"first")
    assert semel.post(key).problem == RUNNING
    api.gate.set()
    assert link.read_body(reply.headers) == b"second"
    assert semel.post(key).body == b"firstsecond"


@pytest.mark.parametrize(("size", "retry"), [(24, (200, None)), (100, (410, "response-not-kept"))])
@pytest.mark.every_store
def test_a_client_that_stops_reading_does_not_hold_up_the_call(start, api, key, size, retry):
    def flood(call):
        call.begin(200, {"Content-Length": size * MIB})
        for _ in range(size):
            call.link.send(bytes(MIB))

    semel = start('store_timeout = "30s"\n[defaults]\nmax_response = "32MiB"')
    api.script = flood
    with semel.connect().send(post(key)):
        until(lambda: api.runs)
        assert (semel.settled(key).problem, api.runs) == (retry, 1)


@pytest.mark.every_store
def test_a_client_that_leaves_in_mid_stream_does_not_cancel_the_call(semel, api, key):
    api.script = lambda call: (call.begin(200, {"Content-Length": MIB}), api.wait(), call.link.send(bytes(MIB)))
    link = semel.connect().send(post(key))
    link.reply_head()
    link.reset()
    api.gate.set()
    assert len(semel.settled(key).body) == MIB
