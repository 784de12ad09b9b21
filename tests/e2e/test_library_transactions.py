"""Exactly once: the claim, the handler's writes and the response in one PostgreSQL transaction."""

import contextlib
import random
import threading
import time

import pytest
from rig import new_key, until
from services import ADAPTERS
from wire import PATIENCE

pytestmark = pytest.mark.on_stores("postgres")

ISOLATIONS = {"read committed": 1, "repeatable read": 2, "serializable": 3}


class Ledger:
    """A table that gets a row each time that a handler's writes are committed."""

    def __init__(self, server):
        self.server, self.table = server, "ledger_" + new_key().replace("-", "")
        server.sql(f"CREATE TABLE {self.table} (key text, amount integer, isolation text)")
        self.debit = f"INSERT INTO {self.table} VALUES ($1, -1, current_setting('transaction_isolation'))"

    def rows(self, key):
        return len(self.server.sql(f"SELECT 1 FROM {self.table} WHERE key = %s", key))


@pytest.fixture
def ledger(store):
    return Ledger(store.server)


@pytest.fixture
def start_bank(start_service, store, ledger):
    def start_one(adapter="httplib", **settings):
        return start_service(adapter, **{"transaction": store.server.url, "sql": ledger.debit} | settings)

    return start_one


@pytest.mark.on_stores("postgres", "pgbouncer")
@pytest.mark.parametrize("adapter", ADAPTERS)
def test_the_writes_and_the_response_are_committed_together(start_bank, start, ledger, api, key, pool, adapter):
    bank = start_bank(adapter)
    api.hold()
    running = pool.submit(bank.post, key)
    until(lambda: api.runs)
    assert (ledger.rows(key), ledger.server.sql("SELECT 1 FROM idempotent_inbox WHERE key = %s", key)) == (0, [])
    api.gate.set()
    first = running.result()
    assert (first.status, first.cache, ledger.rows(key)) == (201, "MISS", 1)
    assert first.body == bank.post(key).body == start().post(key).body
    assert bank.post(key, b"{}").problem == (400, "payload-mismatch")
    assert bank.events(key, 4) == ["claimed", "kept", "replayed", "payload_mismatch"]


@pytest.mark.parametrize("before", ["nothing", "an expired row", "a released row"])
def test_a_duplicate_gets_409_and_waits_for_no_lock(start_bank, start_service, start, servers, api, key, pool, before):
    # This server logs every wait for a lock.
    postgres = servers.postgres(log_lock_waits="on", deadlock_timeout=1)
    where = {"store": postgres.url}
    bank, gateway = start_bank(transaction=postgres.url, sql="", **where), start(**where)
    others = [bank, gateway, start_service("beast", **where)]
    if before != "nothing":
        api.answer(500)
        gateway.post(key)
        ((found,),) = postgres.sql("SELECT encode(id, 'hex') FROM idempotent_inbox")
        if before == "a released row":
            assert gateway.cli("keys", "resolve", found, "--not-done", "--yes").returncode == 0
        else:
            postgres.sql("UPDATE idempotent_inbox SET expires_at = now()")
    api.answer(201)
    api.hold()
    runs = api.runs
    running = pool.submit(bank.post, key)
    until(lambda: api.runs > runs)
    logged = len(postgres.log)
    for other in others:
        duplicate = other.post(key)
        assert (duplicate.problem, duplicate.cache) == ((409, "in-progress"), "PENDING")
    assert "waiting for" not in postgres.log[logged:]
    api.gate.set()
    body = running.result().body
    assert [other.post(key).body for other in others] == [body] * 3
    assert api.runs == runs + 1


def test_a_gateways_claim_and_doubt_are_respected(start_bank, start, ledger, api, key, pool):
    bank, gateway = start_bank(), start()
    api.answer(500)
    api.hold()
    running = pool.submit(gateway.post, key)
    until(lambda: api.runs)
    assert bank.post(key).problem == (409, "in-progress")
    api.gate.set()
    running.result()
    assert (bank.post(key).problem, ledger.rows(key)) == ((409, "outcome-unknown"), 0)


@pytest.mark.parametrize(
    ("status", "headers", "answer"),
    [
        (422, {}, (422, None)),
        (500, {}, (500, None)),
        (201, {"X-Throw": "declined"}, (402, None)),
        (201, {"X-Throw": "error"}, (500, None)),
        (409, {"X-Sql": "SELECT 1 / 0"}, (409, None)),
        (201, {"X-Sql": "SELECT 1 / 0"}, (503, "store-unavailable")),
        (201, {"X-Sql": "SELECT pg_terminate_backend(pg_backend_pid())"}, (503, "store-unavailable")),
        (201, {"X-Sql": "ROLLBACK"}, (502, "outcome-unknown")),
    ],
)
def test_what_is_not_kept_is_rolled_back_and_leaves_no_doubt(start_bank, ledger, api, key, status, headers, answer):
    bank = start_bank()
    api.answer(status, None, headers | {"Set-Cookie": "paid=1"})
    for each in (key, None):
        reply = bank.post(each)
        assert reply.problem == answer
        assert not (answer[1] and reply.headers["Set-Cookie"])
    assert ledger.rows(key) == ledger.rows("") == 0
    api.answer(201)
    assert (bank.post(key).cache, bank.post(None).cache, ledger.rows(key), ledger.rows("")) == ("MISS", None, 1, 1)


def test_a_commit_that_is_refused(start_bank, ledger, api, key):
    ledger.server.sql(f"ALTER TABLE {ledger.table} ADD UNIQUE (key) DEFERRABLE INITIALLY DEFERRED")
    bank = start_bank()
    api.answer(headers={"X-Sql": f"INSERT INTO {ledger.table} VALUES ('{key}')"})
    assert (bank.post(key).problem, ledger.rows(key)) == ((503, "store-unavailable"), 0)
    bank.logged("violates unique constraint")


@pytest.mark.parametrize(("headers", "rows"), [({"X-Sql": "COMMIT"}, 1), ({"Idempotency-Outcome": "doubt"}, 0)])
def test_what_a_rollback_cannot_undo_is_a_doubt(start_bank, ledger, api, key, headers, rows):
    bank = start_bank(lease=100)
    api.answer(headers=headers)
    bank.post(key)
    assert (bank.settled(key).problem, ledger.rows(key), api.runs) == ((409, "outcome-unknown"), rows, 1)


def test_a_commit_whose_reply_is_lost(start_bank, servers, ledger, api, key):
    proxy = servers.proxy(ledger.server)
    bank = start_bank(transaction=proxy.url)
    api.answer(201, b"paid")
    proxy.cut_after(b"COMMIT\0")
    lost = bank.post(key)
    assert (lost.problem, lost.json["retryable"], proxy.cuts) == ((502, "outcome-unknown"), True, 1)
    assert (bank.settled(key).body, ledger.rows(key), api.runs) == (b"paid", 1, 1)
    assert bank.events(key, 2)[:2] == ["claimed", "unconfirmed"]


def test_a_connection_that_is_down(start_bank, servers, ledger, api, key):
    proxy = servers.proxy(ledger.server)
    proxy.refuse()
    bank = start_bank(transaction=proxy.url, on_store_down="pass")
    assert [bank.post(each).problem for each in (key, None)] == [(503, "store-unavailable")] * 2
    assert api.runs == 0


@pytest.mark.parametrize("adapter", ADAPTERS)
@pytest.mark.parametrize("isolation", ISOLATIONS)
def test_each_isolation_level_runs_each_key_once(start_bank, ledger, api, pool, isolation, adapter):
    bank = start_bank(adapter, isolation=ISOLATIONS[isolation], wait=20_000)
    keys = [new_key() for _ in range(10)]
    replies = list(pool.map(bank.post, sorted(keys * 6)))
    assert {reply.status for reply in replies} == {201}
    assert len({reply.body for reply in replies}) == api.runs == len(keys)
    rows = ledger.server.sql(f"SELECT key, isolation FROM {ledger.table}")
    assert sorted(rows) == sorted((key, isolation) for key in keys)


def test_200_kills_leave_a_ledger_that_balances(start_bank, ledger, api, pool):
    """Each transfer is a debit, a call to the API, and a credit. Clients retry until they have an answer."""
    bank = start_bank()
    answers, refusals, stop = {}, set(), threading.Event()

    def credit(call):
        statement = f"INSERT INTO {ledger.table} VALUES ('{call.headers['Idempotency-Key']}', 1)"
        call.reply(headers={"X-Sql": statement})

    def transfer():
        while not stop.is_set():
            key = new_key()
            deadline = time.monotonic() + PATIENCE
            while key not in answers:
                assert time.monotonic() < deadline
                with contextlib.suppress(OSError):
                    reply = bank.post(key)
                    if reply.status == 201:
                        answers[key] = reply.body
                        continue
                    refusals.add(reply.problem)
                time.sleep(0.005)

    api.script = credit
    clients = [pool.submit(transfer) for _ in range(3)]
    try:
        for _ in range(200):
            until(lambda runs=api.runs: api.runs > runs)
            # So that kills also fall into commits, and after them.
            time.sleep(random.random() * 0.004)
            bank.crash_and_restart()
    finally:
        stop.set()
    for client in clients:
        client.result()

    books = ledger.server.sql(f"SELECT key, count(*), sum(amount) FROM {ledger.table} GROUP BY key")
    assert sorted(books) == sorted((key, 2, 0) for key in answers)
    assert refusals <= {(409, "in-progress")}
    assert api.runs > len(answers), "no kill fell into a transaction"
    assert all(bank.post(key).body == body for key, body in answers.items())
    print(f"{len(answers)} transfers, and {api.runs - len(answers)} runs that were cut off")
