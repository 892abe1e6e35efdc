"""Propose the steps of shortcuts: reads whose every argument follows from one earlier call."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import fmean, median_low

from pydantic import ValidationError

from agent_or_not.audit.learner.condition_search import ConditionSearch
from agent_or_not.audit.learner.examples import Example, TraceState
from agent_or_not.audit.learner.fitting import FittedStep, Signature, StepFitter, signature
from agent_or_not.audit.learner.loops import candidate_lists, items_of
from agent_or_not.audit.savings.simulation import Rule, Simulation, has_result, tokens_of
from agent_or_not.core.messages import Json
from agent_or_not.pipelines.workflow.shortcuts import (
    ARGUMENTS,
    MAX_READS,
    RESULT,
    arguments_for,
    values_of,
)
from agent_or_not.pipelines.workflow.steps import DEFAULT_MAX_ITEMS, INPUT, Step

MIN_INPUTS = 3
"""No shortcut rests on fewer inputs, since two may well be one customer's."""
_ITEM = "item"
_MAX_PAIRS = 24
_MAX_EXAMPLES = 60
_MAX_AHEAD = 30
_MIN_SHARE = 0.15
"""A read is looked into only if it follows this share of a tool's calls."""
_ITEM_OUTSIDE_QUOTES = re.compile(rf"""(['"`])(?:\\.|(?!\1).)*\1|(?<![\w.]){_ITEM}\b(\.?)""")


def candidate_rules(simulations: Sequence[Simulation], reads: frozenset[str]) -> list[Rule]:
    """Return the rules that fit some of these traces, of which no two may share an input."""
    examples, sizes = defaultdict[str, list[Example]](list), defaultdict[str, list[int]](list)
    shown_by, followed = Counter[tuple[str, Signature]](), Counter[tuple[str, Signature]]()
    for simulation in simulations:
        calls, pairs = simulation.trace.calls, []
        for call in filter(has_result, calls):
            sizes[call.tool].append(tokens_of(call))
            ahead = [calls[at] for at in islice(simulation.ahead_of(call.turn), _MAX_AHEAD)]
            pairs += [(call.tool, each) for each in dict.fromkeys(map(signature, ahead))]
            # The learner expects an input, and a shortcut reads none.
            values = values_of(call.arguments or {}, call.result or "") | {INPUT: ""}
            examples[call.tool].append(Example(values, TraceState(ahead, ahead, reads)))
        followed.update(pairs)
        shown_by.update(dict.fromkeys(pairs, 1))
    common = (
        (after, wanted)
        for (after, wanted), number in shown_by.most_common()
        if number >= MIN_INPUTS and followed[after, wanted] >= _MIN_SHARE * len(examples[after])
    )
    rules = []
    for after, wanted in islice(common, _MAX_PAIRS):
        every = examples[after]
        sample = every[:: -(-len(every) // _MAX_EXAMPLES)]
        for step in _steps(wanted, sample):
            reads_each_time = fmean(len(arguments_for(step, each.values)) for each in sample)
            rules.append(Rule(after, step, reads_each_time, fmean(sizes[wanted[0]])))
    return rules


def _steps(wanted: Signature, examples: Sequence[Example]) -> Iterator[Step]:
    for spelt in (*_single_calls(wanted, examples), *_loops(wanted, examples)):
        try:
            yield Step.model_validate(spelt)
        except ValidationError:  # An expression is beyond the language's limits.
            continue


def _single_calls(wanted: Signature, examples: Sequence[Example]) -> Iterator[Json]:
    fitted = StepFitter(examples, ConditionSearch(examples), (RESULT, ARGUMENTS)).fit(wanted)
    if fitted and (call := _call(fitted)):
        yield call
        if fitted.condition:
            yield {"when": fitted.condition.text} | call


def _loops(wanted: Signature, examples: Sequence[Example]) -> Iterator[Json]:
    for listed in candidate_lists(wanted, examples):
        lists = [items_of(example, listed)[:MAX_READS] for example in examples]
        rounds = [
            example.with_item(_ITEM, item)
            for example, items in zip(examples, lists, strict=True)
            for item in items
        ]
        fitted = StepFitter(rounds, ConditionSearch(rounds), [_ITEM], [_ITEM]).fit(wanted)
        if fitted and (call := _call(fitted)):
            call |= {"max": MAX_READS} if max(map(len, lists)) > DEFAULT_MAX_ITEMS else {}
            yield {"each": listed} | call
            usual = median_low(Counter(each.state for each in fitted.calls).values())
            yield {"each": listed} | call | {"max": usual}  # It may read only the first few.
            if fitted.condition:
                yield {"each": f"({listed})[?{_as_filter(fitted.condition.text)}]"} | call


def _call(fitted: FittedStep) -> Json | None:
    """Return the call as a step spells it, or None if a model would have to write an argument."""
    if fitted.rules.keys() != set(fitted.arguments):
        return None
    return {"call": fitted.tool, "with": {name: fitted.rules[name] for name in fitted.arguments}}


def _as_filter(condition: str) -> str:
    """Turn a condition on `item` into one on the current node of a JMESPath filter."""
    return _ITEM_OUTSIDE_QUOTES.sub(lambda m: m[0] if m[1] else "" if m[2] else "@", condition)
