"""`semel jobs` and /api/jobs: what they show, what each order does, and what it must not."""

import json
import subprocess

import pytest
from rig import BINARY, PATIENCE, environment, new_key, until

from jobs import ASYNC, SECRET, STEPS, outcome, page, paths, saga, script, start_worker

pytestmark = pytest.mark.on_stores("embedded", "postgres")


@pytest.fixture
def start(start):
    return lambda config, **options: start(config, **{"env": SECRET} | options)


def id_of(accepted):
    return accepted.json["operation"]


def stuck(semel, api, key, **answers):
    script(api, **answers or {"charge": [500]})
    accepted = semel.post(key)
    assert outcome(semel, accepted)["status"] == "needs_attention"
    return accepted


def read(semel, *words):
    result = semel.cli(*words, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def order(semel, verb, accepted, *flags):
    """Says yes, and gives the question."""
    result = semel.cli("jobs", verb, id_of(accepted), *flags, typed="y\n")
    assert result.returncode == 0, result.stderr
    return result.stderr


def test_listing_and_its_filters(start, api):
    semel = start(saga(api, False) + ASYNC.replace("/payments", "/reports"))
    outcome(semel, semel.post("good", path="/reports"))
    script(api, reserve=[402])
    outcome(semel, semel.post("bad"))
    accepted = stuck(semel, api, "stuck")
    semel.post("no-job", path="/other")

    def keys(*flags):
        return {job["key"]: job["status"] for job in read(semel, "jobs", "list", *flags)}

    assert keys() == {"good": "completed", "bad": "failed", "stuck": "needs_attention"}
    assert list(keys("--status", "needs_attention")) == list(keys("--status", "unfinished")) == ["stuck"]
    assert (list(keys("--status", "failed")), keys("--status", "running")) == (["bad"], {})
    assert list(keys("--route", "/reports")) == list(keys("--key", "good")) == ["good"]
    rows = [line.split() for line in semel.cli("jobs", "list").stdout.splitlines()[1:]]
    assert [id_of(accepted)[:12], "needs_attention", "charge"] in [row[:3] for row in rows]
    # Jobs that were accepted within one millisecond come in either order.
    accepted_at = {job["id"][:12]: job["started_at"] for job in read(semel, "jobs", "list")}
    assert [accepted_at[row[0]] for row in rows] == sorted(accepted_at.values())
    wrong = semel.cli("jobs", "list", "--status", "in-doubt")
    assert wrong.returncode == 2 and "needs_attention" in wrong.stderr
    assert semel.api("/jobs?state=done").status == 400
    assert semel.cli("jobs", "show", read(semel, "keys", "list", "--key", "no-job")[0]["id"]).returncode == 3


def test_show_has_both_directions_and_no_secret(start, api, key):
    semel = start(saga(api, False).replace('/charge"', '/charge?sig=hunter2"'))
    script(api, reserve=[429, (201, b"hunter2")], ship=[(422, b"hunter2")], undo_charge=[404])
    credentials = {"Authorization": "Bearer hunter2"}
    accepted = semel.post(key, b'{"card": "hunter2"}', path="/payments?q=hunter2", headers=credentials)
    outcome(semel, accepted, credentials)
    job = read(semel, "jobs", "show", id_of(accepted)[:12])
    assert (job["step"], job["direction"], job["expires_at"]) == ("charge", "compensation", None)
    reserve, charge, ship = job["steps"]
    assert (reserve["action"]["tries"], reserve["compensation"]["state"]) == (2, "pending")
    assert job["started_at"] <= reserve["action"]["began_at"] < reserve["action"]["heard_at"]
    assert (ship["action"]["state"], ship["action"]["status"]) == ("refused", 422)
    assert (charge["compensation"]["status"], charge["action"]["url"]) == (404, f"{api.url}/charge")
    text = semel.cli("jobs", "show", id_of(accepted)).stdout
    assert "the compensation was refused" in text and "hunter2" not in text + json.dumps(job)


@pytest.mark.parametrize(
    ("verb", "flags", "told", "calls", "end"),
    [
        ("retry", [], "is not idempotent, so it may run twice", ["charge", "ship"], "completed"),
        ("retry", ["--not-done"], "if it was, it will run twice", ["charge", "ship"], "completed"),
        ("compensate", [], 'undoes "charge", then "reserve".', ["undo-charge", "undo-reserve"], "failed"),
        ("compensate", ["--not-done"], 'undoes "reserve".', ["undo-reserve"], "failed"),
        ("resolve", ["--done"], 'goes on with "ship"', ["ship"], "completed"),
    ],
)
def test_an_order_does_what_its_question_says(start, api, key, verb, flags, told, calls, end):
    semel = start(saga(api, False))
    accepted = stuck(semel, api, key)
    declined = semel.cli("jobs", verb, id_of(accepted), *flags, typed="n\n")
    assert (declined.returncode, page(semel, accepted)["status"]) == (3, "needs_attention")

    question = order(semel, verb, accepted, *flags, "--note", "checked \x1b[2J")
    assert told in question
    assert (outcome(semel, accepted)["status"], paths(api)[2:]) == (end, calls)
    assert len({call.headers["Idempotency-Key"] for call in api.calls if call.path == "/charge"}) == 1
    assert semel.post(key).status == (201 if end == "completed" else 422)
    job = read(semel, "jobs", "show", id_of(accepted))
    assert [(each["verb"], each["step"]) for each in job["interventions"]] == [(verb, "charge")]
    states = {"retry": "done", "compensate": "given_up", "resolve": "resolved"}
    assert job["steps"][1]["action"]["state"] == states[verb]
    assert "checked \\u001b[2J" in semel.cli("jobs", "show", id_of(accepted)).stdout
    assert semel.cli("jobs", verb, id_of(accepted), *flags, "--yes").returncode == 3


def test_the_question_names_what_cannot_be_undone(start, api, key):
    semel = start("".join(line for line in saga(api, False).splitlines(True) if "undo-" not in line))
    accepted = stuck(semel, api, key)
    question = order(semel, "compensate", accepted)
    assert '"charge" may have been carried out, and is NOT undone' in question and '"reserve" stays done' in question
    assert (semel.post(key).problem, paths(api)) == ((422, "operation-cancelled"), ["reserve", "charge"])


@pytest.mark.parametrize(
    ("verb", "flags", "again"), [("retry", [], 1), ("compensate", [], 1), ("resolve", ["--done"], 0)]
)
def test_a_stuck_compensation_goes_on_undoing(start, api, key, verb, flags, again):
    semel = start(saga(api, False))
    accepted = stuck(semel, api, key, ship=[409], undo_charge=[404])
    assert "retries get 409" in order(semel, verb, accepted, *flags)
    assert outcome(semel, accepted)["response"]["status"] == 409
    assert paths(api) == [*STEPS, *["undo-charge"] * (1 + again), "undo-reserve"]


def test_later_steps_get_the_resolved_body(start, api, key, tmp_path):
    semel = start(saga(api, False, route='authorize = "none"\nmax_response = "1KiB"'))
    accepted = stuck(semel, api, key)
    (body := tmp_path / "body").write_text("x" * 1025)
    for flags, mistake in ((["--status", 402], "2xx"), (["--body", body], "max_response")):
        refused = semel.cli("jobs", "resolve", id_of(accepted), "--done", "--yes", *flags)
        assert refused.returncode == 2 and mistake in refused.stderr
    assert semel.cli("jobs", "resolve", id_of(accepted), "--yes").returncode == 2
    body.write_text('{"charge": 7}')
    order(semel, "resolve", accepted, "--done", "--body", body)
    outcome(semel, accepted)
    assert json.loads(api.calls[-1].body)["steps"]["charge"] == {"charge": 7}


def test_plain_async_is_resolved_with_any_response(start, api, key, tmp_path):
    semel = start(ASYNC)
    accepted = stuck(semel, api, key, payments=[500])
    (body := tmp_path / "body").write_text("declined")
    order(semel, "resolve", accepted, "--done", "--status", 402, "--body", body, "--header", "X-Why: funds")
    final = semel.post(key)
    assert (final.status, final.body, final.headers["X-Why"], api.runs) == (402, b"declined", "funds", 1)
    last = read(semel, "keys", "show", id_of(accepted))["history"][-1]
    assert (last["what"], last["by"], page(semel, accepted)["status"]) == ("kept", "operator", "failed")


def test_the_api_refuses_what_is_unclear(start, api, key):
    semel = start(saga(api, False))
    job = f"/jobs/{id_of(stuck(semel, api, key))}"
    seen = {"stoppage": semel.api(job).json["stoppage"]["id"]}
    for verb, body in (
        ("retry", {}),
        ("retry", seen | {"notdone": True}),
        ("retry", seen | {"not_done": "false"}),
        ("compensate", seen | {"response": {"status": 200}}),
        ("resolve", seen | {"not_done": True}),
        ("resolve", seen | {"response": {"status": 500}}),
        ("resolve", seen | {"response": "ok"}),
    ):
        assert semel.api(f"{job}/{verb}", body).status == 400, body
    assert semel.admin(f"/api{job}").status == 401
    assert semel.api(job).json["interventions"] == []


def test_of_many_orders_at_once_one_is_carried_out(start, api, key, pool):
    semel = start(saga(api, False))
    accepted = stuck(semel, api, key, charge=[500] * 20)
    job = f"/jobs/{id_of(accepted)}"
    seen = {"stoppage": semel.api(job).json["stoppage"]["id"]}
    statuses = pool.map(lambda _: semel.api(f"{job}/retry", seen).status, range(12))
    assert sorted(statuses) == [200] + [409] * 11
    assert (outcome(semel, accepted)["status"], paths(api)) == ("needs_attention", ["reserve", "charge", "charge"])
    assert semel.cli("jobs", "retry", id_of(accepted), "--yes", "--stoppage", seen["stoppage"]).returncode == 3


def test_a_yes_does_not_fall_on_a_later_stoppage(start, api, key):
    semel = start(saga(api, False))
    accepted = stuck(semel, api, key, charge=[500], ship=[500])
    pipes = dict.fromkeys(("stdin", "stderr"), subprocess.PIPE)
    command = [BINARY, *semel.cli_words("jobs", "retry", id_of(accepted))]
    with subprocess.Popen(command, env=environment(semel.env), text=True, **pipes) as asking:
        next(line for line in asking.stderr if "may run twice" in line)
        order(semel, "resolve", accepted, "--done")
        assert outcome(semel, accepted)["status"] == "needs_attention"
        assert "stopped again" in asking.communicate("y\n", PATIENCE)[1]
    assert (asking.returncode, paths(api)) == (3, list(STEPS))


def stalled(start, api, key, **answers):
    """A job whose worker is paused in `charge`, until another has found that it needs attention."""
    first = start(saga(api, False, lease="500ms"))
    script(api, charge=[lambda call: (api.wait(), call.reply())], **answers)
    accepted = first.post(key)
    until(lambda: api.runs == 2)
    return first, start(saga(api, False)), accepted


@pytest.mark.on_stores("postgres")
def test_a_late_worker_that_stops_again_makes_another_stoppage(start, api, key):
    first, second, accepted = stalled(start, api, key, ship=[500])
    job = f"/jobs/{id_of(accepted)}"
    with first.paused():
        seen = until(lambda: second.api(job).json["stoppage"])
        api.gate.set()
    until(lambda: (now := second.api(job).json)["step"] == "ship" and now["stoppage"])
    assert second.api(f"{job}/retry", {"stoppage": seen["id"]}).status == 409
    assert paths(api) == list(STEPS)


@pytest.mark.on_stores("postgres")
def test_a_late_worker_does_not_write_over_an_order(start, api, key):
    first, second, accepted = stalled(start, api, key)
    with first.paused():
        assert outcome(second, accepted)["status"] == "needs_attention"
        order(second, "compensate", accepted)
        api.gate.set()
    first.stop()
    assert outcome(second, accepted)["status"] == "failed"
    assert paths(api) == ["reserve", "charge", "undo-charge", "undo-reserve"]


@pytest.mark.on_stores("postgres")
def test_a_worker_serves_the_commands(start, prepare, api, key):
    config = "jobs.in_gateway = false\n" + saga(api, False)
    semel, worker = start(config), start_worker(prepare, config)
    accepted = stuck(semel, api, key)
    assert [job["key"] for job in read(worker, "jobs", "list")] == [key]
    order(worker, "retry", accepted)
    assert outcome(semel, accepted)["status"] == "completed"


def test_the_keys_commands_know_a_job(start, api, key):
    semel = start(saga(api, False))
    accepted = stuck(semel, api, key)
    api.hold()
    running = semel.post(new_key())
    records = {each["id"]: (each["state"], each["expires_at"]) for each in read(semel, "keys", "list")}
    assert records == {id_of(accepted): ("in-doubt", None), id_of(running): ("running", None)}
    assert "semel jobs show" in semel.cli("keys", "show", id_of(accepted)).stdout
    refused = semel.cli("keys", "resolve", id_of(accepted), "--not-done", "--yes")
    assert refused.returncode == 3 and "semel jobs" in refused.stderr
    assert semel.api(f"/keys/{id_of(accepted)}/resolve", {"outcome": "not_done"}).status == 409
    assert [semel.cli("keys", "forget", each, "--yes").returncode for each in records] == [3, 3]
    assert semel.cli("jobs", "retry", id_of(running), "--yes").returncode == 3

    api.gate.set()
    outcome(semel, running)
    assert read(semel, "keys", "forget", id_of(running), "--yes")["job"] == {"status": "completed", "saga": "order"}


def test_an_old_verdict_on_a_key_does_not_fall_on_a_jobs_next_try(start, api, key):
    semel = start(ASYNC)
    accepted = stuck(semel, api, key, payments=[500, 500])
    order(semel, "retry", accepted)
    assert outcome(semel, accepted)["status"] == "needs_attention"
    assert semel.api(f"/keys/{id_of(accepted)}/resolve", {"outcome": "not_done"}).status == 409
    asked = semel.cli("keys", "resolve", id_of(accepted), "--not-done", typed="y\n")
    assert "A worker sends the request again" in asked.stderr
    assert (outcome(semel, accepted)["status"], api.runs) == ("completed", 3)
