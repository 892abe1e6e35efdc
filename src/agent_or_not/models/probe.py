"""Find out in a few tiny calls what a model can do, and which settings it needs."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace

from agent_or_not.core.budget import Budget
from agent_or_not.core.errors import SetupError
from agent_or_not.core.log import Log
from agent_or_not.core.messages import Json, Message, Reply, Request, ToolSpec
from agent_or_not.core.meter import Meter
from agent_or_not.core.model import Model
from agent_or_not.core.outcome import Halt
from agent_or_not.core.text import one_line
from agent_or_not.models.endpoint import Endpoint
from agent_or_not.models.registry import open_models

_TIMEOUT_S = 120
_OUTPUT_TOKENS = 1024  # Room for a reasoning model to think.
_CITY: Json = {
    "type": "object",
    "properties": {"city": {"type": "string", "maxLength": 40}},
    "required": ["city"],
    "additionalProperties": False,
}
_WEATHER = ToolSpec("weather", "Today's weather in a city.", _CITY)


@dataclass(frozen=True, slots=True)
class Finding:
    name: str
    works: bool
    """With the settings as they are."""
    detail: str
    settings: dict[str, str] = field(default_factory=dict)
    """Settings that were tried and would make it work."""


class _Failed(Exception):
    """The model did not do what a probe asked."""


async def probe(endpoint: Endpoint) -> list[Finding]:
    """Raises `SetupError` if even a plain request gets no reply."""
    settings = endpoint.settings
    modes = [("structured_output", mode) for mode in ("json_schema", "tool", "json", "prompt")]
    alternatives = [] if endpoint.embedded else [*modes, ("tools", "prompted")]
    changes = [{key: value} for key, value in alternatives if getattr(settings, key) != value]
    async with open_models([endpoint]) as (model,):
        try:
            reply = await _ask(model, Request((Message("user", "Say OK."),)))
        except _Failed as failure:
            raise SetupError(f"{endpoint.name} gave no reply. {failure}") from None
        findings = [_usage(reply)]
        for name, key, check in (
            ("structured output", "structured_output", _structured),
            ("tool calls", "tools", _tools),
        ):
            if (problem := await _problem(check, model)) is None:
                findings.append(
                    Finding(name, True, f"{key} = {json.dumps(getattr(settings, key))}")
                )
            else:
                remedy = await _first_working(check, endpoint, [c for c in changes if key in c])
                findings.append(Finding(name, False, problem, remedy))
                # Prompted tools rest on structured output, so they are tried with its remedy.
                changes = [remedy | change for change in changes]
    return findings


def _usage(reply: Reply) -> Finding:
    usage = reply.usage
    if not usage.complete:
        return Finding("usage", False, "No token counts came back, so totals will be unknown.")
    return Finding("usage", True, f"{usage.input_tokens} tokens in, {usage.output_tokens} out")


async def _first_working(
    check: Callable[[Model], Awaitable[None]], endpoint: Endpoint, changes: Sequence[dict[str, str]]
) -> dict[str, str]:
    for change in changes:
        settings = endpoint.settings.model_copy(update=change)
        info = replace(endpoint.info, prompted_tools=settings.tools == "prompted")
        async with open_models([replace(endpoint, info=info, settings=settings)]) as (model,):
            if await _problem(check, model) is None:
                return change
    return {}


async def _problem(check: Callable[[Model], Awaitable[None]], model: Model) -> str | None:
    try:
        await check(model)
    except (_Failed, SetupError) as failure:
        return str(failure)
    return None


async def _structured(model: Model) -> None:
    question = Message("user", "What is the capital of France? Give one field, city (string).")
    text = (await _ask(model, Request((question,), schema=_CITY))).message.text
    if not _names_a_city(text):
        raise _Failed(f"The reply does not follow the schema: {one_line(text, 60)!r}")


async def _tools(model: Model) -> None:
    question = Message("user", "Use the tool to get the weather in Paris.")
    said = (await _ask(model, Request((question,), (_WEATHER,), "required"))).message
    if not any(c.name == _WEATHER.name and _names_a_city(c.arguments) for c in said.calls):
        raise _Failed(f"The reply holds no usable call: {one_line(said.text, 60)!r}")
    # Some servers accept a call, but not the turn that answers it.
    results = (Message("tool", "Sunny.", call_id=call.id) for call in said.calls)
    await _ask(model, Request((question, said, *results), (_WEATHER,)))


def _names_a_city(text: str) -> bool:
    try:
        return isinstance(json.loads(text)["city"], str)
    except (ValueError, LookupError, TypeError, RecursionError):
        return False


async def _ask(model: Model, request: Request) -> Reply:
    most = min(_OUTPUT_TOKENS, model.info.max_output_tokens)
    try:
        async with asyncio.timeout(_TIMEOUT_S):
            reply = await Meter(model, Budget(), Log()).ask(
                replace(request, max_output_tokens=most)
            )
    except TimeoutError:
        raise _Failed(f"Nothing came within {_TIMEOUT_S} s.") from None
    if isinstance(reply, Halt):
        raise _Failed(reply.detail)
    return reply
