"""The official Python client, in each era and on each transport."""

import asyncio
import os
import uuid

from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

SERVERS = [
    StdioServerParameters(command=os.environ["SERVER_PROGRAM"], args=["serve", "--store", "memory"]),
    os.environ["SERVER_URL"],
]


async def consent(_context, question):
    return ElicitResult(action="accept" if "Pay 5 " in question.message else "decline")


async def try_server(server, mode, version):
    async with Client(server, mode=mode, elicitation_callback=consent) as client:
        assert client.protocol_version == version
        assert "Also known as: sum" in (await client.list_tools()).tools[0].description
        session = {"tool-runtime/session": uuid.uuid4().hex}

        async def call(name, **arguments):
            return await client.call_tool(name, arguments, meta=session)

        assert (await call("add", a=2**53, b=1)).content[0].text == str(2**53 + 1)
        assert (await call("whoami")).structured_content["session"] == session["tool-runtime/session"]
        assert (await call("repeat", text="é", times=2)).content[0].text == "éé"
        assert not (await call("set_fee", fee=1)).is_error
        assert (await call("add", a=1)).is_error
        assert (await call("pay", amount=6)).is_error
        assert (await call("pay", amount=5)).content[0].text == '{"payments":1}'


for server in SERVERS:
    for mode, version in [("legacy", "2025-11-25"), ("auto", "2026-07-28")]:
        asyncio.run(asyncio.wait_for(try_server(server, mode, version), 60))
