"""Writes tests/fixtures/VERSION with the program as it is now. `./dev fixtures` runs this."""

import contextlib
import io
import json
import tempfile
from pathlib import Path

from doubts import listed
from old_store_cases import ANSWER_TO_JOBS, JOB_SETTINGS, SETTINGS, Case, Writer
from old_stores import FILES, FIXTURES, JOB_KINDS, prepare_gateway, save
from rig import run, until, wrong_clock
from scripted_api import Api
from servers import Servers
from stores import start_server
from wire import MIB

# The stores are written ten years ago. So on any later day their leases have lapsed, and their jobs are due.
LONG_AGO = wrong_clock(-10 * 365 * 24)


def restart_long_ago(server):
    command = ["env", *map("=".join, LONG_AGO.items()), *server.command_line()]
    server.command_line = lambda: command
    server.restart()


def sorted_files(semel):
    return set(semel.store.rglob("*.sst"))


def empty_the_journal(writer):
    """A journal that has grown moves its rows to RocksDB once the store is idle, and then shrinks."""
    semel = writer.semel
    writer.run(Case("ballast", "/payments", "done"), answer=bytes(4 * MIB))
    assert semel.cli("keys", "forget", listed(semel, key="ballast")[0]["id"], "--yes").returncode == 0
    until(lambda: sorted_files(semel) and sum(path.stat().st_size for path in semel.store.glob("journal-*")) <= 3 * MIB)


def write_store(fixtures, kind):
    with tempfile.TemporaryDirectory() as folder, Servers() as servers:
        if server := start_server(servers, kind):
            restart_long_ago(server)
        api = Api()
        servers.callback(api.stop)
        semel = prepare_gateway(Path(folder) / "semel", fixtures, kind, server, api)
        semel.env |= LONG_AGO | {"LD_PRELOAD": f"{semel.env['LD_PRELOAD']} {LONG_AGO['LD_PRELOAD']}"}
        servers.callback(semel.finish)
        writer = Writer(semel.start(), api)
        servers.callback(writer.killed.set)

        writer.write_all("older", kind in JOB_KINDS)
        if kind == "embedded":
            empty_the_journal(writer)
        files = sorted_files(semel)
        writer.write_all("newer", kind in JOB_KINDS)
        semel.kill()
        assert sorted_files(semel) == files, "the newer rows have left the journal"
        save(fixtures, kind, server, semel)
        return writer


def main():
    fixtures = FIXTURES / run(FIXTURES, "--version").stdout.split()[1]
    fixtures.mkdir(exist_ok=True)
    (fixtures / "semel.toml").write_text(SETTINGS)
    (fixtures / "jobs.toml").write_text(JOB_SETTINGS)
    # The rigs print their logs.
    with contextlib.redirect_stdout(io.StringIO()):
        writers = {kind: write_store(fixtures, kind) for kind in FILES}
    cases = {kind: [vars(case) for case in writer.cases] for kind, writer in writers.items()}
    calls = {kind: writer.calls for kind, writer in writers.items()}
    assert cases["postgres"] == cases["embedded"]
    assert cases["redis"] == [case for case in cases["embedded"] if not case["is_job"]]
    expected = {"answer_to_jobs": ANSWER_TO_JOBS, "cases": cases["embedded"], "calls": calls}
    (fixtures / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    print(f"Wrote {fixtures}")


if __name__ == "__main__":
    main()
