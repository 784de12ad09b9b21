"""Jobs that travel through RabbitMQ and Kafka."""

import functools
import hashlib
import time
from urllib.parse import quote

import pytest
from brokers import on_brokers
from rig import free_port, new_key, run, until
from servers import certificate, kafka, rabbitmq
from wire import HOST

from jobs import ASYNC, SECRET, STEPS, outcome, page, paths, saga, script, start_worker

DOWN, BACK, REFUSED = "the broker is unavailable", "the broker is available again", "cannot be used as it is set up"
# With it, a test cannot pass because a message was published again.
LONG_LEASE = ASYNC + 'lease = "1h"\n'
SHORT_LEASE = ASYNC + 'lease = "1s"\n'
APART = "[jobs]\nin_gateway = false\n"
TRACE = "0af7651916cd43dd8448eb211c80319c"
on_postgres = pytest.mark.on_stores("postgres")


def through(url, rest=LONG_LEASE):
    return f'queue = "{url}"\n{rest}'


def id_of(accepted):
    return accepted.headers["Location"].rpartition("/")[2].encode()


def completes(semel, *accepted):
    return all(outcome(semel, each)["status"] == "completed" for each in accepted or [semel.post(new_key())])


def post_many(semel, count):
    return [semel.post(new_key()) for _ in range(count)]


@on_postgres
@on_brokers()
def test_a_message_waits_in_the_broker_for_a_worker(broker, queue, start, prepare, api, key):
    config = through(broker.url_for(queue), APART + saga(api, lease="1h"))
    gateway = start(config, env=SECRET)
    accepted = gateway.post(key, headers={"traceparent": f"00-{TRACE}-b7ad6b7169203331-01"})
    [(body, headers)] = until(lambda: broker.messages(queue))
    assert (body, headers["Idempotency-Key"]) == (id_of(accepted), key)
    assert headers["traceparent"].startswith(f"00-{TRACE}-")
    assert page(gateway, accepted)["status"] == "started"

    worker = start_worker(prepare, config)
    assert completes(gateway, accepted)
    assert paths(api) == list(STEPS)
    worker.stop()
    assert broker.waiting(queue) == 0
    assert "broker" not in gateway.log + worker.log


@on_brokers()
def test_duplicate_and_late_messages_do_nothing(broker, queue, start, api):
    semel = start(through(broker.url_for(queue), saga(api, lease="1h")))
    ended = semel.post(new_key())
    assert completes(semel, ended)
    script(api, reserve=[(429, None, {"Retry-After": "3600"}), lambda call: (api.wait(), call.reply())])
    resting = semel.post(new_key())
    until(lambda: api.runs == 4)
    running = semel.post(new_key())
    until(lambda: api.runs == 5)

    broker.put(queue, *[id_of(running), id_of(resting), id_of(ended)] * 5, b"0" * len(id_of(ended)))
    semel.logged("an operation that is not in the store")
    until(lambda: broker.waiting(queue) == 0)
    api.gate.set()
    assert completes(semel, running)
    assert paths(api) == [*STEPS, "reserve", *STEPS]


@on_brokers()
def test_unreadable_messages_are_set_aside(broker, queue, start):
    semel = start(through(broker.url_for(queue)))
    assert completes(semel)
    bodies = [b"", b"\x00\xff private", b"abcd", b"x" * 200_000]
    broker.put(queue, *bodies, b"y" * 300_000, headers={"From": "elsewhere", "Long": "z" * 5000})
    assert completes(semel)

    aside = until(lambda: len(found := broker.messages(f"{queue}.unreadable")) >= 5 and found)
    assert {body for body, _ in aside} == {*bodies, b"y" * 256 * 1024}
    assert all(headers == {"From": "elsewhere"} for _, headers in aside)
    until(lambda: broker.waiting(queue) == 0)
    assert semel.log.count("unreadable, and is set aside") == 1
    assert "private" not in semel.log


@on_brokers("rabbitmq", "kafka")
def test_a_lost_message_is_published_again(broker, queue, start, api):
    semel = start(through(broker.url_for(queue), APART + SHORT_LEASE))
    accepted = semel.post(new_key())
    until(lambda: broker.messages(queue))
    semel.stop()
    broker.lose_messages(queue)
    assert broker.waiting(queue) == 0

    semel.config.write_text(through(broker.url_for(queue), SHORT_LEASE))
    assert completes(semel.start(), accepted)
    assert api.runs == 1


@on_brokers()
def test_a_slow_job_holds_up_no_other(broker, queue, start, api):
    semel = start(through(broker.url_for(queue), "[jobs]\nconcurrency = 2\n" + LONG_LEASE))
    script(api, payments=[lambda call: (api.wait(), call.reply())])
    slow = semel.post(new_key())
    until(lambda: api.runs == 1)
    assert completes(semel, *post_many(semel, 60))
    until(lambda: broker.waiting(queue) == 0)
    assert page(semel, slow)["status"] == "running"


@pytest.fixture
def full_worker(broker, queue, start, prepare, api):
    """A gateway, a worker whose only place is taken, and the jobs that wait behind it."""
    config = through(broker.url_for(queue), APART + "concurrency = 1\n" + LONG_LEASE)
    gateway, worker = start(config, env=SECRET), start_worker(prepare, config)
    script(api, payments=[lambda call: (api.wait(), call.reply())])
    gateway.post(new_key())
    until(lambda: api.runs == 1)
    behind = post_many(gateway, 40)
    until(lambda: broker.waiting(queue) in (39, 40))
    return gateway, worker, behind


@on_postgres
@on_brokers()
def test_a_full_worker_shares_its_messages_and_goes_on_later(broker, full_worker, prepare, api):
    gateway, _, behind = full_worker
    start_worker(prepare, gateway.config.read_text())
    until(lambda: api.runs > 1)
    api.gate.set()
    assert completes(gateway, *behind)
    assert api.runs == 41


@on_postgres
@on_brokers()
def test_what_a_killed_worker_had_fetched_goes_to_another(broker, full_worker, prepare, api):
    gateway, worker, behind = full_worker
    worker.kill()
    start_worker(prepare, gateway.config.read_text())
    assert completes(gateway, *behind)
    assert api.runs == 41


@on_brokers()
def test_an_outage_delays_work_and_is_logged_once(broker, queue, start, api):
    config = through(broker.url_for(queue), ASYNC + 'lease = "3s"\n')
    earlier = start(config)
    assert completes(earlier)
    broker.kill()
    later = start(through(broker.url_for(queue + "-later")))
    accepted = {semel: post_many(semel, 5) for semel in (earlier, later)}
    for semel in accepted:
        semel.logged(DOWN)
    assert api.runs == 1

    broker.start()
    for semel, jobs in accepted.items():
        assert completes(semel, *jobs)
        semel.logged(BACK)
        assert (semel.log.count(DOWN), semel.log.count(BACK), semel.log.count(REFUSED)) == (1, 1, 0)
    assert api.runs == 11


@on_brokers()
def test_it_stops_while_the_broker_hangs(broker, queue, start):
    semel = start(through(broker.url_for(queue)))
    assert completes(semel)
    with broker.paused():
        assert semel.post(new_key()).status == 202
        semel.stop()
        semel.start().stop()


@on_brokers()
def test_each_namespace_has_its_own_queue(broker, queue, start):
    for space, name in {queue: queue, f"{queue}/é": f"{queue}----"}.items():
        semel = start(f'namespace = "{space}"\n' + through(broker.url, APART + LONG_LEASE))
        accepted = semel.post(new_key())
        digest = hashlib.sha256(space.encode()).hexdigest()[:8] if space != name else ""
        found = until(functools.partial(broker.messages, f"semel-jobs-{name}{digest}"))
        assert [body for body, _ in found] == [id_of(accepted)]


@on_brokers("rabbitmq", "kafka")
def test_a_deleted_queue_is_made_again(broker, queue, start):
    semel = start(through(broker.url_for(queue), SHORT_LEASE))
    assert completes(semel)
    broker.delete(queue)
    assert completes(semel)


@on_brokers("rabbitmq")
def test_a_message_that_no_queue_took_is_not_taken_as_published(broker, queue, start):
    semel = start(through(broker.url_for(queue), APART + LONG_LEASE))
    semel.post(new_key())
    until(lambda: broker.messages(queue))
    broker.delete(queue)
    accepted = semel.post(new_key())
    assert until(lambda: broker.messages(queue))[0][0] == id_of(accepted)
    with broker.channel() as channel:
        channel.queue_declare(queue, durable=True)  # It is refused if the queue is not durable.


@on_brokers("rabbitmq")
def test_a_full_queue_delays_work(broker, queue, start):
    with broker.channel() as channel:
        channel.queue_declare(queue, durable=True, arguments={"x-max-length": 1, "x-overflow": "reject-publish"})
    semel = start(through(broker.url_for(queue), APART + LONG_LEASE))
    _, second = semel.post(new_key()), until(lambda: broker.waiting(queue)) and semel.post(new_key())
    semel.logged("rejects messages")
    broker.lose_messages(queue)
    semel.logged(BACK)
    assert broker.messages(queue)[0][0] == id_of(second)


@on_brokers("rabbitmq")
def test_a_blocked_connection_goes_on_when_the_alarm_ends(broker, queue, start):
    semel = start(through(broker.url_for(queue)))
    assert completes(semel)
    broker.control("set_vm_memory_high_watermark", "0")
    try:
        accepted = []
        until(lambda: accepted.append(semel.post(new_key())) or "it blocks publishers: low on memory" in semel.log)
    finally:
        broker.control("set_vm_memory_high_watermark", "0.4")
    assert completes(semel, *accepted)
    semel.logged(BACK)


@on_brokers("rabbitmq")
def test_heartbeats_find_a_silent_broker(broker, queue, servers, start):
    link = servers.proxy(broker)
    semel = start(through(f"{link.url}/?queue={queue}&heartbeat=1", SHORT_LEASE))
    assert completes(semel)
    link.black_hole()
    until(lambda: b"\x08\0\0\0\0\0\0\xce" in link.held)
    assert "did not answer in time" in semel.logged(DOWN)
    link.heal()
    assert completes(semel)


@on_brokers("rabbitmq")
def test_a_quorum_queue_needs_no_right_to_create(broker, queue, start):
    semel = start(through(f"amqp://modest:{rabbitmq.PASSWORD}@{broker.address}/?queue={queue}"))
    assert f"access to queue '{queue}'" in semel.logged(REFUSED)
    with broker.channel() as channel:
        channel.queue_declare(queue, durable=True, arguments={"x-queue-type": "quorum"})
    assert completes(semel)


@on_brokers("rabbitmq")
@pytest.mark.parametrize(
    ("url", "vhost", "name"),
    [
        ("amqp://{at}", "/", "semel-jobs"),
        ("amqp://{at}/%2F", "/", "semel-jobs"),
        ("amqp://{at}//", "/", "semel-jobs"),
        ("amqp://guest:guest@{at}/", "/", "semel-jobs"),
        ("amqp://{nobody},{at}", "/", "semel-jobs"),
        ("amqp://{at}/orders", "/", "orders"),
        ("amqp://{at}/%2f/orders", "/", "orders"),
        ("amqp://semel:{password}@{at}/shop", "shop", "semel-jobs"),
        ("amqp://semel:{escaped}@{at}/shop?queue=orders", "shop", "orders"),
        ("amqps://semel:{password}@{tls}?ca={ca}", "/", "semel-jobs"),
    ],
)
def test_ways_to_name_a_rabbitmq_queue(broker, start, url, vhost, name):
    semel = start(through(rabbitmq_url(broker, url), APART + LONG_LEASE))
    accepted = semel.post(new_key())
    until(lambda: id_of(accepted) in dict(broker.messages(name, vhost)))
    if url == "amqp://{at}/orders":
        semel.logged("has no virtual host orders")
    assert "hush" not in semel.log


def rabbitmq_url(broker, url):
    passwords = {"password": rabbitmq.PASSWORD, "escaped": quote(rabbitmq.PASSWORD, safe="")}
    places = {"at": broker.address, "tls": f"{HOST}:{broker.tls_port}", "nobody": f"{HOST}:{free_port()}"}
    return url.format(ca=broker.cert, other_ca=certificate("DNS:other")[0], port=broker.tls_port, **passwords, **places)


@on_brokers("rabbitmq")
@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("amqp://semel:hush-wrong@{at}", "Login was refused"),
        ("amqp://{at}/shop", "access to vhost 'shop' refused"),
        ("amqp://{at}/nowhere?queue=orders", "vhost nowhere not found"),
        ("amqps://semel:{password}@{tls}", "certificate verify failed"),
        ("amqps://semel:{password}@{tls}?ca={other_ca}", "certificate verify failed"),
        ("amqps://semel:{password}@localhost:{port}?ca={ca}", "hostname mismatch"),
    ],
)
def test_rabbitmq_refusals_are_explained(broker, start, api, url, cause):
    semel = start(through(rabbitmq_url(broker, url)))
    assert semel.post(new_key()).status == 202
    assert cause in semel.logged(REFUSED)
    semel.stop()
    assert (semel.log.count(REFUSED), api.runs) == (1, 0)
    assert "hush" not in semel.log


@on_brokers("rabbitmq")
def test_a_tls_port_without_amqps_is_explained(broker, start):
    assert "write amqps://" in start(through(rabbitmq_url(broker, "amqp://{tls}"))).logged(DOWN)


def kafka_url(broker, queue, url):
    places = {"sasl": f"{HOST}:{broker.sasl_port}/{queue}", "mutual": f"{HOST}:{broker.mutual_port}/{queue}"}
    places["by_name"] = f"localhost:{broker.sasl_port}/{queue}"
    return url.format(password=kafka.PASSWORD, ca=broker.cert, key=broker.key, **places)


@on_brokers("kafka")
@pytest.mark.parametrize(
    "url",
    ["kafkas://semel:{password}@{sasl}?ca={ca}", "kafkas://{mutual}?ca={ca}&cert={ca}&key={key}"],
)
def test_ways_to_log_in_to_kafka(broker, queue, start, url):
    semel = start(through(kafka_url(broker, queue, url)))
    assert completes(semel)
    assert "hush" not in semel.log


@on_brokers("kafka")
@pytest.mark.parametrize("bits", [256, 512])
def test_scram_works_or_the_log_blames_the_library(broker, queue, start, bits):
    url = kafka_url(broker, queue, "kafkas://semel:{password}@{sasl}?ca={ca}")
    semel = start(through(f"{url}&sasl=scram-sha-{bits}"))
    if kafka.LIBRARY_VERSION >= 0x02060100:
        assert completes(semel)
    else:
        line = semel.logged(REFUSED)
        assert f"mechanism SCRAM-SHA-{bits}" in line
        assert "librdkafka 2.6.1 or later" in line


@on_brokers("kafka")
@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("kafkas://semel:hush-wrong@{sasl}?ca={ca}", "Invalid username or password"),
        ("kafkas://stranger:{password}@{sasl}?ca={ca}", "Topic authorization failed"),
        ("kafkas://semel:{password}@{sasl}", "certificate verify failed"),
        ("kafkas://semel:{password}@{by_name}?ca={ca}", "certificate verify failed"),
    ],
)
def test_kafka_refusals_are_explained(broker, queue, start, api, url, cause):
    semel = start(through(kafka_url(broker, queue, url)))
    assert semel.post(new_key()).status == 202
    assert cause in semel.logged(REFUSED)
    semel.stop()
    assert (semel.log.count(REFUSED), api.runs) == (1, 0)
    assert "hush" not in semel.log


@on_brokers("kafka")
def test_a_topic_that_cannot_be_created_is_named(broker, queue, start):
    # Kafka refuses a name that differs from another only by a dot for an underscore.
    first = start(through(broker.url_for(f"{queue}_x")))
    assert completes(first)
    first.stop()
    semel = start(through(broker.url_for(f"{queue}.x")))
    accepted = semel.post(new_key())
    assert f"the topic {queue}.x does not exist, and Semel could not create it" in semel.logged(REFUSED)
    broker.delete(f"{queue}_x")
    assert completes(semel, accepted)


@on_brokers("mock-kafka")
def test_a_group_without_a_coordinator_is_named(broker, queue, start):
    broker.have_no_coordinator()
    semel = start(through(f"{broker.url}/{queue}?group={queue}&session_timeout=1"))
    assert f"the consumer group {queue} does not admit this worker" in semel.logged(DOWN)


@on_brokers("mock-kafka")
def test_an_outage_does_not_count_against_the_group(broker, queue, start):
    broker.have_no_coordinator()
    semel = start(through(f"{broker.url}/{queue}?group={queue}&session_timeout=1"))
    time.sleep(2)  # Uses up some of the 13 s that the group is given.
    broker.kill()
    semel.logged(DOWN)
    back_at = time.monotonic()
    broker.start()
    semel.logged("does not admit this worker")
    assert time.monotonic() - back_at > 12


@on_brokers("kafka")
def test_namespaces_can_share_a_topic(broker, queue, start):
    both = [start(f'namespace = "{space}"\n' + through(f"{broker.url}/{queue}")) for space in ("one", "two")]
    for semel in both:
        assert completes(semel, *post_many(semel, 20))


@pytest.mark.parametrize(
    ("url", "mistake"),
    [
        ("rabbit://me:hush@host", "begins with amqp://, amqps://, kafka:// or kafkas://"),
        ("host:9092", "begins with amqp://"),
        ("amqp://", "names no host"),
        ("amqp://me:hush", "expected a host"),
        ("kafka://me:hush@host:99999/orders", "expected a host"),
        ("amqp://hush@host", "user:password@host"),
        ("amqp://me:hush%zz@host", "Write %25"),
        ("amqp://me:hush%00@host", "%00"),
        ("amqp://host/v/a?queue=b", "names the queue twice"),
        ("amqp://host?queue=amq.jobs", "amq."),
        ("amqp://host?heartbeat=0", "from 1 to 300"),
        ("amqp://host?password=hush", "There are queue, heartbeat, ca, cert and key"),
        ("amqp://host?ca=ca.pem", "Begin the URL with amqps"),
        ("kafkas://me:hush@host?ca=missing.pem", "cannot use missing.pem"),
        ("kafkas://host?cert=cert.pem", "cert and key go together"),
        ("kafka://host/two words", "letters, digits"),
        ("kafka://host/a/b", "letters, digits"),
        ("kafka://me:hush@host?sasl=kerberos", "plain, scram-sha-256 or scram-sha-512"),
        ("kafka://host?sasl=plain", "needs a login"),
    ],
)
def test_check_names_mistakes_in_the_url(tmp_path, url, mistake):
    (tmp_path / "semel.toml").write_text(through(url))
    result = run(tmp_path, "check", "semel.toml")
    assert result.returncode == 1
    assert "semel.toml:1" in result.stderr
    assert mistake in result.stderr
    assert "hush" not in result.stderr
