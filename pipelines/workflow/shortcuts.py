"""Shortcuts: reads that code makes as soon as a result allows, so that the model need not ask.

A shortcut's steps read two names: `result`, of the call that it follows, and that call's
`arguments`. A read that it makes may set off the next shortcut. A step whose expression has no
value is skipped, since the model can still ask for that read itself.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter

from agent_or_not.core.messages import Json
from agent_or_not.core.shaping import as_text
from agent_or_not.pipelines.workflow.expressions import NoValueError, expression, render
from agent_or_not.pipelines.workflow.steps import Step
from agent_or_not.pipelines.workflow.tool_results import read_result

RESULT, ARGUMENTS = "result", "arguments"
MAX_READS = 20
"""The most reads that one call of the model's sets off, however many shortcuts follow it."""


def _plain_call(step: Step) -> Step:
    if not step.call or step.name or step.otherwise or step.may_fail or step.show is not None:
        raise ValueError(
            "a shortcut's step has a `call`, and may have `with`, `when`, `each`, `as` and `max`. "
            "To use a step's result, add a shortcut after its tool."
        )
    return step


class Shortcut(BaseModel):
    """The reads that follow from a tool's result. The agent is given them with that result."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    after: Annotated[str, Field(min_length=1)]
    """The tool whose every successful call the steps follow."""
    steps: Annotated[tuple[Annotated[Step, AfterValidator(_plain_call)], ...], Field(min_length=1)]
    """Calls of tools that change nothing. Their expressions read `result` and `arguments`."""


_SHORTCUTS = TypeAdapter(tuple[Shortcut, ...])


def read_shortcuts(data: Sequence[Json]) -> tuple[Shortcut, ...]:
    """Return the shortcuts, or raise `ValidationError`."""
    return _SHORTCUTS.validate_python(data)


def shortcuts_as_data(shortcuts: Sequence[Shortcut]) -> list[Json]:
    """Return the shortcuts as a task file spells them, and as a `Task` holds them."""
    return [s.model_dump(mode="json", by_alias=True, exclude_defaults=True) for s in shortcuts]


def reads_after(
    shortcuts: Sequence[Shortcut], tool: str, arguments: Json, result: str
) -> Iterator[tuple[str, Json]]:
    """Yield the tool and the arguments of each read that follows from a successful call."""
    if steps := [step for each in shortcuts if each.after == tool for step in each.steps]:
        values = values_of(arguments, result)
        for step in steps:
            yield from ((step.call or "", given) for given in arguments_for(step, values))


def values_of(arguments: Json, result: str) -> dict[str, Any]:
    """Return what the expressions of a shortcut read of the call that it follows."""
    return {RESULT: read_result(result), ARGUMENTS: arguments}


def arguments_for(step: Step, values: dict[str, Any]) -> list[Json]:
    """Return the arguments of each call that one step of a shortcut makes."""
    try:
        if step.when and not expression(step.when).evaluate(values).holds:
            return []
        items = expression(step.each).value(values) if step.each else [None]
    except NoValueError:
        return []
    calls = []
    for item in items[: step.max_items] if isinstance(items, list) else ():
        with suppress(NoValueError):
            calls.append(render(step.arguments, values | {step.item: item}))
    return calls


def attached(tool: str, arguments: Json, result: str) -> str:
    """Return the text that is added to the result which set a read off."""
    return f"\n\nAlready called for you: {tool} {as_text(arguments)}\n{result}"
