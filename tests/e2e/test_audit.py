"""The audit trail, in a file and in PostgreSQL, and the log of operators' actions."""

import json
import os
import stat
from datetime import UTC, datetime

import pytest
from rig import free_port, new_key, run, until
from scrape import Scrape
from wire import HOST

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
PASSWORD = "hunter2"


class File:
    def __init__(self, path):
        self.path, self.address = path, str(path)

    def lines(self):
        return [json.loads(line) for line in self.path.read_bytes().split(b"\n")[:-1]]


class Table:
    def __init__(self, server, database="postgres"):
        self.server, self.database, self.address = server, database, server.url_at(server.port, database)

    def lines(self):
        query = "SELECT json_strip_nulls(to_json(line)) FROM semel_audit line ORDER BY sequence"
        return [line for (line,) in self.server.sql(query, database=self.database)]


@pytest.fixture
def file(tmp_path):
    return File(tmp_path / "audit.jsonl")


@pytest.fixture
def table(servers):
    return Table(servers.postgres())


@pytest.fixture(params=["file", "table"])
def trail(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def audited(start):
    return lambda address, config="", **options: start(config, env={"SEMEL_AUDIT": address}, **options)


def written(trail, count):
    until(lambda: len(trail.lines()) >= count)
    return trail.lines()


@pytest.mark.on_stores("embedded", "redis")
def test_claims_and_settlements_are_recorded_and_nothing_else(audited, trail, api, key):
    semel = audited(trail.address, '[[route]]\npath = "/seen"\nmode = "observe"\n[[route]]\npath = "/pay/*"', threads=1)
    began = datetime.now(UTC).replace(microsecond=0)
    api.answer(201, b"hunter2", {"Set-Cookie": "s=hunter2"})
    headers = {"Authorization": "Bearer hunter2", "traceparent": f"00-{TRACE}-00f067aa0ba902b7-01"}
    for _ in range(2):
        semel.post(key, b"hunter2", "/pay/1?token=hunter2", headers)
    semel.post(key, path="/seen")
    semel.post(None)
    api.answer(422)
    semel.post("a\"'); --\\")
    api.script = lambda call: call.reset()
    semel.post("doubted")
    semel.stop()

    lines = trail.lines()
    assert [(line["sequence"], line["event"], line["key"], line.get("status")) for line in lines] == [
        *((1, "claimed", key, None), (2, "kept", key, 201)),
        *((3, "claimed", "a\"'); --\\", None), (4, "released", "a\"'); --\\", 422)),
        *((5, "claimed", "doubted", None), (6, "doubted", "doubted", None)),
    ]
    assert lines[1] == {
        **{"time": lines[1]["time"], "instance": lines[0]["instance"], "sequence": 2, "id": lines[0]["id"]},
        **{"event": "kept", "actor": "holder", "namespace": semel.env.get("SEMEL_NAMESPACE", "semel")},
        **{"route": "/pay/*", "method": "POST", "path": "/pay/1", "key": key, "status": 201, "trace_id": TRACE},
        "attempt": api.calls[0].headers["Idempotency-Attempt"],
    }
    assert began <= datetime.fromisoformat(lines[1]["time"]) <= datetime.now(UTC)
    assert lines[5]["remark"] and "hunter2" not in str(lines)


def test_the_reconciler_is_named(audited, file, api, start_api, key):
    ledger = start_api()
    ledger.answer(200, b'{"outcome": "done", "response": {"status": 201, "body": "hunter2"}}')
    api.answer(500)
    audited(file.address, f'[defaults]\nreconcile = "{ledger.url}"').post(key)
    line = written(file, 3)[2]
    assert (line["event"], line["actor"], line["status"]) == ("found-done", "reconciler", 201)
    assert "hunter2" not in file.path.read_text()


def test_operators_are_recorded_with_their_notes_and_logged_at_any_level(audited, trail, api, key):
    semel = audited(trail.address, log_level="error")
    api.answer(500)
    semel.post(key)
    record = written(trail, 2)[0]["id"]
    response = {"status": 201, "body": "hunter2"}
    assert (
        semel.api(f"/keys/{record}/resolve", {"outcome": "done", "response": response, "note": 'Zoë "saw" it'}).status
        == 200
    )
    assert semel.api(f"/keys/{record}/forget", {"note": "again"}).status == 200
    lines = written(trail, 4)[2:]
    assert [(line["event"], line["actor"], line["remark"]) for line in lines] == [
        ("found-done", "operator", 'Zoë "saw" it'),
        ("forgotten", "operator", "again"),
    ]
    assert f"id={record}" in semel.logged("doubt settled as done")
    assert "by=operator" in semel.logged("key forgotten")
    assert "hunter2" not in str(lines) + semel.log
    assert [Scrape(semel)("operator_actions_total", action=each) for each in ("done", "forget")] == [1, 1]


def test_the_file_is_private_is_appended_to_and_can_be_rotated(audited, file):
    semel = audited(file.address)
    assert stat.S_IMODE(file.path.stat().st_mode) == 0o600
    semel.post("old")
    written(file, 2)
    old = File(file.path.rename(file.path.with_suffix(".1")))
    assert "reloaded" in semel.reload()
    semel.post("new")
    semel.stop()
    semel.start().post("new")
    semel.post("newer")
    assert [line["key"] for line in written(file, 4)] == ["new", "new", "newer", "newer"]
    assert [line["key"] for line in old.lines()] == ["old", "old"]
    assert len({line["instance"] for line in file.lines()}) == 2


def test_a_file_that_cannot_be_reopened_stays_in_use(audited, file, key):
    semel = audited(file.address)
    old = File(file.path.rename(file.path.with_suffix(".1")))
    file.path.mkdir()
    semel.reload()
    semel.post(key)
    assert semel.logged("stays in its old file") and len(written(old, 2)) == 2


def test_half_a_line_from_a_crash_does_not_spoil_the_next(audited, file, key):
    file.path.write_text('{"time":')
    semel = audited(file.address)
    semel.post(key)
    semel.stop()
    assert [json.loads(line)["event"] for line in file.path.read_text().splitlines()[1:]] == ["claimed", "kept"]


def test_a_full_disk_fails_no_request_and_loses_no_line(audited, file):
    semel = audited(file.address, store="memory://")
    semel.limit_file_size(500)
    assert [semel.post(new_key()).status for _ in range(10)] == [201] * 10
    semel.logged("audit lines cannot be delivered")
    semel.limit_file_size(None)
    assert sorted(line["sequence"] for line in written(file, 20)) == list(range(1, 21))
    semel.logged("audit lines are delivered again")


def test_standard_output(audited, key):
    semel = audited("-")
    semel.post(key)
    assert json.loads(semel.logged('"kept"'))["key"] == key


def test_a_reader_that_has_stopped_holds_up_neither_requests_nor_the_end(audited, file):
    os.mkfifo(file.path)
    with open(os.open(file.path, os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        semel = audited(file.address)
        assert [semel.post(new_key(), path="/" + "p" * 3000).status for _ in range(30)] == [201] * 30
        semel.stop()
        assert 0 < len([json.loads(line) for line in pipe]) < 60
    assert semel.logged("audit lines were dropped")


@pytest.mark.parametrize("fault", ["refuse", "black_hole"])
def test_lines_wait_out_an_outage(audited, servers, table, fault):
    link = servers.proxy(table.server)
    semel = audited(link.url)
    getattr(link, fault)()
    assert [semel.post(new_key()).status for _ in range(10)] == [201] * 10
    assert (Scrape(semel)("audit_lines_queued"), table.lines()) == (20, [])
    link.heal()
    until(lambda: Scrape(semel)("audit_lines_written_total") == 20)
    assert (len(table.lines()), Scrape(semel)("audit_lines_dropped_total")) == (20, 0)


def test_a_batch_whose_reply_was_lost_is_not_stored_twice(audited, servers, table, key):
    link = servers.proxy(table.server)
    semel = audited(f"{link.url}?sslmode=disable")
    link.cut_after(key.encode())
    semel.post(key)
    until(lambda: Scrape(semel)("audit_lines_written_total") == 2)
    assert (link.cuts, [line["event"] for line in table.lines()]) == (1, ["claimed", "kept"])


def test_migrate_prepares_the_table_for_a_role_that_may_only_insert(prepare, table, tmp_path, key):
    table.server.sql("CREATE ROLE scribe LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    semel = prepare(env={"SEMEL_AUDIT": table.address.replace("postgres@", "scribe@")})
    assert "semel migrate" in semel.failed_start()
    for wording in ("now has", "already has"):
        assert f"the audit schema {wording} version 1" in run(tmp_path, "migrate", "--audit", table.address).stdout
    assert table.server.sql("SELECT to_regclass('idempotent_inbox')") == [(None,)]
    table.server.sql("GRANT SELECT ON semel_audit_migrations TO scribe")
    assert "needs INSERT on semel_audit" in semel.failed_start()
    table.server.sql("GRANT INSERT ON semel_audit TO scribe")
    semel.start().post(key)
    assert len(written(table, 2)) == 2


def test_the_store_and_the_trail_can_share_a_database_behind_a_pooler(audited, servers, table, key):
    url = servers.pgbouncer(table.server).url
    assert audited(url, store=url).post(key).status == 201
    assert len(written(table, 2)) == 2


def test_a_database_that_cannot_hold_a_character_gets_its_bytes(audited, table, key):
    table.server.sql("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
    latin = Table(table.server, "latin")
    audited(latin.address, '[[route]]\npath = "/円"').post(key, path="/%E5%86%86")
    assert written(latin, 2)[0]["route"] == "/%E5%86%86"


def test_a_database_that_is_down_does_not_stop_the_start(audited, key):
    semel = audited(f"postgres://me:{PASSWORD}@{HOST}:{free_port()}/audit")
    assert semel.post(key).status == 201
    semel.stop()
    assert "count=2" in semel.logged("audit lines were dropped") and PASSWORD not in semel.log


@pytest.mark.parametrize(
    ("address", "advice"),
    [("absent/audit.jsonl", "cannot open the audit file"), (f"redis://:{PASSWORD}@{HOST}", "expected a file")],
)
def test_a_trail_that_cannot_work_stops_the_start(prepare, address, advice):
    said = prepare(env={"SEMEL_AUDIT": address}).failed_start()
    assert advice in said and PASSWORD not in said


def test_changing_the_trail_takes_a_restart(start):
    assert "changing audit takes a restart" in start('audit = "a.jsonl"').reload('audit = "b.jsonl"')
