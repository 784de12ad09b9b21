"""Runs the files of examples/recipes, with only the ports changed."""

import contextlib
import shutil
import socket
from pathlib import Path

import pytest
from servers.process import Server
from wire import HOST, PATIENCE

ROOT = Path(__file__).parents[2]
RECIPES = ROOT / "examples/recipes"


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"not installed: {', '.join(missing)}")


class App(Server):
    """A recipe's program. `{port}` in its words or variables is the port that it is to listen on."""

    # A JVM starts slowly on a busy machine.
    patience = 4 * PATIENCE

    def __init__(self, *words, **variables):
        super().__init__()
        self.words = ["env", *(f"{name}={value}" for name, value in variables.items()), *words]

    def command_line(self):
        return [str(word).replace("{port}", str(self.port)) for word in self.words]

    def answers(self):
        with contextlib.suppress(ConnectionError), socket.create_connection((HOST, self.port)):
            return True

    def url_at(self, port):
        return f"http://{HOST}:{port}"
