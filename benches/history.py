"""What a step costs after few earlier calls, and after many."""

import argparse
import statistics
import time
from typing import NamedTuple

import uvloop
from rig import Json, Rig, closed_loop, expect, print_table, start_rig
from steps import (
    COUNTER,
    NO_LIMIT,
    Clerk,
    Direct,
    DirectWithEvidence,
    GatewayWithEvidence,
    Message,
    NewSession,
    Step,
    total_over,
)

SIZES = [10, 100, 1000]
# Policy denies everything past 5,000.
PRINCIPAL_SIZES = [*SIZES, 4900]
# The most that CPU may grow by, from the first size to the last, and be called flat.
FLAT = 1.25


class Case(NamedTuple):
    title: str
    kind: type[Step]
    policy: Json = NO_LIMIT
    sizes: list[int] = SIZES


CASES = {
    "runs": Case("An Agent's Run, in one Session", Message),
    "direct": Case("An outside agent's call, in one conversation", Direct),
    "calls": Case("The same, under a total over `calls`", Direct, total_over("calls")),
    "counter": Case("The same, under that limit as a counter", Direct, COUNTER),
    "principal-calls": Case(
        "A Run in a new Session, under a total over `principal_calls`",
        NewSession,
        total_over("principal_calls"),
        PRINCIPAL_SIZES,
    ),
    "principal-counter": Case(
        "A Run in a new Session, under that limit as a counter",
        NewSession,
        COUNTER,
        PRINCIPAL_SIZES,
    ),
    "evidence": Case(
        "An outside agent's read, and a write that needs it as evidence",
        DirectWithEvidence,
    ),
    "gateway": Case("The same two, through the gateway", GatewayWithEvidence),
}


class Cost(NamedTuple):
    median_ms: float
    server_ms: float
    postgres_ms: float
    model_kibibytes: float


async def cost(step: Step, count: int) -> Cost:
    system, times = step.system, []
    await system.rig.stub("/reset")
    before = system.cpu()
    for _ in range(count):
        began = time.monotonic()
        await step.take()
        times.append((time.monotonic() - began) * 1000)
    cpu = system.cpu().ms_each_since(before, count)
    counts = await system.rig.stub("/reset")
    expect(
        (counts["tool_calls"], counts["model_calls"], counts["refused"]),
        (count * step.calls, count * step.model_calls, 0),
    )
    return Cost(
        statistics.median(times),
        cpu.system,
        cpu.database,
        counts["model_bytes"] / count / 1024,
    )


async def costs(rig: Rig, case: Case, sizes: list[int], count: int) -> list[Cost]:
    system, found = Clerk(rig), []
    await system.set_up()
    async with system.running():
        warming, step = (case.kind(system, case.policy) for _ in range(2))
        await warming.deploy()
        # Long enough for each of the pool's connections to prepare its statements.
        await cost(warming, 5 * count)
        await step.deploy()
        taken = 0
        for size in sizes:
            missing = max(size // step.calls - taken - 1, 0)
            await step.enforce(False)
            await closed_loop(step.take, step.clients, count=missing)
            await step.enforce(True)
            # The first step under a policy compiles it.
            await step.take()
            found.append(await cost(step, count))
            taken += missing + 1 + count
    return found


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument(
        "--sizes",
        nargs="+",
        type=int,
        help="of earlier calls, in place of each case's own",
    )
    parser.add_argument(
        "--steps", type=int, default=20, help="timed, from each size on"
    )
    arguments = parser.parse_args()
    growths = []
    async with start_rig() as rig:
        for case in (CASES[name] for name in arguments.only):
            sizes = arguments.sizes or case.sizes
            found = await costs(rig, case, sizes, arguments.steps)
            labels = [
                "Median ms",
                "The server's CPU, ms",
                "Postgres's CPU, ms",
                "Sent to the model, KiB",
            ]
            print_table(
                [case.title, *(f"After {size:,} calls" for size in sizes)],
                [
                    [label, *(f"{value:,.2f}" for value in values)]
                    for label, *values in zip(labels, *found, strict=True)
                    if any(values)
                ],
            )
            first, last = (
                each.server_ms + each.postgres_ms for each in (found[0], found[-1])
            )
            verdict = "met" if last / first <= FLAT else "missed"
            growths.append(
                [
                    case.title,
                    f"{sizes[0]:,} to {sizes[-1]:,}",
                    verdict,
                    f"{last / first:.2f}",
                ]
            )
    print_table(
        [f"Target: flat, with CPU within {FLAT} ×", "Earlier calls", "", "Ratio"],
        growths,
    )


if __name__ == "__main__":
    uvloop.run(main())
