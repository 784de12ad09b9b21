"""Fixtures for tests of `queue`."""

import pytest
from rig import BINARY, new_key
from servers import Servers
from servers.kafka import KAFKA, Kafka, MockKafka
from servers.rabbitmq import RabbitMq

NOT_WITH_TSAN = pytest.mark.skipif(
    BINARY.parent.name == "thread", reason="ThreadSanitizer cannot follow the C11 threads of librdkafka"
)
NEEDS_KAFKA = pytest.mark.skipif(not KAFKA, reason="no Kafka; `./dev test --all` fetches it, with Java and Maven")
# A real broker is slow to start, so one worker runs all its tests.
MARKS = {
    "store": [],
    "rabbitmq": [pytest.mark.xdist_group("rabbitmq")],
    "mock-kafka": [NOT_WITH_TSAN],
    "kafka": [pytest.mark.xdist_group("kafka"), NEEDS_KAFKA, NOT_WITH_TSAN],
}


def pytest_addoption(parser):
    parser.addoption("--sagas", type=int, default=200, help="how many sagas each test in test_saga_kills.py runs")


def on_brokers(*kinds):
    """Runs a test with each of these as its `broker`, or with every broker."""
    chosen = [pytest.param(kind, marks=MARKS[kind]) for kind in kinds or ("rabbitmq", "mock-kafka", "kafka")]
    return pytest.mark.parametrize("broker", chosen, indirect=True)


@pytest.fixture(scope="session")
def real_broker():
    started = {}
    with Servers() as servers:

        def broker_of(kind):
            if kind not in started:
                started[kind] = servers.enter_context(kind())
            # A test that failed may have left it down.
            return started[kind] if started[kind].process else started[kind].start()

        yield broker_of


@pytest.fixture
def broker(request, real_broker, servers):
    """None where the store itself is the queue."""
    if request.param == "mock-kafka":
        return servers.enter_context(MockKafka())
    return None if request.param == "store" else real_broker(Kafka if request.param == "kafka" else RabbitMq)


@pytest.fixture
def queue():
    return f"test-{new_key()}"
