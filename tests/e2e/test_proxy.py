"""Semel as a plain reverse proxy: connections, streaming and upgrades."""

import contextlib
import socket

import pytest
from rig import free_port, new_key, until
from scripted_api import Call
from wire import HOST, LAST_CHUNK, MIB, PAYMENT, chunk, post, request

FLOOD = 128 * MIB  # Far more than the kernel's buffers hold.
UPGRADE = {"Connection": "keep-alive, Upgrade", "Upgrade": "WebSocket", "Sec-WebSocket-Key": "abc"}
either_way = pytest.mark.parametrize("key", [None, "order-1"], ids=["unguarded", "guarded"])


def echo_path(call):
    call.reply(200, call.path.encode())


def test_connections_are_kept_on_both_sides(semel, api):
    link = semel.connect()
    for _ in range(10):
        assert [link.ask(message).status for message in (post(new_key()), request("GET", "/"))] == [201, 201]
    assert len({call.link for call in api.calls}) < 10


@either_way
def test_a_client_can_ask_to_close(semel, api, key):
    link = semel.connect()
    assert link.ask(post(key, headers={"Connection": "close"}) + request("GET", "/")).headers["Connection"] == "close"
    assert (link.ends(), api.runs) == (True, 1)


def test_an_api_that_asks_to_close_gets_no_more_on_that_connection(semel, api):
    api.answer(headers={"Connection": "close"})
    link = semel.connect()
    assert [link.ask(post(new_key())).headers["Connection"] for _ in range(3)] == [None] * 3
    assert len({call.link for call in api.calls}) == 3


def test_pipelined_requests_are_answered_in_order(semel, api):
    api.script = echo_path
    messages, expected = b"", []
    for number in range(30):
        path = f"/{number}"
        messages += post("k", path=path) + request("GET", path) + post("k", [PAYMENT], path) + b"\r\n"
        expected += [(path.encode(), cache) for cache in ("MISS", None, "HIT")]
    link = semel.connect().send(messages)
    assert [(reply.body, reply.cache) for reply in (link.reply() for _ in expected)] == expected


@either_way
def test_a_request_may_arrive_a_byte_at_a_time(semel, api, key):
    link = semel.connect()
    for byte in post(key, [b"[1,", b"2]"]):
        assert link.silent(0.001)
        link.send(bytes([byte]))
    assert (link.reply().status, api.calls[0].body) == (201, b"[1,2]")


def test_chunks_stream_both_ways_at_once(semel, api):
    def echo(call):
        call.begin(200, {"Transfer-Encoding": "chunked"})
        for data in iter(call.link.read_chunk, b""):
            call.link.send(chunk(data.upper()))
        call.link.send(LAST_CHUNK)

    api.reads_first, api.script = False, echo
    link = semel.connect().send(request("POST", "/", headers={"Transfer-Encoding": "chunked"}))
    assert link.reply_head().status == 200
    for word in (b"one", b"two"):
        assert link.send(chunk(word)).read_chunk() == word.upper()
    assert link.send(LAST_CHUNK).read_chunk() == b""


@either_way
def test_chunk_extensions_and_trailers_are_dropped(semel, api, key):
    body = b'2;a=b\r\n[1\r\n001 ; c="d"\r\n]\r\n0\r\nX-Late: 1\r\n\r\n'
    api.answer_raw(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + body)
    reply = semel.ask(post(key, None, headers={"Transfer-Encoding": "Chunked"}) + body)
    assert (reply.body, reply.headers["X-Late"]) == (b"[1]", None)
    assert (api.calls[0].body, api.calls[0].headers["X-Late"]) == (b"[1]", None)


@either_way
def test_expect_continue_is_answered_once(semel, api, key):
    api.script = lambda call: (call.begin(100), call.reply())
    link = semel.connect()
    message = post(key, headers={"Expect": "100-Continue"})
    for _ in range(2):
        assert link.ask(message[: -len(PAYMENT)]).status == 100
        assert link.send(PAYMENT).reply().status == 201
    assert api.calls[0].body == PAYMENT


def test_a_refusal_does_not_ask_for_the_body(semel):
    for key, length, status in (("", 5, 400), ("k", 100 * MIB, 413)):
        reply = semel.post(key, None, headers={"Expect": "100-continue", "Content-Length": length})
        assert (reply.status, reply.headers["Connection"]) == (status, "close")


def test_answers_without_a_body_keep_their_length_and_the_connection(semel, api):
    link = semel.connect()
    for method, status, length in (("HEAD", 200, "5"), ("GET", 304, "5"), ("DELETE", 204, None), ("GET", 200, "5")):
        api.answer(status, b"hello")
        reply = link.ask(request(method, "/"))
        assert (reply.status, reply.headers["Content-Length"]) == (status, length)
    api.answer(200, [b"hello"])
    assert link.ask(request("HEAD", "/")).headers["Content-Length"] is None
    assert link.ask(request("GET", "/")).body == b"hello"


@either_way
def test_a_body_where_none_belongs_reaches_nobody(start, api, key):
    stray = b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nstray"
    api.script = lambda call: call.link.send(b"HTTP/1.1 204 X\r\nContent-Length: %d\r\n\r\n%s" % (len(stray), stray))
    link = start(threads=1).connect()
    assert link.ask(post(key)).status == 204
    api.answer(201)
    assert link.ask(request("GET", "/")).status == 201


@either_way
def test_interim_answers_are_passed_on_as_they_come(semel, api, key):
    api.script = lambda call: (call.begin(103, {"Link": "</a>"}), api.wait(), call.begin(102), call.reply())
    link = semel.connect()
    hints = link.ask(post(key))
    assert (hints.status, hints.headers["Link"]) == (103, "</a>")
    api.gate.set()
    assert (link.reply().status, link.reply().status) == (102, 201)
    assert link.ask(post(key)).status == (201 if key else 103)


@either_way
def test_http_1_0_gets_no_chunks_and_no_interim_answers(semel, api, key):
    api.script = lambda call: (call.begin(103), call.reply(200, [b"pa", b"id"]))
    link = semel.connect()
    reply = link.ask(post(key, headers={"Host": None, "Expect": "100-continue"}, version="1.0"))
    assert (reply.status, reply.headers["Transfer-Encoding"], reply.body, link.ends()) == (200, None, b"paid", True)
    assert api.calls[0].headers["Host"]


def test_http_1_0_keeps_its_connection_only_on_request(semel):
    link = semel.connect()
    assert link.ask(request("GET", "/", None, {"Connection": "Keep-Alive"}, "1.0")).items("Connection") == {
        "keep-alive"
    }
    assert link.ask(request("GET", "/", version="1.0")).status == 201
    assert link.ends()


@either_way
@pytest.mark.parametrize("line", [b"HTTP/1.0 200 OK", b"HTTP/1.1 200", b"HTTP/1.1 200 "])
def test_an_old_or_terse_api(semel, api, key, line):
    api.answer_raw(line + b"\r\n\r\npaid")
    assert semel.post(key).body == b"paid"


@either_way
@pytest.mark.parametrize("then", ["hangs up", "stops reading"])
def test_an_early_answer_reaches_a_client_that_is_still_sending(semel, api, pool, key, then):
    api.reads_first = False
    api.script = lambda call: (call.reply(413, b"too much"), then == "hangs up" or api.wait(), call.hang_up())
    link = semel.connect()
    pool.submit(link.send, post(key, b"x" * 24 * MIB))
    reply = link.reply()
    assert (reply.status, reply.body) == (413, b"too much")
    api.reads_first, api.script = True, Call.reply
    assert semel.post(key).status == 201


@either_way
def test_a_client_that_half_closes_gets_its_answers(semel, api, key):
    api.hold()
    link = semel.connect().send(post(key) + request("GET", "/"))
    link.half_close()
    until(lambda: api.runs)
    api.gate.set()
    assert (link.reply().status, link.reply().status, link.ends()) == (201, 201, True)


def test_a_client_that_does_not_read_slows_the_api(semel, api):
    taken = []

    def flood(call):
        call.begin(200, {"Content-Length": FLOOD})
        taken.append(call.link.send_until_stalled(FLOOD))
        call.link.send(bytes(FLOOD - taken[0]))

    api.script = flood
    link = semel.connect().send(request("GET", "/"))
    assert until(lambda: taken)[0] < FLOOD / 2
    link.reply_head()
    link.skip(FLOOD)
    api.answer(201)
    assert link.ask(request("GET", "/")).status == 201


def test_an_api_that_does_not_read_slows_the_client(semel, api):
    api.reads_first = False
    api.script = lambda call: (api.wait(), call.link.skip(FLOOD), call.reply())
    link = semel.connect().send(request("POST", "/", headers={"Content-Length": FLOOD}))
    taken = link.send_until_stalled(FLOOD)
    assert taken < FLOOD / 2
    api.gate.set()
    assert link.send(bytes(FLOOD - taken)).reply().status == 201


def test_a_silent_stream_ends_when_its_client_leaves(semel, api):
    api.script = lambda call: call.begin(200, {"Transfer-Encoding": "chunked"})
    with semel.connect() as link:
        assert link.send(request("GET", "/events")).reply_head().status == 200
    assert until(lambda: not api.links, 15)


def test_a_cut_upload_is_not_completed_for_the_api(semel, api):
    api.reads_first = False
    api.script = lambda call: (call.read_body(), call.reply())
    with semel.connect().send(post(None, [b"half"]).removesuffix(LAST_CHUNK)):
        until(lambda: api.runs)
    until(lambda: not api.links)
    assert api.calls[0].body is None


@pytest.mark.parametrize(
    "rest",
    [b"Content-Length: 9\r\n\r\nabc", b"Transfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n"],
    ids=["length", "chunked"],
)
@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_a_cut_download_is_not_completed_for_the_client(semel, api, rest, version):
    api.answer_raw(b"HTTP/1.1 200 OK\r\n" + rest)
    with contextlib.suppress(ConnectionError):
        assert semel.request("GET", "/", version=version).problem == (502, "upstream-failed")
    assert api.runs == 1


@pytest.mark.parametrize("method", ["GET", "HEAD", "OPTIONS", "POST", "PUT", "DELETE", "PATCH"])
def test_only_harmless_methods_are_resent(semel, api, method):
    link = semel.connect()
    link.ask(request("GET", "/"))
    warm = api.calls[0].link
    api.script = lambda call: call.hang_up() if call.link is warm or not harmless else call.reply()
    harmless = method in ("GET", "HEAD", "OPTIONS")
    assert link.ask(request(method, "/")).status == (201 if harmless else 502)
    assert harmless or api.runs == 2


def test_resending_has_an_end(semel, api):
    api.script = Call.hang_up
    assert semel.get().problem == (502, "upstream-failed")
    assert api.runs <= 2


def test_an_unguarded_request_to_an_unreachable_api_may_be_retried(start):
    assert start(upstream=f"http://{HOST}:{free_port()}").post(None).problem == (503, "upstream-unreachable")


def test_a_websocket(start, api):
    def greet_and_echo(call):
        call.link.send(
            b"HTTP/1.1 101 X\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: d\r\n\r\nhi"
        )
        call.link.send(call.link.read(MIB))
        call.link.send(call.link.read_to_end())
        call.hang_up()

    api.script = greet_and_echo
    link = start('[limits]\nidle_timeout = "200ms"\nbody_timeout = "200ms"').connect()
    reply = link.ask(request("GET", "/ws", headers=UPGRADE))
    assert (reply.status, reply.headers["Sec-WebSocket-Accept"], link.read(2)) == (101, "d", b"hi")
    assert (reply.items("Upgrade"), reply.items("Connection")) == ({"websocket"}, {"upgrade"})
    assert [api.calls[0].headers[name].lower() for name in UPGRADE] == ["upgrade", "websocket", "abc"]
    assert link.silent(0.5)
    data = bytes(range(256)) * 4096
    assert link.send(data).read(MIB) == data
    link.send(b"bye").half_close()
    assert link.read_to_end() == b"bye"


def test_a_refused_upgrade_opens_no_tunnel(semel, api, key):
    api.answer(200)
    link = semel.connect().send(request("GET", "/ws", headers=UPGRADE) + post(key) + post(key))
    assert [link.reply().cache for _ in range(3)] == [None, "MISS", "HIT"]


def test_h2c_is_not_let_through(semel, api):
    asks = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAMAAABk"}
    assert semel.get(headers=asks).status == 201
    assert [api.calls[0].headers[name] for name in asks] == [None] * 3
    api.script = lambda call: call.begin(101, {"Connection": "Upgrade", "Upgrade": "h2c"})
    assert semel.get(headers=asks).problem == (502, "upstream-failed")


def test_a_switch_to_another_protocol_than_was_asked_for_is_refused(semel, api):
    api.script = lambda call: call.begin(101, {"Connection": "Upgrade", "Upgrade": "h2c"})
    assert semel.get(headers=UPGRADE).problem == (502, "upstream-failed")


def has_ipv6():
    with contextlib.suppress(OSError), socket.create_server(("::1", 0), family=socket.AF_INET6):
        return True
    return False


@pytest.mark.skipif(not has_ipv6(), reason="no IPv6 loopback")
def test_ipv6_on_both_sides(start, start_api, key):
    api = start_api(host="::1")
    semel = start(host="::1", upstream=api.url)
    assert [semel.post(key, headers={"Host": "[::1]:80"}).cache for _ in range(2)] == ["MISS", "HIT"]
    assert (api.calls[0].headers["X-Forwarded-For"], api.calls[0].headers["Host"]) == ("::1", "[::1]:80")


def test_an_upstream_by_name_that_comes_and_goes(start, start_api):
    port = free_port()
    semel = start(upstream=f"http://localhost:{port}")
    for _ in range(2):
        assert semel.post(new_key()).problem == (503, "upstream-unreachable")
        api = start_api(port=port)
        assert semel.post(new_key()).status == 201
        api.stop()
        until(lambda api=api: not api.links)


def test_many_clients_on_several_threads_get_their_own_answers(start, api, pool):
    semel = start(threads=4)
    api.script = echo_path

    def client(number):
        paths = [f"/{number}/{turn}" for turn in range(30)]
        with semel.connect() as link:
            return all(link.ask(post(key, path=path)).body == path.encode() for path in paths for key in (None, "k"))

    assert all(pool.map(client, range(16)))
