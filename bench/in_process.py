"""The library beside Fiber's middleware, each inside its API, as the CPU that guarding adds to a request."""

from collections import defaultdict
from pathlib import Path

from contenders import BATCH, build_fiber, start_redis
from load import Run, Work, measure, medians
from process import Command
from report import paragraph, progress, table
from rig import Rig
from session import Session

TITLES = {"semel": "Semel, on Beast", "fiber": "Fiber"}
STORES = {"memory": "memory", "redis": "Redis"}
WORKS: dict[Work, str] = {"first": "first execution", "replay": "replay"}
# Each turn begins with an empty store, and a longer one could fill Semel's.
LONGEST_TURN_S = 5
TARGET_SHARE = 0.5


def _command(rig: Rig, name: str, store: str) -> Command:
    redis = f"127.0.0.1:{start_redis(rig)}" if store == "redis" else ""
    if name == "semel":
        return [rig.programs / "bench-library", str(rig.port), f"redis://{redis}" if redis else store]
    return [build_fiber(), f"-listen=127.0.0.1:{rig.port}", f"-redis={redis}", f"-unguarded={store == 'unguarded'}"]


def _turn(programs: Path, name: str, store: str, seconds: int) -> dict[Work, Run]:
    with Rig(programs) as rig:
        rig.api_port = rig.port
        rig.start(name, [*BATCH, *_command(rig, name, store)], rig.port)
        works: list[Work] = ["first"] if store == "unguarded" else ["replay", "first"]
        return {work: measure(rig, work, seconds) for work in works}


def library(session: Session) -> None:
    names = [name for name in TITLES if name in session.contenders]
    runs: dict[tuple[str, str, Work], list[Run]] = defaultdict(list)
    for _ in range(session.rounds):
        for store in ("unguarded", *STORES):
            for name in names:
                progress(f"library: {name}, {store}")
                for work, run in _turn(session.programs, name, store, min(session.seconds, LONGEST_TURN_S)).items():
                    runs[name, store, work].append(run)

    rows = []
    for store, place in STORES.items():
        for work, title in WORKS.items():
            added = {}
            for name in names:
                bare, run = medians(runs[name, "unguarded", "first"]), medians(runs[name, store, work])
                added[name] = run.cpu_us - bare.cpu_us
                figures = (bare.cpu_us, run.cpu_us, added[name], run.store_cpu_us)
                rows.append([f"{title}, {place}", TITLES[name], *(f"{figure:.1f}" for figure in figures)])
            if len(added) == len(TITLES):
                measured = f"{added['semel']:.1f} µs against {added['fiber']:.1f}"
                met = added["semel"] <= TARGET_SHARE * added["fiber"]
                session.verdicts.target(f"Library: {title}, {place}", "half of Fiber's added CPU", measured, met)
    columns = ["Work", "Middleware", "Unguarded µs", "Guarded µs", "Added µs", "Of that, in Redis"]
    table("Guarding in process", columns, rows, text_columns=2)
    paragraph("Fiber takes no fingerprint and checks no credentials, and its lock on a running key is local.")
