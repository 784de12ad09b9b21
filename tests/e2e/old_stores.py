"""What the writer of tests/fixtures and their test share: how a store is saved and loaded, and a gateway for it."""

import lzma
import re
import subprocess
from pathlib import Path

from rig import Semel
from servers.postgres import program

from jobs import SECRET

FIXTURES = Path(__file__).parents[1] / "fixtures"
FILES = {"embedded": "embedded.tar.xz", "redis": "redis.txt.xz", "postgres": "postgres.sql.xz"}
# See redirect.cpp.
API = "http://127.0.0.1:1"
JOB_KINDS = ("embedded", "postgres")


def prepare_gateway(folder, fixtures, kind, server, api):
    names = ["semel.toml", "jobs.toml"] if kind in JOB_KINDS else ["semel.toml"]
    settings = "".join((fixtures / name).read_text() for name in names)
    semel = Semel(folder, settings, **{"store": server.url} if server else {})
    redirect = folder / "redirect.so"
    subprocess.run(["g++", "-shared", "-fPIC", "-o", redirect, FIXTURES / "redirect.cpp"], check=True)
    semel.env |= {"LD_PRELOAD": str(redirect), "API_PORT": str(api.port), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    # The embedded store has a secret of its own.
    semel.env |= SECRET if server else {}
    return semel


def redis_lines(server):
    """A line for each command, with its arguments in hex. Unlike an RDB file, any server can read it."""
    for key in sorted(server.command("KEYS", "*", text=False)):
        if server.command("TYPE", key) == "set":
            words = [b"SADD", key, *sorted(server.command("SMEMBERS", key, text=False))]
        else:
            expiry = b"%d" % server.command("PEXPIRETIME", key)
            words = [b"SET", key, server.command("GET", key, text=False), b"PXAT", expiry]
        yield " ".join(word.hex() for word in words) + "\n"


def save(fixtures, kind, server, semel):
    if kind == "embedded":
        owner = ["--owner=0", "--group=0", "--numeric-owner"]
        data = subprocess.check_output(["tar", "-cC", semel.store, "--exclude=LOG*", *owner, "."])
    elif kind == "redis":
        data = "".join(redis_lines(server)).encode()
    else:
        data = subprocess.check_output([program("pg_dump"), "--no-owner", "--no-privileges", server.url])
        # Only the latest releases of psql know these two commands.
        data = re.sub(rb"(?m)^\\(un)?restrict .*\n", b"", data)
    (fixtures / FILES[kind]).write_bytes(lzma.compress(data))


def load(fixtures, kind, server, semel):
    data = lzma.decompress((fixtures / FILES[kind]).read_bytes())
    if kind == "embedded":
        semel.store.mkdir()
        subprocess.run(["tar", "-xC", semel.store], input=data, check=True)
    elif kind == "redis":
        for line in data.decode().splitlines():
            server.command(*map(bytes.fromhex, line.split()))
    else:
        subprocess.run([program("psql"), "-qXv", "ON_ERROR_STOP=1", server.url], input=data, check=True)
