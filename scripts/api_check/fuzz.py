"""Seeds a database, then runs schemathesis on a server that can reach nothing."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import shop
from fixture import Api, Json, installation, running_shop, set_up_refunds

HERE = Path(__file__).resolve().parent
DRAFT = {
    "name": "refunds",
    "description": "Use when a customer asks for a refund.",
    "instructions": "Read the order, then refund it.",
    "task": "Refund order 8",
    "rubric": "The order is refunded.",
}


class AuthoringShop(shop.Shop):
    """Also answers as the author of a Skill, so that proposals get past `authoring`."""

    def do_POST(self) -> None:
        if self.path != "/author/chat/completions":
            return super().do_POST()
        self.rfile.read(int(self.headers["content-length"]))
        function = {"name": "submit_skill", "arguments": json.dumps(DRAFT)}
        call = {"id": "draft", "type": "function", "function": function}
        message = {"role": "assistant", "content": None, "tool_calls": [call]}
        self.answer(200, {"choices": [{"message": message}]})


def seed(api: Api, shop_url: str) -> dict[str, list[str]]:
    """Returns the ids of real records, by the path segment that names their kind."""
    set_up_refunds(api, shop_url)
    for order in (8, 7, 7, 7, 7, 7, 7, 8):
        request = {"deployment": "support-prod", "input": f"Refund order {order}"}
        run = api.send("POST", "/runs?wait=60", request)
        assert run["status"] == ("waiting" if order == 7 else "completed"), run

    author = {"provider": "openai_chat", "model": "a", "base_url": f"{shop_url}/author"}
    api.send("PUT", "/model-routing-profiles/author", {"models": [author]})
    authoring = {
        "source_session_ids": [run["session"]],
        "model_routing_profile_key": "author",
    }
    for _ in range(4):
        proposal = api.send("POST", "/skill-proposals?wait=60", authoring)
        assert proposal["status"] == "drafted", proposal

    for name in ("spare", "team"):
        api.send("POST", "/skill-sources", {"name": name, "url": f"{shop_url}/a.git"})
        api.send("POST", "/keys", {"principal": f"user:{name}", "roles": ["viewer"]})
    api.send("POST", "/deployments", {"name": "spare", "agent": "support"})
    credential = {"kind": "token", "origins": [shop_url], "secret": {"token": "spare!"}}
    api.send("PUT", "/credentials/spare", credential)
    api.send("PUT", "/model-routing-profiles/spare", {"models": [author]})

    def ids(path: str) -> list[str]:
        return [record["id"] for record in api.send("GET", path)["data"]]

    listed = ("runs", "sessions", "action-approvals", "action-calls", "skill-proposals")
    return {kind: ids(f"/{kind}") for kind in listed} | {
        "keys": ids("/keys?principal=user:spare") + ids("/keys?principal=user:team"),
        "own-key": ids("/keys?principal=user:check"),
        "skills": ["payments"],
        "skill-sources": ["team"],
        # By id, since generated requests rename them.
        "agents": ids("/agents"),
        "deployments": ids("/deployments?name=support-prod"),
        "versions": ["1"],
        "bindings": ["payments"],
        "credentials": ["payments-key"],
        "model-routing-profiles": ["default"],
    }


def check_streams(api: Api, sessions: list[str]) -> None:
    """Schemathesis reads only a stream's start, but checks whole pages of events."""
    for session in sessions:
        paged = api.send("GET", f"/sessions/{session}/events?limit=200")["data"]
        streamed: list[Json] = []
        stream: Any = api.open("GET", f"/sessions/{session}/stream")
        with stream:
            while len(streamed) < len(paged):
                line = next(stream)
                if line.startswith(b"data:"):
                    streamed.append(json.loads(line.removeprefix(b"data:")))
        assert streamed == paged, session


def main() -> int:
    with installation() as installed, tempfile.TemporaryDirectory() as scratch:
        key = installed.create_admin_key()
        # Only these fixed requests ever meet a worker.
        with (
            running_shop(AuthoringShop) as shop_url,
            installed.serve("--allow-private-network") as url,
        ):
            records = seed(Api(url, key), shop_url)

        # Generated input holds URLs. With no worker, no Run or proposal follows one.
        with installed.serve("--role", "api") as url:
            check_streams(Api(url, key), records["sessions"])
            command = [
                Path(sys.executable).with_name("schemathesis"),
                *("--config-file", HERE / "schemathesis.toml"),
                *("run", f"{url}/openapi.yaml", "--url", url, *sys.argv[1:]),
            ]
            settings = {
                "SCHEMATHESIS_HOOKS": "hooks",
                "FUZZ_URL": url,
                "FUZZ_KEY": key,
                "FUZZ_RECORDS": json.dumps(records),
            }
            environment = os.environ | settings
            return subprocess.call(
                list(map(str, command)), cwd=scratch, env=environment
            )


if __name__ == "__main__":
    sys.exit(main())
