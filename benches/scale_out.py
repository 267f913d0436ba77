"""One API process, and more and more workers with bounded slots, against a slow model."""

import argparse
import asyncio
import time

import uvloop
from loads import Load
from ours import Countersign
from rig import Rig, print_table, start_rig

# Enough clients for each slot that no worker waits for work.
CLIENTS_FOR_A_SLOT = 1.25


async def measure(
    rig: Rig, workers: int, slots: int, model_seconds: float, waves: int
) -> Load:
    """Counts whole waves of Runs in the middle of a load, leaving out its rise and its fall."""
    system, run_seconds = Countersign(rig), 2 * model_seconds
    await rig.stub("/slow", {"ms": 0})
    await system.set_up()
    await rig.stub("/slow", {"ms": model_seconds * 1000})
    system.workers, system.flags = workers, ["--concurrency", str(slots)]
    clients, done, is_over = round(CLIENTS_FOR_A_SLOT * slots * workers), 0, False

    async def client(number: int) -> None:
        nonlocal done
        # Spread out, so that Runs end evenly.
        await asyncio.sleep(CLIENTS_FOR_A_SLOT * run_seconds * number / clients)
        while not is_over:
            await system.run()
            done += 1

    async with system.running(), asyncio.TaskGroup() as group:
        for number in range(clients):
            group.create_task(client(number))
        await asyncio.sleep(2 * run_seconds)
        earlier, before, began = done, system.cpu(), time.monotonic()
        await asyncio.sleep(waves * run_seconds)
        runs, after, took = done - earlier, system.cpu(), time.monotonic() - began
        is_over = True
    await rig.check_counts(done)
    return Load(runs, runs / took, after.ms_each_since(before, runs))


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", nargs="+", type=int, default=[1, 2, 4])
    parser.add_argument("--concurrency", type=int, default=128, help="of each worker")
    parser.add_argument(
        "--model-seconds", type=float, default=2, help="a Run calls it twice"
    )
    parser.add_argument(
        "--waves", type=int, default=3, help="the measured time, in lengths of a Run"
    )
    arguments = parser.parse_args()
    async with start_rig() as rig:
        loads = [
            await measure(
                rig,
                workers,
                arguments.concurrency,
                arguments.model_seconds,
                arguments.waves,
            )
            for workers in arguments.workers
        ]
    print_table(
        [
            f"Workers, with {arguments.concurrency} slots each",
            "Runs/s",
            "To the first row",
            "The servers' CPU, ms a Run",
            "Postgres's",
            "Runs/s for a core of Postgres, by that",
        ],
        [
            [
                str(workers),
                f"{rate:,.1f}",
                f"{rate / loads[0].per_second:.2f} ×",
                f"{cpu.system:.2f}",
                f"{cpu.database:.2f}",
                f"{1000 / cpu.database:,.0f}",
            ]
            for workers, (_, rate, cpu) in zip(arguments.workers, loads, strict=True)
        ],
    )


if __name__ == "__main__":
    uvloop.run(main())
