"""HTTP/1.1 on a bare socket. Unlike a client library it sends anything, never retries, and forgives no bad framing."""

import json
import re
import select
import socket
import struct
from dataclasses import dataclass
from email.message import Message

HOST = "127.0.0.1"
PAYMENT = b'{"amount":5000,"currency":"usd"}'
LAST_CHUNK = b"0\r\n\r\n"
KIB, MIB = 2**10, 2**20
PATIENCE = 30  # Seconds. Only a failing test waits this long.


class Cut(ConnectionError):
    """The peer closed before the message was whole."""


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


def pairs(headers):
    return list(headers.items() if isinstance(headers, dict) else headers or ())


def head(first_line, headers=()):
    lines = [first_line, *(f"{name}: {value}" for name, value in pairs(headers) if value is not None)]
    return "\r\n".join([*lines, "", ""]).encode("latin-1")


def with_defaults(headers, defaults):
    given = pairs(headers)
    names = {name.lower() for name, _ in given}
    return [(name, value) for name, value in defaults.items() if name.lower() not in names] + given


def request(method, path, body=None, headers=None, version="1.1"):
    """A list as the body is sent in chunks. A header whose value is None is left out."""
    defaults = {"Host": HOST}
    if isinstance(body, list):
        defaults["Transfer-Encoding"] = "chunked"
        body = b"".join(map(chunk, body)) + LAST_CHUNK
    elif body is not None:
        defaults["Content-Length"] = len(body)
    return head(f"{method} {path} HTTP/{version}", with_defaults(headers, defaults)) + (body or b"")


def post(key, body=PAYMENT, path="/payments", headers=None, method="POST", version="1.1"):
    defaults = {"Content-Type": "application/json", "Idempotency-Key": key}
    return request(method, path, body, with_defaults(headers, defaults), version)


@dataclass
class Reply:
    status: int
    headers: Message
    body: bytes = b""

    @property
    def cache(self):
        return self.headers["X-Idempotency-Cache-Status"]

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def problem(self):
        """(status, code) for one of Semel's own errors, else (status, None)."""
        ours = self.headers.get_content_type() == "application/problem+json"
        return self.status, self.json["code"] if ours else None

    def items(self, name):
        """The members of a comma-separated header, in lower case."""
        return {item.strip().lower() for line in self.headers.get_all(name, []) for item in line.split(",")}


class Link:
    def __init__(self, connection):
        self.socket = connection
        self.socket.settimeout(PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.unread = bytearray()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.socket.close()

    def reset(self):
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close()

    def half_close(self):
        self.socket.shutdown(socket.SHUT_WR)

    def send(self, data):
        self.socket.sendall(data)
        return self

    def send_until_stalled(self, total):
        """Send zeros until the peer takes no more, and return how many it took."""
        sent = 0
        while sent < total and select.select([], [self.socket], [], 0.5)[1]:
            sent += self.socket.send(bytes(min(64 * KIB, total - sent)))
        return sent

    def receive(self):
        data = self.socket.recv(256 * KIB)
        if not data:
            raise Cut
        self.unread += data

    def receive_until_silent(self, seconds):
        while select.select([self.socket], [], [], seconds)[0]:
            self.receive()

    def read(self, size):
        while len(self.unread) < size:
            self.receive()
        data = bytes(self.unread[:size])
        del self.unread[:size]
        return data

    def skip(self, size):
        for start in range(0, size, MIB):
            self.read(min(MIB, size - start))

    def read_through(self, ending):
        while (at := self.unread.find(ending)) < 0:
            self.receive()
        return self.read(at + len(ending))[:at]

    def read_to_end(self):
        try:
            while True:
                self.receive()
        except Cut:
            return self.read(len(self.unread))

    def ends(self):
        """Wait for the peer to close, and say whether it sent nothing more."""
        try:
            return self.read_to_end() == b""
        except ConnectionResetError:
            return not self.unread

    def silent(self, seconds):
        return not self.unread and not select.select([self.socket], [], [], seconds)[0]

    def read_head(self):
        first_line, *lines = self.read_through(b"\r\n\r\n").decode("latin-1").split("\r\n")
        headers = Message()
        for line in lines:
            name, value = line.split(":", 1)
            headers[name] = value.strip(" \t")
        framing = headers.get_all("Content-Length", []) + headers.get_all("Transfer-Encoding", [])
        assert len(framing) <= 1, f"ambiguous framing: {framing}"
        return first_line, headers

    def read_chunk(self):
        data = self.read(int(self.read_through(b"\r\n"), 16))
        assert self.read(2) == b"\r\n", "a chunk is too long, or trailers follow"
        return data

    def read_body(self, headers):
        if headers["Transfer-Encoding"]:
            assert headers["Transfer-Encoding"] == "chunked"
            return b"".join(iter(self.read_chunk, b""))
        return self.read(int(headers.get("Content-Length", 0)))

    def reply_head(self):
        line, headers = self.read_head()
        assert re.fullmatch(r"HTTP/1\.[01] \d{3} .*", line), line
        return Reply(int(line.split()[1]), headers)

    def reply(self, method="GET"):
        reply = self.reply_head()
        if method == "HEAD" or reply.status < 200 or reply.status in (204, 304):
            return reply
        framed = "Content-Length" in reply.headers or "Transfer-Encoding" in reply.headers
        reply.body = self.read_body(reply.headers) if framed else self.read_to_end()
        return reply

    def ask(self, message):
        return self.send(message).reply(message[: message.find(b" ")].decode("latin-1"))
