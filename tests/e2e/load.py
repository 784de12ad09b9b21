"""Clients that keep paying through several gateways, and retry as real ones do."""

import itertools
import random
import threading
import time
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor

from rig import new_key, until
from wire import PATIENCE, post

CLIENTS = 8
# Keys that one client may have open, so that one which has to wait does not stop the load.
MOST_OPEN = 16
# Seconds between a client's requests. It leaves the processor to the servers.
PACE = 0.005
UNKNOWN = (409, "outcome-unknown")


class Load:
    """Leaving it stops the clients. Each key is retried until it is answered or in doubt, and then sent once more."""

    def __init__(self, gateways, api):
        self.gateways, self.api, self.pool = gateways, api, ThreadPoolExecutor(CLIENTS)
        # For each key, every body that it was answered with.
        self.answers = {}
        # Keys that were on their way through a gateway when it died.
        self.cut = set()
        # The code of each refusal.
        self.refusals = []
        self.stopping = threading.Event()
        self.give_up_at = float("inf")
        chance = random.Random(0)
        api.script = lambda call: (time.sleep(chance.uniform(0, 0.004)), call.reply())
        self.clients = [self.pool.submit(self.pay, random.Random(seed)) for seed in range(CLIENTS)]

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.give_up_at = time.monotonic() + (0 if failure else PATIENCE)
        self.stopping.set()
        if not failure:
            assert [key for client in self.clients for key in client.result()] == [], "these keys are stuck"

    def flows(self, executions=100):
        """Wait until that many more requests have run."""
        enough = self.api.runs + executions
        until(lambda: self.api.runs >= enough or any(client.done() for client in self.clients))
        for client in self.clients:
            if client.done():
                raise client.exception()

    def is_refused(self):
        """Wait until a request is refused for the store's sake."""
        seen = len(self.refusals)
        until(lambda: "store-unavailable" in self.refusals[seen:])

    def pay(self, chance):
        """Return the keys that never came to an end."""
        links, unfinished = {}, deque()
        while (unfinished or not self.stopping.is_set()) and time.monotonic() < self.give_up_at:
            time.sleep(PACE)
            wants_another = len(unfinished) < MOST_OPEN and chance.random() < 0.5
            if not unfinished or (wants_another and not self.stopping.is_set()):
                key, endings = new_key(), 0
                self.answers[key] = set()
            else:
                key, endings = unfinished.popleft()
            endings += self.ask(links, chance.choice(self.gateways), key)
            if endings < 2:
                unfinished.append((key, endings))
        for link in links.values():
            link.close()
        return [key for key, _ in unfinished]

    def ask(self, links, semel, key):
        """Return whether the reply leaves nothing to wait for."""
        try:
            if semel in links and not links[semel].silent(0):
                links.pop(semel).close()
            if semel not in links:
                links[semel] = semel.connect()
        except ConnectionError:
            return False
        try:
            reply = links[semel].ask(post(key))
        except ConnectionError:
            self.cut.add(key)
            links.pop(semel).close()
            return False
        if reply.status == 201:
            self.answers[key].add(reply.body)
            return True
        assert reply.json["retryable"], reply
        self.refusals.append(reply.problem[1])
        return reply.problem == UNKNOWN

    def final_answer(self, semel, key):
        reply = semel.post(key)
        # Only a gateway that died leaves a doubt for good. Any other stores its result, or frees its claim, in the end.
        lasting = reply.problem == UNKNOWN and key in self.cut and not self.answers[key]
        return (reply.status == 201 or lasting) and reply

    def doubts(self):
        """After the load: retry every key, check that none ran twice or lost its result, and return those in doubt."""

        def retry(key, semel):
            reply = until(lambda: self.final_answer(semel, key))
            if reply.status == 201:
                self.answers[key].add(reply.body)

        list(self.pool.map(retry, self.answers, itertools.cycle(self.gateways)))
        runs = self.runs()
        assert {key: count for key, count in runs.items() if count > 1} == {}, "these keys ran again"
        assert [key for key, bodies in self.answers.items() if len(bodies) > 1] == []
        return {key for key, bodies in self.answers.items() if not bodies}

    def runs(self):
        return Counter(call.headers["Idempotency-Key"] for call in self.api.calls)
