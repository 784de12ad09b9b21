"""The example that consumes RabbitMQ."""

import pika
from brokers import on_brokers
from rig import BINARY, until
from services import Service


class Consumer(Service):
    def __init__(self, folder, *arguments):
        super().__init__(folder)
        self.program, self.arguments = BINARY.with_name("library-consumer"), arguments

    def words(self):
        return self.arguments


@on_brokers("rabbitmq")
def test_each_order_is_shipped_once(broker, queue, servers, tmp_path):
    orders = [("1", '{"lamps":2}'), ("2", '{"desks":1}')]
    unfit = [("1", '{"lamps":3}'), (None, '{"chairs":1}'), ("3", "")]
    aside = f"{queue}-aside"
    with broker.channel() as channel:
        channel.queue_declare(aside)
        channel.queue_declare(queue, arguments={"x-dead-letter-exchange": "", "x-dead-letter-routing-key": aside})

    def publish(messages):
        with broker.channel() as channel:
            channel.confirm_delivery()
            for key, body in messages:
                channel.basic_publish("", queue, body, pika.BasicProperties(message_id=key))

    redis = servers.redis()
    redis.stop()
    consumer = Consumer(tmp_path / "consumer", broker.url, queue, redis.url)
    consumer.launch()
    try:
        publish(orders)
        consumer.logged("put back")
        assert "shipped" not in consumer.log
        redis.start()
        until(lambda: consumer.log.count("shipped") == len(orders))
        publish(orders * 2 + unfit)
        until(lambda: broker.waiting(aside) >= len(unfit))
    finally:
        consumer.kill()
    assert sorted(line for line in consumer.lines if "shipped" in line) == sorted(
        f"shipped {body}\n" for _, body in orders
    )
    assert (broker.waiting(queue), broker.waiting(aside)) == (0, len(unfit))
