"""The face of a system under test. A Run is a model call, a tool call and a model call."""

import os
import random
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from typing import Any

import psutil
from cpu import Cpu, cpu_seconds, family_cpu_seconds
from rig import Rig, free_port, mebibytes, server, until
from wire import Client

CLIENTS = 32
REPLY = "Note sent."


def unique() -> str:
    return f"{random.getrandbits(128):032x}"


class System(ABC):
    processes: list[psutil.Process]
    is_keyed = True
    has_webhook = False
    # Before which a load is not yet steady.
    warm_up_runs = 1

    def __init__(self, rig: Rig, database: str = "bench") -> None:
        self.rig, self.database, self.port = rig, database, free_port()
        self.env = {"DATABASE_URL": rig.fresh_database(database)}
        self.http = Client(self.port)
        self.headers = ""
        self.decided_at_ms: dict[str, float] = {}

    @abstractmethod
    def commands(self) -> list[tuple[list[str], int]]:
        """Each process, and the port that it listens on."""

    @abstractmethod
    async def run(self) -> None: ...

    @abstractmethod
    async def park(self, name: str) -> str:
        """Gives what `approve` takes."""

    @abstractmethod
    async def approve(self, parked: str) -> None: ...

    async def first_run(self) -> None:
        """Leaves the stub's counts at zero."""
        await self.rig.stub("/reset")
        await self.run()
        await self.rig.check_counts(1, webhooks=await self.await_webhooks(1))

    async def set_up(self) -> None:
        """Keeps migrations and definitions out of every measurement."""
        async with self.running():
            await self.first_run()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[psutil.Process]:
        with ExitStack() as stack, closing(self.http):
            self.processes = [
                stack.enter_context(server(*each, self.env)) for each in self.commands()
            ]
            yield self.processes[0]

    def store(self) -> psutil.Process:
        """The process that keeps its data, or the parent of those that do."""
        return self.rig.postmaster

    def cpu(self) -> Cpu:
        return Cpu(
            cpu_seconds(self.processes),
            family_cpu_seconds(self.store()),
            cpu_seconds([psutil.Process(os.getpid()), self.rig.stub_process]),
        )

    def peak_mebibytes(self) -> float:
        return sum(mebibytes(process, "VmHWM") for process in self.processes)

    def store_mebibytes(self) -> float:
        """For now, with pages that its processes share counted once."""
        total = 0
        for each in (self.store(), *self.store().children()):
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                total += each.memory_full_info().pss
        return total / 2**20

    async def send(
        self, path: str, body: object, method: str = "POST", headers: str = ""
    ) -> Any:
        headers += self.headers
        if self.is_keyed and method == "POST":
            headers += f"idempotency-key: {unique()}\r\n"
        return await self.http.send(method, path, body, headers)

    async def await_webhooks(self, runs: int) -> int:
        """Gives how many were due since the stub's counts were last reset."""

        async def have_come() -> bool:
            return bool((await self.rig.stub("/counts"))["webhooks"] >= runs)

        if not self.has_webhook:
            return 0
        await until(have_come, "the webhooks")
        return runs

    async def run_with_approval(self) -> None:
        name = unique()
        parked = await self.park(name)
        self.decided_at_ms[name] = time.monotonic() * 1000
        await self.approve(parked)
