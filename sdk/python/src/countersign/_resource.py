"""What the generated resources stand on: one request, or a list's worth of them."""

import json
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Protocol, TypeVar
from urllib.parse import quote

import httpx

from .client import AuthenticatedClient
from .types import Unset

Record_co = TypeVar("Record_co", covariant=True)


class Listing(Protocol[Record_co]):
    @property
    def data(self) -> Sequence[Record_co]: ...


def segment(value: str | int) -> str:
    # These would address another route.
    if value in (None, "", ".", ".."):
        raise ValueError(f"{value!r} is not an id or a name.")
    return quote(str(value), safe="")


def plain(value: object) -> object:
    """The JSON form of what `json` does not know."""
    if isinstance(value, date):
        if isinstance(value, datetime) and value.utcoffset() is None:
            raise ValueError(f"The time {value} needs a time zone.")
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if to_dict := getattr(value, "to_dict", None):
        return to_dict()
    raise TypeError(f"A {type(value).__name__} cannot be sent as JSON.")


def given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: one for name, one in values.items() if not isinstance(one, Unset)}


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, Any] = field(default_factory=dict)
    header: dict[str, Any] = field(default_factory=dict)
    body: dict[str, Any] | None = None
    content: bytes | None = None

    def build(self, http: httpx.Client | httpx.AsyncClient) -> httpx.Request:
        query: dict[str, Any] = {}
        for name, value in given(self.query).items():
            if isinstance(value, Mapping):
                query |= {f"{name}.{key}": one for key, one in value.items()}
            elif value is not None:
                query[name] = plain(value) if isinstance(value, date) else value
        headers = {name: value for name, value in self.header.items() if value}
        content = self.content
        if self.body is not None:
            headers["content-type"] = "application/json"
            text = json.dumps(given(self.body), default=plain, allow_nan=False)
            content = text.encode()
        elif content is not None:
            headers["content-type"] = "application/octet-stream"
        return http.build_request(
            self.method, self.path, params=query, headers=headers, content=content
        )


@dataclass
class Resource:
    _client: AuthenticatedClient

    def _send(self, request: Request) -> httpx.Response:
        http = self._client.get_httpx_client()
        return http.send(request.build(http))

    def _list(
        self, request: Request, parse: Callable[[Any], Listing[Record_co]]
    ) -> Iterator[Record_co]:
        while True:
            page = self._send(request).json()
            yield from parse(page).data
            if not page.get("next_cursor"):
                return
            request.query["cursor"] = page["next_cursor"]


@dataclass
class AsyncResource:
    _client: AuthenticatedClient

    async def _send(self, request: Request) -> httpx.Response:
        http = self._client.get_async_httpx_client()
        return await http.send(request.build(http))

    async def _list(
        self, request: Request, parse: Callable[[Any], Listing[Record_co]]
    ) -> AsyncIterator[Record_co]:
        while True:
            page = (await self._send(request)).json()
            for record in parse(page).data:
                yield record
            if not page.get("next_cursor"):
                return
            request.query["cursor"] = page["next_cursor"]
