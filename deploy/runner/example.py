"""A stdio MCP server with one slow tool, for trying a Runner and its restarts."""

import json
import socket
import sys
import time
from typing import Any

Json = dict[str, Any]

# With no annotations it counts as a change: held for a person, and never sent twice.
WAIT = {
    "name": "wait",
    "description": "Waits, and says on which host.",
    "inputSchema": {
        "type": "object",
        "properties": {"seconds": {"type": "number", "minimum": 0, "maximum": 20}},
        "required": ["seconds"],
    },
}


def answer(request: Json) -> Json:
    match request["method"]:
        case "initialize":
            result: Json = {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "example", "version": "1"},
            }
        case "tools/list":
            result = {"tools": [WAIT]}
        case "tools/call":
            time.sleep(request["params"]["arguments"]["seconds"])
            text = f"Waited on {socket.gethostname()}."
            result = {"content": [{"type": "text", "text": text}]}
        case _:
            return {"error": {"code": -32601, "message": "No such method"}}
    return {"result": result}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        reply = {"jsonrpc": "2.0", "id": request["id"], **answer(request)}
        print(json.dumps(reply), flush=True)
