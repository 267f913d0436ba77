"""Seeds a database, then runs schemathesis on a server that can reach nothing but loopback."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import shop
from fixture import Api, Json, installation, running_shop, set_up_refunds
from registry import Registry

HERE = Path(__file__).resolve().parent
DRAFT = {
    "name": "refunds",
    "description": "Use when a customer asks for a refund.",
    "instructions": "Read the order, then refund it.",
    "task": "Refund order 8",
    "rubric": "The order is refunded.",
}
DISCOVER: dict[str, Json] = {"skills__discover": {"query": "payments"}}
# The next Turn's calls, which leave a chart, a task, a schedule and a card of each kind.
WORK: dict[str, Json] = {
    "skills__request_setup": {
        "skill_id": "payments",
        "source": "local",
        "reason": "To refund.",
    },
    "skills__request_credential": {"kind": "payment_card", "reason": "To pay."},
    "chart__draw": {"title": "Sales", "data": [[1, 2]], "x": "0", "y": ["1"]},
    "work__schedule": {"instructions": "Remind me.", "in_seconds": 86400},
    "work__start_task": {"instructions": "Look into it."},
}


class AuthoringShop(shop.Shop):
    """Also answers as the author of a Skill, and as an Agent that makes the calls in `WORK`."""

    def do_POST(self) -> None:
        scripts = {"/author": {"submit_skill": DRAFT}, "/work": WORK}
        script = scripts.get(self.path.removesuffix("/chat/completions"))
        if script is None:
            return super().do_POST()
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if script is WORK and request["messages"][-1]["role"] == "user":
            script = DISCOVER
        calls = [
            {
                "id": name,
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(given)},
            }
            for name, given in script.items()
        ]
        message = {"role": "assistant", "content": None, "tool_calls": calls}
        self.answer(200, {"choices": [{"message": message}]})


def seed_work(api: Api, shop_url: str) -> None:
    model = {"provider": "openai_chat", "model": "w", "base_url": f"{shop_url}/work"}
    api.send("PUT", "/model-routing-profiles/work", {"models": [model]})
    profile = {"model_routing_profile_key": "work"}
    api.send("POST", "/agents", {"name": "lead", "instructions": "Work."} | profile)
    members = [{"agent": "lead", "role": "Leads"}]
    api.send("POST", "/teams", {"name": "crew", "lead": "lead", "members": members})
    api.send("POST", "/deployments", {"name": "crew", "team": "crew"})
    for name in ("chart", "skills", "work"):
        skill = {"id": name, "source": "builtin", "version": 1}
        actions = [
            tool.split("__")[1] for tool in DISCOVER | WORK if tool.startswith(name)
        ]
        api.send(
            "PUT",
            f"/deployments/crew/bindings/{name}",
            {"skill": skill, "actions": actions},
        )
    api.send("POST", "/runs?wait=60", {"deployment": "crew", "input": "Work."})
    api.send("POST", "/agent-drafts?wait=60", {"prompt": "Refund orders."} | profile)


def seed_outreach(api: Api, shop_url: str) -> dict[str, list[str]]:
    outreach = {
        "enabled": True,
        "recipient_domains": ["127.0.0.1"],
        "daily_cap": 10,
        "disclosure": "Sent by a test.",
    }
    policy = {"allowed": [{"host": "127.0.0.1"}], "outreach": outreach}
    api.send("PUT", "/source-policy", policy)
    skill = {"id": "outreach", "source": "bundled", "version": 1}
    binding = {"skill": skill, "actions": ["deliver"]}
    api.send("PUT", "/deployments/crew/bindings/outreach", binding)
    api.send("POST", "/projects", {"name": "launch", "deployment": "crew"})
    monitor = api.send("POST", "/projects/launch/monitors", {"url": shop_url})
    opening = {"project": "launch", "recipient": shop_url, "subject": "Hello"}
    thread = api.send("POST", "/outreach-threads", opening)["id"]
    messages = f"/outreach-threads/{thread}/messages"
    drafts = [api.send("POST", messages, {"body": "Hello"})["id"] for _ in range(3)]
    held = api.send("POST", f"{messages}/{drafts[0]}/deliver?wait=60", {})
    assert held["run"]["status"] == "waiting", held
    return {
        "projects": ["launch"],
        "source-monitors": [monitor["id"]],
        "outreach-threads": [thread],
        "messages": drafts,
    }


def seed_claims(api: Api) -> dict[str, list[str]]:
    """Leaves claims that are open, and calls whose outcome is unknown."""
    action = {"description": "Work.", "effect": "write", "runner": {"pool": "desk"}}
    manifest = {"id": "desk", "description": "A desk.", "actions": {"work": action}}
    api.send("POST", "/skills", manifest)
    policy = {"rules": [{"when": "true", "decision": "allow"}]}
    api.send("POST", "/deployments", {"name": "desk", "policy": policy})
    skill = {"id": "desk", "source": "local", "version": 1}
    binding = {"skill": skill, "actions": ["work"]}
    api.send("PUT", "/deployments/desk/bindings/desk", binding)
    calls = [{"binding": "desk", "action": "work", "arguments": {}}]
    run = {"deployment": "desk", "executor": "caller", "calls": calls}
    claims = [
        api.send("POST", f"/runs?claim=check&claim_key={key}", run)["claims"][0]
        for key in range(6)
    ]
    for claim in claims[:3]:
        api.send("POST", f"/claims/{claim['id']}/result", {"error": {"message": "?"}})
    return {
        "claims": [claim["id"] for claim in claims],
        "unsettled": [claim["action_call"] for claim in claims[:3]],
    }


def seed_standing(api: Api) -> dict[str, list[str]]:
    rule = {"when": "true", "decision": "require_approval", "allow_standing": True}
    policy = {"rules": [rule], "counters": {"made": {}}}
    api.send("POST", "/deployments", {"name": "standing", "policy": policy})
    skill = {"id": "desk", "source": "local", "version": 1}
    binding = {"skill": skill, "actions": ["work"]}
    api.send("PUT", "/deployments/standing/bindings/desk", binding)
    calls = [{"binding": "desk", "action": "work", "arguments": {}}]
    request = {"deployment": "standing", "executor": "caller", "calls": calls}
    run = api.send("POST", "/runs?claim=check&claim_key=standing", request)
    decision = {"decision": "approve", "standing": {"scope": "session"}}
    path = f"/action-approvals/{run['wake']['ids'][0]}/decisions"
    given = api.send("POST", path, decision)["standing_approval"]
    return {"standing-approvals": [given["id"]]}


def seed_starters(api: Api) -> None:
    for name in ("first", "second"):
        work = {"deployment": "support-prod", "name": name, "instructions": "Work."}
        api.send("POST", "/schedules", work | {"in_seconds": 86400})
        api.send("POST", "/triggers", work)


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

    for name in ("refund", "spare"):
        case = {"session": run["session"]}
        api.send("PUT", f"/deployments/support-prod/cases/{name}", case)
    api.send("POST", "/evaluations?wait=60", {"deployment": "support-prod"})

    seed_work(api, shop_url)
    seed_starters(api)
    for slug in ("tides", "spare"):
        api.send("POST", f"/clawhub/catalog/{slug}/install", {})

    for _ in range(2):
        webhook = api.send("POST", "/webhooks", {"url": shop_url})
        api.send("POST", f"/webhooks/{webhook['id']}/test", {})

    def ids(path: str) -> list[str]:
        return [record["id"] for record in api.send("GET", path)["data"]]

    listed = ("runs", "sessions", "action-approvals", "action-calls", "skill-proposals")
    work = (
        "artifacts",
        "teams",
        "tasks",
        "schedules",
        "triggers",
        "credential-requests",
        "setup-requests",
        "agent-drafts",
        "evaluations",
        "webhooks",
        "webhook-deliveries",
    )
    return {kind: ids(f"/{kind}") for kind in listed + work} | {
        **seed_outreach(api, shop_url),
        **seed_claims(api),
        **seed_standing(api),
        "keys": ids("/keys?principal=user:spare") + ids("/keys?principal=user:team"),
        "own-key": ids("/keys?principal=user:check"),
        "skills": ["payments"],
        "principals": ["customer:42"],
        "catalog": ["tides"],
        "installed": ["tides"],
        "skill-sources": ["team"],
        # By id, since generated requests rename them.
        "agents": ids("/agents"),
        "deployments": ids("/deployments?name=support-prod"),
        "versions": ["1"],
        "bindings": ["payments"],
        "cases": ["refund"],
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
    with (
        installation() as installed,
        tempfile.TemporaryDirectory() as scratch,
        running_shop(Registry) as registry_url,
    ):
        installed.environment["CLAWHUB_REGISTRY"] = registry_url
        installed.environment["COUNTERSIGN_CLAWHUB_MUTATIONS"] = "true"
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
