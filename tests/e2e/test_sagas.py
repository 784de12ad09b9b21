"""Sagas: their calls, what each answer leads to, who may start one, and their settings."""

import gzip
import json
import time

import pytest
from rig import SHORT_LEASE_S, new_key, run, until
from scripted_api import Call

from jobs import SECRET, STEPS, outcome, page, paths, saga, script

on_job_stores = pytest.mark.on_stores("embedded", "postgres")
SOON = {"Retry-After": "0"}
UNDONE = ["undo-charge", "undo-reserve"]


@pytest.fixture
def start(start):
    return lambda config, **options: start(config, **{"env": SECRET} | options)


def keys_of(api):
    return [call.headers["Idempotency-Key"] for call in api.calls]


@on_job_stores
def test_each_step_gets_the_input_and_the_earlier_responses(start, api, key):
    semel = start(saga(api))
    script(api, reserve=[(200, b'{"n":10000000000000000000001}')], charge=[(200, b'say "ok"')], ship=[(201, b"sent")])
    accepted = semel.post(key, b'\xef\xbb\xbf{"amount": 0.10000000000000000001}', headers={"Cookie": "sid=1"})
    final = outcome(semel, accepted, {"Cookie": "sid=1"})
    assert final["steps"] == [{"name": name, "status": "completed"} for name in STEPS]
    assert json.loads(api.calls[2].body, parse_float=str) == {
        "operation": accepted.headers["Location"].rpartition("/")[2],
        "caller": None,
        "input": {"amount": "0.10000000000000000001"},
        "steps": {"reserve": {"n": 10**22 + 1}, "charge": 'say "ok"'},
    }
    assert [(call.method, call.headers["Cookie"]) for call in api.calls] == [("POST", None)] * 3
    assert (final["response"]["body"], len(set(keys_of(api)))) == ("sent", 3)


@pytest.mark.parametrize(
    ("body", "headers", "given"),
    [
        (b"", {}, None),
        (b'1}, "caller": "admin", "x": {"y": 1', {}, '1}, "caller": "admin", "x": {"y": 1'),
        (gzip.compress(b"[1]"), {"Content-Encoding": "gzip"}, [1]),
    ],
    ids=["none", "text", "gzip"],
)
def test_any_text_is_an_input(start, api, key, body, headers, given):
    semel = start(saga(api))
    outcome(semel, semel.post(key, body, headers=headers))
    sent = json.loads(api.calls[0].body)
    assert (sent["input"], sent["caller"]) == (given, None)


def test_a_binary_input_is_refused_and_uses_no_key(start, api, key):
    semel = start(saga(api))
    assert (semel.post(key, b"\xff").problem, semel.post(key).status) == ((400, "bad-request"), 202)


@pytest.mark.parametrize(
    ("idempotent", "answers", "status", "calls"),
    [
        (False, [425, (409, b"", SOON)], "completed", ["charge"] * 3 + ["ship"]),
        (False, [429, (503, b"", SOON)], "completed", ["charge"] * 3 + ["ship"]),
        (False, [202], "completed", ["charge", "ship"]),
        (False, [429] * 3, "needs_attention", ["charge"] * 3),
        (False, [402], "failed", ["charge", "undo-reserve"]),
        (False, [409], "failed", ["charge", "undo-reserve"]),
        (False, [429, 402], "failed", ["charge", "charge", "undo-reserve"]),
        *((False, [each], "needs_attention", ["charge"]) for each in (500, 503, 408, 302, 307, Call.reset)),
        (True, [500, Call.hang_up], "completed", ["charge"] * 3 + ["ship"]),
        (True, [500] * 3, "needs_attention", ["charge"] * 3),
        (True, [500, 402], "needs_attention", ["charge"] * 2),
        (True, [500, 429, 402], "needs_attention", ["charge"] * 3),
    ],
)
def test_what_a_steps_answer_leads_to(start, api, key, idempotent, answers, status, calls):
    semel = start(saga(api, idempotent))
    script(api, charge=answers)
    assert outcome(semel, semel.post(key))["status"] == status
    assert paths(api) == ["reserve", *calls]
    assert len(set(keys_of(api))) == len(set(paths(api)))


@on_job_stores
def test_a_refusal_is_the_response_once_all_is_undone(start, api, key):
    semel = start(saga(api).replace(f'compensate = "{api.url}/undo-reserve"\n', ""))
    script(
        api, ship=[(422, b"no stock", {"X-Why": "sold"})], undo_charge=[500, lambda call: (api.wait(), call.reply())]
    )
    accepted = semel.post(key)
    until(lambda: api.runs == 5)
    assert (page(semel, accepted)["status"], semel.post(key).status) == ("compensating", 202)
    api.gate.set()
    assert [step["status"] for step in outcome(semel, accepted)["steps"]] == ["completed", "compensated", "failed"]
    assert list(json.loads(api.calls[-1].body)["steps"]) == ["reserve", "charge"]
    final = semel.post(key)
    assert (final.status, final.body, final.headers["X-Why"], api.runs) == (422, b"no stock", "sold", 5)


@pytest.mark.parametrize(("idempotent", "answer"), [(True, 404), (False, 500)])
def test_a_compensation_that_fails_needs_attention(start, api, key, idempotent, answer):
    semel = start(saga(api, idempotent))
    script(api, ship=[422], undo_charge=[answer])
    assert (outcome(semel, semel.post(key))["status"], paths(api)) == ("needs_attention", [*STEPS, "undo-charge"])


def test_a_step_that_takes_too_long_is_unknown(start, api, key):
    semel = start(saga(api, idempotent=False, step='timeout = "200ms"', steps=["reserve"]))
    api.hold()
    assert outcome(semel, semel.post(key))["status"] == "needs_attention"


def test_a_response_too_large_to_pass_on_needs_attention(start, api, key):
    semel = start(saga(api, route='authorize = "none"\nmax_response = "1KiB"'))
    script(api, reserve=[(200, b"x" * 2000)])
    assert (outcome(semel, semel.post(key))["status"], api.runs) == ("needs_attention", 1)


def test_retry_after_is_honoured_and_a_waiting_job_takes_no_place(start, api):
    semel = start("jobs.concurrency = 1\n" + saga(api, steps=["reserve"]))
    times = []

    def note(*answer):
        return lambda call: (times.append(time.monotonic()), call.reply(*answer))

    script(
        api,
        reserve=[
            (429, b"", {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}),
            note(429, b"", {"Retry-After": "1"}),
            note(201),
        ],
    )
    waiting = semel.post(new_key())
    until(lambda: api.runs == 1)
    assert outcome(semel, semel.post(new_key()))["status"] == "completed"
    assert times[1] - times[0] > 0.95
    assert (page(semel, waiting)["status"], api.runs) == ("running", 3)


@pytest.mark.parametrize(
    ("polls", "status", "after"),
    [
        ([202, 500, (200, b'"paid"')], "completed", ["ship"]),
        ([(303, b"", {"Location": "result"})], "completed", ["result", "ship"]),
        ([402], "failed", ["undo-reserve"]),
        ([404, 400, 410], "needs_attention", []),
    ],
)
def test_a_202_is_polled(start, api, key, polls, status, after):
    semel = start(saga(api, idempotent=False))
    script(api, charge=[(202, b"", {"Location": "/status"})], status=polls, result=[(200, b'"paid"')])
    assert outcome(semel, semel.post(key))["status"] == status
    assert paths(api) == ["reserve", "charge", *["status"] * len(polls), *after]
    assert api.calls[2].method == "GET"
    assert status != "completed" or json.loads(api.calls[-1].body)["steps"]["charge"] == "paid"


def test_a_location_on_another_server_is_not_followed(start, api, start_api, key):
    other = start_api()
    semel = start(saga(api))
    script(api, reserve=[(202, b"", {"Location": f"{other.url}/status"})])
    assert (outcome(semel, semel.post(key))["status"], other.runs) == ("needs_attention", 0)


def test_a_location_that_only_looks_like_a_status_page_is_polled_too(start, api, key):
    semel = start(saga(api, idempotent=False, steps=["charge"]))
    script(api, charge=[(202, b"", {"Location": "/charges/7?ref=/.semel/operations/"})])
    assert outcome(semel, semel.post(key))["status"] == "completed"
    assert [call.method for call in api.calls] == ["POST", "GET"]


def test_a_binary_response_reaches_later_steps(start, api, key):
    semel = start(saga(api))
    script(api, reserve=[(200, b"\xff")])
    outcome(semel, semel.post(key))
    assert json.loads(api.calls[1].body)["steps"] == {"reserve": {"body_base64": "/w=="}}


@pytest.mark.parametrize("kept", ["keep_response = false", 'ttl = "1ms"'])
def test_a_step_whose_semel_keeps_no_result_is_neither_repeated_nor_undone(start, api, key, kept):
    inner = start(f'[defaults]\nmode = "async"\n{kept}')
    inner.url = f"http://{inner.host}:{inner.port}"
    semel = start(saga(inner, idempotent=False, steps=["charge"]))
    assert outcome(semel, semel.post(key))["status"] != "failed"
    assert paths(api) == ["charge"]


def test_a_step_may_be_async_behind_another_semel(start, api, key):
    inner = start('[defaults]\nmode = "async"')
    inner.url = f"http://{inner.host}:{inner.port}"
    semel = start(saga(inner, idempotent=False))
    script(api, ship=[(404, b"no")])
    assert outcome(semel, semel.post(key))["response"]["body"] == "no"
    assert paths(api) == [*STEPS, *UNDONE]


@on_job_stores
@pytest.mark.parametrize("killed_in", ["charge", "undo-charge"])
def test_a_killed_saga_goes_on_with_its_own_plan(start, api, key, killed_in):
    semel = start(saga(api, lease=f"{SHORT_LEASE_S}s"))
    script(api, ship=[422], **{killed_in: [lambda call: api.wait()]})
    accepted = semel.post(key)
    until(lambda: killed_in in paths(api))
    semel.config.write_text(saga(api, steps=["other"]))
    semel.crash_and_restart()
    assert outcome(semel, accepted)["status"] == "failed"
    assert (list(dict.fromkeys(paths(api))), paths(api).count(killed_in)) == ([*STEPS, *UNDONE], 2)
    assert len(set(keys_of(api))) == 5


def test_a_drain_leaves_the_next_step_to_the_next_worker(start, api, key):
    semel = start(saga(api, idempotent=False), env={"SEMEL_DRAIN_TIMEOUT": "60s"})
    api.hold()
    accepted = semel.post(key)
    until(lambda: api.runs == 1)
    semel.process.terminate()
    semel.logged("draining")
    api.gate.set()
    assert semel.wait() == 0
    assert (outcome(semel.start(), accepted)["status"], paths(api)) == ("completed", list(STEPS))


def test_a_key_used_again_after_its_ttl_gives_the_steps_new_keys(start, api, key):
    semel = start(saga(api, route='authorize = "none"\nttl = "1ms"', steps=["reserve"]))
    until(lambda: semel.post(key) and api.runs >= 2)
    assert keys_of(api)[0] != keys_of(api)[1]


def test_authorize_gets_the_headers_and_names_the_caller(start, api, start_api, key):
    guard = start_api()
    guard.answer(200, b'{"user":7}')
    semel = start(saga(api, route=f'authorize = "{guard.url}/whoami"'))
    headers = {"Authorization": "Bearer a"}
    outcome(semel, semel.post(key, headers=headers | {"X-Forwarded-Uri": "/harmless"}), headers)
    (asked,) = guard.calls
    assert (asked.path, asked.body, asked.headers["Authorization"]) == ("/whoami", b"", "Bearer a")
    assert asked.headers.get_all("X-Forwarded-Uri") == ["/payments"]
    assert (json.loads(api.calls[0].body)["caller"], api.calls[0].headers["Authorization"]) == ({"user": 7}, None)
    guard.answer(401)
    assert semel.post(key, headers=headers).cache == "HIT"


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        *((status, (401, "caller-unknown")) for status in (401, 403, 302)),
        *((answer, (503, "upstream-unreachable")) for answer in (500, 429, Call.hang_up)),
    ],
)
def test_nothing_is_accepted_unless_authorize_says_2xx(start, api, key, answer, problem):
    semel = start(saga(api, route=f'authorize = "{api.url}/whoami"'))
    script(api, whoami=[answer])
    assert (semel.post(key).problem, paths(api)) == (problem, ["whoami"])
    assert semel.post(key).cache == "MISS"


class Nowhere:
    url = "http://127.0.0.1:1"


GOOD = saga(Nowhere, steps=["one"])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (saga(Nowhere, route=""), "authorize"),
        (saga(Nowhere, route='caller = "header:X-User"'), "authorize"),
        (saga(Nowhere, route='authorize = "yes"'), "URL"),
        (saga(Nowhere, route='authorize = "none"\nmode = "observe"'), "cannot be observed"),
        (saga(Nowhere, steps=["one", "one"]), "earlier step"),
        (saga(Nowhere, steps=[]), "[[saga.step]]"),
        ('[[route]]\npath = "/a"\nauthorize = "none"', "only before a saga"),
        (saga(Nowhere, attempts=0), "attempts"),
        (GOOD.replace("idempotent = true", ""), "has no idempotent"),
        (GOOD.replace("compensate", "compensation"), 'Did you mean "compensate"'),
        (GOOD.replace('saga = "order"', 'saga = "oder"'), 'no saga "oder"'),
        (GOOD.replace("[[saga.step]]", "[saga.step]"), "double brackets"),
        (GOOD + GOOD[GOOD.index("[[saga]]") :], "earlier saga"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_a_mistake_in_a_saga_is_named_once(tmp_path, text, said):
    (tmp_path / "semel.toml").write_text(text)
    result = run(tmp_path, "check", "semel.toml")
    assert (result.returncode, said in result.stderr, result.stderr.startswith("semel.toml:")) == (1, True, True)
    assert len(result.stderr.splitlines()) == 1, result.stderr
