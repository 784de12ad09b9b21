"""The shape of each of Semel's own errors."""

from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

import pytest
from rig import free_port, until
from scripted_api import Call
from wire import HOST, KIB, post

KEY = "order-1"
SETTINGS = """
[cors]
origins = ["https://shop.example"]
[limits]
buffered = "64KiB"
body_timeout = "1s"
[[route]]
path = "/required"
require_key = true
[[route]]
path = "/named"
caller = "header:X-Org"
[[route]]
path = "/small"
max_request = 1
keep_response = false
[[route]]
path = "/hasty"
timeout = "500ms"
[[route]]
path = "/gone"
upstream = "${GONE}"
"""


def ask(semel, key=KEY, headers=(), **options):
    return semel.post(key, headers={"Origin": "https://shop.example", **dict(headers)}, **options)


def twice(first, second):
    return lambda semel, api: (ask(semel, **first), ask(semel, **second))[1]


def once(**options):
    return lambda semel, api: ask(semel, **options)


def with_api(script, provoke):
    def arranged(semel, api):
        api.script = script
        return provoke(semel, api)

    return arranged


def slowly(provoke):
    return lambda semel, api: (api.hold(), provoke(semel, api))[1]


def duplicate(semel, api):
    with semel.connect().send(post(KEY)):
        until(lambda: api.runs)
        return ask(semel)


def broken_store(semel, api):
    semel.limit_file_size(0)
    return ask(semel)


EMPTY = {"path": "/small", "body": b""}
# Code, status, retryable, whether a valid key was read, and how to provoke it.
PROBLEMS = [
    ("key-missing", 400, False, False, once(key=None, path="/required")),
    ("key-invalid", 400, False, False, once(key='"')),
    ("payload-mismatch", 400, False, True, twice({}, {"body": b"{}"})),
    ("caller-unknown", 401, False, True, once(path="/named")),
    ("caller-mismatch", 403, False, True, twice({}, {"headers": {"X-User": "b"}})),
    ("in-progress", 409, True, True, slowly(duplicate)),
    ("in-progress", 504, True, True, slowly(once(path="/hasty"))),
    ("outcome-unknown", 502, True, True, with_api(Call.hang_up, once())),
    ("outcome-unknown", 409, True, True, with_api(Call.hang_up, twice({}, {}))),
    ("response-not-kept", 410, False, True, twice(EMPTY, EMPTY)),
    ("request-too-large", 413, False, True, once(path="/small")),
    ("request-timeout", 408, True, True, once(headers={"Content-Length": 999})),
    ("bad-request", 400, False, False, once(key=None, headers={"Host": None})),
    ("upstream-failed", 502, False, False, with_api(Call.hang_up, once(key=None))),
    ("upstream-failed", 504, False, False, slowly(once(key=None, path="/hasty"))),
    ("upstream-unreachable", 503, True, True, once(path="/gone")),
    ("store-unavailable", 503, True, True, broken_store),
    ("overloaded", 503, True, True, once(body=b"x" * 200 * KIB)),
]


@pytest.mark.parametrize(
    ("code", "status", "retryable", "keyed", "provoke"), PROBLEMS, ids=[f"{row[0]} {row[1]}" for row in PROBLEMS]
)
def test_a_problem(start, api, code, status, retryable, keyed, provoke):
    reply = provoke(start(SETTINGS, env={"GONE": f"http://{HOST}:{free_port()}"}), api)
    problem = reply.json
    assert reply.problem == (status, code)
    assert (problem["status"], problem["retryable"] is retryable) == (status, True)
    assert urlsplit(problem["type"]).scheme
    assert code in problem["type"]
    assert 0 < len(problem["title"]) < len(problem["detail"])
    assert (int(reply.headers.get("Retry-After", 0)) >= 1) is retryable
    assert reply.headers["Idempotency-Key"] == (KEY if keyed else None)
    assert reply.headers["Idempotent-Replayed"] is None
    assert reply.headers["Access-Control-Allow-Origin"] == "https://shop.example"
    assert status != 401 or reply.headers["WWW-Authenticate"]


def test_doubt_asks_for_a_longer_pause_than_a_running_request(semel, api):
    api.answer(500)
    api.hold()
    running = duplicate(semel, api)
    api.gate.set()
    assert int(semel.settled(KEY).headers["Retry-After"]) > int(running.headers["Retry-After"])


def test_a_caller_mismatch_says_what_to_do(semel, api):
    detail = twice({}, {"headers": {"X-User": "b"}})(semel, api).json["detail"]
    for words in ("may have run", "not use a new key", "`caller`"):
        assert words in detail


def test_a_problem_is_dated(semel):
    # RFC 9110, 6.6.1, requires this of every 4xx that a server with a clock makes.
    date = semel.post("").headers["Date"]
    assert date
    assert parsedate_to_datetime(date).tzname() == "UTC"


def test_a_problem_leaves_the_connection_usable(start):
    link = start("[defaults]\nrequire_key = true").connect()
    statuses = [link.ask(message).status for message in (post(None), post(KEY), post(KEY, b"{}"), post(""), post(KEY))]
    assert statuses == [400, 201, 400, 400, 201]


def test_a_problem_for_head_has_no_body(start):
    link = start(upstream=f"http://{HOST}:{free_port()}").connect()
    assert link.ask(post(None, None, method="HEAD", headers={"Connection": "close"})).status == 503
    assert link.ends()


def test_the_apis_own_problem_is_left_alone(semel, api):
    api.answer(422, b'{"code":"mine"}', {"Content-Type": "application/problem+json"})
    assert semel.post(KEY).body == b'{"code":"mine"}'
