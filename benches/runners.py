"""How soon a ready call reaches an idle Runner, and the CPU that idle Runners cost."""

import argparse
import asyncio
import statistics
import time

import psutil
import uvloop
from countersign._ask import IDLE_WAIT_SECONDS, WAIT_SECONDS
from cpu import family_cpu_seconds
from ours import Countersign
from rig import Rig, expect, print_table, program, start_rig

KINDS = {"read": "A read", "keyed": "A keyed write", "unkeyed": "An unkeyed write"}
# Keeps the driver's requests out of the time that is measured, and lets the Runner wait again.
QUIET_SECONDS = 0.02


async def bind_clock(system: Countersign) -> None:
    policy = {"rules": [{"when": "true", "decision": "allow"}]}
    await system.send("/v1/deployments", {"name": "clock", "policy": policy})
    skill = {"id": "clock", "source": "runner:clock", "version": 1}
    binding = {"skill": skill, "actions": list(KINDS)}
    await system.send("/v1/deployments/clock/bindings/clock", binding, "PUT")


async def pickup_ms(system: Countersign, action: str) -> tuple[float, float]:
    """To the function's first line, from the request's sending and from its answer.

    The call becomes ready in a commit between those two.
    """
    call = {"binding": "clock", "action": action, "arguments": {}}
    body = {"deployment": "clock", "calls": [call]}
    await asyncio.sleep(QUIET_SECONDS)
    sent = time.monotonic()
    run = await system.send("/v1/runs", body)
    answered = time.monotonic()
    expect((run.get("wake") or {}).get("condition"), "runner")
    await asyncio.sleep(QUIET_SECONDS)
    await system.send(f"/v1/runs/{run['id']}?wait=60&until=ended", None, "GET")
    calls = await system.send(f"/v1/action-calls?run={run['id']}", None, "GET")
    expect([each["status"] for each in calls["data"]], ["succeeded"])
    entered = calls["data"][0]["output"]
    return (entered - sent) * 1000, (entered - answered) * 1000


async def pickup(rig: Rig, calls: int) -> None:
    system = Countersign(rig)
    await system.set_up()
    samples: dict[str, list[tuple[float, float]]] = {kind: [] for kind in KINDS}
    warm_up = max(calls // 10, 1)
    async with system.running():
        with program("sdk_clock.py", await system.runner_env("clock")):
            await system.await_runners("clock")
            await bind_clock(system)
            for kind in [*KINDS] * (warm_up + calls):
                samples[kind].append(await pickup_ms(system, kind))
    rows = [
        [
            label,
            *(
                f"{statistics.median(column):.2f}"
                for column in zip(*samples[kind][warm_up:], strict=True)
            ),
        ]
        for kind, label in KINDS.items()
    ]
    headings = ["From the request that makes it ready", "From that request's answer"]
    print_table(["To an idle Runner's function, median ms (target 5)", *headings], rows)


async def cpu_row(
    system: Countersign, server: psutil.Process, seconds: float
) -> list[str]:
    def used() -> tuple[float, float, float]:
        postgres = family_cpu_seconds(system.rig.postmaster)
        return time.monotonic(), sum(server.cpu_times()[:2]), postgres

    asked_before, before = await system.runners("idle"), used()
    await asyncio.sleep(seconds)
    took, own, postgres = (b - a for a, b in zip(before, used(), strict=True))
    asked = await system.runners("idle")
    expect(len(asked), len(asked_before))
    return [
        f"{len(asked):,}",
        f"{len(asked.items() - asked_before.items()):,} in {took:.0f} s",
        *(f"{share / took:.1%}" for share in (own, postgres, own + postgres)),
    ]


async def idle_cost(rig: Rig, runners: int, seconds: float) -> None:
    system = Countersign(rig)
    await system.set_up()
    async with system.running() as server:
        env = await system.runner_env("idle")
        rows = [await cpu_row(system, server, seconds / 5)]
        # Runners that asked in step would share their wake-ups, and look cheaper.
        spread = min(seconds, IDLE_WAIT_SECONDS)
        with program("sdk_idlers.py", env, str(runners), str(spread)):
            # The last to start has its first, short wait too.
            await asyncio.sleep(spread + min(seconds, WAIT_SECONDS))
            await system.await_runners("idle", runners)
            rows.append(await cpu_row(system, server, seconds))
    headings = ["Idle Runners", "That asked again", "The server", "Postgres"]
    print_table([*headings, "Both, of one core (target under 5%)"], rows)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=150, help="timed, of each kind")
    parser.add_argument("--runners", type=int, default=1000, help="at most 2,000")
    parser.add_argument(
        "--seconds",
        type=float,
        default=IDLE_WAIT_SECONDS,
        help=f"of measured idling; under {IDLE_WAIT_SECONDS}, the SDK's wait, is only a trial",
    )
    parser.add_argument("--only", choices=["pickup", "idle"])
    arguments = parser.parse_args()
    async with start_rig() as rig:
        if arguments.only != "idle":
            await pickup(rig, arguments.calls)
        if arguments.only != "pickup":
            await idle_cost(rig, arguments.runners, arguments.seconds)


if __name__ == "__main__":
    uvloop.run(main())
