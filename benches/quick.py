"""A few seconds of chosen systems under chosen loads, for tuning and for attaching a profiler."""

import argparse

import uvloop
from contenders import CONTENDERS
from loads import decision_ms, load, warm_up
from ours import Countersign
from rig import Rig, start_rig
from system import CLIENTS, System
from writes import print_writes, writes

LOADS = ("plain", "approval", "decision", "across")


def announce(system: System, label: str) -> None:
    pids = ",".join(str(process.pid) for process in system.processes)
    print(
        f"{label}: measuring; server={pids} database={system.store().pid}", flush=True
    )


async def throughput(
    system: System, label: str, with_approval: bool, arguments: argparse.Namespace
) -> None:
    run = system.run_with_approval if with_approval else system.run
    before = await writes(system.rig)
    async with system.running():
        earlier = await warm_up(system, run, arguments.warm_up)
        announce(system, label)
        runs, per_second, cpu = await load(
            system, run, arguments.seconds, arguments.clients
        )
        print(
            f"{label}: {per_second:,.0f} Runs/s; CPU ms a Run: system {cpu.system:.2f},",
            f"database {cpu.database:.2f}, driver and stub {cpu.driver_and_stub:.2f};",
            f"peak {system.peak_mebibytes():.0f} MiB",
        )
    print_writes(before, await writes(system.rig), earlier + runs)


async def decision(system: System, label: str, arguments: argparse.Namespace) -> None:
    async with system.running():
        await decision_ms(system, arguments.warm_up)
        announce(system, label)
        median = await decision_ms(system, arguments.seconds)
    print(f"{label}: {median:.2f} ms from a decision to its action\n")


async def measure(
    rig: Rig, name: str, kind: str, arguments: argparse.Namespace
) -> None:
    system, label = CONTENDERS[name].make(rig), f"{name} {kind}"
    await system.set_up()
    if kind == "across" and isinstance(system, Countersign):
        system.workers = 1
    if kind in ("plain", "approval"):
        await throughput(system, label, kind == "approval", arguments)
    else:
        await decision(system, label, arguments)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=["deployed"])
    parser.add_argument(
        "--load",
        nargs="+",
        choices=LOADS,
        default=["plain"],
        help="`across` is a decision that goes from an API process to a worker",
    )
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--warm-up", type=float, default=1, metavar="SECONDS")
    parser.add_argument("--clients", type=int, default=CLIENTS)
    arguments = parser.parse_args()
    async with start_rig() as rig:
        for name in arguments.only:
            for kind in arguments.load:
                await measure(rig, name, kind, arguments)


if __name__ == "__main__":
    uvloop.run(main())
