import base64
import hmac
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from recipes import RECIPES, App, needs

pytestmark = needs("node", "npm")

SECRET_BYTES = os.urandom(24)
SECRET = f"whsec_{base64.b64encode(SECRET_BYTES).decode()}"


def standard(event, delivery, forged):
    sent_at, body = int(time.time()) + delivery, json.dumps({"type": "paid"}).encode()
    digest = hmac.digest(b"guess" if forged else SECRET_BYTES, f"{event}.{sent_at}.".encode() + body, "sha256")
    signature = f"v1,{base64.b64encode(digest).decode()}"
    return body, {"webhook-id": event, "webhook-timestamp": sent_at, "webhook-signature": signature}


def stripe(event, delivery, forged):
    sent_at = int(time.time()) + delivery
    body = json.dumps({"id": event, "object": "event", "type": "paid", "pending_webhooks": 9 - delivery}).encode()
    digest = hmac.digest(b"guess" if forged else SECRET.encode(), f"{sent_at}.".encode() + body, "sha256")
    return body, {"Stripe-Signature": f"t={sent_at},v1={digest.hex()}"}


@pytest.mark.parametrize("sign", [standard, stripe])
def test_each_event_is_handled_once(start, sign):
    def deliver(event, delivery=0, forged=False):
        body, headers = sign(event, delivery, forged)
        return semel.post(None, body, f"/webhooks/{sign.__name__}", headers).status

    with App("node", RECIPES / "webhook/receiver.js", PORT="{port}", WEBHOOK_SECRET=SECRET) as receiver:
        semel = start("webhook/semel.toml", receiver.start())
        assert deliver("evt_1", forged=True) == 400
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(deliver, ["evt_1"] * 4, range(4))) == [204] * 4
        assert receiver.log.count("handled") == 1
        semel.crash_and_restart()
        assert (deliver("evt_1", 5), deliver("evt_2")) == (204, 204)
        assert receiver.log.count("handled") == 2
