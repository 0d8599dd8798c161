"""The official Python client uses the tracker example with scoped tokens, and fills in its form."""

import asyncio
import os
import subprocess
import tempfile

from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client
from mcp.types import ElicitResult

TOKENS = "ada=ada-token-0123456789 issues:read issues:write,bob=bob-token-0123456789 issues:read"


async def try_user(url, user, mode, scenario):
    answers = []

    async def fill_in(_context, form):
        assert form.requested_schema["required"] == ["priority"]
        return answers.pop()

    async with create_mcp_http_client({"Authorization": f"Bearer {user}-token-0123456789"}) as http:
        transport = streamable_http_client(url, http_client=http)
        async with Client(transport, mode=mode, elicitation_callback=fill_in) as client:
            await scenario(client, answers)


async def write(client, answers):
    issue = (await client.call_tool("create_issue", {"title": "Login fails"})).structured_content

    async def triage(action, content=None):
        answers.append(ElicitResult(action=action, content=content))
        return await client.call_tool("triage_issue", {"id": issue["id"]})

    assert "declined" in (await triage("decline")).content[0].text
    assert "/priority" in (await triage("accept", {"priority": "soon"})).content[0].text
    triaged = await triage("accept", {"priority": "low", "close": True})
    assert triaged.structured_content == {**issue, "priority": "low", "open": False}


async def read(client, _answers):
    assert [tool.name for tool in (await client.list_tools()).tools] == ["get_issue", "search_issues"]
    assert (await client.call_tool("get_issue", {"id": 1})).structured_content["priority"] == "low"


with tempfile.TemporaryDirectory() as folder:
    command = [os.environ["TRACKER"], "serve", "--http", "0", "--store", "memory"]
    settings = {"TRACKER_DB": f"{folder}/issues.db", "TOOL_RUNTIME_TOKENS": TOKENS}
    with subprocess.Popen(command, env=settings, stderr=subprocess.PIPE, text=True) as tracker:
        try:
            url = tracker.stderr.readline().split()[-1]
            for mode in ["legacy", "auto"]:
                for user, scenario in [("ada", write), ("bob", read)]:
                    asyncio.run(asyncio.wait_for(try_user(url, user, mode, scenario), 60))
        finally:
            tracker.terminate()
