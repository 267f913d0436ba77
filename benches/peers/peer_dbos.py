"""DBOS Transact (Python): async workflow and steps; set_event + recv for the approval."""

import os

import uvloop
from dbos import DBOS, SetWorkflowID, WorkflowHandleAsync
from peer_common import PENDING, Message, call_model, call_tool, serve

DBOS(
    config={
        "name": "anchor",
        "system_database_url": os.environ["DATABASE_URL"],
        "sys_db_pool_size": 32,
        "notification_coalesce_sec": 0.001,  # the minimum; the default is 0.01
        "application_version": "1",
        "enable_otlp": False,
        "log_level": "ERROR",
    }
)
model_step = DBOS.step(name="model")(call_model)
tool_step = DBOS.step(name="tool")(call_tool)


@DBOS.workflow()
async def agent(run_id: str, approval: bool) -> str:
    messages: list[Message] = [{"role": "user", "content": run_id}]
    messages.append(await model_step(messages))
    call = messages[-1]["tool_calls"][0]
    if approval:
        await DBOS.set_event_async(PENDING, call)
        if not await DBOS.recv_async("decision", timeout_seconds=3600):
            return "denied"
    messages.append(await tool_step(run_id, call))
    return str((await model_step(messages))["content"])


class DbosPeer:
    def __init__(self) -> None:
        # A local handle awaits the task itself; a retrieved one would poll the database.
        self.parked: dict[str, WorkflowHandleAsync[str]] = {}

    async def start(self, run_id: str, approval: bool) -> str:
        with SetWorkflowID(run_id):
            if not approval:
                return await agent(run_id, False)
            self.parked[run_id] = await DBOS.start_workflow_async(agent, run_id, True)
        return PENDING if await DBOS.get_event_async(run_id, PENDING) else "timed out"

    async def decide(self, run_id: str) -> str:
        await DBOS.send_async(run_id, True, "decision")
        return await self.parked.pop(run_id).get_result()


async def main() -> None:
    DBOS.launch()
    await serve(DbosPeer())


if __name__ == "__main__":
    uvloop.run(main())
