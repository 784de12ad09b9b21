"""`mode = "observe"`: everything is forwarded, and Semel only notes what it would have done."""

import pytest
from rig import new_key, until
from wire import KIB, MIB, PAYMENT, post

OBSERVE = '[defaults]\nmode = "observe"\n'


@pytest.mark.every_store
def test_duplicates_run_and_are_noted(start, api, key):
    semel = start(OBSERVE, log_level="debug")
    first = semel.post(key)
    semel.logged(" kept ")
    others = [semel.post(key), semel.post(key, b"{}"), semel.post(key, headers={"Authorization": "stranger"})]
    assert ({reply.status for reply in others}, len({reply.body for reply in [first, *others]})) == ({201}, 4)
    for verdict in ("replayed", "payload mismatch", "caller mismatch"):
        assert key in semel.logged(verdict)


def test_a_duplicate_does_not_wait_for_the_original(start, api, key):
    semel = start(OBSERVE + 'wait = "1h"', log_level="debug")
    api.hold()
    links = [semel.connect().send(post(key)) for _ in range(2)]
    until(lambda: api.runs == 2)
    semel.logged("found running")
    api.gate.set()
    assert [link.reply().status for link in links] == [201, 201]


STRICT = 'require_key = true\nkey_format = "uuid"\nforward_key = false\nmax_request = "64KiB"\ncaller = "header:X-Org"'
LARGE = bytes(range(256)) * (8 * KIB)
KEY = new_key()
ORG = {"X-Org": "7"}
REQUESTS = {
    "good": post(KEY, headers=ORG),
    "no key": post(None, headers=ORG),
    "empty key": post("", headers=ORG),
    "not a uuid": post("abc", headers=ORG),
    "two keys": post(None, headers=[*ORG.items(), ("Idempotency-Key", KEY), ("Idempotency-Key", new_key())]),
    "no caller": post(KEY),
    "no body": post(KEY, None, headers=ORG),
    "chunked": post(KEY, [b"{", b"}"], headers=ORG),
    "large": post(KEY, LARGE, headers=ORG),
    "large and chunked": post(KEY, [LARGE[:100], LARGE[100:MIB], LARGE[MIB:]], headers=ORG),
    "deep": post(KEY, b"[" * 1000 + b"]" * 1000, headers=ORG),
}


@pytest.mark.parametrize("source", ["header:Idempotency-Key", "json:/id"])
def test_both_sides_see_what_they_would_with_no_guard(start, api, source):
    observing, plain = start(OBSERVE + STRICT + f'\nkey = ["{source}"]'), start("[defaults]\nmethods = []")
    api.answer(201, b"paid", {"Set-Cookie": "a=b"})

    def seen(semel, message):
        runs = api.runs
        reply = semel.ask(message)
        assert api.runs == runs + 1
        call = api.calls[-1]
        return call.path, call.headers.items(), call.body, reply.status, reply.headers.items(), reply.body

    assert [name for name, message in REQUESTS.items() if seen(observing, message) != seen(plain, message)] == []


@pytest.mark.every_store
def test_it_leaves_no_doubt_and_no_body_and_sync_starts_afresh(start, start_api, api, store):
    reconciler = start_api()
    aids = f'reconcile = "{reconciler.url}"\nmax_doubts = "2/1h"\n'
    semel = start(OBSERVE + aids + 'lease = "100ms"', log_level="debug")
    api.answer(201, b"receipt 4242", {"X-Receipt": "4242 too"})
    semel.post("paid")
    semel.logged(" kept ")
    api.answer(500)
    assert [semel.post(key).status for key in ("failed", "failed", "b", "c", "d")] == [500] * 5
    api.hold()
    with semel.connect().send(post("killed")):
        until(lambda: api.runs == 7)
        semel.crash_and_restart()
    stored = store.stored_bytes(semel)
    assert [text for text in (b"receipt 4242", b"4242 too", PAYMENT) if text in stored] == []

    assert "reloaded" in semel.reload("[defaults]\n" + aids)
    api.answer(500)
    semel.post("real doubt")
    until(lambda: reconciler.runs >= 2)
    assert all(b"real doubt" in call.body for call in reconciler.calls)
    api.answer(201)
    assert [semel.post(key).cache for key in ("paid", "failed", "killed", "paid")] == ["MISS"] * 3 + ["HIT"]


def test_a_spell_of_observing_does_not_harm_guarded_keys(start, api, key):
    semel = start("[defaults]")
    first = semel.post(key)
    semel.reload(OBSERVE)
    assert semel.post(key).body != first.body
    semel.reload("[defaults]")
    assert semel.post(key).body == first.body


def test_an_observed_route_is_no_way_around_a_guarded_one(start, api, key):
    semel = start(OBSERVE + '[[route]]\npath = "/payments"\nmode = "sync"')
    assert [semel.post(key, path="/payments;a").cache for _ in range(2)] == ["MISS", "HIT"]
    assert semel.post(key, path="/orders").cache is None


@pytest.mark.on_stores("redis", "postgres")
@pytest.mark.parametrize("fault", ["refuse", "black_hole"])
def test_a_store_that_is_down_holds_up_no_connection(start, servers, store, api, key, fault):
    way = servers.proxy(store.server)
    # Longer than a test's patience, so a request that waited for the store would fail it.
    semel = start('store_timeout = "45s"\n' + OBSERVE, store=way.url, threads=1, log_level="debug")
    semel.post("before")
    semel.logged(" kept ")
    getattr(way, fault)()
    with semel.connect() as link:
        assert [link.ask(post(key)).status for _ in range(3)] == [201] * 3
    assert api.runs == 4
