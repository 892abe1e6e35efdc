"""Ollama drops part of a prompt that overflows its window, and answers as if it had not."""

import logging

from agent_or_not.core.config import CONFIG_FILE
from agent_or_not.core.messages import Request

_SMALLEST_CUT = 1000
"""No server cuts a prompt to fewer tokens than this."""
_MOST_CHARS_PER_TOKEN = 7


class CutWatch:
    """Warns once if a count is far too low for its prompt, or a conversation's stops growing."""

    def __init__(self, model_name: str) -> None:
        self._model_name = model_name
        self._counted: dict[int, int] = {}
        self._has_warned = False

    def see(self, request: Request, input_tokens: int | None) -> None:
        if self._has_warned or input_tokens is None or input_tokens < _SMALLEST_CUT:
            return
        chars = sum(len(message.text) for message in request.messages)
        if chars > _MOST_CHARS_PER_TOKEN * input_tokens or self._stalled(request, input_tokens):
            self._has_warned = True
            logging.getLogger(__name__).warning(
                f"Warning: {self._model_name} counted only {input_tokens:,} tokens of a longer "
                "prompt, so the server may have cut it. Give the server a larger window, and "
                f"state it as context_window in {CONFIG_FILE}."
            )

    def _stalled(self, request: Request, input_tokens: int) -> bool:
        if not request.tools:
            return False
        messages, offer = request.messages, (len(request.tools), request.force_tool)
        last_turn = max((i for i, m in enumerate(messages) if m.role == "assistant"), default=0)
        self._counted[hash((messages, offer))] = input_tokens
        return input_tokens <= self._counted.pop(hash((messages[:last_turn], offer)), 0)
