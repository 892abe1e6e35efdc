"""A test on the values of a trace, and the examples in which it holds.

A set of examples is a mask: an integer with one bit for each.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import regex

from agent_or_not.audit.findings import OpenRange
from agent_or_not.pipelines.workflow.expressions import NAME

USED, PRESENT, EQUAL, HAS_WORD, THRESHOLD, COMPARED = range(6)
"""The kinds of test, by how much evidence they need."""

Column = dict[int, Any]
"""An expression's values, each under the mask of an example or of a loop's items that share it."""


@dataclass(frozen=True)
class Condition:
    """A test as an expression, its opposite, and the mask of the examples in which it holds."""

    text: str
    opposite: str
    mask: int
    kind: int
    """The rank of its kind of test. A higher rank needs more evidence."""
    subjects: tuple[str, ...] = ()
    """The expressions whose values it tests."""
    ordered: tuple[str, ...] = ()
    """Those of the subjects that it compares by size."""
    threshold: tuple[Column, float] | None = field(default=None, compare=False)
    """For a single threshold, the subject's values and the largest that lies below it."""
    open_ranges: tuple[OpenRange, ...] = ()
    """For each of its thresholds, the values between which the examples leave it open."""

    def negated(self, everyone: int) -> "Condition":
        return replace(self, text=self.opposite, opposite=self.text, mask=everyone & ~self.mask)


Term = tuple[str, Condition]
"""A condition, and the `&&` or `||` that joins it to those before it."""


def negation(text: str) -> str:
    return (
        f"!{text}"
        if regex.fullmatch(rf"{NAME}(\.{NAME})*|match\(\w+, '[^']*'\)", text)
        else f"!({text})"
    )


def joined(first: Condition, sign: str, second: Condition) -> Condition:
    parts = (f"({c.text})" if sign == "&&" and "||" in c.text else c.text for c in (first, second))
    text = f" {sign} ".join(parts)
    mask = combined([("||", first.mask), (sign, second.mask)])
    subjects, ordered = first.subjects + second.subjects, first.ordered + second.ordered
    ranges = first.open_ranges + second.open_ranges
    return Condition(text, negation(text), mask, COMPARED, subjects, ordered, open_ranges=ranges)


def combined(terms: Iterable[tuple[str, int]]) -> int:
    whole = 0
    for sign, mask in terms:
        whole = whole & mask if sign == "&&" else whole | mask
    return whole
