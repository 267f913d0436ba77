"""What every measurement stands on: a Postgres, the stub, child processes and a closed loop."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil
import psycopg
from psycopg import sql
from wire import Client

Json = dict[str, Any]
HERE = Path(__file__).resolve().parent
BINARY = os.path.abspath(os.environ["COUNTERSIGN_BIN"])
PYTHON_ENV = {
    "LANGSMITH_TRACING": "false",
    "PYTHONPYCACHEPREFIX": f"{sys.prefix}/pycache",
}
TOKENS = {"MODEL_TOKEN": "stub-model-token", "ACTION_TOKEN": "stub-action-token"}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def server(
    command: list[str], port: int, env: dict[str, str]
) -> Iterator[psutil.Process]:
    """Runs a child from when it listens until the block ends. It gets no proxy, key or exporter of ours."""
    child = subprocess.Popen(
        command,
        cwd=HERE,
        env={"PATH": os.environ["PATH"], **env},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        deadline = time.monotonic() + 60
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            if child.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command} did not start")
            time.sleep(0.002)
        yield psutil.Process(child.pid)
    finally:
        child.kill()
        child.wait()


@contextmanager
def program(
    script: str, env: dict[str, str], *arguments: str
) -> Iterator[subprocess.Popen[bytes]]:
    """Runs a Python program of `peers/` until the block ends, with as bare an environment."""
    with subprocess.Popen(
        [sys.executable, f"peers/{script}", *arguments],
        cwd=HERE,
        env={"PATH": os.environ["PATH"], **PYTHON_ENV, **env},
        stdout=subprocess.PIPE,
    ) as child:
        try:
            yield child
        finally:
            child.kill()


async def answer_of(script: str, env: dict[str, str], *arguments: str) -> Any:
    """Runs a program to its end, and gives the JSON that it printed."""
    with program(script, env, *arguments) as child:
        printed, _ = await asyncio.to_thread(child.communicate)
    if child.returncode:
        raise RuntimeError(f"{script} failed")
    return json.loads(printed)


def expect(answer: object, wanted: object) -> None:
    if answer != wanted:
        raise RuntimeError(f"the answer was {answer!r}, not {wanted!r}")


async def until(holds: Callable[[], Awaitable[bool]], what: str) -> None:
    deadline = time.monotonic() + 120
    while not await holds():
        if time.monotonic() > deadline:
            raise RuntimeError(f"gave up waiting for {what}")
        await asyncio.sleep(0.02)


@dataclass
class Rig:
    postgres_port: int
    postgres_programs: Path
    stub_process: psutil.Process
    stub_http: Client

    @property
    def stub_url(self) -> str:
        return f"http://127.0.0.1:{self.stub_http.port}"

    @property
    def stub_env(self) -> dict[str, str]:
        """What a program needs to call the stub."""
        return {"STUB_URL": self.stub_url, **TOKENS}

    def url(self, database: str) -> str:
        return f"postgresql://countersign@127.0.0.1:{self.postgres_port}/{database}?sslmode=disable"

    def query(self, database: str, statement: str | sql.Composed) -> Any:
        """The first value of the first row, if there is one."""
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall()[0][0] if cursor.description else None

    @cached_property
    def postmaster(self) -> psutil.Process:
        """Found once, since the query's own backend would count as Postgres's CPU."""
        checkpointer = (
            "SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'"
        )
        return psutil.Process(
            psutil.Process(self.query("postgres", checkpointer)).ppid()
        )

    def fresh_database(self, name: str) -> str:
        for statement in ("DROP DATABASE IF EXISTS {} (FORCE)", "CREATE DATABASE {}"):
            self.query("postgres", sql.SQL(statement).format(sql.Identifier(name)))
        self.query("postgres", "CHECKPOINT")
        return self.url(name)

    async def stub(self, route: str, body: Json | None = None) -> Json:
        return dict(await self.stub_http.send("POST", route, body))

    async def check_counts(self, runs: int, webhooks: int = 0) -> Json:
        """Each Run has made one keyed tool call and two model calls, with the right credentials."""
        counts = await self.stub("/reset")
        wanted = {
            "tool_calls": runs,
            "keys": runs,
            "model_calls": 2 * runs,
            "webhooks": webhooks,
            "refused": 0,
        }
        expect({name: counts[name] for name in wanted}, wanted)
        return counts


@contextmanager
def postgres(port: int) -> Iterator[Path]:
    """Has the stock settings, with fsync and synchronous commits on. Gives its programs' folder."""
    settings = ["--set", "listen_addresses=127.0.0.1", "--set", f"port={port}"]
    command = [BINARY, "private-postgres", *settings]
    # Leaving the block closes its standard input, which stops it.
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as child:
        assert child.stdout and child.stdout.readline(), "Postgres did not start"
        yield Path(child.stdout.readline().strip(), "postgres").resolve().parent


@asynccontextmanager
async def start_rig() -> AsyncIterator[Rig]:
    port, stub_port = free_port(), free_port()
    stub_env = {"STUB_PORT": str(stub_port), **TOKENS}
    with (
        postgres(port) as programs,
        server(["node", "stub.mjs"], stub_port, stub_env) as stub,
        closing(Client(stub_port)) as stub_http,
    ):
        yield Rig(port, programs, stub, stub_http)


async def closed_loop(
    run: Callable[[], Awaitable[object]],
    clients: int,
    seconds: float = float("inf"),
    count: int = sys.maxsize,
) -> tuple[int, float]:
    """Until the time or the count is used up. Gives how many Runs there were, and their rate."""
    began, tickets, done = time.monotonic(), iter(range(count)), 0

    async def one_client() -> None:
        nonlocal done
        for _ in tickets:
            if time.monotonic() > began + seconds:
                return
            await run()
            done += 1

    # A system that hangs must not hang the benchmark.
    async with asyncio.timeout(min(seconds + 120, 3600)):
        await asyncio.gather(*(one_client() for _ in range(clients)))
    return done, done / (time.monotonic() - began)


def mebibytes(process: psutil.Process, field: str) -> float:
    """VmRSS for now, or VmHWM for the peak."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) / 1024


def print_table(headings: list[str], rows: list[list[str]]) -> None:
    for row in [headings, ["---"] * len(headings), *rows]:
        print(f"| {' | '.join(row)} |")
    print(flush=True)
