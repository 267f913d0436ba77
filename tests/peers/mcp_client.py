"""Speaks to the gateway with the official Python SDK, and prints what it got."""

import asyncio
import json
import sys

from mcp import Client
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client


async def main(url, key):
    http = create_mcp_http_client(headers={"authorization": f"Bearer {key}"})
    async with http, Client(streamable_http_client(url, http_client=http)) as client:
        names = [tool.name for tool in (await client.list_tools()).tools]
        result = await client.call_tool("payments__get_order", {"order_id": "7"})
        seen = {"names": names, "order": result.structured_content}
        print(json.dumps({**seen, "protocol": client.protocol_version}))


asyncio.run(main(*sys.argv[1:]))
