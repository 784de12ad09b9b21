"""One run of wrk against a rig, checked against the API's count."""

import json
import statistics
import subprocess
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Literal

import client
from machine import GATEWAY_CORE, LOAD_CORE, CoreClock
from process import Command, VoidRun, pinned
from rig import POOL_SIZE, Rig

Work = Literal["first", "replay", "unguarded"]

SCRIPT = Path(__file__).resolve().with_suffix(".lua")


@dataclass(frozen=True)
class Run:
    per_second: float
    p50_us: float
    p99_us: float
    cpu_us: float
    resident_mib: float
    gateway_core_busy: float
    load_core_busy: float


def medians(runs: Sequence[Run]) -> Run:
    return Run(*map(statistics.median, zip(*map(astuple, runs), strict=True)))


def measure(rig: Rig, work: Work, seconds: int, connections: int = client.CONNECTIONS) -> Run:
    command = _wrk_command(rig, work, seconds, connections)
    executions_before, cpu_before = rig.executions(), rig.cpu_seconds()
    gateway_before, load_before = CoreClock.read(GATEWAY_CORE), CoreClock.read(LOAD_CORE)
    wrk = subprocess.run(pinned(LOAD_CORE, command), capture_output=True, text=True)
    gateway_after, load_after = CoreClock.read(GATEWAY_CORE), CoreClock.read(LOAD_CORE)
    rig.wait_until_quiet()
    if wrk.returncode != 0 or wrk.stderr:
        raise VoidRun(f"wrk exited with status {wrk.returncode}: {wrk.stderr.strip()}")

    result: dict[str, int] = json.loads(wrk.stdout.splitlines()[-1])
    answered = result["answered"]
    if result["bad_statuses"] or result["socket_errors"] or not answered:
        raise VoidRun(
            f"{answered:,} answers, {result['bad_statuses']:,} with an error status, "
            f"and {result['socket_errors']:,} socket errors or time-outs"
        )
    executed = rig.executions() - executions_before
    # Each connection may have a request in flight when wrk stops.
    fewest, most = (0, 0) if work == "replay" else (answered, answered + connections)
    if not fewest <= executed <= most:
        raise VoidRun(f"the API ran {executed:,} requests for {answered:,} answers")

    return Run(
        per_second=answered / result["duration_us"] * 1e6,
        p50_us=result["p50_us"],
        p99_us=result["p99_us"],
        cpu_us=(rig.cpu_seconds() - cpu_before) / answered * 1e6,
        resident_mib=rig.resident_mib(),
        gateway_core_busy=gateway_after.busy_share_since(gateway_before),
        load_core_busy=load_after.busy_share_since(load_before),
    )


def _wrk_command(rig: Rig, work: Work, seconds: int, connections: int) -> Command:
    if work == "unguarded":
        head, tail = client.request(None).decode(), ""
    else:
        suffix = rig.pool_suffix if work == "replay" else client.key_suffix()
        head, tail = client.request("*" + suffix).decode().split("*")
    options = ["--threads=1", f"--connections={connections}", f"--duration={seconds}", "--timeout=10"]
    script_arguments = [work, head, tail, str(POOL_SIZE)]
    return ["wrk", *options, f"--script={SCRIPT}", f"http://127.0.0.1:{rig.port}", "--", *script_arguments]
