"""An API that notes every execution of every key, and answers `reconcile`. It deduplicates nothing."""

import asyncio
import json
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

import client
from wire import Link, Message


@dataclass(frozen=True)
class Payment:
    """The client says how long the API works on it, and how much it answers."""

    work_s: float = 0
    request_bytes: int = 0
    answer_bytes: int = 0
    key: str = field(default_factory=lambda: str(uuid.uuid4()))

    def request(self) -> bytes:
        # The key is in the body too, since not every peer forwards its header.
        order = {"key": self.key, "work_s": self.work_s, "answer_bytes": self.answer_bytes}
        return client.request(self.key, json.dumps(order).encode().ljust(self.request_bytes))


class Ledger:
    def __init__(self) -> None:
        # For each key, when it was executed.
        self.runs: dict[str, list[float]] = {}
        # For each attempt, its receipt, or None once it has been called not done.
        self._attempts: dict[str, str | None] = {}
        self._links: set[Link] = set()

    def receipt(self, key: str) -> str:
        """That of the key's latest execution."""
        return json.dumps({"key": key, "execution": len(self.runs.get(key, []))})

    @asynccontextmanager
    async def serving(self, port: int) -> AsyncIterator[None]:
        async with await asyncio.start_server(self._serve, "127.0.0.1", port, backlog=1024):
            try:
                yield
            finally:
                for link in self._links:
                    link.writer.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        link = Link(reader, writer)
        self._links.add(link)
        with suppress(ConnectionError, asyncio.CancelledError):
            while True:
                request = await link.read()
                asks = request.first_line.startswith("POST /reconcile ")
                status, body = self._reconcile(request) if asks else await self._pay(request)
                head = f"HTTP/1.1 {status}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
                writer.write((head + body).encode())
        self._links.remove(link)
        writer.close()

    async def _pay(self, request: Message) -> tuple[str, str]:
        order, attempt = json.loads(request.body), request.headers.get("idempotency-attempt", "")
        if attempt and self._attempts.get(attempt, "") is None:
            return "409 Conflict", '{"error":"this attempt was called not done"}'
        self.runs.setdefault(order["key"], []).append(time.monotonic())
        receipt = self._attempts[attempt] = self.receipt(order["key"])
        await asyncio.sleep(order["work_s"])
        return "201 Created", receipt.ljust(order["answer_bytes"])

    def _reconcile(self, question: Message) -> tuple[str, str]:
        receipt = self._attempts.setdefault(json.loads(question.body)["attempt"], None)
        done = {"outcome": "done", "response": {"status": 201, "body": receipt}}
        return "200 OK", json.dumps(done if receipt else {"outcome": "not_done"})
