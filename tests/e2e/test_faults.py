"""Under load through two gateways, no fault runs a key twice, loses a result, or leaves a key stuck."""

import contextlib
import random

import pytest
from load import CLIENTS, Load
from rig import until
from servers import VALKEY
from stores import Store, start_server

on_stores = pytest.mark.on_stores

KILLS, CUTS, RESTARTS = 20, 30, 3


@pytest.fixture
def store():
    """These tests start servers of their own."""
    return Store(None)


@pytest.fixture
def load_on(start, api):
    def begin(server, config=""):
        return Load([start(config, store=server.url) for _ in range(2)], api)

    return begin


@on_stores("redis", "postgres", "cluster")
def test_killing_gateways(load_on, servers, store_kind):
    with load_on(start_server(servers, store_kind), '[defaults]\nlease = "500ms"') as load:
        for victim in random.Random(1).choices(load.gateways, k=KILLS):
            load.flows(30)
            victim.crash_and_restart()
    doubts = load.doubts()
    # A kill between claim and send leaves a doubt too, but only about a request that was in that gateway.
    assert doubts <= load.cut
    assert len(doubts) <= KILLS * CLIENTS
    assert doubts & load.runs().keys(), "no kill came while the API was at work"


@on_stores("redis", "postgres", "pgbouncer")
def test_a_link_that_is_cut_before_the_reply(load_on, servers, store_kind):
    link = servers.proxy(start_server(servers, store_kind))
    with load_on(link) as load:
        # The first is in claims and results alike, and the second only in results.
        for cuts, marker in enumerate([b"/payments", b'{"id": '] * (CUTS // 2), 1):
            load.flows(20)
            link.cut_after(marker)
            until(lambda cuts=cuts: link.cuts == cuts)
        load.flows()
    assert load.doubts() == set()


@on_stores("postgres", "pgbouncer")
@pytest.mark.parametrize("shutdown", ["fast", "immediate"])
def test_restarting_postgres(load_on, servers, store_kind, shutdown):
    # The log is written out only when a commit needs it, so one that did not wait for that would be lost.
    postgres = servers.postgres(wal_writer_delay="10s")
    with load_on(servers.pgbouncer(postgres) if store_kind == "pgbouncer" else postgres) as load:
        for _ in range(RESTARTS):
            load.flows()
            (postgres.stop if shutdown == "fast" else postgres.kill)()
            load.is_refused()
            postgres.start()
        load.flows()
    assert load.doubts() == set()
    assert postgres.log.count("automatic recovery") == (RESTARTS if shutdown == "immediate" else 0)


@on_stores("redis", "valkey")
def test_restarting_a_redis_that_keeps_a_log(load_on, servers, store_kind):
    program = VALKEY if store_kind == "valkey" else "redis-server"
    redis = servers.redis("--appendonly", "yes", "--appendfsync", "always", program=program)
    with load_on(redis) as load:
        for _ in range(RESTARTS):
            load.flows()
            redis.kill()
            load.is_refused()
            redis.start()
        load.flows()
    assert load.doubts() == set()


def takes_new_keys(node):
    keys = node.command("DBSIZE")
    until(lambda: node.command("DBSIZE") > keys)


def crash_ahead_of(replicas, master, load):
    """Kill a master whose replicas have stopped hearing from it. On loopback they are otherwise never behind."""
    with contextlib.ExitStack() as pauses:
        for replica in replicas:
            pauses.enter_context(replica.paused())
        assert master.command("CLIENT", "KILL", "TYPE", "replica") == len(replicas)
        load.is_refused()
        master.kill()


def redirections(node, kind):
    return int(node.info("errorstats").get(f"errorstat_{kind}", "count=0").removeprefix("count="))


@on_stores("sentinel")
@pytest.mark.parametrize("replicas", [1, 2])
@pytest.mark.parametrize("cause", ["kill", "command"])
def test_a_sentinel_failover(load_on, servers, cause, replicas):
    group = servers.sentinel(replicas=replicas)
    with load_on(group) as load:
        load.flows()
        if cause == "kill":
            crash_ahead_of(group.replicas, group.master, load)
        old = group.failover(kill=cause == "kill")
        if cause == "kill":
            old.start()  # Empty, and a master until the sentinels find it.
            group.settle()
        load.flows()
        assert group.master is not old
        takes_new_keys(group.master)
    assert load.doubts() == set()


@on_stores("cluster")
@pytest.mark.parametrize("cause", ["kill", "command"])
def test_a_cluster_failover(load_on, servers, cause):
    cluster = servers.cluster(replicas=1)
    old = cluster.masters[0]
    [heir] = cluster.replicas_of(old)
    with load_on(cluster) as load:
        load.flows()
        takes_new_keys(old)
        if cause == "kill":
            crash_ahead_of([heir], old, load)
        cluster.failover(old, kill=cause == "kill")
        if cause == "kill":
            old.start()
            until(lambda: old.follows(heir))
        load.flows()
        takes_new_keys(heir)
    assert load.doubts() == set()
    assert cause == "kill" or redirections(old, "MOVED")


@on_stores("cluster")
@pytest.mark.parametrize("replicas", [0, 1])
def test_a_cluster_reshard(load_on, servers, replicas):
    cluster = servers.cluster(replicas=replicas)
    source, target, _ = cluster.masters
    with load_on(cluster) as load:
        load.flows(300)
        # Many slots are left half moved while the load goes on, which is when a key might be in neither place or both.
        slots = source.used_slots()[:100]
        for slot in slots:
            cluster.begin_move(slot, source, target)
        moved = sum(cluster.move_keys(slot, source, target, most=1) for slot in slots)
        until(lambda: redirections(source, "ASK") + redirections(source, "TRYAGAIN"))
        load.flows()
        moved += sum(cluster.finish_move(slot, source, target) for slot in slots)
        load.flows()
        moved += cluster.reshard(target, source, slots)
        load.flows()
    assert load.doubts() == set()
    assert moved >= len(slots) > 0
