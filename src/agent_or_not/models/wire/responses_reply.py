"""Replies of OpenAI's Responses API."""

import json

from agent_or_not.core.messages import Finish, Json, Message, ToolCall
from agent_or_not.core.usage import Usage
from agent_or_not.models.wire.decoded import (
    CUT_SHORT,
    Decoded,
    amount_of,
    arguments_text,
    count_of,
    error_in,
    object_of,
    objects_of,
    text_of,
    tier_in,
    usage_of,
)

_ENDINGS = ("response.completed", "response.incomplete", "response.failed")


def decode(body: Json) -> Decoded:
    items, counts = objects_of(body.get("output")), object_of(body.get("usage"))
    messages = [item for item in items if item.get("type") == "message"]
    # Commentary is what the model says along the way, and no part of its answer.
    answers = [item for item in messages if item.get("phase") != "commentary"] or messages
    parts = [part for item in answers for part in objects_of(item.get("content"))]
    text = "".join(text_of(part.get("text")) or text_of(part.get("refusal")) for part in parts)
    calls = tuple(_call(item) for item in items if item.get("type") == "function_call")
    error, status = error_in(body), body.get("status")
    foreign = error is None and not isinstance(body.get("output"), list) and status is None
    if foreign:
        error = {"message": "the reply holds no Responses output"}
    elif error is None and status not in (None, "completed", "incomplete"):
        error = {"message": f"the response ended as {status}"}
    return Decoded(
        Message("assistant", text, calls, echo=_echo(items)),
        _finish(body, parts),
        decode_usage(counts),
        error,
        began=status is not None,
        foreign=foreign,
        stated_cost_usd=amount_of(counts.get("cost")),
        tier=tier_in(body),
    )


def decode_usage(counts: Json) -> Usage:
    details = object_of(counts.get("input_tokens_details"))
    return usage_of(
        count_of(counts.get("input_tokens")),
        count_of(counts.get("output_tokens")),
        count_of(details.get("cached_tokens")),
        count_of(details.get("cache_write_tokens")),
        count_of(object_of(counts.get("output_tokens_details")).get("reasoning_tokens")),
    )


def _finish(body: Json, parts: list[Json]) -> Finish:
    reason = object_of(body.get("incomplete_details")).get("reason")
    if reason == "content_filter" or any(part.get("type") == "refusal" for part in parts):
        return "refusal"
    return "length" if body.get("status") == "incomplete" else "stop"


def _call(item: Json) -> ToolCall:
    arguments = arguments_text(item.get("arguments"))
    return ToolCall(text_of(item.get("call_id")), text_of(item.get("name")), arguments)


def _echo(items: list[Json]) -> str | None:
    kept = list(items)
    while kept and kept[-1].get("type") == "reasoning":
        kept.pop()  # The API rejects reasoning that led to nothing.
    needed = any(item.get("type") == "reasoning" or item.get("phase") for item in kept)
    return json.dumps(kept) if needed else None


class ResponsesStream:
    def __init__(self) -> None:
        self.done = False
        self._items: list[Json] = []
        self._text: list[str] = []
        self._ending: Json = {"error": CUT_SHORT}

    def feed(self, event: Json) -> str | None:
        kind = text_of(event.get("type"))
        if kind in _ENDINGS:
            self.done = True
            self._ending = {"status": kind.partition(".")[2]} | object_of(event.get("response"))
        elif kind == "error" or error_in(event):
            self._ending = {"error": error_in(event) or event}
        elif kind == "response.output_item.done":
            self._items.append(object_of(event.get("item")))
        elif kind == "response.output_text.delta":
            self._text.append(text_of(event.get("delta")))
            return self._text[-1] or None
        return "" if kind.endswith(".delta") else None

    def body(self) -> Json:
        listed = objects_of(self._ending.get("output"))
        items = self._items if len(self._items) >= len(listed) else listed
        if self._text and not any(item.get("type") == "message" for item in items):
            content = [{"type": "output_text", "text": "".join(self._text)}]
            items = [*items, {"type": "message", "role": "assistant", "content": content}]
        return self._ending | {"output": items}
