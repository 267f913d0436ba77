"""Countersign beside Restate, DBOS, LangGraph and Postgres alone: one workload, one machine, one run."""

import argparse
import sys
import time
from collections import defaultdict

import postgres_alone
import uvloop
from contenders import CONTENDERS
from figures import (
    ACROSS,
    DECISION,
    HELD,
    HELD_CPU,
    MEMORY,
    PLAIN,
    PLAIN_CPU,
    START,
    STORE_MEMORY,
    Samples,
    print_figures,
    print_targets,
)
from loads import decision_ms, load, warm_up
from ours import Countersign
from rig import Rig, start_rig
from rivals import require_only_loopback
from system import CLIENTS

ALONE = "postgres"
TITLES = {name: each.title for name, each in CONTENDERS.items()} | {
    ALONE: "Postgres alone"
}


def measure_postgres(rig: Rig, seconds: float) -> dict[str, float]:
    """It has nothing to warm up, and many commits in a second."""
    return {
        PLAIN: postgres_alone.runs_per_second(rig, 4, CLIENTS, seconds / 3),
        HELD: postgres_alone.runs_per_second(rig, 5, CLIENTS, seconds / 3),
        DECISION: 1000 / postgres_alone.runs_per_second(rig, 1, 1, seconds / 3),
    }


async def measure(rig: Rig, name: str, seconds: float) -> dict[str, float]:
    """In one life of the system, so that each load also warms it for the next."""
    system = CONTENDERS[name].make(rig)
    await system.set_up()
    began = time.monotonic()
    async with system.running():
        await system.first_run()
        figures = {START: (time.monotonic() - began) * 1000}
        for run, warm_seconds, rate, parts in [
            (system.run, seconds * 2 / 3, PLAIN, PLAIN_CPU),
            (system.run_with_approval, seconds / 6, HELD, HELD_CPU),
        ]:
            await warm_up(system, run, warm_seconds)
            _, figures[rate], cpu = await load(system, run, seconds)
            figures.update(zip(parts, cpu, strict=True))
        figures[MEMORY] = system.peak_mebibytes()
        figures[STORE_MEMORY] = system.store_mebibytes()
        figures[DECISION] = await decision_ms(system, seconds / 3)
    if name == "deployed" and isinstance(system, Countersign):
        system.workers = 1
        async with system.running():
            await decision_ms(system, seconds / 6)
            figures[ACROSS] = await decision_ms(system, seconds / 3)
    return figures


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--rounds", type=int, default=3, help="each figure is the median of so many"
    )
    parser.add_argument(
        "--seconds", type=float, default=3, help="of each measured load"
    )
    parser.add_argument("--only", nargs="+", choices=TITLES, default=list(TITLES))
    arguments = parser.parse_args()
    if "restate" in arguments.only:
        require_only_loopback()
    samples: Samples = defaultdict(lambda: defaultdict(list))
    async with start_rig() as rig:
        for name in arguments.only * arguments.rounds:
            began = time.monotonic()
            if name == ALONE:
                figures = measure_postgres(rig, arguments.seconds)
            else:
                figures = await measure(rig, name, arguments.seconds)
            rates = f"{figures[PLAIN]:,.0f} and {figures[HELD]:,.0f} Runs/s"
            print(
                f"{name}: {rates}, in {time.monotonic() - began:.0f} s", file=sys.stderr
            )
            for label, value in figures.items():
                samples[label][name].append(value)
    print_figures(samples, {name: TITLES[name] for name in arguments.only})
    print_targets(samples)


if __name__ == "__main__":
    uvloop.run(main())
