"""Two gateways on one store."""

import time
from datetime import UTC, datetime, timedelta

import pytest
from rig import new_key, until, wrong_clock
from wire import post

pytestmark = pytest.mark.shared_store

RUNNING = (409, "in-progress")
UNKNOWN = (409, "outcome-unknown")


def begin(semel, api, key, **request):
    """Send a request whose answer the API holds back. Later ones are answered at once."""
    runs = api.runs
    api.answer(201, b"first")
    api.hold()
    link = semel.connect().send(post(key, **request))
    until(lambda: api.runs > runs)
    api.answer(201, b"later")
    return link


@pytest.mark.every_variant
def test_one_gateway_knows_what_the_other_did(start, api, key):
    one, other = start(), start()
    running = begin(one, api, key)
    assert other.post(key).problem == RUNNING
    assert other.post(key, b"{}").problem == (400, "payload-mismatch")
    assert other.post(key, headers={"Authorization": "stranger"}).problem == (403, "caller-mismatch")
    api.gate.set()
    assert running.reply().body == other.post(key).body == b"first"
    api.answer(500)
    one.post("doubt")
    assert other.post("doubt").problem == UNKNOWN
    api.answer(402)
    one.post("declined")
    assert (other.post("declined").cache, api.runs) == ("MISS", 4)


@pytest.mark.every_variant
def test_sixty_at_once_across_gateways_run_once(start, api, key):
    gateways = [start(), start()]
    api.hold()
    links = [semel.connect() for _ in range(30) for semel in gateways]
    for link in links:
        link.send(post(key))
    until(lambda: sum(not link.silent(0) for link in links) == 59)
    api.gate.set()
    assert sorted(link.reply().problem for link in links) == [(201, None)] + [RUNNING] * 59
    assert api.runs == 1


@pytest.mark.every_variant
def test_gateways_that_race_for_many_keys_run_each_once(start, api, pool):
    gateways = [start('[defaults]\nwait = "30s"') for _ in range(2)]
    keys = [new_key() for _ in range(100)]

    def client(semel):
        with semel.connect() as link:
            return tuple(link.ask(post(key)).body for key in keys)

    assert len(set(pool.map(client, gateways * 4))) == 1
    assert sorted(call.headers["Idempotency-Key"] for call in api.calls) == sorted(keys)


@pytest.mark.every_variant
def test_a_paused_holder_is_in_doubt_until_its_answer_arrives(start, api, key):
    holder, other = (start('[defaults]\nlease = "1s"') for _ in range(2))
    running = begin(holder, api, key)
    with holder.paused():
        assert other.settled(key).problem == UNKNOWN
        api.gate.set()
        assert other.post(key).problem == UNKNOWN
    assert running.reply().body == b"first"
    assert until(lambda: (reply := other.post(key)).cache == "HIT" and reply).body == b"first"
    assert api.runs == 1


def test_a_paused_holder_that_was_replaced_changes_nothing(start, api, key):
    holder, other = (start('[defaults]\nlease = "1s"\non_doubt = "retry"') for _ in range(2))
    running = begin(holder, api, key)
    with holder.paused():
        assert other.settled(key).body == b"later"
        api.gate.set()
    assert running.reply().body == b"first"
    holder.logged("another holder")
    assert (holder.post(key).body, other.post(key).body, api.runs) == (b"later", b"later", 2)


@pytest.mark.parametrize("hours", [+5, -5])
@pytest.mark.parametrize("wrong_one", ["holder", "other"])
def test_a_wrong_clock_changes_nothing(start, api, wrong_one, hours):
    config = """
        [[route]]
        path = "/brief"
        lease = "2s"
        ttl = "500ms"
        [defaults]
        lease = "1h"
        ttl = "1h"
        on_doubt = "retry"
    """
    right, wrong = start(config), start(config, env=wrong_clock(hours))
    error = datetime.fromisoformat(wrong.logged("is ready").split()[0]) - datetime.now(UTC)
    assert round(error / timedelta(hours=1)) == hours
    holder, other = (wrong, right) if wrong_one == "holder" else (right, wrong)

    # Nothing ends early.
    running = begin(holder, api, "long")
    assert other.post("long").problem == RUNNING
    api.gate.set()
    assert running.reply().body == other.post("long").body == b"first"

    # And nothing ends late: neither a lease, nor a result.
    api.gate.clear()
    began = time.monotonic()
    with begin(holder, api, "short", path="/brief"):
        holder.kill()
    assert other.settled("short", path="/brief").body == b"later"
    until(lambda: other.post("short", path="/brief").cache == "MISS")
    assert time.monotonic() - began > 2.49


@pytest.mark.every_variant
def test_namespaces_are_kept_apart(start, store, key):
    # Also those that a server might read as a pattern, a hash tag, a separator or the end of a string.
    names = [store.namespace + ending for ending in ("", ":", "*", "{a}", "{b}", "'; --", " é")]
    firsts = [start(env={"SEMEL_NAMESPACE": name}, threads=1).post(key) for name in names]
    assert [reply.cache for reply in firsts] == ["MISS"] * len(names)
    assert start(env={"SEMEL_NAMESPACE": names[-1]}).post(key).body == firsts[-1].body


def test_a_route_can_share_a_store_that_the_others_do_not(start, store, key):
    config = f'[[route]]\npath = "/shared"\nstore = "{store.server.url}"'
    one, other = (start(config, store="own") for _ in range(2))
    assert [semel.post(key, path="/shared").cache for semel in (one, other)] == ["MISS", "HIT"]
    assert [semel.post(key, path="/own").cache for semel in (one, other, one)] == ["MISS", "MISS", "HIT"]
