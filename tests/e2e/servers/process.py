"""What all servers share: a port, a folder, and a process that cannot outlive the tests."""

import atexit
import contextlib
import functools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

from rig import free_port, until
from wire import HOST, PATIENCE


def lasting_folder():
    folder = Path(tempfile.mkdtemp(prefix="semel-test-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@functools.cache
def certificate(names=f"DNS:localhost,IP:{HOST}"):
    """The files of a self-signed certificate, which is thus its own authority, and of its key."""
    folder = lasting_folder()
    cert, key = folder / "cert.pem", folder / "key.pem"
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command += ["-subj", "/CN=store", "-addext", f"subjectAltName={names}", "-out", cert, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    return cert, key


@contextlib.contextmanager
def reserved(port):
    """Keep outgoing connections from taking the port while its server is down. The server needs SO_REUSEADDR."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((HOST, port))
        yield port


def children(parent):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == parent:
                found.append(int(stat.parent.name))
    return found


class Resource(contextlib.ExitStack):
    @contextlib.contextmanager
    def closing_on_failure(self):
        """For a constructor, whose caller has nothing to close yet."""
        try:
            yield
        except BaseException:
            self.close()
            raise


class Server(Resource):
    """A subclass gives `command_line`, `answers` and `url_at`."""

    user = None
    patience = PATIENCE
    stop_signal, kill_signal = signal.SIGTERM, signal.SIGKILL

    def __init__(self):
        super().__init__()
        self.port = self.new_port()
        self.process = None
        # Not under pytest's folder, which no other user can reach.
        self.folder = Path(tempfile.mkdtemp(prefix="semel-test-"))
        self.callback(shutil.rmtree, self.folder)
        (self.folder / "log").touch()
        self.callback(lambda: print(f"{type(self).__name__} at {self.address}:\n{self.log[-5000:]}"))
        self.callback(self.kill)

    def new_port(self):
        return self.enter_context(reserved(free_port()))

    @property
    def url(self):
        return self.url_at(self.port)

    @property
    def address(self):
        return f"{HOST}:{self.port}"

    @property
    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    @classmethod
    def as_user(cls, command):
        # The signal comes when the thread that started the process ends, even if the tests are killed.
        identity = [f"--reuid={cls.user}", f"--regid={cls.user}", "--clear-groups"] if cls.user else []
        return ["setpriv", *identity, "--pdeathsig=KILL", *map(str, command)]

    @classmethod
    def give_to_user(cls, folder):
        if cls.user:
            subprocess.run(["chown", "-R", f"{cls.user}:", folder], check=True)

    def start(self):
        with (self.folder / "log").open("ab") as log:
            command = self.as_user(self.command_line())
            self.process = subprocess.Popen(command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        until(self.ready, self.patience)
        return self

    def ready(self):
        assert self.process.poll() is None, self.log
        return self.answers()

    def end(self, how):
        if self.process:
            self.process.send_signal(how)
            self.process.wait(PATIENCE)
            self.process = None

    def stop(self):
        self.end(self.stop_signal)

    def kill(self):
        self.end(self.kill_signal)

    def restart(self):
        self.stop()
        self.start()

    def crash_and_restart(self):
        self.kill()
        self.start()

    @contextlib.contextmanager
    def paused(self):
        def send(how, pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, how)

        with contextlib.ExitStack() as resuming:
            send(signal.SIGSTOP, self.process.pid)
            resuming.callback(send, signal.SIGCONT, self.process.pid)
            os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)
            for child in children(self.process.pid):
                send(signal.SIGSTOP, child)
                resuming.callback(send, signal.SIGCONT, child)
            yield
