"""Runs each stack's containers as local processes, and stops each of them in the middle of one Run."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import shop
from fixture import Api, Json, first_line, installation, running_shop, set_up_refunds

from containers import Container, Secrets, Stack, from_compose, from_kubernetes

PATIENCE_SECONDS = 60
BINARY = os.environ["COUNTERSIGN_BIN"]
# One deployment with an action that a worker sends, and one that the Runner executes.
DEPLOYMENT = """
deployments:
  rehearsal:
    agent: support
    policy:
      rules: [{when: "action == 'refund'", decision: allow}]
    bindings:
      payments: {actions: [get_order, refund], credentials: {api_key: payments-key}}
      example: {actions: [wait]}
"""


class SlowShop(shop.Shop):
    """Holds each refund until it is released. Its model reads an order, refunds it, and calls the Runner."""

    refunds = 0
    released = threading.Event()

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path.endswith("/refunds"):
            SlowShop.refunds += 1
            self.released.wait(PATIENCE_SECONDS)
            self.answer(201, body)
        else:
            turns = [
                shop.call("payments__get_order", order_id="8"),
                shop.call("payments__refund", order_id="8", cents=900),
                shop.call("example__wait", seconds=3),
                shop.say("Done."),
            ]
            turn = sum(message["role"] == "assistant" for message in body["messages"])
            self.answer(200, {"choices": [{"message": turns[turn]}]})


def until(what: str, is_so: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not is_so():
        assert time.monotonic() < deadline, f"Gave up waiting until {what}."
        time.sleep(0.05)


class Process:
    """A container's command and variables, with its addresses moved to loopback."""

    def __init__(self, cleanup: ExitStack, container: Container, **moved: str) -> None:
        # The mock is on loopback, and nothing can listen on port 0.
        local = {"COUNTERSIGN_ALLOW_PRIVATE_NETWORK": "true", "CLAWHUB_REGISTRY": "http://127.0.0.1:0"}
        self.child = subprocess.Popen(
            [BINARY, *container.arguments],
            env={"PATH": os.environ["PATH"], "RUST_LOG": "warn"} | container.variables | local | moved,
            cwd=container.folder,
            stdout=subprocess.PIPE,
            text=True,
        )
        cleanup.enter_context(self.child)
        cleanup.callback(self.child.kill)

    def expect_clean_exit(self) -> None:
        assert self.child.wait(PATIENCE_SECONDS) == 0, f"{self.child.args!r} exited with {self.child.returncode}."


class Server(Process):
    def __init__(self, cleanup: ExitStack, container: Container) -> None:
        super().__init__(cleanup, container, COUNTERSIGN_LISTEN="127.0.0.1:0")
        self.url = first_line(self.child).removeprefix("listening on ")
        for path in container.probe_paths:
            with urllib.request.urlopen(self.url + path, timeout=PATIENCE_SECONDS) as answer:
                # The console's page would be a 200 too.
                assert answer.headers.get_content_type() != "text/html", f"{path} is not a health check."

    def is_closed(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", urlsplit(self.url).port)) != 0

    def begin_to_stop(self) -> None:
        self.child.terminate()
        until("a stopping server closes its port", self.is_closed)


def rehearse(read: Callable[[Secrets], Stack]) -> None:
    SlowShop.refunds = 0
    SlowShop.released.clear()
    with installation() as installed, running_shop(SlowShop) as shop_url, ExitStack() as cleanup:
        secrets = partial(
            Secrets, installed.environment["DATABASE_URL"], installed.environment["COUNTERSIGN_MASTER_KEY"]
        )
        # As in the manual, the servers start on an empty database, and the keys are made afterwards.
        stack = read(secrets(""))
        server, worker = Server(cleanup, stack.api), Server(cleanup, stack.worker)

        def create_key(flags: str) -> str:
            command = [BINARY, "admin", "create-key", "--tenant", "acme", *flags.split()]
            return subprocess.check_output(command, env=stack.api.variables, text=True).strip()

        api = Api(server.url, create_key("--principal user:ana --role admin"))
        stack = read(secrets(create_key("--principal service:tools --role runner --pool tools")))
        runner = Process(cleanup, stack.runner, COUNTERSIGN_URL=server.url)
        until("the Runner serves", lambda: first_line(runner.child).startswith("Serving"))
        set_up_refunds(api, shop_url)
        as_admin = {"COUNTERSIGN_URL": api.url, "COUNTERSIGN_API_KEY": api.key}
        subprocess.run(
            [BINARY, "apply", "/dev/stdin"], input=DEPLOYMENT.encode(), env=as_admin, stdout=subprocess.PIPE, check=True
        )

        def listed(path: str) -> list[Json]:
            return list(api.send("GET", path)["data"])

        run = api.send("POST", "/runs", {"deployment": "rehearsal", "input": "Refund order 8."})

        until("the refund is sent", lambda: SlowShop.refunds)
        worker.begin_to_stop()
        next_worker = Server(cleanup, stack.worker)
        assert worker.child.poll() is None, "The worker left during its call."
        SlowShop.released.set()
        worker.expect_clean_exit()

        until("the Runner's call is held", lambda: listed("/action-approvals?status=pending"))
        next_server = Server(cleanup, stack.api)
        [approval] = listed("/action-approvals?status=pending")
        api.send("POST", f"/action-approvals/{approval['id']}/decisions", {"decision": "approve"})
        until("the Runner holds its call", lambda: any(pool["running"] for pool in listed("/runners")))
        runner.child.terminate()
        runner.expect_clean_exit()

        server.begin_to_stop()
        server.expect_clean_exit()
        api.url = next_server.url
        run = api.send("GET", f"/runs/{run['id']}?wait={PATIENCE_SECONDS}")
        assert run["status"] == "completed", run
        calls = {call["action"]: call["status"] for call in listed(f"/action-calls?run={run['id']}")}
        assert calls == dict.fromkeys(["get_order", "refund", "wait"], "succeeded"), calls
        assert SlowShop.refunds == 1, f"The refund was sent {SlowShop.refunds} times."
        next_worker.begin_to_stop()
        next_worker.expect_clean_exit()


if __name__ == "__main__":
    resources = json.loads(Path(sys.argv[1]).read_text())
    rehearse(from_compose)
    print("compose.yaml: a Run outlived its worker, its Runner and its API.")
    rehearse(partial(from_kubernetes, resources))
    print("deploy/kubernetes: a Run outlived its worker, its Runner and its API.")
