"""With `reconcile`, kills leave no doubt: the real sample API, whose books are the judge."""

import json
import random
import threading
import time

import pytest
from rig import new_key, until
from test_sample_api import shop  # noqa: F401
from wire import HOST, PATIENCE

CLIENTS, KILLS, SEED = 16, 200, 1
CENT = b'{"amount":1}'


def retry(semel, key):
    """The receipt, or None if the client is to try again."""
    try:
        reply = semel.post(key, CENT)
    except ConnectionError:
        return None
    # The API's own 409 refuses an attempt that it has called not done.
    assert reply.status in (201, 409) or reply.json["retryable"], reply
    return reply.body if reply.status == 201 else None


def pay_until(semel, stop, receipts):
    """Pay with one key after another. A key that has to wait is left for later, so that the load goes on."""
    while not stop.is_set():
        key = new_key()
        receipts[key] = retry(semel, key)
        time.sleep(0.002 if receipts[key] else 0.03)


@pytest.mark.every_store
def test_after_200_kills_every_key_has_its_receipt_and_one_charge(start, shop, pool):  # noqa: F811
    shop.top_up(10**9)
    semel = start('[defaults]\nlease = "100ms"\nreconcile = "/reconcile"', upstream=f"http://{HOST}:{shop.port}")
    chance, stop, receipts = random.Random(SEED), threading.Event(), {}
    clients = [pool.submit(pay_until, semel, stop, receipts) for _ in range(CLIENTS)]
    try:
        for _ in range(KILLS):
            # Most kills come under load, and the others during recovery from the one before.
            if chance.random() < 0.85:
                enough = shop.wallet()["charges"] + chance.randint(1, 20)
                until(lambda enough=enough: semel.ready() and shop.wallet()["charges"] >= enough)
            # Retries of waiting keys, so that kills also strike questions and second attempts.
            waiting = [key for key, receipt in receipts.copy().items() if not receipt]
            retries = [pool.submit(retry, semel, key) for key in chance.sample(waiting, min(len(waiting), 10))]
            time.sleep(chance.uniform(0, 0.01))
            semel.kill()
            semel.launch()
            for each in retries:
                each.result(PATIENCE)
        until(semel.ready)
    finally:
        stop.set()
    for client in clients:
        client.result(PATIENCE)

    def final_receipts(keys):
        return {key: until(lambda key=key: retry(semel, key)) for key in keys}

    shares = pool.map(final_receipts, (list(receipts)[first::8] for first in range(8)))
    finals = {key: receipt for share in shares for key, receipt in share.items()}
    assert [key for key, receipt in receipts.items() if receipt and receipt != finals[key]] == []
    # A payment of its own for each key, and no payment besides.
    assert len({json.loads(receipt)["id"] for receipt in finals.values()}) == len(finals) == shop.wallet()["charges"]
    found_done, found_not_done = (semel.log.count(f"doubt settled as {word}") for word in ("done", "not done"))
    print(f"{len(finals)} keys, {found_done} found done, {found_not_done} found not done")
    # Or the kills missed, and this showed nothing.
    assert found_done > 0
    assert found_not_done > 0
