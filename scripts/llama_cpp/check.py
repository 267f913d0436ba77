"""Takes a Run with a tool call through Countersign to a real llama.cpp, in each format that it speaks.

The model is tiny, so this proves the wire formats and says nothing about behaviour.
It then has the model author a Skill proposal from one of those Sessions.
It needs llama.cpp's `llama-server`, and fetches 270 MB of weights from huggingface.co once:

    pip install -r scripts/llama_cpp/requirements.txt
    cargo build
    python scripts/llama_cpp/check.py
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import IO, Any
from urllib.error import HTTPError, URLError
from urllib.request import ProxyHandler, Request, build_opener

from convert import write_gguf

HERE = Path(__file__).resolve().parent
PROVIDERS = ("openai_chat", "openai_responses", "anthropic")
HTTP = build_opener(ProxyHandler({}))


@dataclass
class Api:
    url: str
    key: str

    def send(self, method: str, path: str, body: object = None) -> Any:
        headers = {
            "authorization": f"Bearer {self.key}",
            "countersign-version": "2026-08-27",
            "content-type": "application/json",
        }
        data = None if body is None else json.dumps(body).encode()
        try:
            with HTTP.open(Request(f"{self.url}/v1{path}", data, headers, method=method)) as response:
                return json.load(response)
        except HTTPError as error:
            sys.exit(f"{method} {path} answered {error.code}: {error.read().decode()}")


class Shop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"status":"shipped"}')

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def running(command: list[str], log: IO[str]) -> Iterator[subprocess.Popen[str]]:
    # Without DATABASE_URL, `countersign dev` keeps to a database of its own.
    environment = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
    environment["CLAWHUB_REGISTRY"] = "http://127.0.0.1:0"  # Nothing can listen there.
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True, env=environment) as process:
        try:
            yield process
        finally:
            process.terminate()


def start_llama(stack: ExitStack, program: str, folder: Path) -> str:
    write_gguf(folder / "model.gguf")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [program, "--model", str(folder / "model.gguf"), "--host", "127.0.0.1", "--port", str(port)]
    command += ["--offline", "--jinja", "--chat-template-file", str(HERE / "template.jinja")]
    command += ["--temp", "0", "--parallel", "1"]
    log = folder / "llama.log"
    process = stack.enter_context(running(command, stack.enter_context(log.open("w"))))
    while process.poll() is None:
        try:
            HTTP.open(f"http://127.0.0.1:{port}/health").close()
            return f"http://127.0.0.1:{port}/v1"
        except URLError:
            time.sleep(0.2)
    sys.exit(f"llama.cpp did not start:\n{log.read_text()}")


def start_countersign(stack: ExitStack, program: str, folder: Path) -> Api:
    command = [program, "dev", "--listen", "127.0.0.1:0", "--data-dir", str(folder / "data")]
    log = folder / "countersign.log"
    process = stack.enter_context(running(command, stack.enter_context(log.open("w"))))
    exported = {}
    for line in process.stdout or []:
        name, _, value = line.strip().removeprefix("export ").partition("=")
        exported[name] = value
        if "COUNTERSIGN_URL" in exported and "COUNTERSIGN_API_KEY" in exported:
            return Api(exported["COUNTERSIGN_URL"], exported["COUNTERSIGN_API_KEY"])
    sys.exit(f"Countersign did not start:\n{log.read_text()}")


def add_shop_skill(stack: ExitStack, api: Api) -> None:
    shop = stack.enter_context(HTTPServer(("127.0.0.1", 0), Shop))
    threading.Thread(target=shop.serve_forever, daemon=True).start()
    stack.callback(shop.shutdown)
    get_order = {
        "description": "Read one order.",
        "effect": "read",
        "input_schema": {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]},
        "http": {"method": "GET", "url": f"http://127.0.0.1:{shop.server_port}/orders/{{order_id}}"},
    }
    api.send("POST", "/skills", {"id": "shop", "description": "Look up orders.", "actions": {"get_order": get_order}})


def check(api: Api, base_url: str, provider: str, stream: bool) -> bool:
    name = f"{provider}-{'streamed' if stream else 'whole'}"
    model = {"provider": provider, "model": "smollm2", "base_url": base_url, "stream": stream, "max_output_tokens": 96}
    api.send("PUT", f"/model-routing-profiles/{name}", {"models": [model]})
    api.send("POST", "/agents", {"name": name, "instructions": "Help customers.", "model_routing_profile_key": name})
    api.send("POST", "/deployments", {"name": name, "agent": name})
    binding = {"skill": {"id": "shop", "source": "local", "version": 1}, "actions": ["get_order"]}
    api.send("PUT", f"/deployments/{name}/bindings/shop", binding)

    run = api.send("POST", "/runs?wait=120&until=ended", {"deployment": name, "input": "Look up order 7."})
    calls = [(call["arguments"], call["status"]) for call in api.send("GET", f"/action-calls?run={run['id']}")["data"]]
    used_the_result = run["status"] == "completed" and "shipped" in run["reply"]
    passed = used_the_result and calls == [({"order_id": "7"}, "succeeded")] and run["usage"]["output_tokens"] > 0
    print(f"{'ok' if passed else 'FAILED'}  {name}: {run['status']}, {calls}, {run['reply']!r}\n    {run['usage']}")
    return passed


def author(api: Api, base_url: str) -> bool:
    """So small a model may well write no usable Skill. The job must end in order all the same."""
    model = {"provider": "openai_chat", "model": "smollm2", "base_url": base_url, "max_output_tokens": 400}
    model["provider_options"] = {"tool_choice": "required"}
    api.send("PUT", "/model-routing-profiles/author", {"models": [model]})
    session = api.send("GET", "/sessions")["data"][0]["id"]
    request = {"source_session_ids": [session], "model_routing_profile_key": "author", "skill_name": "order-lookup"}
    proposal = api.send("POST", "/skill-proposals", request)
    while proposal["status"] == "authoring":
        proposal = api.send("GET", f"/skill-proposals/{proposal['id']}?wait=120")
    note = api.send("GET", f"/skill-proposals/{proposal['id']}/notes")["data"][-1]["message"]
    passed: bool = proposal["error"] in (None, "authoring_failed") and proposal["usage"]["output_tokens"] > 0
    print(f"{'ok' if passed else 'FAILED'}  authoring: {proposal['status']}, {note}\n    {proposal['usage']}")
    print(proposal["skill"]["entry"] if proposal["skill"] else "", end="")
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--countersign", default=str(HERE.parents[1] / "target/debug/countersign"))
    parser.add_argument("--llama-server", default="llama-server")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # Started by root, Postgres runs as `nobody`, who must be able to reach its data.
        folder.chmod(0o711)
        base_url = start_llama(stack, arguments.llama_server, folder)
        api = start_countersign(stack, arguments.countersign, folder)
        add_shop_skill(stack, api)
        outcomes = [check(api, base_url, provider, stream) for provider in PROVIDERS for stream in (False, True)]
        outcomes.append(author(api, base_url))
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
