"""A workflow's steps while they run: how to drive them, and what they end with."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from agent_or_not.core.outcome import Halt
from agent_or_not.pipelines.workflow.evaluation import Doubt
from agent_or_not.pipelines.workflow.requests import Observation, StepRequest
from agent_or_not.pipelines.workflow.undone import UndoneCall


@dataclass(slots=True)
class StepsResult:
    """The values that some steps produced, what the model reads of them, and how they ended."""

    values: dict[str, Any] = field(default_factory=dict)
    observations: list[Observation] = field(default_factory=list)
    """What the model reads, in the order of the steps and not of their ending."""
    doubts: dict[str, Doubt] = field(default_factory=dict)
    """For each name whose value cannot be relied on, the reason."""
    handed_over: str | None = None
    """Why a guard stopped the workflow, if one did."""
    intent: str | None = None
    """The intent whose steps a `route` step ran."""
    unplanned: bool = False
    """Whether the hand-over came from something that could not be worked out."""
    halt: Halt | None = None
    """Why the workflow could not finish its work, if it could not and did not hand over."""
    undone: list[UndoneCall] = field(default_factory=list)
    """The calls that failed or were given up."""
    left_to_agent: list[UndoneCall] = field(default_factory=list)
    """The writes of the loop rounds that a hand-over left to the agent."""

    @property
    def is_final(self) -> bool:
        return bool(self.handed_over or self.halt)

    def merge_ending(self, part: "StepsResult") -> None:
        """Take over how a step or a round ended, but not its values and observations."""
        self.handed_over = self.handed_over or part.handed_over
        self.intent = self.intent or part.intent
        self.unplanned |= part.unplanned
        self.halt = self.halt or part.halt
        self.undone += part.undone
        self.left_to_agent += part.left_to_agent


Execution: TypeAlias = Generator[list[StepRequest], Sequence[Any], StepsResult]


def advance(execution: Execution, replies: Sequence[Any] | None) -> list[StepRequest] | StepsResult:
    """Send the replies, or None at the start, and return the next requests or the result."""
    try:
        return next(execution) if replies is None else execution.send(replies)
    except StopIteration as stop:
        ended: StepsResult = stop.value
        return ended


def in_parallel(
    executions: Sequence[Execution],
) -> Generator[list[StepRequest], Sequence[Any], list[StepsResult]]:
    """Run the executions side by side, so that their requests are made together."""
    states = [advance(execution, None) for execution in executions]
    while requests := [request for state in states if isinstance(state, list) for request in state]:
        replies = iter((yield requests))
        states = [
            advance(execution, [next(replies) for _ in state]) if isinstance(state, list) else state
            for execution, state in zip(executions, states, strict=True)
        ]
    return [state for state in states if isinstance(state, StepsResult)]
