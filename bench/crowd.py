"""The clients of the soak: prompt ones, slow and rude ones, and surges past the gateway's limits."""

import asyncio
import random
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import wire
from ledger import Ledger, Payment
from wire import Link, Message

KIB, MIB = 2**10, 2**20
TTL_S = 15
CONNECTIONS = 200
# The surges are sized to pass these limits, and the other clients to stay within them.
SETTINGS = f"""
threads = 2
[defaults]
ttl = "{TTL_S}s"
[limits]
connections = {CONNECTIONS}
buffered = "16MiB"
header_timeout = "2s"
body_timeout = "3s"
idle_timeout = "4s"
"""
PROMPT_CLIENTS = 16
SURGE_WORK_S = 2
# No client needs this long, unless the gateway leaves it waiting.
PATIENCE_S = 30

Client = Callable[[], Awaitable[None]]


class Crowd:
    def __init__(self, port: int, ledger: Ledger) -> None:
        self._port, self._ledger = port, ledger
        self._chance = random.Random(1)
        self._until = 0.0
        self.counts = Counter[str]()
        self.faults = Counter[str]()
        # By the limit that was met.
        self.refusals_s = defaultdict[str, list[float]](list)
        # Those that were refused or never sent whole.
        self.must_not_run: list[str] = []

    async def run(self, seconds: float) -> None:
        self._until = time.monotonic() + seconds
        # Each client, and the seconds between its arrivals.
        schedule: dict[Client, float] = {
            self._slow_sender: 0.25,
            self._slow_reader: 1,
            self._stalled_reader: 2,
            self._half_sender: 0.2,
            self._quitter: 0.1,
            self._late_retrier: 1,
            self._surges: 15,
        }
        async with asyncio.TaskGroup() as group:
            for _ in range(PROMPT_CLIENTS):
                group.create_task(self._repeat(self._prompt))
            for client, pause in schedule.items():
                group.create_task(self._arrivals(client, pause, int(seconds / pause)))

    async def _repeat(self, client: Client) -> None:
        while time.monotonic() < self._until:
            await self._watch(client)
            await asyncio.sleep(0.2)

    async def _arrivals(self, client: Client, pause_s: float, count: int) -> None:
        """Each comes on time, however the earlier ones fare."""
        began = time.monotonic()
        async with asyncio.TaskGroup() as group:
            for index in range(count):
                if (wait_s := began + index * pause_s - time.monotonic()) > 0:
                    await asyncio.sleep(wait_s)
                group.create_task(self._watch(client))

    async def _watch(self, client: Client) -> None:
        try:
            await asyncio.wait_for(client(), PATIENCE_S)
        except TimeoutError:
            self.faults["a client was left waiting"] += 1
        except ConnectionError:
            self.faults["a client was dropped with no answer"] += 1

    def _judge(self, payment: Payment, reply: Message) -> bool:
        """Whether it is a receipt. Only `overloaded` and `in-progress` may come instead."""
        code = reply.problem.get("code")
        self.counts["replayed" if "idempotent-replayed" in reply.headers else code or "executed"] += 1
        if reply.status == 201 and reply.body != self._ledger.receipt(payment.key).ljust(payment.answer_bytes).encode():
            self.faults["a receipt was wrong"] += 1
        elif reply.status != 201 and code not in ("overloaded", "in-progress"):
            self.faults[f"a client got {reply.status} {code}"] += 1
        return reply.status == 201

    async def _pay(self, payment: Payment) -> bool:
        began = time.monotonic()
        async with wire.connect(self._port) as link:
            return await self._pay_on(link, payment, began)

    async def _pay_on(self, link: Link, payment: Payment, began: float) -> bool:
        reply = await link.ask(payment.request())
        if reply.problem.get("code") == "overloaded":
            limit = "connections" if "connections" in reply.problem["detail"] else "buffered"
            self.refusals_s[limit].append(max(0, link.last_heard_at() - began))
        return self._judge(payment, reply)

    async def _pay_once(self, make: Callable[[], Payment]) -> None:
        if not await self._pay(payment := make()):
            self.must_not_run.append(payment.key)

    async def _prompt(self) -> None:
        """Keeps its connection, and sends every other key twice."""
        async with wire.connect(self._port) as link:
            for index in range(100):
                payment = Payment(answer_bytes=KIB)
                for _ in range(1 + index % 2):
                    if not await self._pay_on(link, payment, time.monotonic()):
                        return
                await asyncio.sleep(0.05)

    async def _slow_sender(self) -> None:
        payment = Payment(request_bytes=64 * KIB)
        request = payment.request()
        async with wire.connect(self._port) as link:
            answer = asyncio.create_task(link.read())
            for start in range(0, len(request), 4 * KIB):
                link.writer.write(request[start : start + 4 * KIB])
                if (await asyncio.wait([answer], timeout=0.2))[0]:
                    break
            self._judge(payment, await answer)

    async def _slow_reader(self) -> None:
        payment = Payment(answer_bytes=MIB)
        async with wire.connect(self._port, narrow=True) as link:
            link.writer.write(payment.request())
            self._judge(payment, await link.read(pause_s=0.2))

    async def _stalled_reader(self) -> None:
        """Reads nothing until the gateway has given up on it, and then retries."""
        payment = Payment(answer_bytes=MIB)
        async with wire.connect(self._port, narrow=True) as link:
            link.writer.write(payment.request())
            await asyncio.sleep(8)
            await self._pay(payment)

    async def _half_sender(self) -> None:
        """Stops before its first byte, in the head or in the body. Then it hangs up, or waits to be hung up on."""
        payment = Payment(request_bytes=64 * KIB)
        self.must_not_run.append(payment.key)
        async with wire.connect(self._port) as link:
            link.writer.write(payment.request()[: self._chance.choice((0, 100, 48 * KIB))])
            if self._chance.random() < 0.5:
                with suppress(ConnectionError):
                    await link.reader.read()
            self.counts["half-sent"] += 1

    async def _quitter(self) -> None:
        """Hangs up at some point of the call, and retries at once and again later."""
        payment = Payment(work_s=0.2)
        async with wire.connect(self._port) as link:
            link.writer.write(payment.request())
            await asyncio.sleep(self._chance.uniform(0, payment.work_s))
        self.counts["hung up"] += 1
        await self._pay(payment)
        await asyncio.sleep(1)
        await self._pay(payment)

    async def _late_retrier(self) -> None:
        """Shows that keys do expire."""
        payment = Payment()
        if await self._pay(payment):
            await asyncio.sleep(TTL_S + 1)
            if await self._pay(payment) and len(self._ledger.runs[payment.key]) == 1:
                self.faults["a key outlived its ttl"] += 1

    async def _surges(self) -> None:
        """While the API is slow: a stampede, a lasting excess of clients, and more uploads than there is room for."""
        small = partial(self._pay_once, partial(Payment, SURGE_WORK_S))
        large = partial(self._pay_once, partial(Payment, SURGE_WORK_S, request_bytes=MIB))
        await self._arrivals(small, 0, 2 * CONNECTIONS)
        await self._arrivals(small, 1 / 300, 600)
        await self._arrivals(large, 1 / 30, 45)
