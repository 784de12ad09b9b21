"""Sagas run while workers, the gateway and the broker are killed at random. `--sagas` sets how many."""

import itertools
import json
import random
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import wait

import pytest
from brokers import on_brokers
from rig import new_key, until
from servers.process import reserved
from wire import PATIENCE

from jobs import SECRET, page, saga, start_worker

CLIENTS = 8
WORKERS = 3
SAGAS_PER_KILL = {"worker": 200, "gateway": 400, "broker": 700}
COMPLETED = {"reserve": 1, "charge": 1, "ship": 1}
COMPENSATED = {"reserve": 1, "charge": 1, "undo-charge": 1, "undo-reserve": 1}


def refused(order):
    return order % 5 == 0


class Shop:
    """The three services, and their ledger. The first two know a repeated call by its key, and `ship` does not."""

    def __init__(self, api):
        self.ledger = defaultdict(Counter)
        self.keys = set()
        self.repeats = 0
        self.lock = threading.Lock()
        self.traps = []
        api.script = self.serve

    def serve(self, call):
        if random.random() < 0.02:
            return call.reply(503, headers={"Retry-After": "0"})
        order, step = json.loads(call.body)["input"]["order"], call.path[1:]
        time.sleep(random.uniform(0, 0.02))
        status = 422 if step == "ship" and refused(order) else 201
        with self.lock:
            repeated = call.headers["Idempotency-Key"] in self.keys
            self.keys.add(call.headers["Idempotency-Key"])
            self.repeats += repeated
            if status == 201 and (step == "ship" or not repeated):
                self.ledger[order][step] += 1
            trap = self.traps.pop() if self.traps and self.traps[-1].takes(step) else None
        if trap:
            trap.hold(call)
        return call.reply(status)


class Trap:
    """Keeps back the answer to one call that has been carried out, so that a kill is sure to hit it."""

    def __init__(self, step, after):
        self.step, self.left, self.call = step, after, None
        self.released = threading.Event()

    def takes(self, step):
        self.left -= step == self.step
        return self.left < 0

    def hold(self, call):
        self.call = call
        self.released.wait(PATIENCE)


class Storm:
    def __init__(self, shop, gateway, workers, broker, pool):
        self.shop, self.gateway, self.workers, self.broker, self.pool = shop, gateway, workers, broker, pool
        self.accepted, self.kills, self.hits = {}, Counter(), Counter()
        self.prefix = new_key()
        self.steps_to_trap = itertools.cycle(["charge", "ship", "reserve"])

    def place(self, orders, fatal=None, kill=None):
        """Start clients that retry until each order is accepted. The one that places `fatal` then calls `kill`."""

        def client(share):
            for order in share:
                self.accepted[order] = until(lambda order=order: self.try_to_place(order))
                if order == fatal:
                    kill()

        return [self.pool.submit(client, orders[first::CLIENTS]) for first in range(CLIENTS)]

    def try_to_place(self, order):
        try:
            reply = self.gateway.post(f"{self.prefix}-{order}", json.dumps({"order": order}).encode())
        except ConnectionError as error:
            self.hits["requests refused" if isinstance(error, ConnectionRefusedError) else "requests cut"] += 1
            return None
        # The retry of a request that was cut may find its saga ended.
        assert reply.status in (201, 202, 422, 503), reply
        return reply.status != 503 and reply

    def kill_workers(self, orders):
        """One after the other, until the one that was in the middle of the trapped call is dead."""
        trap = Trap(next(self.steps_to_trap), random.randrange(len(orders) // 2))
        self.shop.traps.append(trap)
        clients = self.place(orders)
        call, dead = until(lambda: trap.call, 2 * PATIENCE), []
        for worker in random.sample(self.workers, len(self.workers)):
            worker.kill()
            dead.append(worker)
            if not call.link.silent(0.05):
                break
        assert not call.link.silent(PATIENCE)
        trap.released.set()
        self.kills["worker"] += len(dead)
        for worker in dead:
            worker.start()
        return clients

    def kill_gateway(self, orders):
        clients = self.place(orders, random.choice(orders[: len(orders) // 2]), self.gateway.process.kill)
        self.gateway.process.wait(PATIENCE)
        self.gateway.wait()
        self.kills["gateway"] += 1
        self.gateway.start()
        return clients

    def kill_broker(self, orders):
        # An earlier kill has to be over, or this one would hit a broker that nobody uses.
        until(lambda: orders[0] == 0 or orders[0] - 1 in self.shop.ledger, 2 * PATIENCE)
        clients = self.place(orders, random.choice(orders[: len(orders) // 2]), self.broker.kill)
        wait(clients)
        self.kills["broker"] += 1
        self.hits["sagas that waited for the broker"] += sum(order not in self.shop.ledger for order in orders)
        self.broker.start()
        return clients

    def run(self, sagas):
        victims = [name for name in SAGAS_PER_KILL if name != "broker" or self.broker]
        rounds = ["worker", *(name for name in victims for _ in range(-(-sagas // SAGAS_PER_KILL[name])))]
        random.shuffle(rounds)
        kill = {"worker": self.kill_workers, "gateway": self.kill_gateway, "broker": self.kill_broker}
        for number, victim in enumerate(rounds):
            for client in kill[victim](range(sagas * number // len(rounds), sagas * (number + 1) // len(rounds))):
                client.result()

    def ending(self, order):
        """How its saga stands once it has come to rest, and the step that needs attention if one does."""
        reply = self.accepted[order]
        if reply.status != 202:
            return "completed" if reply.status == 201 else "failed", []
        now = page(self.gateway, reply)
        stuck = [step["name"] for step in now["steps"] if step["status"] == "needs_attention"]
        return now["status"] in ("completed", "failed", "needs_attention") and (now["status"], stuck)

    def check(self, sagas):
        endings = Counter()
        for order in range(sagas):
            status, stuck = until(lambda order=order: self.ending(order), 2 * PATIENCE)
            endings[status] += 1
            booked = self.shop.ledger[order]
            if status == "needs_attention":
                assert stuck == ["ship"], order
                assert booked in (COMPLETED, {"reserve": 1, "charge": 1}), order
            else:
                assert (status, booked) == (("failed", COMPENSATED) if refused(order) else ("completed", COMPLETED))
        assert len(self.shop.ledger) == sagas
        print(f"{sagas} sagas: {dict(endings)}\nkills: {dict(self.kills)}")
        print(f"hits: {dict(self.hits)}, and {self.shop.repeats} calls repeated")
        assert min(endings["completed"], endings["failed"], endings["needs_attention"], self.shop.repeats) > 0
        assert self.hits["requests cut"] + self.hits["requests refused"] > 0
        assert self.hits["sagas that waited for the broker"] > 0 or not self.broker


def order_saga(api):
    """Only the last step is not idempotent."""
    front, _, back = saga(api, attempts=100, lease="3s").rpartition("idempotent = true")
    return f"{front}idempotent = false{back}"


@pytest.fixture
def sagas(request):
    return request.config.option.sagas


@pytest.fixture
def prepare(prepare, servers):
    """These are down while thousands of connections are made."""

    def prepare_one(*args, **options):
        semel = prepare(*args, **options)
        servers.enter_context(reserved(semel.port))
        servers.enter_context(reserved(semel.admin_port))
        return semel

    return prepare_one


@pytest.mark.on_stores("postgres")
@on_brokers("store", "rabbitmq", "mock-kafka", "kafka")
def test_sagas_end_well_whatever_is_killed(broker, queue, sagas, api, start, prepare, pool):
    config = f'queue = "{broker.url_for(queue) if broker else ""}"\n[jobs]\nin_gateway = false\n{order_saga(api)}'
    workers = [start_worker(prepare, config) for _ in range(WORKERS)]
    storm = Storm(Shop(api), start(config, env=SECRET), workers, broker, pool)
    storm.run(sagas)
    storm.check(sagas)


def test_sagas_end_well_when_a_gateway_with_its_own_store_is_killed(sagas, api, start, pool):
    gateway = start(order_saga(api))
    storm = Storm(Shop(api), gateway, [gateway], None, pool)
    storm.run(sagas)
    storm.check(sagas)
