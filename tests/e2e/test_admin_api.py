"""The admin API, as any client sees it."""

import gzip
from datetime import UTC, datetime, timedelta, timezone

import pytest
from doubts import DONE, NOT_DONE, UNKNOWN, keep_running, keys_of, listed, pages, post_many, put_in_doubt
from rig import ADMIN_TOKEN, new_key
from wire import KIB, MIB

NO_ID = "0" * 64
BEARER = {"Authorization": f"Bearer {ADMIN_TOKEN}"}


@pytest.mark.every_store
def test_a_record_says_what_is_known(start, api, key):
    semel = start('[[route]]\npath = "/payments"')
    trace = "ab" * 16
    record = put_in_doubt(semel, api, key, headers={"traceparent": f"00-{trace}-{'cd' * 8}-01"})
    facts = {"key": key, "trace_id": trace, "state": "in-doubt", "route": "/payments", "method": "POST", "status": 500}
    assert record.items() >= (facts | {"attempt": api.calls[0].headers["Idempotency-Attempt"]}).items()
    started, doubted, expires = (
        datetime.fromisoformat(record[f"{what}_at"]) for what in ("started", "doubted", "expires")
    )
    assert abs(doubted - started) < timedelta(minutes=1)
    assert expires - doubted == timedelta(days=30)
    shown = semel.api(f"/keys/{record['id']}").json
    assert shown.items() >= record.items()
    assert [(note["what"], note["status"]) for note in shown["history"]] == [("started", None), ("doubted", 500)]


@pytest.mark.every_store
@pytest.mark.every_variant
def test_each_filter_selects(start, api):
    semel = start('[[route]]\npath = "/refunds/*"')
    semel.post("done")
    put_in_doubt(semel, api, "failed", "/refunds/1")
    put_in_doubt(semel, api, "freed")
    assert semel.api(f"/keys/{listed(semel, key='freed')[0]['id']}/resolve", NOT_DONE).status == 200
    api.calls.clear()
    link = keep_running(semel, api, "running")
    everything = ["done", "failed", "running"]
    hour_ago = datetime.now(timezone(timedelta(hours=5, minutes=30))) - timedelta(hours=1)
    (failed,) = listed(semel, key="failed")
    for filters, keys in (
        ({}, everything),
        ({"state": "done"}, ["done"]),
        ({"state": "in-doubt"}, ["failed"]),
        ({"state": "running"}, ["running"]),
        ({"route": "/refunds/*"}, ["failed"]),
        ({"route": "default", "state": "in-doubt"}, []),
        ({"status": 201}, ["done"]),
        ({"id": failed["id"][:9].upper()}, ["failed"]),
        ({"id": failed["id"][:8] + ("1" if failed["id"][8] == "0" else "0")}, []),
        ({"since": hour_ago.isoformat()}, everything),
        ({"until": hour_ago.isoformat()}, []),
        ({"since": hour_ago.astimezone(UTC).date(), "until": datetime.now(UTC).date()}, everything),
        ({"since": failed["started_at"], "until": failed["started_at"], "status": 500}, ["failed"]),
    ):
        assert keys_of(listed(semel, **filters)) == keys, filters
    api.gate.set()
    link.reply()


@pytest.mark.every_store
def test_a_key_is_found_in_any_spelling(start, key):
    semel = start('[[route]]\npath = "/hooks"\nkey = ["json:/id"]')
    semel.post(f'"{key.upper()}"')
    semel.post(key, path="/refunds")
    semel.post('a b+c&d="e"')
    semel.post("Case")
    semel.post(None, b'{"id":"\\"Case\\""}', "/hooks")
    for spelling in (key, key.upper(), f'"{key}"'):
        assert sorted(record["path"] for record in listed(semel, key=spelling)) == ["/payments", "/refunds"]
    assert len(listed(semel, key='a b+c&d="e"')) == len(listed(semel, key=r'"a b+c&d=\"e\""')) == 1
    assert keys_of(listed(semel, key='"Case"')) == ['"Case"', "Case"]
    assert (keys_of(listed(semel, key="Case")), listed(semel, key="case")) == (["Case"], [])


@pytest.mark.every_store
def test_pages_miss_nothing_while_doubts_are_resolved(semel, api, store_kind):
    keys = [new_key() for _ in range(1100)]
    api.answer(500)
    post_many(semel, keys, 500)
    seen = []
    for page in pages(semel, state="in-doubt", limit=170):
        assert len(page["items"]) <= 170 or store_kind not in ("embedded", "postgres", "pgbouncer")
        assert page["may_repeat"] or not {item["key"] for item in page["items"]} & set(seen)
        seen += keys_of(page["items"])
        semel.api("/keys/resolve", {"verdicts": [{"id": item["id"]} | NOT_DONE for item in page["items"]]})
    assert (set(seen), listed(semel)) == (set(keys), [])


@pytest.mark.on_stores("redis")
def test_every_store_of_a_gateway_is_reached(start, api, tmp_path):
    semel = start(f'[[route]]\npath = "/refunds"\nstore = "{tmp_path / "second"}"')
    records = [put_in_doubt(semel, api, "one"), put_in_doubt(semel, api, "other", "/refunds")]
    assert sorted(record["store"] for record in listed(semel)) == sorted(semel.api("/info").json["stores"])
    for record in records:
        assert semel.api(f"/keys/{record['id']}/resolve", DONE).status == 200
        assert semel.post(record["key"], path=record["path"]).body == b"found"


@pytest.mark.on_stores("redis", "postgres")
def test_an_outage_is_an_error_and_no_empty_list(start, api, key, servers, store):
    link = servers.proxy(store.server)
    semel = start(store=link.url)
    record = put_in_doubt(semel, api, key)
    link.refuse()
    for path, body in (("", None), (f"/{record['id']}", None), (f"/{record['id']}/resolve", NOT_DONE)):
        assert semel.api(f"/keys{path}", body).problem == (503, "unavailable")
    (semel.folder / "verdicts").write_text(f'{{"id": "{record["id"]}", "outcome": "not_done"}}')
    for words in (["list"], ["list", "--json"], ["resolve", "--from", "verdicts", "--yes"]):
        result = semel.cli("keys", *words)
        assert (result.returncode, result.stdout, "the store" in result.stderr) == (1, "", True)


@pytest.mark.every_store
def test_a_verdict_settles_once_and_is_recorded(semel, api, key):
    record = put_in_doubt(semel, api, key)
    path = f"/keys/{record['id']}"
    assert semel.api(f"{path}/forget", {}).problem == (409, "conflict")
    assert semel.api(f"{path}/resolve", DONE | {"attempt": new_key()}).problem == (409, "conflict")
    assert semel.api(f"{path}/resolve", DONE | {"attempt": record["attempt"], "note": "in the ledger"}).status == 200
    assert semel.api(f"{path}/resolve", NOT_DONE).problem == (409, "conflict")
    retry = semel.post(key)
    assert (retry.status, retry.body, retry.headers["X-Found"], api.runs) == (201, b"found", "yes", 1)
    last = semel.api(path).json["history"][-1]
    assert (last["what"], last["by"], last["remark"]) == ("found-done", "operator", "in the ledger")

    assert semel.api(f"{path}/forget", {"attempt": new_key()}).problem == (409, "conflict")
    assert semel.api(f"{path}/forget", {}).status == 200
    assert semel.api(path).problem == (404, "not-found")
    assert semel.post(key).cache == "MISS"


@pytest.mark.every_store
def test_an_old_verdict_does_not_free_a_later_attempt(semel, api, key):
    first = put_in_doubt(semel, api, key)
    resolve = f"/keys/{first['id']}/resolve"
    assert semel.api(resolve, NOT_DONE).json["state"] == "released"
    api.answer(402)
    assert semel.post(key).status == 402
    second = put_in_doubt(semel, api, key)
    for verdict in (NOT_DONE, NOT_DONE | {"attempt": first["attempt"]}):
        assert semel.api(resolve, verdict).problem == (409, "conflict")
    assert semel.post(key).problem == UNKNOWN
    assert semel.api(resolve, NOT_DONE | {"attempt": second["attempt"].upper()}).status == 200


def test_what_is_running_cannot_be_changed(semel, api, key):
    link = keep_running(semel, api, key)
    (record,) = listed(semel)
    for verb, body in (("resolve", NOT_DONE), ("resolve", DONE), ("forget", {})):
        assert semel.api(f"/keys/{record['id']}/{verb}", body).problem == (409, "conflict")
    api.gate.set()
    assert link.reply().body == semel.post(key).body == b"late"


def test_each_of_many_verdicts_has_its_own_result(start, api):
    semel = start('[defaults]\nmax_response = "1KiB"')
    one, other = (put_in_doubt(semel, api, key)["id"] for key in ("one", "other"))
    too_large = {"outcome": "done", "response": {"status": 200, "body": "x" * 2000}}
    verdicts = [{"id": one} | DONE, {"id": NO_ID} | DONE, {"id": other} | too_large, {"id": 1}, 7]

    def results(**more):
        return [each["result"] for each in semel.api("/keys/resolve", {"verdicts": verdicts} | more).json["results"]]

    rest = ["not-found", "invalid", "invalid", "invalid"]
    assert results(dry_run=True) == ["would-resolve", *rest]
    assert (results(), results()) == (["resolved", *rest], ["conflict", *rest])
    assert semel.post("other").problem == UNKNOWN


def test_stored_bodies_are_shown_as_text_or_not_at_all(start, api):
    semel = start("[defaults]\nreplay_cookies = true")

    def shown(body, headers=()):
        api.answer(201, body, headers)
        semel.post(key := new_key())
        return semel.api(f"/keys/{listed(semel, key=key)[0]['id']}").json["response"]

    zipped = shown(gzip.compress("é".encode()), {"Content-Encoding": "gzip", "Set-Cookie": "sid=1", "X-Latin": "\xe9"})
    assert (zipped["body"], zipped["size"], zipped["truncated"]) == ("é", 2, False)
    assert (zipped["headers"]["Set-Cookie"], zipped["headers"]["X-Latin"]) == (["(hidden)"], ["\ufffd"])
    assert shown(b"\x89PNG\0")["body"] is None
    long = shown(("€" * 30_000).encode())
    assert (long["body"], long["size"], long["truncated"]) == ("€" * (64 * KIB // 3), 90_000, True)


def test_bad_requests_are_refused_and_change_nothing(semel, api, key):
    path = f"/keys/{put_in_doubt(semel, api, key)['id']}"
    queries = """state=doubt stat=done key=%00 key=%zz id=abc id=zzzzzzzz key=a&id=00000000 route=/none status=x limit=0
        limit=1001 cursor=9. cursor=0.zz cursor=x state=done&state=running since=2h since=2027-02-30 since=27-01-03
        until=2027-01-03T10:00:00 until=2027-01-03%00 since=2027-01-04&until=2027-01-03"""
    for query in queries.split():
        assert semel.api(f"/keys?{query}").problem == (400, "invalid"), query
    for body in (
        [],
        {"outcome": "done"},
        NOT_DONE | {"dry_run": True},
        NOT_DONE | {"attempt": ""},
        NOT_DONE | {"note": "x" * 1001},
        DONE | NOT_DONE,
        {"outcome": "done", "response": {"status": 201, "text": "misspelt"}},
        {"outcome": "done", "response": {"status": 201, "headers": {"A": "b\r\nC: d"}}},
    ):
        assert semel.api(f"{path}/resolve", body).problem == (400, "invalid"), body
    for body in ({}, {"verdicts": [{}] * 1001}, {"verdicts": [], "dryrun": True}, {"verdicts": [], "dry_run": "yes"}):
        assert semel.api("/keys/resolve", body).problem == (400, "invalid")
    assert (semel.api("/keys/abc").status, semel.api("/none").status, semel.api(f"{path}/forget").status) == (
        400,
        404,
        405,
    )
    huge = BEARER | {"Content-Type": "application/json", "Content-Length": 33 * MIB}
    assert semel.admin(f"/api{path}/resolve", "POST", headers=huge).problem == (413, "request-too-large")
    assert semel.post(key).problem == UNKNOWN


def test_another_site_cannot_drive_it(semel, api, key):
    resolve = f"/api/keys/{put_in_doubt(semel, api, key)['id']}/resolve"
    site = {"Origin": "https://other.example", "Content-Type": "application/json"}
    for method, query, headers, status in (
        ("OPTIONS", "", {"Access-Control-Request-Method": "POST"}, 401),
        ("POST", f"?token={ADMIN_TOKEN}", {"Cookie": f"token={ADMIN_TOKEN}"}, 401),
        ("POST", "", {"Authorization": f"Basic {ADMIN_TOKEN}"}, 401),
        ("POST", "", {"Authorization": f"Bearer {ADMIN_TOKEN[:-1]}"}, 401),
        ("POST", "", {"Authorization": "Bearer"}, 401),
        ("POST", "", BEARER | {"Content-Type": "text/plain"}, 415),
    ):
        reply = semel.admin(resolve + query, method, b'{"outcome":"not_done"}', site | headers)
        assert (reply.status, reply.headers["Access-Control-Allow-Origin"]) == (status, None)
    assert semel.post(key).problem == UNKNOWN
