import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from rig import Semel, new_key
from scripted_api import Api
from servers import Servers
from services import Service


@pytest.fixture
def apis():
    """Every API of this test."""
    servers = []
    yield servers
    for server in servers:
        server.stop()
    assert [error for server in servers for error in server.errors] == []


@pytest.fixture
def start_api(apis):
    def start_one(**options):
        apis.append(Api(**options))
        return apis[-1]

    return start_one


@pytest.fixture
def api(start_api):
    return start_api()


@pytest.fixture
def servers():
    """Starts store servers for this test alone, as in `servers.redis()`. They end after its gateways."""
    with Servers() as started:
        yield started


@pytest.fixture
def prepare(api, apis, servers, store, tmp_path):
    """Make a Semel in front of `api`, with the given settings. It has to stop cleanly when the test ends."""
    made = []
    with contextlib.ExitStack() as endings:

        def prepare_one(config="", **options):
            made.append(Semel(tmp_path / str(len(made)), config, **store.options({"upstream": api.url} | options)))
            endings.callback(made[-1].finish)
            return made[-1]

        yield prepare_one
        for server in apis:
            server.gate.set()


@pytest.fixture
def start(prepare):
    return lambda config="", **options: prepare(config, **options).start()


@pytest.fixture
def start_service(api, servers, store, tmp_path):
    """Start a service that guards itself. It too has to stop cleanly when the test ends."""
    with contextlib.ExitStack() as endings:

        def start_one(adapter, **settings):
            options = store.options({"upstream": api.url, "adapter": adapter} | settings)
            service = Service(tmp_path / new_key(), **options)
            endings.callback(service.finish)
            return service.start()

        yield start_one
        api.gate.set()


@pytest.fixture
def semel(start):
    return start()


@pytest.fixture
def key():
    return new_key()


@pytest.fixture
def pool():
    executor = ThreadPoolExecutor(200)
    yield executor
    executor.shutdown(wait=False)
