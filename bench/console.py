"""The calls that each view of the console makes to the admin listener, timed without a browser."""

import json
import os
import statistics
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

import client
from process import VoidRun
from report import table
from rig import Rig

# As in console/src/lib/api.js.
PAGE_SIZE = 1_000


def time_views(rig: Rig, key: str, doubts: int, rounds: int) -> dict[str, float]:
    """Median milliseconds for each view. The store has a result for `key`, that many doubts, and no job."""
    operation = _listing(rig, "keys", 1, key=key).pop()
    views: dict[str, Callable[[], object]] = {
        "Overview": lambda: (_call(rig, "info"), client.get(rig.admin_port, "/metrics")),
        f"{doubts:,} doubts": lambda: _listing(rig, "keys", doubts, state="in-doubt"),
        "Doubts, with a filter that none passes": lambda: _listing(rig, "keys", 0, state="in-doubt", status="502"),
        "Search by key": lambda: _listing(rig, "keys", 1, key=key),
        "One operation": lambda: _call(rig, f"keys/{operation}"),
        "Unfinished jobs": lambda: _listing(rig, "jobs", 0, status="unfinished"),
        "All jobs": lambda: _listing(rig, "jobs", 0),
    }
    return {name: statistics.median(_milliseconds(view) for _ in range(rounds)) for name, view in views.items()}


def report(by_store: dict[str, dict[str, float]]) -> None:
    views = next(iter(by_store.values()), {})
    rows = [[view, *(f"{times[view]:,.1f}" for times in by_store.values())] for view in views]
    table("The console's calls on those keys: median ms, to the last page", ["View", *by_store], rows)


def _milliseconds(view: Callable[[], object]) -> float:
    began = time.perf_counter()
    view()
    return (time.perf_counter() - began) * 1000


def _call(rig: Rig, path: str) -> Any:
    return json.loads(client.get(rig.admin_port, f"/api/{path}", os.environ["SEMEL_ADMIN_TOKEN"]))


def _listing(rig: Rig, of: str, expected: int, **filters: str) -> set[str]:
    ids = listed_ids(rig, of, **filters)
    if len(ids) != expected:
        raise VoidRun(f"{len(ids):,} {of} were listed for {filters}, and not {expected:,}")
    return ids


def listed_ids(rig: Rig, of: str, **filters: str) -> set[str]:
    query, ids = filters | {"limit": str(PAGE_SIZE)}, set[str]()
    while True:
        page = _call(rig, f"{of}?{urlencode(query)}")
        ids.update(item["id"] for item in page["items"])
        if not page["next_cursor"]:
            return ids
        query["cursor"] = page["next_cursor"]
