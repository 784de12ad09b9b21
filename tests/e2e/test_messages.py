"""Which headers cross Semel, and which messages it refuses to guess at."""

import pytest
from wire import HOST, post, request

FORWARDED = {
    "X-Forwarded-For": "203.0.113.7, 198.51.100.1",
    "X-Forwarded-Proto": "https",
    "X-Forwarded-Host": "shop.example",
    "X-Forwarded-Port": "443",
    "Forwarded": "for=203.0.113.7",
}
HOPS = {"Connection": "X-Hop, keep-alive", "x-hop": "1", "Keep-Alive": "timeout=9", "Proxy-Connection": "keep-alive"}
either_way = pytest.mark.parametrize("key", [None, "order-1"], ids=["unguarded", "guarded"])


@either_way
def test_the_host_the_target_and_the_headers_arrive_as_sent(semel, api, key):
    lines = [("Host", "Shop.Example:81"), ("x-a", "1"), ("X_B", "caf\xe9"), ("x-a", "2, 3"), ("X-Empty", "")]
    target = "//a/./%2f%7E/../b;c?z=1&a=%zz&&[]={|}"
    semel.post(key, path=target, headers=lines)
    (call,) = api.calls
    assert call.path == target
    assert [line for line in call.headers.items() if line[0] in dict(lines)] == lines


def test_unusual_requests_pass(semel, api):
    requests = [("OPTIONS", "*", None), ("PROPFIND", "/", b"<a/>"), ("GET", "/", b"body"), ("POST", "/", b"")]
    assert [semel.request(*each).status for each in requests] == [201] * 4
    assert [(call.method, call.path, call.body) for call in api.calls] == [(m, p, b or b"") for m, p, b in requests]
    assert api.calls[-1].headers["Content-Length"] == "0"


def test_an_absolute_target_names_the_host(semel, api):
    for target in ("http://shop.example:81/a?b", "HTTP://shop.example:81?b", "http://shop.example:81"):
        semel.get(target)
    assert [call.path for call in api.calls] == ["/a?b", "/?b", "/"]
    assert {call.headers["Host"] for call in api.calls} == {"shop.example:81"}


@either_way
def test_hop_by_hop_headers_are_dropped_both_ways(semel, api, key):
    asked = HOPS | {"TE": "trailers", "Upgrade": "h2c", "Proxy-Authorization": "Basic eDp5"}
    answered = HOPS | {"Proxy-Authenticate": "Basic", "Upgrade": "h2c"}
    api.answer(headers=answered)
    reply = semel.post(key, headers=asked)
    assert [name for name in asked if name in api.calls[0].headers] == []
    assert [name for name in answered if name in reply.headers] == []


@either_way
def test_connection_cannot_remove_framing_or_what_semel_adds(semel, api, key):
    semel.post(key, b"[1]", headers={"Connection": "Content-Length, Host, X-Forwarded-For"})
    (call,) = api.calls
    assert (call.body, call.headers["Host"], call.headers["X-Forwarded-For"]) == (b"[1]", HOST, HOST)


def forwarded(call):
    return {name: call.headers.get_all(name) for name in FORWARDED if name in call.headers}


@either_way
@pytest.mark.parametrize("config", ["", 'trusted_proxies = ["10.0.0.0/8", "127.0.0.2", "::1"]'], ids=["none", "others"])
def test_a_strangers_forwarding_headers_are_replaced(start, api, key, config):
    start(config).post(key, headers=FORWARDED)
    assert forwarded(api.calls[0]) == {"X-Forwarded-For": [HOST], "X-Forwarded-Proto": ["http"]}


@pytest.mark.parametrize("trusted", [HOST, "127.0.0.0/9"])
def test_a_trusted_proxys_forwarding_headers_are_kept(start, api, key, trusted):
    semel = start(f'trusted_proxies = ["{trusted}"]')
    semel.post(key, headers=FORWARDED)
    semel.get()
    assert forwarded(api.calls[0]) == {name: [value] for name, value in FORWARDED.items()}
    assert forwarded(api.calls[1]) == {"X-Forwarded-For": [HOST], "X-Forwarded-Proto": ["http"]}


CHUNKED = "Transfer-Encoding: chunked\r\n"
BAD_HEADERS = [
    "Content-Length: 5\r\n" + CHUNKED,
    CHUNKED + "Content-Length: 5\r\n",
    "Content-Length: 5\r\nContent-Length: 6\r\n",
    *(f"Content-Length: {value}\r\n" for value in ("5, 6", "+5", "-5", "0x5", "5 5", "5;", "", "18446744073709551621")),
    *(
        f"Transfer-Encoding: {value}\r\n"
        for value in ("gzip", "chunked, gzip", "xchunked", "identity", "", '"chunked"')
    ),
    "Transfer-Encoding: gzip\r\nContent-Length: 5\r\n",
    CHUNKED + CHUNKED,
    "Transfer-Encoding : chunked\r\n",
    "Transfer-Encoding:\r\n chunked\r\n",
    "Transfer-Encoding:\x0bchunked\r\n",
    "X-A: 1\n" + CHUNKED,
    "X-A: 1\r" + CHUNKED,
    *("X-A: a\0b\r\n", "X A: 1\r\n", ": 1\r\n", "No-Colon\r\n", "Host: b\r\n"),
]
BAD_CHUNKS = [
    *(f"{size}\r\nabc\r\n0\r\n\r\n" for size in ("x", "", "-3", "+3", "0x3", " 3", "3 3", "2", "1" + "0" * 15 + "3")),
    "3\nabc\r\n0\r\n\r\n",
    "3\r\nabc\n0\r\n\r\n",
    "3;a\nb\r\nabc\r\n0\r\n\r\n",
    "3;a\rb\r\nabc\r\n0\r\n\r\n",
    "3;" + "a" * 100_000 + "\r\nabc\r\n0\r\n\r\n",
    "3\r\nabc\r\n0\r\n\n",
]
BAD_STARTS = [
    "GET / HTTP/1.1\r\n",
    "GET / HTTP/1.1\r\nHost: a b\r\n",
    "GET / HTTP/1.1\r\nHost: a/b\r\n",
    "POST / HTTP/1.0\r\n" + CHUNKED,
    *(f"{line}\r\nHost: a\r\n" for line in ("GET /", "GET / HTTP/2.0", "GET  / HTTP/1.1", "GET /a b HTTP/1.1")),
    *(f"{line} HTTP/1.1\r\nHost: a\r\n" for line in ("GET a", "GET *", "GET /a#b", "GET /\0", "G<T /", "CONNECT a:1")),
    "GET http://user@a/ HTTP/1.1\r\nHost: a\r\n",
    "GET http:///a HTTP/1.1\r\nHost: a\r\n",
]


def not_refused(semel, messages):
    """Those that do not get a 400 and a closed connection, behind which no smuggled request is answered."""

    def refused(message):
        with semel.connect() as link:
            reply = link.send(message.encode("latin-1") + request("GET", "/smuggled")).reply()
            return reply.problem == (400, "bad-request") and link.ends()

    return [message[:200] for message in messages if not refused(message)]


@either_way
def test_ambiguous_headers_are_refused(semel, api, key):
    beginning = post(key, None).decode().removesuffix("\r\n")
    assert not_refused(semel, [f"{beginning}{lines}\r\n0\r\n\r\n" for lines in BAD_HEADERS]) == []
    assert api.runs == 0


@either_way
def test_ambiguous_chunks_are_refused(semel, api, key):
    beginning = post(key, None, headers={"Transfer-Encoding": "chunked"}).decode()
    assert not_refused(semel, [beginning + chunks for chunks in BAD_CHUNKS]) == []
    assert api.runs == 0


def test_what_is_not_http_is_refused(semel, api):
    assert not_refused(semel, [start + "\r\n" for start in BAD_STARTS]) == []
    assert api.runs == 0


def test_the_body_of_a_refused_request_is_not_taken_for_a_request(semel, api):
    inner = request("GET", "/smuggled")
    link = semel.connect()
    assert link.ask(post("", inner)[: -len(inner)]).problem == (400, "key-invalid")
    link.send(inner).half_close()
    assert (link.ends(), api.runs) == (True, 0)


@pytest.mark.parametrize(
    "lines",
    ["Content-Length: 5\r\n" + CHUNKED, "Content-Length: x\r\n", "X-A: 1\rX-B: 2\r\n", f"X-A: {'a' * 70_000}\r\n"],
    ids=range(4),
)
def test_an_ambiguous_answer_is_not_passed_on(semel, api, lines):
    api.answer_raw(f"HTTP/1.1 200 OK\r\n{lines}\r\n0\r\n\r\n".encode())
    assert semel.get().problem == (502, "upstream-failed")
