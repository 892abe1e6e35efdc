"""Replies of Anthropic's Messages API."""

import json
from collections import defaultdict

from agent_or_not.core.messages import Finish, Json, Message, ToolCall
from agent_or_not.core.usage import Usage
from agent_or_not.models.wire.decoded import (
    CUT_SHORT,
    Decoded,
    arguments_text,
    count_of,
    error_in,
    object_of,
    objects_of,
    text_of,
    tier_in,
    usage_of,
)

_FINISHES: dict[str, Finish] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
    "pause_turn": "pause",
    "schema_enforcement_failed": "malformed",
}
_STREAMED_FIELDS = {
    "text": "text",
    "thinking": "thinking",
    "signature": "signature",
    "partial_json": "input",
}


def decode(body: Json) -> Decoded:
    blocks, counts = objects_of(body.get("content")), object_of(body.get("usage"))
    finish = _FINISHES.get(text_of(body.get("stop_reason")), "stop")
    text = "".join(text_of(block.get("text")) for block in blocks if block.get("type") == "text")
    calls = tuple(_call(block) for block in blocks if block.get("type") == "tool_use")
    if finish in ("malformed", "refusal"):
        text, calls = text or "".join(call.arguments for call in calls), ()
    error = error_in(body)
    foreign = error is None and not isinstance(body.get("content"), list)
    long_writes = object_of(counts.get("cache_creation")).get("ephemeral_1h_input_tokens")
    return Decoded(
        Message("assistant", text, calls, echo=_echo(blocks)),
        finish,
        decode_usage(counts),
        {"message": "the reply holds no Messages content"} if foreign else error,
        foreign=foreign,
        long_cache_write_tokens=count_of(long_writes) or 0,
        tier=tier_in(counts),
    )


def decode_usage(counts: Json) -> Usage:
    """Here `input_tokens` is only the part of the prompt that the cache had no hand in."""
    plain = count_of(counts.get("input_tokens"))
    reads = count_of(counts.get("cache_read_input_tokens"))
    writes = count_of(counts.get("cache_creation_input_tokens"))
    return usage_of(
        None if plain is None else plain + (reads or 0) + (writes or 0),
        count_of(counts.get("output_tokens")),
        reads,
        writes,
        count_of(object_of(counts.get("output_tokens_details")).get("thinking_tokens")),
    )


def _call(block: Json) -> ToolCall:
    arguments = arguments_text(block.get("input"))
    return ToolCall(text_of(block.get("id")), text_of(block.get("name")), arguments)


def _echo(blocks: list[Json]) -> str | None:
    if all(block.get("type") in ("text", "tool_use") for block in blocks):
        return None
    # The API writes blank text blocks, but does not take them back.
    return json.dumps(
        [b for b in blocks if b.get("type") != "text" or text_of(b.get("text")).strip()]
    )


class MessagesStream:
    def __init__(self) -> None:
        self.done = False
        self._message: Json = {}
        self._counts: Json = {}
        self._blocks: dict[int | None, Json] = {}
        self._parts: dict[tuple[int | None, str], list[str]] = defaultdict(list)

    def feed(self, event: Json) -> str | None:
        index, delta = count_of(event.get("index")), object_of(event.get("delta"))
        if error := error_in(event):
            self._message["error"], self.done = error, True
        match event.get("type"):
            case "message_start":
                self._count(object_of(event.get("message")).get("usage"))
                self._counts.pop("output_tokens", None)  # A placeholder, not yet a count.
            case "content_block_start":
                block = self._blocks[index] = object_of(event.get("content_block"))
                return text_of(block.get("text")) or ("" if block.get("name") else None)
            case "content_block_delta":
                self._blocks.setdefault(index, {"type": "text"})
                for key in _STREAMED_FIELDS.keys() & delta.keys():
                    self._parts[index, _STREAMED_FIELDS[key]].append(text_of(delta[key]))
                return text_of(delta.get("text"))
            case "message_delta":
                self._message |= {key: value for key, value in delta.items() if value is not None}
                self._count(event.get("usage"))
            case "message_stop":
                self.done = True
        return None

    def body(self) -> Json:
        blocks = {index: dict(block) for index, block in self._blocks.items()}
        for (index, key), parts in self._parts.items():
            if joined := "".join(parts):
                blocks[index][key] = text_of(blocks[index].get(key)) + joined
        body = self._message | {"content": list(blocks.values()), "usage": self._counts}
        if not (self.done or body.get("stop_reason")):
            body["error"] = CUT_SHORT
        return body

    def _count(self, counts: object) -> None:
        """Later counts are running totals: they replace earlier ones and are never added."""
        self._counts |= {k: value for k, value in object_of(counts).items() if value is not None}
