from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from typing import ParamSpec, Protocol, TypeVar

from .types import Unset

Arguments = ParamSpec("Arguments")
Record_co = TypeVar("Record_co", covariant=True)


class Page(Protocol[Record_co]):
    @property
    def data(self) -> Sequence[Record_co]: ...

    @property
    def next_cursor(self) -> str | Unset | None: ...


def paginate(
    operation: Callable[Arguments, Page[Record_co]],
    *args: Arguments.args,
    **kwargs: Arguments.kwargs,
) -> Iterator[Record_co]:
    """Yields every record of a list operation, fetching pages as they are needed."""
    while True:
        page = operation(*args, **kwargs)
        yield from page.data
        if not page.next_cursor:
            return
        kwargs["cursor"] = page.next_cursor


async def paginate_async(
    operation: Callable[Arguments, Awaitable[Page[Record_co]]],
    *args: Arguments.args,
    **kwargs: Arguments.kwargs,
) -> AsyncIterator[Record_co]:
    """Like `paginate`, for an operation's `asyncio` function."""
    while True:
        page = await operation(*args, **kwargs)
        for record in page.data:
            yield record
        if not page.next_cursor:
            return
        kwargs["cursor"] = page.next_cursor
