"""The scenarios in which contenders take turns at the same work."""

from collections.abc import Sequence

from client import CONNECTIONS, get
from contenders import CONTENDERS
from load import Run, Work, measure, medians
from process import VoidRun
from report import progress, table
from session import Session

PEERS = ("nginx-lua", "fiber", "spring")
WARM_UP_S = 1
KEYS_IN_MEMORY_AT_MOST = 200_000
COLUMNS = ("Per s", "Range", "Ratio", "p50 µs", "p99 µs", "CPU µs", "MiB", "Own core", "Load core")


def first(session: Session) -> None:
    results = _charted_race(session, "First executions", "first", ["semel", *PEERS, "nginx"])
    _judge(session, "First executions", results, "semel", factor=3)


def replay(session: Session) -> None:
    results = _charted_race(session, "Replays", "replay", ["semel", *PEERS, "bare"])
    _judge(session, "Replays", results, "semel", factor=4)


def old_replays(session: Session) -> None:
    """Of keys that newer ones have pushed out of the embedded store's memory, and into its files."""
    if not (rig := session.rig("semel")):
        return
    rig.forget_pool()
    recent = [measure(rig, "replay", session.seconds) for _ in range(session.rounds)]
    enough = rig.executions() + KEYS_IN_MEMORY_AT_MOST
    while rig.executions() < enough:
        measure(rig, "first", WARM_UP_S)
    old = [measure(rig, "replay", session.seconds) for _ in range(session.rounds)]
    rows = [[title, *_row("semel", runs, medians(recent))[1:]] for title, runs in (("Recent", recent), ("Old", old))]
    table("Replays, by the age of the keys", ["Keys", *COLUMNS], rows)


def on_redis(session: Session) -> None:
    title, names = "First executions on Redis", ["semel-redis", *PEERS]
    _judge(session, title, _race(session, title, "first", names, PEERS), "semel-redis", factor=2)
    _race(session, "Replays on Redis", "replay", names, PEERS)


def on_postgres(session: Session) -> None:
    title, ours = "First executions on PostgreSQL", "semel-postgres"
    rivals = ["pgbench", "pgbench-beside"]
    results = _race(session, title, "first", [ours, *rivals], rivals)
    for rival in rivals:
        if {ours, rival} <= results.keys():
            ratio = results[ours].per_second / results[rival].per_second
            session.verdicts.target(title, f"3x {CONTENDERS[rival].title}", f"{ratio:.2f}x", ratio >= 3)
    _race(session, "Replays on PostgreSQL", "replay", [ours], rivals=[])


def unguarded(session: Session) -> None:
    title = "Unguarded requests"
    results = _race(session, title, "unguarded", ["semel", "nginx"], rivals=["nginx"])
    if {"semel", "nginx"} <= results.keys():
        ratio = results["semel"].per_second / results["nginx"].per_second
        session.verdicts.target(title, "at least plain nginx", f"{ratio:.2f}x", ratio >= 1)


def one_connection(session: Session) -> None:
    title, rival = "One connection, first executions", "nginx-lua-sync"
    results = _race(session, title, "first", ["semel", rival, "nginx-lua", "nginx"], rivals=[rival], connections=1)
    if {"semel", rival} <= results.keys():
        ours, theirs = results["semel"].p50_us, results[rival].p50_us
        target = "median no higher than the nginx peer with `appendfsync always`"
        session.verdicts.target(title, target, f"{ours:,.0f} µs against {theirs:,.0f} µs", ours <= theirs)


def tracing(session: Session) -> None:
    ours = "semel-traced"
    works: dict[str, Work] = {"First executions, traced": "first", "Replays, traced": "replay"}
    for title, work in works.items():
        results = _race(session, title, work, ["semel", ours], rivals=["semel"])
        if {"semel", ours} <= results.keys() and (rig := session.rig(ours)):
            if "idempotency_spans_dropped_total 0" not in get(rig.admin_port, "/metrics").decode().splitlines():
                raise VoidRun("spans were dropped")
            cost = 1 - results[ours].per_second / results["semel"].per_second
            session.verdicts.target(title, "costs under 20% of the rate", f"{cost:.1%}", cost < 0.2)


def with_features(session: Session) -> None:
    names = ["semel", "semel-tls", "semel-jwt", "semel-routes"]
    _race(session, "First executions, by feature", "first", names, rivals=["semel"])
    _race(session, "Replays, by feature", "replay", names, rivals=["semel"])


def _charted_race(session: Session, title: str, work: Work, names: Sequence[str]) -> dict[str, Run]:
    results = _race(session, title, work, names, rivals=PEERS)
    session.rates[title] = {name: run.per_second for name, run in results.items()}
    return results


def _judge(session: Session, title: str, results: dict[str, Run], ours: str, factor: int) -> None:
    peer = _fastest(results, PEERS)
    if peer and ours in results:
        ratio = results[ours].per_second / results[peer].per_second
        measured = f"{ratio:.2f}x {CONTENDERS[peer].title}"
        session.verdicts.target(title, f"{factor}x the fastest peer", measured, ratio >= factor)


def _fastest(results: dict[str, Run], rivals: Sequence[str]) -> str | None:
    return max((name for name in rivals if name in results), key=lambda name: results[name].per_second, default=None)


def _race(
    session: Session,
    title: str,
    work: Work,
    names: Sequence[str],
    rivals: Sequence[str],
    connections: int = CONNECTIONS,
) -> dict[str, Run]:
    """Prints and returns each contender's medians. Taking turns spreads the machine's moods over them all."""
    rigs = {name: rig for name in names if name in session.contenders and (rig := session.rig(name))}
    runs: dict[str, list[Run]] = {name: [] for name in rigs}
    for round_number in range(1, session.rounds + 1):
        for name, rig in rigs.items():
            label = f"{title}, round {round_number}, {name}"
            turn = CONTENDERS[name].measure
            try:
                if round_number == 1:
                    rig.forget_pool()
                    turn(rig, work, WARM_UP_S, connections)
                runs[name].append(turn(rig, work, session.seconds, connections))
                progress(f"{label}: {runs[name][-1].per_second:,.0f} per s")
            except (VoidRun, OSError) as error:
                session.verdicts.void(label, error)

    results = {name: medians(valid) for name, valid in runs.items() if valid}
    if results:
        rival = _fastest(results, rivals)
        rows = [_row(name, runs[name], results[rival] if rival else None) for name in results]
        table(title, ["Contender", *COLUMNS], rows)
    return results


def _row(name: str, runs: Sequence[Run], rival: Run | None) -> list[str]:
    median = medians(runs)
    rates = [run.per_second for run in runs]
    return [
        CONTENDERS[name].title,
        f"{median.per_second:,.0f}",
        f"{min(rates):,.0f} to {max(rates):,.0f}",
        f"{median.per_second / rival.per_second:.2f}x" if rival else "",
        f"{median.p50_us:,.0f}",
        f"{median.p99_us:,.0f}",
        f"{median.cpu_us:.1f}",
        f"{median.resident_mib:,.0f}",
        f"{median.gateway_core_busy:.0%}",
        f"{median.load_core_busy:.0%}",
    ]
