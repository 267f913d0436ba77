"""Uploads the files among a message's attachments, and then sends the message."""

import asyncio
import hashlib
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import httpx

from .._errors import ApiError, RateLimitedError
from .._resource import Request

# A string is always an id, so that one from an end user can never name a local file.
Attachment = str | os.PathLike[str] | tuple[str, bytes]


def name_and_content(file: object) -> tuple[str, bytes]:
    match file:
        case os.PathLike():
            return Path(file).name, Path(file).read_bytes()
        case tuple((str(name), bytes() | bytearray() | memoryview() as content)):
            return name, bytes(content)
    kind = type(file).__name__
    raise TypeError(f"An attachment is an id, a Path or (name, bytes), not {kind}.")


class Message:
    """A request that starts a Run. It gains the id of each file that is uploaded."""

    def __init__(self, request: Request) -> None:
        self._body, self._key = request.body or {}, request.header["Idempotency-Key"]
        self._uploaded: list[str] = []
        given = self._body["attachments"]
        if isinstance(given, str | bytes | os.PathLike):
            raise TypeError("`attachments` takes a list.")
        if given:
            self._body["attachments"] = given = list(given)
        self.files = {
            at: one for at, one in enumerate(given or []) if not isinstance(one, str)
        }

    def uploads(self) -> dict[int, Request]:
        """Reads every file, so that a missing one is found before any is sent."""
        return {at: self._upload(at, file) for at, file in self.files.items()}

    def _upload(self, at: int, file: object) -> Request:
        name, content = name_and_content(file)
        # Under the caller's key, a repeat must give the same ids or it is another message.
        key = self._key and hashlib.sha256(f"{at}:{self._key}".encode()).hexdigest()
        header = {"Idempotency-Key": key}
        return Request("POST", "/v1/artifacts", {"name": name}, header, content=content)

    def attach(self, at: int, answer: httpx.Response) -> None:
        self._uploaded.append(answer.json()["id"])
        self._body["attachments"][at] = self._uploaded[-1]

    def deletions(self, error: ApiError) -> list[Request]:
        """Unattached uploads count against a limit. Those that a Run may yet have are kept."""
        if self._key or error.status >= 500 or isinstance(error, RateLimitedError):
            return []
        return [Request("DELETE", f"/v1/artifacts/{id}") for id in self._uploaded]


def start(
    send: Callable[[Request], httpx.Response], request: Request
) -> httpx.Response:
    message = Message(request)
    try:
        for at, upload in message.uploads().items():
            message.attach(at, send(upload))
        return send(request)
    except ApiError as error:
        with suppress(ApiError, httpx.TransportError):
            for deletion in message.deletions(error):
                send(deletion)
        raise


async def start_async(
    send: Callable[[Request], Awaitable[httpx.Response]], request: Request
) -> httpx.Response:
    message = Message(request)
    uploads = await asyncio.to_thread(message.uploads) if message.files else {}
    try:
        for at, upload in uploads.items():
            message.attach(at, await send(upload))
        return await send(request)
    except ApiError as error:
        with suppress(ApiError, httpx.TransportError):
            for deletion in message.deletions(error):
                await send(deletion)
        raise
