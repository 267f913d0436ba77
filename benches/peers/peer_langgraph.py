"""LangGraph: a StateGraph on AsyncPostgresSaver, durability="sync"; interrupt() for the approval."""

import operator
import os
from typing import Annotated, Any, TypedDict

import uvloop
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt
from peer_common import PENDING, Message, call_model, call_tool, serve
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool


class State(TypedDict):
    messages: Annotated[list[Message], operator.add]
    approval: bool


async def model(state: State) -> dict[str, Any]:
    return {"messages": [await call_model(state["messages"])]}


async def tool(state: State, config: RunnableConfig) -> dict[str, Any]:
    call = state["messages"][-1]["tool_calls"][0]
    if state["approval"] and not interrupt(call):
        return {
            "messages": [
                {"role": "tool", "tool_call_id": call["id"], "content": "denied"}
            ]
        }
    return {"messages": [await call_tool(config["configurable"]["thread_id"], call)]}


async def after_model(state: State) -> str:
    return "tool" if state["messages"][-1].get("tool_calls") else END


class LangGraphPeer:
    def __init__(self, saver: AsyncPostgresSaver) -> None:
        builder = StateGraph(State)
        builder.add_node(model).add_node(tool)
        builder.add_edge(START, "model").add_edge("tool", "model")
        builder.add_conditional_edges("model", after_model, ["tool", END])
        self.graph = builder.compile(checkpointer=saver)

    async def invoke(self, run_id: str, value: Any) -> str:
        config: RunnableConfig = {"configurable": {"thread_id": run_id}}
        state = await self.graph.ainvoke(value, config, durability="sync")
        return (
            PENDING
            if "__interrupt__" in state
            else str(state["messages"][-1]["content"])
        )

    async def start(self, run_id: str, approval: bool) -> str:
        messages = [{"role": "user", "content": run_id}]
        return await self.invoke(run_id, {"messages": messages, "approval": approval})

    async def decide(self, run_id: str) -> str:
        return await self.invoke(run_id, Command(resume=True))


async def main() -> None:
    options = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    pool: AsyncConnectionPool[Any] = AsyncConnectionPool(
        os.environ["DATABASE_URL"], min_size=1, max_size=32, kwargs=options, open=False
    )
    async with pool:
        saver = AsyncPostgresSaver(pool)
        await saver.setup()
        await serve(LangGraphPeer(saver))


if __name__ == "__main__":
    uvloop.run(main())
