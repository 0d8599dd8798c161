"""The providers' own Python SDKs, as checks of a request's tools and messages."""

import anthropic.types
import botocore.session
import botocore.validate
import google.genai.types
import openai.types.chat
import openai.types.responses
import pydantic

CONVERSE = botocore.session.get_session().get_service_model("bedrock-runtime").operation_model("Converse")


def listed(value):
    """Reads pydantic's lazy iterables, which validate only as they are read."""
    if isinstance(value, dict):
        return {key: listed(item) for key, item in value.items()}
    if isinstance(value, str) or not hasattr(value, "__iter__"):
        return value
    return [listed(item) for item in value]


def typed(kind):
    adapter = pydantic.TypeAdapter(kind)

    def check(values):
        for value in values:
            # A key that the SDK does not know is dropped, and shows as a difference.
            assert listed(adapter.validate_python(value)) == value, value

    return check


chat_tools = typed(openai.types.chat.ChatCompletionFunctionToolParam)
chat_messages = typed(openai.types.chat.ChatCompletionMessageParam)
responses_tools = typed(openai.types.responses.FunctionToolParam)
responses_input = typed(openai.types.responses.ResponseInputItemParam)
anthropic_tools = typed(anthropic.types.ToolParam)
anthropic_messages = typed(anthropic.types.MessageParam)


def check_request(dialect, request):
    if dialect == "bedrock":
        report = botocore.validate.ParamValidator().validate({"modelId": "m", **request}, CONVERSE.input_shape)
        assert not report.has_errors(), report.generate_report()
    elif dialect == "gemini":
        for tool in request["tools"]:
            google.genai.types.Tool.model_validate(tool)
        for content in request.get("contents", []):
            google.genai.types.Content.model_validate(content)
    elif dialect.startswith("anthropic"):
        anthropic_tools(request["tools"])
        anthropic_messages(request.get("messages", []))
        if dialect == "anthropic-strict":
            for tool in request["tools"]:
                anthropic.transform_schema(tool["input_schema"])
    elif dialect.startswith("openai-responses"):
        responses_tools(request["tools"])
        responses_input(request.get("input", []))
    else:
        chat_tools(request["tools"])
        chat_messages(request.get("messages", []))
