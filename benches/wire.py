"""Just enough of an HTTP/1.1 client for the driver. A full one would cost as much as a system under test."""

import asyncio
import json
import re
from typing import Any, cast

LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)
Answer = tuple[int, bytes]


class Refused(RuntimeError):
    """The answer's status was not 2xx."""


class Connection(asyncio.Protocol):
    """One request at a time. Answers must have a Content-Length."""

    answer: asyncio.Future[Answer] | None = None
    unread = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self.unread = data = self.unread + data
        start = data.find(b"\r\n\r\n") + 4
        if start < 4 or not self.answer or self.answer.done():
            return
        length = LENGTH.search(data, 0, start)
        if not length:
            self.answer.set_exception(RuntimeError(f"no length in {data[:start]!r}"))
        elif len(data) >= start + int(length[1]):
            self.unread = b""
            self.answer.set_result((int(data[9:12]), data[start:]))

    def connection_lost(self, exc: Exception | None) -> None:
        if self.answer and not self.answer.done():
            self.answer.set_exception(ConnectionError("closed before its answer"))


class Client:
    """JSON to and from a loopback port, over as many kept connections as there are requests at once."""

    def __init__(self, port: int) -> None:
        self.port, self.loop = port, asyncio.get_running_loop()
        self.idle: list[Connection] = []

    async def send(
        self, method: str, path: str, body: object = None, headers: str = ""
    ) -> Any:
        """Each of `headers` ends in CRLF."""
        while self.idle:
            connection = self.idle.pop()
            if not connection.transport.is_closing():
                break
        else:
            _, connection = await self.loop.create_connection(
                Connection, "127.0.0.1", self.port
            )
        text = "" if body is None else json.dumps(body)
        connection.answer = self.loop.create_future()
        connection.transport.write(
            f"{method} {path} HTTP/1.1\r\nhost: 127.0.0.1:{self.port}\r\n{headers}"
            f"content-type: application/json\r\ncontent-length: {len(text)}\r\n\r\n{text}".encode()
        )
        status, answer = await connection.answer
        self.idle.append(connection)
        if status >= 300:
            raise Refused(f"{path} answered {status}: {answer.decode()}")
        return json.loads(answer.decode())

    def close(self) -> None:
        while self.idle:
            self.idle.pop().transport.close()
