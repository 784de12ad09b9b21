"""The sample payments API by itself, and the demo that puts Semel in front of it."""

import contextlib
import json
import os
import pty
import re
import shlex
import signal
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPConnection
from pathlib import Path

import pytest

HOST = "127.0.0.1"
API = Path(os.environ.get("SEMEL_BIN", "build/release/semel")).absolute().with_name("payments-api")
DEMO = Path(__file__).parents[2] / "examples" / "demo.py"
OPENING = {"balance": 100_000, "charges": 0}
MAX_CENTS = 2**53 - 1
BOOK = {"item": "book", "amount": 1200}


@dataclass
class Reply:
    status: int
    headers: Message
    json: dict | None


def receive(link):
    response = link.getresponse()
    body = response.read()
    return Reply(response.status, response.headers, json.loads(body) if body else None)


@dataclass
class Shop:
    port: int

    def connect(self):
        return contextlib.closing(HTTPConnection(HOST, self.port, timeout=10))

    def call(self, method, path, body=None, headers=None):
        with self.connect() as link:
            link.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers or {})
            return receive(link)

    def pay(self, amount, **more):
        return self.call("POST", "/payments", {"amount": amount, **more})

    def top_up(self, amount):
        return self.call("POST", "/wallet/top-up", {"amount": amount})

    def refund(self, payment, amount):
        return self.call("POST", f"{payment.headers['Location']}/refund", {"amount": amount})

    def wallet(self):
        return self.call("GET", "/wallet").json


@pytest.fixture
def shop():
    with subprocess.Popen([API, "0"], stdout=subprocess.PIPE, text=True) as process:
        try:
            where = re.fullmatch(r"payments-api listening on http://127\.0\.0\.1:(\d+)\n", process.stdout.readline())
            yield Shop(int(where[1]))
            assert process.poll() is None
        finally:
            process.kill()


def test_a_repeated_payment_charges_again_whatever_its_key(shop):
    first, second = (shop.call("POST", "/payments", {"amount": 500}, {"Idempotency-Key": "k"}) for _ in range(2))
    assert (first.status, second.status) == (201, 201)
    assert uuid.UUID(first.json["id"]) != uuid.UUID(second.json["id"])
    assert shop.call("GET", first.headers["Location"]).json == first.json
    assert shop.wallet() == {"balance": 99_000, "charges": 2}


def test_a_short_wallet_declines_until_it_is_topped_up(shop):
    assert shop.pay(100_001).status == 402
    assert shop.wallet() == OPENING
    assert shop.top_up(1).json["balance"] == 100_001
    assert shop.pay(100_001).status == 201
    assert shop.wallet() == {"balance": 0, "charges": 1}


def test_concurrent_payments_never_overdraw(shop):
    with ThreadPoolExecutor(16) as pool:
        statuses = sorted(pool.map(lambda _: shop.pay(2500).status, range(64)))
    assert statuses == [201] * 40 + [402] * 24
    assert shop.wallet() == {"balance": 0, "charges": 40}


def test_an_order_is_created_replaced_and_deleted(shop):
    created = shop.call("POST", "/orders", BOOK)
    path = created.headers["Location"]
    assert (created.status, path) == (201, f"/orders/{uuid.UUID(created.json['id'])}")
    assert shop.call("PUT", path, {"item": "pen", "amount": 5}).status == 200
    assert shop.call("GET", path).json == {"id": created.json["id"], "item": "pen", "amount": 5}
    assert shop.call("HEAD", path).status == 200
    assert [shop.call(method, path).status for method in ("DELETE", "DELETE", "GET")] == [204, 404, 404]


def test_put_creates_one_order_however_its_id_is_spelled(shop):
    order_id = str(uuid.uuid4())
    first, second = (shop.call("PUT", f"/orders/{spelling}", BOOK) for spelling in (order_id.upper(), order_id))
    assert (first.status, second.status) == (201, 200)
    assert first.json == second.json == {"id": order_id, **BOOK}


def test_a_payment_needs_its_order_to_exist_and_then_keeps_it(shop):
    order_id = str(uuid.uuid4())
    assert shop.pay(1200, order_id=order_id).status == 422
    assert shop.wallet() == OPENING
    shop.call("PUT", f"/orders/{order_id}", BOOK)
    assert shop.pay(1200, order_id=order_id).json["order_id"] == order_id
    assert shop.call("DELETE", f"/orders/{order_id}").status == 409


def test_refunds_add_up_to_no_more_than_the_payment(shop):
    payment = shop.pay(1000)
    refund = shop.refund(payment, 600)
    assert (refund.status, refund.json["payment_id"]) == (201, payment.json["id"])
    assert shop.call("GET", refund.headers["Location"]).json == refund.json
    assert [shop.refund(payment, amount).status for amount in (401, 400, 1)] == [409, 201, 409]
    assert shop.call("GET", payment.headers["Location"]).json["refunded"] == 1000
    assert shop.wallet() == {"balance": 100_000, "charges": 1}


def test_the_wallet_cannot_overflow(shop):
    payment = shop.pay(100_000)
    assert shop.top_up(MAX_CENTS).status == 200
    assert (shop.top_up(MAX_CENTS).status, shop.refund(payment, 1).status) == (409, 409)
    assert shop.call("GET", payment.headers["Location"]).json["refunded"] == 0
    assert shop.wallet()["balance"] == MAX_CENTS


@pytest.mark.parametrize("amount", [0, -1, 1.5, "5", True, None, MAX_CENTS + 1, 2**63, 10**30])
def test_an_amount_is_a_positive_integer(shop, amount):
    order = shop.call("POST", "/orders", {**BOOK, "amount": amount})
    for reply in (order, shop.pay(amount), shop.top_up(amount), shop.refund(shop.pay(1), amount)):
        assert reply.status == 400
        assert "amount" in reply.json["error"]
    assert shop.wallet() == {"balance": 99_999, "charges": 1}


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "reason"),
    [
        ("POST", "/payments", "", 400, "JSON object"),
        ("POST", "/payments", '{"amount": 5', 400, "JSON object"),
        ("POST", "/payments", "[5]", 400, "JSON object"),
        ("POST", "/payments", {}, 400, "amount"),
        ("POST", "/payments", {"amount": 5, "order_id": "7"}, 400, "order_id"),
        ("POST", "/payments", {"amount": 5, "note": "x" * 9000}, 413, "8192"),
        ("POST", "/orders", {"amount": 5, "item": ""}, 400, "item"),
        ("PUT", "/orders/7", BOOK, 400, "UUID"),
        ("PUT", "/hold", {"on": 1}, 400, "true or false"),
        ("POST", f"/payments/{uuid.UUID(int=1)}/refund", {"amount": 5}, 404, "no payment"),
        ("GET", "/nowhere", None, 404, "no such path"),
    ],
)
def test_bad_input_is_refused_with_its_reason(shop, method, path, body, status, reason):
    reply = shop.call(method, path, body)
    assert reply.status == status
    assert reason in reply.json["error"]
    assert shop.wallet() == OPENING


def test_a_post_with_no_body_is_refused_at_once(shop):
    with shop.connect() as link:
        link.putrequest("POST", "/payments")
        link.endheaders()
        assert receive(link).status == 411


def test_a_wrong_method_is_told_the_right_ones(shop):
    reply = shop.call("DELETE", shop.pay(5).headers["Location"])
    assert (reply.status, reply.headers["Allow"]) == (405, "HEAD, OPTIONS, GET")


def test_held_payments_are_charged_and_answer_on_release(shop):
    # More than cpp-httplib's own pool has threads for.
    count = 40
    shop.call("PUT", "/hold", {"on": True})
    with ThreadPoolExecutor(count) as pool:
        payments = [pool.submit(shop.pay, 1) for _ in range(count)]
        deadline = time.monotonic() + 10
        while shop.call("GET", "/hold").json["waiting"] < count:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        assert shop.wallet()["charges"] == count
        assert not any(payment.done() for payment in payments)
        assert shop.call("PUT", "/hold", {"on": False}).json == {"on": False, "waiting": 0}
        assert {payment.result().status for payment in payments} == {201}


def ask_about(shop, attempt, method="POST"):
    return shop.call("POST", "/reconcile", {"attempt": attempt, "method": method})


def every_post(shop):
    refund = f"{shop.pay(1000).headers['Location']}/refund"
    return {"/payments": {"amount": 5}, "/wallet/top-up": {"amount": 5}, "/orders": BOOK, refund: {"amount": 5}}


def test_reconcile_gives_the_response_of_any_post(shop):
    for path, body in every_post(shop).items():
        attempt = str(uuid.uuid4())
        first, resent = (shop.call("POST", path, body, {"Idempotency-Attempt": attempt}) for _ in range(2))
        verdict = ask_about(shop, attempt).json
        response = verdict["response"]
        assert (verdict["outcome"], response["status"]) == ("done", first.status)
        assert json.loads(response["body"]) == first.json == resent.json
        assert response["headers"] == {
            name: first.headers[name] for name in ("Content-Type", "Location") if name in first.headers
        }


def test_an_attempt_that_was_called_not_done_never_runs(shop):
    posts = every_post(shop)
    before = shop.wallet()
    for path, body in posts.items():
        attempt = str(uuid.uuid4())
        assert ask_about(shop, attempt).json == {"outcome": "not_done"}
        assert shop.call("POST", path, body, {"Idempotency-Attempt": attempt}).status == 409
        assert ask_about(shop, attempt).json == {"outcome": "not_done"}
    assert shop.wallet() == before


def test_a_payment_and_a_question_that_race_agree(shop):
    with ThreadPoolExecutor(2) as pool:
        paid = 0
        for attempt in (str(uuid.uuid4()) for _ in range(100)):
            payment = pool.submit(shop.call, "POST", "/payments", {"amount": 1}, {"Idempotency-Attempt": attempt})
            outcome = pool.submit(ask_about, shop, attempt).result().json["outcome"]
            assert (payment.result().status, outcome) in [(201, "done"), (409, "not_done")]
            paid += outcome == "done"
    assert shop.wallet()["charges"] == paid


def test_reconcile_does_not_guess(shop):
    assert (ask_about(shop, str(uuid.uuid4()), "PUT").status, ask_about(shop, "7").status) == (422, 400)


def test_a_connection_is_kept_alive(shop):
    with shop.connect() as link:
        for _ in range(20):
            link.request("GET", "/wallet")
            assert receive(link).headers["Connection"] != "close"


@pytest.mark.parametrize("port", ["http", "-1", "65536", "80x", ""])
def test_a_bad_port_prints_the_usage(port):
    result = subprocess.run([API, port], capture_output=True, text=True, timeout=10, check=False)
    assert (result.returncode, result.stderr.split()[0]) == (2, "usage:")


def test_a_port_in_use_is_not_shared(shop):
    result = subprocess.run([API, str(shop.port)], capture_output=True, text=True, timeout=10, check=False)
    assert result.returncode == 1
    assert "cannot listen" in result.stderr


@contextlib.contextmanager
def demo(folder, stdout=subprocess.PIPE, script=DEMO):
    """Runs the demo, and afterwards checks that it left no process or file."""
    env = {**os.environ, "TMPDIR": str(folder)}
    with subprocess.Popen(
        [sys.executable, script], env=env, stdout=stdout, text=True, start_new_session=True
    ) as process:
        try:
            yield process
            with pytest.raises(ProcessLookupError):
                os.killpg(process.pid, 0)
            assert list(folder.iterdir()) == []
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise


def read_until(lines, text):
    for line in lines:
        if text in line:
            return line
    pytest.fail(f"the demo ended before it printed {text!r}")


def test_the_demo_shows_five_mishaps_with_one_charge_each(tmp_path):
    with demo(tmp_path) as process:
        output = process.communicate(timeout=120)[0]
    assert process.returncode == 0, output
    _, *scenes, total = (block.splitlines() for block in output.split("\n\n"))
    assert {lines[0]: re.findall(r"\S  +(\S.*)", "\n".join(lines)) for lines in scenes} == {
        "1. A double click": ["409 in-progress", "201 MISS", "201 HIT"],
        "2. A lost response": ["no answer", "201 HIT"],
        "3. A changed amount": ["201 MISS", "400 payload-mismatch"],
        "4. A decline, then a top-up": ["402 MISS", "201 MISS", "201 HIT"],
        "5. A kill in mid-payment": ["no answer", "201 HIT"],
    }
    assert {lines[-1].strip() for lines in scenes} == {"Charges at the API: 1"}
    assert total == ["5 payments, 5 charges."]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_the_demo_cleans_up_when_it_is_interrupted(tmp_path, stop):
    with demo(tmp_path) as process:
        read_until(process.stdout, "kill -9")
        process.send_signal(stop)
        assert process.wait(30) == 130


def test_on_a_terminal_the_demo_stays_up_with_a_request_to_try(tmp_path):
    screen, terminal = pty.openpty()
    with open(screen) as lines, demo(tmp_path, terminal) as process:
        os.close(terminal)
        _, _, url, _, header, _, body = shlex.split(read_until(lines, "curl -i"))
        port, path = re.fullmatch(r"http://127\.0\.0\.1:(\d+)(/.*)", url).groups()
        gateway = Shop(int(port))
        headers = dict([header.split(": ")], **{"Content-Type": "application/json"})
        replies = [gateway.call("POST", path, body, headers) for _ in range(2)]
        assert [reply.headers["X-Idempotency-Cache-Status"] for reply in replies] == ["MISS", "HIT"]
        assert gateway.wallet()["charges"] == 6
        # Ctrl-C reaches the whole group.
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(30) == 0


def test_the_saga_demo_shows_a_success_an_undoing_and_a_kill(tmp_path):
    with demo(tmp_path, script=DEMO.with_name("saga_demo.py")) as process:
        output = process.communicate(timeout=120)[0]
    assert process.returncode == 0, output
    assert [output.count(path) for path in ("/inventory/reserve", "/fraud/check", "/ledger/refund")] == [3, 4, 1]
