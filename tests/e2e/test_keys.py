"""Where a key is found, which spellings are one key, and what the API gets to see."""

import gzip
import json

import pytest
from rig import new_key
from wire import PAYMENT

INVALID = (400, "key-invalid")
FROM_BODY = '[defaults]\nkey = ["json:/id"]\n'


@pytest.mark.every_store
def test_a_retry_is_replayed(semel, api, key):
    first, retry = semel.post(key), semel.post(key)
    assert (first.status, first.cache, retry.status, retry.cache) == (201, "MISS", 201, "HIT")
    assert retry.body == first.body
    assert (first.headers["Idempotent-Replayed"], retry.headers["Idempotent-Replayed"]) == (None, "true")
    assert first.headers["Idempotency-Key"] == retry.headers["Idempotency-Key"] == key
    assert [(call.body, call.headers["Idempotency-Key"]) for call in api.calls] == [(PAYMENT, key)]


@pytest.mark.every_store
def test_another_path_method_or_key_is_another_operation(semel, api, key):
    replies = [
        semel.post(key),
        semel.post(key, path="/refunds"),
        semel.post(key, method="PATCH"),
        semel.post(key + "2"),
    ]
    assert [reply.cache for reply in replies] == ["MISS"] * 4
    assert api.runs == 4


@pytest.mark.every_store
def test_spellings_of_a_uuid(semel, api, key):
    semel.post(key)
    spellings = [f'"{key}"', key.upper(), f'"{key.upper()}"', f"  {key}\t"]
    assert [semel.post(spelling).cache for spelling in spellings] == ["HIT"] * 4
    for name in ("X-Idempotency-Key", "idempotency-key"):
        assert semel.post(None, headers={name: key}).cache == "HIT"
    assert api.runs == 1


@pytest.mark.every_store
def test_bare_and_quoted_spell_one_key(semel):
    spellings = {"a": '"a"', "a b": '"a b"', 'a"b': r'"a\"b"', "a\\b": r'"a\\b"', "a,b;c=1": '"a,b;c=1"'}
    spellings["k" * 255] = '"' + "k" * 255 + '"'
    spellings["\\" * 255] = '"' + "\\\\" * 255 + '"'
    for bare, quoted in spellings.items():
        assert (semel.post(bare).cache, semel.post(quoted).cache) == ("MISS", "HIT"), bare


@pytest.mark.every_store
def test_other_keys_compare_exactly(semel):
    almost_uuid = "abcdefab-1234-1234-1234-abcdefabcde"
    keys = ["order-a", "Order-A", '"order-a "', "1", "01", almost_uuid, almost_uuid.upper()]
    keys += ["k" * 254 + "a", "k" * 254 + "b", "".join(map(chr, range(33, 127)))]
    assert [semel.post(each).cache for each in keys] == ["MISS"] * len(keys)


def test_an_invalid_key_is_refused_and_not_echoed(semel, api):
    too_long = "k" * 256
    for bad in ["", '""', too_long, f'"{too_long}"', '"open', '"', '"a"b', r'"a\n"', r'"a\"', "caf\xe9", "a\tb"]:
        reply = semel.post(bad)
        assert (reply.problem, reply.headers["Idempotency-Key"]) == (INVALID, None), bad
    assert api.runs == 0


def test_two_lines_of_one_header_must_agree(semel, api, key):
    def send(*values):
        return semel.post(None, headers=[("Idempotency-Key", value) for value in values])

    assert [send(key, new_key()).problem, send(key, "").problem, send(key, key, "x").problem] == [INVALID] * 3
    assert [send(key, key).cache, send(key, f'"{key}"').cache, send(key).cache] == ["MISS", "HIT", "HIT"]
    assert api.runs == 1


def test_the_first_present_source_wins(semel, api, key):
    assert semel.post(key, headers={"X-Idempotency-Key": "a"}).cache == "MISS"
    assert semel.post(key, headers={"X-Idempotency-Key": "b"}).cache == "HIT"
    assert semel.post("", headers={"X-Idempotency-Key": key}).problem == INVALID
    assert api.runs == 1


def test_a_key_header_of_ones_own(start, api, key):
    semel = start('[defaults]\nkey = ["header:Request-Token"]')
    replies = [semel.post(None, headers={"Request-Token": each}) for each in (key, key.upper())]
    assert [reply.cache for reply in replies] == ["MISS", "HIT"]
    assert replies[0].headers["Idempotency-Key"] == key
    assert [semel.post(key).cache, semel.post(key).cache] == [None, None]


def test_a_required_key(start, api, key):
    semel = start("[defaults]\nrequire_key = true")
    assert [semel.post(None, method=method).problem for method in ("POST", "PATCH")] == [(400, "key-missing")] * 2
    assert api.runs == 0
    assert [semel.post(key).status, semel.get().status, semel.post(None, method="PUT").status] == [201] * 3


def test_uuids_only(start, api, key):
    semel = start('[defaults]\nkey_format = "uuid"')
    for bad in ("order-42", key[:-1], key + "0", key[:-1] + "g", key.replace("-", "_")):
        assert semel.post(bad).problem == INVALID, bad
    assert [semel.post(f'"{key.upper()}"').cache, semel.post(key).cache] == ["MISS", "HIT"]


def test_the_key_can_be_kept_from_the_api(start, api, key):
    semel = start("[defaults]\nforward_key = false")
    assert semel.post(key, headers={"X-Idempotency-Key": key}).headers["Idempotency-Key"] == key
    assert key not in api.calls[0].headers.values()
    assert semel.post(key).cache == "HIT"


def test_each_attempt_has_its_own_name_which_no_client_can_choose(semel, api, key):
    api.answer(402)
    for _ in range(10):
        semel.post(key, headers={"Idempotency-Attempt": "mine"})
    semel.crash_and_restart()
    semel.post(key)
    attempts = [value for call in api.calls for value in call.headers.get_all("Idempotency-Attempt")]
    assert len(attempts) == len(set(attempts) - {"mine"}) == 11


def test_naming_the_key_in_connection_does_not_dodge_the_guard(semel, api, key):
    headers = {"Connection": "Idempotency-Key, Idempotency-Attempt"}
    assert [semel.post(key, headers=headers).cache for _ in range(2)] == ["MISS", "HIT"]
    assert api.calls[0].headers["Idempotency-Attempt"]


@pytest.mark.every_store
def test_a_key_from_the_body(start, api, key):
    semel = start(FROM_BODY + 'ignore = ["/meta/sent_at"]')
    events = [json.dumps({"meta": {"id": moment * 0, "sent_at": moment}, "id": key}).encode() for moment in (1, 2)]
    replies = [semel.post(None, event) for event in events]
    assert [(reply.cache, reply.headers["Idempotency-Key"]) for reply in replies] == [("MISS", key), ("HIT", key)]
    assert [call.body for call in api.calls] == events[:1]


@pytest.mark.parametrize(
    ("pointer", "template"),
    [("/a/b", '{"b":0,"a":{"b":%s}}'), ("/a/1/id", '{"a":[{"id":0},{"id":%s}]}'), ("/a~1b/~0", '{"a/b":{"~":%s}}')],
)
def test_json_pointers(start, pointer, template):
    semel = start(f'[defaults]\nkey = ["json:{pointer}"]')
    values = ['"x"', '"y"', r'"\u0078"', "9007199254740992", "9007199254740993", "9007199254740993"]
    caches = [semel.post(None, (template % value).encode()).cache for value in values]
    assert caches == ["MISS", "MISS", "HIT", "MISS", "MISS", "HIT"]


def test_a_key_in_a_compressed_or_chunked_body(start, api):
    semel = start(FROM_BODY)
    body = b'{"id":"evt_1"}'
    assert semel.post(None, gzip.compress(body), headers={"Content-Encoding": "gzip"}).cache == "MISS"
    assert semel.post(None, [body[:8], body[8:]]).cache == "HIT"


def test_an_unusable_key_in_the_body_is_refused(start, api):
    semel = start(FROM_BODY)
    for value in ['""', "{}", "[1]", r'"a\r\nX-Injected: 1"', '"caf\xe9"', f'"{"k" * 256}"', '"a","id":"b"']:
        assert semel.post(None, f'{{"id":{value}}}'.encode()).problem == INVALID, value
    assert api.runs == 0


def test_a_body_without_the_key_passes_whole(start, api):
    semel = start(FROM_BODY + 'max_request = "64KiB"')
    upload = {"Content-Type": "application/octet-stream"}
    cases = [(b'{"other":1}', None), (b"", None), (b"x" * 500_000, upload), ([b"y" * 50_000] * 10, upload)]
    for body, headers in cases:
        assert semel.post(None, body, headers=headers).problem == (201, None)
        assert api.calls[-1].body == (b"".join(body) if isinstance(body, list) else body)


def test_a_large_json_body_cannot_hide_its_key(start, api):
    semel = start(FROM_BODY + 'max_request = "1KiB"')
    body = json.dumps({"padding": "x" * 2000, "id": "evt_1"}).encode()
    assert semel.post(None, body).problem == (413, "request-too-large")
    assert semel.post(None, gzip.compress(body), headers={"Content-Encoding": "gzip"}).status in (400, 413)
    assert api.runs == 0


def test_a_header_and_the_body_as_sources(start, api):
    semel = start('[defaults]\nkey = ["header:Idempotency-Key", "json:/id"]\nrequire_key = true')
    body = b'{"id":"b"}'
    assert [semel.post(each, body).cache for each in ("a", None, "b")] == ["MISS", "MISS", "HIT"]
    assert semel.post(None, b"{}").problem == (400, "key-missing")
