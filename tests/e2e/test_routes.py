"""Which settings a request gets, and which paths are one operation."""

MISSING = (400, "key-missing")


def required(*paths):
    return "".join(f'[[route]]\npath = "{path}"\nrequire_key = true\n' for path in paths)


def matching(semel, paths):
    """Those of `paths` that fall under a route that requires a key."""
    return [path for path in paths if semel.post(None, path=path).problem == MISSING]


def test_unguarded_requests_pass(semel, api, key):
    for _ in range(2):
        assert semel.post(None).problem == (201, None)
        for method in ("GET", "HEAD", "PUT", "DELETE", "OPTIONS"):
            assert semel.request(method, "/orders/1", headers={"Idempotency-Key": key}).cache is None
    assert api.runs == 12
    assert api.calls[-1].headers["Idempotency-Key"] == key


def test_guarded_methods_can_be_chosen(start, key):
    semel = start('[defaults]\nmethods = ["PUT", "DELETE"]\n[[route]]\npath = "/free"\nmethods = []')
    for method, caches in {"PUT": ["MISS", "HIT"], "DELETE": ["MISS", "HIT"], "POST": [None, None]}.items():
        assert [semel.post(key, method=method).cache for _ in range(2)] == caches
        assert semel.post(key, path="/free", method=method).cache is None


def test_one_star_is_one_segment_and_two_are_the_rest(start):
    semel = start(required("/pay/*/refund", "/orders/**", "/"))
    inside = ["/pay/1/refund", "/pay/a%2Fb/refund", "/orders/1", "/orders/1/a/b", "/", "/?a=1"]
    outside = ["/pay/refund", "/pay/1/2/refund", "/pay/1/refund/x", "/pay/1/refunds", "/ordersx/1", "/x/orders/1"]
    assert matching(semel, inside + outside + ["/x?/orders/1"]) == inside


def test_a_spelling_that_frameworks_forgive_cannot_hide_behind_an_open_route(start):
    semel = start('[[route]]\npath = "/public/**"\nmethods = []\n' + required("/pay/*") + '[[route]]\npath = "/**"')
    spellings = ["/pay;v=1/1", "/pay%2F1", "/public/..;/pay/1", "/public/%2e%2e%2fpay/1"]
    assert matching(semel, [*spellings, "/public/a;b", "/public/a%2Fb"]) == spellings


def test_a_spelling_that_frameworks_forgive_loses_no_guard_of_the_defaults(start, key):
    routes = '[[route]]\npath = "/public/**"\nmethods = []\n[[route]]\npath = "/docs/x"\nmethods = ["PUT"]'
    semel = start(f"[defaults]\nrequire_key = true\n{routes}")
    spellings = ["/public/..;/pay", "/public/..%2fpay", "/docs%2Fx"]
    assert matching(semel, spellings) == spellings


def test_no_spelling_dodges_a_route(start, api):
    semel = start(required("/Pay/*/refund/", "/café") + '[[route]]\npath = "/**"\nmethods = []')
    spellings = [
        *("/pay/1/refund", "/PAY/1/Refund", "//pay///1//refund", "/pay/1/refund//", "/pay/1/refund?x=/y"),
        *("/%70ay/1/%52efund", "/./pay/1/./refund/.", "/x/../pay/1/refund", "/../../pay/1/refund"),
        *("/x/%2e%2E/pay/1/refund", "/pay/1/refund/x/..", "http://shop.example/pay/1/refund", "/caf%c3%A9"),
    ]
    assert matching(semel, spellings) == spellings
    assert api.runs == 0


def test_spellings_that_only_some_servers_accept_dodge_no_route(start):
    semel = start(required("/pay/refund"))
    spellings = ["/pay;v=1/refund", "/pay%2Frefund", "/pay\\refund", "/x/..;/pay/refund", "/pay/x//../refund"]
    assert matching(semel, spellings) == spellings


def test_a_method_in_lower_case_does_not_dodge_the_guard(semel, api, key):
    for _ in range(2):
        semel.post(key, method="post")
    assert api.runs <= 1


def test_the_first_match_wins(start):
    semel = start('[[route]]\npath = "/pay/free"\n' + required("/pay/*") + '[[route]]\npath = "/pay/late"')
    assert matching(semel, ["/pay/free", "/pay/late"]) == ["/pay/late"]


def test_routes_inherit_the_defaults_wherever_those_stand(start, key):
    routes = '[[route]]\npath = "/a"\nmismatch_status = 422\n[[route]]\npath = "/b"\nrequire_key = false\n'
    semel = start(routes + "[defaults]\nrequire_key = true")
    assert matching(semel, ["/a", "/b", "/c"]) == ["/a", "/c"]


def test_normalised_paths_are_one_operation(semel, api, key):
    semel.post(key, path="/a/~b%2fc")
    for path in ["/%61/%7eb%2Fc", "/a/./~b%2fc", "/x/../a/~b%2fc", "/a/x/%2E%2e/~b%2fc", "http://127.0.0.1/a/~b%2fc"]:
        assert semel.post(key, path=path).cache == "HIT", path
    assert api.runs == 1


def test_paths_that_rfc_3986_tells_apart_are_other_operations(semel, key):
    paths = ["/a/b", "/a/B", "/a%2Fb", "/a%252Fb", "/a/b/", "/a//b", "/a/b;x", "/a/b%3Bx", "/a/..b"]
    assert [semel.post(key, path=path).cache for path in paths] == ["MISS"] * len(paths)


def test_a_route_can_have_its_own_upstream(start, start_api, api, key):
    other = start_api()
    semel = start(f'[[route]]\npath = "/other/**"\nupstream = "{other.url}"')
    with semel.connect() as link:
        for path in ("/other/1", "/mine", "/other/2"):
            link.ask(f"GET {path} HTTP/1.1\r\nHost: a\r\n\r\n".encode())
    semel.post(key, path="/other/3")
    assert [call.path for call in other.calls] == ["/other/1", "/other/2", "/other/3"]
    assert [call.path for call in api.calls] == ["/mine"]
