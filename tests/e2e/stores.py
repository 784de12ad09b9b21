"""Runs a test on several kinds of store. `--store KIND` runs all the marked tests on that kind, and no others."""

import pytest
from rig import new_key
from servers import VALKEY, Servers

MAIN = ("redis", "postgres")
# The same code as the main two, but for how it finds and talks to its server.
VARIANTS = ("sentinel", "cluster", "pgbouncer", "valkey")
KINDS = ("embedded", *MAIN, *VARIANTS)
# Each takes many processes, so one worker runs all its tests.
GROUPED = ("sentinel", "cluster")


def pytest_addoption(parser):
    parser.addoption("--store", action="append", choices=KINDS, help=__doc__.partition(". ")[2])


def pytest_configure(config):
    for marker in (
        "every_store: runs on the embedded store, Redis and PostgreSQL",
        "shared_store: runs on Redis and PostgreSQL",
        "every_variant: with one of those two, also runs on Sentinel, Cluster, PgBouncer and Valkey",
        "on_stores(*kinds): runs on just these",
    ):
        config.addinivalue_line("markers", marker)


def kinds_for(test, chosen):
    marker = test.get_closest_marker
    if marker("on_stores"):
        kinds = marker("on_stores").args
    elif marker("every_store") or marker("shared_store"):
        kinds = ("embedded", *MAIN) if marker("every_store") else MAIN
        kinds += VARIANTS if chosen or marker("every_variant") else ()
    else:
        kinds = ()
    return [kind for kind in kinds if not chosen or kind in chosen]


def marks_of(kind):
    if kind == "valkey" and not VALKEY:
        return [pytest.mark.skip(reason="no valkey-server; `./dev test --all` installs it, with micromamba")]
    return [pytest.mark.xdist_group(kind)] if kind in GROUPED else []


def pytest_generate_tests(metafunc):
    if kinds := kinds_for(metafunc.definition, metafunc.config.option.store):
        metafunc.parametrize("store_kind", [pytest.param(kind, marks=marks_of(kind)) for kind in kinds])


def pytest_collection_modifyitems(config, items):
    if chosen := config.option.store:
        config.hook.pytest_deselected(items=[item for item in items if not kinds_for(item, chosen)])
        items[:] = [item for item in items if kinds_for(item, chosen)]


def start_server(servers, kind):
    match kind:
        case "redis":
            return servers.redis()
        case "valkey":
            return servers.redis(program=VALKEY)
        case "sentinel":
            return servers.sentinel()
        case "cluster":
            return servers.cluster()
        case "postgres":
            return servers.postgres()
        case "pgbouncer":
            return servers.pgbouncer(servers.postgres())


class Store:
    """Where the gateways of one test keep their keys: each in its own directory, or all in a namespace on `server`."""

    def __init__(self, server):
        self.server, self.namespace = server, f"test-{new_key()}"

    def options(self, given):
        """Those for a `Semel`. A test's own come first."""
        if not self.server:
            return given
        return {"store": self.server.url} | given | {"env": {"SEMEL_NAMESPACE": self.namespace} | given.get("env", {})}

    def stored_bytes(self, semel):
        return self.server.stored_bytes(self.namespace) if self.server else semel.stored_bytes()


@pytest.fixture(scope="session")
def shared_server():
    """This worker's server of a kind. A test that harms its server starts its own, with `servers`."""
    started = {"embedded": None}
    with Servers() as servers:

        def server_of(kind):
            if kind not in started:
                started[kind] = start_server(servers, kind)
            return started[kind]

        yield server_of


@pytest.fixture(autouse=True)
def store_kind():
    return "embedded"


@pytest.fixture
def store(store_kind, shared_server):
    return Store(shared_server(store_kind))
