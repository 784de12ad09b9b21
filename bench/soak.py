"""Runs Semel for a long time with short TTLs, slow clients, and more load than its limits admit.

The exit code is 1 if a check fails. Memory and disk rise and fall with the store's checkpoints, so a run of under
three minutes may fail by chance.
"""

import argparse
import asyncio
import itertools
import signal
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import host
from contenders import start_semel
from crowd import SETTINGS, SURGE_WORK_S, TTL_S, Crowd
from ledger import Ledger
from process import VoidRun
from report import Verdicts, paragraph, progress, table
from rig import SCRATCH, Rig

import console

MOST_GROWTH = 0.1
# Far less than the API takes for those who were let in.
QUICK_S = SURGE_WORK_S / 8
SAMPLE_PAUSE_S = 0.5
REST_S = 10
# The store may have a few more files than it began with.
SPARE_DESCRIPTORS = 10
DESCRIPTORS = "Descriptors"

Sample = dict[str, float]


@dataclass(frozen=True)
class Course:
    at_start: Sample
    under_load: list[Sample]
    at_rest: Sample


def sample(rig: Rig) -> Sample:
    return {
        "Resident MiB": rig.resident_mib(),
        DESCRIPTORS: rig.processes[-1].descriptors(),
        "Disk MiB": rig.stored_bytes() / 2**20,
    }


async def soak(rig: Rig, ledger: Ledger, crowd: Crowd, seconds: float) -> Course:
    at_start, samples = sample(rig), []
    async with ledger.serving(rig.api_port):
        began = time.monotonic()
        load = asyncio.create_task(crowd.run(seconds))
        while time.monotonic() - began < seconds and not load.done():
            await asyncio.sleep(SAMPLE_PAUSE_S)
            samples.append(sample(rig))
            if len(samples) % (60 / SAMPLE_PAUSE_S) == 0:
                figures = ", ".join(f"{name} {value:,.0f}" for name, value in samples[-1].items())
                progress(f"{(time.monotonic() - began) / 60:.0f} min: {figures}, faults {crowd.faults.total()}")
        await load
    await asyncio.sleep(REST_S)
    return Course(at_start, samples, sample(rig))


def judge_levels(course: Course, verdicts: Verdicts) -> None:
    """The first third is for warming up."""
    rows, length = [], len(course.under_load) // 3
    for name in course.at_start:
        values = [each[name] for each in course.under_load]
        thirds = [values[index * length : (index + 1) * length] for index in range(3)]
        figures = [f"{statistics.mean(third):,.0f} ({max(third):,.0f})" for third in thirds]
        rows.append([name, f"{course.at_start[name]:,.0f}", *figures, f"{course.at_rest[name]:,.0f}"])
        growth = statistics.mean(thirds[2]) / statistics.mean(thirds[1]) - 1
        target = f"the last third at most {MOST_GROWTH:.0%} above the middle"
        verdicts.target(name, target, f"{growth:+.1%}", growth <= MOST_GROWTH)
    table("Levels: mean (peak)", ["", "At the start", "First third", "Middle", "Last third", "At rest"], rows)
    more = course.at_rest[DESCRIPTORS] - course.at_start[DESCRIPTORS]
    target = f"at most {SPARE_DESCRIPTORS} more than at the start"
    verdicts.target("Descriptors at rest", target, f"{more:+.0f}", more <= SPARE_DESCRIPTORS)


def judge_refusals(crowd: Crowd, verdicts: Verdicts) -> None:
    for limit in ("connections", "buffered"):
        work, target = f"503 at `limits.{limit}`", f"it happens, and p99 is under {QUICK_S * 1000:.0f} ms"
        if not (times := sorted(crowd.refusals_s[limit])):
            verdicts.target(work, target, "never", met=False)
            continue
        p50, p99 = (times[int(len(times) * share)] for share in (0.5, 0.99))
        verdicts.target(
            work, target, f"{len(times):,}: p50 {p50 * 1000:.0f} ms, p99 {p99 * 1000:.0f} ms", p99 < QUICK_S
        )


def judge_keys(rig: Rig, ledger: Ledger, crowd: Crowd, verdicts: Verdicts) -> None:
    gaps = (later - earlier for runs in ledger.runs.values() for earlier, later in itertools.pairwise(runs))
    counts = {
        "Second executions within the ttl": sum(gap < TTL_S for gap in gaps),
        "Executions of refused or half-sent requests": sum(key in ledger.runs for key in crowd.must_not_run),
        "Keys in doubt": len(console.listed_ids(rig, "keys", state="in-doubt")),
        "Keys still running": len(console.listed_ids(rig, "keys", state="running")),
        "Wrong answers, and clients with none": crowd.faults.total(),
    }
    for name, count in counts.items():
        verdicts.target(name, "none", f"{count:,}", count == 0)
    for fault, count in crowd.faults.items():
        paragraph(f"{count:,} times {fault}.")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=20, help="at least 1 (default: %(default)s)")
    parser.add_argument(
        "--programs", type=Path, default=SCRATCH.parent / "release", metavar="DIR", help="another build"
    )
    arguments = parser.parse_args()
    if not 1 <= arguments.minutes < float("inf"):
        parser.error("--minutes must be at least 1")
    host.prepare()
    verdicts, ledger = Verdicts(), Ledger()
    with Rig(arguments.programs.resolve()) as rig:
        rig.settings = SETTINGS
        start_semel(rig)
        crowd = Crowd(rig.port, ledger)
        course = asyncio.run(soak(rig, ledger, crowd, arguments.minutes * 60))
        clients = ", ".join(f"{count:,} {name}" for name, count in crowd.counts.most_common())
        cpu = f"Semel used {rig.cpu_seconds():.0f} s of CPU, and the clients and the API {time.process_time():.0f} s"
        paragraph(f"{arguments.minutes:g} minutes: {clients}. {cpu}.")
        judge_levels(course, verdicts)
        judge_refusals(crowd, verdicts)
        judge_keys(rig, ledger, crowd, verdicts)
    verdicts.print()
    return 1 if verdicts.missed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except VoidRun as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
