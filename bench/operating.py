"""The scenarios of an operator's work: settling many doubts under load, and finding keys in a full store."""

import json
import signal
import subprocess
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import client
from capacity import fill
from contenders import CONTENDERS
from load import answers_in, wrk_command
from machine import LOAD_CORE
from process import Command, VoidRun, pinned
from report import progress, table
from rig import Rig
from session import Session

import console

STORES = ("semel", "semel-redis", "semel-postgres")
DOUBTS = 40_000
DOUBTS_TARGET_S = 60
LONGEST_LOAD_S = 600
LISTED_KEYS = 1_000_000
LISTED_DOUBTS = 1_000
FOUND_RESPONSE = {"status": 201, "headers": {"Content-Type": "application/json"}, "body": '{"id":"found"}'}


@dataclass(frozen=True)
class Printed:
    file: Path
    seconds: float
    peak_mib: float


def doubts(session: Session) -> None:
    title = f"{DOUBTS:,} doubts, listed and resolved from a file under load"
    rows = []
    for name in (name for name in STORES if name in session.contenders):
        with CONTENDERS[name].running(session.programs) as rig:
            progress(f"Putting {DOUBTS:,} keys in doubt on {name}")
            keys = [str(uuid.uuid4()) for _ in range(DOUBTS)]
            _post_failing(rig, keys, 500)
            with _live_traffic(rig) as live:
                listed = _keys(rig, "list", "--state", "in-doubt", "--json")
                found = json.loads(listed.file.read_bytes())
                if sorted(record["key"] for record in found) != sorted(keys):
                    raise VoidRun(f"the listing has {len(found):,} records, and they are not the doubts")
                resolved = _keys(rig, "resolve", "--from", _write_verdicts(rig, found), "--yes")
            with rig.expecting_executions(0):
                _post_failing(rig, [record["key"] for record in found[0::2]], 201)
            with rig.expecting_executions(DOUBTS // 2):
                _post_failing(rig, [record["key"] for record in found[1::2]], 500)
        seconds = listed.seconds + resolved.seconds
        rate = live["answered"] / live["duration_us"] * 1e6
        figures = [f"{listed.seconds:.1f}", f"{resolved.seconds:.1f}", f"{rate:,.0f}", f"{live['p99_us'] / 1000:.1f}"]
        rows.append([CONTENDERS[name].title, *figures])
        work = f"{DOUBTS:,} doubts, {CONTENDERS[name].title}"
        session.verdicts.target(work, "settled within a minute", f"{seconds:.1f} s", seconds < DOUBTS_TARGET_S)
    table(title, ["Contender", "List s", "Resolve s", "Live first executions per s", "Live p99 ms"], rows)


def listing(session: Session) -> None:
    rows, console_ms = [], {}
    for name in (name for name in STORES if name in session.contenders):
        with CONTENDERS[name].running(session.programs) as rig:
            key = str(uuid.uuid4())
            client.post_all(rig.port, [key])
            _post_failing(rig, [str(uuid.uuid4()) for _ in range(LISTED_DOUBTS)], 500)
            fill(rig, min(session.keys, LISTED_KEYS))
            search = _keys(rig, "list", "--key", key, "--json")
            if [record["key"] for record in json.loads(search.file.read_bytes())] != [key]:
                raise VoidRun("the search did not find just its key")
            whole = _keys(rig, "list", "--json")
            with whole.file.open("rb") as lines:
                count = sum(line.startswith(b"{") for line in lines)
            if count != rig.executions():
                raise VoidRun(f"{count:,} keys were listed of {rig.executions():,}")
            console_ms[CONTENDERS[name].title] = console.time_views(rig, key, LISTED_DOUBTS, session.rounds)
        figures = [f"{count:,}", f"{search.seconds:.2f}", f"{whole.seconds:.1f}", f"{whole.peak_mib:.0f}"]
        rows.append([CONTENDERS[name].title, *figures])
    table("Finding keys", ["Contender", "Keys", "Search by key s", "List all s", "The command's MiB"], rows)
    console.report(console_ms)


def _keys(rig: Rig, *words: str | Path) -> Printed:
    output, peak_kib = rig.directory / "printed", rig.directory / "peak"
    # The peak of a child of this process would be at least this process's own.
    command: Command = [
        *("time", "--format=%M", f"--output={peak_kib}"),
        *(rig.programs / "semel", "keys", *words, "--admin", f"127.0.0.1:{rig.admin_port}"),
    ]
    began = time.monotonic()
    with output.open("wb") as file:
        status = subprocess.run(command, stdout=file).returncode
    if status != 0:
        raise VoidRun(f"semel keys {words[0]} exited with status {status}")
    return Printed(output, time.monotonic() - began, int(peak_kib.read_text()) / 1024)


def _post_failing(rig: Rig, keys: list[str], expected_status: int) -> None:
    client.post_all(rig.port, keys, "/v1/failing", expected_status)


def _write_verdicts(rig: Rig, records: list[dict[str, object]]) -> Path:
    """Every other one was done."""
    outcomes: list[dict[str, object]] = [{"outcome": "done", "response": FOUND_RESPONSE}, {"outcome": "not_done"}]
    file = rig.directory / "verdicts.jsonl"
    lines = (json.dumps({"id": record["id"]} | outcomes[index % 2]) + "\n" for index, record in enumerate(records))
    file.write_text("".join(lines))
    return file


@contextmanager
def _live_traffic(rig: Rig) -> Iterator[dict[str, int]]:
    """As many first executions as the gateway takes. What it yields has wrk's figures once it has ended."""
    figures: dict[str, int] = {}
    command = pinned(LOAD_CORE, wrk_command(rig, "first", LONGEST_LOAD_S, client.CONNECTIONS))
    before = rig.executions()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as wrk:
        try:
            while rig.executions() == before:
                if wrk.poll() is not None:
                    raise VoidRun("wrk did not start")
            yield figures
        finally:
            wrk.send_signal(signal.SIGINT)
        figures.update(answers_in(wrk.communicate()[0]))
    rig.wait_until_quiet()
