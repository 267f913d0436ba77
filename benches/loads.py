"""The closed loops that are measured on a running system. Each checks the stub's counts."""

import statistics
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from cpu import Cpu
from rig import closed_loop
from system import CLIENTS, System


class Load(NamedTuple):
    runs: int
    per_second: float
    cpu_ms: Cpu


async def load(
    system: System,
    run: Callable[[], Awaitable[None]],
    seconds: float,
    clients: int = CLIENTS,
) -> Load:
    """Ends with the last webhook, so that a backlog of them hides no work."""
    before, began = system.cpu(), time.monotonic()
    runs, _ = await closed_loop(run, clients, seconds)
    webhooks = await system.await_webhooks(runs)
    took, after = time.monotonic() - began, system.cpu()
    await system.rig.check_counts(runs, webhooks=webhooks)
    return Load(runs, runs / took, after.ms_each_since(before, runs))


async def warm_up(
    system: System, run: Callable[[], Awaitable[None]], seconds: float
) -> int:
    """Gives how many Runs that took."""
    runs = 0
    while runs < system.warm_up_runs:
        runs += (await load(system, run, seconds)).runs
    return runs


async def decision_ms(system: System, seconds: float) -> float:
    """From just before the decision is sent to the stub's first sight of the call, on one clock."""
    system.decided_at_ms.clear()
    runs, _ = await closed_loop(system.run_with_approval, 1, seconds)
    webhooks = await system.await_webhooks(runs)
    counts = await system.rig.check_counts(runs, webhooks=webhooks)
    hits: dict[str, float] = counts["first_hit_ms"]
    return statistics.median(
        hits[name] - at for name, at in system.decided_at_ms.items()
    )
