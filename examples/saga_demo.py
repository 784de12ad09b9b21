"""Runs three orders through a saga: one that succeeds, one that is undone, and one whose worker is killed.

`./dev demo saga` builds the gateway and runs this. `SEMEL_BIN` names the gateway.
"""

import contextlib
import sys
import threading
import uuid
from pathlib import Path

from order_services import Services
from stage import HOST, DemoError, Reply, Stage, expect, perform, polls, receive, send, tell

PRICE = 2500


class Orders(Stage):
    def __init__(self, cleanup: contextlib.ExitStack) -> None:
        super().__init__(cleanup, Path(__file__).absolute().with_name("saga.toml"))
        self.services = Services(HOST)
        self.api_port = self.services.server_port
        threading.Thread(target=self.services.serve_forever, daemon=True).start()
        self.start_semel()

    def begin(self, country: str) -> None:
        self.key, self.order = str(uuid.uuid4()), {"count": 1, "amount": PRICE, "country": country}
        accepted = self.post()
        expect(f"The client orders a lamp to {country}.", accepted, "202 MISS")
        self.location = accepted.location

    def post(self) -> Reply:
        return receive(send(self.port, "POST", "/orders", self.order, self.key))

    def tell_calls(self) -> None:
        while self.services.calls:
            path, status = self.services.calls.pop(0)
            tell(f"  {path}", str(status))

    def end(self, promised_status: str, promised_reply: str) -> None:
        for _ in polls("the order to end"):
            status = receive(send(self.port, "GET", self.location)).field("status")
            if status in ("completed", "failed", "needs_attention"):
                break
        self.tell_calls()
        tell("The status page says:", status)
        if status != promised_status:
            raise DemoError(f"expected {promised_status}, but the order is {status}")
        expect("A retry gets the final response.", self.post(), promised_reply)

    def check_books(self, lamps_sold: int) -> None:
        books = self.services.books
        tell(f"In stock: {books.stock}. Revenue: ${books.revenue // 100}. Parcels: {len(books.parcels)}.")
        if (books.stock, books.revenue, len(books.parcels)) != (10 - lamps_sold, lamps_sold * PRICE, lamps_sold):
            raise DemoError(f"expected the books to show {lamps_sold} sold")


def show(cleanup: contextlib.ExitStack) -> None:
    orders = Orders(cleanup)
    print("An order takes four steps: inventory, fraud check, ledger and fulfilment. There are 10 lamps, at $25.")

    print("\n1. A success")
    orders.begin("DE")
    orders.end("completed", "201 HIT")
    orders.check_books(lamps_sold=1)

    print("\n2. A refusal, which undoes the earlier steps")
    orders.begin("AQ")
    orders.end("failed", "422 HIT")
    orders.check_books(lamps_sold=1)

    print("\n3. A worker killed during step 2")
    orders.services.fraud_may_answer.clear()
    orders.begin("FR")
    for _ in polls("the fraud check"):
        if len(orders.services.calls) == 2:
            break
    orders.semel.kill()
    orders.semel.wait()
    orders.tell_calls()
    tell("Semel dies by kill -9 before it hears that answer, and restarts.")
    orders.services.fraud_may_answer.set()
    orders.start_semel()
    orders.end("completed", "201 HIT")
    orders.check_books(lamps_sold=2)


if __name__ == "__main__":
    sys.exit(perform(show))
