"""One structured call through instructor, with the meter underneath it.

instructor holds the schema and parses the reply. It never sees a provider: its `create` function
hands the request to the meter, so that usage is counted before instructor can rewrite it. Its own
re-asking is off, and no `context` is passed, which would render documents as Jinja.
"""

import copy
import logging
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import instructor
from instructor.core import InstructorRetryException
from openai.types import CompletionUsage
from openai.types.chat import ChatCompletion, ChatCompletionMessage
from openai.types.chat.chat_completion import Choice
from pydantic import BaseModel

from agent_or_not.core import answers
from agent_or_not.core.harness import Harness
from agent_or_not.core.messages import Json, Message, Reply, Request
from agent_or_not.core.outcome import Halt


@dataclass(slots=True)
class _Exchange:
    """Carries one request through instructor and its reply back out, past instructor's wrapping."""

    ask: Callable[[], Awaitable[Reply | Halt]]
    result: Reply | Halt | Exception | None = None


async def ask_for_answer(
    harness: Harness, messages: tuple[Message, ...]
) -> tuple[Message, answers.Parsed] | Halt:
    """Make exactly one model call. Returns what the model said, and the answer read from it."""
    schema = harness.problem.schema
    request = Request(messages, schema=harness.problem.answer_schema)
    exchange = _Exchange(lambda: harness.meter.ask(request))
    answer = await _through_instructor(schema, exchange)
    reply = exchange.result
    if isinstance(reply, Exception):
        raise reply
    assert reply is not None
    if isinstance(reply, Halt):
        return reply
    if reply.finish == "refusal":
        return Halt("refusal", reply.message.text)
    if reply.finish in ("length", "pause"):
        return Halt("truncated", "the reply hit the output cap")
    if reply.finish == "malformed":
        return reply.message, answers.rejected("The provider could not read the reply as JSON.")
    # On failure, read it again by the shared rule, for the complaints and the sound fields.
    return reply.message, answer or answers.parse(schema, reply.message.text)


async def warm_up(schema: type[BaseModel]) -> None:
    """Pay for instructor's lazy imports and set-up before a clock starts. Sends nothing."""

    async def no_reply() -> Halt:
        return Halt("crash")

    await _through_instructor(schema, _Exchange(no_reply))


async def _through_instructor(schema: type[BaseModel], exchange: _Exchange) -> BaseModel | None:
    try:
        answer: BaseModel = await _client()(
            response_model=_prepared(schema),
            messages=[],
            max_retries=0,
            strict=False,
            exchange=exchange,
        )
    except InstructorRetryException:
        return None
    return answer


async def _create(exchange: _Exchange, **_: Any) -> ChatCompletion:
    try:
        exchange.result = await exchange.ask()
    except Exception as error:
        exchange.result = error
    text = exchange.result.message.text if isinstance(exchange.result, Reply) else ""
    message = ChatCompletionMessage(role="assistant", content=text)
    return ChatCompletion(
        id="",
        object="chat.completion",
        created=0,
        model="",
        choices=[Choice(index=0, finish_reason="stop", message=message)],
        # The meter has the real usage. Given none, instructor would try to import Anthropic's SDK
        # on every call, which takes seconds where it is installed.
        usage=CompletionUsage(prompt_tokens=0, completion_tokens=0, total_tokens=0),
    )


@cache
def _client() -> Callable[..., Awaitable[Any]]:
    # Every failed parse is in the run's log already; instructor would print it as an error too.
    logging.getLogger("instructor.v2.retry").setLevel(logging.CRITICAL)
    client: Any = instructor.patch(create=_create, mode=instructor.Mode.JSON_SCHEMA)
    _check_each_schema_once()
    return client  # type: ignore[no-any-return]


def _check_each_schema_once() -> None:
    """instructor searches a schema's whole class tree for async validators three times a call.

    That is its largest cost. For our own classes, which never change, once is enough.
    """
    module: Any = sys.modules.get("instructor.v2.validation.async_validators")
    if check := getattr(module, "reject_async_validators", None):
        once = cache(check)

        def check_ours_once(schema: Any) -> None:
            (once if getattr(schema, "__module__", "") == __name__ else check)(schema)

        module.reject_async_validators = check_ours_once


@cache
def _prepared(schema: type[BaseModel]) -> type[BaseModel]:
    """instructor would subclass the schema and write its JSON Schema anew for every call."""
    as_json = schema.model_json_schema()

    class Prepared(schema, instructor.ResponseSchema):  # type: ignore[misc,valid-type]
        @classmethod
        def model_json_schema(cls, *_: Any, **__: Any) -> Json:
            return copy.copy(as_json)

    return Prepared
