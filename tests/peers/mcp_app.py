"""A server made with the official MCP SDK, which speaks the protocol that has no handshake."""

import socket
from typing import Annotated

import uvicorn
from mcp.server.mcpserver import Context, Image, MCPServer
from pydantic import Field

server = MCPServer("mail", log_level="CRITICAL")


@server.tool()
def send(
    to: Annotated[str, Field(json_schema_extra={"x-mcp-header": "To"})],
    context: Context,
) -> dict[str, str]:
    """Send mail."""
    if to == "nobody":
        raise ValueError("No such user")
    return {"to": to, "protocol": context.request_context.protocol_version}


@server.tool(structured_output=False)
def scan(paths: list[str]) -> list[str | Image]:
    """Show pictures of mail."""
    return ["Scanned.", *map(Image, paths)]


listener = socket.create_server(("127.0.0.1", 0))
print(f"listening on http://127.0.0.1:{listener.getsockname()[1]}")
config = uvicorn.Config(server.streamable_http_app(), log_level="warning")
uvicorn.Server(config).run([listener])
