"""Tests of whether a number is over a limit, and the range in which that limit may lie."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from agent_or_not.audit.findings import OpenRange
from agent_or_not.audit.learner.conditions import THRESHOLD, Column, Condition, Term, combined
from agent_or_not.audit.learner.examples import Example
from agent_or_not.audit.learner.stated_limits import stated_limit


def thresholds(text: str, column: Column) -> Iterator[Condition]:
    """Yield two tests for each gap between the values: one for either side of it."""
    column = {mask: value for mask, value in column.items() if abs(value) < 1e15}
    masks: dict[float, int] = defaultdict(int)
    for mask, value in column.items():
        masks[value] |= mask
    above = present = sum(masks.values())
    for low, high in pairwise(sorted(masks)):
        above &= ~masks[low]
        cut = _round_number_between(low, high)
        for test, mask in zip(_tests(text, cut, high), (above, present & ~above), strict=True):
            yield Condition(test, f"!({test})", mask, THRESHOLD, (text,), (text,), (column, low))


def with_open_ranges(
    terms: Sequence[Term], agreeing: int, members: Callable[[int], list[Example]]
) -> Iterator[Term]:
    """Give each threshold the nearest values on both sides, of the examples that it decides.

    If the agent's instructions state a limit between them, the threshold moves there.
    """
    masks = [(sign, term.mask) for sign, term in terms]
    for at, (sign, term) in enumerate(terms):
        if term.threshold:
            (column, below), subject = term.threshold, term.subjects[0]
            flipped = [*masks[:at], (sign, ~term.mask), *masks[at + 1 :]]
            decided = agreeing & (combined(masks) ^ combined(flipped))
            values = [value for mask, value in column.items() if mask & decided]
            low = max((v for v in values if v <= below), default=min(column.values()))
            high = min((v for v in values if v > below), default=max(column.values()))
            if high - low != 1 or any(value % 1 for value in column.values()):
                above = sum(mask for mask, value in column.items() if value > below)
                sides = members(decided & ~above), members(decided & above)
                limit = stated_limit(subject, low, high, *sides)
                term = term if limit is None else _moved(term, column, above, limit, high)
                term = replace(term, open_ranges=(OpenRange(subject, low, high, limit),))
        yield sign, term


def _tests(text: str, cut: float, high: float) -> tuple[str, str]:
    """Return the tests for the upper and the lower side. `high` is known to be on the upper."""
    over, under = (">=", "<") if cut == high else (">", "<=")
    return f"{text} {over} `{cut}`", f"{text} {under} `{cut}`"


def _moved(term: Condition, column: Column, was_above: int, cut: float, high: float) -> Condition:
    is_above = sum(mask for mask, value in column.items() if value > cut or value >= high)
    is_negated = term.text == f"!({term.opposite})"
    over, under = _tests(term.subjects[0], cut, high)
    test = over if bool(term.mask & was_above) != is_negated else under
    text, opposite = (f"!({test})", test) if is_negated else (test, f"!({test})")
    return replace(term, text=text, opposite=opposite, mask=term.mask ^ was_above ^ is_above)


def _round_number_between(low: float, high: float) -> float:
    """Return the roundest number in the range, since people set limits at round numbers."""
    top = math.floor(math.log10(max(abs(low), abs(high))))
    for power in range(top, top - 16, -1):
        for step in (10.0**power, 10.0**power / 2):
            cut = round(round((low + high) / 2 / step) * step, 1 - power)
            if low <= cut <= high:
                return int(cut) if cut == int(cut) else cut
    return low
