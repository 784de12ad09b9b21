"""The operations in a new set of tests/fixtures, and what their retries must get from then on."""

import gzip
import json
import threading

from old_stores import API
from rig import until
from wire import PATIENCE, post

from jobs import outcome, script

SETTINGS = f"""\
upstream = "{API}"

[defaults]
ttl = "forever"
doubt_ttl = "forever"
lease = "1h"

[[route]]
path = "/by-caller"
caller = "header:X-Api-Key"

[[route]]
path = "/not-kept"
keep_response = false

[[route]]
path = "/running"
lease = "36500d"
"""

JOB_SETTINGS = """
[[route]]
path = "/jobs/async"
mode = "async"

[[route]]
path = "/jobs/saga"
saga = "order"
authorize = "none"

[[saga]]
name = "order"
""" + "".join(
    f'\n[[saga.step]]\nname = "{name}"\naction = "{API}/{name}"\nidempotent = true\n'
    for name in ("reserve", "charge", "ship")
)

RECEIPT = b'{"id":"pay_1"}'
ANSWER_TO_JOBS = '{"id":"resumed"}'
CREDENTIALS = {"Host": "shop.example", "Authorization": "Bearer first", "X-Api-Key": "first"}
REPLAYED = {"X-Idempotency-Cache-Status": "HIT", "Idempotent-Replayed": "true"}


def multipart(boundary, amount=5000):
    part = f'--{boundary}\r\nContent-Disposition: form-data; name="amount"\r\n\r\n{amount}\r\n--{boundary}--\r\n'
    return {"body": part.encode(), "headers": {"Content-Type": f"multipart/form-data; boundary={boundary}"}}


def form(text):
    return {"body": text.encode(), "headers": {"Content-Type": "application/x-www-form-urlencoded"}}


class Case:
    """One key. `state` is the one it has once a later version has finished the jobs."""

    def __init__(self, key, path, state):
        self.key, self.path, self.state, self.is_job = key, path, state, path.startswith("/jobs/")
        self.retries = []

    def request(self, headers=None, **options):
        return post(self.key, headers=CREDENTIALS | (headers or {}), **{"path": self.path} | options)

    def expect(self, status, code=None, reply=None, **request):
        """A retry, and the status and the error's code that it must get."""
        retry = {"request": self.request(**request).decode("latin-1"), "answer": [status, code]}
        self.retries.append(retry | (reply or {}))

    def expect_replay(self, replayed=RECEIPT, with_headers=None, **request):
        reply = {"headers": REPLAYED | (with_headers or {}), "body": replayed.decode("latin-1")}
        self.expect(201, reply=reply, **request)


class Writer:
    """Carries the operations out. Some are left in mid-call, for the gateway to be killed in."""

    def __init__(self, semel, api):
        self.semel, self.api, self.cases = semel, api, []
        # Those that the unfinished jobs have yet to make.
        self.calls = []
        self.killed = threading.Event()

    def add(self, key, path="/payments", state="done"):
        self.cases.append(Case(key, path, state))
        return self.cases[-1]

    def run(self, case, status=201, answer=RECEIPT, answer_headers=(), **request):
        self.api.answer(status, answer, answer_headers)
        assert self.semel.ask(case.request(**request)).status == status
        return case

    def hold(self, _call):
        self.killed.wait(PATIENCE)

    def finished(self, prefix):
        headers = {"Content-Type": "application/json", "Location": "/payments/pay_1"}
        first = {"path": "/payments?b=2&a=1", "body": '{"amount":5000,"note":"é","tags":[1.50,null]}'.encode()}
        case = self.run(self.add(f"{prefix}-json"), answer_headers=headers | {"Set-Cookie": "sid=1"}, **first)
        respelt = {"path": "/payments?a=1&b=2", "body": rb'{"tags": [1.5, null], "note": "\u00e9", "amount": 5e3}'}
        case.expect_replay(with_headers=headers | {"Set-Cookie": None}, **first)
        case.expect_replay(**respelt)
        case.expect(400, "payload-mismatch")

        case = self.run(self.add(f"{prefix}-form"), **form("amount=5000&note=a+b"))
        case.expect_replay(**form("note=a+b&amount=5000"))
        case.expect(400, "payload-mismatch", **form("amount=1&note=a+b"))

        case = self.run(self.add(f"{prefix}-multipart"), **multipart("one"))
        case.expect_replay(**multipart("another"))
        case.expect(400, "payload-mismatch", **multipart("one", amount=1))

        coded, coding, accepts = gzip.compress(RECEIPT, mtime=0), "Content-Encoding", {"Accept-Encoding": "gzip"}
        case = self.run(self.add(f"{prefix}-gzip"), 201, coded, {coding: "gzip"}, headers=accepts)
        case.expect_replay(coded, {coding: "gzip"}, headers=accepts)
        case.expect_replay(RECEIPT, {coding: None}, headers={"Accept-Encoding": "identity"})

        self.run(self.add(f"{prefix}-not-kept", "/not-kept")).expect(410, "response-not-kept")

    def callers(self, prefix):
        cookies = {"Authorization": None, "Cookie": "sid=1; cart=2"}
        case = self.run(self.add(f"{prefix}-credentials"), headers=cookies)
        case.expect_replay(headers=cookies | {"Cookie": "cart=2; _ga=3; sid=1"})
        for other in ({"Cookie": "sid=2; cart=2"}, {"X-Api-Key": "second"}, {"Host": "other.example"}):
            case.expect(403, "caller-mismatch", headers=cookies | other)

        for caller in ("first", "second"):
            own = {"X-Api-Key": caller}
            case = self.run(self.add(f"{prefix}-caller", "/by-caller"), answer=caller.encode(), headers=own)
            case.expect_replay(caller.encode(), headers=own | {"Authorization": "Bearer refreshed"})

    def leave_running(self, case):
        self.api.script, before = self.hold, self.api.runs
        self.semel.connect().send(case.request())
        until(lambda: self.api.runs > before)
        return case

    def unfinished(self, prefix):
        self.run(self.add(f"{prefix}-doubt", state="in-doubt"), 500).expect(409, "outcome-unknown")
        self.leave_running(self.add(f"{prefix}-lapsed", state="in-doubt")).expect(409, "outcome-unknown")
        self.leave_running(self.add(f"{prefix}-running", "/running", "running")).expect(409, "in-progress")

    def accept(self, case):
        accepted = self.semel.ask(case.request())
        assert accepted.status == 202
        return accepted

    def jobs_at_rest(self, prefix):
        self.api.answer(201, RECEIPT)
        case = self.add(f"{prefix}-completed", "/jobs/saga")
        assert outcome(self.semel, self.accept(case), CREDENTIALS)["status"] == "completed"
        case.expect_replay()

        self.api.answer(500)
        case = self.add(f"{prefix}-stuck", "/jobs/async", "in-doubt")
        accepted = self.accept(case)
        assert outcome(self.semel, accepted, CREDENTIALS)["status"] == "needs_attention"
        case.expect(202, reply={"headers": {"Location": accepted.headers["Location"]}})

    def waiting_job(self, prefix):
        self.api.answer(503, headers={"Retry-After": "3600"})
        case = self.add(f"{prefix}-async", "/jobs/async")
        operation = self.accept(case).json["operation"]
        until(lambda: self.semel.api(f"/jobs/{operation}").json["steps"][0]["action"]["status"] == 503)
        sealed = CREDENTIALS | {"Idempotency-Key": case.key}
        self.calls.append({"path": case.path, "headers": sealed, "body": json.loads(self.api.calls[-1].body)})
        case.expect_replay(ANSWER_TO_JOBS.encode())

    def saga_in_mid_call(self, prefix):
        script(self.api, reserve=[(201, b'{"hold":12}')], charge=[self.hold])
        case = self.add(f"{prefix}-saga", "/jobs/saga")
        self.accept(case)
        charge = until(lambda: self.api.calls[-1].path == "/charge" and self.api.calls[-1])
        body, same_key = json.loads(charge.body), {"Idempotency-Key": charge.headers["Idempotency-Key"]}
        steps = body["steps"] | {"charge": json.loads(ANSWER_TO_JOBS)}
        self.calls.append({"path": "/charge", "headers": same_key, "body": body})
        self.calls.append({"path": "/ship", "headers": {}, "body": body | {"steps": steps}})
        case.expect_replay(ANSWER_TO_JOBS.encode())

    def write_all(self, prefix, with_jobs):
        jobs = [self.jobs_at_rest, self.waiting_job, self.saga_in_mid_call] if with_jobs else []
        for write in [self.finished, self.callers, self.unfinished, *jobs]:
            write(prefix)
