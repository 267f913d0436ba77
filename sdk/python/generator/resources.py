"""Writes `client.runs.create(…)` and its like, blocking and for asyncio."""

import keyword
import re
import sys
from dataclasses import dataclass, replace
from textwrap import indent

from .annotations import Annotations, model_name
from .document import BINARY, JSON, Json, name_of

HEADER = '''"""A class for each resource, and a method for each operation. Generated."""

from __future__ import annotations

import datetime
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from typing import Any, Literal, overload

from . import models, params
from . import models as _models  # For a method that has an argument named `models`.
from ._message.attachments import Attachment, start, start_async
from ._message.output import Output, TypedRun, json_schema_of, read_run
from ._resource import AsyncResource, Request, Resource, segment
from .client import AuthenticatedClient
from .models import event
from .types import UNSET, Unset
'''
# The document has no way to say that this is sent as `metadata.KEY=VALUE`.
METADATA_FILTER = {"type": "object", "additionalProperties": {"type": "string"}}
# Such an argument also takes a Python type.
SCHEMA = "output_schema"


@dataclass
class Argument:
    wire_name: str
    place: str
    annotation: str
    required: bool
    description: str = ""

    @property
    def name(self) -> str:
        name = self.wire_name.lower().replace("-", "_")
        return f"{name}_" if keyword.iskeyword(name) else name

    @property
    def value(self) -> str:
        return f"json_schema_of({SCHEMA})" if self.name == SCHEMA else self.name

    @property
    def declaration(self) -> str:
        optional = "" if self.required else " | Unset = UNSET"
        return f"{self.name}: {self.annotation}{optional}"


class Method:
    def __init__(
        self, verb: str, path: str, operation: Json, shared: Json, types: Annotations
    ) -> None:
        self.verb, self.path, self.operation, self.types = verb, path, operation, types
        self.body = operation.get("requestBody", {}).get("content", {})
        parameters = [
            shared[name_of(one)] if "$ref" in one else one
            for one in operation["parameters"]
        ]
        self.arguments = self._body_arguments() + [*map(self._argument, parameters)]
        names = [argument.name for argument in self.arguments]
        if len(set(names)) < len(names):
            sys.exit(f"Two arguments of {operation['operationId']} share a name.")

    def _body_arguments(self) -> list[Argument]:
        if BINARY in self.body:
            return [Argument("content", "content", "bytes", True)]
        if not self.body:
            return []
        fields, required = self.types.fields(self.body[JSON]["schema"])
        if not fields:
            sys.exit(f"The body of {self.operation['operationId']} names no fields.")
        return [
            Argument(
                name,
                "body",
                self.types.of(schema) + (" | type" if name == SCHEMA else ""),
                name in required,
                schema.get("description", ""),
            )
            for name, schema in fields.items()
        ]

    def _argument(self, parameter: Json) -> Argument:
        name = parameter["name"]
        schema = METADATA_FILTER if name == "metadata" else parameter["schema"]
        return Argument(
            name,
            parameter["in"],
            self.types.of(schema),
            parameter.get("required", False),
            parameter.get("description", ""),
        )

    def _signature(self, arguments: list[Argument]) -> str:
        in_path = {one.wire_name: one for one in arguments if one.place == "path"}
        parts = [in_path[name].declaration for name in re.findall("{(.+?)}", self.path)]
        if named := [one.declaration for one in arguments if one.place != "path"]:
            parts += ["*", *named]
        return "".join(f"    {part},\n" for part in ["self", *parts])

    def _docstring(self) -> str:
        described = "".join(
            f"    {argument.name}: {' '.join(argument.description.split())}\n"
            for argument in self.arguments
            if argument.description
        )
        text: str = self.operation.get("description", "") + "\n"
        text += f"\nArgs:\n{described}" if described else ""
        return '"""' + text.replace("\\", "\\\\").replace('"""', "'''") + '"""'

    def _request(self) -> str:
        path = re.sub("{(.+?)}", r"{segment(\1)}", self.path)
        parts = [repr(self.verb.upper()), f"f{path!r}"]
        for place in ("query", "header", "body"):
            here = [one for one in self.arguments if one.place == place]
            if pairs := ", ".join(f"{one.wire_name!r}: {one.value}" for one in here):
                parts.append(f"{place}={{{pairs}}}")
        if BINARY in self.body:
            parts.append("content=content")
        return f"Request({', '.join(parts)})"

    def _send(self, is_async: bool) -> str:
        return "(await self._send(request))" if is_async else "self._send(request)"

    def _answer(self, is_async: bool) -> tuple[str, str]:
        """The return type, and the statement that gives it."""
        send = self._send(is_async)
        first, *others = (
            response.get("content") for response in self.operation["responses"].values()
        )
        if any(other != first for other in others):
            sys.exit(f"{self.operation['operationId']} has answers of two types.")
        if not first:
            return "None", send
        if BINARY in first:
            return "bytes", f"return {send}.content"
        if JSON not in first:
            return "str", f"return {send}.text"
        schema = first[JSON]["schema"]
        model = f"models.{model_name(name_of(schema))}"
        fields, _ = self.types.fields(schema)
        if self.verb != "get" or fields.keys() - {"next_cursor", "total"} != {"data"}:
            return model, f"return _{model}.from_dict({send}.json())"
        item = model_name(name_of(fields["data"]["items"]))
        item = "event.Event" if item == "Event" else f"models.{item}"
        iterator = "AsyncIterator" if is_async else "Iterator"
        return f"{iterator}[{item}]", f"return self._list(request, _{model}.from_dict)"

    def code(self, name: str, is_async: bool) -> str:
        returned, statement = self._answer(is_async)
        define = "async def" if "await " in statement else "def"
        body = f"{self._docstring()}\nrequest = {self._request()}\n{statement}\n"
        head = f"{define} {name}(\n{self._signature(self.arguments)}) -> {returned}:\n"
        return head + indent(body, "    ")


class RunMethod(Method):
    """Gives a Run, whose `output` is parsed if the caller names a type."""

    def _answer(self, is_async: bool) -> tuple[str, str]:
        return "models.Run", f"return read_run({self._send(is_async)}.json(), {SCHEMA})"

    def code(self, name: str, is_async: bool) -> str:
        typed = [
            replace(one, annotation="type[Output]", required=True)
            if one.name == SCHEMA
            else one
            for one in self.arguments
        ]
        define = "async def" if is_async else "def"
        overloads = "".join(
            f"@overload\n{define} {name}(\n{self._signature(arguments)}) -> {run}: ...\n\n"
            for arguments, run in [
                (typed, "TypedRun[Output]"),
                (self.arguments, "models.Run"),
            ]
        )
        return overloads + super().code(name, is_async)


class StartRun(RunMethod):
    def _body_arguments(self) -> list[Argument]:
        arguments = super()._body_arguments()
        (files,) = (one for one in arguments if one.name == "attachments")
        files.annotation = "Sequence[Attachment]"
        files.description += " A `Path` or `(name, bytes)` is uploaded first."
        return arguments

    def _send(self, is_async: bool) -> str:
        if is_async:
            return "(await start_async(self._send, request))"
        return "start(self._send, request)"


class GetRun(RunMethod):
    def _body_arguments(self) -> list[Argument]:
        description = "The type to parse the Run's `output` as. It is not sent."
        return [Argument(SCHEMA, "nowhere", "type | None", False, description)]


SPECIAL_METHODS = {"start_run": StartRun, "get_run": GetRun}


def class_code(name: str, base: str, members: list[str]) -> str:
    return f"class {name}({base}):\n" + indent("\n".join(members), "    ")


def resources_module(
    document: Json, names: dict[str, dict[str, str]], types: Annotations
) -> str:
    shared = document["components"]["parameters"]
    methods = {}
    for path, operations in document["paths"].items():
        for verb, operation in operations.items():
            kind = SPECIAL_METHODS.get(operation["operationId"], Method)
            methods[operation["operationId"]] = kind(
                verb, path, operation, shared, types
            )
    named = {id for resource in names.values() for id in resource.values()}
    if unnamed := sorted(methods.keys() - named):
        sys.exit(f"sdk/resources.json does not name: {', '.join(unnamed)}.")
    if unknown := sorted(named - methods.keys()):
        sys.exit(f"openapi.yaml does not have: {', '.join(unknown)}.")

    classes = []
    for prefix, is_async in (("", False), ("Async", True)):
        properties = []
        for resource, ids in names.items():
            title = prefix + resource.title().replace("_", "")
            members = [methods[id].code(name, is_async) for name, id in ids.items()]
            classes.append(class_code(title, f"{prefix}Resource", members))
            properties.append(
                f"@property\ndef {resource}(self) -> {title}:\n    return {title}(self)\n"
            )
        classes.append(
            class_code(f"{prefix}Resources", "AuthenticatedClient", properties)
        )
    return "\n\n".join([HEADER, *classes])
