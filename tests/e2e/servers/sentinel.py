"""A master, its replicas, and three sentinels that are quick to act."""

import contextlib

import redis
from rig import until
from wire import HOST

from .process import Resource
from .redis import Redis

NAME = "master"
SENTINELS, QUORUM = 3, 2
# Long enough that a busy machine is not taken for a dead master.
DOWN_AFTER_MS, FAILOVER_TIMEOUT_MS = 1500, 3000
# Milliseconds. Left alone, sentinels take ten seconds to see a replica, and rest for thirty after a stall.
# A replica is promoted only on a report newer than five pings, and in a failover reports come once a second.
# Four publish periods must outlast the second that a leader takes to see its promotion, or another sentinel undoes it.
PACE = {"info-period": 200, "ping-period": 500, "publish-period": 800, "ask-period": 100, "tilt-period": 500}


class Sentinel(Redis):
    def __init__(self, master):
        self.settings = [
            f"monitor {NAME} {HOST} {master.port} {QUORUM}",
            f"down-after-milliseconds {NAME} {DOWN_AFTER_MS}",
            f"failover-timeout {NAME} {FAILOVER_TIMEOUT_MS}",
            *([f"auth-pass {NAME} {master.password}"] if master.password else []),
        ]
        super().__init__(program=master.program)

    def command_line(self):
        return [self.program, self.folder / "sentinel.conf", "--sentinel", "--bind", HOST, "--port", self.port]

    def start(self):
        if not (file := self.folder / "sentinel.conf").exists():
            file.write_text("".join(f"sentinel {line}\n" for line in self.settings))
        super().start()
        self.command("SENTINEL", "DEBUG", *(word for pair in PACE.items() for word in pair))
        return self

    def master_port(self):
        return int(self.command("SENTINEL", "GET-MASTER-ADDR-BY-NAME", NAME)[1])

    def rows(self, what):
        return [dict(zip(row[::2], row[1::2], strict=True)) for row in self.command("SENTINEL", what, NAME)]

    def sees(self, what):
        """The ports of the healthy `replicas`, or of the other `sentinels`."""
        rows = self.rows(what)
        healthy = (row for row in rows if "," not in row["flags"] and row.get("master-link-status", "ok") == "ok")
        return {int(row["port"]) for row in healthy}

    def count_flagged(self, flag):
        """How many replicas and other sentinels it takes for `disconnected`, or for `s_down`."""
        return sum(flag in row["flags"] for row in self.rows("replicas") + self.rows("sentinels"))

    def set_down_after(self, milliseconds):
        self.command("SENTINEL", "SET", NAME, "down-after-milliseconds", milliseconds)


class SentinelGroup(Resource):
    """`arguments` and `options` are those of each `Redis`. The sentinels themselves ask for no password."""

    def __init__(self, *arguments, replicas=2, **options):
        super().__init__()
        with self.closing_on_failure():
            first = self.enter_context(Redis(*arguments, **options))
            others = [self.enter_context(Redis(*arguments, replica_of=first, **options)) for _ in range(replicas)]
            self.nodes = [first, *others]
            self.sentinels = [self.enter_context(Sentinel(first)) for _ in range(SENTINELS)]
            self.settle()
        login = f":{first.password}@" if first.password else ""
        self.url = f"redis+sentinel://{login}{','.join(one.address for one in self.sentinels)}/{NAME}"

    @property
    def watching(self):
        return [sentinel for sentinel in self.sentinels if sentinel.process]

    @property
    def master(self):
        port = self.watching[0].master_port()
        return next(node for node in self.nodes if node.port == port)

    @property
    def replicas(self):
        master = self.master
        return [node for node in self.nodes if node.process and node is not master]

    def command(self, *words, **options):
        return self.master.command(*words, **options)

    def stored_bytes(self, namespace):
        return self.master.stored_bytes(namespace)

    def settled(self):
        master, replicas = self.master, self.replicas
        # A sentinel cuts the clients of a node whose role it changes.
        with contextlib.suppress(redis.ConnectionError):
            return all(replica.follows(master) for replica in replicas) and all(
                sentinel.master_port() == master.port
                and sentinel.sees("replicas") >= {replica.port for replica in replicas}
                and len(sentinel.sees("sentinels")) >= len(self.watching) - 1
                for sentinel in self.watching
            )

    def settle(self):
        """Wait until all that run agree on one master."""
        until(self.settled)

    def failover(self, kill=False):
        """Replace the master, by `SENTINEL FAILOVER` or by killing it. Return the old one."""
        old = self.master
        if kill:
            old.kill()
        else:
            until(self.ask_for_failover)
        until(lambda: self.master is not old)
        self.settle()
        return old

    def ask_for_failover(self):
        # Refused while the last one is ending, or no replica has reported lately.
        with contextlib.suppress(redis.ResponseError):
            return self.watching[0].command("SENTINEL", "FAILOVER", NAME)
