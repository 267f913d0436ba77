"""Calls the function of one claim, if it still fits and is in time, and words the result."""

import inspect
import json
import threading
import time
from base64 import b64encode
from collections.abc import Awaitable, Coroutine
from dataclasses import dataclass
from typing import Any, Self

from ._actions import Callee
from ._call import Call, Refused
from ._connection import describe, log
from ._message.image import ToolImage, collecting_images
from ._signature import Json

LONGEST_MESSAGE = 4000
LARGEST_BODY = 2 * 1024 * 1024
LARGEST_BODY_WITH_IMAGES = 5 * 1024 * 1024


@dataclass(frozen=True)
class Result:
    body: bytes
    error: Json | None = None

    @classmethod
    def success(cls, output: bytes, images: list[ToolImage]) -> Self:
        """Raises ValueError if it is too large."""
        body, largest = b'{"output":%b}' % output, LARGEST_BODY
        if images:
            # As MCP content they reach the model. As artifacts they would go with the reply too.
            parts = b",".join(
                b'{"type":"image","data":"%b"}' % b64encode(image.content)
                for image in images
            )
            form = b'{"mcp_result":{"structuredContent":%b,"content":[%b]}}'
            body, largest = form % (output, parts), LARGEST_BODY_WITH_IMAGES
        if len(body) > largest:
            raise ValueError(f"It has {len(body)} bytes, and {largest} fit.")
        return cls(body)

    @classmethod
    def failure(cls, message: str, **details: object) -> Self:
        # The server refuses half of a surrogate pair.
        text = message[:LONGEST_MESSAGE].encode(errors="replace").decode()
        error = details | {"message": text}
        return cls(json.dumps({"error": error}).encode(), error)

    @classmethod
    def unsendable(cls, cause: str) -> Self:
        text = f"The function succeeded, but its result could not be sent. {cause}"
        text = text[:LONGEST_MESSAGE].encode(errors="replace").decode()
        return cls(json.dumps({"output": text}).encode())

    def plainer(self, cause: str) -> Self:
        """The same outcome, without the content that the server refused."""
        if self.error is None:
            return self.unsendable(cause)
        message = f"The function's error could not be sent. {cause}"
        return self.failure(**self.error | {"message": message})


def not_started(why: str) -> Result:
    return Result.failure(why, applied=False, code="not_started")


class Attempt:
    def __init__(
        self, claim: Json, action: Callee | None, sent_at: float, answered_at: float
    ) -> None:
        """The two times, by `time.monotonic`, are of the request that brought the claim."""
        self.claim, self.action = claim, action
        self.returned: tuple[object] | None = None
        self.raised: BaseException | None = None
        # A read may come at the end of a long wait. A change never does.
        since = answered_at if claim["effect"] == "read" else sent_at
        self._start_by = since + claim["start_within_ms"] / 1000
        self._only_start = threading.Lock()
        self.call = Call(
            idempotency_key=claim["idempotency_key"],
            principal=claim["principal"],
            context=claim["context"] or {},
            run=claim["run"],
            attempt=claim["attempt"],
        )

    def withdraw(self, why: str) -> Result:
        """Makes sure that the function is not started from now on."""
        if self._only_start.acquire(blocking=False):
            return not_started(why)
        return Result.failure(why)

    def start(self) -> Result | Coroutine[Any, Any, Result]:
        """Runs a blocking function here. For an async one, await what this returns."""
        if not self._only_start.acquire(blocking=False):
            return not_started("The call was withdrawn.")
        try:
            action, arguments = self._check()
        except Exception as error:  # noqa: BLE001 - a validator may raise anything
            message = f"`{self.claim['action']}` no longer fits this call. {error}"
            log.warning("%s", message)
            return Result.failure(message, applied=False, code="definition_changed")
        if time.monotonic() > self._start_by or self.call.canceled:
            return not_started("It was too late to start the function.")
        try:
            with self.call.as_current():
                output = action.run(arguments)
        except BaseException as error:  # noqa: BLE001 - even `sys.exit` has an outcome
            return self._failure(error)
        if inspect.isawaitable(output):
            return self._finish(action, output)
        return self._success(action, output)

    async def start_async(self) -> Result:
        started = self.start()
        return started if isinstance(started, Result) else await started

    def _check(self) -> tuple[Callee, Json]:
        if self.action is None:
            raise ValueError("There is no such function.")
        for name in ("effect", "idempotency"):
            ours, theirs = self.action.definition[name], self.claim[name]
            if ours != theirs:
                raise ValueError(f"Its {name} is `{ours}`, not `{theirs}`.")
        return self.action, self.action.parse(self.claim["arguments"])

    async def _finish(self, action: Callee, pending: Awaitable[object]) -> Result:
        try:
            with self.call.as_current():
                output = await pending
        except BaseException as error:  # noqa: BLE001 - so has a canceled task
            return self._failure(error)
        return self._success(action, output)

    def _failure(self, error: BaseException) -> Result:
        self.raised = error
        if self.action and isinstance(error, self.action.pauses):
            return not_started("The function paused, and will be called again.")
        if isinstance(error, Refused):
            message = str(error).strip() or "The function refused."
            return Result.failure(message, applied=False)
        action, call = self.claim["action"], self.claim["action_call"]
        log.error("`%s` failed in %s.", action, call, exc_info=error)
        return Result.failure(describe(error))

    def _success(self, action: Callee, output: object) -> Result:
        self.returned = (output,)
        try:
            with collecting_images() as images:
                return Result.success(action.dump(output), images)
        except Exception as error:  # noqa: BLE001 - a serializer may raise anything
            log.warning("The result of `%s` cannot be sent. %s", action.name, error)
            return Result.unsendable(str(error))
