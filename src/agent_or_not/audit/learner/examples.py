"""A trace as the learner sees it: the values known so far, and the calls still to explain."""

import re
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeAlias

from agent_or_not.core.shaping import as_text
from agent_or_not.core.trace import Call, Trace
from agent_or_not.pipelines.workflow.evaluation import Severity
from agent_or_not.pipelines.workflow.expressions import NoValueError, expression, path
from agent_or_not.pipelines.workflow.steps import INPUT
from agent_or_not.pipelines.workflow.tool_results import read_result

MIN_SUPPORT = 2
"""Nothing is learned unless at least this many inputs show it."""
MAX_ITEMS = 200
_MAX_SUBVALUES = 500
_MAX_KEYS = 100

Subvalues: TypeAlias = dict[str, Any]
"""The parts of a value, each under the expression that gives it. Shallow ones come first."""


def input_of(trace: Trace) -> str:
    """Return all that the user said, as it will be read back from a case file."""
    said = [trace.input or "", *(text for turn in trace.turns for text in turn.heard)]
    return re.sub(r"\r\n?", "\n", as_text("\n\n".join(said))).strip()


def result_of(call: Call) -> str | None:
    """Return the result as a workflow's expressions get it, or None if the call failed."""
    return None if call.failed else as_text(call.result or "")


def scalars_in(value: Any, depth: int = 3) -> Iterator[str]:
    """Yield the texts and numbers in a value, as texts."""
    if type(value) in (str, int, float):
        yield as_text(value)
    elif depth and isinstance(value, dict | list):
        for item in islice(value.values() if isinstance(value, dict) else value, 30):
            yield from scalars_in(item, depth - 1)


@dataclass(eq=False, slots=True)
class TraceState:
    """How far the plan has explained one trace. The examples of its loop items share this."""

    calls: Sequence[Call]
    pending: list[Call]
    reads: frozenset[str]
    """The tools that change nothing."""
    instructions: str = ""
    """The agent's system prompt, if the trace has it."""
    diverged: bool = False
    """Whether the steps so far make a call that the agent did not."""
    evaluated: dict[tuple[object, ...], tuple[Any, list[Any]]] = field(default_factory=dict)
    """The value of each expression that was tried, with the values that it read."""


@dataclass(eq=False, slots=True)
class Example:
    """One trace, or one round of a loop in it, with the values that the plan has named so far."""

    values: dict[str, Any]
    state: TraceState
    _subvalues: dict[str, Subvalues] = field(default_factory=dict)

    @classmethod
    def of(cls, trace: Trace, reads: frozenset[str]) -> "Example":
        state = TraceState(trace.calls, list(trace.calls), reads, trace.instructions or "")
        return cls({INPUT: input_of(trace)}, state)

    @property
    def reads(self) -> frozenset[str]:
        return self.state.reads

    @property
    def writes(self) -> bool:
        """Whether the agent made a write in this trace."""
        return any(call.tool not in self.reads for call in self.state.calls)

    def with_item(self, name: str, item: Any) -> "Example":
        return Example(self.values | {name: item}, self.state, dict(self._subvalues))

    def only(self, names: Collection[str]) -> "Example":
        return Example({name: self.values.get(name) for name in names}, self.state, self._subvalues)

    def take(self, call: Call, name: str) -> None:
        """Mark a call as explained, and give its result a name."""
        pending = self.state.pending
        pending[:] = [other for other in pending if other is not call]
        self.values[name] = None if (text := result_of(call)) is None else read_result(text)

    def value(self, text: str) -> Any:
        """Return an expression's value, or None. The search asks for the same ones many times."""
        parsed, known = expression(text), self.state.evaluated
        # The entry keeps the values that were read alive, so their ids stay theirs.
        read = [self.values.get(name) for name in parsed.names]
        if (key := (text, *map(id, read))) not in known:
            try:
                known[key] = parsed.value(self.values), read
            except NoValueError:
                known[key] = None, read
        return known[key][0]

    def lacks_data_for(self, text: str) -> bool:
        """Whether an expression reads something that is missing here, which needs `optional()`."""
        try:
            doubt = expression(text).evaluate(self.values).doubt_as_condition
        except NoValueError:
            return False
        return doubt is not None and doubt.severity is not Severity.FAULT

    def subvalues(self, name: str) -> Subvalues:
        """Return the parts of a named value, each under the expression that gives it."""
        if name not in self._subvalues:
            self._subvalues[name] = dict(islice(_walk(name, self.values.get(name)), _MAX_SUBVALUES))
        return self._subvalues[name]

    def all_subvalues(self) -> Iterator[tuple[str, Any]]:
        for name in self.values:
            yield from self.subvalues(name).items()


def support(examples: Sequence[Example]) -> int:
    """Return how many different traces the examples come from."""
    return len({example.state for example in examples})


def _walk(name: str, whole: Any) -> Iterator[tuple[str, Any]]:
    queue = deque([(name, whole, False)])
    while queue:
        text, value, projected = queue.popleft()
        if value is not None:
            yield text.removesuffix("[*]"), value
            queue.extend(_across(text, value) if projected else _inside(text, value))


def _inside(text: str, value: Any) -> Iterator[tuple[str, Any, bool]]:
    if isinstance(value, str) and value[:1] in "{[":
        if isinstance(data := read_result(value), dict | list):
            yield f"json({text})", data, False
    elif isinstance(value, dict):
        yield from ((path(text, key), value[key], False) for key in islice(value, _MAX_KEYS))
        if any(map(str.isdigit, "".join(islice(value, 3)))):  # Keys that are ids differ each time.
            yield f"keys({text})", list(value), False
            # A guard cannot be worked out on a key of members that are not all mappings.
            if len({isinstance(member, dict) for member in value.values()}) == 1:
                yield from _across(f"{text}.*", list(value.values()))
    elif isinstance(value, list) and value:
        yield from ((path(text, at), value[at], False) for at in (0, -1, 1, 2)[: len(value) + 1])
        yield from _across(f"{text}[*]", value)


def _across(text: str, items: list[Any]) -> Iterator[tuple[str, Any, bool]]:
    """Yield the same part of every item. `text` is the expression of a projection."""
    records = [item for item in items if isinstance(item, dict)]
    for key in islice({key: None for record in records[:5] for key in record}, _MAX_KEYS):
        found = [record[key] for record in records if record.get(key) is not None]
        yield path(text, key), found, True
        if found and ".*" in text:
            yield f"({path(text, key)})[0]", found[0], False
    if items and all(isinstance(item, list) for item in items):
        yield f"{text.removesuffix('[*]')}[]", [part for item in items for part in item], True
