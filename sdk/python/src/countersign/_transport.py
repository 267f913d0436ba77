"""Sits under every generated call: adds idempotency keys, retries, and raises errors."""

import asyncio
import itertools
import random
import time
from dataclasses import dataclass
from uuid import uuid4

import httpx

from ._errors import ApiError, RateLimitedError, error_from

EVENT_STREAM = "text/event-stream"
CONNECTION_ERRORS = (
    httpx.NetworkError,
    httpx.TimeoutException,
    httpx.RemoteProtocolError,
)
LONGEST_RETRY_AFTER = 60


@dataclass(frozen=True)
class Retries:
    most: int
    first_pause: float

    def pause_or_raise(self, error: Exception, retries_made: int) -> float:
        if retries_made >= self.most:
            raise error
        if isinstance(error, ApiError):
            if not (isinstance(error, RateLimitedError) or 502 <= error.status <= 504):
                raise error
            if error.retry_after is not None:
                if error.retry_after > LONGEST_RETRY_AFTER:
                    raise error
                return error.retry_after
        return min(self.first_pause * 2.0**retries_made, 8) * random.uniform(0.5, 1)


def add_idempotency_key(request: httpx.Request) -> None:
    if request.method == "POST":
        request.headers.setdefault("idempotency-key", str(uuid4()))


def is_for_stream(request: httpx.Request) -> bool:
    return bool(request.headers.get("accept") == EVENT_STREAM)


@dataclass
class Transport(httpx.BaseTransport):
    http: httpx.Client
    retries: Retries

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        add_idempotency_key(request)
        request.read()
        attempts = itertools.count()
        while True:
            try:
                # The body is read here, so that a break in the middle of it is retried.
                response = self.http.send(request, stream=is_for_stream(request))
                if response.is_success:
                    return response
                response.read()
                raise error_from(response)
            except (ApiError, *CONNECTION_ERRORS) as error:
                time.sleep(self.retries.pause_or_raise(error, next(attempts)))

    def close(self) -> None:
        self.http.close()


@dataclass
class AsyncTransport(httpx.AsyncBaseTransport):
    http: httpx.AsyncClient
    retries: Retries

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        add_idempotency_key(request)
        await request.aread()
        attempts = itertools.count()
        while True:
            try:
                response = await self.http.send(request, stream=is_for_stream(request))
                if response.is_success:
                    return response
                await response.aread()
                raise error_from(response)
            except (ApiError, *CONNECTION_ERRORS) as error:
                await asyncio.sleep(self.retries.pause_or_raise(error, next(attempts)))

    async def aclose(self) -> None:
        await self.http.aclose()
