"""What one key and one operation cost a shared store."""

from collections.abc import Callable
from urllib.parse import urlsplit

import postgres
from contenders import CONTENDERS
from load import Run, measure, medians
from process import output_of
from report import progress, table
from rig import Rig
from session import Session

# Bytes, by what they are called.
Sizes = dict[str, int]


def sizing(session: Session) -> None:
    for name, sizes in {"semel-redis": _redis_sizes, "semel-postgres": _postgres_sizes}.items():
        if name in session.contenders:
            progress(f"Sizing {name}")
            with CONTENDERS[name].running(session.programs) as rig:
                table(f"Sizing: {CONTENDERS[name].title}", ["Measure", "Figure"], _rows(session, rig, sizes))


def _rows(session: Session, rig: Rig, sizes: Callable[[Rig], Sizes]) -> list[list[str]]:
    # The warm-up leaves out what is there only once: the schema, scripts and buffers.
    measure(rig, "first", 1)
    keys_before, before = rig.executions(), sizes(rig)
    first = medians([measure(rig, "first", session.seconds) for _ in range(session.rounds)])
    keys, after = rig.executions() - keys_before, sizes(rig)
    replay = medians([measure(rig, "replay", session.seconds) for _ in range(session.rounds)])
    alone = measure(rig, "first", session.seconds, connections=1)
    return [
        ["Keys", f"{keys:,}"],
        *([f"{name}, bytes for each key", f"{(after[name] - before[name]) / keys:,.0f}"] for name in after),
        *_cpu_rows("First execution", first),
        *_cpu_rows("Replay", replay),
        *_cpu_rows("First execution on one connection", alone),
    ]


def _cpu_rows(work: str, run: Run) -> list[list[str]]:
    return [
        [f"{work}, CPU µs of the store", f"{run.store_cpu_us:.1f}"],
        [f"{work}, CPU µs of Semel", f"{run.cpu_us - run.store_cpu_us:.1f}"],
    ]


def _redis_sizes(rig: Rig) -> Sizes:
    info = output_of(["redis-cli", "-p", str(urlsplit(rig.store_url).port), "INFO"], "redis-cli")
    fields = dict(line.split(":", 1) for line in info.splitlines() if ":" in line)
    return {"`used_memory`": int(fields["used_memory"]), "Resident": int(fields["used_memory_rss"])}


def _postgres_sizes(rig: Rig) -> Sizes:
    """As the load leaves them, with whatever dead rows have not been cleared yet."""
    queries = {
        "Table": "pg_table_size('idempotent_inbox')",
        "Indexes": "pg_indexes_size('idempotent_inbox')",
        "Table and indexes": "pg_total_relation_size('idempotent_inbox')",
        "WAL": "pg_current_wal_lsn() - '0/0'",
    }
    return {name: int(postgres.sql(rig, f"SELECT {query}")) for name, query in queries.items()}
