"""Noticing that the model goes round in circles."""

from collections.abc import Sequence
from dataclasses import replace

from agent_or_not.core.events import LOOKUPS, ToolProblem, ToolResult
from agent_or_not.core.messages import Message

_FREE_RETRIES = 1
"""Trying a failed call again is sensible, unless its error said that it cannot help."""


def flag_repeat(
    result: ToolResult, earlier: Sequence[ToolResult], seen: Sequence[Message]
) -> ToolResult:
    """Replace a result that the model already has with a note that says so.

    A repeat is the same call with the same result, so polling and reading again after a change
    are not repeats, and neither is fetching again what has left the context.
    """
    visible = {(m.call_id, m.text) for m in seen if m.role == "tool"}
    same = 0
    for before in reversed(earlier):
        if (before.tool, before.arguments) == (result.tool, result.arguments):
            same += before.text == result.text and (before.call_id, before.text) in visible
        elif before.ok and before.risk not in LOOKUPS:
            break
    may_retry = result.error is not None and result.error.retryable is not False
    if same <= (_FREE_RETRIES if may_retry else 0) or _keeps_its_code(result):
        return result
    problem = ToolProblem(
        "repeated_call",
        "You already made this call, and its result is the same.",
        "Use that result, make a different call, or finish.",
        retryable=False,
    )
    return replace(result, text=str(problem), error=problem, hidden=result.hidden, cut_chars=0)


def _keeps_its_code(result: ToolResult) -> bool:
    """These keep their own code: it says more than that the call was repeated."""
    codes = ("denied", "outcome_unknown", "tool_call_limit", "unknown_tool", "bad_arguments")
    return result.error is not None and result.error.code in codes
