"""A PostgreSQL server on its defaults, and pgbench doing a gateway's work on it by hand."""

import os
import re
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from load import Run, Work, watch
from machine import in_memory
from process import Command, VoidRun, as_user, free_port, output_of
from rig import Rig

PEER = Path(__file__).resolve().parent / "peers" / "pgbench"
# PostgreSQL does not run as root, and its own user may not be let into the checkout.
USER = "postgres" if os.geteuid() == 0 else None
USERS_SCRATCH = Path("/var/tmp")
SAMPLED_SHARE = 0.1


def program_folders() -> list[str]:
    """Debian keeps the server off the path. The newest comes first."""
    return [str(path) for path in sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)]


def start(rig: Rig) -> str:
    """Returns its URL."""
    folder = Path(tempfile.mkdtemp(prefix="semel-bench-", dir=USERS_SCRATCH if USER else rig.directory))
    rig.callback(shutil.rmtree, folder)
    if in_memory(folder):
        raise VoidRun(f"{folder} is in memory, where a sync costs nothing")
    if USER:
        shutil.chown(folder, USER)
    options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale"]
    _run(as_user(USER, ["initdb", *options, folder]))
    port = free_port()
    url = f"postgres://postgres@127.0.0.1:{port}/postgres"
    command: Command = ["postgres", "-D", folder, "-h", "127.0.0.1", "-p", str(port), "-k", ""]
    rig.store = rig.start("postgres", as_user(USER, command), port)
    rig.callback(rig.store.quit)
    rig.store.wait_until(lambda: subprocess.run(["pg_isready", "--quiet", "--dbname", url]).returncode == 0)
    return url


def sql(rig: Rig, statement: str) -> str:
    return _run(["psql", "--no-psqlrc", "--tuples-only", "--no-align", "--command", statement, rig.store_url]).strip()


def measure_pgbench(core: int, rig: Rig, work: Work, seconds: int, connections: int) -> Run:
    assert work == "first"
    sql(rig, (PEER / "table.sql").read_text())
    count = "SELECT count(*) FROM pgbench_inbox WHERE status = 'done'"
    done_before = int(sql(rig, count))
    with tempfile.TemporaryDirectory(dir=rig.directory) as logs:
        command = [
            *("pgbench", "--no-vacuum", "--protocol=prepared", f"--client={connections}", f"--time={seconds}"),
            *("--log", f"--log-prefix={logs}/sample", f"--sampling-rate={SAMPLED_SHARE}"),
            *(f"--file={PEER / 'operation.sql'}", rig.store_url),
        ]
        usage = watch(rig, command, core)
        latencies = [int(line.split()[2]) for log in Path(logs).iterdir() for line in log.read_text().splitlines()]

    finished = int(_figure("actually processed: ", usage.output))
    if (done := int(sql(rig, count)) - done_before) != finished or len(latencies) < 2:
        raise VoidRun(f"pgbench finished {finished:,} operations, and left {done:,} rows")
    percentiles = statistics.quantiles(latencies, n=100)
    return usage.run(finished, _figure("tps = ", usage.output), percentiles[49], percentiles[98])


def _figure(label: str, output: str) -> float:
    if not (found := re.search(rf"{label}([\d.]+)", output)):
        raise VoidRun(f"pgbench did not say {label!r}")
    return float(found[1])


def _run(command: Command) -> str:
    return output_of(command, "PostgreSQL's tool", cwd=Path("/"))
