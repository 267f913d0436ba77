import json
from collections.abc import Iterator
from urllib.parse import quote

from ._transport import EVENT_STREAM
from .models import PageEvent
from .models.event import Event

__all__ = ["Event", "Follower"]


class Follower:
    """A reader's place in a Session's events, which outlasts any one connection."""

    def __init__(self, session: str, after: int) -> None:
        self.path = f"/v1/sessions/{quote(session, safe='')}/stream"
        self._seq = after
        self._seq_at_connect = after
        self._partial_line = b""
        self._data: list[bytes] = []

    def connect(self) -> dict[str, str]:
        """Drops any half-received event, and returns the headers that resume from there."""
        self._seq_at_connect, self._partial_line, self._data = self._seq, b"", []
        return {"accept": EVENT_STREAM, "last-event-id": str(self._seq)}

    @property
    def idle(self) -> bool:
        return self._seq == self._seq_at_connect

    def feed(self, chunk: bytes) -> Iterator[Event]:
        # httpx's `iter_lines` would also split at a U+2028 in somebody's message.
        *lines, self._partial_line = (self._partial_line + chunk).split(b"\n")
        for line in lines:
            if line.startswith(b"data:"):
                self._data.append(line.removeprefix(b"data:"))
            elif not line.strip() and self._data:
                record, self._data = json.loads(b"\n".join(self._data)), []
                if record["type"] == "reply.fragment":
                    continue
                # The generator decodes a union only as part of a model.
                (event,) = PageEvent.from_dict({"data": [record]}).data
                self._seq = event.seq
                yield event
