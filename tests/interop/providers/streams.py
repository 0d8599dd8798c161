"""Gives the streams that the property test saved to the providers' own SDKs.

Each SDK must accept every event, and find the text and calls that we sent back in the next request.
"""

import io
import json
import sys
from pathlib import Path

import anthropic
import botocore.awsrequest
import botocore.session
import google.genai
import httpx2
import openai
import urllib3

from sdks import check_request


def serving(body):
    """An HTTP client that answers any request with `body`, and never opens a connection."""
    headers = {"content-type": "text/event-stream"}
    return httpx2.Client(transport=httpx2.MockTransport(lambda _: httpx2.Response(200, headers=headers, content=body)))


def strict(client, body):
    return client(api_key="unused", http_client=serving(body), _strict_response_validation=True)


def plain(model):
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


def chat(body, request):
    with strict(openai.OpenAI, body).chat.completions.stream(model="m", messages=[]) as stream:
        message = stream.until_done().current_completion_snapshot.choices[0].message
    ours = request["messages"][0]
    assert message.content == ours["content"]
    theirs = [(call.id, call.function.name, call.function.arguments) for call in message.tool_calls or []]
    assert theirs == [(call["id"], call["function"]["name"], call["function"]["arguments"]) for call in ours.get("tool_calls", [])]


def responses(body, request):
    with strict(openai.OpenAI, body).responses.stream(model="m", input=[]) as stream:
        *_, last = stream
    ours = [item for item in request["input"] if item["type"] != "function_call_output"]
    assert [plain(item) for item in last.response.output] == ours


def messages(body, request):
    with strict(anthropic.Anthropic, body).messages.stream(model="m", max_tokens=1, messages=[]) as stream:
        content = stream.get_final_message().content
    assert [plain(block) for block in content] == request["messages"][0]["content"]


def gemini(body, request):
    def gathered(parts):
        text = [(character, part.get("thought")) for part in parts for character in part.get("text", "")]
        return text, [part for part in parts if "functionCall" in part]

    client = google.genai.Client(api_key="unused", http_options={"httpx_client": serving(body)})
    config = {"automatic_function_calling": {"disable": True}}
    chunks = client.models.generate_content_stream(model="m", contents="Go.", config=config)
    theirs = [plain(part) for chunk in chunks for part in chunk.parts]
    assert gathered(theirs) == gathered(request["contents"][0]["parts"])


def bedrock(body, request):
    def answer(request, **_):
        return botocore.awsrequest.AWSResponse(request.url, 200, {}, urllib3.HTTPResponse(io.BytesIO(body), preload_content=False))

    client = BOTOCORE.create_client("bedrock-runtime", "us-east-1", aws_access_key_id="unused", aws_secret_access_key="unused")
    client.meta.events.register("before-send", answer)
    text, calls = "", []
    for event in client.converse_stream(modelId="m")["stream"]:
        assert event, "an event that botocore does not know"
        if start := event.get("contentBlockStart"):
            calls.append({**start["start"]["toolUse"], "input": ""})
        delta = event.get("contentBlockDelta", {}).get("delta", {})
        text += delta.get("text", "")
        if "toolUse" in delta:
            calls[-1]["input"] += delta["toolUse"]["input"]
    theirs = [{"toolUse": {**call, "input": json.loads(call["input"] or "{}")}} for call in calls]
    assert [{"text": text}, *theirs] == request["messages"][0]["content"][1:]


BOTOCORE = botocore.session.get_session()
CHECKS = {"openai": chat, "openai-responses": responses, "anthropic": messages, "gemini": gemini, "bedrock": bedrock}

for dialect, check in CHECKS.items():
    paths = sorted(Path(sys.argv[1], dialect).glob("*.stream"))
    assert paths, f"no streams for {dialect}"
    for path in paths:
        request = json.loads(path.with_suffix(".json").read_text())
        try:
            check(path.read_bytes(), request)
            check_request(dialect, request)
        except Exception as error:
            raise AssertionError(path) from error
    print(f"{dialect}: the SDK reads {len(paths)} streams as we do, and accepts the history")
