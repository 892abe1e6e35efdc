"""Write a plan as the steps of a workflow, and add its guards."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from agent_or_not.audit.learner import guards
from agent_or_not.audit.learner.categories import choices
from agent_or_not.audit.learner.conditions import Condition, negation
from agent_or_not.audit.learner.examples import MAX_ITEMS, MIN_SUPPORT, Example
from agent_or_not.audit.learner.loops import items_of
from agent_or_not.audit.learner.planning import PlannedStep
from agent_or_not.core.messages import Json
from agent_or_not.pipelines.workflow.expressions import expression, literal, placeholders

HAND_OVER: Json = {"hand_over": "agent"}
_PLAIN_SPAN = re.compile(r"match\(([\w.]+), '([^']*)'\)")
_SLOT_TYPES = {str: "text", int: "integer", float: "number", bool: "boolean"}
_MIN_CAP = 10
_MAX_GUARD_CHARS = 160


def to_workflow_steps(
    plan: Sequence[PlannedStep], examples: Sequence[Example], *, routed: bool
) -> list[Json]:
    """Return the steps as data. `examples` must be as `make_plan` left them.

    The guards describe the examples that the plan reproduces, and hand over on anything else.
    Steps that are not `routed` also guard the request's wording, since no router has read it.
    """
    reads = examples[0].reads
    steps = _StepWriter(reads, any(_writes(planned, reads) for planned in plan))
    if not routed:
        spans = [name for planned in plan for name in planned.spans]
        steps.guard(guards.other_wording(_reproduced(examples), spans))
    steps.extend(plan, _reproduced(examples))
    return steps.closed()


def _writes(planned: PlannedStep, reads: frozenset[str]) -> bool:
    is_write = planned.tool is not None and planned.tool not in reads
    return is_write or any(_writes(inner, reads) for inner in planned.body)


def _reproduced(examples: Iterable[Example]) -> list[Example]:
    return [example for example in examples if not example.state.diverged]


def _optional_if_needed(text: str, reproduced: Iterable[Example]) -> str:
    """Let an expression read missing data only if a reproduced trace lacked that data."""
    return f"optional({text})" if any(e.lacks_data_for(text) for e in reproduced) else text


def _with_optional(data: Any, reproduced: Sequence[Example]) -> Any:
    if isinstance(data, dict):
        return {key: _with_optional(item, reproduced) for key, item in data.items()}
    if isinstance(data, list):
        return [_with_optional(item, reproduced) for item in data]
    for text in dict.fromkeys(hole.text for hole in placeholders(data)):
        data = data.replace(f"{{{text}}}", f"{{{_optional_if_needed(text, reproduced)}}}")
    return data


@dataclass(slots=True)
class _StepWriter:
    """Writes one list of steps. A guard waits for all before it, so each comes late."""

    reads: frozenset[str]
    """The tools that change nothing."""
    has_writes: bool
    """Whether the plan has a write anywhere, which makes its guards stricter."""
    passed: set[str] = field(default_factory=set)
    """The tests that a case has passed by now."""
    spans: list[str] = field(default_factory=list)
    """The expressions by which pieces of text were extracted so far."""
    results: list[str] = field(default_factory=list)
    guarded: bool = True
    """False in a loop of look-ups, where a guard would keep the rounds from running at once."""
    _steps: list[Json] = field(default_factory=list)
    _unchecked: dict[str, str] = field(default_factory=dict)
    """For the calls that never failed in a trace, the test of whether they did now."""

    def closed(self) -> list[Json]:
        self._check_results()
        return self._steps

    def guard(self, tests: Iterable[str], reproduced: Sequence[Example] = ()) -> None:
        for plain in tests if self.guarded else ():
            if plain in self.passed:
                continue
            self.passed.add(plain)
            test = _optional_if_needed(plain, reproduced)
            last = self._steps[-1].get("when", "") if self._ends_in_guard() else ""
            if last and len(last) + len(test) < _MAX_GUARD_CHARS:
                self._steps[-1]["when"] = f"{last} || {test}"
            else:
                self._steps.append({"when": test, **HAND_OVER})

    def extend(self, plan: Sequence[PlannedStep], reproduced: Sequence[Example]) -> None:
        opposite = None
        for _, found in groupby(plan, lambda planned: planned.condition and planned.condition.text):
            group = list(found)
            condition, taking = group[0].condition, _reproduced(group[0].reached)
            if condition and condition.text == opposite and group[0].defines:
                self._steps[-1]["else"] = self._branch(condition, group, reproduced)
                continue
            opposite = None
            if condition and self.has_writes:
                self.guard(guards.side_unknown(condition.open_ranges), reproduced)
            if condition is None:
                self._add(group)
            elif not group[0].defines:
                self.guard([condition.text], reproduced)
                if self.has_writes:
                    self._require_seen(condition, reproduced)
            elif self.guarded and len(taking) == len(reproduced):  # No known way leads past it.
                self.guard([condition.opposite], reproduced)
                if self.has_writes:
                    self._require_seen(condition, reproduced)
                self._add(group)
            else:
                self._require_seen(condition, reproduced)
                self._check_results()
                when = _optional_if_needed(condition.text, reproduced)
                self._steps.append(
                    {"when": when, **_as_one(self._branch(condition, group, reproduced))}
                )
                opposite = condition.opposite

    def _branch(
        self, condition: Condition, plan: Sequence[PlannedStep], reproduced: Sequence[Example]
    ) -> list[Json]:
        inner = self._inner(self.guarded)
        inner.passed.add(condition.opposite)
        taking = _reproduced(plan[0].reached)
        if taking and any(_writes(planned, self.reads) for planned in plan):
            others = list(set(reproduced).difference(taking))
            limits = guards.past_possible_limit(self.results, taking, others, MIN_SUPPORT)
            inner.guard(test for text, test in limits if text not in condition.ordered)
        inner._add(plan)
        self.results = inner.results
        return inner.closed()

    def _require_seen(self, condition: Condition, reproduced: Sequence[Example]) -> None:
        """Hand over on a value that a condition tests, and that fits none of its known branches."""
        for subject in condition.subjects:
            strict = self.has_writes and subject not in condition.ordered
            if tests := list(guards.value_unseen(subject, reproduced, strict=strict)):
                self._require(subject, tests, reproduced)

    def _ends_in_guard(self) -> bool:
        return bool(self._steps) and "hand_over" in self._steps[-1]

    def _inner(self, guarded: bool) -> "_StepWriter":
        return _StepWriter(
            self.reads,
            self.has_writes,
            set(self.passed),
            list(self.spans),
            list(self.results),
            guarded,
        )

    def _check_results(self) -> None:
        self.guard(self._unchecked.values())
        self._unchecked.clear()

    def _require(self, text: str, tests: Iterable[str], reproduced: Sequence[Example]) -> None:
        """Add guards on a part of a result. They also detect that its call failed."""
        self.guard(tests, reproduced)
        for name in expression(text).names if "||" not in text else ():
            self._unchecked.pop(name, None)

    def _add(self, plan: Sequence[PlannedStep]) -> None:
        for planned in plan:
            reproduced = _reproduced(planned.reached) or list(planned.reached)
            if planned.each:
                self._add_loop(planned, planned.each, reproduced)
            elif planned.tool:
                self._add_call(planned, planned.tool, reproduced)
            else:
                self._steps.append(dict(HAND_OVER))

    def _add_call(self, planned: PlannedStep, tool: str, reproduced: Sequence[Example]) -> None:
        for name, span in planned.spans.items():
            text = _optional_if_needed(span, reproduced)
            plain = _PLAIN_SPAN.fullmatch(text)
            source = {"from": plain[1], "pattern": plain[2]} if plain else {"from": text}
            self._steps.append({"name": name, **source})
        for hole in placeholders(planned.arguments):
            self._require(hole.text, guards.value_missing(hole.text, reproduced), reproduced)
        self.spans += planned.spans.values()
        if self.has_writes:
            self.guard(guards.constant_not_asked_for(planned.arguments.values(), reproduced))
        if tool not in self.reads:
            self._guard_write(planned, reproduced)
        arguments = _with_optional(planned.arguments, reproduced)
        for argument, name in planned.model_written.items():
            values = [example.values[name] for example in reproduced if name in example.values]
            step, arguments[argument] = _ask_step(name, tool, argument, values)
            self._steps.append(step)
        self._steps.append({"name": planned.name, "call": tool, "with": arguments})
        if tool in self.reads and any(e.values.get(planned.name) in (None, "") for e in reproduced):
            self._steps[-1]["may_fail"] = True
        self.results.append(planned.name)
        results = [example.values.get(planned.name) for example in reproduced]
        # No guard can be worked out on JSON that is cut short, and the agent went on with it.
        cut_short = any(
            isinstance(each, str) and each.startswith(('{"', '[{"')) for each in results
        )
        # Nor can one be on an empty result, which is all that some writes give.
        unguardable = cut_short if tool in self.reads else "" in results
        if None not in results and not unguardable:
            self._unchecked[planned.name] = f"{planned.name} == `null`"

    def _guard_write(self, planned: PlannedStep, reproduced: Sequence[Example]) -> None:
        self.guard(test for span in self.spans for test in guards.span_ambiguous(span, reproduced))
        self._check_results()
        self.guard(guards.unseen_states(reversed(self.results), reproduced))
        unexplained = [each for each in planned.reached if planned.name not in each.values]
        limits = guards.past_possible_limit(self.results, reproduced, unexplained, 1)
        self.guard(test for _, test in limits)
        for hole in placeholders(planned.arguments):
            self.guard(guards.amount_unseen(hole.text, reproduced))

    def _add_loop(self, planned: PlannedStep, each: str, reproduced: Sequence[Example]) -> None:
        lengths = [len(items_of(example, each)) for example in reproduced]
        step: Json = {
            "each": _optional_if_needed(each, [e for e in reproduced if e.value(each)]),
            "as": planned.name,
        }
        step["max"] = cap = min(max(_MIN_CAP, 2 * max(lengths)), MAX_ITEMS)
        if any(example.value(each) is None for example in reproduced):
            step["when"] = _optional_if_needed(each, reproduced)
        else:
            self._require(
                each, [f"{each} == `null`" if 0 in lengths else negation(each)], reproduced
            )
        if not each.endswith("]") or "[:" not in each:
            self.guard([f"length({each}{' || `[]`' * ('when' in step)}) > `{cap}`"], reproduced)
        inner = self._inner(_writes(planned, self.reads))
        if inner.guarded:
            self._check_results()
        inner.extend(planned.body, _reproduced(planned.rounds))
        self._steps.append(step | _as_one(inner.closed()))
        for first in planned.body[:1] if not inner.guarded and "when" not in step else ():
            if first.tool and not any(None in e.values.get(first.name, ()) for e in reproduced):
                self._unchecked[first.name] = f"contains({first.name}, `null`)"


def _as_one(steps: list[Json]) -> Json:
    """Return the keys that put these steps under a `when` or an `each`."""
    alone = len(steps) == 1 and steps[0].keys().isdisjoint(("when", "each"))
    return steps[0] if alone else {"steps": steps}


def _ask_step(name: str, tool: str, argument: str, values: Sequence[Any]) -> tuple[Json, str]:
    """Return the step in which a model writes an argument, and the template that passes it on."""
    types = {type(value) for value in values}
    types = {float} if types == {int, float} else types
    kind = _SLOT_TYPES.get(types.pop()) if len(types) == 1 else None
    if all(isinstance(v, list) and all(isinstance(item, str) for item in v) for v in values):
        kind = "list"
    ask = f"Write the argument `{argument}` for the tool `{tool}`{'' if kind else ', as JSON'}."
    step: Json = {"name": name, "ask": literal(ask), "type": kind or "text"}
    if kind == "text" and len(known := choices(values) or ()) > 1:
        step["choices"] = known
    return step, f"{{{name}}}" if kind else f"{{json({name})}}"
