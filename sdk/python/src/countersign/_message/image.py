"""Takes the images out of what a function returns, so that they travel beside its JSON."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import field

from pydantic import model_serializer
from pydantic.dataclasses import dataclass

MOST_IMAGES = 4
MOST_BYTES = 3 * 1024 * 1024
LEFT_OUT = "[An image is left out. A result can have 4, of 3 MiB in all.]"

_found: ContextVar[list["ToolImage"]] = ContextVar("countersign_images")


@dataclass(frozen=True)
class ToolImage:
    """A PNG, JPEG, GIF or WebP for the model to see. Return it, alone or inside the output."""

    content: bytes = field(repr=False)

    @model_serializer
    def _stand_in(self) -> str:
        images = _found.get([])
        # Pydantic may try a value twice, once for each choice of a union.
        if self not in images:
            size = sum(len(image.content) for image in [*images, self])
            if len(images) == MOST_IMAGES or size > MOST_BYTES:
                return LEFT_OUT
            images.append(self)
        return f"[image {images.index(self) + 1}]"


@contextmanager
def collecting_images() -> Iterator[list[ToolImage]]:
    """Gives a list that gains each image which is serialized meanwhile."""
    token = _found.set([])
    try:
        yield _found.get()
    finally:
        _found.reset(token)
