"""The real program in a process of its own. `SEMEL_BIN` names it."""

import contextlib
import json
import os
import re
import resource
import signal
import socket
import subprocess
import threading
import time
import uuid
import weakref
from pathlib import Path

import wire
from wire import HOST, PATIENCE, Link

BINARY = Path(os.environ.get("SEMEL_BIN", Path(__file__).parents[2] / "build/release/semel")).absolute()
# With one set, no gateway leaves a token in the real home directory.
ADMIN_TOKEN = "a-token-for-tests-0123456789"
SANITIZER_REPORT = re.compile(r"Sanitizer|runtime error:")
# For a test that waits for a lease to lapse. A claim that takes longer than its lease is refused, so this allows a
# busy machine as long as `store_timeout` does.
SHORT_LEASE_S = 2
SHORT_LEASE = f'lease = "{SHORT_LEASE_S}s"\n'
# For a gateway that is paused for longer than that, perhaps in the middle of a call to its store.
PAUSABLE = f'store_timeout = "{PATIENCE}s"\n[defaults]\n{SHORT_LEASE}'


def new_key():
    return str(uuid.uuid4())


def free_port():
    """A port left in TIME_WAIT: the kernel gives it to nobody else, yet a server with SO_REUSEADDR can bind it."""
    with socket.create_server((HOST, 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return probe.getsockname()[1]


def until(condition, seconds=PATIENCE):
    """Poll until `condition` returns something true, and return that."""
    deadline, pause = time.monotonic() + seconds, 0.002
    while not (value := condition()):
        assert time.monotonic() < deadline, f"not true within {seconds} s"
        time.sleep(pause)
        pause = min(pause * 1.3, 0.05)
    return value


def environment(variables=None):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("SEMEL_", "OTEL_"))}
    inherited["SEMEL_ADMIN_TOKEN"] = ADMIN_TOKEN
    return {name: value for name, value in (inherited | (variables or {})).items() if value is not None}


def wrong_clock(hours):
    """Variables under which the time of day is wrong, and the monotonic clock is left alone."""
    faketime = next(Path("/usr").glob("lib*/**/faketime/libfaketimeMT.so.1"))
    # jemalloc reads the clock as it starts, and libfaketime allocates as it starts. So libc's allocator takes over.
    jemalloc = b"jemalloc" in subprocess.check_output(["ldd", BINARY])
    return {
        "LD_PRELOAD": f"{faketime} libstdc++.so.6 libc.so.6" if jemalloc else str(faketime),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
        "FAKETIME": f"{hours:+}h",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    }


def run(folder, *words, env=None, typed=""):
    """Run a command that ends by itself."""
    command = [BINARY, *map(str, words)]
    result = subprocess.run(
        command, cwd=folder, env=environment(env), input=typed, capture_output=True, text=True, timeout=PATIENCE
    )
    assert result.returncode >= 0, f"killed by signal {-result.returncode}: {result.stderr}"
    assert not SANITIZER_REPORT.search(result.stderr), result.stderr
    return result


class Semel:
    """`flags` are those of `semel serve`, and None leaves one out. `tls` is the context that clients use."""

    def __init__(self, folder, config="", env=None, host=HOST, tls=None, **flags):
        folder.mkdir()
        self.folder, self.host, self.tls = folder, host, tls
        self.port, self.admin_port = free_port(), free_port()
        self.env = {"SEMEL_DRAIN_TIMEOUT": "1s"} | (env or {})
        self.store = folder / "data"
        self.config = folder / "semel.toml"
        self.config.write_text(config)
        self.flags = {
            "listen": f"[{host}]:{self.port}" if ":" in host else f"{host}:{self.port}",
            "admin": f"{HOST}:{self.admin_port}",
            "store": self.store,
            "config": self.config if config else None,
            "threads": 2,
        } | flags
        self.program, self.command = BINARY, "serve"
        self.process = None
        self.lines = []
        self.links = weakref.WeakSet()

    def words(self, **flags):
        given = (self.flags | flags).items()
        return [self.command, *(f"--{name.replace('_', '-')}={value}" for name, value in given if value is not None)]

    def launch(self):
        # The log is a pipe, so that a limit on file size reaches only the store.
        self.process = subprocess.Popen(
            [self.program, *self.words()],
            cwd=self.folder,
            env=environment(self.env),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        self.reader = threading.Thread(target=self.read_log, args=(self.process.stdout,), daemon=True)
        self.reader.start()

    def start(self):
        self.launch()
        until(self.ready)
        return self

    def failed_start(self, **flags):
        """What a start that must fail says."""
        result = run(self.folder, *self.words(**flags), env=self.env)
        assert result.returncode == 1, result.stderr
        return result.stderr

    def ready(self):
        assert self.process.poll() is None, f"exit {self.wait()}: {self.log}"
        with contextlib.suppress(ConnectionError):
            return self.admin("/readyz").status == 200

    def read_log(self, pipe):
        with pipe:
            for line in pipe:
                self.lines.append(line.decode(errors="replace"))

    @property
    def log(self):
        return "".join(self.lines)

    def logged(self, text):
        """Wait for a log line with `text`, and return it."""
        return until(lambda: next((line for line in self.lines if text in line), None))

    def wait(self):
        code = self.process.wait(PATIENCE)
        self.reader.join()
        self.process = None
        return code

    def kill(self):
        self.process.kill()
        assert self.wait() == -signal.SIGKILL, self.log

    def stop(self):
        # In this order, since a SIGCONT can undo the stop that LeakSanitizer waits for at exit.
        self.process.send_signal(signal.SIGCONT)
        self.process.terminate()
        assert self.wait() == 0, self.log

    def crash_and_restart(self):
        self.kill()
        self.start()

    def finish(self):
        """Fail if the process had crashed, or does not stop cleanly now."""
        for link in list(self.links):
            link.close()
        try:
            if self.process:
                self.stop()
        finally:
            if self.process:
                self.process.kill()
                self.wait()
            print(self.log[-20_000:])
        assert not SANITIZER_REPORT.search(self.log), self.log

    @contextlib.contextmanager
    def paused(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def reload(self, config=None):
        """Return the log line that says how it went."""
        if config is not None:
            self.config.write_text(config)
        seen = len(self.lines)
        self.process.send_signal(signal.SIGHUP)
        return until(lambda: next((line for line in self.lines[seen:] if re.search("reload(ed| failed)", line)), None))

    def limit_file_size(self, size):
        hard = resource.prlimit(self.process.pid, resource.RLIMIT_FSIZE)[1]
        resource.prlimit(self.process.pid, resource.RLIMIT_FSIZE, (hard if size is None else size, hard))

    def store_sizes(self):
        sizes = []
        for path in self.store.rglob("*"):
            with contextlib.suppress(FileNotFoundError):
                sizes.append(path.stat().st_size)
        return sizes

    def stored_bytes(self):
        return b"".join(path.read_bytes() for path in self.store.rglob("*") if path.is_file())

    def connect(self):
        connection = socket.create_connection((self.host, self.port), PATIENCE)
        link = Link(self.tls.wrap_socket(connection, server_hostname="localhost") if self.tls else connection)
        self.links.add(link)
        return link

    def ask(self, message):
        with self.connect() as link:
            return link.ask(message)

    def request(self, *args, **kwargs):
        return self.ask(wire.request(*args, **kwargs))

    def get(self, path="/", headers=None):
        return self.request("GET", path, headers=headers)

    def post(self, *args, **kwargs):
        return self.ask(wire.post(*args, **kwargs))

    def settled(self, *args, **kwargs):
        """Retry for as long as the original is in progress."""
        return until(lambda: (reply := self.post(*args, **kwargs)).problem[1] != "in-progress" and reply)

    def admin(self, path, method="GET", body=None, headers=None):
        with Link(socket.create_connection((HOST, self.admin_port), PATIENCE)) as link:
            return link.ask(wire.request(method, path, body, headers))

    def api(self, path, body=None):
        """Call the admin API. With a body, it is a POST."""
        headers = {"Authorization": f"Bearer {ADMIN_TOKEN}", "Content-Type": "application/json"}
        if body is None:
            return self.admin(f"/api{path}", headers=headers)
        return self.admin(f"/api{path}", "POST", json.dumps(body).encode(), headers)

    def cli_words(self, *words):
        return [*map(str, words), "--admin", f"{HOST}:{self.admin_port}"]

    def cli(self, *words, typed=""):
        return run(self.folder, *self.cli_words(*words), env=self.env, typed=typed)
