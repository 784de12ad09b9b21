"""A real Kafka broker and librdkafka's mock cluster, and what tests do to their topics."""

import contextlib
import ctypes
import os
import subprocess

from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition, libversion
from confluent_kafka.admin import AdminClient
from wire import HOST, PATIENCE

from .process import Resource, Server, certificate

# A folder with the jars of kafka-pom.xml.
KAFKA = os.environ.get("SEMEL_KAFKA")
LIBRARY_VERSION = libversion()[1]
PASSWORD = "hush/hush@1"


class Topics:
    """A subclass gives `address` and `session_timeout`. Each topic has a consumer group of the same name."""

    def url_for(self, name):
        return f"kafka://{self.address}/{name}?group={name}&session_timeout={self.session_timeout}"

    @property
    def url(self):
        return f"kafka://{self.address}"

    def client_settings(self):
        return {"bootstrap.servers": self.address, "log_level": 0, "fetch.wait.max.ms": 10}

    @contextlib.contextmanager
    def consumer(self, name):
        """One that is not in the group, and where each of the topic's partitions ends."""
        settings = self.client_settings() | {"group.id": name, "enable.auto.commit": False}
        with contextlib.closing(Consumer(settings)) as consumer:
            ends = []
            for number in consumer.list_topics(name, PATIENCE).topics[name].partitions:
                with contextlib.suppress(KafkaException):  # It is being created.
                    end = consumer.get_watermark_offsets(TopicPartition(name, number), PATIENCE)[1]
                    ends.append(TopicPartition(name, number, end))
            yield consumer, [each for each in ends if each.offset > 0]

    def put(self, name, *bodies, headers=None):
        producer, errors = Producer(self.client_settings()), []
        for body in bodies:
            producer.produce(name, body, headers=headers, on_delivery=lambda error, _: errors.append(error))
        producer.flush(PATIENCE)
        assert errors == [None] * len(bodies)

    def messages(self, name):
        """The bodies and headers of all that it has been sent."""
        with self.consumer(name) as (consumer, ends):
            if not ends:
                return []
            consumer.assign([TopicPartition(name, end.partition, 0) for end in ends])
            found = consumer.consume(sum(end.offset for end in ends), PATIENCE)
            return [(each.value() or b"", {key: text.decode() for key, text in each.headers() or []}) for each in found]

    def waiting(self, name):
        """How many are past the committed offsets."""
        with self.consumer(name) as (consumer, ends):
            committed = ends and consumer.committed([TopicPartition(name, end.partition) for end in ends], PATIENCE)
            return sum(end.offset for end in ends) - sum(max(each.offset, 0) for each in committed)

    def lose_messages(self, name):
        with self.consumer(name) as (consumer, ends):
            consumer.commit(offsets=ends, asynchronous=False)


class MockKafka(Topics, Resource):
    """It speaks the protocol on a real port, from a thread of this process. Its topics outlast `kill`."""

    session_timeout = 4

    def __init__(self):
        super().__init__()
        self.library = ctypes.CDLL("librdkafka.so.1")
        settings = self.call("conf_new")
        self.call("conf_set", settings, b"log_level", b"0", None, ctypes.c_size_t(0))
        client = self.call("new", 0, settings, None, ctypes.c_size_t(0))
        self.callback(self.call, "destroy", client)
        self.cluster = self.call("mock_cluster_new", client, 1)
        self.callback(self.call, "mock_cluster_destroy", self.cluster)
        self.address = ctypes.string_at(self.call("mock_cluster_bootstraps", self.cluster)).decode()

    def call(self, name, *arguments):
        function = self.library["rd_kafka_" + name]
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*arguments))

    def kill(self):
        self.call("mock_broker_set_down", self.cluster, 1)

    def start(self):
        self.call("mock_broker_set_up", self.cluster, 1)

    def have_no_coordinator(self):
        find_coordinator, not_available, times = 10, 15, 100_000
        errors = (ctypes.c_int * times)(*[not_available] * times)
        self.call("mock_push_request_errors_array", self.cluster, find_coordinator, ctypes.c_size_t(times), errors)

    @contextlib.contextmanager
    def paused(self):
        self.call("mock_broker_set_rtt", self.cluster, 1, 3_600_000)
        yield
        self.call("mock_broker_set_rtt", self.cluster, 1, 0)


class Kafka(Topics, Server):
    """One node in KRaft mode. `sasl_port` is TLS with logins, and `mutual_port` wants the client's certificate.

    `semel` may do anything, and `stranger` nothing.
    """

    patience = 120
    session_timeout = 2

    def __init__(self):
        super().__init__()
        self.sasl_port, self.mutual_port = self.new_port(), self.new_port()
        self.cert, self.key = certificate(f"IP:{HOST}")
        with self.closing_on_failure():
            (self.folder / "identity.pem").write_text(self.key.read_text() + self.cert.read_text())
            lines = [f"{name}={value}\n" for name, value in self.settings().items()]
            (self.folder / "server.properties").write_text("".join(lines))
            words = ["format", "--cluster-id=c2VtZWwtdGVzdC1rYWZrYQ", "--config=server.properties"]
            words += [f"--add-scram=SCRAM-SHA-{bits}=[name=semel,password={PASSWORD}]" for bits in (256, 512)]
            done = subprocess.run(self.java("kafka.tools.StorageTool", *words), cwd=self.folder, capture_output=True)
            assert done.returncode == 0, done
            self.start()

    def settings(self):
        ports = {
            "PLAINTEXT": self.port,
            "SASL_SSL": self.sasl_port,
            "SSL": self.mutual_port,
            "CONTROLLER": self.new_port(),
        }
        listeners = ",".join(f"{name}://{HOST}:{port}" for name, port in ports.items())
        modules = "org.apache.kafka.common.security"
        scram = f"{modules}.scram.ScramLoginModule required;"
        plain = f'{modules}.plain.PlainLoginModule required user_semel="{PASSWORD}" user_stranger="{PASSWORD}";'
        return {
            "process.roles": "broker,controller",
            "node.id": 1,
            "log.dirs": self.folder / "data",
            "listeners": listeners,
            "advertised.listeners": listeners,
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL,CONTROLLER:PLAINTEXT",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{HOST}:{ports['CONTROLLER']}",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.folder / "identity.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.cert,
            "listener.name.ssl.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": plain,
            "listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config": scram,
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": scram,
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS;User:semel;User:CN=store",
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            # The rest make it quick to start, and to start again.
            "offsets.topic.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "broker.session.timeout.ms": 3000,
            "broker.heartbeat.interval.ms": 300,
            "log.cleaner.dedupe.buffer.size": 2**21,
        }

    @staticmethod
    def java(*words):
        options = ["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]
        return ["java", *options, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", f"{KAFKA}/*", *words]

    def command_line(self):
        return self.java("kafka.Kafka", "server.properties")

    def answers(self):
        with contextlib.suppress(KafkaException):
            return AdminClient(self.client_settings()).list_topics(timeout=0.5).brokers

    def delete(self, name):
        admin = AdminClient(self.client_settings())
        admin.delete_topics([name], operation_timeout=PATIENCE)[name].result()
