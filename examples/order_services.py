"""The services behind the order saga, in one small server. None of them knows of the others."""

import contextlib
import json
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Answer = tuple[int, dict[str, Any]]

COUNTRIES = ("DE", "FR", "US")
LARGEST_TRUSTED_AMOUNT = 100_000


@dataclass
class Books:
    stock: int = 10
    revenue: int = 0
    parcels: list[str] = field(default_factory=list)

    def act(self, path: str, call: dict[str, Any]) -> Answer:
        """`call` has the order as `input`, and the earlier steps' responses as `steps`. A 4xx changes nothing."""
        order, steps = call["input"], call["steps"]
        match path:
            case "/inventory/reserve" if order["count"] > self.stock:
                return 409, {"error": "out of stock"}
            case "/inventory/reserve":
                self.stock -= order["count"]
                return 200, {"reserved": order["count"]}
            case "/inventory/release":
                self.stock += steps["inventory"]["reserved"]
                return 200, {}
            case "/fraud/check":
                return (200, {}) if order["amount"] <= LARGEST_TRUSTED_AMOUNT else (403, {"error": "too risky"})
            case "/ledger/charge":
                self.revenue += order["amount"]
                return 201, {"charged": order["amount"], "customer": call["caller"]["customer"]}
            case "/ledger/refund":
                self.revenue -= steps["ledger"]["charged"]
                return 201, {}
            case "/fulfilment/ship" if order["country"] not in COUNTRIES:
                return 422, {"error": "we do not ship there"}
            case "/fulfilment/ship":
                self.parcels.append(str(uuid.uuid4()))
                return 201, {"parcel": self.parcels[-1]}
        return 404, {"error": "no such path"}


class Services(ThreadingHTTPServer):
    def __init__(self, host: str) -> None:
        super().__init__((host, 0), Handler)
        self.books = Books()
        self.calls: list[tuple[str, int]] = []
        self.lock = threading.Lock()
        # This is what lets the saga say `idempotent = true`.
        self.answers_by_key: dict[str, Answer] = {}
        # While it is clear, a fraud check does not answer.
        self.fraud_may_answer = threading.Event()
        self.fraud_may_answer.set()

    def call(self, path: str, key: str, call: dict[str, Any]) -> Answer:
        with self.lock:
            if key not in self.answers_by_key:
                self.answers_by_key[key] = self.books.act(path, call)
            self.calls.append((path, self.answers_by_key[key][0]))
        if path == "/fraud/check":
            self.fraud_may_answer.wait()
        return self.answers_by_key[key]


class Handler(BaseHTTPRequestHandler):
    server: Services

    def do_GET(self) -> None:
        """For `authorize`. A real service would check the request's credentials."""
        self.answer(200, {"customer": "demo"})

    def do_POST(self) -> None:
        call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.answer(*self.server.call(self.path, self.headers["Idempotency-Key"], call))

    def answer(self, status: int, body: dict[str, Any]) -> None:
        text = json.dumps(body).encode()
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text)

    def log_message(self, format: str, *args: Any) -> None:
        pass
