"""The promise itself, under kills and against a real server's idle time-out."""

import json
import random
import subprocess
import threading
import time
from collections import Counter
from pathlib import Path

import pytest
from rig import new_key, until
from wire import HOST, post

CLIENTS, KILLS, SEED = 16, 200, 1
UNKNOWN = (409, "outcome-unknown")


def pay_until(semel, stop):
    """Pay with one key after another, retrying each until it is answered or in doubt."""
    results, key = {}, new_key()
    while True:
        try:
            with semel.connect() as link:
                while True:
                    reply = link.ask(post(key))
                    if reply.status == 201 or reply.problem == UNKNOWN:
                        results[key] = reply.body if reply.status == 201 else None
                        if stop.is_set():
                            return results
                        key = new_key()
                    else:
                        assert reply.json["retryable"], reply
                        time.sleep(0.02)
        except ConnectionError:
            if stop.is_set() and semel.process is None:
                return results
            time.sleep(0.02)


@pytest.mark.every_store
def test_200_kills_run_no_key_twice_and_lose_no_result(start, api, pool):
    semel = start('[defaults]\nlease = "100ms"')
    chance, work = random.Random(SEED), random.Random(SEED)
    api.script = lambda call: (time.sleep(work.uniform(0, 0.004)), call.reply())
    stop = threading.Event()
    clients = [pool.submit(pay_until, semel, stop) for _ in range(CLIENTS)]
    try:
        for _ in range(KILLS):
            # Most kills come under load, and the others during recovery from the one before.
            if chance.random() < 0.85:
                enough = api.runs + chance.randint(1, 60)
                until(lambda enough=enough: semel.ready() and api.runs >= enough)
            time.sleep(chance.uniform(0, 0.02))
            semel.kill()
            semel.launch()
        until(semel.ready)
    finally:
        stop.set()
    results = {key: body for client in clients for key, body in client.result(60).items()}

    semel.crash_and_restart()
    link = semel.connect()
    for key, body in results.items():
        retry = link.ask(post(key))
        if body is not None:
            assert (retry.cache, retry.body) == ("HIT", body), key
    runs = Counter(call.headers["Idempotency-Key"] for call in api.calls)
    assert [key for key, count in runs.items() if count > 1] == []
    answered = {key for key, body in results.items() if body is not None}
    assert answered <= runs.keys()
    # Or the kills missed, and this showed nothing.
    assert len(answered) > KILLS
    assert runs.keys() - answered


# Seconds: closely around the time-out, around the extra second of newer versions, and all the way up to them.
PAUSES = [base + step * 0.002 for base in (2, 3) for step in range(-10, 11)] + [step / 8 for step in range(1, 24)]


@pytest.fixture(params=["stock", "exact", "no-hint"])
def node_ports(request):
    command = ["node", Path(__file__).with_name("idle_server.js"), str(len(PAUSES)), request.param]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as node:
        try:
            yield json.loads(node.stdout.readline())
        finally:
            node.kill()


def test_pauses_around_nodes_idle_time_out_cause_no_doubt(start, node_ports, pool):
    # A server for each pause, so that no client keeps another's connection busy.
    routes = (f'[[route]]\npath = "/{port}"\nupstream = "http://{HOST}:{port}"\n' for port in node_ports)
    semel = start("".join(routes))

    def client(port, pause):
        answers = []
        with semel.connect() as link:
            for wait in (0, pause, pause):
                time.sleep(wait)
                reply = link.ask(post(new_key(), path=f"/{port}"))
                answers.append((reply.status, reply.body))
        return answers

    answers = zip(PAUSES, pool.map(client, node_ports, PAUSES), strict=True)
    assert [(pause, got) for pause, got in answers if got != [(200, b"1")] * 3] == []
