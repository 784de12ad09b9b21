"""Child processes that are pinned to a core, can be measured, and never outlive the harness."""

import contextlib
import os
import select
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from machine import proc_field

START_TIMEOUT_S = 120
PROBE_INTERVAL_MS = 5

Command = Sequence[str | Path]

_ports_given: set[int] = set()


class VoidRun(Exception):
    """Something went wrong, so the figures of this run mean nothing."""


def free_port() -> int:
    while True:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port: int = probe.getsockname()[1]
        # A port that was given out looks free until its server has started.
        if port not in _ports_given:
            _ports_given.add(port)
            return port


def accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def output_of(command: Command, name: str, cwd: Path | None = None) -> str:
    """Runs it to its end. A failure voids only this run, so that the others' figures are still printed."""
    result = subprocess.run(command, capture_output=True, text=True, cwd=cwd)
    if result.returncode != 0:
        raise VoidRun(f"{name} exited with status {result.returncode}: {result.stderr.strip()}")
    return result.stdout


def pinned(core: int, command: Command) -> Command:
    """The death signal covers the one exit that runs no clean-up: the harness being killed."""
    return ["setpriv", "--pdeathsig", "KILL", "taskset", "--cpu-list", str(core), *command]


def as_user(user: str | None, command: Command) -> Command:
    """A change of user clears the death signal, so it is set again."""
    if not user:
        return command
    return ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups", "--pdeathsig", "KILL", *command]


class Process:
    def __init__(self, command: Command, core: int, log: Path) -> None:
        self._command, self._log = pinned(core, command), log
        self.launch()

    def launch(self) -> None:
        with self._log.open("ab") as output:
            self._child = subprocess.Popen(
                self._command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, cwd=self._log.parent
            )

    def wait_until(self, ready: Callable[[], bool]) -> None:
        """Nothing announces that a port has opened, so probe, and between probes watch for an early exit."""
        deadline = time.monotonic() + START_TIMEOUT_S
        with open(os.pidfd_open(self._child.pid), "rb") as handle:
            exits = select.poll()
            exits.register(handle, select.POLLIN)
            while not ready():
                if exits.poll(PROBE_INTERVAL_MS) or time.monotonic() > deadline:
                    raise self._failure("did not start")

    def kill(self) -> None:
        self._child.kill()
        self._child.wait()

    def quit(self) -> None:
        """For PostgreSQL, which then ends its children and frees its shared memory."""
        self._child.send_signal(signal.SIGQUIT)
        self._child.wait()

    def cpu_seconds(self) -> float:
        """With that of its children, living or not."""
        self._check_alive()
        ticks = 0
        for pid in (self._child.pid, *self._children()):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
                ticks += sum(map(int, fields[11:15]))
        return ticks / os.sysconf("SC_CLK_TCK")

    def resident_mib(self) -> float:
        """What its children share is counted once."""
        return self._status_mib("VmRSS") + sum(self._children_mib("RssAnon")) + max(self._children_mib("RssShmem"))

    def peak_resident_mib(self) -> float:
        return self._status_mib("VmHWM")

    def descriptors(self) -> int:
        self._check_alive()
        return len(os.listdir(f"/proc/{self._child.pid}/fd"))

    def _children(self) -> list[int]:
        pid = self._child.pid
        return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]

    def _children_mib(self, name: str) -> list[float]:
        sizes = [0.0]
        for pid in self._children():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                sizes.append(int((proc_field(f"/proc/{pid}/status", name) or "0").split()[0]) / 1024)
        return sizes

    def _status_mib(self, name: str) -> float:
        self._check_alive()
        value = proc_field(f"/proc/{self._child.pid}/status", name)
        if value is None:
            raise self._failure("is exiting")
        return int(value.split()[0]) / 1024

    def _check_alive(self) -> None:
        if self._child.poll() is not None:
            raise self._failure(f"exited with status {self._child.returncode}")

    def _failure(self, what: str) -> VoidRun:
        last_lines = self._log.read_text(errors="replace").splitlines()[-5:]
        return VoidRun(f"{self._log.stem} {what}. Its log ends: {' / '.join(last_lines) or '(empty)'}")
