"""What the demos share: programs that end with them, a small client, and the telling."""

import contextlib
import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"
SEMEL = Path(os.environ.get("SEMEL_BIN", "build/release/semel")).absolute()
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
PATIENCE_SECONDS = 30


class DemoError(Exception):
    """Something was not as promised."""


@dataclass(frozen=True)
class Reply:
    status: int
    cache: str | None
    body: bytes
    location: str

    def field(self, name: str) -> Any:
        return json.loads(self.body).get(name)

    @property
    def summary(self) -> str:
        """The status, and Semel's word for what it did."""
        word = self.field("code") or self.cache
        return f"{self.status} {word}" if word else str(self.status)


def send(port: int, method: str, path: str, body: object = None, key: str | None = None) -> HTTPConnection:
    """Send a request and leave its answer unread."""
    headers = {"Content-Type": "application/json"} | ({"Idempotency-Key": key} if key else {})
    link = HTTPConnection(HOST, port, timeout=PATIENCE_SECONDS)
    link.request(method, path, None if body is None else json.dumps(body).encode(), headers)
    return link


def receive(link: HTTPConnection) -> Reply:
    with contextlib.closing(link):
        response = link.getresponse()
        return Reply(
            response.status,
            response.headers["X-Idempotency-Cache-Status"],
            response.read(),
            response.headers["Location"] or "",
        )


def polls(awaited: str) -> Iterator[None]:
    """Paces a loop that waits for something, and fails if it does not happen."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(0.02)
    raise DemoError(f"waited {PATIENCE_SECONDS} s for {awaited}")


def free_port() -> int:
    """Leaves the port in TIME_WAIT, so that the kernel hands it to nobody else before Semel binds it."""
    with socket.create_server((HOST, 0)) as listener, socket.create_connection(listener.getsockname()):
        listener.accept()[0].close()
        return int(listener.getsockname()[1])


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Puts off Ctrl-C, which could otherwise strike between making a thing and noting that it must be removed."""
    caught: list[int] = []
    handlers = {stop: signal.signal(stop, lambda number, _: caught.append(number)) for stop in STOP_SIGNALS}
    try:
        yield
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
    if caught:
        raise KeyboardInterrupt


class Stage:
    """A folder, and Semel running in it."""

    def __init__(self, cleanup: contextlib.ExitStack, settings: Path) -> None:
        self.cleanup, self.settings = cleanup, settings
        with uninterrupted():
            self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="semel-demo-")))
        self.port, self.admin_port = free_port(), free_port()
        self.api_port = 0

    def spawn(self, command: list[str], log: Path) -> subprocess.Popen[bytes]:
        # The user's own SEMEL_* variables would override the demo's settings.
        env = {name: value for name, value in os.environ.items() if not name.startswith("SEMEL_")}
        env["SEMEL_ADMIN_TOKEN"] = secrets.token_hex(32)
        env["SERVICES"] = f"http://{HOST}:{self.api_port}"
        with uninterrupted(), log.open("wb") as output:
            process = subprocess.Popen(
                command, cwd=self.folder, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
            self.cleanup.callback(process.wait)
            self.cleanup.callback(process.kill)
        return process

    def start_semel(self) -> None:
        command = [str(SEMEL), "serve", "--config", str(self.settings), "--store", str(self.folder / "store")]
        command += ["--upstream", f"http://{HOST}:{self.api_port}"]
        command += ["--listen", f"{HOST}:{self.port}", "--admin", f"{HOST}:{self.admin_port}"]
        self.semel = self.spawn(command, self.folder / "semel.log")
        for _ in polls("Semel to start"):
            self.check_running(self.semel, "semel.log")
            with contextlib.suppress(ConnectionError):
                if receive(send(self.admin_port, "GET", "/readyz")).status == 200:
                    return

    def check_running(self, process: subprocess.Popen[bytes], log: str) -> None:
        if process.poll() is not None:
            output = (self.folder / log).read_text(errors="replace")
            raise DemoError(f"a program exited with {process.returncode}. From {log}:\n{output}")


def tell(event: str, result: str = "") -> None:
    print(f"   {event:<56}{result}".rstrip(), flush=True)


def expect(event: str, reply: Reply, promised: str) -> None:
    tell(event, reply.summary)
    if reply.summary != promised:
        raise DemoError(f"expected {promised}, but got {reply}")


def perform(show: Callable[[contextlib.ExitStack], None]) -> int:
    for stop in STOP_SIGNALS:
        signal.signal(stop, signal.default_int_handler)
    cleanup = contextlib.ExitStack()
    try:
        show(cleanup)
    except KeyboardInterrupt:
        return 130
    except (DemoError, HTTPException, OSError, ValueError) as error:
        print(f"The demo failed: {error}", file=sys.stderr)
        return 1
    finally:
        # A second Ctrl-C must not cut the cleaning short.
        for stop in STOP_SIGNALS:
            signal.signal(stop, signal.SIG_IGN)
        cleanup.close()
    return 0
