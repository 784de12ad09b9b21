"""One running contender with its store, and an API of its own so that nobody else moves its count."""

import itertools
import shutil
import ssl
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Self

import client
from machine import GATEWAY_CORE, LOAD_CORE
from process import Command, Process, VoidRun, accepts, free_port

SCRATCH = Path(__file__).resolve().parent.parent / "build" / "bench"
POOL_SIZE = 10_000
QUIET_WINDOW_S = 0.1
QUIET_TIMEOUT_S = 60


class Rig(ExitStack):
    """Leaving it ends its processes and removes its files."""

    def __init__(self, programs: Path) -> None:
        super().__init__()
        self.programs = programs
        self.port = free_port()
        self.api_port = free_port()
        self.admin_port = free_port()
        # The gateway and its store: those whose CPU and memory are charged to the contender.
        self.processes: list[Process] = []
        # Where the store is a server.
        self.store: Process | None = None
        self.store_url = ""
        # What to start with: Semel's settings file, and how long a peer's lock on a running key lasts.
        self.settings = ""
        self.lease_s = 30
        # How clients call: with TLS or not, and the bearer tokens that take turns.
        self.tls: ssl.SSLContext | None = None
        self.tokens = [client.TOKEN]

    def __enter__(self) -> Self:
        self.directory = Path(tempfile.mkdtemp(prefix="run-", dir=SCRATCH))
        self.callback(shutil.rmtree, self.directory)
        return self

    def start_api(self) -> None:
        self._spawn("api", [self.programs / "bench-api", str(self.api_port)], LOAD_CORE, self.api_port)

    def start_collector(self) -> str:
        """Returns the URL of a server that reads spans and forgets them."""
        port = free_port()
        self._spawn("collector", [self.programs / "bench-api", str(port)], LOAD_CORE, port)
        return f"http://127.0.0.1:{port}"

    def start(self, name: str, command: Command, port: int) -> Process:
        """Starts a part of the contender, and waits until it listens on the port."""
        process = self._spawn(name, command, GATEWAY_CORE, port)
        self.processes.append(process)
        return process

    def crash(self) -> None:
        while self.processes:
            self.processes.pop().kill()

    def restart_gateway(self) -> None:
        """With SIGKILL. The gateway is the part that was started last."""
        gateway = self.processes[-1]
        gateway.kill()
        gateway.launch()
        gateway.wait_until(lambda: accepts(self.port))

    def executions(self) -> int:
        return int(client.get(self.api_port, "/count"))

    @contextmanager
    def expecting_executions(self, expected: int) -> Iterator[None]:
        before = self.executions()
        yield
        if (executed := self.executions() - before) != expected:
            raise VoidRun(f"the API ran {executed:,} requests instead of {expected:,}")

    @cached_property
    def pool_suffix(self) -> str:
        """Stores the keys that replays use, and checks that each gets its own first answer back."""
        suffix = client.key_suffix()
        callers = zip(range(POOL_SIZE), itertools.cycle(self.tokens))
        requests = [client.request(f"{index:08x}{suffix}", token=token) for index, token in callers]
        with self.expecting_executions(POOL_SIZE):
            first, again = (client.send_all(self.port, requests, tls=self.tls) for _ in range(2))
            if first != again:
                raise VoidRun("a replay differs from the first answer")
        return suffix

    def forget_pool(self) -> None:
        """An earlier race's keys have been pushed out of memory since, and a fresh contender's have not."""
        vars(self).pop("pool_suffix", None)

    def cpu_seconds(self) -> float:
        return sum(process.cpu_seconds() for process in self.processes)

    def store_cpu_seconds(self) -> float:
        return self.store.cpu_seconds() if self.store else 0

    def resident_mib(self) -> float:
        return sum(process.resident_mib() for process in self.processes)

    def stored_bytes(self) -> int:
        """Of the embedded store, whose files come and go."""
        size = 0
        for path in (self.directory / "store").rglob("*"):
            with suppress(FileNotFoundError):
                size += path.stat().st_blocks * 512
        return size

    def wait_until_quiet(self) -> None:
        """Lets requests in flight, compaction and compilation end, so that they do not fall into the next turn."""
        deadline = time.monotonic() + QUIET_TIMEOUT_S
        while time.monotonic() < deadline:
            before = self.cpu_seconds()
            time.sleep(QUIET_WINDOW_S)
            if self.cpu_seconds() == before:
                return
        raise VoidRun(f"still busy {QUIET_TIMEOUT_S} s after the load stopped")

    def _spawn(self, name: str, command: Command, core: int, port: int) -> Process:
        process = Process(command, core, self.directory / f"{name}.log")
        self.callback(process.kill)
        process.wait_until(lambda: accepts(port))
        return process
