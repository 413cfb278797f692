"""Uses a server through the official Python client, and prints what it saw as JSON.

client.py MODE http URL TOKEN
client.py MODE stdio PROGRAM ARGUMENT...
"""

import asyncio
import json
import sys

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


async def use(server, mode):
    async with Client(server, mode=mode) as client:
        tools = await client.list_tools()
        listed = await client.call_tool("list_notes", {})
        hidden = await client.call_tool("show_note", {"id": 2})
        unknown = None
        try:
            await client.call_tool("drop_notes", {})
        except MCPError as error:
            unknown = error.code
        return {
            "version": client.protocol_version,
            "tools": [tool.name for tool in tools.tools],
            "records": listed.structured_content["records"],
            "hidden": hidden.is_error and json.loads(hidden.content[0].text)["error"]["code"],
            "unknown": unknown,
        }


async def main(mode, transport, target, *rest):
    if transport == "stdio":
        return await use(StdioServerParameters(command=target, args=list(rest)), mode)
    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {rest[0]}"}, timeout=120, trust_env=False) as http:
        return await use(streamable_http_client(target, http_client=http), mode)


print(json.dumps(asyncio.run(main(*sys.argv[1:]))))
