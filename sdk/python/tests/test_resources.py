import asyncio
import io
import json
import subprocess
from datetime import UTC, datetime

import httpx
import pytest

from countersign import AsyncCountersign, AuthError, Countersign, NotFoundError, models
from countersign.api.artifacts import download_artifact, upload_artifact
from countersign.types import File
from support import PATIENCE, REPOSITORY, until


@pytest.mark.parametrize("kind", [Countersign, AsyncCountersign])
def test_every_named_method_exists(kind):
    client = kind("http://127.0.0.1:0", "secret")
    names = json.loads((REPOSITORY / "sdk/resources.json").read_text())
    for resource, methods in names.items():
        found = {name for name in dir(getattr(client, resource)) if name[0] != "_"}
        assert found == methods.keys()


def test_the_environment_is_used_only_for_what_is_left_out(admin, live, monkeypatch):
    monkeypatch.setenv("COUNTERSIGN_URL", live.url)
    monkeypatch.setenv("COUNTERSIGN_API_KEY", admin.token)
    assert Countersign().me.retrieve().principal == "user:check"
    with pytest.raises(ValueError, match="Pass `key`"):
        Countersign(key="")
    with pytest.raises(ValueError, match="http://"):
        Countersign("localhost:8080")
    monkeypatch.delenv("COUNTERSIGN_API_KEY")
    with pytest.raises(ValueError, match="COUNTERSIGN_API_KEY"):
        Countersign()


def test_nested_values_are_dicts_or_records(admin):
    rules = [{"when": "true", "decision": "deny", "reason": "No."}]
    first = admin.deployments.create(name="a", agent="clerk", policy={"rules": rules})
    second = admin.deployments.create(name="b", agent="clerk", policy=first.policy)
    assert isinstance(second, models.Deployment)
    assert second.policy.rules[0].reason == "No."
    expiry = datetime(2100, 1, 1, tzinfo=UTC)
    key = admin.keys.create(principal="user:bo", roles=["viewer"], expires_at=expiry)
    assert key.expires_at == expiry
    with pytest.raises(ValueError, match="time zone"):
        admin.keys.expire(key.id, expires_at=expiry.replace(tzinfo=None))


def test_a_list_pages_and_filters(admin):
    admin.deployments.create(name="paged", agent="clerk")
    ids = [
        admin.sessions.create(deployment="paged", metadata={"odd": str(n % 2)}).id
        for n in range(10)
    ]
    found = admin.sessions.list(metadata={"odd": "1"}, limit=2)
    assert sorted(session.id for session in found) == sorted(ids[1::2])


def test_an_idempotency_key_repeats_the_answer(admin):
    admin.deployments.create(name="once", agent="clerk")
    make = {"deployment": "once", "idempotency_key": "mine"}
    assert admin.sessions.create(**make).id == admin.sessions.create(**make).id


def test_files_go_both_ways(admin):
    artifact = admin.artifacts.upload(name="a b.csv", content=b"\xff,\0")
    assert artifact.name == "a b.csv"
    assert admin.artifacts.download(artifact.id) == b"\xff,\0"
    assert admin.artifacts.delete(artifact.id) is None
    with pytest.raises(NotFoundError):
        admin.artifacts.download(artifact.id)


def test_an_audit_export_verifies_against_the_public_key(admin, installed, tmp_path):
    admin.deployments.create(name="audited")
    export, file = admin.audit_log.export(), tmp_path / "audit.jsonl"
    key = admin.audit_log.public_key().public_key

    def verify(text):
        file.write_text(text)
        command = [installed.binary, "audit", "verify", file, f"--public-key={key}"]
        return subprocess.run(command, check=False, timeout=PATIENCE).returncode

    assert (verify(export), verify(export.replace("audited", "altered"))) == (0, 1)


def test_schedules_and_triggers_end_with_their_deployment(admin):
    admin.deployments.create(name="timed", agent="clerk")
    work = {"instructions": "Tidy up."}
    schedule = admin.schedules.create(deployment="timed", cron="0 2 1 1 *", **work)
    changed = admin.schedules.update(
        schedule.id, cron="0 3 1 1 *", expected_version=schedule.version, **work
    )
    assert changed.cron == "0 3 1 1 *"
    trigger = admin.triggers.create(deployment="timed", name="push", **work)
    assert trigger.secret and trigger.url.endswith(trigger.id)
    assert [one.id for one in admin.triggers.list(deployment="timed")] == [trigger.id]
    assert admin.deployments.plan_change("timed", retired=True).touched == []
    assert admin.deployments.retire("timed").retired
    until(lambda: admin.schedules.retrieve(schedule.id).status == "canceled")


def test_a_runs_turns_and_a_documents_outline_are_read(admin):
    admin.deployments.create(name="turns", agent="clerk")
    run = admin.runs.create(deployment="turns", input="Hi", wait=30)
    (turn,) = admin.runs.turns(run.id)
    assert "Done." in json.dumps(turn.to_dict())
    document = {"openapi": "3.1.0", "paths": {"/a": {"get": {"tags": ["one"]}}}}
    assert admin.skill_imports.outline(document=document).tags["one"] == 1


def test_an_end_users_key_reads_nothing_else(admin, live):
    admin.deployments.create(name="widget", agent="clerk")
    key = admin.end_user_keys.create(
        "widget", principal="customer:42", context={"a": 1}
    )
    assert key.url.endswith("/ag-ui") and key.expires_at > datetime.now(UTC)
    with pytest.raises(AuthError, match="end user"):
        next(Countersign(live.url, key.token).runs.list())


def test_a_priced_model_is_checked_counted_and_budgeted(admin):
    model = admin.profiles.retrieve("obedient").models[0].to_dict()
    prices = {"input": 1000, "output": 5000}
    admin.profiles.save("priced", models=[model | {"prices": prices}])
    admin.agents.create(
        name="dear", instructions="Hi.", model_routing_profile_key="priced"
    )
    admin.deployments.create(name="priced", agent="dear")
    run = admin.runs.create(deployment="priced", input="Hi", wait=30)
    since = run.created_at.date()
    report = admin.usage.retrieve(deployment="priced", since=since, group_by="model")
    assert (
        run.usage.cost_usd == report.usage.cost_usd == report.data[0].cost_usd == 0.02
    )
    budget = admin.budget.save(monthly_usd=5.5)
    assert (budget.monthly_usd, budget.used_usd) == (5.5, 0.02)
    budget = admin.budget.save(monthly_usd=None, expected_version=budget.version)
    assert not budget.monthly_usd
    # It calls no tool that it is not told to.
    (checked,) = admin.profiles.check("priced").models
    assert [step.ok for step in checked.steps[:2]] == [True, False]


def test_cases_are_saved_and_evaluated(admin):
    admin.deployments.create(name="judged", agent="clerk")
    case = admin.cases.save(
        "judged", "greets", messages=["Hi"], expect={"reply_contains": ["Done"]}
    )
    assert list(admin.cases.list("judged")) == [case]
    change = {"instructions": "Be brief."}
    evaluation = admin.evaluations.create(deployment="judged", change=change, wait=30)
    assert evaluation.verdict == "passed"
    (result,) = admin.evaluations.retrieve(evaluation.id).results
    assert result.candidate[0].reply == "Done."
    assert [one.id for one in admin.evaluations.list()] == [evaluation.id]
    admin.cases.delete("judged", "greets")
    with pytest.raises(NotFoundError):
        admin.cases.retrieve("judged", "greets")


def test_a_compensations_arguments_may_be_plain_strings():
    arguments = models.CompensationArguments()
    arguments["id"] = "/output/id"
    sent = models.Compensation(action="void", arguments=arguments).to_dict()
    assert sent == {"action": "void", "arguments": {"id": "/output/id"}}
    assert models.Compensation.from_dict(sent).arguments["id"] == "/output/id"


def test_the_async_client_does_the_same(admin, live):
    async def program():
        async with AsyncCountersign(live.url, admin.token) as client:
            await client.deployments.create(name="async", agent="clerk")
            run = await client.runs.create(deployment="async", input="Hi", wait=30)
            messages = client.sessions.messages(run.session, limit=1)
            assert [said.text async for said in messages] == ["Hi", "Done."]
            event = await anext(client.follow(run.session))
            assert event == await anext(client.sessions.events(run.session))
            body = File(io.BytesIO(b"1,2"))
            file = await upload_artifact.asyncio(client=client, body=body, name="a.csv")
            assert await client.artifacts.download(file.id) == b"1,2"
            return file

    file = asyncio.run(program())
    assert download_artifact.sync(file.id, client=admin).payload.read() == b"1,2"


def test_arguments_reach_the_wire_as_given():
    sent = []

    def record(request):
        sent.append(request)
        return httpx.Response(404)

    http = httpx.Client(transport=httpx.MockTransport(record))
    client = Countersign("http://127.0.0.1:0/api", "secret", http=http)
    with pytest.raises(NotFoundError):
        client.on_behalf_of("user:bo").setup_requests.complete(
            "a/b?", phase="done", continue_=False, expected_version=None
        )
    with pytest.raises(ValueError, match="not an id"):
        client.sessions.delete("..")
    (request,) = sent
    assert request.url.raw_path == b"/api/v1/setup-requests/a%2Fb%3F/complete"
    assert request.headers["countersign-on-behalf-of"] == "user:bo"
    body = {"phase": "done", "continue": False, "expected_version": None}
    assert json.loads(request.content) == body
