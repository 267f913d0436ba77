"""CPU time, to the nanosecond. /proc counts in hundredths of a second, which is more than a step takes."""

import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import psutil


class Cpu(NamedTuple):
    system: float
    database: float
    driver_and_stub: float

    def ms_each_since(self, before: "Cpu", count: int) -> "Cpu":
        return Cpu(*(1000 * (b - a) / count for a, b in zip(before, self, strict=True)))


def cpu_seconds(processes: Iterable[psutil.Process]) -> float:
    # The id that clock_getcpuclockid(3) gives, which Python lacks.
    return sum(time.clock_gettime(~each.pid << 3 | 2) for each in processes)


def family_cpu_seconds(parent: psutil.Process) -> float:
    """With its children, alive or ended: for Postgres, the whole cluster, autovacuum included."""
    seconds = 0.0
    for each in (*parent.children(), parent):
        with suppress(OSError):
            seconds += cpu_seconds([each])
    times = parent.cpu_times()
    return seconds + times.children_user + times.children_system
