"""Playing a case move by move, as a solver that reads each tool's reply, and spoiling a tool."""

from dataclasses import dataclass, replace

from agent_or_not.core.events import ToolResult
from agent_or_not.core.outcome import Outcome
from agent_or_not.core.tools import ToolError
from tests.support.scripted import ScriptedModel, answering, calls, play

ARMS = ("pipeline", "repair", "hybrid", "agent")


@dataclass(frozen=True)
class Played:
    outcome: Outcome
    score: float
    snapshot: dict
    results: list
    seen: list
    """The last message of each request."""


async def solve(task, case, arm, moves):
    """A move is `(tool, arguments)`, or a dict for an answer. A generator is sent each reply."""
    moves, seen = (move for move in moves) if isinstance(moves, list) else moves, []

    def step(request):
        seen.append(request.messages[-1].text)
        move = moves.send(seen[-1] if len(seen) > 1 else None)
        return answering(move)(request) if isinstance(move, dict) else calls(move[0], **move[1])

    model = ScriptedModel(step, context_window=8192, max_output_tokens=512)
    trial, entries = await play(task, case, arm, model)
    results = [entry.event for entry in entries if isinstance(entry.event, ToolResult)]
    return Played(trial.outcome, trial.score, trial.snapshot, results, seen)


def tagged(task, tag):
    return next(case for case in task.cases if tag in case.tags)


def spoiled(task, name, fault):
    """The task, with one tool that goes wrong in the named way."""
    (sound,) = (tool for tool in task.tools if tool.name == name)
    replies = []

    async def run(arguments, context):
        if fault == "failed":
            raise ToolError("The service is down.", retryable=True)
        replies.append(text := await sound.run(arguments, context))
        if fault == "first_reply_lost" and len(replies) == 1:
            raise ToolError("No reply.", code="outcome_unknown", retryable=True)
        return {"empty": "", "garbled": text[::-1], "huge": f"{text}\n" * 3000}.get(fault, text)

    return replace(task, tools=[replace(t, run=run) if t is sound else t for t in task.tools])
