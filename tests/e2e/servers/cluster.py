"""A Redis Cluster of three masters."""

import itertools

from rig import free_port, until
from wire import HOST, PATIENCE

from .process import Resource
from .redis import Redis, fields

MASTERS, SLOTS = 3, 16384
# Long enough that a busy machine is not taken for a dead master.
NODE_TIMEOUT_MS = 1500


class Node(Redis):
    def __init__(self, *arguments, **options):
        self.bus_port = free_port()
        settings = ["--cluster-enabled", "yes", "--cluster-port", self.bus_port]
        settings += ["--cluster-node-timeout", NODE_TIMEOUT_MS, "--cluster-replica-validity-factor", 0]
        # A replica that has been sent nothing yet is left out of the slot map.
        settings += ["--repl-ping-replica-period", 1, "--cluster-allow-replica-migration", "no"]
        super().__init__(*settings, *arguments, **options)
        self.id = self.command("CLUSTER", "MYID")

    def view(self):
        """For each node that this one knows: whom it follows, and its slots."""
        rows = (line.split() for line in self.command("CLUSTER", "NODES").splitlines())
        return {row[0]: (row[3], row[8:]) for row in rows}

    def used_slots(self):
        return sorted({self.command("CLUSTER", "KEYSLOT", key) for key in self.command("KEYS", "*")})


class Cluster(Resource):
    """`replicas` is for each master. `arguments` and `options` are those of each `Redis`."""

    def __init__(self, *arguments, replicas=0, **options):
        super().__init__()
        with self.closing_on_failure():
            self.nodes = [self.enter_context(Node(*arguments, **options)) for _ in range(MASTERS * (1 + replicas))]
            self.join(self.nodes[:MASTERS], self.nodes[MASTERS:])
        login = f":{self.nodes[0].password}@" if self.nodes[0].password else ""
        self.url = f"redis+cluster://{login}{','.join(node.address for node in self.nodes[:MASTERS])}"

    def join(self, masters, replicas):
        for index, node in enumerate(masters):
            node.command("CLUSTER", "ADDSLOTSRANGE", SLOTS * index // MASTERS, SLOTS * (index + 1) // MASTERS - 1)
        for epoch, node in enumerate(self.nodes, 1):
            node.command("CLUSTER", "SET-CONFIG-EPOCH", epoch)
        for one, other in itertools.combinations(self.nodes, 2):
            one.command("CLUSTER", "MEET", HOST, other.port, other.bus_port)
        until(lambda: all(node.view().keys() == {node.id for node in self.nodes} for node in self.nodes))
        for replica, master in zip(replicas, itertools.cycle(masters)):
            replica.command("CLUSTER", "REPLICATE", master.id)
        self.settle()

    @property
    def running(self):
        return [node for node in self.nodes if node.process]

    @property
    def masters(self):
        return [node for node in self.running if node.command("ROLE")[0] == "master"]

    def replicas_of(self, master):
        return [node for node in self.running if node.info("replication").get("master_port") == str(master.port)]

    def command(self, *words, **options):
        """The reply of each master."""
        return [master.command(*words, **options) for master in self.masters]

    def stored_bytes(self, namespace):
        return b"".join(master.stored_bytes(namespace) for master in self.masters)

    def settled(self):
        view = self.running[0].view()
        return all(
            node.view() == view and fields(node.command("CLUSTER", "INFO"))["cluster_state"] == "ok"
            for node in self.running
        ) and all(replica.follows(master) for master in self.masters for replica in self.replicas_of(master))

    def settle(self):
        """Wait until all that run agree, and serve every slot."""
        until(self.settled)

    def failover(self, master=None, kill=False):
        """Replace a master with its replica, by `CLUSTER FAILOVER` or by killing it. Return the old one."""
        master = master or self.masters[0]
        replicas = self.replicas_of(master)
        if kill:
            master.kill()
        else:
            replicas[0].command("CLUSTER", "FAILOVER")
        until(lambda: any(replica.command("ROLE")[0] == "master" for replica in replicas))
        self.settle()
        return master

    def begin_move(self, slot, source, target):
        """From here on, `source` answers ASK for keys of the slot that it does not have."""
        target.command("CLUSTER", "SETSLOT", slot, "IMPORTING", source.id)
        source.command("CLUSTER", "SETSLOT", slot, "MIGRATING", target.id)

    def move_keys(self, slot, source, target, most=10):
        """Return how many were moved."""
        keys = source.command("CLUSTER", "GETKEYSINSLOT", slot, most)
        if keys:
            login = ["AUTH", target.password] if target.password else []
            source.command("MIGRATE", HOST, target.port, "", 0, int(PATIENCE * 1000), *login, "KEYS", *keys)
        return len(keys)

    def finish_move(self, slot, source, target):
        moved = sum(iter(lambda: self.move_keys(slot, source, target), 0))
        for node in dict.fromkeys([target, source, *self.masters]):
            node.command("CLUSTER", "SETSLOT", slot, "NODE", target.id)
        return moved

    def reshard(self, source=None, target=None, slots=None):
        """Move slots as `redis-cli` does, by default those in which `source` has keys. Return how many keys moved."""
        source = source or self.masters[0]
        target = target or next(master for master in self.masters if master is not source)
        moved = 0
        for slot in source.used_slots() if slots is None else slots:
            self.begin_move(slot, source, target)
            moved += self.finish_move(slot, source, target)
        self.settle()
        return moved
