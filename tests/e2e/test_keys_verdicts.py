"""`semel keys resolve --from`."""

import json
import os
import pty
import subprocess
import time

import pytest
from doubts import DONE, NOT_DONE, UNKNOWN, answer_after, keys_of, listed, post_many, put_in_doubt
from rig import BINARY, environment, new_key
from wire import PATIENCE


def write(semel, *lines):
    file = semel.folder / "verdicts.jsonl"
    file.write_text("".join((line if isinstance(line, str) else json.dumps(line)) + "\n" for line in lines))
    return file


def resolve(semel, *words):
    return semel.cli("keys", "resolve", "--from", "verdicts.jsonl", *words)


def results(semel):
    return [each["result"] for each in json.loads(resolve(semel, "--yes", "--json").stdout)]


@pytest.mark.every_store
def test_many_are_resolved_and_a_second_run_changes_nothing(semel, api):
    api.answer(500)
    post_many(semel, [new_key() for _ in range(1100)], 500)
    records = listed(semel, limit=1000)
    write(semel, *({"id": record["id"]} | (DONE if index else NOT_DONE) for index, record in enumerate(records)))
    dry = resolve(semel, "--dry-run")
    assert all(record["key"] in dry.stdout for record in records)
    unanswered = resolve(semel)
    assert (dry.returncode, unanswered.returncode, records[0]["key"] in unanswered.stderr) == (0, 3, True)
    assert "1099 as done, and 1 as not done" in unanswered.stderr
    assert listed(semel, state="done") == []

    first = resolve(semel, "--yes")
    assert (first.returncode, first.stdout[:14], first.stderr) == (0, "1100 resolved,", "")
    api.answer(201, b"ran")
    assert [semel.post(records[index]["key"]).body for index in (0, 1, -1)] == [b"ran", b"found", b"found"]
    second = resolve(semel)
    assert (second.returncode, second.stdout[:25]) == (0, "0 resolved, 1100 already ")


def test_the_apis_own_names_for_a_doubt_will_do(semel, api, key):
    by_attempt = put_in_doubt(semel, api, "one")
    for each, path in ((key, "/payments"), ("42", "/payments"), ("twice", "/a"), ("twice", "/b")):
        put_in_doubt(semel, api, each, path)
    write(semel, {"key": "twice"} | DONE)
    assert ":1: 2 doubts have this key" in resolve(semel, "--yes").stderr
    names = [{"attempt": by_attempt["attempt"]}, {"key": key.upper()}, {"key": 42}, {"key": "twice", "path": "/b"}]
    write(semel, *(name | DONE | {"amount": 5} for name in [*names, {"key": "unknown"}, {"attempt": new_key()}]))
    assert results(semel) == ["resolved"] * 4 + ["not-found"] * 2
    assert [record["path"] for record in listed(semel, state="in-doubt")] == ["/a"]
    assert resolve(semel, "--yes").returncode == 3


def test_one_bad_line_stops_the_whole_file(start, api):
    semel = start('[defaults]\nmax_response = "1KiB"')
    good, other = ({"id": put_in_doubt(semel, api, key)["id"]} for key in ("good", "other"))
    for line, words in (
        ("{nonsense", "not JSON"),
        ("[", "one line"),
        ("{}{}", "one line"),
        (NOT_DONE, "needs an id"),
        ({"id": good["id"][:12]} | DONE, "64 hex"),
        (other | {"outcome": "maybe"}, "outcome must"),
        (other | {"outcome": "done", "response": {"status": 201, "body": {}}}, "must be a string"),
        (other | {"outcome": "done", "response": {"status": 201, "body": "x" * 2000}}, "max_response"),
        (other | {"key": "good"} | DONE, "its key is not"),
        (good | NOT_DONE, "contradicts line 1"),
        ({"key": "good", "outcome": "done", "response": {"status": 200}}, "contradicts line 1"),
    ):
        write(semel, good | DONE, "", line)
        result = resolve(semel, "--yes")
        assert (result.returncode, result.stderr[:17], words in result.stderr) == (1, "verdicts.jsonl:3:", True), line
    assert keys_of(listed(semel, state="in-doubt")) == ["good", "other"]
    write(semel, good | DONE, {"key": "good"} | DONE)
    assert results(semel) == ["resolved"]


def test_files_from_windows_are_read(semel, api):
    for encoding in ("utf-8", "utf-16-le", "utf-16-be"):
        verdict = {"key": encoding, "outcome": "done", "response": {"status": 200, "body": "é😀"}}
        put_in_doubt(semel, api, encoding)
        write(semel).write_bytes(f"\ufeff \r\n{json.dumps(verdict, ensure_ascii=False)}\r\n\r\n".encode(encoding))
        assert (results(semel), semel.post(encoding).body.decode()) == (["resolved"], "é😀")
    write(semel).write_bytes('{"key": "a", "outcome": "not_done", "note": "é"}'.encode("cp1252"))
    assert "Save the file as UTF-8" in resolve(semel).stderr


@pytest.mark.parametrize("name", ["id", "key", "attempt"])
def test_an_old_file_does_not_free_a_later_attempt(semel, api, key, name):
    write(semel, {name: put_in_doubt(semel, api, key)[name]} | NOT_DONE)
    assert results(semel) == ["resolved"]
    put_in_doubt(semel, api, key)
    assert (resolve(semel, "--yes").returncode, semel.post(key).problem) == (3, UNKNOWN)


def test_nor_one_that_has_no_history(semel, api, key):
    file = write(semel, {"key": key} | NOT_DONE)
    os.utime(file, (time.time() - 60,) * 2)
    put_in_doubt(semel, api, key)
    result = resolve(semel, "--yes")
    assert (result.returncode, "after this file was written" in result.stderr) == (3, True)
    assert semel.post(key).problem == UNKNOWN


def test_what_changes_during_the_question_is_left(semel, api):
    settled, again, plain = (put_in_doubt(semel, api, key) for key in ("settled", "again", "plain"))
    file = write(semel, *({"id": record["id"]} | NOT_DONE for record in (settled, again, plain)))

    def meanwhile():
        semel.api(f"/keys/{settled['id']}/resolve", DONE)
        semel.api(f"/keys/{again['id']}/resolve", DONE)
        semel.api(f"/keys/{again['id']}/forget", {})
        put_in_doubt(semel, api, "again")

    status, printed = answer_after(meanwhile, semel, "keys", "resolve", "--from", file)
    assert (status, "1 resolved, 0 already resolved, 2 left" in printed) == (3, True)
    assert (semel.post("settled").body, semel.post("again").problem) == (b"found", UNKNOWN)


def test_a_terminal_gets_a_progress_bar(semel, api, key):
    verdict = json.dumps(put_in_doubt(semel, api, key) | DONE).encode()
    screen, terminal = pty.openpty()
    with open(screen, "rb") as shown, open(terminal, "wb") as stderr:
        command = [BINARY, *semel.cli_words("keys", "resolve", "--from", "-", "--yes")]
        subprocess.run(command, env=environment(), input=verdict, stderr=stderr, timeout=PATIENCE, check=True)
        os.write(terminal, b"\n")
        assert b"Resolving [" in shown.readline()
    assert semel.post(key).body == b"found"
