"""The official Python client reads, completes and watches the tracker example, in each era."""

import asyncio
import json
import os
import tempfile

from mcp import Client, StdioServerParameters
from mcp.types import PromptReference, ResourceUpdatedNotification


async def try_tracker(folder, mode):
    settings = {"TRACKER_DB": f"{folder}/issues.db", "TOOL_RUNTIME_STORE": "memory"}
    server = StdioServerParameters(command=os.environ["TRACKER"], args=["serve"], env=settings)
    updates = asyncio.Queue()

    async def note(message):
        if isinstance(message, ResourceUpdatedNotification):
            updates.put_nowait(message.params)

    async with Client(server, mode=mode, message_handler=note) as client:

        async def read(uri):
            return json.loads((await client.read_resource(uri)).contents[0].text)

        await client.call_tool("create_issue", {"title": "Login fails"})
        assert (await client.list_resource_templates()).resource_templates[0].uri_template == "issue://{id}"
        assert (await read("issue://1"))["open"]
        assert "Login fails" in (await client.get_prompt("summarise", {"id": "1"})).messages[0].content.text
        prompt = PromptReference(type="ref/prompt", name="summarise")
        assert (await client.complete(prompt, {"name": "id", "value": ""})).completion.values == ["1"]

        if mode == "legacy":
            await client.subscribe_resource("issue://1")
            await client.call_tool("close_issue", {"id": 1})
            update = await updates.get()
        else:
            async with client.listen(resource_subscriptions=["issue://1"]) as subscription:
                await client.call_tool("close_issue", {"id": 1})
                update = await anext(subscription)
        assert update.uri == "issue://1"
        assert not (await read("issue://1"))["open"]


for mode in ["legacy", "auto"]:
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(asyncio.wait_for(try_tracker(folder, mode), 60))
