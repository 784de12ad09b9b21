"""The scenarios that fill Semel up: with stored keys, and with idle connections."""

import math
import select
import time
import uuid

import client
from contenders import CONTENDERS, start_semel
from load import Run, measure, medians
from process import VoidRun
from report import progress, table
from rig import Rig
from session import Session

# A full store is measured this many times longer than a round, so that compaction falls inside the run.
FULL_RUN_FACTOR = 8
LONGEST_FILL_STEP_S = 60
SAMPLED_KEYS = 1_000
IDLE_CONNECTIONS = 10_000


def stored_keys(session: Session) -> None:
    with CONTENDERS["semel"].running(session.programs) as rig:
        oldest_keys = [str(uuid.uuid4()) for _ in range(SAMPLED_KEYS)]
        first_answers = client.post_all(rig.port, oldest_keys)
        fill(rig, session.keys)
        # After the fill, so that the two rates are taken close together.
        empty = medians([_on_empty_store(session) for _ in range(session.rounds)])
        full_seconds = session.seconds * FULL_RUN_FACTOR
        progress(f"Measuring the full store for {full_seconds} s")
        full = measure(rig, "first", full_seconds)
        peak_mib = sum(process.peak_resident_mib() for process in rig.processes)
        keys_at_end = rig.executions()
        bytes_per_key = rig.stored_bytes() / keys_at_end

        killed_at = time.monotonic()
        rig.crash()
        start_semel(rig)
        ready_s = time.monotonic() - killed_at
        with rig.expecting_executions(0):
            if client.post_all(rig.port, oldest_keys) != first_answers:
                raise VoidRun("after the kill, a replay differs from the first answer")

    title = f"{session.keys:,} stored keys"
    rows = [
        ["First executions per s", f"{empty.per_second:,.0f}", f"{full.per_second:,.0f}"],
        ["p50 µs", f"{empty.p50_us:,.0f}", f"{full.p50_us:,.0f}"],
        ["p99 µs", f"{empty.p99_us:,.0f}", f"{full.p99_us:,.0f}"],
        ["CPU µs", f"{empty.cpu_us:.1f}", f"{full.cpu_us:.1f}"],
        ["Seconds of a run", str(session.seconds), str(full_seconds)],
        ["Keys at the end", "", f"{keys_at_end:,}"],
        ["Bytes on disk for each key", "", f"{bytes_per_key:,.0f}"],
    ]
    table(title, ["Semel", "Empty", "Full"], rows)
    share = full.per_second / empty.per_second
    session.verdicts.target(title, "at least 70% of the empty store's rate", f"{share:.1%}", share >= 0.7)
    session.verdicts.target(title, "under 384 MiB resident", f"{peak_mib:,.0f} MiB at the peak", peak_mib < 384)
    session.verdicts.target(title, "ready within 5 s of a kill", f"{ready_s:.2f} s", ready_s <= 5)


def idle_connections(session: Session) -> None:
    with CONTENDERS["semel"].running(session.programs) as rig:
        # Pools and buffers that any traffic needs belong to the baseline.
        client.post_all(rig.port, [str(uuid.uuid4()) for _ in range(SAMPLED_KEYS)])
        before_mib = rig.resident_mib()
        hang_ups = select.poll()
        with rig.expecting_executions(IDLE_CONNECTIONS):
            for opened in range(0, IDLE_CONNECTIONS, client.CONNECTIONS):
                count = min(client.CONNECTIONS, IDLE_CONNECTIONS - opened)
                batch = [rig.enter_context(client.connect(rig.port)) for _ in range(count)]
                client.send_together(batch, (client.request(str(uuid.uuid4())) for _ in batch))
                for connection in batch:
                    hang_ups.register(connection, select.POLLIN)
        after_mib = rig.resident_mib()
        if closed := hang_ups.poll(0):
            raise VoidRun(f"Semel closed {len(closed):,} of the connections")

    title = f"{IDLE_CONNECTIONS:,} idle connections"
    more_mib = after_mib - before_mib
    row = ["Semel", f"{before_mib:.1f}", f"{after_mib:.1f}", f"{more_mib * 1024 / IDLE_CONNECTIONS:.1f}"]
    table(title, ["Contender", "MiB before", "MiB after", "KiB for each"], [row])
    session.verdicts.target(title, "under 100 MiB more", f"{more_mib:.1f} MiB more", more_mib < 100)


def fill(rig: Rig, keys: int) -> None:
    seconds = 1
    while rig.executions() < keys:
        rate = measure(rig, "first", seconds).per_second
        stored = rig.executions()
        progress(f"Filling the store: {stored:,} keys, {rate:,.0f} per s")
        seconds = min(LONGEST_FILL_STEP_S, math.ceil((keys - stored) / rate))


def _on_empty_store(session: Session) -> Run:
    with CONTENDERS["semel"].running(session.programs) as rig:
        return measure(rig, "first", session.seconds)
