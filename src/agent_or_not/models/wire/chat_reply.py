"""Replies in Chat Completions, as OpenAI and its many imitators send them."""

import json
from collections import defaultdict
from typing import Any

from agent_or_not.core.messages import Finish, Json, Message, ToolCall
from agent_or_not.core.usage import Usage
from agent_or_not.models.wire.decoded import (
    CUT_SHORT,
    DONE,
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

_FINISHES: dict[str, Finish] = {
    "length": "length",
    "max_tokens": "length",
    "model_length": "length",
    "content_filter": "refusal",
    "refusal": "refusal",
}
_PROVIDER_FAULTS = ("error", "insufficient_system_resource", "aborted", "abort")
_ECHOED = ("reasoning_content", "reasoning_details", "extra_content")


def decode(body: Json) -> Decoded:
    choice = next(iter(objects_of(body.get("choices"))), {})
    said, reason = object_of(choice.get("message")), text_of(choice.get("finish_reason")).lower()
    counts = _counts_in(body)
    error = error_in(body) or error_in(choice)
    native_reason = text_of(choice.get("native_finish_reason")).lower()
    finish = "refusal" if said.get("refusal") else _FINISHES.get(reason, "stop")
    if "malformed_function_call" in reason + native_reason:
        finish, error = "malformed", None
    elif error is None and reason in _PROVIDER_FAULTS:
        error = {"message": f"generation ended with {reason}"}
    foreign = error is None and not (said or reason)
    return Decoded(
        _message(said),
        finish,
        decode_usage(counts),
        {"message": "the reply holds no Chat Completions message"} if foreign else error,
        began=bool(choice),
        foreign=foreign and "choices" not in body,
        stated_cost_usd=_stated_cost_usd(counts),
        tier=tier_in(body),
    )


def decode_usage(counts: Json) -> Usage:
    prompt, output = (
        count_of(counts.get("prompt_tokens")),
        count_of(counts.get("completion_tokens")),
    )
    details = object_of(counts.get("prompt_tokens_details"))
    reads = count_of(details.get("cached_tokens"))
    if reads is None:
        reads = count_of(counts.get("prompt_cache_hit_tokens"))
    reasoning = count_of(object_of(counts.get("completion_tokens_details")).get("reasoning_tokens"))
    total = count_of(counts.get("total_tokens"))
    if prompt is not None and total is not None and total > prompt + (output or 0):
        # Gemini bills its thinking, but shows it only in the total.
        if output is not None:
            reasoning = max(reasoning or 0, total - prompt - output)
        output = total - prompt
    return usage_of(prompt, output, reads, count_of(details.get("cache_write_tokens")), reasoning)


def _counts_in(body: Json) -> Json:
    return object_of(body.get("usage")) or object_of(object_of(body.get("x_groq")).get("usage"))


def _stated_cost_usd(counts: Json) -> float | None:
    cost = amount_of(counts.get("cost"))
    if cost is None or not counts.get("is_byok"):
        return cost
    # With the user's own upstream key, OpenRouter's figure is only its fee.
    upstream = amount_of(object_of(counts.get("cost_details")).get("upstream_inference_cost"))
    return None if upstream is None else cost + upstream


def _message(said: Json) -> Message:
    listed = objects_of(said.get("tool_calls"))
    if not listed and said.get("function_call"):
        listed = [{"function": said["function_call"]}]
    echo = {key: said[key] for key in _ECHOED if said.get(key) is not None}
    extras = [{key: call[key] for key in _ECHOED if call.get(key)} for call in listed]
    if any(extras):
        echo["tool_calls"] = extras
    text = _content(said.get("content")) or text_of(said.get("refusal"))
    calls = tuple(map(_call, listed))
    return Message("assistant", text, calls, echo=json.dumps(echo) if echo else None)


def _call(call: Json) -> ToolCall:
    function = object_of(call.get("function"))
    name, arguments = text_of(function.get("name")), arguments_text(function.get("arguments"))
    return ToolCall(text_of(call.get("id")), name, arguments)


def _content(content: Any) -> str:
    return text_of(content) or "".join(text_of(part.get("text")) for part in objects_of(content))


class ChatStream:
    def __init__(self) -> None:
        self.done = False
        self._top: Json = {}
        self._choice: Json = {}
        self._said: Json = {}
        self._texts: dict[str, list[str]] = defaultdict(list)
        self._calls: list[Json] = []
        self._call_at: dict[int | None, Json] = {}
        self._settled = False

    def feed(self, event: Json) -> str | None:
        choice = next(iter(objects_of(event.get("choices"))), {})
        self._choice |= {
            k: choice[k] for k in ("finish_reason", "native_finish_reason") if choice.get(k)
        }
        self._top |= tier_in(event)
        self.done = event.get("type") == DONE
        if error := error_in(event) or error_in(choice):
            self._top["error"] = error
        if counts := _counts_in(event):
            self._top["usage"] = counts  # Running totals, on some servers: the last one counts.
            self._settled = bool(self._choice) or "error" in self._top or not choice
        return self._add(object_of(choice.get("delta") or choice.get("message")))

    def body(self) -> Json:
        said = self._said | {key: "".join(parts) for key, parts in self._texts.items()}
        said["tool_calls"] = [
            call | {"function": {"name": call["name"], "arguments": "".join(call["parts"])}}
            for call in self._calls
        ]
        body = self._top | {"choices": [self._choice | {"message": said}]}
        if not (self._choice.get("finish_reason") or (self.done and self._settled)):
            body.setdefault("error", CUT_SHORT)
        if not self._settled and ("error" in body or not self.done):
            # A running total that stopped early is not the count.
            body["usage"] = {"prompt_tokens": _counts_in(body).get("prompt_tokens")}
        return body

    def _add(self, delta: Json) -> str | None:
        text = _content(delta.get("content"))
        self._texts["content"].append(text)
        for key in ("refusal", "reasoning_content"):
            if isinstance(delta.get(key), str):
                self._texts[key].append(delta[key])
        if delta.get("extra_content"):
            self._said["extra_content"] = delta["extra_content"]
        for detail in objects_of(delta.get("reasoning_details")):
            _add_detail(self._said.setdefault("reasoning_details", []), detail)
        for fragment in objects_of(delta.get("tool_calls")):
            self._add_call(fragment)
        if delta.get("function_call"):
            self._add_call({"function": delta["function_call"]})
        other = ("refusal", "reasoning", "reasoning_content", "reasoning_details", "tool_calls")
        return text if text or any(map(delta.get, other)) else None

    def _add_call(self, fragment: Json) -> None:
        function, index = object_of(fragment.get("function")), count_of(fragment.get("index"))
        call_id, name = text_of(fragment.get("id")), text_of(function.get("name"))
        call = self._call_at.get(index)
        if call_id and index is None:
            call = next((each for each in self._calls if each["id"] == call_id), call)
        if call is None or _starts_another(call, call_id, name):
            call = {"id": call_id, "name": "", "parts": []}
            self._calls.append(call)
        self._call_at[index] = self._call_at[None] = call
        call["id"] = call["id"] or call_id
        call["name"] += name if name != call["name"] else ""
        if (arguments := function.get("arguments")) is not None:
            call["parts"].append(arguments if isinstance(arguments, str) else json.dumps(arguments))
        if fragment.get("extra_content"):
            call["extra_content"] = fragment["extra_content"]


def _starts_another(call: Json, call_id: str, name: str) -> bool:
    """Gemini omits or reuses the index, and may leave the id empty too."""
    if call_id and call["id"]:
        return bool(call_id != call["id"] and name) or (call_id != call["id"] and _is_whole(call))
    return bool(name and call["name"]) and _is_whole(call)


def _is_whole(call: Json) -> bool:
    try:
        return isinstance(json.loads("".join(call["parts"])), dict)
    except (ValueError, RecursionError):
        return False


def _add_detail(details: list[Json], detail: Json) -> None:
    """OpenRouter streams one block of reasoning as many fragments, and signs the whole."""
    last = details[-1] if details else {}
    key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(
        text_of(detail.get("type"))
    )
    if key and all(last.get(same) == detail.get(same) for same in ("type", "index")):
        joined = text_of(last.get(key)) + text_of(detail.get(key))
        last |= {name: value for name, value in detail.items() if value} | {key: joined}
    else:
        details.append(dict(detail))
