"""Reads what each container would run out of the Dockerfile, compose.yaml and the Kubernetes manifests."""

import json
import os
import re
import subprocess
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parents[2]
# ACTION_SECONDS and MODEL_TIME in the server's limits, and LATE_ANSWER_TIME in the Runner's.
LONGEST_CALL_SECONDS = 600
LATE_ANSWER_SECONDS = 60


@dataclass(frozen=True)
class Secrets:
    database_url: str
    master_key: str
    runner_key: str


@dataclass(frozen=True)
class Container:
    entrypoint: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    # What the image has as its working folder.
    folder: Path | None = None
    user: str = "0"
    probe_paths: list[str] = field(default_factory=list)
    grace_seconds: int = 0

    @property
    def port(self) -> int:
        return int(self.variables["COUNTERSIGN_LISTEN"].rpartition(":")[2])


@dataclass(frozen=True)
class Stack:
    api: Container
    worker: Container
    runner: Container

    def __post_init__(self) -> None:
        assert self.worker.grace_seconds > LONGEST_CALL_SECONDS, "A worker would be killed during a call."
        assert self.runner.grace_seconds > LONGEST_CALL_SECONDS + LATE_ANSWER_SECONDS, "So would a Runner."
        assert self.api.variables == self.worker.variables, "The API and the workers have different settings."
        assert self.api.variables["COUNTERSIGN_LISTEN"].startswith("0.0.0.0:"), "Nothing could reach the API."
        assert self.api.probe_paths and self.worker.probe_paths, "A server has no probe."
        for container in self.api, self.worker, self.runner:
            assert container.entrypoint == ["countersign"], container.entrypoint
            assert container.user == "10001:10001", container.user


def image(target: str | None) -> Container:
    """A stage of the Dockerfile, or else its last."""
    stages: dict[str, Container] = {}
    name, stage = "", Container()
    for line in (ROOT / "Dockerfile").read_text().splitlines():
        match line.split():
            case ["FROM", parent, "AS", name]:
                stage = stages.get(parent, Container())
            case ["ENTRYPOINT", *words]:
                stage = replace(stage, entrypoint=json.loads(" ".join(words)))
            case ["CMD", *words]:
                stage = replace(stage, arguments=json.loads(" ".join(words)))
            case ["ENV", *pairs]:
                stage = replace(stage, variables=stage.variables | dict(pair.split("=", 1) for pair in pairs))
            case ["COPY", *_, source, "."]:
                stage = replace(stage, folder=ROOT / source)
            case ["USER", user]:
                stage = replace(stage, user=user)
        stages[name] = stage
    return stages[target or name]


def seconds(duration: str) -> int:
    return sum(int(count) * {"h": 3600, "m": 60, "s": 1}[unit] for count, unit in re.findall(r"(\d+)(\D+)", duration))


def from_compose(secrets: Secrets) -> Stack:
    """`config` validates the file against the Compose specification, and talks to no engine."""
    given = {
        "PATH": os.environ["PATH"],
        "POSTGRES_PASSWORD": "password",
        "COUNTERSIGN_MASTER_KEY": secrets.master_key,
        "COUNTERSIGN_RUNNER_KEY": secrets.runner_key,
    }
    command = ["docker-compose", "--env-file", os.devnull, "--profile", "runner", "config", "--format", "json"]
    services = json.loads(subprocess.check_output(command, cwd=ROOT, env=given))["services"]
    # The image names its database after its user.
    postgres_url = "postgres://{POSTGRES_USER}:{POSTGRES_PASSWORD}@postgres/{POSTGRES_USER}"

    def container(service: Json) -> Container:
        base = image(service["build"].get("target"))
        variables = base.variables | service["environment"]
        if "DATABASE_URL" in variables:
            assert variables["DATABASE_URL"] == postgres_url.format(**services["postgres"]["environment"])
            variables["DATABASE_URL"] = secrets.database_url
        probes = [urlsplit(service["healthcheck"]["test"][-1])] if "healthcheck" in service else []
        assert all(probe.port == replace(base, variables=variables).port for probe in probes), probes
        assert service["read_only"]
        return replace(
            base,
            entrypoint=service["entrypoint"] or base.entrypoint,
            arguments=service["command"] or base.arguments,
            variables=variables,
            user=service.get("user", base.user),
            probe_paths=[probe.path for probe in probes],
            grace_seconds=seconds(service["stop_grace_period"]),
        )

    stack = Stack(*(container(services[name]) for name in ("api", "worker", "runner")))
    assert [port["target"] for port in services["api"]["ports"]] == [stack.api.port]
    assert stack.runner.variables["COUNTERSIGN_URL"] == f"http://api:{stack.api.port}"
    assert "ports" not in services["worker"], "Workers that publish a port cannot be scaled."
    return stack


def from_kubernetes(resources: list[Json], secrets: Secrets) -> Stack:
    named = {(resource["kind"], resource["metadata"]["name"]): resource for resource in resources}
    # As docs/deploying.md has them made.
    stored = {
        ("countersign", "database-url"): secrets.database_url,
        ("countersign", "master-key"): secrets.master_key,
        ("countersign-runner", "api-key"): secrets.runner_key,
    }
    stages = {"countersign": None, "countersign-runner": "runner"}

    def value(variable: Json) -> str:
        if "value" in variable:
            return str(variable["value"])
        reference = variable["valueFrom"]["secretKeyRef"]
        return stored[reference["name"], reference["key"]]

    def container(name: str) -> Container:
        deployment = named["Deployment", name]["spec"]
        labels, pod = deployment["template"]["metadata"]["labels"], deployment["template"]["spec"]
        assert deployment["selector"]["matchLabels"] == labels
        assert named["PodDisruptionBudget", name]["spec"]["selector"]["matchLabels"] == labels
        [spec] = pod["containers"]
        assert spec["securityContext"]["readOnlyRootFilesystem"]

        base = image(stages[spec["image"].rpartition("/")[2].partition(":")[0]])
        variables = dict(base.variables)
        for source in spec.get("envFrom", []):
            variables |= named["ConfigMap", source["configMapRef"]["name"]]["data"]
        variables |= {variable["name"]: value(variable) for variable in spec["env"]}
        probes = [probe["httpGet"] for kind, probe in spec.items() if kind.endswith("Probe")]
        found = replace(
            base,
            entrypoint=spec.get("command", base.entrypoint),
            arguments=spec.get("args", base.arguments),
            variables=variables,
            user="{runAsUser}:{runAsGroup}".format(**pod["securityContext"]),
            probe_paths=[probe["path"] for probe in probes],
            grace_seconds=pod["terminationGracePeriodSeconds"],
        )
        ports = {port["name"]: port["containerPort"] for port in spec.get("ports", [])}
        assert all(ports[probe["port"]] == found.port for probe in probes), probes
        if service := named.get(("Service", name)):
            assert service["spec"]["selector"] == labels
            assert [ports[port["targetPort"]] for port in service["spec"]["ports"]] == [found.port]
        return found

    stack = Stack(*(container(f"countersign-{part}") for part in ("api", "worker", "runner")))
    [port] = named["Service", "countersign-api"]["spec"]["ports"]
    url = urlsplit(stack.runner.variables["COUNTERSIGN_URL"])
    assert (url.scheme, url.hostname, url.port or 80) == ("http", "countersign-api", port["port"]), url
    return stack
