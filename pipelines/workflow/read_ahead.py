"""Make a task's shortcuts for an agent, through the tool runtime like any other call.

What they read is added to the result that set them off. A read that fails or has no room is not
shown, and the last tool call of the budget is left to the model.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile

from agent_or_not.core.events import LOOKUPS, SHORTCUT, ToolResult
from agent_or_not.core.harness import ArmFunction, Harness
from agent_or_not.core.messages import Json, ToolCall
from agent_or_not.core.outcome import Outcome
from agent_or_not.core.shaping import as_text
from agent_or_not.core.threads import invoke
from agent_or_not.core.tokens import estimate_text
from agent_or_not.pipelines.workflow.checks import coerced_arguments
from agent_or_not.pipelines.workflow.shortcuts import (
    MAX_READS,
    Shortcut,
    attached,
    read_shortcuts,
    reads_after,
)


async def run_with_shortcuts(arm: ArmFunction, harness: Harness) -> Outcome:
    """Run an arm whose agent is given the reads that follow from each of its results."""
    harness.read_ahead = partial(_read_ahead, harness, read_shortcuts(harness.problem.shortcuts))
    return await arm(harness)


async def _read_ahead(
    harness: Harness, shortcuts: Sequence[Shortcut], results: list[ToolResult], room_tokens: int
) -> list[ToolResult]:
    room_tokens -= sum(estimate_text(result.text) for result in results)
    extended = []
    for result in results:
        text, latest, left = result.text, [result], MAX_READS
        while latest and room_tokens > 0:
            wanted = await invoke(_following, shortcuts, latest)
            made, latest = await _make(harness, wanted, left), []
            left -= len(made)
            for read in (each for each in made if each.ok):
                more = attached(read.tool, read.arguments, read.text)
                if (size := estimate_text(more)) <= room_tokens:
                    text, room_tokens = text + more, room_tokens - size
                    latest.append(read)
        extended.append(replace(result, text=text))
    return extended


def _following(
    shortcuts: Sequence[Shortcut], results: Sequence[ToolResult]
) -> list[tuple[str, Json]]:
    return [
        read
        for each in results
        if each.ok
        for read in reads_after(shortcuts, each.tool, each.arguments, each.whole or each.text)
    ]


async def _make(
    harness: Harness, wanted: Sequence[tuple[str, Json]], most: int
) -> list[ToolResult]:
    """Make the reads that were not made since the last write."""
    earlier = harness.context.results
    fresh = takewhile(lambda result: result.risk in LOOKUPS, reversed(earlier))
    known = [(result.tool, result.arguments) for result in fresh]
    # An MCP server's tools could not be checked on loading.
    lookups = {tool.name: tool for tool in harness.problem.tools if tool.risk in LOOKUPS}
    calls: list[ToolCall] = []
    for name, given in wanted:
        read = name, coerced_arguments(lookups.get(name), given)
        if name in lookups and read not in known:
            known.append(read)
            calls.append(ToolCall(f"{SHORTCUT}{len(earlier) + len(calls)}", name, as_text(read[1])))
    return await harness.tools.run(calls[: max(0, min(most, harness.tools.calls_left - 1))], "code")
