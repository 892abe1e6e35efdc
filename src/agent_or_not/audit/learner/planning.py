"""Build a plan of calls, loops and hand-overs, a step at a time, until no more calls fit."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, count, islice
from typing import Any

from agent_or_not.audit.learner.condition_search import ConditionSearch
from agent_or_not.audit.learner.conditions import Condition
from agent_or_not.audit.learner.examples import Example
from agent_or_not.audit.learner.fitting import (
    FittedStep,
    Signature,
    StepFitter,
    argument,
    holds,
    next_signatures,
    open_calls,
    signature,
)
from agent_or_not.audit.learner.loops import candidate_lists, items_of
from agent_or_not.pipelines.workflow.expressions import expression, placeholders
from agent_or_not.pipelines.workflow.steps import INPUT

MAX_STEPS = 40
_MAX_TRIED = 6
_MAX_FREE_CALLS = 4
"""More calls of one tool, with every argument left to a model, are an agent's loop and no plan."""
_MAX_NESTING = 2
_TRIAL_TRACES, _TRIAL_ITEMS = 15, 400
_MOSTLY = 0.7
_WORTH_GOING_ON = 0.2


@dataclass(slots=True, kw_only=True)
class PlannedStep:
    """A call if it has a `tool`, a loop if it has `each`, and otherwise a hand-over."""

    reached: Sequence[Example]
    condition: Condition | None = None
    name: str = ""
    """The name of the call's result, or of the loop's item."""
    tool: str | None = None
    arguments: dict[str, Any] = field(default_factory=dict)
    spans: dict[str, str] = field(default_factory=dict)
    """The pieces of text that it extracts before the call, as expressions by their names."""
    model_written: dict[str, str] = field(default_factory=dict)
    """For each argument that a model writes, the name of its value."""
    each: str | None = None
    body: Sequence["PlannedStep"] = ()
    rounds: Sequence[Example] = ()

    @property
    def defines(self) -> list[str]:
        inner = (name for planned in self.body for name in planned.defines)
        return [*self.spans, *self.model_written.values(), *([self.name] if self.tool else inner)]

    @property
    def reads(self) -> set[str]:
        texts = [self.each, self.condition and self.condition.text, *self.spans.values()]
        found = [*map(expression, filter(None, texts)), *placeholders(self.arguments)]
        return set().union(
            *(each.names for each in found), *(planned.reads for planned in self.body)
        )


def make_plan(examples: Sequence[Example]) -> list[PlannedStep]:
    """Return the plan that reproduces the most examples.

    Each example is left with the values of the steps, and is marked if the plan diverges from it.
    """
    builder = _PlanBuilder(examples, [INPUT], {INPUT})
    builder.grow()
    builder.cut_back()
    plan = builder.with_hand_overs()
    if all(example.state.diverged for example in examples):
        return [PlannedStep(reached=examples)]
    return _without_unused(plan)


class _PlanBuilder:
    """Builds the steps of the whole workflow, or of the body of one loop."""

    def __init__(
        self,
        examples: Sequence[Example],
        names: Sequence[str],
        taken: set[str],
        items: Sequence[str] = (),
    ) -> None:
        self._examples, self._names, self._taken, self._items = examples, list(names), taken, items
        self._local = list(items[-1:])
        self._conditions = ConditionSearch(examples)
        self._before: list[tuple[list[Example], list[str]]] = []
        self._done: list[set[Example]] = []
        self.plan: list[PlannedStep] = []

    def grow(self) -> None:
        while True:
            self._before.append((self._live(), list(self._names)))
            self._done.append({each for each in self._live() if not each.state.pending})
            least = max(_WORTH_GOING_ON * len(self._examples), *map(len, self._done))
            hopeless = not self._items and len(self._live()) <= least
            if hopeless or len(self.plan) == MAX_STEPS or not self._extend():
                return

    def cut_back(self) -> None:
        """Keep the shortest prefix of the plan that reproduces the most traces."""
        done = max(self._done, key=len)
        length = self._done.index(done)
        del self.plan[length:], self._before[length + 1 :]
        for example in self._examples:
            example.state.diverged = example not in done

    def fit(self, wanted: Signature) -> FittedStep | None:
        live = self._live()
        if self._items and all(len(list(open_calls(e, wanted, in_order=False))) == 1 for e in live):
            return None  # One item was picked after the loop.
        fit = StepFitter(live, self._conditions, self._names, self._local).fit(wanted)
        return None if fit and self._items and not fit.is_sure else fit

    def add(self, fit: FittedStep) -> None:
        planned = PlannedStep(reached=fit.reached, condition=fit.condition, tool=fit.tool)
        if fit.condition:
            self._conditions.remember(fit.condition, self._names)
        for name in fit.arguments:
            template = fit.rules.get(name)
            if name not in fit.rules:
                planned.model_written[name] = slot = self._new_name(name)
                for example, call in fit.calls.items():
                    example.values[slot] = argument(call, name)
            elif (found := _sole_span(template)) is not None:
                planned.spans[span := self._new_name(name)] = found
                template = f"{{{span}}}"
                for example in fit.reached:
                    example.values[span] = example.value(found)
            planned.arguments[name] = template
        planned.name = self._new_name(fit.tool)
        for example in fit.reached:
            if example in fit.calls:
                example.take(fit.calls[example], planned.name)
            else:
                example.state.diverged = True
        self._append(planned, [*planned.spans, planned.name])

    def with_hand_overs(self) -> list[PlannedStep]:
        """Return the plan with a hand-over at the first step that can tell missed traces apart."""
        conditions, plan, gone = self._conditions, [], 0
        for (live, names), planned in zip(self._before, [*self.plan, None], strict=True):
            among = conditions.mask(live) & ~gone
            missed = conditions.mask(example for example in live if example.state.diverged)
            if found := conditions.separating(missed, among, names):
                caught = [example for example in conditions.members(among) if holds(found, example)]
                if sum(example.state.diverged for example in caught) >= _MOSTLY * len(caught):
                    plan.append(PlannedStep(reached=caught, condition=found))
                    gone |= conditions.mask(caught)
                    for example in caught:
                        example.state.diverged = True
            plan += [planned] if planned else []
        return plan

    def _live(self) -> list[Example]:
        return [example for example in self._examples if not example.state.diverged]

    def _extend(self) -> bool:
        live, doubtful = self._live(), []
        for wanted in self._candidates(live):
            fit = self.fit(wanted)
            if self._add_loop(wanted, fit):
                return True
            if fit and fit.is_sure:
                self.add(fit)
                return True
            doubtful += [fit] if fit else []
        # Nothing is sure. The likeliest call is still tried, unless it changes something.
        harmless = (fit for fit in doubtful if fit.tool in live[0].reads)
        if likeliest := max(harmless, key=lambda fit: len(fit.calls), default=None):
            self.add(likeliest)
        return likeliest is not None

    def _candidates(self, live: Sequence[Example]) -> list[Signature]:
        found = next_signatures(live)
        if self._items:  # A loop's later calls may stand behind one that is not part of it.
            found += [signature(call) for each in live[:20] for call in each.state.pending[:20]]
        free = Counter(
            m.tool
            for m in self.plan
            if m.model_written and len(m.model_written) == len(m.arguments)
        )
        fresh = (each for each in dict.fromkeys(found) if free[each[0]] < _MAX_FREE_CALLS)
        return list(islice(fresh, _MAX_TRIED))

    def _add_loop(self, wanted: Signature, single: FittedStep | None) -> bool:
        if len(self._items) == _MAX_NESTING:
            return False
        live, item = self._live(), ("item", "part")[len(self._items)]
        best, most = None, max(single.gain, 0) if single else 0
        for text in candidate_lists(wanted, live):
            if self._local and expression(text).names.isdisjoint(self._local):
                continue
            lengths = accumulate(len(items_of(example, text)) for example in live)
            few = live[: max(_TRIAL_TRACES, sum(total <= _TRIAL_ITEMS for total in lengths))]
            if len(few) < len(live) and not self._loop(text, item, few)[1].fit(wanted):
                continue  # Most lists are wrong, and a few traces show that.
            rounds, body = self._loop(text, item, live)
            if (fit := body.fit(wanted)) and fit.gain > most:
                best, most = (text, rounds, body, fit), fit.gain
        if best is None:
            return False
        text, rounds, body, fit = best
        body.add(fit)
        body.grow()
        planned = PlannedStep(
            reached=live, name=item, each=text, body=body.plan, rounds=body._examples
        )
        _collect(rounds, planned.defines)
        self._append(planned, [name for name in planned.defines if name in body._names])
        return True

    def _loop(
        self, text: str, item: str, examples: Sequence[Example]
    ) -> tuple[dict[Example, list[Example]], "_PlanBuilder"]:
        rounds = {e: [e.with_item(item, each) for each in items_of(e, text)] for e in examples}
        every = [example for items in rounds.values() for example in items]
        return rounds, _PlanBuilder(every, [*self._names, item], self._taken, (*self._items, item))

    def _append(self, planned: PlannedStep, names: Sequence[str]) -> None:
        """Add a step. `names` leaves out what a model wrote, which must not pick a later step."""
        self.plan.append(planned)
        self._names += names
        self._local += names if self._items else []

    def _new_name(self, hint: str) -> str:
        stem = re.sub(r"[^A-Za-z0-9]+", "_", hint).lstrip("0123456789_")[:40].rstrip("_") or "value"
        names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        name = next(n for n in names if n not in self._taken and n not in ("item", "part"))
        self._taken.add(name)
        return name


def _sole_span(template: Any) -> str | None:
    found = list(placeholders(template))
    alone = len(found) == 1 and template == f"{{{found[0].text}}}"
    return found[0].text if alone and re.search(r"\bmatch(es)?\(", template) else None


def _collect(rounds: Mapping[Example, Sequence[Example]], names: Collection[str]) -> None:
    """Turn each name in a loop into the list of its values, as the interpreter does."""
    for example, items in rounds.items():
        example.values |= {name: [each.values.get(name) for each in items] for name in names}


def _without_unused(plan: Sequence[PlannedStep]) -> list[PlannedStep]:
    """Drop the calls that are made only in traces that the plan misses anyway."""
    kept: list[PlannedStep] = []
    read: set[str] = set()
    for planned in reversed(plan):
        used = any(not example.state.diverged for example in planned.reached)
        if used or not planned.defines or not read.isdisjoint(planned.defines):
            kept.append(planned)
            read |= planned.reads
    return kept[::-1]
