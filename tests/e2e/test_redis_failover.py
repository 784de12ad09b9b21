"""Replicas, Sentinel and Cluster, one step at a time."""

import pytest
from rig import new_key, until

UNAVAILABLE = (503, "store-unavailable")


def test_a_claim_waits_for_a_replica(servers, start, api, key):
    master = servers.redis()
    replica = servers.redis(replica_of=master)
    semel = start(store=master.url, threads=1)
    stored = new_key()
    assert semel.post(stored).status == 201
    with replica.paused():
        assert semel.post(key).problem == UNAVAILABLE
        assert "replica" in semel.post(new_key()).json["detail"]
        assert (semel.post(stored).cache, api.runs) == ("HIT", 1)
    until(lambda: semel.post(key).status == 201)


def test_one_replica_of_two_is_enough(servers, start, key):
    master = servers.redis()
    replicas = [servers.redis(replica_of=master) for _ in range(2)]
    semel = start(store=master.url)
    with replicas[0].paused():
        assert semel.post(key).status == 201


def test_a_master_that_has_just_lost_its_replica_gets_no_new_keys(servers, start, api, key):
    master = servers.redis()
    replica = servers.redis(replica_of=master)
    semel = start(store=master.url, threads=1)
    assert semel.post(new_key()).status == 201
    replica.command("REPLICAOF", "NO", "ONE")
    assert (semel.post(key).problem, api.runs) == (UNAVAILABLE, 1)
    until(lambda: semel.post(key).status == 201)
    semel.logged("goes on with no replica")


def test_the_url_can_ask_for_no_replica_or_always_one(servers, start, key):
    master = servers.redis()
    strict = start(store=f"{master.url}?replicas=1")
    assert strict.post(key).problem == UNAVAILABLE
    replica = servers.redis(replica_of=master)
    until(lambda: strict.post(key).status == 201)
    with replica.paused():
        assert start(store=f"{master.url}?replicas=0").post(new_key()).status == 201


def test_a_result_that_missed_the_replica_is_stored_on_the_new_master(servers, start, api, pool, key):
    old = servers.redis()
    new = servers.redis(replica_of=old)
    address = servers.proxy(old)
    semel = start(store=address.url)
    api.hold()
    first = pool.submit(semel.post, key)
    until(lambda: api.runs == 1)
    new.command("REPLICAOF", "NO", "ONE")
    api.gate.set()
    assert first.result().status == 201
    address.server = new
    address.cut()
    until(lambda: semel.post(key).body == first.result().body)
    assert api.runs == 1


def test_a_promotion_that_the_sentinel_has_not_heard_of_stops_new_keys(servers, start, api):
    """The old master lives, and its other replica still confirms writes."""
    group = servers.sentinel(replicas=2)
    semel = start(store=group.url, threads=1)
    assert semel.post(new_key()).status == 201
    old, promoted = group.master, group.replicas[0]
    promoted.command("REPLICAOF", "NO", "ONE")
    until(lambda: old.info("replication")["connected_slaves"] == "1")
    assert (semel.post(new_key()).problem, api.runs) == (UNAVAILABLE, 1)


@pytest.mark.parametrize("query", ["", "?replicas=1"])
def test_with_sentinel_a_claim_waits_for_every_replica_that_could_be_promoted(servers, start, api, key, query):
    """To the master, a replica that has just been promoted is for a moment only one that does not confirm."""
    group = servers.sentinel(replicas=2)
    semel = start(store=group.url + query, threads=1)
    assert semel.post(new_key()).status == 201
    with group.replicas[0].paused():
        assert (semel.post(key).problem, api.runs) == (UNAVAILABLE, 1)
        until(lambda: semel.post(key).status == 201)
        assert group.master.info("replication")["connected_slaves"] == "2"


@pytest.mark.parametrize(("down_after_ms", "flag"), [(3_600_000, "disconnected"), (1500, "s_down")])
def test_a_sentinel_on_its_own_is_not_believed_that_a_replica_is_gone(servers, start, api, key, down_after_ms, flag):
    """The other sentinels may be with that replica, beyond a partition."""
    group = servers.sentinel(replicas=2)
    witness, *others = group.sentinels
    witness.set_down_after(down_after_ms)
    for each in (*others, group.replicas[0]):
        each.kill()
    until(lambda: witness.count_flagged(flag) == 3)
    semel = start(store=group.url, threads=1)
    assert (semel.post(key).problem, api.runs) == (UNAVAILABLE, 0)
    others[0].start()
    witness.set_down_after(1500)
    until(lambda: semel.post(key).status == 201)


def test_sentinels_with_one_down_and_a_password_on_the_master(servers, start, prepare, key):
    group = servers.sentinel(replicas=0, password="s3cr3t")
    group.sentinels[0].stop()
    assert start(store=f"{group.url}/2").post(key).status == 201
    assert group.command("DBSIZE", db=2) == 1
    assert "knows no master" in prepare(store=f"{group.url}2").failed_start()
    assert "redis+sentinel://" in prepare(store=group.sentinels[1].url).failed_start()

    for sentinel in group.watching:
        sentinel.command("ACL", "SETUSER", "default", "resetpass", ">other")
    assert "needs a password" in prepare(store=group.url).failed_start()
    assert start(store=f"{group.url}/2?sentinel_password=other").post(key).cache == "HIT"


def test_a_known_master_stays_in_use_when_all_sentinels_are_gone(servers, start, key):
    group = servers.sentinel(replicas=1)
    semel = start(store=group.url, threads=1)
    semel.post(key)
    for sentinel in group.sentinels:
        sentinel.kill()
    semel.logged("nobody says where the keys are")
    assert (semel.post(key).cache, semel.post(new_key()).cache) == ("HIT", "MISS")


def test_a_cluster_spreads_keys_and_needs_no_redirect(servers, start, prepare):
    cluster = servers.cluster(tls=True, password="s3cr3t")
    semel = start(store=f"rediss+cluster://:s3cr3t@{cluster.nodes[0].address}?ca={cluster.nodes[0].cert}")
    assert {semel.post(new_key()).status for _ in range(100)} == {201}
    assert min(cluster.command("DBSIZE")) > 0
    assert "MOVED" not in "".join(cluster.command("INFO", "errorstats"))
    assert "redis+cluster://" in prepare(store=cluster.nodes[0].url).failed_start()


@pytest.mark.parametrize("keys_moved", [0, 1, 2])
def test_a_slot_that_stays_half_moved_goes_on_working(servers, start, api, pool, key, keys_moved):
    cluster = servers.cluster()
    semel = start(store=cluster.url)
    api.hold()
    first = pool.submit(semel.post, key)
    until(lambda: api.runs == 1)
    (source,) = (node for node in cluster.masters if node.used_slots())
    target = next(node for node in cluster.masters if node is not source)
    (slot,) = source.used_slots()
    cluster.begin_move(slot, source, target)
    assert cluster.move_keys(slot, source, target, keys_moved) == keys_moved

    assert semel.post(key).problem == (409, "in-progress")
    api.gate.set()
    assert first.result().body == semel.post(key).body
    # The same key on another path is in the same slot.
    assert [semel.post(key, path="/other").cache for _ in range(2)] == ["MISS", "HIT"]
    cluster.finish_move(slot, source, target)
    assert [semel.post(key, path=path).cache for path in ("/payments", "/other")] == ["HIT", "HIT"]
    assert api.runs == 2
