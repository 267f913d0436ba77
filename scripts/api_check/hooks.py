"""Keeps generated requests harmless and quick, and steers some to real records."""

import json
import os
import random
import re
import urllib.error
from typing import Any

import schemathesis  # type: ignore[import-not-found, unused-ignore]
from fixture import VERSION, Api

API = Api(os.environ["FUZZ_URL"], os.environ["FUZZ_KEY"])
RECORDS: dict[str, list[str]] = json.loads(os.environ["FUZZ_RECORDS"])
# Fields that name a record, and the kind of record.
REFERENCES = {
    "action_call": "unsettled",
    "agent": "agents",
    "credential": "credentials",
    "deployment": "deployments",
    "model_routing_profile_key": "model-routing-profiles",
    "project": "projects",
    "run": "runs",
    "session": "sessions",
    "skill_source": "skill-sources",
    "team": "teams",
}
FETCHING = re.compile("/skill-sources|/skills/import|/monitors|/sign-in")
DOCUMENT = {
    "openapi": "3.1.0",
    "paths": {"/a/{b}": {"head": {}}, "/c": {"get": {}}},
}
chance = random.Random(1)


def pinned(record: Any) -> Any:
    """An address needs no name lookup, and the server's guard refuses this one."""
    if isinstance(record, dict):
        return record | ({"url": f"{API.url}/pinned"} if "url" in record else {})
    # The server might read a URL out of these too.
    return [] if isinstance(record, list | str | bytes) else record


def pin_addresses(case: Any) -> None:
    """The API itself contacts repositories, feeds, MCP servers, OpenAPI documents and issuers."""
    if isinstance(case.body, dict) or FETCHING.search(case.path):
        case.body = pinned(case.body)
    if isinstance(case.body, dict):
        if "issuer" in case.body:
            case.body["issuer"] = f"{API.url}/pinned"
        for field in {"mcp", "openapi"} & case.body.keys():
            case.body[field] = pinned(case.body[field])


def pin_checked_profile(case: Any) -> None:
    """The API itself calls a profile's models to check them, so only a seeded one is checked."""
    if "/model-routing-profiles/" not in case.path:
        return
    if case.path.endswith("/check"):
        case.path_parameters["key"] = "author"
    elif case.path_parameters.get("key") == "author":
        case.path_parameters["key"] = "spare"


def spare_needed_records(case: Any) -> None:
    """Schemathesis also tries the ids that it has seen in answers."""
    if case.method == "DELETE" and "/skill-sources" in case.path:
        case.path_parameters["id"] = "spare"
    # A retired deployment loses its Runs and refuses new ones.
    if case.path.endswith("/retire"):
        case.path_parameters["id"] = "spare"
    is_save = case.method == "PUT" and case.path.endswith("/deployments/{id}")
    if is_save and isinstance(case.body, dict) and case.body.get("retired") is True:
        case.body["retired"] = False
    if case.path_parameters.get("id") in RECORDS["own-key"]:
        case.path_parameters["id"] = RECORDS["keys"][0]


def aim_at_real_records(case: Any) -> None:
    """Random ids and versions would stop nearly every request at a 404 or 409."""
    takes_away = case.method == "DELETE" or case.path.endswith("/pause")
    for kind, name in re.findall(r"([\w-]+)/\{(\w+)\}", case.path):
        real = "spare" if takes_away else chance.choice(RECORDS[kind])
        case.path_parameters[name] = real
    for name in ("countersign-on-behalf-of", "Idempotency-Key", "Last-Event-ID"):
        case.headers.pop(name, None)
    case.headers["countersign-version"] = VERSION
    for name in ("cursor", "expected_version"):
        case.query.pop(name, None)
    if case.method == "DELETE":
        case.query["expected_version"] = 1

    if not isinstance(case.body, dict):
        return
    for field in sorted(REFERENCES.keys() & case.body.keys()):
        case.body[field] = chance.choice(RECORDS[REFERENCES[field]])
    if "source_session_ids" in case.body:
        case.body["source_session_ids"] = RECORDS["sessions"][:1]
    if case.path.endswith("/import"):
        case.body.pop("mcp", None)
        case.body["openapi"] = {"document": DOCUMENT, "base_url": API.url}
    if case.path.endswith("/outline"):
        case.body = {"document": DOCUMENT}
    case.body.pop("digest", None)
    case.body.pop("expected_version", None)
    if case.method == case.operation.method.upper() == "PUT":
        path = case.path.format(**case.path_parameters).removeprefix("/v1")
        try:
            case.body["expected_version"] = API.send("GET", path)["version"]
        except urllib.error.HTTPError as error:
            if error.code != 404:
                raise


def before_call(context: Any, case: Any, kwargs: dict[str, Any]) -> None:
    if chance.random() < 0.6:
        aim_at_real_records(case)
    pin_addresses(case)
    pin_checked_profile(case)
    spare_needed_records(case)
    if "wait" in case.query:
        case.query["wait"] = 0


def no_server_error(context: Any, response: Any, case: Any) -> None:
    if response.status_code == 502 and case.path.endswith(("/sync", "/sign-in")):
        # The documented answer for a repository or an issuer that cannot be reached.
        assert response.json()["error"]["type"] == "source.unavailable"
    else:
        assert response.status_code < 500, f"The server answered {response.status_code}"


schemathesis.hook(before_call)
schemathesis.check(no_server_error)
