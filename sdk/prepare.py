"""Rewrites the OpenAPI document into the form from which each generator does best."""

import json
import sys
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

Json = dict[str, Any]

# The hand-written layers send these, so that no call has to.
LAYER_PARAMETERS = ("/Version", "/OnBehalfOf")


def reference(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def simplify_operation(operation: Json) -> None:
    operation["parameters"] = [
        parameter
        for parameter in operation["parameters"]
        if not parameter.get("$ref", "").endswith(LAYER_PARAMETERS)
    ]
    # The layers raise errors, so a call's return type is its success alone.
    operation["responses"] = {
        status: response
        for status, response in operation["responses"].items()
        if status.startswith("2")
    }
    if body := operation.get("requestBody"):
        schema = body["content"]["application/json"]["schema"]
        # An optional body is left out rather than sent as null.
        choices = [one for one in schema.get("oneOf", []) if one != {"type": "null"}]
        schema = choices[0] if len(choices) == 1 else schema
        body["content"] = {"application/json": {"schema": schema}}


def name_events(schemas: Json) -> Json:
    """Makes `Event` a union of named objects. Returns the fields that they share."""
    envelope: Json = schemas["Event"]["allOf"][1]
    events = []
    for variant in schemas.pop("EventData")["oneOf"]:
        (event_type,) = variant["properties"]["type"]["enum"]
        name = event_type.title().replace(".", "").replace("_", "") + "Event"
        fields = envelope["properties"] | variant["properties"]
        schemas[name] = variant | {
            "required": envelope["required"] + variant["required"],
            "properties": fields | {"type": {"type": "string", "const": event_type}},
        }
        events.append(reference(name))
    schemas["Event"] = {"oneOf": events}
    return envelope


def allow_unknown_events(schemas: Json, envelope: Json) -> None:
    schemas["UnknownEvent"] = {
        "type": "object",
        "description": "An event that is newer than this SDK.",
        "required": [*envelope["required"], "type", "data"],
        "properties": envelope["properties"] | {"type": {"type": "string"}, "data": {}},
    }
    schemas["Event"]["oneOf"].append(reference("UnknownEvent"))


def python_event_union(schemas: Json) -> str:
    """The generator gives a union no name of its own."""
    names = [event["$ref"].split("/")[-1] for event in schemas["Event"]["oneOf"]]
    return f"from . import {', '.join(names)}\n\nEvent = {' | '.join(names)}\n"


def drop_defaults(node: object) -> None:
    """Keeps Python from sending a default, which the server may come to change."""
    if isinstance(node, dict):
        if not isinstance(node.get("default"), dict):
            node.pop("default", None)
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            drop_defaults(child)


def main() -> None:
    source, folder = map(Path, sys.argv[1:])
    document = YAML(typ="safe").load(source)
    schemas = document["components"]["schemas"]
    # Generated code would buffer the stream or not resume it. The layers have `follow`.
    del document["paths"]["/v1/sessions/{id}/stream"]
    del schemas["StreamFrame"]
    # It is for MCP clients, and ignores the key under which the layers retry.
    del document["paths"]["/v1/deployments/{id}/mcp"]
    for path in document["paths"].values():
        for operation in path.values():
            simplify_operation(operation)
    del document["components"]["responses"]
    envelope = name_events(schemas)
    # TypeScript checks nothing at run time, and a catch-all would stop `type` from narrowing.
    (folder / "typescript.json").write_text(json.dumps(document))

    allow_unknown_events(schemas, envelope)
    drop_defaults(schemas)
    (folder / "event.py").write_text(python_event_union(schemas))
    (folder / "python.json").write_text(json.dumps(document))


if __name__ == "__main__":
    main()
