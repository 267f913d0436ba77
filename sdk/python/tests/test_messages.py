"""Files in, typed answers out, and images from a Runner."""

import asyncio
import json
import subprocess
import sys
from base64 import b64decode, b64encode
from datetime import date
from pathlib import Path

import httpx
import pytest
from pydantic import BaseModel, ConfigDict, Field, field_validator

from countersign import (
    AsyncCountersign,
    ConflictError,
    Countersign,
    InvalidOutput,
    NotFoundError,
    ToolImage,
    models,
)
from support import PATIENCE, Model, until

PNG = b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
ANSWER = {"orderId": "7", "due": "2026-01-02"}


class Verdict(BaseModel):
    model_config = ConfigDict(strict=True)

    order_id: str = Field(alias="orderId")
    due: date

    @field_validator("order_id")
    @classmethod
    def exists(cls, value):
        assert value == "7", "There is no such order."
        return value


VERDICT = Verdict(orderId="7", due=date(2026, 1, 2))


@pytest.fixture(scope="module")
def desk(admin):
    deployment = admin.deployments.create(name="desk", agent="clerk")
    return {"deployment": deployment.name, "wait": PATIENCE}


@pytest.fixture
def answer(monkeypatch):
    return lambda value: monkeypatch.setattr(Model, "reply", json.dumps(value))


def was_shown(content):
    return f";base64,{b64encode(content).decode()}" in json.dumps(Model.request_body)


def test_a_type_is_parsed_and_a_json_schema_is_not(admin, desk, answer):
    answer(ANSWER)
    run = admin.runs.create(**desk, input="Judge.", output_schema=Verdict)
    assert run.output == VERDICT and isinstance(run, models.Run)
    assert json.loads(json.dumps(run.to_dict()))["output"] == ANSWER
    assert Model.request_body["response_format"]["json_schema"]["strict"]
    plain = admin.runs.create(**desk, input="Judge.", output_schema={"type": "object"})
    assert plain.output == ANSWER
    answer([ANSWER])
    many = admin.runs.create(**desk, input="Judge.", output_schema=list[Verdict])
    assert many.output == [VERDICT]


def test_an_agent_takes_a_type_too(admin, answer):
    answer(ANSWER)
    agent = {"instructions": "Judge.", "model_routing_profile_key": "obedient"}
    admin.agents.create(name="judge", output_schema=Verdict, **agent)
    admin.deployments.create(name="court", agent="judge")
    run = admin.runs.create(deployment="court", input="Judge.", wait=PATIENCE)
    assert admin.runs.retrieve(run.id, output_schema=Verdict).output == VERDICT


def test_an_output_is_parsed_after_an_approval(admin, pool, answer):
    answer(ANSWER)
    pool.serve(lambda: "Paid.", name="refund", held=True)
    run = admin.runs.create(
        deployment=pool.name, input='["refund", {}]', output_schema=Verdict, wait=30
    )
    assert (run.status, run.output) == ("waiting", None)
    approval = until(lambda: next(admin.approvals.list(run=run.id), None))
    admin.approvals.decide(approval.id, decision="approve")
    run = admin.runs.retrieve(run.id, output_schema=Verdict, wait=30, until="ended")
    assert run.output == VERDICT


def test_an_output_that_does_not_fit_comes_with_its_run(admin, desk, answer):
    answer(ANSWER | {"orderId": "8"})
    with pytest.raises(InvalidOutput, match="no such order") as refused:
        admin.runs.create(**desk, input="Judge.", output_schema=Verdict)
    assert refused.value.run.output["orderId"] == "8"
    answer("Prose.")
    run = admin.runs.create(**desk, input="Judge.", output_schema=Verdict)
    assert (run.status, run.error.code, run.output) == (
        "failed",
        "invalid_output",
        None,
    )
    run = admin.runs.create(**desk, input="Chat.")
    with pytest.raises(InvalidOutput, match="has no output"):
        admin.runs.retrieve(run.id, output_schema=Verdict)


def test_files_are_attached_by_path_bytes_or_id(admin, desk, tmp_path):
    (photo := tmp_path / "tea pot é.png").write_bytes(PNG)
    earlier = admin.artifacts.upload(name="a.txt", content=b"First")
    files = [photo, earlier.id, ("b.csv", b"lid,cracked")]
    run = admin.runs.create(**desk, attachments=files)
    assert [one.name for one in run.attachments] == [photo.name, "a.txt", "b.csv"]
    assert was_shown(PNG) and "lid,cracked" in json.dumps(Model.request_body)
    assert files[0] == photo and admin.sessions.retrieve(run.session).tainted
    options = {"trusted_attachments": True, "show_attachments": False}
    run = admin.runs.create(**desk, attachments=[photo], **options)
    assert run.attachments[0].id in json.dumps(Model.request_body) and not was_shown(
        PNG
    )
    assert not admin.sessions.retrieve(run.session).tainted


def test_a_repeat_under_one_key_is_the_same_run(admin, desk):
    def send(content):
        files = [("a.txt", content), ("a.txt", b"Same")]
        return admin.runs.create(**desk, attachments=files, idempotency_key="k" * 255)

    run = send(b"Same")
    with pytest.raises(ConflictError):
        send(b"Other")
    assert send(b"Same").id == run.id
    assert [admin.artifacts.download(one.id) for one in run.attachments] == [
        b"Same"
    ] * 2


def test_a_refused_message_leaves_no_upload(admin, proxy):
    client, file = Countersign(proxy.url, admin.token), ("a.txt", b"A")
    with pytest.raises(FileNotFoundError):
        client.runs.create(deployment="desk", attachments=[file, Path("absent.png")])
    for wrong in ([PNG], __file__, [["a.txt", b"A"]]):
        with pytest.raises(TypeError, match="attachment"):
            client.runs.create(deployment="desk", attachments=wrong)
    assert proxy.requests == []
    with pytest.raises(NotFoundError):
        client.runs.create(deployment="absent", attachments=[file])
    (id,) = json.loads(proxy.requests[1].content)["attachments"]
    with pytest.raises(NotFoundError):
        admin.artifacts.download(id)


def test_the_async_client_does_the_same(admin, proxy, desk, answer, tmp_path):
    answer(ANSWER)
    (photo := tmp_path / "photo.png").write_bytes(PNG)

    async def program():
        async with AsyncCountersign(proxy.url, admin.token) as client:
            message = {"attachments": [photo], "output_schema": Verdict}
            run = await client.runs.create(**desk, **message)
            again = await client.runs.retrieve(run.id, output_schema=Verdict)
            assert run.output == again.output == VERDICT and was_shown(PNG)
            with pytest.raises(NotFoundError):
                await client.runs.create(deployment="absent", **message)

    asyncio.run(program())
    assert proxy.requests[-1].method == "DELETE"


def test_a_plain_message_sends_nothing_new_and_loads_no_pydantic():
    sent = []
    transport = httpx.MockTransport(lambda one: sent.append(one) or httpx.Response(404))
    client = Countersign(
        "http://127.0.0.1:0", "k", http=httpx.Client(transport=transport)
    )
    message = {"input": "Hi", "attachments": [__file__]}
    with pytest.raises(NotFoundError):
        client.runs.create(**message)
    assert [json.loads(one.content) for one in sent] == [message]
    program = "import countersign, sys; sys.exit('pydantic' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True, timeout=PATIENCE)


class Page(BaseModel):
    title: str
    shot: ToolImage | None


def test_a_runners_images_reach_the_model_and_not_the_reply(pool):
    # A decoder stops at the image's end, so what follows only sets each apart.
    large = PNG + bytes(2_500_000)

    def alone() -> ToolImage:
        return ToolImage(large)

    async def inside() -> Page:
        return Page(title="Cart", shot=ToolImage(PNG))

    def many():
        return {"shots": [ToolImage(PNG + bytes(n)) for n in (4_000_000, *range(5))]}

    pool.serve(alone, inside, many, effect="read")
    assert pool.perform("alone").output == "[image 1]" and was_shown(large)
    call = pool.perform("inside")
    assert call.output == {"title": "Cart", "shot": "[image 1]"} and not call.warning
    assert was_shown(PNG) and not pool.admin.runs.retrieve(call.run).artifacts
    call = pool.perform("many")
    left_out = ["left out" in shot for shot in call.output["shots"]]
    assert left_out == [True, False, False, False, False, True]
    assert len(call.images) == 4
