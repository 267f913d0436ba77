"""A client for Countersign. Operations are in `api`, and records in `models`."""

from ._client import Countersign
from ._errors import (
    ApiError,
    AuthError,
    BudgetExceededError,
    ConflictError,
    InvalidRequestError,
    NotFoundError,
    RateLimitedError,
    ServerError,
)
from ._events import Event
from ._paging import paginate, paginate_async
from .version import API_VERSION

__all__ = [
    "API_VERSION",
    "ApiError",
    "AuthError",
    "BudgetExceededError",
    "ConflictError",
    "Countersign",
    "Event",
    "InvalidRequestError",
    "NotFoundError",
    "RateLimitedError",
    "ServerError",
    "paginate",
    "paginate_async",
]
