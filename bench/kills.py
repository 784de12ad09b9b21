"""What becomes of keys when a gateway is killed under clients that retry. A store that is a server stays up."""

import asyncio
import random
from contextlib import suppress
from dataclasses import astuple, dataclass

import wire
from contenders import CONTENDERS
from ledger import Ledger, Payment
from process import VoidRun
from report import paragraph, progress, table
from rig import Rig
from session import Session

KILLS, CLIENTS, SEED = 10, 16, 1
LEASE_S = 1
LONGEST_WORK_S = 0.04
ANSWERS_BETWEEN_KILLS = (100, 300)
RETRY_PAUSE_S = 0.25
# How long the clients go on retrying after the last kill.
LAST_RETRIES_S = 8 * LEASE_S
PATIENCE_S = 60
# A contender, and whether it may ask the API about a doubt.
ENTRANTS = (
    ("semel", False),
    ("semel", True),
    ("semel-redis", False),
    ("semel-redis", True),
    ("nginx-lua", False),
    ("fiber", False),
    ("spring", False),
)


@dataclass(frozen=True)
class Tally:
    keys: int
    cut_off: int
    twice: int
    unanswered: int
    lost: int


def kills(session: Session) -> None:
    rows = []
    for name, reconciles in (entrant for entrant in ENTRANTS if entrant[0] in session.contenders):
        title = CONTENDERS[name].title + (", with `reconcile`" if reconciles else "")
        progress(f"Killing {title}")
        with Rig(session.programs) as rig:
            rig.lease_s = LEASE_S
            rig.settings = f'[defaults]\nlease = "{LEASE_S}s"\nreconcile = "{"/reconcile" if reconciles else ""}"\n'
            CONTENDERS[name].start(rig)
            tally = asyncio.run(Trial(rig).run())
        rows.append([title, *(f"{count:,}" for count in astuple(tally))])
        if not tally.cut_off:
            session.verdicts.void(title, VoidRun("the kills cut no request off"))
        if name.startswith("semel") and (tally.twice or tally.lost or (reconciles and tally.unanswered)):
            session.verdicts.void(title, VoidRun(f"the promise was broken: {tally}"))
    columns = ["Contender", "Keys", "Cut off by a kill", "Executed twice", "Unanswered at the end", "Results lost"]
    table(f"{KILLS} kills under {CLIENTS} clients", columns, rows)
    paragraph(f"Locks and leases last {LEASE_S} s. Fiber's lock is in its process, and ends with it.")


class Trial:
    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._chance = random.Random(SEED)
        self._payments: list[Payment] = []
        self._receipts: dict[Payment, bytes] = {}
        self._cut_off: set[Payment] = set()
        self._retries: list[asyncio.Task[None]] = []
        self._up = asyncio.Event()
        self._answered = asyncio.Event()
        self._stopping = False

    async def run(self) -> Tally:
        ledger = Ledger()
        async with ledger.serving(self._rig.api_port):
            self._up.set()
            clients = [asyncio.create_task(self._pay()) for _ in range(CLIENTS)]
            for _ in range(KILLS):
                await self._more_answers(self._chance.randint(*ANSWERS_BETWEEN_KILLS))
                await asyncio.sleep(self._chance.uniform(0, LONGEST_WORK_S))
                await self._kill()
            self._stopping = True
            await asyncio.gather(*clients)
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.gather(*self._retries), LAST_RETRIES_S)
            # So that no result is found merely because it is still in memory.
            await self._kill()
            lost = sum([await self._send(payment) != receipt for payment, receipt in self._receipts.items()])
        twice = sum(len(runs) > 1 for runs in ledger.runs.values())
        return Tally(len(self._payments), len(self._cut_off), twice, len(self._payments) - len(self._receipts), lost)

    async def _kill(self) -> None:
        self._up.clear()
        await asyncio.to_thread(self._rig.restart_gateway)
        self._up.set()

    async def _more_answers(self, count: int) -> None:
        enough = len(self._receipts) + count
        while len(self._receipts) < enough:
            self._answered.clear()
            await asyncio.wait_for(self._answered.wait(), PATIENCE_S)

    async def _pay(self) -> None:
        """One key after another. One that gets no receipt is retried on the side, so that the load goes on."""
        while await self._up.wait() and not self._stopping:
            payment = Payment(work_s=self._chance.uniform(0, LONGEST_WORK_S))
            self._payments.append(payment)
            if not await self._try(payment):
                self._retries.append(asyncio.create_task(self._retry(payment)))

    async def _retry(self, payment: Payment) -> None:
        while True:
            await asyncio.sleep(RETRY_PAUSE_S)
            await self._up.wait()
            if await self._try(payment):
                return

    async def _try(self, payment: Payment) -> bool:
        if receipt := await self._send(payment):
            self._receipts[payment] = receipt
            self._answered.set()
        return bool(receipt)

    async def _send(self, payment: Payment) -> bytes | None:
        try:
            reply = await asyncio.wait_for(wire.ask(self._rig.port, payment.request()), PATIENCE_S)
        except ConnectionRefusedError:
            return None
        except ConnectionError:
            self._cut_off.add(payment)
            return None
        return reply.body if reply.status == 201 else None
