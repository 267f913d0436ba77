"""Only mypy reads this. Under --strict, an ignore that is not needed is an error."""

from collections.abc import Iterator
from pathlib import Path
from typing import assert_type

from pydantic import BaseModel

from countersign import AsyncCountersign, Countersign, Event, Runner
from countersign.models import Approval, Run

runner = Runner(pool="billing")


@runner.action(effect="write", requires_evidence=[{"action": "get_order"}])
def refund(cents: int) -> str:
    return str(cents)


class Verdict(BaseModel):
    refund: bool


def typed(client: Countersign) -> None:
    run = client.runs.create(
        attachments=["art_1", Path("a.png"), ("b.csv", b"")], output_schema=Verdict
    )
    assert_type(run.output, Verdict | None)
    many = client.runs.retrieve(run.id, output_schema=list[Verdict], wait=30)
    assert_type(many.output, list[Verdict] | None)
    assert_type(client.runs.create(output_schema={"type": "object"}), Run)
    client.runs.create(attachments=[b"nameless"])  # type: ignore[list-item]


def blocking(client: Countersign) -> None:
    assert_type(refund(1), str)
    assert_type(client.on_behalf_of("user:bo").runs.create(input="Hello"), Run)
    assert_type(client.approvals.list(status="pending"), Iterator[Approval])
    policy = client.deployments.retrieve("a").policy
    client.deployments.create(name="b", policy=policy)
    client.deployments.create(
        name="b", policy={"rules": [{"when": "true", "decision": "allow"}]}
    )
    client.deployments.create(name="b", policy={"rulez": []})  # type: ignore[arg-type]
    client.approvals.list(status="late")  # type: ignore[arg-type]
    runner.action(effect="maybe")  # type: ignore[call-overload]


async def with_asyncio(client: AsyncCountersign) -> None:
    run = assert_type(await client.runs.create(input="Hello"), Run)
    typed = await client.runs.retrieve(run.id, output_schema=Verdict)
    assert_type(typed.output, Verdict | None)
    async for approval in client.approvals.list():
        assert_type(approval, Approval)
    async for event in client.follow(run.session):
        assert_type(event, Event)
