"""Tool calls for models that have none: describe the tools, and constrain the reply to one call.

The arms know only tool calls. This module rewrites their requests as plain messages, and reads
the replies back into calls.
"""

import json
from collections.abc import Callable
from dataclasses import replace

from pydantic_core import from_json

from agent_or_not.core.messages import SUBMIT, Json, Message, Reply, Request, ToolCall, ToolSpec
from agent_or_not.core.model import OnText
from agent_or_not.core.schemas import describe_type, map_schemas
from agent_or_not.core.unwrapping import json_in

_THOUGHT_CHARS = 160
_REPLY = ToolSpec(
    "reply",
    "Answer the user in words.",
    {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
)
_FORMAT = (
    'Each of your turns is one JSON object: {"thought": a few words, "tool": a tool\'s name, '
    '"arguments": its arguments}.'
)
# Small models copy an example better than they follow a rule. It shows both ways to go on.
_EXAMPLE = """
If something is missing, fetch it, as with this made-up tool:
{"thought": "I lack the stock level.", "tool": "get_stock", "arguments": {"item": "bolt"}}
If the messages already hold everything, answer:
{"thought": "I have all I need.", "tool": "submit", "arguments": {...}}"""


def describe_tools(request: Request) -> Request:
    """Return the request with its tools in the system prompt, and a schema for one call."""
    if not request.tools or request.tools_in_prompt:
        return request
    listed = _listed(request)
    guide = "\n".join(["Tools:", *map(_signature, listed), "", _FORMAT])
    if request.tools[-1].name == SUBMIT:
        guide += _EXAMPLE
    first, *rest = request.messages
    if first.role != "system":
        first, rest = Message("system"), list(request.messages)
    system = Message("system", f"{first.text}\n\n{guide}".strip())
    only = _REPLY.name if request.tool_choice == "none" else request.force_tool
    return replace(
        request,
        messages=(system, *map(_as_plain, rest)),
        schema=_one_of([spec for spec in listed if only in (None, spec.name)]),
        tools_in_prompt=True,
    )


def read_calls(request: Request, reply: Reply) -> Reply:
    """Turn a reply's JSON into a tool call. Any other reply is returned as it is."""
    if not request.tools_in_prompt or reply.finish != "stop":
        return reply
    try:
        step = from_json(json_in(reply.message.text))
    except ValueError:
        return reply
    if not (isinstance(step, dict) and isinstance(step.get("tool"), str)):
        return reply
    if (words := _words(request, step)) is not None:
        return replace(reply, message=replace(reply.message, text=words))
    call_id = f"call_{sum(message.role == 'assistant' for message in request.messages) + 1}"
    call = ToolCall(call_id, step["tool"], _json(step.get("arguments", {})))
    thought = str(step.get("thought", ""))
    return replace(reply, message=replace(reply.message, text=thought, calls=(call,)))


def user_text_only(request: Request, on_text: OnText) -> OnText:
    """Pass on only the words meant for the user, not the JSON around them."""
    if not request.tools_in_prompt:
        return on_text
    received, passed = "", 0

    def feed(delta: str) -> None:
        nonlocal received, passed
        received += delta
        on_text("")
        try:
            step = from_json(received, allow_partial="trailing-strings")
        except ValueError:
            return
        words = _words(request, step) if isinstance(step, dict) else None
        if words and len(words) > passed:
            on_text(words[passed:])
            passed = len(words)

    return feed


def _listed(request: Request) -> tuple[ToolSpec, ...]:
    must_call = request.tool_choice == "required"
    return request.tools if must_call else (*request.tools, _REPLY)


def _words(request: Request, step: Json) -> str | None:
    arguments = step.get("arguments")
    if (
        step.get("tool") == _REPLY.name
        and _REPLY in _listed(request)
        and isinstance(arguments, dict)
    ):
        return str(arguments.get("text", ""))
    return None


def _signature(spec: ToolSpec) -> str:
    fields = spec.parameters.get("properties", {})
    required = spec.parameters.get("required", ())
    parameters = ", ".join(
        f"{name}{'' if name in required else '?'}: {describe_type(field, spec.parameters)}"
        for name, field in fields.items()
    )
    notes = "".join(
        f" {name}: {field['description']}"
        for name, field in fields.items()
        if "description" in field
    )
    # `submit` takes the answer's fields, which the system message has already explained.
    if spec.name == SUBMIT:
        return f"- submit({', '.join(fields)}): {spec.description}"
    return f"- {spec.name}({parameters}): {spec.description}{notes}"


def _one_of(specs: list[ToolSpec]) -> Json:
    """Return a schema for a call of any one tool. Definitions move to its top, named by tool."""
    steps, definitions = [], {}
    for spec in specs:
        parameters = json.loads(
            json.dumps(spec.parameters).replace("#/$defs/", f"#/$defs/{spec.name}-")
        )
        for name, definition in parameters.pop("$defs", {}).items():
            definitions[f"{spec.name}-{name}"] = definition
        properties = {
            "thought": {"type": "string", "maxLength": _THOUGHT_CHARS},
            "tool": {"const": spec.name},
            "arguments": {"additionalProperties": False, **parameters},
        }
        steps.append(
            {
                "type": "object",
                "properties": properties,
                "required": list(properties),
                "additionalProperties": False,
            }
        )
    union = steps[0] if len(steps) == 1 else {"anyOf": steps}
    return {**union, "$defs": definitions} if definitions else union


def map_answer_schemas(call: Json, change: Callable[[Json], Json]) -> Json:
    """Apply `change` to each part of a call's schema that describes the answer of `submit`."""

    def in_submit(node: Json) -> Json:
        parts = node.get("properties", {})
        if parts.get("tool") != {"const": SUBMIT}:
            return node
        return node | {"properties": parts | {"arguments": map_schemas(parts["arguments"], change)}}

    changed: Json = map_schemas(call, in_submit)
    for name, definition in changed.get("$defs", {}).items():
        if name.startswith(f"{SUBMIT}-"):
            changed["$defs"][name] = map_schemas(definition, change)
    return changed


def _as_plain(message: Message) -> Message:
    if message.role == "tool":
        return Message("user", f"Tool result:\n{message.text}")
    if not message.calls:
        return message
    steps = (
        f'{{"thought": {_json(message.text)}, "tool": {_json(call.name)}, '
        f'"arguments": {call.arguments}}}'
        for call in message.calls
    )
    return Message("assistant", "\n".join(steps))


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
