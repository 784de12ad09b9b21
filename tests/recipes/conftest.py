import contextlib

import pytest
from recipes import RECIPES
from rig import Semel
from scripted_api import Api


@pytest.fixture
def api():
    server = Api()
    yield server
    server.stop()
    assert server.errors == []


@pytest.fixture
def start(tmp_path):
    """Start Semel with a recipe's settings file, in front of `upstream`."""
    with contextlib.ExitStack() as endings:

        def start_one(file, upstream, edit=str, env=None):
            semel = Semel(tmp_path / "semel", edit((RECIPES / file).read_text()), env, upstream=upstream.url)
            endings.callback(semel.finish)
            return semel.start()

        yield start_one
