"""Just enough HTTP/1.1 on asyncio, for the scenarios whose clients and API each have a mind of their own."""

import asyncio
import json
import socket
import struct
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

PIECE_BYTES = 64 * 2**10
# `tcpi_last_data_recv` in Linux's `struct tcp_info`.
MS_SINCE_DATA_CAME = struct.Struct("52xI")


@dataclass(frozen=True)
class Message:
    first_line: str
    # By their names in lower case.
    headers: dict[str, str]
    body: bytes

    @property
    def status(self) -> int:
        return int(self.first_line.split()[1])

    @property
    def problem(self) -> dict[str, Any]:
        """Empty unless this is one of Semel's own errors."""
        return json.loads(self.body) if self.headers.get("content-type") == "application/problem+json" else {}


@dataclass(frozen=True)
class Link:
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    async def read(self, pause_s: float = 0) -> Message:
        """Pauses between the pieces of a body, which has a Content-Length. One that breaks off is a ConnectionError."""
        try:
            first_line, *lines = (await self.reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
            headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
            length, body = int(headers.get("content-length", 0)), bytearray()
            while len(body) < length:
                if body:
                    await asyncio.sleep(pause_s)
                body += await self.reader.readexactly(min(PIECE_BYTES, length - len(body)))
            return Message(first_line, headers, bytes(body))
        except asyncio.IncompleteReadError as error:
            raise ConnectionError("closed before the message was whole") from error

    def last_heard_at(self) -> float:
        """By the kernel's clock, which ticks every few ms, since this process may be busy with other clients."""
        with suppress(OSError):
            connection = self.writer.get_extra_info("socket")
            info = connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, MS_SINCE_DATA_CAME.size)
            return time.monotonic() - int(MS_SINCE_DATA_CAME.unpack(info)[0]) / 1000
        return time.monotonic()

    async def ask(self, request: bytes) -> Message:
        self.writer.write(request)
        return await self.read()


@asynccontextmanager
async def connect(port: int, narrow: bool = False) -> AsyncIterator[Link]:
    """On a narrow link the kernel buffers little, so what the client does not read stays with the server."""
    connection = socket.socket()
    connection.setblocking(False)
    if narrow:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16 * 2**10)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1400)
    try:
        await asyncio.get_running_loop().sock_connect(connection, ("127.0.0.1", port))
    except BaseException:
        connection.close()
        raise
    reader, writer = await asyncio.open_connection(sock=connection)
    try:
        yield Link(reader, writer)
    finally:
        writer.transport.abort()


async def ask(port: int, request: bytes) -> Message:
    async with connect(port) as link:
        return await link.ask(request)
