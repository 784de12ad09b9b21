"""/metrics, and the dashboard and alerts that are built on it."""

import json
import math
import re
import subprocess
import time
from pathlib import Path

import pytest
from rig import free_port, new_key, until
from scrape import Scrape
from scripted_api import Call
from wire import HOST, head

PACKAGING = Path(__file__).parents[2] / "packaging"
ALERTS, DASHBOARD = PACKAGING / "prometheus/alerts.yml", PACKAGING / "grafana/semel.json"
DECISIONS = ("requests", "miss", "hit", "pending", "mismatch", "caller_mismatch", "key_deleted", "doubts")
PAYMENTS = '[[route]]\npath = "/payments"\n'


def promtool(*words, text=None):
    result = subprocess.run(["promtool", *words], input=text, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def decisions(semel, route="/payments"):
    scrape = Scrape(semel)
    return {name: count for name in DECISIONS if (count := scrape(f"{name}_total", route=route))}


def errors(semel):
    samples = Scrape(semel).samples
    return {labels["code"]: value for name, labels, value in samples if name == "errors_total" and value}


def test_every_route_is_there_at_zero_and_promtool_accepts_it(start):
    odd = '/a"b\\c/é/*'
    scrape = Scrape(start(f"{PAYMENTS}[[route]]\npath = '{odd}'"))
    assert scrape.reply.headers["Content-Type"] == "text/plain; version=0.0.4; charset=utf-8"
    promtool("check", "metrics", text=scrape.text)
    assert scrape.values_of("route") == {"/payments", odd, "default"}
    for route in scrape.values_of("route"):
        for name in [*(f"{each}_total" for each in DECISIONS), "in_doubt", "in_doubt_oldest_age_seconds"]:
            assert scrape(name, route=route) == 0
    assert scrape("store_latency_seconds_bucket", le="0.01") == 0
    assert scrape("in_doubt_count_age_seconds") < math.inf


@pytest.mark.every_store
@pytest.mark.parametrize("mode", ["sync", "observe"])
def test_each_decision_is_counted_and_an_observed_route_counts_the_same(start, api, mode):
    semel = start(f'{PAYMENTS}mode = "{mode}"', log_level="debug")

    def post(logged, *args, **options):
        # An observed request's answer may come before its record and its count. Its line in the log comes after.
        seen = len(semel.lines)
        semel.post(*args, **options)
        until(lambda: any(logged in line for line in semel.lines[seen:]))

    post(" kept ", "paid", b"1")
    post("replayed", "paid", b"1")
    post("replayed", "paid", b"1")
    post("payload mismatch", "paid", b"2")
    post("caller mismatch", "paid", b"1", headers={"Authorization": "Bearer other"})
    semel.post(None)
    post("key-invalid", '"broken')
    api.answer(422)
    post("released", "declined")
    api.answer(500)
    post("operation in doubt", "doubted")
    post("found in doubt", "doubted")
    assert decisions(semel) == {
        **{"requests": 10, "miss": 3, "hit": 2, "pending": 1},
        **{"mismatch": 1, "caller_mismatch": 1, "key_deleted": 1, "doubts": 1},
    }
    assert errors(semel) == {"payload-mismatch": 1, "caller-mismatch": 1, "key-invalid": 1, "outcome-unknown": 1}
    assert decisions(semel, "default") == {}
    assert Scrape(semel)("in_doubt") == (mode == "sync")


def test_a_request_counts_as_it_arrives_and_even_if_it_is_unreadable(start, api, pool, key):
    semel = start(PAYMENTS)
    api.hold()
    first = pool.submit(semel.post, key)
    until(lambda: api.runs)
    assert semel.post(key).status == 409
    assert semel.ask(head("POST /payments HTTP/1.1", [("Host", "a"), ("Host", "b")])).status == 400
    assert decisions(semel) == {"requests": 3, "miss": 1, "pending": 1}
    assert errors(semel) == {"in-progress": 1, "bad-request": 1}
    api.gate.set()
    assert first.result().status == 201


def test_loops_add_up_and_clients_make_no_labels(start, pool):
    semel = start(threads=4)
    series = len(Scrape(semel).samples)
    list(pool.map(lambda number: semel.post(new_key(), path=f"/{number}"), range(100)))
    scrape = Scrape(semel)
    assert (scrape("requests_total"), scrape("miss_total"), len(scrape.samples)) == (100, 100, series)
    assert scrape("store_latency_seconds_count") == scrape("store_latency_seconds_bucket", le="+Inf") == 200


def test_counts_survive_a_reload_and_labels_follow_it(start):
    semel = start(f'{PAYMENTS}[[route]]\npath = "/old"')
    semel.post(new_key())
    assert "reloaded" in semel.reload(f'[[route]]\npath = "/new"\n{PAYMENTS}')
    semel.post(new_key())
    assert Scrape(semel).values_of("route") == {"/payments", "/new", "default"}
    assert (decisions(semel), decisions(semel, "/new")) == ({"requests": 2, "miss": 2}, {})


def test_doubts_are_counted_from_the_store_and_grow_old(start, api, key):
    semel = start(PAYMENTS)
    api.answer(500)
    began = time.monotonic()
    semel.post(key)
    semel.crash_and_restart()
    assert until(lambda: Scrape(semel)("in_doubt", route="/payments")) == 1
    age = Scrape(semel)("in_doubt_oldest_age_seconds", route="/payments")
    assert age < time.monotonic() - began + 1
    until(lambda: Scrape(semel)("in_doubt_oldest_age_seconds", route="/payments") > age)
    assert Scrape(semel)("in_doubt_oldest_age_seconds", route="default") == 0


def test_reconcile_and_max_doubts_are_counted(start, api, start_api):
    ledger = start_api()
    ledger.answer(500)
    semel = start(f'{PAYMENTS}reconcile = "{ledger.url}"\nmax_doubts = "1/1h"')
    api.answer(500)
    until(lambda: semel.post(new_key()).problem == (503, "overloaded"))
    assert Scrape(semel)("held_back_total") == 1
    until(lambda: Scrape(semel)("reconcile_total", result="unsettled"))
    ledger.answer(200, b'{"outcome": "not_done"}')
    until(lambda: Scrape(semel)("reconcile_total", result="not_done") == api.runs)
    until(lambda: Scrape(semel)("in_doubt") == 0)


@pytest.mark.on_stores("redis", "postgres")
def test_an_outage_shows_and_does_not_silence_the_metrics(start, servers, store, api):
    link = servers.proxy(store.server)
    routes = "".join(f'[[route]]\npath = "/{each}"\non_store_down = "{each}"\n' for each in ("local", "pass"))
    semel = start(routes, store=link.url, threads=1)
    until(lambda: semel.post(new_key()).status == 201)
    until(lambda: Scrape(semel)("in_doubt_count_age_seconds") < math.inf)
    before = Scrape(semel)

    api.script = lambda call: (link.black_hole(), Call.reply(call))
    assert semel.post(new_key()).status == 201
    assert [semel.post(new_key(), path=path).status for path in ("/local", "/pass", "/")] == [201, 201, 503]
    after = Scrape(semel)

    def rise(name, **labels):
        return after(name, **labels) - before(name, **labels)

    assert (rise("late_writes_total"), rise("errors_total", code="store-unavailable")) == (1, 1)
    assert [after("store_down_total", route=f"/{each}", action=each) for each in ("local", "pass")] == [1, 1]
    assert rise("store_latency_seconds_count") > rise("store_latency_seconds_bucket", le="0.25")
    assert rise("store_latency_seconds_sum") > 0.25
    assert after("in_doubt_count_age_seconds") > 0.25
    link.heal()


def test_a_store_that_was_never_reached_has_no_count_and_shows_no_password(start):
    scrape = Scrape(start(store=f"redis://user:hunter2@{HOST}:{free_port()}"))
    promtool("check", "metrics", text=scrape.text)
    assert (scrape("in_doubt"), scrape("in_doubt_count_age_seconds")) == (0, math.inf)
    assert len(scrape.values_of("store")) == 1 and "hunter2" not in scrape.text


def test_the_alerts_fire_when_they_should():
    promtool("test", "rules", ALERTS.with_name("alerts_test.yml"))


def test_the_dashboard_has_valid_queries(tmp_path):
    queries = [target["expr"] for panel in json.loads(DASHBOARD.read_text())["panels"] for target in panel["targets"]]
    rules = [
        {"record": f"query{at}", "expr": each.replace("$__rate_interval", "5m")} for at, each in enumerate(queries)
    ]
    assert rules
    (tmp_path / "rules.json").write_text(json.dumps({"groups": [{"name": "dashboard", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "rules.json")


def test_alerts_dashboard_and_manual_name_just_the_metrics_that_exist(semel):
    def named_in(path):
        return set(re.findall(r"idempotency_(\w+)", path.read_text()))

    served = {name for name, _, _ in Scrape(semel).samples}
    assert set() < named_in(ALERTS) <= served
    assert set() < named_in(DASHBOARD) <= served
    families = {re.sub("(?<=_seconds)_(bucket|sum|count)$", "", name) for name in served}
    assert named_in(PACKAGING.parent / "docs/telemetry.md") == families
