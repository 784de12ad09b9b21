"""PostgreSQL, and PgBouncer in front of it."""

import contextlib
import functools
import os
import shutil
import signal
import subprocess
from pathlib import Path

import psycopg2
from wire import HOST, PATIENCE

from .process import Server, certificate, lasting_folder

# The commits of a server that is stopped or killed are safe without a sync: only the machine's crash would lose them.
DEFAULTS = {"fsync": "off", "shared_buffers": "16MB", "dynamic_shared_memory_type": "mmap", "max_wal_size": "64MB"}


def program(name):
    """Debian keeps the servers off the path."""
    versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: -float(path.parent.name))
    found = shutil.which(name, path=os.pathsep.join([*map(str, versions), os.environ["PATH"], "/usr/sbin"]))
    assert found, f"{name} is not installed; ./dev test installs it"
    return found


class SqlServer(Server):
    # Neither server runs as root.
    user = "postgres" if os.geteuid() == 0 else None
    password = cert = None

    def url_at(self, port, database="postgres"):
        login = f"postgres:{self.password}" if self.password else "postgres"
        tls = f"?sslmode=verify-full&sslrootcert={self.cert}" if self.cert else ""
        return f"postgres://{login}@{HOST}:{port}/{database}{tls}"

    def connect(self, database="postgres"):
        """A psycopg2 connection, for a test that keeps a transaction open."""
        return psycopg2.connect(self.url_at(self.port, database), connect_timeout=int(PATIENCE), sslmode="prefer")

    def sql(self, statement, *values, database="postgres"):
        """Run and commit it, and return its rows. `%s` stands for a value."""
        with contextlib.closing(self.connect(database)) as link:
            link.autocommit = True
            cursor = link.cursor()
            cursor.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else []

    def stored_bytes(self, namespace):
        cells = (
            cell for row in self.sql("SELECT * FROM idempotent_inbox WHERE namespace = %s", namespace) for cell in row
        )
        return b"".join(bytes(cell) if isinstance(cell, memoryview) else str(cell).encode() for cell in cells)

    def answers(self):
        with contextlib.suppress(psycopg2.OperationalError):
            return self.sql("SELECT 1")

    @classmethod
    def run(cls, folder, name, *arguments):
        cls.give_to_user(folder)
        result = subprocess.run(cls.as_user([program(name), *arguments]), cwd=folder, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr


@functools.cache
def empty_data():
    folder = lasting_folder()
    options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync", "--wal-segsize=1"]
    SqlServer.run(folder, "initdb", *options, "data")
    return folder / "data"


class Postgres(SqlServer):
    """`settings` are the server's, as in `Postgres(max_connections=5)`. `tls` is True, or a `certificate()`.

    `stop` is a fast shutdown, and `kill` an immediate one, after which the server recovers as from a crash.
    Roles other than `postgres` need a password if that one has one.
    """

    stop_signal, kill_signal = signal.SIGINT, signal.SIGQUIT

    def __init__(self, password=None, tls=None, standby_of=None, **settings):
        super().__init__()
        self.data = self.folder / "data"
        self.settings = {"listen_addresses": HOST, "port": self.port, "unix_socket_directories": ""}
        self.settings |= DEFAULTS | settings
        with self.closing_on_failure():
            if standby_of:
                options = ["--checkpoint=fast", "--no-sync", "--write-recovery-conf", "--pgdata=data"]
                primary = standby_of.url.partition("?")[0]  # The server's user cannot read our certificate.
                self.run(self.folder, "pg_basebackup", f"--dbname={primary}", *options)
                self.password = standby_of.password
            else:
                subprocess.run(["cp", "-a", empty_data(), self.data], check=True)
            if tls:
                self.cert, key = certificate() if tls is True else tls
                shutil.copy(self.cert, self.data / "server.crt")
                shutil.copy(key, self.data / "server.key")
                self.settings["ssl"] = "on"
            self.give_to_user(self.folder)
            self.start()
            if password:
                self.require_password(password)

    def command_line(self):
        return [program("postgres"), "-D", self.data, *(f"--{name}={value}" for name, value in self.settings.items())]

    def require_password(self, password):
        self.sql("ALTER ROLE postgres PASSWORD %s", password)
        self.password = password
        rules = self.data / "pg_hba.conf"
        rules.write_text(rules.read_text().replace("trust", "scram-sha-256"))
        self.restart()

    def promote(self):
        assert self.sql("SELECT pg_promote()") == [(True,)]


class PgBouncer(SqlServer):
    """In transaction mode, and handing each transaction to another connection. `settings` are PgBouncer's."""

    def __init__(self, postgres, **settings):
        super().__init__()
        self.password = postgres.password
        defaults = {"listen_addr": HOST, "listen_port": self.port, "unix_socket_dir": "", "auth_file": "users"}
        defaults |= {"auth_type": "scram-sha-256" if self.password else "trust", "server_login_retry": 1}
        defaults |= {"pool_mode": "transaction", "default_pool_size": 4, "server_round_robin": 1}
        lines = ["[databases]", f"* = host={HOST} port={postgres.port}", "[pgbouncer]"]
        lines += [f"{name} = {value}" for name, value in (defaults | settings).items()]
        with self.closing_on_failure():
            (self.folder / "pgbouncer.ini").write_text("\n".join(lines) + "\n")
            (self.folder / "users").write_text(f'"postgres" "{self.password or ""}"\n')
            self.give_to_user(self.folder)
            self.start()

    def command_line(self):
        return [program("pgbouncer"), "pgbouncer.ini"]
