"""Lends the tests' brokers to the benchmark: answers each line of input, a queue's name, with its URL."""

import io
import sys

from servers.kafka import Kafka
from servers.rabbitmq import RabbitMq

with {"kafka": Kafka, "rabbitmq": RabbitMq}[sys.argv[1]]() as broker:
    for name in sys.stdin:
        print(broker.url_for(name.strip()), flush=True)
    sys.stdout = io.StringIO()  # A server prints its log as it ends, and nobody is reading any more.
