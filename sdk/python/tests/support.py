"""A real server, a model that proposes what it is told to, and a proxy that loses answers."""

import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import shop
from fixture import first_line

from countersign import Runner

REPOSITORY = Path(__file__).resolve().parents[3]
PATIENCE = 60
LEASE_SECONDS = 4


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.02)
    return found


def in_background(function):
    future = Future()

    def work():
        try:
            future.set_result(function())
        except BaseException as error:  # noqa: BLE001 - the test gets it
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future


class Server:
    def __init__(self, installed):
        self.installed, self.url = installed, "http://127.0.0.1:0"

    def start(self):
        self.process = self.installed.start(
            *("serve", "--listen", self.url.removeprefix("http://")),
            *("--approvers", "keys", "--allow-private-network"),
            f"--lease-seconds={LEASE_SECONDS}",
        )
        self.url = first_line(self.process).removeprefix("listening on ")

    def kill(self):
        with self.process:
            self.process.kill()


class Model(shop.Shop):
    """The user's message is the call to propose. `request_body` is the last that it got."""

    reply, request_body = "Done.", None

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        Model.request_body = body
        last, message = body["messages"][-1], shop.say(self.reply)
        if last["role"] == "user" and str(last["content"]).startswith('["'):
            # An output schema is told on later lines.
            action, arguments = json.loads(last["content"].partition("\n")[0])
            message = shop.call(f"billing__{action}", **arguments)
        usage = {"prompt_tokens": 10, "completion_tokens": 2}
        self.answer(200, {"choices": [{"message": message}], "usage": usage})


class Pool:
    """A pool with a key of its own, and a deployment of the same name."""

    def __init__(self, admin, url, name):
        self.admin, self.url, self.name = admin, url, name
        self.source = f"runner:{name}"
        self.key = admin.keys.create(
            principal=f"service:{name}", roles=["runner"], pools=[name]
        )
        self.serving, self.processes = {}, []

    def runner(self, **options):
        return Runner(self.name, **{"url": self.url, "key": self.key.token} | options)

    def start(self, runner):
        self.serving[runner] = in_background(runner.serve)
        return self.serving[runner]

    def stop(self, runner):
        runner.stop()
        self.serving.pop(runner).result(PATIENCE)

    def spawn(self, program):
        environment = {
            "COUNTERSIGN_URL": self.url,
            "COUNTERSIGN_API_KEY": self.key.token,
        }
        process = subprocess.Popen(
            [sys.executable, Path(__file__).parent / program, self.name],
            env=os.environ | environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.processes.append(process)
        return process

    def skill(self):
        return until(lambda: next(self.admin.skills.list(source=self.source), None))

    def bind(self, held=False):
        skill = self.skill()
        rules = [] if held else [{"when": "true", "decision": "allow"}]
        self.admin.deployments.create(
            name=self.name, agent="clerk", policy={"rules": rules}
        )
        self.admin.bindings.save(
            self.name,
            "billing",
            skill={"id": skill.id, "source": skill.source, "version": skill.version},
            actions=skill.actions.additional_keys,
        )

    def serve(self, *functions, held=False, runner=None, **options):
        runner = runner or self.runner()
        for function in functions:
            runner.action(function, **options)
        self.start(runner)
        self.bind(held)
        return runner

    def propose(self, action, **arguments):
        return self.admin.runs.create(
            deployment=self.name,
            input=json.dumps([action, arguments]),
            context={"customer": "42"},
        )

    def call(self, run):
        return until(lambda: next(self.admin.action_calls.list(run=run.id), None))

    def outcome(self, run):
        run = self.admin.runs.retrieve(run.id, wait=PATIENCE, until="ended")
        assert run.status in ("completed", "failed", "canceled")
        return self.call(run)

    def perform(self, action, **arguments):
        return self.outcome(self.propose(action, **arguments))

    def close(self):
        while self.processes:
            with self.processes.pop() as process:
                process.kill()
        for runner in list(self.serving):
            self.stop(runner)


class Proxy(ThreadingHTTPServer):
    """Hands each answer to `tamper`, which returns what to send, or None to hang up."""

    block_on_close = False

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), Relay)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.http = httpx.Client(base_url=upstream, timeout=PATIENCE)
        self.requests, self.tamper = [], lambda answer: answer
        in_background(lambda: self.serve_forever(0.02))

    def asks(self):
        return [one for one in self.requests if one.url.path == "/v1/claims"]

    def server_close(self):
        self.shutdown()
        super().server_close()


class Relay(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = self.server.http.build_request(
            self.command, self.path, content=body, headers=self.headers.items()
        )
        self.server.requests.append(request)
        with suppress(httpx.TransportError, ConnectionError):
            if answer := self.server.tamper(self.server.http.send(request)):
                self.send_response(answer.status_code)
                self.send_header("content-length", str(len(answer.content)))
                self.end_headers()
                self.wfile.write(answer.content)

    do_DELETE = do_GET = do_PUT = do_POST

    def log_message(self, *_):
        pass


def claims_in(answer):
    return answer.json()["data"] if answer.url.path == "/v1/claims" else []
