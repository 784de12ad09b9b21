"""Duplicates that wait for their original: how soon after it they are answered, and what the waiting costs."""

import random
import select
import socket
import statistics
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import client
from contenders import BATCH, start_redis, start_semel
from process import VoidRun
from report import progress, table
from rig import Rig
from session import Session

SETTINGS = '[defaults]\nwait = "20s"\n'
SET_UPS = {"semel": "Embedded store", "semel-redis": "Two gateways on Redis"}
# How many keys are running, and how many duplicates each has.
CROWDS = ((10, 1), (100, 10))
# It varies, or it could keep step with a gateway's polling.
HOLD_S = (2.0, 2.2)
ANSWER_HEAD = "HTTP/1.1 201 Created\r\nConnection: close\r\nContent-Length: 36\r\n\r\n"


@dataclass(frozen=True)
class Stage:
    """Originals go to the first gateway, and duplicates to the last. The harness itself is the API."""

    api: socket.socket
    gateways: list[Rig]

    def cpu_seconds(self) -> float:
        return sum(rig.cpu_seconds() for rig in self.gateways)


@dataclass(frozen=True)
class Turn:
    # Since the API answered the key.
    originals_ms: list[float]
    duplicates_ms: list[float]
    core_share: float


def duplicates(session: Session) -> None:
    rows = []
    for name in (name for name in SET_UPS if name in session.contenders):
        with _stage(session.programs, shared=name == "semel-redis") as stage:
            for keys, each in CROWDS:
                progress(f"{keys * each:,} waiting duplicates on {name}")
                turns = [_turn(stage, keys, each) for _ in range(session.rounds)]
                originals = [ms for turn in turns for ms in turn.originals_ms]
                waiters = [ms for turn in turns for ms in turn.duplicates_ms]
                times = (statistics.median(originals), statistics.median(waiters), max(waiters))
                share = statistics.mean(turn.core_share for turn in turns)
                rows.append([SET_UPS[name], f"{keys * each:,}", *(f"{ms:.1f}" for ms in times), f"{share:.1%}"])
    columns = ["Set-up", "Duplicates", "Original p50", "Duplicate p50", "Slowest", "Of a core, while they wait"]
    table("Waiting duplicates: ms after the API answers", columns, rows)


@contextmanager
def _stage(programs: Path, shared: bool) -> Iterator[Stage]:
    with ExitStack() as stack:
        gateways = [stack.enter_context(Rig(programs)) for _ in range(2 if shared else 1)]
        api_port = gateways[0].api_port
        api = stack.enter_context(socket.create_server(("127.0.0.1", api_port)))
        api.settimeout(client.TIMEOUT_S)
        store_url = f"redis://127.0.0.1:{start_redis(gateways[0])}" if shared else ""
        for rig in gateways:
            rig.api_port, rig.store_url, rig.settings = api_port, store_url, SETTINGS
            start_semel(rig, BATCH if shared else ())
        yield Stage(api, gateways)


def _turn(stage: Stage, count: int, each: int) -> Turn:
    keys = [str(uuid.uuid4()) for _ in range(count)]
    with ExitStack() as stack:

        def send(rig: Rig, key: str) -> socket.socket:
            connection = stack.enter_context(client.connect(rig.port))
            connection.sendall(client.request(key))
            return connection

        originals, calls = [], []
        for key in keys:
            originals.append(send(stage.gateways[0], key))
            calls.append(stack.enter_context(_accept_call(stage.api)))
        waiters = [send(stage.gateways[-1], key) for key in keys * each]

        cpu_before, hold_s = stage.cpu_seconds(), random.uniform(*HOLD_S)
        time.sleep(hold_s)
        core_share = (stage.cpu_seconds() - cpu_before) / hold_s

        connections = originals + waiters
        answered_at = []
        with _arrivals(connections) as arrived_at:
            for key, call in zip(keys, calls, strict=True):
                answered_at.append(time.perf_counter())
                call.sendall((ANSWER_HEAD + key).encode())
        if [client.receive(connection).decode() for connection in connections] != keys * (1 + each):
            raise VoidRun("a duplicate did not get its original's answer")
    if select.select([stage.api], [], [], 0)[0]:
        raise VoidRun("a duplicate reached the API")
    delays_ms = [(at - answered_at[index % count]) * 1000 for index, at in enumerate(arrived_at)]
    return Turn(delays_ms[:count], delays_ms[count:], core_share)


def _accept_call(api: socket.socket) -> socket.socket:
    call, _ = api.accept()
    call.settimeout(client.TIMEOUT_S)
    received = b""
    while not received.endswith(client.PAYMENT):
        if not (more := call.recv(4096)):
            raise VoidRun("the gateway hung up on the API")
        received += more
    return call


@contextmanager
def _arrivals(connections: Sequence[socket.socket]) -> Iterator[list[float]]:
    """On leaving, notes when each connection's answer begins. It reads none, which would make the others look late."""
    times: list[float] = []
    seen: dict[int, float] = {}
    with select.epoll() as watched:
        for connection in connections:
            watched.register(connection, select.EPOLLIN | select.EPOLLONESHOT)
        yield times
        while len(seen) < len(connections):
            if not (ready := watched.poll(client.TIMEOUT_S)):
                raise VoidRun("a duplicate got no answer")
            seen.update(dict.fromkeys((descriptor for descriptor, _ in ready), time.perf_counter()))
    times.extend(seen[connection.fileno()] for connection in connections)
