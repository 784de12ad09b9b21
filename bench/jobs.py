"""Long work: how fast it is accepted, and how fast three-step sagas get done."""

import os
import statistics
import subprocess
import sys
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import client
import postgres
from contenders import CONTENDERS, start_dbos, start_semel
from load import answers_in, measure, run_wrk
from machine import GATEWAY_CORE
from process import VoidRun, pinned
from report import paragraph, progress, table
from rig import Rig
from session import Session

STEPS = ("reserve", "charge", "ship")
STALL_S = 60
EMBEDDED, POSTGRES = "Embedded store", "PostgreSQL"
STORES = (EMBEDDED, POSTGRES)
BROKERS = {"RabbitMQ": "rabbitmq", "Kafka": "kafka"}
SERVE_BROKER = Path(__file__).resolve().parents[1] / "tests" / "e2e" / "serve_broker.py"
DBOS = "DBOS Transact on PostgreSQL"
FIRST = "First executions, embedded store"


def jobs(session: Session) -> None:
    os.environ["SEMEL_SECRET"] = os.urandom(32).hex()
    accepts: dict[str, list[float]] = defaultdict(list)
    sagas: dict[str, list[float]] = defaultdict(list)
    with ExitStack() as rigs:
        plain = rigs.enter_context(CONTENDERS["semel"].running(session.programs))
        working = {store: rigs.enter_context(_semel(session, store, workers=True)) for store in STORES}
        if dbos := _dbos(session, rigs):
            working[DBOS] = dbos
        measure(plain, "first", 1)
        for rig in working.values():
            _sagas_per_second(rig, 1)
        for round_number in range(1, session.rounds + 1):
            accepts[FIRST].append(measure(plain, "first", session.seconds).per_second)
            for store in STORES:
                accepts[store].append(_accepts_per_second(session, store))
            for title, rig in working.items():
                sagas[title].append(_sagas_per_second(rig, _load_seconds(session)))
                progress(f"Sagas, round {round_number}, {title}: {sagas[title][-1]:,.0f} per s")

    # One at a time and once, since a broker is never idle, and is slow to start.
    for broker, kind in BROKERS.items():
        if kind == "kafka" and "SEMEL_KAFKA" not in os.environ:
            paragraph("Skipped Kafka, which needs Java and Maven.")
            continue
        with _broker(kind) as new_queue:
            for store in STORES:
                title = f"{store} and {broker}"
                progress(title)
                with _semel(session, store, workers=True, queue=new_queue()) as rig:
                    _sagas_per_second(rig, 1)
                    sagas[title].append(_sagas_per_second(rig, _load_seconds(session)))
                accepts[title].append(_accepts_per_second(session, store, new_queue()))
    _report(session, *({title: statistics.median(runs) for title, runs in each.items()} for each in (accepts, sagas)))


def _load_seconds(session: Session) -> int:
    """The work goes on for several times as long as the load."""
    return max(1, session.seconds // 3)


@contextmanager
def _broker(kind: str) -> Iterator[Callable[[], str]]:
    command = pinned(GATEWAY_CORE, [sys.executable, "-B", SERVE_BROKER, kind])
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as lender:

        def new_queue() -> str:
            assert lender.stdin and lender.stdout
            print(f"bench-{uuid.uuid4()}", file=lender.stdin, flush=True)
            if not (url := lender.stdout.readline().strip()):
                raise VoidRun(f"{kind} did not start")
            return url

        yield new_queue


def _accepts_per_second(session: Session, store: str, queue: str = "") -> float:
    """With no worker, and afresh each time, since nothing takes the backlog away."""
    with _semel(session, store, workers=False, queue=queue) as rig, rig.expecting_executions(0):
        _accept(rig, 1)
        return _accept(rig, session.seconds)[1]


def _report(session: Session, accepts: dict[str, float], sagas: dict[str, float]) -> None:
    rows = [
        [title, *(f"{each[title]:,.0f}" if title in each else "" for each in (accepts, sagas))]
        for title in accepts | sagas
    ]
    table("Long work", ["Set-up", "Accepts per s", "Three-step sagas per s"], rows)
    target = session.verdicts.target
    ratio = accepts[EMBEDDED] / accepts[FIRST]
    target("Accepts, embedded store", "at least first executions", f"{ratio:.2f}x", ratio >= 1)
    ratio = sagas[EMBEDDED] / accepts[FIRST]
    target("Sagas, embedded store", "0.2x first executions", f"{ratio:.2f}x", ratio >= 0.2)
    if DBOS in sagas:
        ratio = sagas[POSTGRES] / sagas[DBOS]
        target("Sagas, PostgreSQL", "5x DBOS Transact", f"{ratio:.2f}x", ratio >= 5)


@contextmanager
def _semel(session: Session, store: str, workers: bool, queue: str = "") -> Iterator[Rig]:
    with Rig(session.programs) as rig:
        rig.start_api()
        if store == POSTGRES:
            rig.store_url = postgres.start(rig)
        lines = [f'queue = "{queue}"'] if queue else []
        lines += ["[jobs]", "backlog = 10000000", f"in_gateway = {str(workers).lower()}"]
        lines += ["[defaults]", 'saga = "order"', 'authorize = "none"', "[[saga]]", 'name = "order"']
        for name in STEPS:
            action = f'action = "http://127.0.0.1:{rig.api_port}/{name}"'
            lines += ["[[saga.step]]", f'name = "{name}"', action, "idempotent = true"]
        rig.settings = "\n".join(lines)
        start_semel(rig)
        yield rig


def _dbos(session: Session, rigs: ExitStack) -> Rig | None:
    rig = rigs.enter_context(Rig(session.programs))
    rig.start_api()
    try:
        start_dbos(rig)
    except (VoidRun, OSError) as error:
        paragraph(f"Skipped {DBOS}, which needs npm and Node 20: {error}")
        return None
    return rig


def _accept(rig: Rig, seconds: int) -> tuple[int, float]:
    """Returns how many were accepted, and how many a second."""
    result = answers_in(run_wrk(rig, "first", seconds))
    return result["answered"], result["answered"] / result["duration_us"] * 1e6


def _sagas_per_second(rig: Rig, seconds: int) -> float:
    """From the first request to the last step's call, so accepting is part of it."""
    before, began = rig.executions(), time.monotonic()
    accepted, _ = _accept(rig, seconds)
    calls, moved_at = 0, time.monotonic()
    while calls < len(STEPS) * accepted:
        time.sleep(0.02)
        if (now := rig.executions() - before) > calls:
            calls, moved_at = now, time.monotonic()
        elif time.monotonic() - moved_at > STALL_S:
            raise VoidRun(f"the API got only {calls:,} calls for {accepted:,} sagas")
    rig.wait_until_quiet()
    # Each connection may have had one more accepted when wrk stopped.
    calls = rig.executions() - before
    if calls > len(STEPS) * (accepted + client.CONNECTIONS):
        raise VoidRun(f"the API got {calls:,} calls for {accepted:,} sagas")
    return accepted / (moved_at - began)
