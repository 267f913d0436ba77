"""Gives the schemas of requests Python types that plain dicts and lists satisfy."""

from .document import Json, name_of

SCALARS = {
    "boolean": "bool",
    "integer": "int",
    "null": "None",
    "number": "float",
    "string": "str",
}
HEADER = '''"""The shapes of the dicts that requests take. Generated."""

import datetime
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Required, TypedDict

from . import models

'''


def model_name(schema_name: str) -> str:
    return schema_name.replace("_", "")


class Annotations:
    """Collects a TypedDict for each named object that it is asked about."""

    def __init__(self, schemas: Json) -> None:
        self.schemas = schemas
        self._typed_dicts: dict[str, str] = {}

    def resolve(self, schema: Json) -> Json:
        return self.schemas[name_of(schema)] if "$ref" in schema else schema

    def fields(self, schema: Json) -> tuple[Json, set[str]]:
        """An object's fields, and the names of those that it requires."""
        schema = self.resolve(schema)
        fields = dict(schema.get("properties", {}))
        required = set(schema.get("required", []))
        for more, needed in map(self.fields, schema.get("allOf", [])):
            fields |= more
            required |= needed
        if choices := [self.fields(choice) for choice in schema.get("oneOf", [])]:
            for more, _ in choices:
                fields |= more
            required |= set.intersection(*(needed for _, needed in choices))
        return fields, required

    def of(self, schema: Json, prefix: str = "params.") -> str:
        if "$ref" in schema:
            target, name = self.resolve(schema), model_name(name_of(schema))
            if "properties" not in target and "allOf" not in target:
                return self.of(target, prefix)
            self._declare(name, target)
            # A record that the server gave can be sent back as it is.
            return f"{prefix}{name} | models.{name}"
        if "enum" in schema:
            return f"Literal{schema['enum']!r}"
        choices = schema.get("oneOf") or schema.get("anyOf")
        if isinstance(schema.get("type"), list):
            choices = [schema | {"type": one} for one in schema["type"]]
        if choices:
            annotations = dict.fromkeys(self.of(one, prefix) for one in choices)
            return " | ".join(annotations)
        match schema.get("type"):
            case None:
                return "Any"
            case "array":
                return f"Sequence[{self.of(schema.get('items', {}), prefix)}]"
            case "object":
                values = schema.get("additionalProperties")
                value = self.of(values, prefix) if isinstance(values, dict) else "Any"
                return f"Mapping[str, {value}]"
            case "string" if schema.get("format") == "date-time":
                return "datetime.datetime | str"
            case "string" if schema.get("format") == "date":
                return "datetime.date | str"
            case scalar:
                return SCALARS[scalar]

    def _declare(self, name: str, schema: Json) -> None:
        if name in self._typed_dicts:
            return
        self._typed_dicts[name] = ""  # A schema may refer to itself.
        fields, required = self.fields(schema)
        lines = ""
        for field, value in fields.items():
            quoted = repr(self.of(value, prefix=""))
            annotation = f"Required[{quoted}]" if field in required else quoted
            lines += f"    {field!r}: {annotation},\n"
        # This form allows a field named like a keyword, such as `in`.
        declaration = f"TypedDict({name!r}, {{\n{lines}}}, total=False)"
        self._typed_dicts[name] = f"{name} = {declaration}\n"

    def params_module(self) -> str:
        return HEADER + "\n".join(sorted(self._typed_dicts.values()))
