"""A client for Countersign, and a Runner and a Guard for your own functions.

Records are in `models`.
"""

from typing import TYPE_CHECKING

from ._call import Call, Refused, current_call
from ._client import AsyncCountersign, Countersign
from ._errors import (
    ApiError,
    AuthError,
    BudgetExceededError,
    ConflictError,
    InvalidRequestError,
    NotFoundError,
    RateLimitedError,
    ServerError,
    Unreachable,
)
from ._events import Event
from ._message.attachments import Attachment
from ._message.output import InvalidOutput, TypedRun
from ._paging import paginate, paginate_async
from ._verdicts import Denied, Failed, Held, OutcomeUnknown
from .version import API_VERSION

if TYPE_CHECKING:
    from ._guard.guard import Guard
    from ._message.image import ToolImage
    from ._runner import Runner
else:

    def __getattr__(name: str) -> object:
        # A program that only has a client need not wait for aiohttp and Pydantic to load.
        if name == "Guard":
            from ._guard.guard import Guard

            return Guard
        if name == "Runner":
            from ._runner import Runner

            return Runner
        if name == "ToolImage":
            from ._message.image import ToolImage

            return ToolImage
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "API_VERSION",
    "ApiError",
    "AsyncCountersign",
    "Attachment",
    "AuthError",
    "BudgetExceededError",
    "Call",
    "ConflictError",
    "Countersign",
    "Denied",
    "Event",
    "Failed",
    "Guard",
    "Held",
    "InvalidOutput",
    "InvalidRequestError",
    "NotFoundError",
    "OutcomeUnknown",
    "RateLimitedError",
    "Refused",
    "Runner",
    "ServerError",
    "ToolImage",
    "TypedRun",
    "Unreachable",
    "current_call",
    "paginate",
    "paginate_async",
]
