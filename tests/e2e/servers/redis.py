"""One Redis or Valkey server."""

import os
import shutil

import redis
from rig import until
from wire import HOST, PATIENCE

from .process import Server, certificate

# The path of the program, or None.
VALKEY = shutil.which(os.environ.get("SEMEL_VALKEY", "valkey-server"))

# With `repl-diskless-sync`, a new replica is not used until the master's next tick.
DEFAULTS = ("--save", "", "--repl-diskless-sync", "no", "--hz", "50")


class Redis(Server):
    """`arguments` go to the server, as in `Redis("--appendonly", "yes")`. `tls` is True, or a `certificate()`."""

    def __init__(self, *arguments, program="redis-server", password=None, tls=None, replica_of=None):
        super().__init__()
        self.program, self.password = program, password
        self.cert, key = certificate() if tls is True else tls or (None, None)
        self.arguments = [*DEFAULTS, "--bind", HOST, "--port", 0 if tls else self.port]
        if tls:
            self.arguments += ["--tls-port", self.port, "--tls-cert-file", self.cert, "--tls-key-file", key]
            self.arguments += ["--tls-ca-cert-file", self.cert, "--tls-auth-clients", "no"]
            self.arguments += ["--tls-replication", "yes", "--tls-cluster", "yes"]
        if password:
            self.arguments += ["--requirepass", password, "--masterauth", password]
        self.arguments += arguments
        # In a file, because Sentinel rewrites it when the roles change.
        (self.folder / "redis.conf").write_text(f"replicaof {HOST} {replica_of.port}\n" if replica_of else "")
        with self.closing_on_failure():
            self.start()
            if replica_of:
                until(lambda: self.follows(replica_of))

    def command_line(self):
        return [self.program, self.folder / "redis.conf", *self.arguments]

    def url_at(self, port):
        place = f"{f':{self.password}@' if self.password else ''}{HOST}:{port}"
        return f"rediss://{place}?ca={self.cert}" if self.cert else f"redis://{place}"

    def command(self, *words, db=0, text=True):
        """The reply, as lists, numbers and text (or bytes). An error reply raises `redis.ResponseError`."""
        options = {"password": self.password, "db": db, "socket_timeout": PATIENCE}
        options |= {"decode_responses": text, "encoding_errors": "surrogateescape"}
        if self.cert:
            link = redis.SSLConnection(host=HOST, port=self.port, ssl_ca_certs=self.cert, **options)
        else:
            link = redis.Connection(HOST, self.port, **options)
        try:
            link.send_command(*words)
            return link.read_response()
        finally:
            link.disconnect()

    def answers(self):
        try:
            return self.info().get("loading", "0") == "0"
        except redis.ConnectionError:
            return False

    def info(self, *section):
        return fields(self.command("INFO", *section))

    def stored_bytes(self, namespace):
        self.command("CONFIG", "SET", "rdbcompression", "no")
        keys = self.command("KEYS", f"*{namespace}*", text=False)
        return b"".join(key + (self.command("DUMP", key, text=False) or b"") for key in keys)

    def follows(self, master):
        """Whether this is a replica of `master`, and both think that it is up to date."""
        mine, theirs = self.info("replication"), master.info("replication")
        linked = (mine.get("master_port"), mine.get("master_link_status")) == (str(master.port), "up")
        return linked and any(f"port={self.port},state=online" in value for value in theirs.values())


def fields(text):
    return dict(line.split(":", 1) for line in text.splitlines() if ":" in line)
