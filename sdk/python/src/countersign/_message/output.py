"""Sends a Python type as an `output_schema`, and reads a Run's `output` back into it."""

import json
from typing import Any, Generic, TypeVar, get_origin

from ..models import Run

Output = TypeVar("Output")


class InvalidOutput(Exception):
    """The Run completed, but its output is missing or the type refuses it."""

    def __init__(self, message: str, run: Run) -> None:
        super().__init__(message)
        self.run = run


class TypedRun(Run, Generic[Output]):
    """A Run whose `output` is parsed. That is None unless the Run has completed."""

    output: Output | None
    _record: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        """As the server gave it, so the output is JSON."""
        return dict(self._record)


def is_type(schema: object) -> bool:
    return isinstance(schema, type) or get_origin(schema) is not None


def json_schema_of(schema: Any) -> Any:
    if not is_type(schema):
        return schema
    # A program that passes no type need not wait for Pydantic to load.
    from pydantic import TypeAdapter

    from .._signature import InputSchema

    # A provider enforces a schema only if its objects are closed.
    return TypeAdapter(schema).json_schema(schema_generator=InputSchema)


def read_run(record: dict[str, Any], schema: Any) -> Run:
    if not is_type(schema):
        return Run.from_dict(record)
    from pydantic import TypeAdapter, ValidationError

    run: TypedRun[Any] = TypedRun.from_dict(record)
    run._record, run.output = record, None
    if run.status != "completed":
        return run
    try:
        # As JSON, in which even a strict model takes a string for a date.
        run.output = TypeAdapter(schema).validate_json(json.dumps(record.get("output")))
    except ValidationError as error:
        message = (
            f"The output of {run.id} does not fit. {error}"
            if "output" in record
            else f"{run.id} has no output. Start it with an `output_schema`."
        )
        raise InvalidOutput(message, Run.from_dict(record)) from error
    return run
