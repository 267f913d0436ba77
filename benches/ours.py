"""Countersign, in each way that it is measured."""

import asyncio
import base64
import itertools
import os
import subprocess
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import psutil
from rig import BINARY, TOKENS, Json, Rig, expect, free_port, program, until
from system import CLIENTS, REPLY, System, unique

NOTE = "action == 'send_note'"
SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}}


class Countersign(System):
    """As deployed: a bearer key, a key on every POST, a schema, a policy, prices, and credentials from the vault."""

    has_credentials = True
    # Added to the query of a request that waits for a Run's reply.
    reply_query = ""

    def __init__(self, rig: Rig, database: str = "bench") -> None:
        super().__init__(rig, database)
        self.env["COUNTERSIGN_MASTER_KEY"] = base64.b64encode(os.urandom(32)).decode()
        self.flags: list[str] = []
        # With none, one process has both roles.
        self.workers = 0
        self.key = ""

    def commands(self) -> list[tuple[list[str], int]]:
        roles = [("api" if self.workers else "all", self.port)]
        roles += [("worker", free_port()) for _ in range(self.workers)]
        serve = [
            BINARY,
            "serve",
            "--approvers",
            "keys",
            "--allow-private-network",
            *self.flags,
        ]
        return [
            ([*serve, "--role", role, "--listen", f"127.0.0.1:{port}"], port)
            for role, port in roles
        ]

    async def set_up(self) -> None:
        async with self.running():
            await self.add_tenant("bench")
            await self.first_run()

    async def create_key(self, flags: str) -> str:
        command = [BINARY, "admin", "create-key", *flags.split()]
        printed = await asyncio.to_thread(
            subprocess.check_output, command, env=self.env
        )
        return printed.decode().strip()

    def sdk_env(self, key: str) -> dict[str, str]:
        return {
            "COUNTERSIGN_URL": f"http://127.0.0.1:{self.port}",
            "COUNTERSIGN_API_KEY": key,
            **self.rig.stub_env,
        }

    async def runner_env(self, pool: str) -> dict[str, str]:
        flags = f"--tenant bench --principal service:{pool} --role runner --pool {pool}"
        return self.sdk_env(await self.create_key(flags))

    async def runners(self, pool: str) -> dict[str, str]:
        """When each Runner of the pool last asked for calls, by its name."""
        pools = (await self.send("/v1/runners", None, "GET"))["data"]
        return {
            runner["name"]: runner["seen_at"]
            for each in pools
            if each["pool"] == pool
            for runner in each["runners"]
        }

    async def await_runners(self, pool: str, count: int = 1) -> None:
        async def have_asked() -> bool:
            return len(await self.runners(pool)) >= count

        await until(have_asked, f"the Runners of `{pool}`")

    async def add_tenant(self, tenant: str) -> None:
        """Requests are then made as that tenant."""
        self.key = await self.create_key(
            f"--tenant {tenant} --principal user:bench --role admin"
        )
        self.headers = (
            f"authorization: Bearer {self.key}\r\ncountersign-version: 2026-08-27\r\n"
        )
        if self.has_credentials:
            await self.save_credential("model", TOKENS["MODEL_TOKEN"])
            await self.save_credential("notes", TOKENS["ACTION_TOKEN"])
        profile = {"models": [self.model()]}
        await self.send("/v1/model-routing-profiles/default", profile, "PUT")
        self.binding = await self.register_skill()
        agent = {"instructions": "Send notes.", "model_routing_profile_key": "default"}
        await self.send("/v1/agents", {"name": "clerk", **agent})
        await self.deploy("free", self.policy("allow"))
        await self.deploy("held", self.policy("require_approval"))

    async def save_credential(self, name: str, token: str) -> None:
        credential = {"origins": [self.rig.stub_url], "secret": {"token": token}}
        await self.send(
            f"/v1/credentials/{name}", {"kind": "token", **credential}, "PUT"
        )

    def stub_url(self, path: str) -> str:
        return f"{self.rig.stub_url}{'' if self.has_credentials else '/open'}{path}"

    def model(self) -> Json:
        model: Json = {
            "provider": "openai_chat",
            "model": "stub",
            "base_url": self.stub_url("/v1"),
        }
        if self.has_credentials:
            model |= {"credential": "model", "prices": {"input": 3, "output": 15}}
        return model

    def policy(self, decision: str) -> Json:
        when = f"{NOTE} && size(arguments.text) < 100"
        return {"rules": [{"when": when, "decision": decision}]}

    async def deploy(
        self, name: str, policy: Json, binding: Json | None = None
    ) -> None:
        deployment = {"name": name, "agent": "clerk", "policy": policy}
        await self.send("/v1/deployments", deployment)
        await self.send(
            f"/v1/deployments/{name}/bindings/notes", binding or self.binding, "PUT"
        )

    def action(self) -> Json:
        http: Json = {"method": "POST", "url": self.stub_url("/tool")}
        if self.has_credentials:
            http["auth"] = {"credential": "token"}
        return {
            "description": "Send a note.",
            "effect": "write",
            "input_schema": SCHEMA,
            "http": http,
        }

    async def add_skill(self, name: str, actions: Json) -> Json:
        """Gives a binding of all its actions."""
        skill = {"id": name, "description": "Notes.", "actions": actions}
        binding = {
            "skill": {"id": name, "source": "local", "version": 1},
            "actions": list(actions),
        }
        if self.has_credentials:
            skill["credentials"] = {"token": {"label": "The service's token"}}
            binding["credentials"] = {"token": "notes"}
        await self.send("/v1/skills", skill)
        return binding

    async def register_skill(self) -> Json:
        return await self.add_skill("notes", {"send_note": self.action()})

    async def start(self, deployment: str, name: str, wait: int = 60) -> Json:
        body = {"deployment": deployment, "input": name}
        run: Json = await self.send(f"/v1/runs?wait={wait}", body)
        return run

    def check(self, run: Json) -> None:
        expect(run.get("reply") or run, REPLY)
        expect("cost_usd" in run["usage"], self.has_credentials)

    async def run(self) -> None:
        body = {"deployment": "free", "input": unique()}
        self.check(await self.send(f"/v1/runs?wait=60{self.reply_query}", body))

    async def park(self, name: str) -> str:
        return str((await self.start("held", name))["wake"]["ids"][0])

    async def approve(self, parked: str) -> None:
        decided = await self.send(
            f"/v1/action-approvals/{parked}/decisions?wait=60{self.reply_query}",
            {"decision": "approve"},
        )
        self.check(decided["run"])


class Cheapest(Countersign):
    """With no Idempotency-Key, credentials or prices."""

    is_keyed = False
    has_credentials = False


class Full(Countersign):
    """As deployed, and with a webhook, a counter, and 20 earlier messages in a Run's Session on average."""

    has_webhook = True
    # A Run follows 0 to 20 others, each of which left a message and a reply, besides its call and result.
    RUNS_IN_A_SESSION = 21
    warm_up_runs = RUNS_IN_A_SESSION * CLIENTS

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        # Each deployment's idle Sessions, with how many more Runs they take.
        self.sessions: dict[str, deque[tuple[str, int]]] = {
            "free": deque(),
            "held": deque(),
        }
        self.parked: dict[str, tuple[str, int]] = {}
        self.opened = {name: itertools.count() for name in self.sessions}

    async def add_tenant(self, tenant: str) -> None:
        await super().add_tenant(tenant)
        webhook = {"url": f"{self.rig.stub_url}/webhook", "events": ["run.completed"]}
        await self.send("/v1/webhooks", webhook)

    def policy(self, decision: str) -> Json:
        """The driver is one principal, so all calls share one total: the hardest case."""
        counter = {
            "when": NOTE,
            "sum": "size(arguments.text)",
            "per": "principal",
            "window_seconds": 86400,
        }
        limit = {"when": f"{NOTE} && counters.sent > 1000000000000", "decision": "deny"}
        rules = super().policy(decision)["rules"]
        return {"counters": {"sent": counter}, "rules": [limit, *rules]}

    async def follow(self, deployment: str, name: str) -> tuple[Json, int]:
        """Starts a Run in an idle Session or a new one, and says how many may follow it there."""
        if self.sessions[deployment]:
            session, left = self.sessions[deployment].popleft()
            body = {"session": session, "input": name}
            return await self.send("/v1/runs?wait=60", body), left - 1
        # The first Sessions end early, so that all do not grow in step.
        share = min(next(self.opened[deployment]) / CLIENTS, 1)
        left = round(share * (self.RUNS_IN_A_SESSION - 1))
        return await self.start(deployment, name), left

    async def run(self) -> None:
        run, left = await self.follow("free", unique())
        self.check(run)
        if left:
            self.sessions["free"].append((run["session"], left))

    async def park(self, name: str) -> str:
        run, left = await self.follow("held", name)
        approval: str = run["wake"]["ids"][0]
        self.parked[approval] = run["session"], left
        return approval

    async def approve(self, parked: str) -> None:
        await super().approve(parked)
        session, left = self.parked.pop(parked)
        if left:
            self.sessions["held"].append((session, left))


class PythonRunner(Countersign):
    """As deployed, but the action is a function that the Python SDK serves from another process."""

    # A plain `wait` is answered once a call has waited a second for its Runner.
    reply_query = "&until=ended"

    async def set_up(self) -> None:
        async with super().running():
            await self.add_tenant("bench")
        async with self.running():
            await self.first_run()

    async def register_skill(self) -> Json:
        self.notes_env = await self.runner_env("notes")
        with program("sdk_runner.py", self.notes_env):
            await self.await_runners("notes")
        skill = {"id": "notes", "source": "runner:notes", "version": 1}
        return {"skill": skill, "actions": ["send_note"]}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[psutil.Process]:
        async with super().running() as process:
            with program("sdk_runner.py", self.notes_env) as runner:
                self.processes.append(psutil.Process(runner.pid))
                yield process
