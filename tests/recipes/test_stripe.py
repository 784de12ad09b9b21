import os
import subprocess
from types import SimpleNamespace

import pytest
from recipes import RECIPES, needs
from servers.proxy import Proxy
from wire import HOST, PATIENCE

pytestmark = needs("node", "npm")


@pytest.fixture
def network(start, api):
    semel = start("stripe/semel.toml", api)
    with Proxy(SimpleNamespace(port=semel.port, url_at=lambda port: f"http://{HOST}:{port}")) as proxy:
        yield proxy


def pay(network):
    env = os.environ | {"SEMEL_URL": network.url, "API_KEY": "sk_test_ann"}
    command = ["node", RECIPES / "stripe/pay.js"]
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=3 * PATIENCE)


def test_its_own_retry_learns_the_lost_response(api, network):
    api.answer(200, b'{"id": "pi_1", "object": "payment_intent"}')
    network.cut_after(b"POST /v1/payment_intents")
    result = pay(network)
    assert (result.returncode, result.stdout) == (0, "pi_1\n"), result.stderr
    assert (network.cuts, api.runs) == (1, 1)


def test_an_unknown_outcome_is_not_taken_for_a_payment(api, network):
    api.script = lambda call: call.reset()
    result = pay(network)
    assert (result.returncode, result.stdout, api.runs) == (1, "", 1)
    assert "code: 'outcome-unknown'" in result.stderr
