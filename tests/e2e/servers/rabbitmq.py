"""RabbitMQ, and what tests do to its queues."""

import contextlib
import json
import logging
import socket
import subprocess
from pathlib import Path

import pika
from wire import HOST

from .process import Server, certificate

# Those on Debian's path would run as the system's node, with its files.
PROGRAMS = Path("/usr/lib/rabbitmq/bin")
PASSWORD = "hush/hush@1"
logging.getLogger("pika").setLevel(logging.CRITICAL)


class Epmd(Server):
    """Erlang's name server. A node would otherwise start one that stays for good, on the usual port."""

    def __init__(self):
        super().__init__()
        with self.closing_on_failure():
            self.start()

    def command_line(self):
        return ["epmd", "-port", self.port, "-address", HOST]

    def answers(self):
        with contextlib.suppress(ConnectionError), socket.create_connection((HOST, self.port)):
            return True


def definitions():
    everything = {"configure": ".*", "write": ".*", "read": ".*"}
    rights = [("guest", "/", everything), ("semel", "/", everything), ("semel", "shop", everything)]
    rights.append(("modest", "/", everything | {"configure": ""}))
    passwords = {"guest": "guest", "semel": PASSWORD, "modest": PASSWORD}
    return {
        "vhosts": [{"name": "/"}, {"name": "shop"}],
        "users": [{"name": name, "password": password, "tags": ""} for name, password in passwords.items()],
        "permissions": [{"user": user, "vhost": vhost} | allowed for user, vhost, allowed in rights],
    }


class RabbitMq(Server):
    """`semel` may also use the virtual host `shop`, and `modest` may create nothing."""

    patience = 120

    def __init__(self):
        super().__init__()
        self.tls_port = self.new_port()
        self.cert, self.key = certificate(f"IP:{HOST}")
        with self.closing_on_failure():
            epmd = self.enter_context(Epmd())
            self.callback(self.kill)
            self.write_settings()
            self.environment = {
                "HOME": self.folder,
                "ERL_EPMD_PORT": epmd.port,
                "ERL_FLAGS": "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1} +sbwt none +sbwtdcpu none",
                "RABBITMQ_NODENAME": f"semel-{self.port}@localhost",
                "RABBITMQ_DIST_PORT": self.new_port(),
                "RABBITMQ_CONF_ENV_FILE": self.folder / "none",
                "RABBITMQ_CONFIG_FILE": self.folder / "rabbitmq.config",
                "RABBITMQ_ADVANCED_CONFIG_FILE": self.folder / "none.config",
                "RABBITMQ_ENABLED_PLUGINS_FILE": self.folder / "plugins",
                "RABBITMQ_MNESIA_BASE": self.folder / "data",
                "RABBITMQ_LOG_BASE": self.folder,
                "RABBITMQ_LOGS": "-",
                # It makes the script replace itself with the server, which signals then reach.
                "RUNNING_UNDER_SYSTEMD": "true",
            }
            self.start()

    def write_settings(self):
        (self.folder / "definitions.json").write_text(json.dumps(definitions()))
        (self.folder / "rabbitmq.config").write_text(f"""[{{rabbit, [
            {{tcp_listeners, [{{"{HOST}", {self.port}}}]}},
            {{ssl_listeners, [{{"{HOST}", {self.tls_port}}}]}},
            {{ssl_options, [{{certfile, "{self.cert}"}}, {{keyfile, "{self.key}"}}]}},
            {{load_definitions, "{self.folder}/definitions.json"}}]}}].
        """)

    def command(self, program, *words):
        return ["env", *(f"{name}={value}" for name, value in self.environment.items()), PROGRAMS / program, *words]

    def command_line(self):
        return self.command("rabbitmq-server")

    def control(self, *words):
        subprocess.run(self.command("rabbitmqctl", *words), check=True, capture_output=True)

    def url_at(self, port):
        return f"amqp://{HOST}:{port}"

    def url_for(self, name):
        return f"{self.url}/?queue={name}"

    def answers(self):
        with contextlib.suppress(pika.exceptions.AMQPError), self.channel():
            return True

    @contextlib.contextmanager
    def channel(self, vhost="/"):
        login = pika.PlainCredentials("semel", PASSWORD)
        with pika.BlockingConnection(pika.ConnectionParameters(HOST, self.port, vhost, login)) as connection:
            yield connection.channel()

    def put(self, name, *bodies, headers=None):
        with self.channel() as channel:
            channel.confirm_delivery()
            for body in bodies:
                channel.basic_publish("", name, body, pika.BasicProperties(headers=headers), mandatory=True)

    def messages(self, name, vhost="/"):
        """The bodies and headers of those that no consumer has. They stay in the queue."""
        found = []
        with contextlib.suppress(pika.exceptions.ChannelClosedByBroker), self.channel(vhost) as channel:
            while (message := channel.basic_get(name))[0]:
                assert message[1].delivery_mode == 2, "it is not persistent"
                found.append((message[2], message[1].headers))
        return found

    def waiting(self, name):
        with self.channel() as channel:
            return channel.queue_declare(name, passive=True).method.message_count

    def lose_messages(self, name):
        with self.channel() as channel:
            channel.queue_purge(name)

    def delete(self, name):
        with self.channel() as channel:
            channel.queue_delete(name)
