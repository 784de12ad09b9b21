"""A replay goes only to whoever asked first."""

import pytest
from rig import new_key

MISMATCH = (403, "caller-mismatch")
UNKNOWN = (401, "caller-unknown")
BEARER = {"Authorization": "Bearer abc"}


def retry_after_change(semel, first, second):
    key = new_key()
    assert semel.post(key, headers=first).cache == "MISS"
    return semel.post(key, headers=second)


@pytest.mark.parametrize("header", ["Authorization", "X-Api-Key", "Cookie"])
def test_other_credentials_neither_read_nor_rerun(semel, api, key, header):
    api.answer(201, b"private", {"Location": "/private"})
    semel.post(key, headers={header: "s=first"})
    refused = semel.post(key, headers={header: "s=second"})
    assert (refused.problem, refused.cache) == (MISMATCH, None)
    assert "private" not in f"{refused.headers}{refused.body}"
    assert semel.post(key).problem == MISMATCH
    assert semel.post(key, headers={header: "s=first"}).cache == "HIT"
    assert api.runs == 1


def test_every_header_that_names_a_credential(semel):
    for word in ["auth", "token", "key", "secret", "sess", "cert", "jwt", "account", "tenant", "merchant", "user"]:
        for name in (word, f"X-My{word.upper()}ish"):
            assert retry_after_change(semel, {name: "a"}, {name: "b"}).problem == MISMATCH, name


def test_headers_that_may_change(semel):
    names = ["User-Agent", "X-Amz-User-Agent", "X-CSRF-Token", "X-XSRF-TOKEN", "X-Captcha-Token", "X-Request-Id"]
    for name in [*names, "traceparent", "Accept", "Date", "X-Forwarded-For", "Origin"]:
        assert retry_after_change(semel, {name: "a"}, {name: "b"}).cache == "HIT", name


SAME = {
    "header order and case": ({"X-User": "a", "X-Tenant": "b"}, {"x-tenant": "b", "X-USER": "a"}),
    "cookie order": ({"Cookie": "a=1; b=2"}, {"Cookie": "b=2;a=1"}),
    "cookie lines": ({"Cookie": "a=1; b=2"}, [("Cookie", "b=2"), ("Cookie", "a=1")]),
    "well-known cookies": (
        {"Cookie": "sid=1; _ga=1; _ga_X1=1; _gid=1; AWSALB=1; AWSALBCORS=1; csrftoken=1; XSRF-TOKEN=1"},
        {"Cookie": "sid=1; _ga=2; AWSALB=2; AWSALBTG=2; csrftoken=2"},
    ),
    "google's other cookies": ({"Cookie": "_gat=1; _gac_UA=1; _gali=1; _gaexp=1"}, {}),
    "cookies beside a bearer token": (BEARER | {"Cookie": "sid=1"}, BEARER | {"Cookie": "sid=2"}),
    "port": ({"Host": "shop.example:8080"}, {"Host": "shop.example:9090"}),
    "host case": ({"Host": "shop.example"}, {"Host": "SHOP.Example"}),
    "addresses": ({"Host": "10.0.0.1:80"}, {"Host": "[::1]:81"}),
    "forwarded port": ({"X-Forwarded-Host": "shop.example:1"}, {"X-Forwarded-Host": "shop.example"}),
    "forwarded addresses": ({"X-Forwarded-Host": "10.0.0.1"}, {"X-Forwarded-Host": "10.0.0.2"}),
}
OTHER = {
    "added credential": ({}, BEARER),
    "bearer token": (BEARER, {"Authorization": "Bearer ABC"}),
    "swapped values": ({"X-User": "a", "X-Tenant": "b"}, {"X-User": "b", "X-Tenant": "a"}),
    "shifted values": ({"X-User": "ab", "X-Tenant": "c"}, {"X-User": "a", "X-Tenant": "bc"}),
    "second line": ([("X-User", "a"), ("X-User", "b")], [("X-User", "a"), ("X-User", "c")]),
    "cookie name": ({"Cookie": "a=1"}, {"Cookie": "b=1"}),
    "cookie without a name": ({"Cookie": "first"}, {"Cookie": "second"}),
    "cookies beside basic": (
        {"Authorization": "Basic eDp5", "Cookie": "sid=1"},
        {"Authorization": "Basic eDp5", "Cookie": "sid=2"},
    ),
    "host": ({"Host": "a.example"}, {"Host": "b.example"}),
    "host that begins like an address": ({"Host": "10.0.0.1.a.example"}, {"Host": "10.0.0.1.b.example"}),
    "forwarded host": ({"X-Forwarded-Host": "a.example"}, {"X-Forwarded-Host": "b.example"}),
}


@pytest.mark.parametrize("case", SAME)
def test_the_same_credentials(semel, case):
    assert retry_after_change(semel, *SAME[case]).cache == "HIT"


@pytest.mark.parametrize("case", OTHER)
def test_other_credentials(semel, api, case):
    assert retry_after_change(semel, *OTHER[case]).problem == MISMATCH
    assert api.runs == 1


def test_the_host_of_an_absolute_target_counts(semel, key):
    assert semel.post(key, headers={"Host": "a.example"}).cache == "MISS"
    assert semel.post(key, path="http://b.example/payments", headers={"Host": "a.example"}).problem == MISMATCH


def test_more_headers_can_be_bound(start):
    semel = start('[defaults]\ncredentials = ["X-Org"]')
    assert retry_after_change(semel, {"X-Org": "a"}, {"x-org": "b"}).problem == MISMATCH
    assert retry_after_change(semel, {"X-Org": "a"} | BEARER, {"X-Org": "a"}).problem == MISMATCH


@pytest.mark.every_store
def test_a_stranger_learns_nothing_of_the_payload_or_the_state(semel, api, key):
    api.answer(500)
    semel.post(key, headers=BEARER)
    for body in (b"{}", b"[]"):
        refused = semel.post(key, body)
        assert (refused.problem, refused.cache, refused.json.get("original_status")) == (MISMATCH, None, None)


@pytest.mark.every_store
def test_a_declined_request_binds_nobody(semel, api, key):
    api.answer(401)
    semel.post(key, headers={"Authorization": "Bearer expired"})
    api.answer(201)
    assert semel.post(key, headers={"Authorization": "Bearer fresh"}).status == 201


@pytest.mark.parametrize(
    ("caller", "header", "form"), [("cookie:sid", "Cookie", "a=1; sid={}"), ("header:X-Org", "x-org", "{}")]
)
@pytest.mark.every_store
def test_named_callers_have_their_own_keys(start, api, key, caller, header, form):
    semel = start(f'[defaults]\ncaller = "{caller}"')
    first, second = (semel.post(key, headers={header: form.format(who)}) for who in "aA")
    assert (first.cache, second.cache) == ("MISS", "MISS")
    all_else = {"Authorization": "Bearer refreshed", "Host": "other.example", "Cookie": "b=2"}
    assert semel.post(key, headers=[*all_else.items(), (header, form.format("a"))]).body == first.body
    assert semel.post(key, headers={header: form.format("A")}).body == second.body
    for nobody in ({}, {header: form.format("")}, [(header, form.format(who)) for who in "ab"]):
        assert semel.post(key, headers=nobody).problem == UNKNOWN
    assert api.runs == 2


@pytest.mark.every_store
def test_a_list_names_the_caller_together(start, api, key):
    semel = start('[defaults]\ncaller = ["header:X-Org", "cookie:sid"]')
    callers = [("ab", "c"), ("a", "bc"), ("ab", "d"), ("ab", "c")]
    caches = [semel.post(key, headers={"X-Org": org, "Cookie": f"sid={sid}"}).cache for org, sid in callers]
    assert caches == ["MISS", "MISS", "MISS", "HIT"]
    assert semel.post(key, headers={"X-Org": "ab", "Cookie": "xsid=c"}).problem == UNKNOWN


def test_an_unguarded_request_needs_no_caller(start):
    semel = start('[defaults]\ncaller = "header:X-Org"')
    assert (semel.get().status, semel.post(None).status) == (201, 201)
