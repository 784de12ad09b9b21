"""`mode = "async"`: accepting, the status page, and sending the stored request."""

import gzip

import pytest
from rig import free_port, new_key, run, until
from scripted_api import Call
from wire import HOST, PAYMENT

from jobs import ASYNC, SECRET, outcome, page, script, start_worker

on_job_stores = pytest.mark.on_stores("embedded", "postgres")
ALICE, BOB = {"Authorization": "Bearer alice-s3cr3t"}, {"Authorization": "Bearer bob"}


@pytest.fixture
def start(start):
    return lambda config=ASYNC, **options: start(config, **{"env": SECRET} | options)


@pytest.mark.on_stores("embedded", "postgres", "pgbouncer")
def test_the_same_202_until_the_response(semel, api, key):
    api.answer(201, b"receipt", {"Content-Type": "text/plain", "Set-Cookie": "a=1", "X-Own": "1"})
    api.hold()
    first = semel.post(key)
    until(lambda: api.runs == 1)
    again = semel.post(key)
    assert (first.status, first.cache, again.status, again.cache) == (202, "MISS", 202, "PENDING")
    assert (first.headers["Location"], first.body) == (again.headers["Location"], again.body)
    assert page(semel, first) == {
        "status": "running",
        "steps": [{"name": "request", "status": "running"}],
        "response": None,
    }
    assert semel.post(key, b"{}").problem == (400, "payload-mismatch")
    api.gate.set()
    response = {"status": 201, "headers": {"Content-Type": "text/plain", "X-Own": "1"}, "body": "receipt"}
    assert outcome(semel, first)["response"] == response
    final = semel.post(key)
    assert (final.status, final.cache, final.body, final.headers["X-Own"], api.runs) == (201, "HIT", b"receipt", "1", 1)


def test_the_api_gets_what_it_would_have_got_at_once(start, api, key):
    request = {"body": b"\xff\0binary", "path": "/payments?a=%20&b", "headers": ALICE | {"Host": "shop.test"}}
    start("").post(key, **request)
    semel = start()
    outcome(semel, semel.post(key, **request), request["headers"])
    at_once, later = api.calls
    assert at_once.headers["Idempotency-Attempt"] != later.headers["Idempotency-Attempt"]
    for call in api.calls:
        del call.headers["Idempotency-Attempt"]
    assert (later.path, later.body, later.headers.items()) == (at_once.path, at_once.body, at_once.headers.items())


def test_a_key_is_required(semel, api):
    assert (semel.post(None).problem, api.runs) == ((400, "key-missing"), 0)


@pytest.mark.parametrize("caller", ["", 'caller = "header:Authorization"'])
def test_the_status_page_is_for_its_caller_only(start, key, caller):
    semel = start(ASYNC + caller)
    location = semel.post(key, headers=ALICE).headers["Location"]
    assert semel.get(location, ALICE).status == 200
    missing = semel.get(location[:-1] + ("1" if location.endswith("0") else "0"), ALICE)
    assert (missing.problem, missing.body) == ((404, "operation-unknown"), semel.get(location, BOB).body)
    assert semel.get(location).status in (401, 404)
    for other in (location + "0", location[:-2], "/.semel/operations/", "/.semel/operations/%ff"):
        assert semel.get(other, ALICE).status == 404


@on_job_stores
def test_credentials_and_body_are_not_stored_in_the_clear(semel, store, api, key):
    api.hold()
    semel.post(key, b'{"card":"4242-4242"}', headers=ALICE)
    until(lambda: api.runs == 1)
    stored = store.stored_bytes(semel)
    assert (key.encode() in stored, b"s3cr3t" in stored, b"4242-4242" in stored) == (True, False, False)


@pytest.mark.on_stores("postgres")
def test_the_request_is_erased_when_the_job_ends(semel, store, key):
    outcome(semel, semel.post(key, b"x" * 50_000))
    assert len(store.stored_bytes(semel)) < 2000


@pytest.mark.parametrize(
    ("answers", "status", "final", "calls"),
    [
        ([(429, b"", {"Retry-After": "0"}), (503, b"", {"Retry-After": "0"}), 425], "completed", 201, 4),
        ([(202, b"", {"Location": "/elsewhere"})], "completed", 202, 1),
        ([402], "failed", 402, 1),
        ([409], "failed", 409, 1),
        ([(402, b"", {"Idempotency-Outcome": "keep"})], "failed", 402, 1),
        ([500], "needs_attention", 202, 1),
        ([503], "needs_attention", 202, 1),
        ([408], "needs_attention", 202, 1),
        ([Call.hang_up], "needs_attention", 202, 1),
    ],
)
def test_it_is_sent_again_only_if_the_api_asks(semel, api, key, answers, status, final, calls):
    script(api, payments=answers)
    assert outcome(semel, semel.post(key))["status"] == status
    assert (semel.post(key).status, api.runs) == (final, calls)


def test_on_doubt_retry_sends_it_again(start, api, key):
    semel = start(ASYNC + 'on_doubt = "retry"')
    script(api, payments=[500])
    assert (outcome(semel, semel.post(key))["status"], api.runs) == ("completed", 2)


@on_job_stores
def test_accepted_work_outlasts_a_crash_and_its_ttl(start, api, key):
    config = ASYNC + 'ttl = "1ms"\ndoubt_ttl = "1ms"'
    semel = start("jobs.in_gateway = false\n" + config)
    semel.post(key)
    semel.config.write_text(config)
    semel.crash_and_restart()
    until(lambda: api.runs == 1)


@on_job_stores
def test_it_waits_for_an_api_that_is_down(start, start_api, key):
    port = free_port()
    semel = start(upstream=f"http://{HOST}:{port}")
    accepted = semel.post(key)
    until(lambda: page(semel, accepted)["status"] == "running")
    api = start_api(port=port)
    assert (outcome(semel, accepted)["status"], [call.body for call in api.calls]) == ("completed", [PAYMENT])


@on_job_stores
def test_a_kill_in_mid_call_needs_attention(start, api, key):
    semel = start(ASYNC + 'lease = "200ms"')
    api.hold()
    accepted = semel.post(key)
    until(lambda: api.runs == 1)
    semel.crash_and_restart()
    assert (outcome(semel, accepted)["status"], api.runs) == ("needs_attention", 1)


@on_job_stores
@pytest.mark.parametrize(
    ("verdict", "sent"), [(b'{"outcome":"not_done"}', 2), (b'{"outcome":"done","response":{"status":201}}', 1)]
)
def test_reconcile_settles_a_request_in_doubt(start, api, key, verdict, sent):
    semel = start(ASYNC + f'reconcile = "{api.url}/outcome"')
    script(api, payments=[Call.hang_up], outcome=[(200, verdict)])
    accepted = semel.post(key)
    until(lambda: page(semel, accepted)["status"] == "completed")
    assert api.calls[0].headers["Idempotency-Attempt"].encode() in api.calls[1].body
    assert sum(call.path == "/payments" for call in api.calls) == sent


def test_responses_that_are_coded_binary_or_too_large(start, api):
    semel = start(ASYNC + 'max_response = "1KiB"')
    script(
        api, payments=[(200, gzip.compress(b"text"), {"Content-Encoding": "gzip"}), (200, b"\xff"), (200, b"x" * 2000)]
    )
    assert outcome(semel, semel.post("a"))["response"] == {"status": 200, "headers": {}, "body": "text"}
    assert outcome(semel, semel.post("b"))["response"]["body_base64"] == "/w=="
    assert outcome(semel, semel.post("c"))["response"] == {"status": 200}
    assert (semel.post("a").body, semel.post("c").problem) == (b"text", (410, "response-not-kept"))


@on_job_stores
def test_a_large_request(start, api, key):
    semel = start('store_timeout = "60s"\n' + ASYNC)
    body = bytes(range(256)) * 40_000
    assert outcome(semel, semel.post(key, body))["status"] == "completed"
    assert [call.body == body for call in api.calls] == [True]


@on_job_stores
def test_concurrency_and_backlog_are_bounded(start, api):
    semel = start("[jobs]\nconcurrency = 2\nbacklog = 5\n" + ASYNC)
    api.hold()
    keys = [new_key() for _ in range(5)]
    accepted = [until(lambda key=key: (reply := semel.post(key)).status == 202 and reply) for key in keys]
    until(lambda: api.runs == 2)
    assert semel.post(new_key()).problem == (503, "overloaded")
    assert semel.post(keys[-1]).status == 202
    assert sorted(page(semel, each)["status"] for each in accepted) == ["running"] * 2 + ["started"] * 3
    api.gate.set()
    assert {outcome(semel, each)["status"] for each in accepted} == {"completed"}
    until(lambda: semel.post(new_key()).status == 202)


@on_job_stores
def test_a_drain_finishes_the_running_call(start, api, key):
    semel = start(env=SECRET | {"SEMEL_DRAIN_TIMEOUT": "60s"})
    api.hold()
    accepted = semel.post(key)
    until(lambda: api.runs == 1)
    semel.process.terminate()
    semel.logged("draining")
    api.gate.set()
    assert semel.wait() == 0
    assert page(semel.start(), accepted)["status"] == "completed"


def test_a_reload_can_bring_the_first_async_route(start, key):
    semel = start("[defaults]")
    assert "reloaded" in semel.reload(ASYNC)
    accepted = until(lambda: (reply := semel.post(new_key())).status == 202 and reply)
    assert outcome(semel, accepted)["status"] == "completed"


@pytest.mark.parametrize("later", [{}, SECRET])
def test_the_embedded_store_has_a_secret_of_its_own(start, key, later):
    semel = start("jobs.in_gateway = false\n" + ASYNC, env={})
    accepted = semel.post(key)
    semel.kill()
    semel.config.write_text(ASYNC)
    semel.env |= later
    assert outcome(semel.start(), accepted)["status"] == "completed"
    assert (semel.store / "SECRET").stat().st_mode & 0o077 == 0


@pytest.mark.on_stores("postgres")
def test_workers_apart_run_each_job_once(start, prepare, api):
    config = "jobs.in_gateway = false\n" + ASYNC
    semel = start(config)
    accepted = [semel.post(new_key()) for _ in range(60)]
    assert (page(semel, accepted[0])["status"], api.runs) == ("started", 0)
    # They are not told the upstream, and one has a newer secret as well.
    start_worker(prepare, config, upstream=None)
    start_worker(prepare, config, upstream=None, env={"SEMEL_SECRET": "ab" * 32 + "," + SECRET["SEMEL_SECRET"]})
    assert {outcome(semel, each)["status"] for each in accepted} == {"completed"}
    assert len({call.headers["Idempotency-Key"] for call in api.calls}) == api.runs == 60


@pytest.mark.on_stores("postgres")
def test_a_worker_with_the_wrong_secret_loses_nothing(start, prepare, key):
    config = "jobs.in_gateway = false\n" + ASYNC
    semel = start(config)
    accepted = semel.post(key)
    wrong = start_worker(prepare, config, env={"SEMEL_SECRET": "ab" * 32})
    until(lambda: page(semel, accepted)["status"] == "running")
    wrong.stop()
    start_worker(prepare, config)
    assert outcome(semel, accepted)["status"] == "completed"


@pytest.mark.on_stores("postgres")
def test_a_paused_workers_late_answer_settles_its_job(start, prepare, api, key):
    config = "jobs.in_gateway = false\n" + ASYNC + 'lease = "300ms"'
    semel = start(config)
    slow = start_worker(prepare, config)
    api.hold()
    accepted = semel.post(key)
    until(lambda: api.runs == 1)
    with slow.paused():
        start_worker(prepare, config)
        assert outcome(semel, accepted)["status"] == "needs_attention"
        api.gate.set()
    until(lambda: page(semel, accepted)["status"] == "completed")
    assert api.runs == 1


@pytest.mark.parametrize("on_store_down", ["refuse", "local", "pass"])
def test_nothing_is_accepted_or_lost_in_an_outage(start, servers, api, key, on_store_down):
    link = servers.proxy(servers.postgres())
    semel = start(ASYNC + f'on_store_down = "{on_store_down}"', store=link.url)
    api.hold()
    accepted = semel.post(key)
    until(lambda: api.runs == 1)
    link.refuse()
    api.gate.set()
    assert (
        semel.post(new_key()).problem == semel.get(accepted.headers["Location"]).problem == (503, "store-unavailable")
    )
    link.heal()
    until(lambda: semel.post(key).status == 201)
    assert api.runs == 1


@pytest.mark.parametrize(
    ("store", "env", "said"),
    [
        ("redis://:s3cr3t@h", SECRET, "a `store` of its own"),
        ("memory://", {}, "PostgreSQL"),
        ("postgres://h/d", {}, "SEMEL_SECRET"),
    ],
)
def test_a_store_that_cannot_hold_jobs_is_refused(tmp_path, store, env, said):
    (tmp_path / "semel.toml").write_text(f'store = "{store}"\n{ASYNC}')
    result = run(tmp_path, "check", "semel.toml", env=env)
    assert (result.returncode, said in result.stderr, "s3cr3t" in result.stderr) == (1, True, False)
    (tmp_path / "semel.toml").write_text(f'store = "{store}"\n{ASYNC}store = "jobs"')
    assert run(tmp_path, "check", "semel.toml", env=env).returncode == 0


def test_a_job_whose_write_got_no_reply_stays_accepted(start, prepare, servers, api, key):
    server = servers.postgres()
    link = servers.proxy(server)
    config = "jobs.in_gateway = false\n" + ASYNC
    cut_off, other = start(config, store=link.url, threads=1), start(config, store=server.url)
    assert cut_off.post(new_key()).status == 202
    link.mute()
    assert cut_off.post(key).problem == (503, "store-unavailable")
    accepted = other.post(key)
    assert accepted.cache == "PENDING"
    link.heal()
    until(lambda: cut_off.post(new_key()).status == 202)
    cut_off.stop()
    start_worker(prepare, config, store=server.url)
    assert outcome(other, accepted)["status"] == "completed"


@on_job_stores
def test_accepted_work_is_done_after_its_route_is_removed(start, api, key):
    semel = start("jobs.in_gateway = false\n" + ASYNC)
    accepted = semel.post(key)
    semel.config.write_text("")
    semel.crash_and_restart()
    assert (outcome(semel, accepted)["status"], api.runs) == ("completed", 1)
    assert semel.get("/.semel/operations/" + "0" * 64).status == 201


def test_large_jobs_wait_for_memory(start, api):
    config = ASYNC + 'max_request = "70MiB"\nfingerprint = "none"'
    semel = start('store_timeout = "60s"\n' + config)
    api.hold()
    first = semel.post(new_key(), b"x" * 66 * 2**20)
    until(lambda: api.runs == 1)
    second = semel.post(new_key(), b"x" * 66 * 2**20)
    assert [page(semel, second)["status"] for _ in range(3)] == ["started"] * 3
    api.gate.set()
    assert [outcome(semel, each)["status"] for each in (first, second)] == ["completed"] * 2
