"""Puts Semel in front of the sample payments API and shows five mishaps that do not charge twice.

`./dev demo` builds both programs and runs this. `SEMEL_BIN` names the gateway; the API is the program beside it.
"""

import contextlib
import sys
import uuid
from collections.abc import Callable, Iterator
from http.client import HTTPConnection
from pathlib import Path

from stage import HOST, SEMEL, DemoError, Reply, Stage, expect, perform, polls, receive, send, tell

API = SEMEL.with_name("payments-api")
PRICE = 5000


class Shop(Stage):
    """The sample API with Semel in front. Payments go through Semel; the books are read from the API itself."""

    def __init__(self, cleanup: contextlib.ExitStack) -> None:
        super().__init__(cleanup, Path(__file__).absolute().with_name("semel.toml"))
        self.start_api()
        self.start_semel()

    def start_api(self) -> None:
        self.api = self.spawn([str(API), "0"], self.folder / "api.log")
        for _ in polls("the API to start"):
            self.check_running(self.api, "api.log")
            line = (self.folder / "api.log").read_text()
            if line.endswith("\n"):
                self.api_port = int(line.rpartition(":")[2])
                return

    def ask_api(self, method: str, path: str, body: object = None) -> Reply:
        reply = receive(send(self.api_port, method, path, body))
        if reply.status != 200:
            raise DemoError(f"the API answered {method} {path} with {reply}")
        return reply

    def wallet(self, name: str) -> int:
        return int(self.ask_api("GET", "/wallet").field(name))

    def pay(self, key: str, amount: int = PRICE) -> Reply:
        return receive(send(self.port, "POST", "/payments", {"amount": amount}, key))

    def pay_patiently(self, key: str) -> Reply:
        """Retry with the same key while Semel says so, as a client should."""
        for _ in polls("the payment's result"):
            reply = self.pay(key)
            if not reply.field("retryable"):
                break
        return reply

    @contextlib.contextmanager
    def mid_payment(self, key: str) -> Iterator[HTTPConnection]:
        """Start a payment. Inside the block the API has charged it and has not yet answered."""
        self.ask_api("PUT", "/hold", {"on": True})
        link = send(self.port, "POST", "/payments", {"amount": PRICE}, key)
        for _ in polls("the payment to reach the API"):
            if self.ask_api("GET", "/hold").field("waiting"):
                break
        yield link
        self.ask_api("PUT", "/hold", {"on": False})


def dollars(cents: int) -> str:
    return f"${cents / 100:,.0f}"


def expect_replay(event: str, reply: Reply, original: Reply) -> None:
    expect(event, reply, "201 HIT")
    if reply.body != original.body:
        raise DemoError(f"expected a replay of {original}, but got {reply}")


def double_click(shop: Shop, key: str) -> None:
    with shop.mid_payment(key) as first_click:
        tell(f"The first click pays {dollars(PRICE)}.")
        expect("The second comes while the API is still at work.", shop.pay(key), "409 in-progress")
    receipt = receive(first_click)
    expect("The first gets its receipt.", receipt, "201 MISS")
    expect_replay("The second retries and gets the same receipt.", shop.pay(key), receipt)


def lost_response(shop: Shop, key: str) -> None:
    with shop.mid_payment(key) as link:
        link.close()
        tell(f"The API charges {dollars(PRICE)}, but the connection drops.", "no answer")
    receipt = shop.pay_patiently(key)
    expect("The retry gets the receipt that was lost.", receipt, "201 HIT")
    # Fails unless the receipt is for a real payment.
    shop.ask_api("GET", f"/payments/{receipt.field('id')}")


def changed_amount(shop: Shop, key: str) -> None:
    expect(f"The client pays {dollars(PRICE)}.", shop.pay(key), "201 MISS")
    expect(f"It sends the same key with {dollars(2 * PRICE)}.", shop.pay(key, 2 * PRICE), "400 payload-mismatch")


def decline_then_top_up(shop: Shop, key: str) -> None:
    balance = shop.wallet("balance")
    amount = balance + PRICE
    expect(f"The client pays {dollars(amount)} from a wallet of {dollars(balance)}.", shop.pay(key, amount), "402 MISS")
    shop.ask_api("POST", "/wallet/top-up", {"amount": amount})
    receipt = shop.pay(key, amount)
    expect("After a top-up, the same key goes through.", receipt, "201 MISS")
    expect_replay("One more retry gets the same receipt.", shop.pay(key, amount), receipt)


def kill_in_mid_payment(shop: Shop, key: str) -> None:
    with shop.mid_payment(key) as link:
        shop.semel.kill()
        shop.semel.wait()
    try:
        reply = receive(link)
    except ConnectionError:
        tell(f"The API charges {dollars(PRICE)}, and Semel dies by kill -9.", "no answer")
    else:
        raise DemoError(f"expected no answer, but got {reply}")
    shop.start_semel()
    tell("Semel restarts. It never saw the result, so it asks the API.")
    receipt = shop.pay_patiently(key)
    expect("The client keeps retrying, and gets the receipt.", receipt, "201 HIT")
    shop.ask_api("GET", f"/payments/{receipt.field('id')}")


SCENES: dict[str, Callable[[Shop, str], None]] = {
    "A double click": double_click,
    "A lost response": lost_response,
    "A changed amount": changed_amount,
    "A decline, then a top-up": decline_then_top_up,
    "A kill in mid-payment": kill_in_mid_payment,
}


def play(shop: Shop) -> None:
    print("Semel is in front of a payments API that charges for every POST it gets.")
    print("MISS is an answer from the API. HIT is a stored answer, replayed by Semel.")
    for number, (title, scene) in enumerate(SCENES.items(), start=1):
        print(f"\n{number}. {title}")
        before = shop.wallet("charges")
        scene(shop, str(uuid.uuid4()))
        charges = shop.wallet("charges") - before
        tell(f"Charges at the API: {charges}")
        if charges != 1:
            raise DemoError(f"expected 1 charge, but the API made {charges}")
    print(f"\n{len(SCENES)} payments, {shop.wallet('charges')} charges.", flush=True)


def stay_up(shop: Shop) -> None:
    url = f"http://{HOST}:{shop.port}"
    with contextlib.suppress(KeyboardInterrupt):
        print("\nSemel is still up. In another terminal, pay twice and then count the charges:\n")
        print(f"   curl -i {url}/payments -H 'Idempotency-Key: my-first-key' --json '{{\"amount\": 500}}'")
        print(f"   curl {url}/wallet")
        print("\nPress Ctrl-C to stop.", flush=True)
        shop.semel.wait()
        shop.check_running(shop.semel, "semel.log")


def show(cleanup: contextlib.ExitStack) -> None:
    shop = Shop(cleanup)
    play(shop)
    if sys.stdout.isatty():
        stay_up(shop)


if __name__ == "__main__":
    sys.exit(perform(show))
