"""What counts as a change to a request."""

import gzip

import pytest
from rig import new_key, until
from wire import PAYMENT, post

MISMATCH = (400, "payload-mismatch")


def typed(media_type, body=PAYMENT):
    return {"body": body, "headers": {"Content-Type": media_type}}


def multipart(boundary, content, name="a", quote=""):
    part = f'Content-Disposition: form-data; name="f"; filename="{name}"\r\n\r\n{content}'
    body = f"--{boundary}\r\n{part}\r\n--{boundary}--\r\n"
    return typed(f"multipart/form-data; boundary={quote}{boundary}{quote}", body.encode())


def form(text):
    return typed("application/x-www-form-urlencoded", text)


def zipped(body, mtime=0):
    return {"body": gzip.compress(body, mtime=mtime), "headers": {"Content-Encoding": "gzip"}}


def bodies(*texts):
    return [{"body": text.encode()} for text in texts]


def queries(*texts):
    return [{"path": "/p" + text} for text in texts]


SAME = {
    "json order": bodies('{"a":1,"b":{"x":1,"y":[1,2]}}', '{ "b": {"y": [1, 2], "x": 1},\r\n\t"a": 1 }\n'),
    "json in arrays": bodies('[{"a":1,"b":2}]', '[{"b":2,"a":1}]'),
    "json escapes": bodies('{"é/":"😀\\n"}', r'{"\u00e9\/":"\ud83d\uDE00\u000a"}'),
    "json numbers": bodies("[50.00,1e2,0.1,0,-12.5,1E+400]", "[50,100,1e-1,0.0e5,-125e-1,10e399]"),
    "json suffix": [typed("application/merge-patch+json", body) for body in (b'{"a":1,"b":2}', b'{"b":2,"a":1}')],
    "media type case": [{}, typed("Application/JSON")],
    "query order": queries("?a=1&b=2&a=3", "?b=2&a=1&a=3"),
    "form order": [form(b"a=1&b=2"), form(b"b=2&a=1")],
    "multipart boundary": [multipart("aaa", "x"), multipart("b=b, b", "x", quote='"')],
    "gzip or not": [{}, zipped(b'{"currency":"usd","amount":5000}')],
    "gzip time": [zipped(b"not json", 1), zipped(b"not json", 2)],
    "chunked": [{}, {"body": [PAYMENT[:7], PAYMENT[7:]]}],
    "no body": [{"body": None}, {"body": b""}],
    "broken json": bodies('{"a":', '{"a":'),
}
DIFFERENT = {
    "amount": bodies('{"amount":10}', '{"amount":1000}'),
    "sign": bodies("[10]", "[-10]"),
    "array order": bodies("[1,2]", "[2,1]"),
    "large integers": bodies('{"to":9007199254740992}', '{"to":9007199254740993}'),
    "long fractions": bodies("[0.1]", "[0.10000000000000000000000001]"),
    "huge exponents": bodies("[1e18446744073709551616]", "[1e0]"),
    "number and string": bodies("[1]", '["1"]'),
    "null and absent": bodies('{"a":null}', "{}"),
    "nesting": bodies("[[1],2]", "[[1,2]]"),
    "string borders": bodies('["ab","c"]', '["a","bc"]'),
    "space in a string": bodies('["a b"]', '["ab"]'),
    "text after a nul": bodies(r'["a\u0000b"]', r'["a\u0000c"]'),
    "lone surrogates": bodies(r'["\ud800"]', r'["\ud801"]'),
    "repeated member": bodies('{"a":1,"a":2}', '{"a":2,"a":1}'),
    "repeated member, spaced": bodies('{"a":1,"\\u0061":1}', '{"a":1, "\\u0061":1}'),
    "broken json": bodies('{"a":1', '{"a": 1'),
    "second document": bodies("{} {}", "{} []"),
    "json as text": [typed("text/plain", body) for body in (b"[1]", b"[ 1]")],
    "query": queries("?dry_run=1", ""),
    "query values in order": queries("?a=1&a=2", "?a=2&a=1"),
    "one name, escaped": queries("?a=1&%61=2", "?%61=2&a=1"),
    "escaped separator": queries("?a=1&b=2", "?a=1%26b=2"),
    "query or body": [form(b"a=1"), form(b"") | {"path": "/payments?a=1"}],
    "form values in order": [form(b"a=1&a=2"), form(b"a=2&a=1")],
    "plus": [form(b"a=1+1"), form(b"a=1%2B1")],
    "media type": [{}, typed("text/plain")],
    "multipart content": [multipart("aaa", "x"), multipart("aaa", "y")],
    "multipart file name": [multipart("aaa", "x"), multipart("aaa", "x", name="b")],
    "boundary in the content": [multipart("aaa", "x aaa"), multipart("bbb", "x bbb")],
    "gzip content": [zipped(b"[1]"), zipped(b"[2]")],
    "second gzip member": [zipped(b"a") | {"body": gzip.compress(b"a") + gzip.compress(end)} for end in (b"b", b"c")],
    "broken gzip": [zipped(b"") | {"body": body} for body in (b"[1]", b"[ 1]")],
    "last byte of many": bodies("x" * 3_000_000 + "a", "x" * 3_000_000 + "b"),
}


@pytest.mark.parametrize("case", SAME)
def test_the_same_request_spelled_otherwise(semel, api, key, case):
    assert [semel.post(key, **request).cache for request in SAME[case]] == ["MISS", "HIT"]
    assert api.runs == 1


@pytest.mark.parametrize("case", DIFFERENT)
def test_a_changed_request(semel, api, key, case):
    first, changed = DIFFERENT[case]
    assert semel.post(key, **first).status == 201
    assert semel.post(key, **changed).problem == MISMATCH
    assert semel.post(key, **first).cache == "HIT"
    assert api.runs == 1


def test_the_api_gets_the_original_bytes(semel, api, key):
    request = zipped(b'{ "b": 1.0, "a": "\\u0041" }')
    semel.post(key, path="/a/../%70ay?b=2&a=%41", **request)
    (call,) = api.calls
    assert (call.path, call.body, call.headers["Content-Encoding"]) == (
        "/a/../%70ay?b=2&a=%41",
        request["body"],
        "gzip",
    )


def test_what_inflates_past_the_limit_is_compared_as_bytes(start, key):
    semel = start('[defaults]\nmax_request = "64KiB"')
    first, other = (zipped(bytes(10_000_000), mtime) for mtime in (1, 2))
    assert [semel.post(key, **first).cache for _ in range(2)] == ["MISS", "HIT"]
    assert semel.post(key, **other).problem == MISMATCH


def test_bytes_mode_forgives_only_framing(start):
    semel = start('[defaults]\nfingerprint = "bytes"')
    changes = [SAME[case] for case in ("json order", "json numbers", "form order", "multipart boundary", "gzip time")]
    for first, second in [*changes, DIFFERENT["query"], DIFFERENT["media type"]]:
        key = new_key()
        assert [semel.post(key, **first).cache, semel.post(key, **second).problem] == ["MISS", MISMATCH], second
    assert [semel.post("k", **request).cache for request in SAME["chunked"]] == ["MISS", "HIT"]


def test_no_fingerprint_compares_nothing_but_the_caller(start, api, key):
    semel = start('[defaults]\nfingerprint = "none"')
    semel.post(key)
    assert semel.post(key, path="/payments?a=1", **form(b"b=2")).cache == "HIT"
    assert semel.post(key, headers={"Authorization": "x"}).problem == (403, "caller-mismatch")


def test_ignored_members(start, key):
    semel = start('[defaults]\nignore = ["/meta/at", "/a~1b", "/list/0"]')
    assert semel.post(key, b'{"at":1,"meta":{"at":1,"n":1},"a/b":1,"list":[1,2]}').cache == "MISS"
    assert semel.post(key, b'{"at":1,"meta":{"at":{"x":[]},"n":1},"a/b":2,"list":[3,2]}').cache == "HIT"
    assert semel.post(key, b'{"at":1,"meta":{"n":1},"list":[1,2]}').cache == "HIT"
    for changed in (b'{"at":2,"meta":{"n":1},"list":[1,2]}', b'{"at":1,"meta":{"n":2},"list":[1,2]}'):
        assert semel.post(key, changed).problem == MISMATCH


def test_the_status_of_a_mismatch_can_be_chosen(start, key):
    semel = start("[defaults]\nmismatch_status = 422")
    semel.post(key)
    refused = semel.post(key, b"{}")
    assert (refused.problem, refused.json["status"], refused.cache) == ((422, "payload-mismatch"), 422, None)


def test_a_mismatch_is_found_in_any_state(start, api, key):
    semel = start('[defaults]\nwait = "1h"')
    api.answer(500)
    api.hold()
    first = semel.connect().send(post(key))
    until(lambda: api.runs)
    assert semel.post(key, b"{}").problem == MISMATCH
    api.gate.set()
    assert first.reply().status == 500
    assert semel.post(key, b"{}").problem == MISMATCH
