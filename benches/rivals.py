"""The systems that Countersign is compared with. Their programs are in `peers/`."""

import platform
import socket
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

import psutil
from rig import HERE, PYTHON_ENV, Rig, expect, free_port, server, until
from system import REPLY, System, unique
from wire import Client, Refused

PENDING = "pending"


class Library(System):
    """One process on Postgres, behind the HTTP face of `peer_common.py`."""

    def __init__(self, rig: Rig, script: str) -> None:
        super().__init__(rig)
        interpreter = sys.executable if script.endswith(".py") else "node"
        self.command = [interpreter, f"peers/{script}"]
        self.env |= PYTHON_ENV | rig.stub_env
        self.env |= {"PEER_PORT": str(self.port), "NODE_ENV": "production"}

    def commands(self) -> list[tuple[list[str], int]]:
        return [(self.command, self.port)]

    async def run(self) -> None:
        expect(await self.send("/start", {"id": unique(), "approval": False}), REPLY)

    async def park(self, name: str) -> str:
        expect(await self.send("/start", {"id": name, "approval": True}), PENDING)
        return name

    async def approve(self, parked: str) -> None:
        expect(await self.send("/decide", {"id": parked}), REPLY)


def require_only_loopback() -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit(
            "Restate asks GitHub for its latest release even with telemetry off, so it runs only "
            "in a network namespace that has just loopback. `benches/run` makes one with `unshare`."
        )


class Restate(System):
    """The Node.js service counts as the system, and Restate's server as its database."""

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        # Beside Postgres's data, so that both wait for the same disk.
        self.data = tempfile.TemporaryDirectory(prefix="restate-")
        self.service_port, self.admin_port, self.node_port = (
            free_port() for _ in range(3)
        )
        self.env = rig.stub_env | {
            "PEER_PORT": str(self.service_port),
            "NODE_ENV": "production",
            "RESTATE_LOGGING": "ERROR",
        }
        self.is_registered = False

    def commands(self) -> list[tuple[list[str], int]]:
        return [(["node", "peers/peer_restate.mjs"], self.service_port)]

    def server_command(self) -> list[str]:
        """Durability is the default: its log is synced to disk before a step is acknowledged."""
        require_only_loopback()
        arch = "arm64" if platform.machine() == "aarch64" else "x64"
        package = f"restate/node_modules/@restatedev/restate-server-linux-{arch}"
        return [
            str(HERE / package / "bin/restate-server"),
            *("--base-dir", self.data.name, "--listen-mode", "tcp"),
            *("--bind-ip", "127.0.0.1", "--advertised-host", "127.0.0.1"),
            *("--bind-port", str(self.node_port), "--log-filter", "error"),
            # The default of 24 is for larger machines, and makes its batches smaller.
            *("--default-num-partitions", str(psutil.cpu_count())),
        ]

    @asynccontextmanager
    async def running(self) -> AsyncIterator[psutil.Process]:
        env = {
            "RESTATE_DISABLE_TELEMETRY": "true",
            "RESTATE_DISABLE_PROMETHEUS": "true",
            "RESTATE_INGRESS__BIND_ADDRESS": f"127.0.0.1:{self.port}",
            "RESTATE_ADMIN__BIND_ADDRESS": f"127.0.0.1:{self.admin_port}",
        }
        async with super().running() as service:
            with server(self.server_command(), self.port, env) as self.server:
                await until(self.is_ready, "Restate")
                yield service

    async def is_ready(self) -> bool:
        """It listens before it can serve."""
        try:
            if not self.is_registered:
                with closing(Client(self.admin_port)) as admin:
                    service = {"uri": f"http://127.0.0.1:{self.service_port}"}
                    await admin.send("POST", "/deployments", service)
                self.is_registered = True
            health = await self.send("/restate/health", None, "GET")
        except (Refused, ConnectionError):
            return False
        return bool(health["services"])

    def store(self) -> psutil.Process:
        return self.server

    async def run(self) -> None:
        expect(await self.send("/free/run", unique()), REPLY)

    async def park(self, name: str) -> str:
        expect(await self.send(f"/held/{name}/start", name), PENDING)
        return name

    async def approve(self, parked: str) -> None:
        expect(await self.send(f"/held/{parked}/decide", True), REPLY)
