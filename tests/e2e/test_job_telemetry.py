"""What metrics, traces, the audit trail and the log say about jobs."""

import json
import time

import pytest
from collector import CLIENT, ERROR, Collector, attributes
from rig import new_key, until
from scrape import Scrape

from jobs import ASYNC, SECRET, outcome, saga, script, start_worker

pytestmark = pytest.mark.on_stores("embedded", "postgres")

TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
SAMPLED, UNSAMPLED = f"00-{TRACE}-{PARENT}-01", f"00-{TRACE}-{PARENT}-00"
FROM_CLIENT = [("traceparent", SAMPLED), ("tracestate", "a=1,b=2")]
NO_WORKERS = "jobs.in_gateway = false\n"


@pytest.fixture
def collector(start_api):
    return Collector(start_api())


def sent(api, name):
    return [call.headers.get_all(name) for call in api.calls]


def call_spans(collector, api):
    until(lambda: len(collector.spans(CLIENT)) == api.runs)
    return collector.spans(CLIENT)


def test_ends_calls_and_orders_are_counted_and_recorded(start, api, tmp_path):
    audit = tmp_path / "audit.jsonl"
    semel = start(f'audit = "{audit}"\n' + saga(api, False), env=SECRET)
    script(api, reserve=[429, 201, 402, *[500] * 5])
    ids = []
    for _ in range(5):
        accepted = semel.post(new_key())
        if outcome(semel, accepted)["status"] == "needs_attention":
            ids.append(accepted.json["operation"])
    until(lambda: Scrape(semel)("jobs", route="/payments", status="needs_attention") == 3)
    until(lambda: Scrape(semel)("jobs_oldest_age_seconds", status="needs_attention") > 0)
    scrape = Scrape(semel)
    assert scrape("miss_total", route="/payments") == 5
    assert scrape("jobs_oldest_age_seconds", status="running") == 0
    calls = {"done": 3, "again": 1, "refused": 1, "unknown": 3, "poll": 0}
    assert {result: scrape("job_calls_total", result=result) for result in calls} == calls

    script(api)
    for each, words in zip(ids, (["retry"], ["compensate", "--not-done"], ["resolve", "--done"]), strict=True):
        assert semel.cli("jobs", *words, each, "--yes", "--note", "checked").returncode == 0
    until(lambda: Scrape(semel)("jobs_ended_total") == 5 and Scrape(semel)("jobs") == 0)
    scrape = Scrape(semel)
    assert [scrape("jobs_ended_total", result=each) for each in ("completed", "failed")] == [3, 2]
    for verb in ("retry", "compensate", "resolve"):
        assert scrape("operator_actions_total", action=f"job_{verb}") == 1
    for message in ("job retried", "job given up", "call taken as done"):
        semel.logged(message)
    semel.stop()
    lines = [json.loads(line) for line in audit.read_text().splitlines()]
    assert [sum(line["event"] == each for line in lines) for each in ("accepted", "kept")] == [5, 5]
    assert [
        (line["event"], line["id"], line["actor"], line["remark"]) for line in lines if "job-" in line["event"]
    ] == [
        ("job-retried", ids[0], "operator", "checked"),
        ("job-compensated", ids[1], "operator", "not done: checked"),
        ("job-resolved", ids[2], "operator", "checked"),
    ]


def test_a_backlog_shows_with_its_age(start, api):
    semel = start("jobs.concurrency = 1\n" + ASYNC, env=SECRET)
    api.hold()
    began = time.monotonic()
    for _ in range(3):
        semel.post(new_key())
    until(lambda: [Scrape(semel)("jobs", status=each) for each in ("running", "started")] == [1, 2])
    age = Scrape(semel)("jobs_oldest_age_seconds", status="started")
    assert age < time.monotonic() - began + 1
    until(lambda: Scrape(semel)("jobs_oldest_age_seconds", status="started") > age)
    assert Scrape(semel)("in_doubt") == 0


def test_each_call_poll_and_compensation_is_a_span_of_the_requests_trace(start, api, collector, key):
    semel = start(saga(api), env=SECRET | collector.env)
    script(api, reserve=[500], charge=[(202, b"", {"Location": "/status"})], ship=[422])
    outcome(semel, semel.post(key, headers=FROM_CLIENT))
    [request, *_], spans = collector.requests(1), call_spans(collector, api)

    names = ["reserve", "reserve", "charge", "poll charge", "ship", "compensate charge", "compensate reserve"]
    assert [span.name for span in spans] == names
    family = {(span.trace_id.hex(), span.parent_span_id, span.trace_state) for span in spans}
    assert family == {(TRACE, request.span_id, "a=1,b=2")}
    assert sent(api, "traceparent") == [[f"00-{TRACE}-{span.span_id.hex()}-01"] for span in spans]
    assert sent(api, "tracestate") == [["a=1,b=2"]] * 7
    assert [at for at, span in enumerate(spans) if span.status.code == ERROR] == [0, 4]
    told = [[attributes(span)[f"idempotency.job.{each}"] for each in ("step", "direction", "try")] for span in spans]
    assert (told[1], told[-1]) == (["reserve", "action", 2], ["reserve", "compensation", 1])


@pytest.mark.parametrize("headers", [FROM_CLIENT, [("tracestate", "stale=1")]], ids=["continued", "begun"])
def test_plain_async_gets_the_calls_span_in_place_of_the_stored_one(start, api, collector, key, headers):
    semel = start(ASYNC, env=SECRET | collector.env)
    outcome(semel, semel.post(key, headers=headers))
    [request, *_], [span] = collector.requests(1), call_spans(collector, api)
    assert (span.trace_id, span.parent_span_id) == (request.trace_id, request.span_id)
    assert sent(api, "traceparent") == [[f"00-{span.trace_id.hex()}-{span.span_id.hex()}-01"]]
    assert sent(api, "tracestate") == [["a=1,b=2"] if headers is FROM_CLIENT else None]


@pytest.mark.parametrize("is_saga", [True, False])
def test_with_tracing_off_the_clients_trace_reaches_the_steps(start, api, is_saga):
    semel = start(saga(api, steps=["reserve"]) if is_saga else ASYNC, env=SECRET)
    for headers in (FROM_CLIENT, []):
        outcome(semel, semel.post(new_key(), headers=headers))
    assert (sent(api, "traceparent"), sent(api, "tracestate")) == ([[SAMPLED], None], [["a=1,b=2"], None])


@pytest.mark.on_stores("postgres")
def test_a_worker_goes_on_with_the_trace_and_keeps_its_sampling(start, prepare, api, collector):
    config = NO_WORKERS + saga(api, steps=["reserve"])
    semel = start(config, env=SECRET | collector.env)
    worker = start_worker(prepare, config, env=SECRET | collector.env | {"OTEL_TRACES_SAMPLER": "always_on"})
    for parent in (UNSAMPLED, SAMPLED):
        outcome(semel, semel.post(new_key(), headers={"traceparent": parent}))
    until(lambda: Scrape(worker)("jobs_ended_total", result="completed") == 2)
    worker.stop()
    [span], [[unsampled], [sampled]] = collector.spans(CLIENT), sent(api, "traceparent")
    assert unsampled.startswith(f"00-{TRACE}-") and unsampled.endswith("-00")
    assert sampled == f"00-{TRACE}-{span.span_id.hex()}-01"
    until(lambda: span.parent_span_id in [each.span_id for each in collector.requests(1)])
