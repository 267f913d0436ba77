"""What the Python peers share: the two outbound calls and the HTTP face that the benchmark drives.

POST /start  {id, approval}  answers "pending" once parked, or the final reply
POST /decide {id}            approves, and answers with the final reply
"""

import asyncio
import functools
import json
import os
from typing import Any, Protocol

import aiohttp
from aiohttp import web

Message = dict[str, Any]
PENDING = "pending"
MODEL_HEADERS = {"Authorization": f"Bearer {os.environ['MODEL_TOKEN']}"}
ACTION_HEADERS = {"Authorization": f"Bearer {os.environ['ACTION_TOKEN']}"}
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "send_note",
            "parameters": {
                "type": "object",
                "properties": {"text": {"type": "string"}},
            },
        },
    }
]


class Peer(Protocol):
    async def start(self, run_id: str, approval: bool) -> str: ...
    async def decide(self, run_id: str) -> str: ...


@functools.cache
def _stub() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(os.environ["STUB_URL"], raise_for_status=True)


async def call_model(messages: list[Message]) -> Message:
    request = {"model": "stub", "messages": messages, "tools": TOOLS}
    async with _stub().post(
        "/v1/chat/completions", json=request, headers=MODEL_HEADERS
    ) as response:
        message: Message = (await response.json())["choices"][0]["message"]
        return message


async def write(arguments: dict[str, Any], key: str) -> str:
    headers = ACTION_HEADERS | {"Idempotency-Key": key}
    async with _stub().post("/tool", json=arguments, headers=headers) as response:
        return await response.text()


async def call_tool(run_id: str, call: Message) -> Message:
    arguments = json.loads(call["function"]["arguments"])
    content = await write(arguments, f"{run_id}:{call['id']}")
    return {"role": "tool", "tool_call_id": call["id"], "content": content}


async def close_stub() -> None:
    await _stub().close()


async def serve(peer: Peer) -> None:
    async def start(request: web.Request) -> web.Response:
        body = await request.json()
        return web.json_response(await peer.start(body["id"], body["approval"]))

    async def decide(request: web.Request) -> web.Response:
        return web.json_response(await peer.decide((await request.json())["id"]))

    app = web.Application()
    app.add_routes([web.post("/start", start), web.post("/decide", decide)])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", int(os.environ["PEER_PORT"])).start()
    await asyncio.Event().wait()
