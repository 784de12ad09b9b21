"""`semel keys`, for one operation at a time."""

import contextlib
import json
import subprocess

import pytest
from doubts import NOT_DONE, UNKNOWN, answer_after, keep_running, keys_of, listed, post_many, put_in_doubt
from rig import ADMIN_TOKEN, BINARY, environment, new_key, run, until
from wire import PATIENCE


@pytest.mark.every_store
@pytest.mark.every_variant
def test_a_long_listing_has_each_key_once(semel, api):
    done, doubts = ([new_key() for _ in range(count)] for count in (1500, 600))
    post_many(semel, done, 201)
    api.answer(500)
    post_many(semel, doubts, 500)
    assert keys_of(json.loads(semel.cli("keys", "list", "--json").stdout)) == sorted(done + doubts)
    assert keys_of(json.loads(semel.cli("keys", "list", "--json", "--state", "in-doubt").stdout)) == sorted(doubts)
    titles, *rows = (line.split() for line in semel.cli("keys", "list").stdout.splitlines())
    assert sorted(row[titles.index("KEY")] for row in rows) == sorted(done + doubts)


def test_a_repeat_is_dropped_and_a_failure_leaves_the_array_open(api):
    def page(ids, cursor):
        return 200, json.dumps({"items": [{"id": each} for each in ids], "next_cursor": cursor, "may_repeat": True})

    def listing(*answers):
        rest = [(status, body.encode()) for status, body in answers]
        api.script = lambda call: call.reply(*rest.pop(0))
        return run("/", "keys", "list", "--json", "--admin", api.url)

    whole = listing(page("ab", "1"), page("", "2"), page("bc", None))
    assert [item["id"] for item in json.loads(whole.stdout)] == ["a", "b", "c"]
    cut = listing(page("ab", "1"), (503, '{"detail": "the store failed"}'))
    assert (cut.returncode, "]" in cut.stdout) == (1, False)


def test_filters_take_ages_and_refuse_nonsense(semel, key):
    semel.post(key)
    for words, count in (
        (["--since", "1h30m", "--route", "default", "--status", "201"], 1),
        (["--until", "2h"], 0),
        (["--since", "2020-01-01", "--until", "2200-01-01 00:00:00+02:00"], 1),
        (["--key", f'"{key.upper()}"'], 1),
    ):
        assert len(json.loads(semel.cli("keys", "list", "--json", *words).stdout)) == count, words
    for words in (["--since", "yesterday"], ["--until", "2027-01-03T10:00"], ["--state", "x"], ["--key", ""]):
        result = semel.cli("keys", "list", *words)
        assert (result.returncode, result.stdout, words[0][2:] in result.stderr) == (2, "", True)


def test_output_that_cannot_be_written_is_a_failure(semel):
    with open("/dev/full", "w") as full:
        command = [BINARY, *semel.cli_words("keys", "list", "--json")]
        result = subprocess.run(command, env=environment(), stdout=full, stderr=subprocess.PIPE, timeout=PATIENCE)
    assert (result.returncode, b"cannot write" in result.stderr) == (1, True)


@pytest.mark.every_store
def test_the_id_in_a_table_is_enough(semel, api, key):
    record = put_in_doubt(semel, api, key)
    short = semel.cli("keys", "list").stdout.splitlines()[1].split()[0]
    assert semel.cli("keys", "resolve", short, "--not-done", "--yes", "--note", "not in the ledger").returncode == 0
    shown = semel.cli("keys", "show", short).stdout
    assert all(fact in shown for fact in (record["id"], record["attempt"], "found-not-done", "not in the ledger"))

    first, second = put_in_doubt(semel, api, key), put_in_doubt(semel, api, key, "/refunds")
    result = semel.cli("keys", "resolve", short, "--not-done", "--yes")
    assert (result.returncode, first["id"] in result.stderr, second["id"] in result.stderr) == (2, True, True)
    assert second["id"] in semel.cli("keys", "list", "--key", key).stdout
    assert [semel.cli("keys", "show", each).returncode for each in ("0" * 12, "0" * 64, "../x", "")] == [3, 3, 2, 2]


def test_users_text_cannot_drive_a_terminal(semel, api, key):
    nasty = "\x1b[2J\x07\r\x7f\x9b\u202e"
    record = put_in_doubt(semel, api, key)
    response = {"status": 200, "body": f"one\n{nasty}", "headers": {"X-Note": "\x9b"}}
    semel.api(f"/keys/{record['id']}/resolve", {"outcome": "done", "response": response, "note": nasty})
    text, as_json = (semel.cli("keys", "show", record["id"], *words).stdout for words in ([], ["--json"]))
    assert (text + as_json).replace("\n", "").isprintable()
    assert "\\u001b[2J" in text
    assert json.loads(as_json)["response"]["body"] == response["body"]
    assert ADMIN_TOKEN not in text + semel.log


@pytest.mark.parametrize(
    ("body", "headers", "types"),
    [
        (b'{"id":1}\n', [], ["application/json"]),
        ("café".encode(), [], ["text/plain; charset=utf-8"]),
        (b"\xff\0\x01", [], ["application/octet-stream"]),
        (b"{}", ["--header", "content-type: a/b"], ["a/b"]),
        (b"", [], None),
    ],
)
def test_a_given_body_is_replayed_with_a_fitting_type(semel, api, key, body, headers, types):
    (semel.folder / "body").write_bytes(body)
    words = ["--done", "--status", "200", "--body", "body", *headers, "--header", "Location: http://a/b:1"]
    assert semel.cli("keys", "resolve", *words, put_in_doubt(semel, api, key)["id"], "--yes").returncode == 0
    retry = semel.post(key)
    assert (retry.status, retry.body, retry.headers.get_all("Content-Type")) == (200, body, types)
    assert retry.headers["Location"] == "http://a/b:1"


def test_unclear_commands_change_nothing(semel, api, key):
    operation = put_in_doubt(semel, api, key)["id"]
    for words in (
        [],
        ["--done"],
        ["--done", "--not-done", "--status", "201"],
        ["--done=false", "--status", "201"],
        ["--not-done", "--status", "201"],
        ["--not-done", "--dry-run"],
        ["--not-done", "--from", "file"],
        ["--done", "--status", "99"],
        ["--done", "--status", "201", "--header", "no colon"],
    ):
        assert semel.cli("keys", "resolve", operation, "--yes", *words).returncode == 2, words
    assert semel.cli("keys", "resolve", operation, "--yes", "--done", "--status", 201, "--body", "none").returncode == 1
    assert semel.cli("keys", "forget", operation, "--yes").returncode == 3
    assert semel.post(key).problem == UNKNOWN


def test_nothing_happens_without_a_yes(semel, api, key):
    operation = put_in_doubt(semel, api, key)["id"]
    for words, before in ((["resolve", "--done", "--status", 201], "in-doubt"), (["forget"], "done")):
        for typed in ("", "\n", "no\n", "yesterday\n"):
            result = semel.cli("keys", *words, operation, typed=typed)
            assert (result.returncode, key in result.stderr, listed(semel)[0]["state"]) == (3, True, before)
        assert semel.cli("keys", *words, operation, typed="Y\n").returncode == 0
    assert semel.post(key).cache == "MISS"


@pytest.mark.shared_store
def test_a_result_that_arrives_during_the_question_stays(start, api, key):
    holder, other = start('[defaults]\nlease = "1s"'), start()
    link = keep_running(holder, api, key)

    def let_it_finish():
        api.gate.set()
        pause.close()
        assert link.reply().body == b"late"

    with contextlib.ExitStack() as pause:
        pause.enter_context(holder.paused())
        (record,) = until(lambda: listed(other, state="in-doubt"))
        status, printed = answer_after(let_it_finish, other, "keys", "resolve", record["id"], "--not-done")
    assert (status, "it has a result" in printed) == (3, True)
    assert (other.post(key).body, api.runs) == (b"late", 1)


def test_only_the_attempt_that_was_shown_is_settled(semel, api, key):
    first = put_in_doubt(semel, api, key)

    def doubt_again():
        semel.api(f"/keys/{first['id']}/resolve", NOT_DONE)
        put_in_doubt(semel, api, key)

    words = ["keys", "resolve", first["id"], "--not-done"]
    assert answer_after(doubt_again, semel, *words)[0] == 3
    attempt = listed(semel)[0]["attempt"]
    unseen = semel.cli(*words, "--yes")
    assert (unseen.returncode, f"--attempt {attempt}" in unseen.stderr) == (3, True)
    assert semel.cli(*words, "--yes", "--attempt", first["attempt"]).returncode == 3
    assert semel.post(key).problem == UNKNOWN
    assert json.loads(semel.cli(*words, "--yes", "--attempt", attempt, "--json").stdout)["state"] == "released"
