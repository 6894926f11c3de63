"""Each vendor's own account of a valid request. A check raises ValueError for any other."""

import copy
import json
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, TypeVar, cast

import anthropic
import httpx
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from google import genai
from google.genai import types as google_types
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from openrouter.components import ChatRequest
from pydantic import BaseModel, TypeAdapter
from pydantic_core import SchemaValidator

Json = dict[str, Any]
T = TypeVar("T")
ANTHROPIC_VERSION = anthropic.Anthropic(api_key="made-up").default_headers["anthropic-version"]


@dataclass(frozen=True)
class Request:
    case: str
    provider: str
    target: str
    headers: dict[str, str]
    body: Json


class Thinking(BaseModel):
    """DeepSeek's and Kimi's switch. They have no SDK, and have users pass it through OpenAI's."""

    type: Literal["enabled", "disabled"]


def with_lists(schema: object) -> Any:  # noqa: ANN401
    """A schema with a list for each Iterable, whose items pydantic would not check until read."""
    if isinstance(schema, list):
        return [with_lists(item) for item in schema]
    if isinstance(schema, dict):
        fields = {name: with_lists(field) for name, field in schema.items()}
        return fields | {"type": "list"} if fields.get("type") == "generator" else fields
    return schema


@cache
def validator(kind: type) -> SchemaValidator:
    adapter: TypeAdapter[object] = TypeAdapter(kind)
    adapter.rebuild()
    return SchemaValidator(with_lists(adapter.core_schema))


def validate(kind: type[T], value: object, strict: bool = True) -> T:
    """Validates JSON, with unknown fields and unknown enum values refused."""
    with warnings.catch_warnings():
        # Google's enums only warn of a value that they do not have.
        warnings.simplefilter("error", UserWarning)
        try:
            result: T = validator(cast(type, kind)).validate_json(
                json.dumps(value), strict=strict, extra="forbid"
            )
        except UserWarning as warning:
            raise ValueError(warning) from warning
    return result


def require_known(value: object) -> None:
    """OpenRouter's types take an unknown value or variant, and wrap it in a class that says so."""
    if type(value).__name__.startswith(("Unrecognized", "Unknown")):
        raise ValueError(f"OpenRouter's SDK does not know {value!r}")
    if isinstance(value, BaseModel):
        value = list(dict(value).values())
    if isinstance(value, list):
        for item in value:
            require_known(item)


def check_messages(request: Request) -> None:
    body = dict(request.body)
    version = request.headers["anthropic-version"]
    if version == "2023-06-01":
        # The SDK describes only the newest version of the API, which has dropped this field.
        validate(float, body.pop("temperature", 0))
    elif version != ANTHROPIC_VERSION:
        raise ValueError(f"the SDK describes version {ANTHROPIC_VERSION}, not {version}")
    validate(MessageCreateParamsStreaming, body)


def check_responses(request: Request) -> None:
    validate(ResponseCreateParamsStreaming, request.body)


def check_chat(request: Request) -> None:
    body = copy.deepcopy(request.body)
    if request.provider in ("deepseek", "kimi") and "thinking" in body:
        validate(Thinking, body.pop("thinking"))
    # Reasoning goes back in the field that the server sent it in, which OpenAI's own never does.
    for message in body["messages"]:
        for field in ("reasoning_content", "reasoning"):
            if message["role"] == "assistant" and isinstance(message.get(field), str):
                del message[field]
    validate(CompletionCreateParamsStreaming, body)


def check_openrouter(request: Request) -> None:
    parsed = validate(ChatRequest, request.body)
    require_known(parsed)
    # The SDK parses these by itself, and drops unknown fields as it does.
    for message, sent in zip(parsed.messages, request.body["messages"], strict=True):
        details = getattr(message, "reasoning_details", None) or []
        for detail, fields in zip(details, sent.get("reasoning_details", []), strict=True):
            validate(type(detail), fields)


def check_gemini(request: Request) -> None:
    """Google's types are not its wire format, so its SDK must also send all that we do."""
    fields = dict(request.body)
    contents = validate(list[google_types.Content], fields.pop("contents"))
    generation = fields.pop("generationConfig")
    # Only lax validation reads base64 here. A value that it coerced would be sent differently.
    config = validate(google_types.GenerateContentConfig, fields | generation, strict=False)
    SENT_TO_GOOGLE.clear()
    list(GOOGLE.models.generate_content_stream(model="m", contents=list(contents), config=config))
    require_within(request.body, SENT_TO_GOOGLE[0], "body")


def keep_request(request: httpx.Request) -> httpx.Response:
    SENT_TO_GOOGLE.append(json.loads(request.content))
    return httpx.Response(200, text="data: {}\n\n")


SENT_TO_GOOGLE: list[Json] = []
# This client opens no connection: its transport is the function above.
GOOGLE = genai.Client(
    vertexai=False,
    api_key="made-up",
    http_options=google_types.HttpOptions(
        base_url="http://unused.invalid",
        httpx_client=httpx.Client(transport=httpx.MockTransport(keep_request), trust_env=False),
    ),
)


def require_within(ours: object, theirs: object, path: str) -> None:
    """Protocol buffers' JSON takes both spellings of a name, and both alphabets of base64."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for name, value in ours.items():
            snake_case = re.sub("[A-Z]", lambda letter: "_" + letter[0].lower(), name)
            require_within(value, theirs.get(name, theirs.get(snake_case)), f"{path}.{name}")
    elif isinstance(ours, list) and isinstance(theirs, list):
        for our_item, their_item in zip(ours, theirs, strict=True):
            require_within(our_item, their_item, f"{path}[]")
    elif theirs not in (ours, str(ours).replace("+", "-").replace("/", "_")):
        raise ValueError(f"{path} is {ours!r}, where Google's SDK sends {theirs!r}")


def check_for(request: Request) -> Callable[[Request], None]:
    if request.provider == "openrouter":
        return check_openrouter
    return {
        "messages": check_messages,
        "responses": check_responses,
        "completions": check_chat,
        "streamGenerateContent?alt=sse": check_gemini,
    }[re.split("[/:]", request.target)[-1]]
