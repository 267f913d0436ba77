"""Every system that can be measured, by the name that the command line takes."""

from collections.abc import Callable
from typing import NamedTuple

from ours import Cheapest, Countersign, Full, PythonRunner
from rig import Rig
from rivals import Library, Restate
from system import System


class Contender(NamedTuple):
    title: str
    make: Callable[[Rig], System]


CONTENDERS = {
    "deployed": Contender("Countersign, as deployed", Countersign),
    "cheapest": Contender("Its cheapest path", Cheapest),
    "full": Contender("With a webhook, a counter and history", Full),
    "runner": Contender("With a Python Runner", PythonRunner),
    "restate": Contender("Restate", Restate),
    "dbos-ts": Contender("DBOS TypeScript", lambda rig: Library(rig, "peer_dbos.mjs")),
    "dbos-py": Contender("DBOS Python", lambda rig: Library(rig, "peer_dbos.py")),
    "langgraph": Contender("LangGraph", lambda rig: Library(rig, "peer_langgraph.py")),
}
