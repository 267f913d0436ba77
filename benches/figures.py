"""The figures of a comparison, and how they are shown."""

import statistics

from rig import print_table

PLAIN = "Runs/s with one action, 32 clients"
HELD = "Runs/s with an approval, 32 clients"
DECISION = "Decision to action sent, median ms, 1 client"
ACROSS = "The same, from an API process to a worker"
START = "Start to first finished Run, ms"
MEMORY = "Peak memory, without the database, MiB"
STORE_MEMORY = "The database's memory after the loads, MiB"
PARTS = ("the system", "its database", "the driver and the stub")
PLAIN_CPU = [f"CPU, ms a Run with one action: {part}" for part in PARTS]
HELD_CPU = [f"CPU, ms a Run with an approval: {part}" for part in PARTS]

# By figure and then by system, a value for each round.
Samples = dict[str, dict[str, list[float]]]

# What is compared, in which figure, which system with which, and the ratio to reach.
RATES = [
    (f"{factor} × {title}, {load}", figure, "deployed", other, factor)
    for title, other, factor in [
        ("DBOS TypeScript", "dbos-ts", 6),
        ("Restate", "restate", 2),
        ("the cheapest path", "cheapest", 0.9),
    ]
    for load, figure in [("with one action", PLAIN), ("with an approval", HELD)]
] + [("With a Python Runner, 2 × DBOS Python", PLAIN, "runner", "dbos-py", 2)]
MEMORY_TARGET = 50


def shown(values: list[float]) -> str:
    if not values:
        return ""
    median = statistics.median(values)
    return f"{median:,.{0 if median > 20 else 2}f}"


def print_figures(samples: Samples, titles: dict[str, str]) -> None:
    for labels in (
        [PLAIN, HELD, DECISION, ACROSS, START, MEMORY, STORE_MEMORY],
        [*PLAIN_CPU, *HELD_CPU],
    ):
        rows = [
            [label, *(shown(samples[label][name]) for name in titles)]
            for label in labels
        ]
        print_table(["", *titles.values()], rows)


def ratio(own: list[float], other: list[float]) -> tuple[float, str]:
    """Of the medians, and by round."""
    rounds = ", ".join(f"{a / b:.2f}" for a, b in zip(own, other, strict=True))
    return statistics.median(own) / statistics.median(other), rounds


def print_targets(samples: Samples) -> None:
    """Those whose systems were measured. `benches/run history` has the one for a step's cost."""
    targets = []
    for label, figure, own, other, factor in RATES:
        if samples[figure][own] and samples[figure][other]:
            value, rounds = ratio(samples[figure][own], samples[figure][other])
            targets.append((label, value >= factor, value, rounds))
    if samples[DECISION]["deployed"] and samples[DECISION]["langgraph"]:
        value, rounds = ratio(
            samples[DECISION]["deployed"], samples[DECISION]["langgraph"]
        )
        targets.append(
            ("A decision sent sooner than LangGraph's", value < 1, value, rounds)
        )
    if memory := samples[MEMORY]["deployed"]:
        value, rounds = ratio(memory, [MEMORY_TARGET] * len(memory))
        targets.append((f"Under {MEMORY_TARGET} MiB", value < 1, value, rounds))
    print_table(
        ["Target, as deployed", "", "Ratio", "By round"],
        [
            [label, "met" if is_met else "missed", f"{value:.2f}", rounds]
            for label, is_met, value, rounds in targets
        ],
    )
