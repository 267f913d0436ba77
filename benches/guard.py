"""LangGraph killed during an approved call, with and without the adapter, and the time that a Guard adds."""

import argparse
import statistics

import uvloop
from ours import Countersign
from rig import answer_of, expect, print_table, program, start_rig, until
from system import REPLY

AGENT = "langgraph_crash.py"


async def crash(system: Countersign, is_guarded: bool) -> list[str]:
    """How often the write arrived, and what the model was told of it."""
    rig, mode = system.rig, "guarded" if is_guarded else "own"
    env = system.sdk_env(system.key) | {"DATABASE_URL": rig.fresh_database("graph")}

    async def write_has_arrived() -> bool:
        return bool((await rig.stub("/hold-tool"))["held"])

    await rig.stub("/reset")
    (held,) = (await answer_of(AGENT, env, mode, "start"))["interrupts"]
    expect((await rig.stub("/reset"))["tool_calls"], 0)
    await rig.stub("/hold-tool")
    if is_guarded:
        path = f"/v1/action-approvals/{held['countersign']['approval']}/decisions"
        await system.send(path, {"decision": "approve"})
    # Leaving the block sends SIGKILL.
    with program(AGENT, env, mode, "resume" if is_guarded else "approve"):
        await until(write_has_arrived, "the approved write")
    await rig.stub("/release")
    resumed = await answer_of(AGENT, env, mode, "resume")
    expect(resumed["reply"], REPLY)
    arrivals = (await rig.stub("/reset"))["tool_calls"]
    return [str(arrivals), " ".join(" ".join(resumed["results"]).split())]


async def crashes(system: Countersign) -> None:
    rows = [
        ["With its own interrupt (expected 2)", *await crash(system, False)],
        ["With the adapter (expected 1)", *await crash(system, True)],
    ]
    print_table(
        ["LangGraph, killed and resumed", "Writes that arrived", "The model is told"],
        rows,
    )


async def added_time(system: Countersign, calls: int) -> None:
    env = system.sdk_env(system.key)
    rows = []
    for way, times in (await answer_of("sdk_guard_cost.py", env, str(calls))).items():
        bare, guarded = map(statistics.median, times)
        rows.append([way, *(f"{ms:.2f}" for ms in (bare, guarded, guarded - bare))])
    print_table(
        ["An allowed write, median ms", "Bare", "Guarded", "Added (target under 6)"],
        rows,
    )


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=1000, help="timed, of each kind")
    parser.add_argument(
        "--lease-seconds",
        type=int,
        help="the server's, which the resumed agent waits out; its default if not given",
    )
    parser.add_argument("--only", choices=["crash", "time"])
    arguments = parser.parse_args()
    async with start_rig() as rig:
        system = Countersign(rig)
        if arguments.lease_seconds:
            system.flags = ["--lease-seconds", str(arguments.lease_seconds)]
        await system.set_up()
        async with system.running():
            if arguments.only != "time":
                await crashes(system)
            if arguments.only != "crash":
                await added_time(system, arguments.calls)


if __name__ == "__main__":
    uvloop.run(main())
