"""Every version opens the stores in tests/fixtures, replays their keys and finishes their jobs.

If this fails, users' stores would fail too. Change the program, and never a released version's fixtures.
"""

import json
from collections import Counter

import pytest
from doubts import listed
from old_stores import FIXTURES, JOB_KINDS, load, prepare_gateway
from rig import until
from stores import start_server

SETS = sorted(path.parent for path in FIXTURES.glob("*/expected.json"))
assert SETS


def check_retry(semel, retry):
    reply = semel.ask(retry["request"].encode("latin-1"))
    assert list(reply.problem) == retry["answer"], (retry["request"], reply.body)
    for name, value in retry.get("headers", {}).items():
        assert reply.headers[name] == value, retry["request"]
    if "body" in retry:
        assert reply.body.decode("latin-1") == retry["body"], retry["request"]


def is_made(expected, call):
    has_headers = all(call.headers[name] == value for name, value in expected["headers"].items())
    return call.path == expected["path"] and has_headers and json.loads(call.body) == expected["body"]


@pytest.mark.on_stores("embedded", "redis", "valkey", "postgres")
@pytest.mark.parametrize("fixtures", SETS, ids=lambda path: path.name)
def test_an_earlier_store_is_replayed_and_its_jobs_finish(fixtures, store_kind, servers, api, tmp_path):
    kind = "redis" if store_kind == "valkey" else store_kind
    expected = json.loads((fixtures / "expected.json").read_text())
    cases = [case for case in expected["cases"] if kind in JOB_KINDS or not case["is_job"]]
    server = start_server(servers, store_kind)
    semel = prepare_gateway(tmp_path / "semel", fixtures, kind, server, api)
    servers.callback(semel.finish)
    load(fixtures, kind, server, semel)
    api.answer(201, expected["answer_to_jobs"].encode())

    # The second start reads what this version has made of the store.
    for _ in range(2):
        semel.start()
        until(lambda: not [each for each in listed(semel, state="running") if each["path"].startswith("/jobs/")])
        states = Counter((each["key"], each["state"]) for each in listed(semel))
        assert states == Counter((case["key"], case["state"]) for case in cases)
        for case in cases:
            for retry in case["retries"]:
                check_retry(semel, retry)
        semel.stop()

    calls = expected["calls"][kind]
    assert [sum(is_made(each, call) for call in api.calls) for each in calls] == [1] * len(calls)
    assert api.runs == len(calls)
