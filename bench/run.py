"""Measures Semel beside its peers, and prints the figures as Markdown.

The exit code is 1 if a run was void. A missed target is only reported.
"""

import argparse
import signal
import sys
from collections.abc import Callable, Collection
from contextlib import ExitStack
from pathlib import Path

import bodies
import capacity
import chart
import host
import in_process
import kills
import machine
import operating
import races
import sizing
import typescript
import waiting
from contenders import CONTENDERS
from process import VoidRun
from report import paragraph, progress
from rig import SCRATCH
from session import Session

import jobs

RACES = {
    "first": races.first,
    "replay": races.replay,
    "unguarded": races.unguarded,
    "one-connection": races.one_connection,
    "tracing": races.tracing,
    "features": races.with_features,
    "redis": races.on_redis,
    "postgres": races.on_postgres,
}
SEMEL_ALONE = {
    "old-replays": races.old_replays,
    "stored-keys": capacity.stored_keys,
    "idle": capacity.idle_connections,
    "bodies": bodies.bodies,
}
OPERATING = {"doubts": operating.doubts, "listing": operating.listing}
SCENARIOS: dict[str, Callable[[Session], None]] = {
    **RACES,
    "sizing": sizing.sizing,
    "library": in_process.library,
    "client": typescript.added_time,
    "waiting": waiting.duplicates,
    "jobs": jobs.jobs,
    "kills": kills.kills,
    **OPERATING,
    **SEMEL_ALONE,
}


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def names_from(known: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = text.split(",")
        for name in names:
            if name not in known:
                raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(known)}")
        return names

    return parse


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("scenarios", nargs="*", metavar="SCENARIO", help=f"of {', '.join(SCENARIOS)} (default: all)")
    add("--only", type=names_from(CONTENDERS), metavar="A,B", help=f"of {', '.join(CONTENDERS)} (default: all)")
    add("--rounds", type=positive, default=3, help="turns for each contender (default: %(default)s)")
    add("--seconds", type=positive, default=8, help="length of a turn (default: %(default)s)")
    add("--keys", type=positive, default=10_000_000, help="how far stored-keys fills the store (default: %(default)s)")
    add("--chart", type=Path, metavar="FILE", help="draw first executions and replays as SVG")
    add("--programs", type=Path, default=SCRATCH.parent / "release", metavar="DIR", help="another build to measure")
    arguments = parser.parse_intermixed_args()
    arguments.scenarios = arguments.scenarios or list(SCENARIOS)
    for name in arguments.scenarios:
        if name not in SCENARIOS:
            parser.error(f"{name!r} is not one of {', '.join(SCENARIOS)}")
    if arguments.chart and not {"first", "replay"} & set(arguments.scenarios):
        parser.error("--chart needs the scenario first or replay")
    return arguments


def runnable(names: Collection[str]) -> list[str]:
    found = []
    for name in names:
        if missing := CONTENDERS[name].missing_tools():
            paragraph(f"Skipped {CONTENDERS[name].title}: {', '.join(missing)} not found.")
        else:
            found.append(name)
    return found


def main() -> int:
    arguments = parse_arguments()
    host.prepare()
    paragraph(machine.describe(SCRATCH))
    paragraph(
        f"Medians of {arguments.rounds} x {arguments.seconds} s. CPU is for each request; it and MiB (resident) "
        "cover the gateway and its store. The core columns say how busy each core was."
    )
    with ExitStack() as cleanup:
        session = Session(
            programs=arguments.programs.resolve(),
            contenders=runnable(arguments.only or CONTENDERS),
            rounds=arguments.rounds,
            seconds=arguments.seconds,
            keys=arguments.keys,
            cleanup=cleanup,
        )
        for name in arguments.scenarios:
            if name in SEMEL_ALONE and "semel" not in session.contenders:
                progress(f"Skipped {name}, which measures only Semel.")
                continue
            try:
                SCENARIOS[name](session)
            except (VoidRun, OSError) as error:
                session.verdicts.void(name, error)
    session.verdicts.print()
    if arguments.chart and any(session.rates.values()):
        arguments.chart.write_text(chart.render(session.rates))
    return 1 if session.verdicts.voids else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
