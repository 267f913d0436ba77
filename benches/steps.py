"""Kinds of step whose cost could grow with the calls before them. Each makes one `send_note` call."""

from abc import ABC, abstractmethod

from ours import NOTE, SCHEMA, Countersign
from rig import Json, expect
from system import CLIENTS, unique

# The gateway's Sessions are tainted from the start.
ALLOW = {"when": NOTE, "decision": "allow", "even_if_tainted": True}
NO_LIMIT = {"rules": [ALLOW]}


def limit(total: str) -> Json:
    """Never reached."""
    deny = {"when": f"{NOTE} && {total} > 1000000000", "decision": "deny"}
    return {"rules": [deny, ALLOW]}


def total_over(history: str) -> Json:
    earlier = (
        f"{history}.filter(c, c.action == 'send_note').map(c, c.arguments.cents).sum()"
    )
    return limit(f"arguments.cents + {earlier}")


COUNTER = limit("counters.sent") | {
    "counters": {
        "sent": {
            "when": NOTE,
            "sum": "arguments.cents",
            "per": "principal",
            "window_seconds": 30 * 86400,
        }
    }
}


class Clerk(Countersign):
    """Its notes have an amount, and one Skill's need evidence."""

    def model(self) -> Json:
        # So that no Session is summarised, which is the worst case.
        return super().model() | {"context_window": 2_000_000}

    def action(self) -> Json:
        properties = {
            "text": {"type": "string"},
            "cents": {"type": "integer", "default": 1},
        }
        return super().action() | {"input_schema": SCHEMA | {"properties": properties}}

    async def register_skill(self) -> Json:
        evidence = [{"action": "look_up", "matching": ["text"]}]
        actions = {
            "look_up": self.action() | {"effect": "read"},
            "send_note": self.action() | {"requires_evidence": evidence},
        }
        self.checked_binding = await self.add_skill("checked", actions)
        return await super().register_skill()


class Step(ABC):
    """Has a deployment of its own, and so a history of its own."""

    model_calls = 0
    calls = 1
    # How many may add to the history at once.
    clients = 1

    def __init__(self, system: Clerk, policy: Json = NO_LIMIT) -> None:
        self.system, self.policy, self.deployment = system, policy, f"d{unique()}"

    async def deploy(self) -> None:
        await self.system.deploy(self.deployment, self.policy, self.binding())

    def binding(self) -> Json:
        return self.system.binding

    async def enforce(self, is_on: bool) -> None:
        """A rule over past calls is off while they are made, which would otherwise take quadratic time."""
        if "counters" in self.policy or self.policy is NO_LIMIT:
            return
        path = f"/v1/deployments/{self.deployment}"
        version = (await self.system.send(path, None, "GET"))["version"]
        change = {
            "policy": self.policy if is_on else NO_LIMIT,
            "expected_version": version,
        }
        await self.system.send(path, change, "PUT")

    @abstractmethod
    async def take(self) -> None: ...


class Message(Step):
    """An Agent's Run, in one Session."""

    model_calls = 2
    session = ""

    async def take(self) -> None:
        place = (
            {"session": self.session}
            if self.session
            else {"deployment": self.deployment}
        )
        run = await self.system.send("/v1/runs?wait=60", {**place, "input": unique()})
        self.system.check(run)
        self.session = run["session"]


class NewSession(Step):
    """An Agent's Run, in a Session of its own."""

    model_calls = 2
    clients = CLIENTS

    async def take(self) -> None:
        self.system.check(await self.system.start(self.deployment, unique()))


class Direct(Step):
    """An outside agent's call, in one conversation."""

    async def call(self, action: str, text: str) -> None:
        call = {"binding": "notes", "action": action, "arguments": {"text": text}}
        body = {"deployment": self.deployment, "conversation": "one", "calls": [call]}
        run = await self.system.send("/v1/runs?wait=60", body)
        expect(run["status"], "completed")

    async def take(self) -> None:
        await self.call("send_note", unique())


class DirectWithEvidence(Direct):
    """A read, and then the write that needs it."""

    calls = 2

    def binding(self) -> Json:
        return self.system.checked_binding

    async def take(self) -> None:
        text = unique()
        await self.call("look_up", text)
        await self.call("send_note", text)


class GatewayWithEvidence(DirectWithEvidence):
    async def call(self, action: str, text: str) -> None:
        params = {"name": f"notes__{action}", "arguments": {"text": text}}
        answer = await self.system.send(
            f"/v1/deployments/{self.deployment}/mcp",
            {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params},
            headers="countersign-conversation: one\r\naccept: application/json, text/event-stream\r\n",
        )
        expect(answer["result"].get("structuredContent") or answer, {"sent": True})
