"""Rewrites the OpenAPI document into the form from which the generators do best."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

Json = dict[str, Any]

# The hand-written layer sends these, so that no call has to.
LAYER_PARAMETERS = ("/Version", "/OnBehalfOf")
JSON = "application/json"
BINARY = "application/octet-stream"


def reference(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def name_of(reference: Json) -> str:
    return str(reference["$ref"]).rpartition("/")[2]


def one_media_type(content: Json) -> Json:
    """JSON if that is offered, else text, else bytes."""
    if JSON in content:
        schema = content[JSON]["schema"]
        # An optional body is left out rather than sent as null.
        choices = [one for one in schema.get("oneOf", []) if one != {"type": "null"}]
        return {JSON: {"schema": choices[0] if len(choices) == 1 else schema}}
    if all(media_type.startswith("text/") for media_type in content):
        return content
    return {BINARY: {"schema": {"type": "string", "format": "binary"}}}


def simplify_operation(operation: Json) -> None:
    operation["parameters"] = [
        parameter
        for parameter in operation["parameters"]
        if not parameter.get("$ref", "").endswith(LAYER_PARAMETERS)
    ]
    # The layer raises errors, so a call's return type is its success alone.
    operation["responses"] = {
        status: response
        for status, response in operation["responses"].items()
        if status.startswith("2")
    }
    for message in (operation.get("requestBody", {}), *operation["responses"].values()):
        if "content" in message:
            message["content"] = one_media_type(message["content"])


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


def event_union(schemas: Json) -> str:
    """The generator gives a union no name of its own."""
    names = [name_of(event) for event in schemas["Event"]["oneOf"]]
    return f"from . import {', '.join(names)}\n\nEvent = {' | '.join(names)}\n"


def drop_defaults(node: object) -> None:
    """Keeps the client from sending a default, which the server may come to change."""
    if isinstance(node, dict):
        if not isinstance(node.get("default"), dict):
            node.pop("default", None)
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            drop_defaults(child)


def load(source: Path) -> Json:
    document: Json = YAML(typ="safe").load(source)
    schemas = document["components"]["schemas"]
    # Generated code would buffer the stream or not resume it. The layer has `follow`.
    del document["paths"]["/v1/sessions/{id}/stream"]
    del schemas["StreamFrame"]
    # It is for MCP clients, and ignores the key under which the layer retries.
    del document["paths"]["/v1/deployments/{id}/mcp"]
    # It is for AG-UI clients.
    del document["paths"]["/v1/deployments/{id}/ag-ui"]
    for path in document["paths"].values():
        for operation in path.values():
            simplify_operation(operation)
    del document["components"]["responses"]
    allow_unknown_events(schemas, name_events(schemas))
    drop_defaults(schemas)
    return document
