"""Fit one step to a call that many traces make: the rules for its arguments, and its condition."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeAlias

from agent_or_not.audit.effects import order_matters
from agent_or_not.audit.learner.condition_search import MARGIN_BITS, ConditionSearch
from agent_or_not.audit.learner.conditions import Condition
from agent_or_not.audit.learner.examples import (
    MAX_ITEMS,
    MIN_SUPPORT,
    Example,
    support,
)
from agent_or_not.audit.learner.rules import ArgumentRule, best_rule, template_key
from agent_or_not.core.trace import Call
from agent_or_not.loading.task_file.recording import arguments_key

Signature: TypeAlias = tuple[str, frozenset[str]]
"""A tool, and the names of the arguments that it is given."""
CandidateCalls: TypeAlias = Mapping[Example, Sequence[Call]]

_MAX_AHEAD = 8
"""Outside a loop, a step stands for one of the next few calls of its tool."""
_SURE = 0.75
"""The share of a step's calls that must be the agent's."""
_RULE_OF_DATA, _CONSTANT, _RULE_OF_A_CHANGE = 0.7, 0.8, 0.9
"""The share that a rule must explain. Chance repeats a constant more often than it finds data."""


@dataclass(frozen=True)
class FittedStep:
    """A candidate call step, with the examples in which it would run and would be right."""

    tool: str
    arguments: Sequence[str]
    rules: Mapping[str, Any]
    """The template for each argument. An argument that has none is left to a model."""
    condition: Condition | None
    reached: Sequence[Example]
    """The examples in which the step runs."""
    calls: Mapping[Example, Call]
    """The agent's call, in each of those examples in which it made one."""

    @property
    def is_sure(self) -> bool:
        return len(self.calls) >= _SURE * len(self.reached)

    @property
    def gain(self) -> int:
        """How many more of its calls are right than wrong."""
        return 2 * len(self.calls) - len(self.reached)


def signature(call: Call) -> Signature:
    return call.tool, frozenset(call.arguments or ())


def argument(call: Call, name: str) -> Any:
    return (call.arguments or {})[name]


def next_signatures(examples: Iterable[Example]) -> list[Signature]:
    """Return the calls that come next in some trace, first those that never wait for another."""
    queues = [p.pending for p in dict.fromkeys(e.state for e in examples) if p.pending]
    first = Counter(signature(queue[0]) for queue in queues)
    anywhere = Counter(each for queue in queues for each in set(map(signature, queue)))
    shared = [each for each in first if anywhere[each] >= MIN_SUPPORT]
    return sorted(shared, key=lambda each: (-first[each] / anywhere[each], -first[each]))


def open_calls(example: Example, wanted: Signature, *, in_order: bool) -> Iterator[Call]:
    """Yield the unexplained calls with this signature. `in_order` stops at an earlier write."""
    before: list[Call] = []
    for call in example.state.pending:
        if call.arguments is not None and signature(call) == wanted:
            if in_order and any(order_matters(other, call, example.reads) for other in before):
                return
            yield call
        else:
            before.append(call)


@dataclass(frozen=True)
class StepFitter:
    """Fits a step to the examples that have come this far."""

    examples: Sequence[Example]
    conditions: ConditionSearch
    names: Sequence[str]
    """The values that a condition may test."""
    local: Collection[str] = ()
    """In a loop, the names of the item and of results for it. A call must read one of them."""

    def fit(self, wanted: Signature) -> FittedStep | None:
        ahead = MAX_ITEMS if self.local else _MAX_AHEAD
        candidates: CandidateCalls = {
            example: calls
            for example in self.examples
            if (calls := list(islice(self._open(example, wanted), ahead)))
        }
        if support(list(candidates)) < MIN_SUPPORT:
            return None
        names = list(next(iter(candidates.values()))[0].arguments or ())
        rules: dict[str, Any] = {}
        if self.local:
            if (anchor := self._anchor(candidates, names)) is None:
                return None
            rules[anchor[0]] = anchor[1].template
            made = len({id(call) for calls in candidates.values() for call in calls})
            candidates = _narrowed(candidates, *anchor)
            if len(_one_each(candidates)) < made / 2:
                return None
        for name in (name for name in names if name not in rules):
            rule = best_rule(_values(candidates, name))
            if rule and self._explains(rule, candidates, wanted[0]):
                rules[name] = rule.template
                candidates = _narrowed(candidates, name, rule)
        return self._with_condition(wanted[0], names, rules, _one_each(candidates))

    def _open(self, example: Example, wanted: Signature) -> Iterator[Call]:
        return open_calls(example, wanted, in_order=not self.local)

    def _anchor(
        self, candidates: CandidateCalls, names: Sequence[str]
    ) -> tuple[str, ArgumentRule] | None:
        """Return the argument, and its rule, that ties each call of a loop to its item."""
        found = []
        for name in names:
            values = _values(candidates, name)
            seen = Counter(arguments_key(value) for each in values.values() for value in each)
            varies = max(seen.values()) < _CONSTANT * seen.total()
            if varies and (rule := best_rule(values, self.local)):
                found.append((len(_one_each(_narrowed(candidates, name, rule))), name, rule))
        return max(found, key=lambda each: each[0])[1:] if found else None

    def _explains(self, rule: ArgumentRule, candidates: CandidateCalls, tool: str) -> bool:
        """Return whether a rule holds nearly always, or exactly in a branch that can be told."""
        share = len(rule.hits) / len(candidates)
        usual = _CONSTANT if rule.is_constant else _RULE_OF_DATA
        if share >= (usual if tool in self.examples[0].reads else _RULE_OF_A_CHANGE):
            return True
        hits, among = self.conditions.mask(rule.hits), self.conditions.mask(candidates)
        branch = self.conditions.separating(hits, among, self.names, 2 * MARGIN_BITS)
        if branch is None or share < 0.15:
            return False
        return ((branch.mask ^ hits) & among).bit_count() <= 0.05 * len(rule.hits)

    def _with_condition(
        self, tool: str, names: Sequence[str], rules: Mapping[str, Any], calls: dict[Example, Call]
    ) -> FittedStep | None:
        among = self.conditions.mask(self.examples)
        condition = self.conditions.separating(self.conditions.mask(calls), among, self.names)
        reached = [e for e in self.examples if condition is None or holds(condition, e)]
        made = {example: calls[example] for example in reached if example in calls}
        if support(list(made)) < MIN_SUPPORT:
            return None
        return FittedStep(tool, names, rules, condition, reached, made)


def holds(condition: Condition, example: Example) -> bool:
    value = example.value(condition.text)
    return bool(value) or type(value) in (int, float)


def _values(candidates: CandidateCalls, name: str) -> dict[Example, list[Any]]:
    return {example: [argument(c, name) for c in calls] for example, calls in candidates.items()}


def _narrowed(candidates: CandidateCalls, name: str, rule: ArgumentRule) -> CandidateCalls:
    keys = {example: template_key(rule.template, example) for example in rule.hits}
    return {
        example: [
            call for call in candidates[example] if arguments_key(argument(call, name)) == key
        ]
        for example, key in keys.items()
    }


def _one_each(candidates: CandidateCalls) -> dict[Example, Call]:
    """Give each example one call, so that no two items of a loop share one."""
    taken: set[int] = set()
    calls = {}
    for example, open_ in candidates.items():
        if call := next((call for call in open_ if id(call) not in taken), None):
            taken.add(id(call))
            calls[example] = call
    return calls
