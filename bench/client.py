"""The request that every contender gets, and a small client for the work that wrk cannot do exactly."""

import socket
import ssl
import uuid
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from http.client import HTTPException, HTTPResponse

from process import VoidRun

CONNECTIONS = 64
TIMEOUT_S = 30
TOKEN = "bench_4f9c2a7e61d84b03a5c7e9f1b2d6c8a0"
PAYMENT = (
    b'{"amount":12900,"currency":"eur","customer":"cus_8f3a61c2d4e7",'
    b'"description":"Order 2048: two desk lamps","capture":true,"method":"card_01"}'
)


def key_suffix() -> str:
    """A random UUID less its first eight digits. Callers count in those, so no two runs share a key."""
    return str(uuid.uuid4())[8:]


def request(
    key: str | None,
    body: bytes = PAYMENT,
    content_type: str = "application/json",
    path: str = "/v1/payments",
    token: str = TOKEN,
) -> bytes:
    lines = [
        f"POST {path} HTTP/1.1",
        "Host: 127.0.0.1",
        f"Authorization: Bearer {token}",
        f"Content-Type: {content_type}",
        f"Content-Length: {len(body)}",
    ]
    if key is not None:
        lines.append(f"Idempotency-Key: {key}")
    return "\r\n".join([*lines, "", ""]).encode() + body


def connect(port: int, tls: ssl.SSLContext | None = None) -> socket.socket:
    connection = socket.create_connection(("127.0.0.1", port), TIMEOUT_S)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return tls.wrap_socket(connection, server_hostname="127.0.0.1") if tls else connection


def receive(connection: socket.socket, expected_status: int = 201) -> bytes:
    try:
        with HTTPResponse(connection) as response:
            response.begin()
            body = response.read()
    except HTTPException as error:
        raise VoidRun(f"no whole answer: {error!r}") from error
    if response.status != expected_status:
        raise VoidRun(f"status {response.status} instead of {expected_status}: {body[:200]!r}")
    return body


def get(port: int, path: str, token: str = TOKEN) -> bytes:
    with connect(port) as connection:
        connection.sendall(f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {token}\r\n\r\n".encode())
        return receive(connection, 200)


def send_together(connections: Sequence[socket.socket], requests: Iterable[bytes], status: int = 201) -> list[bytes]:
    """Sends one request on each connection, as far as they go, before it reads any answer."""
    pairs = list(zip(connections, requests, strict=False))
    for connection, message in pairs:
        connection.sendall(message)
    return [receive(connection, status) for connection, _ in pairs]


def send_all(port: int, requests: Sequence[bytes], status: int = 201, tls: ssl.SSLContext | None = None) -> list[bytes]:
    with ExitStack() as stack:
        connections = [stack.enter_context(connect(port, tls)) for _ in range(min(CONNECTIONS, len(requests)))]
        batches = (requests[start : start + CONNECTIONS] for start in range(0, len(requests), CONNECTIONS))
        return [body for batch in batches for body in send_together(connections, batch, status)]


def post_all(port: int, keys: Sequence[str], path: str = "/v1/payments", status: int = 201) -> list[bytes]:
    return send_all(port, [request(key, path=path) for key in keys], status)
