import httpx


class ApiError(Exception):
    """An answer that is not a success. `type` is None if a proxy or gateway gave it."""

    def __init__(
        self,
        message: str,
        status: int = 0,
        type: str | None = None,
        more: str | None = None,
        retry_after: int | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.type = type
        self.more = more
        self.retry_after = retry_after


class InvalidRequestError(ApiError):
    """400, 405, 413 or 422."""


class AuthError(ApiError):
    """401 or 403."""


class NotFoundError(ApiError):
    """404."""


class ConflictError(ApiError):
    """409."""


class RateLimitedError(ApiError):
    """A 429 that waiting will cure."""


class BudgetExceededError(ApiError):
    """A budget of tokens or dollars is spent."""


class ServerError(ApiError):
    """5xx."""


class Unreachable(Exception):
    """The server stayed away, so a guarded function was not started."""


_BY_STATUS: dict[int, type[ApiError]] = {
    **dict.fromkeys((400, 405, 413, 422), InvalidRequestError),
    **dict.fromkeys((401, 403), AuthError),
    404: NotFoundError,
    409: ConflictError,
    429: RateLimitedError,
    **dict.fromkeys(range(500, 600), ServerError),
}


def error_from(response: httpx.Response) -> ApiError:
    status = response.status_code
    try:
        detail = response.json()["error"]
        kind, message, more = detail["type"], detail["message"], detail.get("more")
    except (ValueError, KeyError, TypeError):
        kind, message, more = None, f"HTTP {status}: {response.text[:200]}", None
    seconds = response.headers.get("retry-after", "")
    retry_after = int(seconds) if seconds.isdecimal() else None
    if kind == "budget.exceeded":
        return BudgetExceededError(message, status, kind, more, retry_after)
    return _BY_STATUS.get(status, ApiError)(message, status, kind, more, retry_after)
