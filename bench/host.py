"""Readies this process, and the environment that its children inherit, for a run."""

import os
import resource
import secrets
import signal
import sys

import machine
import postgres
from rig import SCRATCH


def prepare() -> None:
    if len(machine.CORES) < 2:
        sys.exit("The benchmark needs two cores.")
    SCRATCH.mkdir(parents=True, exist_ok=True)
    if machine.in_memory(SCRATCH):
        sys.exit(f"{SCRATCH} is in memory, where a sync costs nothing. Put it on a disk.")
    os.sched_setaffinity(0, {machine.LOAD_CORE})
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    # Debian puts nginx where only root looks.
    os.environ["PATH"] = os.pathsep.join([*postgres.program_folders(), os.environ["PATH"], "/usr/sbin"])
    # Semel and PostgreSQL are measured on their defaults, whatever the caller's shell has set.
    for name in [name for name in os.environ if name != "SEMEL_KAFKA" and name.startswith(("SEMEL_", "OTEL_", "PG"))]:
        del os.environ[name]
    os.environ["SEMEL_ADMIN_TOKEN"] = secrets.token_hex(32)
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
