"""How Semel and each of its peers is built, started and warmed up."""

import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import client
import features
import postgres
from load import Run, Work, measure
from machine import GATEWAY_CORE, LOAD_CORE
from process import Command, Process, VoidRun, free_port
from report import progress
from rig import SCRATCH, Rig

PEERS = Path(__file__).resolve().parent / "peers"
JIT_WARM_UP_TURNS = 8
# On a shared core, a gateway and its Redis would preempt each other at every command, which they do not where they
# are deployed. The batch policy stops that, and makes the peers markedly faster.
BATCH = ("chrt", "--batch", "0")
POSTGRES_TOOLS = ("initdb", "postgres", "pg_isready", "psql")


@dataclass(frozen=True)
class Contender:
    name: str
    title: str
    tools: tuple[str, ...]
    start: Callable[[Rig], None]
    measure: Callable[[Rig, Work, int, int], Run] = measure
    # Another contender, whose running rig this one uses.
    guest_of: str | None = None
    warm_up: Callable[[Rig], None] | None = None

    def missing_tools(self) -> list[str]:
        return [tool for tool in self.tools if not shutil.which(tool)]

    @contextmanager
    def running(self, programs: Path) -> Iterator[Rig]:
        with Rig(programs) as rig:
            rig.start_api()
            self.start(rig)
            if self.warm_up:
                self.warm_up(rig)
            yield rig


def start_semel(rig: Rig, policy: Command = ()) -> None:
    def ready() -> bool:
        try:
            client.get(rig.admin_port, "/readyz")
        except (OSError, VoidRun):
            return False
        return True

    command: Command = [
        *(*policy, rig.programs / "semel", "serve"),
        *("--upstream", f"http://127.0.0.1:{rig.api_port}"),
        *("--listen", f"127.0.0.1:{rig.port}"),
        *("--admin", f"127.0.0.1:{rig.admin_port}"),
        *("--store", rig.store_url or rig.directory / "store"),
    ]
    if rig.settings:
        (rig.directory / "semel.toml").write_text(rig.settings)
        command = [*command, "--config", rig.directory / "semel.toml"]
    rig.start("semel", command, rig.port).wait_until(ready)


def _start_semel_traced(rig: Rig) -> None:
    start_semel(rig, ("env", f"OTEL_EXPORTER_OTLP_ENDPOINT={rig.start_collector()}"))


def _start_semel_with(feature: Callable[[Rig], str], rig: Rig) -> None:
    rig.settings = feature(rig)
    start_semel(rig)


def _start_semel_on_redis(rig: Rig) -> None:
    rig.store_url = f"redis://127.0.0.1:{start_redis(rig)}"
    start_semel(rig, BATCH)


def _start_semel_on_postgres(rig: Rig) -> None:
    rig.store_url = postgres.start(rig)
    start_semel(rig)


def _start_bare(rig: Rig) -> None:
    rig.api_port = rig.port
    rig.start("bare", [rig.programs / "bench-api", str(rig.port)], rig.port)


def _measure_bare(rig: Rig, _: Work, seconds: int, connections: int) -> Run:
    """It has nothing to replay, and does the same for any request."""
    return measure(rig, "first", seconds, connections)


def _start_peer(rig: Rig, name: str, command: Command, port: int) -> Process:
    return rig.start(name, [*BATCH, *command], port)


def start_redis(rig: Rig, synced: bool = False) -> int:
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    if synced:
        command += ["--appendonly", "yes", "--appendfsync", "always"]
    rig.store = _start_peer(rig, "redis", command, port)
    return port


def _start_nginx(rig: Rig, template: str = "plain.conf", redis_port: int = 0) -> None:
    ports = {"port": rig.port, "api_port": rig.api_port, "redis_port": redis_port}
    values = {**ports, "lease_seconds": rig.lease_s, "sources": PEERS / "nginx"}
    settings = rig.directory / "nginx.conf"
    settings.write_text(
        re.sub(r"\$\{(\w+)}", lambda name: str(values[name[1]]), (PEERS / "nginx" / template).read_text())
    )
    _start_peer(rig, "nginx", ["nginx", "-p", rig.directory, "-c", settings, "-e", "stderr"], rig.port)


def _start_nginx_lua(rig: Rig, synced: bool = False) -> None:
    _start_nginx(rig, "lua.conf", start_redis(rig, synced))


def build_fiber() -> Path:
    return _build("fiber", ["go", "build", "-buildvcs=false", "-o", "peer", "."], "peer")


def _start_fiber(rig: Rig) -> None:
    program = build_fiber()
    addresses = {"listen": rig.port, "api": rig.api_port, "redis": start_redis(rig)}
    _start_peer(rig, "fiber", [program, *(f"-{name}=127.0.0.1:{port}" for name, port in addresses.items())], rig.port)


def _start_spring(rig: Rig) -> None:
    jar = _build("spring", ["mvn", "--batch-mode", "--quiet", "package"], "target/peer.jar")
    command: Command = [
        *("java", "-Xms512m", "-Xmx512m", "-jar", jar),
        f"--server.port={rig.port}",
        f"--api=http://127.0.0.1:{rig.api_port}",
        f"--lease-seconds={rig.lease_s}",
        f"--spring.data.redis.port={start_redis(rig)}",
    ]
    _start_peer(rig, "spring", command, rig.port)


def _warm_up_jvm(rig: Rig) -> None:
    progress("Warming up the JVM")
    for _ in range(JIT_WARM_UP_TURNS):
        # Few connections, because on one core the compiler gets no more time than any other busy thread.
        measure(rig, "first", seconds=6, connections=4)
        measure(rig, "replay", seconds=2, connections=4)
        measure(rig, "first", seconds=1)


def start_dbos(rig: Rig) -> None:
    install = ["npm", "install", "--engine-strict", "--no-package-lock", "--no-audit", "--no-fund"]
    script = _build("dbos", install, "node_modules").with_name("main.js")
    rig.store_url = postgres.start(rig)
    _start_peer(rig, "dbos", ["node", script, str(rig.port), str(rig.api_port), rig.store_url], rig.port)


def _build(peer: str, command: Command, product: str) -> Path:
    """Builds in a copy, to keep the sources clean, and only when they have changed."""
    sources, copy = PEERS / peer, SCRATCH / peer
    built = copy / product
    if not built.exists() or any(path.stat().st_mtime > built.stat().st_mtime for path in sources.rglob("*")):
        progress(f"Building the {peer} peer")
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(sources, copy)
        if subprocess.run(command, cwd=copy, stdout=sys.stderr).returncode != 0:
            raise VoidRun(f"the {peer} peer did not build")
    return built


def _pgbench(name: str, title: str, core: int) -> Contender:
    tools, measure_on_core = (*POSTGRES_TOOLS, "pgbench"), partial(postgres.measure_pgbench, core)
    return Contender(name, title, tools, _start_semel_on_postgres, measure_on_core, guest_of="semel-postgres")


CONTENDERS = {
    contender.name: contender
    for contender in [
        Contender("semel", "Semel", (), start_semel),
        Contender("semel-traced", "Semel, tracing every request", (), _start_semel_traced),
        Contender("semel-tls", "Semel, TLS", ("openssl",), partial(_start_semel_with, features.tls)),
        Contender(
            "semel-jwt",
            f"Semel, {features.CALLERS} JWT callers",
            ("openssl",),
            partial(_start_semel_with, features.tokens),
        ),
        Contender(
            "semel-routes", f"Semel, {features.ROUTES:,} routes", (), partial(_start_semel_with, features.routes)
        ),
        Contender("semel-redis", "Semel + Redis", ("redis-server", "redis-cli"), _start_semel_on_redis),
        Contender("semel-postgres", "Semel + PostgreSQL", POSTGRES_TOOLS, _start_semel_on_postgres),
        _pgbench("pgbench", "pgbench, on a core of its own", LOAD_CORE),
        _pgbench("pgbench-beside", "pgbench, in Semel's place", GATEWAY_CORE),
        Contender("nginx-lua", "nginx + Lua + Redis", ("nginx", "redis-server"), _start_nginx_lua),
        Contender(
            "nginx-lua-sync",
            "nginx + Lua + Redis, appendfsync always",
            ("nginx", "redis-server"),
            partial(_start_nginx_lua, synced=True),
        ),
        Contender("fiber", "Go Fiber + Redis", ("go", "redis-server"), _start_fiber),
        Contender(
            "spring",
            "Spring Boot + Redis",
            ("mvn", "javac", "java", "redis-server"),
            _start_spring,
            warm_up=_warm_up_jvm,
        ),
        Contender("bare", "The API alone, no gateway", (), _start_bare, _measure_bare),
        Contender("nginx", "Plain nginx, no idempotency", ("nginx",), _start_nginx),
    ]
}
