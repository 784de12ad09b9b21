"""What the tests of an operator's work share."""

import contextlib
import subprocess
from urllib.parse import urlencode

from rig import BINARY, SANITIZER_REPORT, environment, until
from scripted_api import Call
from wire import PATIENCE, post

UNKNOWN = (409, "outcome-unknown")
NOT_DONE = {"outcome": "not_done"}
DONE = {"outcome": "done", "response": {"status": 201, "headers": {"X-Found": "yes"}, "body": "found"}}


def pages(semel, **filters):
    cursor = ""
    while cursor is not None:
        reply = semel.api("/keys?" + urlencode(filters | {"cursor": cursor}))
        assert reply.status == 200, reply.body
        cursor = reply.json["next_cursor"]
        yield reply.json


def listed(semel, **filters):
    return list({item["id"]: item for page in pages(semel, **filters) for item in page["items"]}.values())


def keys_of(records):
    return sorted(record["key"] for record in records)


def put_in_doubt(semel, api, key, path="/payments", **request):
    """Return its record. The API then answers as usual."""
    api.answer(500)
    assert semel.post(key, path=path, **request).status == 500
    api.script = Call.reply
    (record,) = (each for each in listed(semel, key=key, state="in-doubt") if each["path"] == path)
    return record


def post_many(semel, keys, status):
    with contextlib.ExitStack() as stack:
        links = [stack.enter_context(semel.connect()) for _ in range(32)]
        for start in range(0, len(keys), len(links)):
            sent = [link.send(post(key)) for link, key in zip(links, keys[start:], strict=False)]
            assert {link.reply().status for link in sent} == {status}


def keep_running(semel, api, key):
    """Send a request that the API answers once its gate is set."""
    api.answer(201, b"late")
    api.hold()
    link = semel.connect().send(post(key))
    until(lambda: api.runs)
    return link


def answer_after(meanwhile, semel, *words):
    """Run a command up to its question, call `meanwhile`, and say yes. Returns the exit status and all it printed."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([BINARY, *semel.cli_words(*words)], env=environment(), **pipes) as process:
        shown = b""
        while not shown.endswith(b"[y/N] "):
            piece = process.stdout.read1()
            assert piece, shown
            shown += piece
        meanwhile()
        printed = (shown + process.communicate(b"y\n", PATIENCE)[0]).decode()
    assert not SANITIZER_REPORT.search(printed), printed
    return process.returncode, printed
