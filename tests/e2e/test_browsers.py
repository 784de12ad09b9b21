"""CORS, as Semel decides it and as the API does."""

import pytest

SHOP, ADMIN, OTHER = "https://shop.example", "http://localhost:5173", "https://other.example"
CORS = f'[cors]\norigins = ["{SHOP}", "{ADMIN}"]\n'
ORIGIN = "Access-Control-Allow-Origin"
CREDENTIALS = "Access-Control-Allow-Credentials"
HEADERS = "Access-Control-Allow-Headers"
EXPOSE = "Access-Control-Expose-Headers"
OWN = {"idempotency-key", "idempotent-replayed", "x-idempotency-cache-status", "retry-after", "location"}


def preflight(semel, origin=SHOP, headers="content-type,idempotency-key"):
    asks = {"Origin": origin, "Access-Control-Request-Method": "PATCH", "Access-Control-Request-Headers": headers}
    return semel.request("OPTIONS", "/payments", headers=asks)


def cors_headers(reply):
    return [name for name in reply.headers if name.lower().startswith("access-control-")]


def test_semel_answers_preflights(start, api):
    reply = preflight(start(CORS), headers="authorization,content-type,idempotency-key")
    assert (reply.status // 100, reply.headers[ORIGIN], reply.headers[CREDENTIALS]) == (2, SHOP, None)
    assert reply.items(HEADERS) >= {"authorization", "content-type", "idempotency-key"}
    assert "patch" in reply.items("Access-Control-Allow-Methods")
    assert api.runs == 0


def test_a_plain_options_request_is_the_apis(start, api):
    assert start(CORS).request("OPTIONS", "/payments", headers={"Origin": SHOP}).headers[ORIGIN] == SHOP
    assert api.runs == 1


def test_other_origins_are_not_admitted_whatever_the_api_says(start, api, key):
    semel = start(CORS + "credentials = true")
    api.answer(headers={ORIGIN: "*", CREDENTIALS: "true"})
    for origin in (OTHER, "null", SHOP + ".other.example", SHOP + ":8443", "http://shop.example"):
        assert cors_headers(preflight(semel, origin)) == []
        reply = semel.post(key, headers={"Origin": origin})
        assert (cors_headers(reply), "origin" in reply.items("Vary")) == ([], True)


def test_cors_headers_are_set_afresh_on_every_answer(start, api, key):
    semel = start(CORS + "credentials = true")
    api.answer(headers={ORIGIN: OTHER, "Vary": "Accept"})
    first, replay = (semel.post(key, headers={"Origin": origin}) for origin in (SHOP, ADMIN))
    error, unguarded = semel.post(key, b"{}", headers={"Origin": SHOP}), semel.get(headers={"Origin": SHOP})
    for reply, origin in ((first, SHOP), (replay, ADMIN), (error, SHOP), (unguarded, SHOP)):
        assert (reply.headers.get_all(ORIGIN), reply.headers.get_all(CREDENTIALS)) == ([origin], ["true"])
        assert reply.items(EXPOSE) >= OWN
    assert replay.items("Vary") == {"accept", "origin"}
    assert cors_headers(semel.post(key)) == []


def test_any_origin(start, key):
    semel = start('[cors]\norigins = ["*"]')
    for reply in (preflight(semel, OTHER), semel.post(key, headers={"Origin": OTHER})):
        assert (reply.headers[ORIGIN], reply.headers[CREDENTIALS]) == ("*", None)


@pytest.mark.parametrize("allowed", [SHOP, "*"])
def test_the_key_is_added_to_a_preflight_that_the_api_approved(semel, api, allowed):
    api.answer(204, b"", {ORIGIN: allowed, HEADERS: "Content-Type"})
    reply = preflight(semel, headers="content-type,idempotency-key,x-unheard-of")
    assert reply.headers.get_all(ORIGIN) == [allowed]
    assert {"content-type", "idempotency-key"} <= reply.items(HEADERS)
    assert "x-unheard-of" not in reply.items(HEADERS)
    assert api.runs == 1


def test_a_strict_api_approves_a_preflight_although_it_never_heard_of_the_key(start, api):
    def strict(call):
        known = call.headers["Access-Control-Request-Headers"] == "content-type"
        call.reply(200 if known else 400, b"", {ORIGIN: SHOP, HEADERS: "content-type"})

    semel = start('[[route]]\npath = "/payments"\nkey = ["header:X-Once"]')
    api.script = strict
    reply = preflight(semel, headers="content-type,x-once")
    assert (reply.status, reply.items(HEADERS)) == (200, {"content-type", "x-once"})


@pytest.mark.parametrize(("status", "headers"), [(204, {}), (204, {ORIGIN: OTHER}), (403, {ORIGIN: SHOP})])
def test_a_preflight_that_the_api_did_not_approve_is_left_alone(semel, api, status, headers):
    api.answer(status, b"", headers)
    reply = preflight(semel)
    assert (reply.status, cors_headers(reply)) == (status, list(headers))


def test_semels_headers_are_exposed_where_the_api_allowed_the_origin(semel, api, key):
    api.answer(headers={ORIGIN: SHOP, EXPOSE: "X-Total"})
    for _ in range(2):
        assert semel.post(key, headers={"Origin": SHOP}).items(EXPOSE) == OWN | {"x-total"}
    assert semel.post(key, headers={"Origin": OTHER}).headers[ORIGIN] != OTHER


def test_semel_never_admits_an_origin_by_itself(semel, key):
    for body in (b"{}", b"{}", b"[]"):
        assert cors_headers(semel.post(key, body, headers={"Origin": SHOP})) == []
