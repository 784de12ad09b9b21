"""Services that guard themselves with the library. Their handler calls the scripted API, and answers as that does."""

import contextlib
import json

from rig import BINARY, Semel, until

ADAPTERS = ("httplib", "beast")
DURATIONS = ("wait", "lease", "store_timeout")


class Service(Semel):
    """`settings` are those of tests/library/main.cpp."""

    def __init__(self, folder, env=None, **settings):
        super().__init__(folder, env=env)
        self.program = BINARY.with_name("library-server")
        defaults = {"port": self.port, "store": self.store, "namespace": self.env.get("SEMEL_NAMESPACE", "semel")}
        self.settings = defaults | settings

    def words(self):
        return [f"{name}={value}" for name, value in self.settings.items()]

    def ready(self):
        assert self.process.poll() is None, f"exit {self.wait()}: {self.log}"
        with contextlib.suppress(ConnectionError):
            return self.get("/ready").status == 200

    def events(self, key, count):
        """The names of a key's events, once there are that many."""

        def names():
            return [words[1] for words in map(str.split, self.lines) if words[:1] + words[2:] == ["event", key]]

        until(lambda: len(names()) >= count)
        return names()


def as_toml(settings):
    """The same settings, for a gateway."""

    def line(name, value):
        if name == "keep":
            return f'outcomes = {{ "{value}" = "keep" }}'
        if name == "max_doubts":
            return f'max_doubts = "{value}/1h"'
        return f"{name} = {json.dumps(f'{value}ms' if name in DURATIONS else value)}"

    top = [line(name, value) for name, value in settings.items() if name == "store_timeout"]
    route = [line(name, value) for name, value in settings.items() if name != "store_timeout"]
    return "\n".join([*top, "[defaults]", *route, ""])
