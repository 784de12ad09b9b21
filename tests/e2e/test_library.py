"""The library's adapters. Most cases also run on the gateway, which shows that all three answer alike."""

import gzip
import json

import pytest
from rig import new_key, until
from services import ADAPTERS, as_toml
from wire import KIB, PAYMENT


@pytest.fixture(params=("gateway", *ADAPTERS))
def door(request, start, start_service):
    def open_door(store=None, **settings):
        where = {"store": store} if store else {}
        if request.param == "gateway":
            return start(as_toml(settings), **where)
        return start_service(request.param, **where, **settings)

    return open_door


@pytest.fixture(params=ADAPTERS)
def adapter(request):
    return request.param


@pytest.mark.every_store
def test_a_retry_is_replayed(door, api, key):
    semel = door()
    api.answer(201, None, [("Location", "/p/1"), ("Set-Cookie", "a=1"), ("Link", "<a>"), ("Link", "<b>")])
    first, retry = semel.post(key), semel.post(key.upper(), b'{ "currency": "usd", "amount": 5e3 }')
    assert (first.status, first.cache, first.headers["Idempotency-Key"]) == (201, "MISS", key)
    assert (first.headers["Set-Cookie"], first.headers["Idempotent-Replayed"]) == ("a=1", None)
    assert (retry.status, retry.cache, retry.body) == (201, "HIT", first.body)
    assert (retry.headers["Set-Cookie"], retry.headers["Idempotent-Replayed"]) == (None, "true")
    assert (retry.headers["Location"], retry.headers.get_all("Link")) == ("/p/1", ["<a>", "<b>"])
    assert retry.headers.get_all("Content-Type") == ["application/json"]
    assert api.runs == 1
    assert len(api.calls[0].headers["Idempotency-Attempt"]) == 36


@pytest.mark.every_store
def test_of_many_at_once_one_runs(door, api, key, pool):
    semel = door()
    api.hold()
    replies = [pool.submit(semel.post, key) for _ in range(20)]
    until(lambda: sum(reply.done() for reply in replies) == 19)
    api.gate.set()
    answers = sorted((reply.result().problem, reply.result().cache) for reply in replies)
    assert answers == [((201, None), "MISS")] + [((409, "in-progress"), "PENDING")] * 19
    assert api.runs == 1


def test_what_is_another_operation(door, api, key):
    semel = door()
    replies = [semel.post(key), semel.post(key, path="/refunds"), semel.post(key, method="PATCH")]
    assert [reply.cache for reply in replies] == ["MISS"] * 3
    assert semel.post(key, path="/a/../%70ayments").cache == "HIT"
    assert [semel.post(key, method="PUT").cache, semel.post(None).cache, semel.post(None).cache] == [None] * 3
    assert api.runs == 6


def test_refusals_are_the_gateways_own(adapter, start, start_service, api, key):
    settings = {"require_key": True, "key_format": "uuid", "mismatch_status": 422, "max_request": 9000}

    def refusals(semel):
        semel.post(key)
        replies = [
            semel.post(None),
            semel.post("order-1"),
            semel.post(key, b"{}"),
            semel.post(key, path="/payments?again=1"),
            semel.post(key, headers={"Authorization": "Bearer other"}),
            semel.post(key, headers={"Host": "other.example"}),
            semel.post(key, b"[" * 4000 + b"]" * 4000),
            semel.post(key, b" " * 9001),
        ]
        names = ("Content-Type", "Cache-Control", "Retry-After", "Idempotency-Key", "X-Idempotency-Cache-Status")
        return [(reply.status, reply.body, [reply.headers.get_all(name) for name in names]) for reply in replies]

    answers = refusals(start_service(adapter, **settings))
    assert [status for status, _, _ in answers] == [400, 400, 422, 422, 403, 403, 413, 413]
    assert answers == refusals(start(as_toml(settings)))
    assert api.runs == 2


def test_outcomes(door, api):
    semel = door(keep="402")
    cases = [
        (204, {}, "HIT"),
        (402, {}, "HIT"),
        (422, {}, "MISS"),
        (503, {"Retry-After": "1"}, "MISS"),
        (500, {}, "PENDING"),
        (500, {"Idempotency-Outcome": "release"}, "MISS"),
        (200, {"Idempotency-Outcome": "doubt"}, "PENDING"),
    ]
    for status, headers, then in cases:
        key = new_key()
        api.answer(status, b"" if status == 204 else None, headers)
        first, retry = semel.post(key), semel.post(key)
        assert (first.status, first.cache, first.headers["Idempotency-Outcome"]) == (status, "MISS", None)
        assert (retry.cache, retry.headers["Idempotency-Outcome"]) == (then, None)
        assert retry.problem == ((409, "outcome-unknown") if then == "PENDING" else (status, None))


def test_a_response_that_is_too_large_is_not_kept(door, api, key):
    semel = door(max_response=100)
    api.answer(201, b"x" * 101)
    assert semel.post(key).body == b"x" * 101
    retry = semel.post(key)
    assert (retry.problem, retry.cache, retry.json["original_status"]) == ((410, "response-not-kept"), "HIT", 201)


def test_a_replay_is_decoded_for_a_retry_that_needs_it(door, api, key):
    semel = door()
    coded = gzip.compress(b"receipt")
    api.answer(201, coded, {"Content-Encoding": "gzip", "Content-Type": "application/pdf"})
    assert [semel.post(key, headers={"Accept-Encoding": "gzip"}).body for _ in range(2)] == [coded, coded]
    plain = semel.post(key)
    assert (plain.body, plain.headers["Content-Encoding"]) == (b"receipt", None)


def test_large_and_coded_bodies_are_compared_by_meaning(door, key):
    semel = door()
    body = json.dumps({"note": "x" * 300 * KIB, "amount": 1}).encode()
    coding = {"Content-Encoding": "gzip"}
    assert semel.post(key, gzip.compress(body), headers=coding).cache == "MISS"
    assert semel.post(key, body.replace(b" ", b"")).cache == "HIT"
    assert semel.post(key, gzip.compress(body.replace(b"1", b"2")), headers=coding).problem[1] == "payload-mismatch"


def test_multipart_bodies_are_compared_by_their_parts(door, key):
    semel = door()

    def upload(boundary, content, filename="a.txt"):
        disposition = f'Content-Disposition: form-data; name="file"; filename="{filename}"'
        body = f"--{boundary}\r\n{disposition}\r\n\r\n{content}\r\n--{boundary}--\r\n".encode()
        return semel.post(key, body, headers={"Content-Type": f"multipart/form-data; boundary={boundary}"})

    assert (upload("one", "text").cache, upload("two", "text").cache) == ("MISS", "HIT")
    assert upload("one", "other").problem == upload("one", "text", "b.txt").problem == (400, "payload-mismatch")


def test_a_key_in_the_body(door, api):
    semel = door(key="json:/id", ignore="/sent")
    assert semel.post(None, b'{"id":"evt_1","sent":1}').cache == "MISS"
    assert (
        semel.post(None, gzip.compress(b'{"id":"evt_1","sent":2}'), headers={"Content-Encoding": "gzip"}).cache == "HIT"
    )
    assert api.runs == 1


def test_named_callers_have_their_own_keys(door, key):
    semel = door(caller="header:X-Org")
    caches = [semel.post(key, headers={"X-Org": org, "Authorization": new_key()}).cache for org in "aba"]
    assert caches == ["MISS", "MISS", "HIT"]
    assert semel.post(key).problem == (401, "caller-unknown")


@pytest.mark.on_stores("redis")
def test_setting_caller_does_not_run_an_older_key_again(door, key):
    first = door().post(key, headers={"X-Org": "a"})
    assert door(caller="header:X-Org").post(key, headers={"X-Org": "a"}).body == first.body


@pytest.mark.parametrize("where", [None, "memory://"])
def test_a_duplicate_can_wait(door, api, key, pool, where):
    semel = door(where, wait=20_000)
    api.hold()
    replies = [pool.submit(semel.post, key) for _ in range(3)]
    until(lambda: api.runs)
    api.gate.set()
    assert sorted(reply.result().cache for reply in replies) == ["HIT", "HIT", "MISS"]


def test_max_doubts_holds_back_new_keys(door, api):
    semel = door(max_doubts=1)
    api.answer(500)
    assert (503, "overloaded") in [semel.post(new_key()).problem for _ in range(4)]


@pytest.mark.parametrize(
    ("setting", "answers"),
    [({}, (503, 503, 0)), ({"on_store_down": "local"}, (201, 201, 1)), ({"on_store_down": "pass"}, (201, 201, 2))],
)
def test_a_store_that_is_down(door, api, key, servers, setting, answers):
    redis = servers.redis()
    redis.stop()
    semel = door(redis.url, **setting)
    assert (semel.post(key).status, semel.post(key).status, api.runs) == answers


@pytest.mark.every_store
def test_a_kill_leaves_a_doubt(door, api, key, pool):
    semel = door(lease=1000)
    api.hold()
    pool.submit(semel.post, key)
    until(lambda: api.runs)
    semel.crash_and_restart()
    assert (semel.settled(key).problem, api.runs) == ((409, "outcome-unknown"), 1)


@pytest.mark.on_stores("postgres")
def test_the_lease_is_renewed_while_the_handler_runs(adapter, start_service, store, api, key, pool):
    service = start_service(adapter, lease=1500)
    api.hold()
    first = pool.submit(service.post, key)
    outlived = "SELECT 1 FROM idempotent_inbox WHERE key = %s AND updated_at > created_at + interval '1.5 s'"
    until(lambda: api.runs and store.server.sql(outlived, key))
    assert service.post(key).problem == (409, "in-progress")
    api.gate.set()
    assert first.result().body == service.post(key).body


@pytest.mark.parametrize("where", [{}, {"store": "memory://"}], ids=["embedded", "memory"])
def test_exceptions(adapter, start_service, api, key, where):
    service = start_service(adapter, **where)
    api.answer(headers={"X-Throw": "declined"})
    declined = service.post(key)
    assert (declined.status, declined.body, declined.cache) == (402, b"no funds", "MISS")
    api.answer(headers={"X-Throw": "error"})
    assert service.post(key).status == 500
    assert (service.post(key).problem, api.runs) == ((409, "outcome-unknown"), 2)
    assert service.events(key, 5) == ["claimed", "released", "claimed", "put_in_doubt", "found_in_doubt"]


def test_a_streamed_response_is_sent_and_not_kept(start_service, api, key):
    service = start_service("httplib")
    api.answer(201, b"stream", {"X-Stream": "1"})
    first = service.post(key)
    assert (first.body, first.cache) == (b"stream", "MISS")
    assert (service.post(key).problem, api.runs) == ((410, "response-not-kept"), 1)


@pytest.mark.shared_store
def test_a_gateway_shares_the_keys_and_settles_the_doubts(adapter, start, start_service, api, key):
    service, gateway = start_service(adapter), start()
    assert service.post(key).body == gateway.post(key).body

    doubted = new_key()
    api.answer(headers={"X-Throw": "error"})
    service.post(doubted)
    (listed,) = json.loads(gateway.cli("keys", "list", "--state", "in-doubt", "--json").stdout)
    assert listed["key"] == doubted
    assert gateway.cli("keys", "resolve", listed["id"], "--done", "--status", "202", "--yes").returncode == 0
    assert (service.post(doubted).status, api.runs) == (202, 2)


def test_beast_serves_others_while_the_store_is_silent_and_can_stop_meanwhile(start_service, servers, api, key, pool):
    redis = servers.redis()
    proxy = servers.proxy(redis)
    service = start_service("beast", store=proxy.url, store_timeout=20_000)
    proxy.hold()
    waiting = pool.submit(service.post, key)
    until(lambda: key.encode() in proxy.held)
    assert service.post(None).status == 201
    assert not waiting.done()

    service.process.terminate()
    service.logged("stopped serving")
    proxy.deliver()
    assert service.wait() == 0
    # The claim arrived, but its handler never began.
    assert service.events(key, 2) == ["claimed", "released"]
    assert (service.start().post(key).cache, api.runs) == ("MISS", 2)


def test_closing_waits_for_a_result_that_the_store_has_not_taken(adapter, start_service, servers, api, key):
    proxy = servers.proxy(servers.redis())
    service = start_service(adapter, store=proxy.url)
    api.script = lambda call: (proxy.refuse(), call.reply())
    first = service.post(key)
    assert (first.status, service.events(key, 3)) == (201, ["claimed", "kept", "storing_later"])
    service.process.terminate()
    proxy.heal()
    assert service.wait() == 0
    assert service.start().post(key, PAYMENT).body == first.body
