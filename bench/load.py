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
from process import Command, VoidRun, output_of, pinned
from rig import POOL_SIZE, Rig

Work = Literal["first", "replay", "unguarded"]

SCRIPT = Path(__file__).resolve().with_suffix(".lua")


@dataclass(frozen=True)
class Run:
    per_second: float
    p50_us: float
    p99_us: float
    cpu_us: float
    store_cpu_us: float
    resident_mib: float
    gateway_core_busy: float
    load_core_busy: float


def medians(runs: Sequence[Run]) -> Run:
    return Run(*map(statistics.median, zip(*map(astuple, runs), strict=True)))


@dataclass(frozen=True)
class Usage:
    """What a load generator printed, and what its run cost."""

    output: str
    cpu_s: float
    store_cpu_s: float
    resident_mib: float
    gateway_core_busy: float
    load_core_busy: float

    def run(self, requests: int, per_second: float, p50_us: float, p99_us: float) -> Run:
        return Run(
            per_second=per_second,
            p50_us=p50_us,
            p99_us=p99_us,
            cpu_us=self.cpu_s / requests * 1e6,
            store_cpu_us=self.store_cpu_s / requests * 1e6,
            resident_mib=self.resident_mib,
            gateway_core_busy=self.gateway_core_busy,
            load_core_busy=self.load_core_busy,
        )


def watch(rig: Rig, command: Command, core: int = LOAD_CORE) -> Usage:
    cpu_before, store_cpu_before = rig.cpu_seconds(), rig.store_cpu_seconds()
    gateway_before, load_before = CoreClock.read(GATEWAY_CORE), CoreClock.read(LOAD_CORE)
    result = subprocess.run(pinned(core, command), capture_output=True, text=True)
    gateway_after, load_after = CoreClock.read(GATEWAY_CORE), CoreClock.read(LOAD_CORE)
    rig.wait_until_quiet()
    if result.returncode != 0 or result.stderr:
        raise VoidRun(f"{command[0]} exited with status {result.returncode}: {result.stderr.strip()}")
    return Usage(
        output=result.stdout,
        cpu_s=rig.cpu_seconds() - cpu_before,
        store_cpu_s=rig.store_cpu_seconds() - store_cpu_before,
        resident_mib=rig.resident_mib(),
        gateway_core_busy=gateway_after.busy_share_since(gateway_before),
        load_core_busy=load_after.busy_share_since(load_before),
    )


def measure(rig: Rig, work: Work, seconds: int, connections: int = client.CONNECTIONS) -> Run:
    command = wrk_command(rig, work, seconds, connections)
    executions_before = rig.executions()
    usage = watch(rig, command)
    result = answers_in(usage.output)
    answered = result["answered"]
    executed = rig.executions() - executions_before
    # Each connection may have a request in flight when wrk stops.
    fewest, most = (0, 0) if work == "replay" else (answered, answered + connections)
    if not fewest <= executed <= most:
        raise VoidRun(f"the API ran {executed:,} requests for {answered:,} answers")

    return usage.run(answered, answered / result["duration_us"] * 1e6, result["p50_us"], result["p99_us"])


def run_wrk(rig: Rig, work: Work, seconds: int) -> str:
    """Returns as soon as the load ends, whatever the rig still has to do."""
    return output_of(pinned(LOAD_CORE, wrk_command(rig, work, seconds, client.CONNECTIONS)), "wrk")


def answers_in(wrk_output: str) -> dict[str, int]:
    result: dict[str, int] = json.loads(wrk_output.splitlines()[-1])
    if result["bad_statuses"] or result["socket_errors"] or not result["answered"]:
        raise VoidRun(
            f"{result['answered']:,} answers, {result['bad_statuses']:,} with an error status, "
            f"and {result['socket_errors']:,} socket errors or time-outs"
        )
    return result


def wrk_command(rig: Rig, work: Work, seconds: int, connections: int) -> Command:
    if work == "unguarded":
        heads, tail = [client.request(None).decode()], ""
    else:
        suffix = rig.pool_suffix if work == "replay" else client.key_suffix()
        halves = [client.request("*" + suffix, token=token).decode().split("*") for token in rig.tokens]
        heads, tail = [head for head, _ in halves], halves[0][1]
    options = ["--threads=1", f"--connections={connections}", f"--duration={seconds}", "--timeout=10"]
    url = f"{'https' if rig.tls else 'http'}://127.0.0.1:{rig.port}"
    return ["wrk", *options, f"--script={SCRIPT}", url, "--", work, str(POOL_SIZE), tail, *heads]
