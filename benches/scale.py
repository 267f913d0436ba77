"""Countersign at a size and at ten times that size. The larger size is a soak, topped up with copies."""

import argparse
import asyncio
import statistics
import time

import psutil
import uvloop
from copies import top_up
from cpu import family_cpu_seconds
from ours import Countersign
from rig import (
    Rig,
    closed_loop,
    mebibytes,
    print_table,
    start_rig,
    until,
)
from search import search
from system import CLIENTS

BUSY_CONNECTIONS = """SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND application_name = 'countersign' AND state <> 'idle'"""
SESSION_BYTES = """SELECT sum(octet_length(record)) FROM (SELECT unnest(records) AS record FROM events UNION ALL SELECT record FROM runs
    UNION ALL SELECT record FROM transcript_entries UNION ALL SELECT record FROM action_calls
    UNION ALL SELECT record FROM sessions) stored"""


async def set_up(rig: Rig, database: str = "bench") -> Countersign:
    system = Countersign(rig, database)
    await system.set_up()
    return system


async def rate(system: Countersign, seconds: float) -> tuple[int, float]:
    await system.rig.stub("/reset")
    runs, per_second = await closed_loop(system.run, CLIENTS, seconds)
    await system.rig.check_counts(runs)
    return runs, per_second


async def idle_cpu(system: Countersign, process: psutil.Process) -> str:
    """Of the server and its Postgres backends, as a share of one core."""
    backends = "SELECT array_agg(pid) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'countersign'"
    watched = [
        process,
        *map(psutil.Process, system.rig.query(system.database, backends)),
    ]
    before = sum(sum(each.cpu_times()[:2]) for each in watched)
    await asyncio.sleep(10)
    return f"{(sum(sum(each.cpu_times()[:2]) for each in watched) - before) / 10:.1%}"


async def beside_empty(
    large: Countersign, process: psutil.Process, label: str
) -> list[str]:
    """The two take turns, so that the machine's moods fall on both."""
    empty, rates = await set_up(large.rig, "empty"), []
    async with empty.running():
        await rate(empty, 2)
        for _ in range(5):
            rates.append([(await rate(each, 3))[1] for each in (large, empty)])
    own, other = (statistics.median(column) for column in zip(*rates, strict=True))
    memory = f"{mebibytes(process, 'VmRSS'):.0f}"
    return [
        label,
        f"{own:,.0f}",
        f"{other:,.0f}",
        f"{own / other:.0%}",
        memory,
        await idle_cpu(large, process),
    ]


async def soak(system: Countersign, process: psutil.Process, minutes: int) -> None:
    """The driver's work never changes, so its CPU time shows how fast the machine was."""
    rig, rows = system.rig, []
    for minute in range(1, minutes + 1):
        postgres, driver = family_cpu_seconds(rig.postmaster), time.process_time()
        runs, per_second = await rate(system, 60)
        postgres = family_cpu_seconds(rig.postmaster) - postgres
        driver = time.process_time() - driver
        jobs = rig.query("bench", "SELECT pg_total_relation_size('jobs')") / 2**20
        rows.append(
            [
                str(minute),
                f"{per_second:,.0f}",
                f"{1000 * postgres / runs:.2f}",
                f"{1000 * driver / runs:.2f}",
                f"{jobs:.0f}",
                f"{mebibytes(process, 'VmRSS'):.0f}",
            ]
        )
    headings = ["Minute", "Runs/s", "Postgres's CPU, ms a Run", "The driver's"]
    print_table([*headings, "Job table, MiB", "Memory, MiB"], rows)


async def growth(rig: Rig, finished: int, soak_minutes: int) -> None:
    system = await set_up(rig)
    async with system.running() as process:
        originals = [
            await system.start(deployment, "Copied") for deployment in ("free", "held")
        ]
        rows = [await beside_empty(system, process, "None")]
        for size in (finished // 10, finished):
            if size == finished:
                await soak(system, process, soak_minutes)
            for run, wanted in zip(originals, (size, size // 10), strict=True):
                await asyncio.to_thread(top_up, rig, run, wanted)
            rows.append(
                await beside_empty(system, process, f"{size // 10:,} and {size:,}")
            )
    print_table(
        [
            "Parked and finished Runs",
            "Runs/s",
            "In a new database",
            "Share",
            "Memory, MiB",
            "Idle CPU",
        ],
        rows,
    )


async def session_bytes(rig: Rig, messages: int) -> str:
    system = await set_up(rig)
    async with system.running():
        before = rig.query("bench", SESSION_BYTES)
        session = (await system.start("free", "Hello"))["session"]
        for _ in range(messages):
            message = {"session": session, "input": "Again"}
            system.check(await system.send("/v1/runs?wait=60", message))
    return f"{(rig.query('bench', SESSION_BYTES) - before) / messages:,.0f}"


async def busy_connections(rig: Rig, waiters: int) -> str:
    """With so many Runs in a model call, and so many long polls on them."""
    system = await set_up(rig)

    async def all_are_held() -> bool:
        return bool((await rig.stub("/hold"))["held"] == waiters)

    async with system.running():
        await rig.stub("/hold")
        runs = await asyncio.gather(
            *(system.start("free", "Slow", wait=0) for _ in range(waiters))
        )
        polls = asyncio.gather(
            *(
                system.send(f"/v1/runs/{run['id']}?wait=120", None, "GET")
                for run in runs
            )
        )
        await until(all_are_held, "every Run to call the model")
        samples = []
        for _ in range(50):
            await asyncio.sleep(0.1)
            samples.append(rig.query("bench", BUSY_CONNECTIONS))
        await rig.stub("/release")
        assert all(run["status"] == "completed" for run in await polls)
    return f"{statistics.median(samples):.0f}"


async def wait_behind_backlog(rig: Rig, queued: int) -> str:
    """How long one tenant's Run takes while another's are queued, and how many of those are left then."""
    system = await set_up(rig)
    system.flags = ["--concurrency", "32"]
    async with system.running():
        await rig.stub("/hold")
        await closed_loop(
            lambda: system.start("free", "Bulk", wait=0), CLIENTS, count=queued
        )
        await system.add_tenant("other")
        own = await system.start("free", "One", wait=0)
        began = time.monotonic()
        await rig.stub("/release")
        await system.send(f"/v1/runs/{own['id']}?wait=120", None, "GET")
        took = (time.monotonic() - began) * 1000
        left = rig.query("bench", "SELECT count(*) FROM jobs WHERE kind = 'run'")
    return f"{took:.0f} ms, with {left:,} left"


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--finished",
        type=int,
        default=1_000_000,
        help="Runs at the larger size; a tenth as many are parked",
    )
    parser.add_argument("--soak-minutes", type=int, default=5)
    parser.add_argument("--only-search", action="store_true")
    arguments = parser.parse_args()
    async with start_rig() as rig:
        await search(rig)
        if arguments.only_search:
            return
        rows = [
            [
                label.format(size, 10 * size),
                await measure(rig, size),
                await measure(rig, 10 * size),
            ]
            for label, measure, size in [
                (
                    "Bytes stored for each message, in a Session of {:,} and {:,}",
                    session_bytes,
                    100,
                ),
                (
                    "Busy connections, with {:,} and {:,} model calls and as many long polls",
                    busy_connections,
                    100,
                ),
                (
                    "One tenant's Run, behind another's {:,} and {:,}",
                    wait_behind_backlog,
                    1000,
                ),
            ]
        ]
        print_table(["", "At the size", "At ten times"], rows)
        await growth(rig, arguments.finished, arguments.soak_minutes)


if __name__ == "__main__":
    uvloop.run(main())
