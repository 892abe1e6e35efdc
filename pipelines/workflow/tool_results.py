"""Turn the text of a tool's result into the value that a workflow's expressions read."""

import json
from typing import Any

from pydantic_core import from_json

from agent_or_not.core.shaping import as_text
from agent_or_not.pipelines.workflow.evaluation import Doubt, Severity


def read_result(text: str) -> Any:
    """Return a tool's result as expressions see it. A number such as 1.50 stays a text."""
    try:
        value = from_json(text, allow_inf_nan=False)
    except (ValueError, TypeError):
        return text
    return text if isinstance(value, int | float) and as_text(value) != text.strip() else value


def read_with_doubt(tool: str, text: str | None) -> tuple[Any, Doubt | None]:
    """Return a result's value, and what is wrong with it. `text` is None if it was too long."""
    if text is None:
        return None, Doubt(f"the result of {tool} is over the size limit")
    value = read_result(text)
    if value is None or not text.strip():
        return value, Doubt(f"the result of {tool} is empty", Severity.ABSENT)
    if value is text and _is_broken_json(text):
        return value, Doubt(f"the result of {tool} is broken JSON")
    return value, None


def _is_broken_json(text: str) -> bool:
    start = text.lstrip()[:40].translate(dict.fromkeys(b" \t\r\n"))
    if not start.startswith(('{"', '[{"', '["')):
        return False
    try:
        json.JSONDecoder().raw_decode(text.lstrip())  # More may follow, as in JSON Lines.
    except (ValueError, RecursionError):
        return True
    return False
