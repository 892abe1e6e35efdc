"""Read the limit on a write from the agent's instructions, as in "Refund orders of up to $200".

A number that only happens to fit would cause wrong writes. So it counts only if the instructions
have no other number in the range, and its sentence names the write and gives it as a bound, in the
unit of the value that is tested.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from agent_or_not.audit.learner.examples import Example

_NUMBER = regex.compile(r"\d{1,3}(?:,\d{3}){1,4}(?:\.\d\d?)?|\d{1,15}(?:\.\d\d?)?")
_BOUND = regex.compile(
    r"(?i)(?:\b(?:up to|within|at most|at least|over|under|above|below|exceed(?:s|ing)?"
    r"|(?:more|less|fewer|greater|older) than)|[<>]=?|[≤≥])[ *]*(?P<sign>\p{Sc} ?)?"
    rf"(?P<number>{_NUMBER.pattern})(?![\w%]|[.,]\d)\** ?(?P<unit>\p{{L}}+|\p{{Sc}})?"
)
_SENTENCE_END = regex.compile(r"(?<=[.!?])\s|\n")
_OF_SEVERAL = regex.compile(
    r"(?i)(?:\b(?:an?|per|each|every) |/ ?)(?:hour|day|week|month|quarter|year|customer|user)\b"
    r"|\b(?:hourly|daily|weekly|monthly|yearly|annual(?:ly)?|in total|altogether|combined)\b"
)
"""Marks a limit on the sum of several writes, which says nothing of one."""
_CURRENCY = regex.compile(r"(?i)\p{Sc}|dollars?|euros?|pounds?|usd|eur|gbp")
_NAME_PART = regex.compile(r"\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})")
_STEM_CHARS = 5


def _stems(text: str) -> list[str]:
    """Return the starts of the words in a name or a sentence, without a plural's ending."""
    words = (word.lower().removesuffix("s") for word in _NAME_PART.findall(text))
    return [word[:_STEM_CHARS] for word in words if len(word) > 2]


_ANY_SUM = frozenset(_stems("total amount usd eur gbp"))
_MONEY = _ANY_SUM.union(_stems("price cost fee fine balance charge"))
_FILLERS = frozenset(_stems("since after from until the and for"))
_ANY_ACTION = _FILLERS.union(_stems("add create issue make process run send set update"))


class _Bound(NamedTuple):
    number: float
    unit: frozenset[str]
    is_money: bool
    sentence: frozenset[str]

    def is_of(self, field: frozenset[str]) -> bool:
        if self.is_money:
            return bool(field & _MONEY) and field - _ANY_SUM <= self.sentence
        return bool(field) and field <= self.sentence and self.unit <= field


def stated_limit(
    subject: str, low: float, high: float, below: Sequence[Example], above: Sequence[Example]
) -> float | None:
    """Return the limit on a value that the instructions state between `low` and `high`, if any.

    `below` and `above` are the examples that the limit decides. All must state the same one.
    """
    if not (below and above and regex.fullmatch(r"\w+(\.\w+)+", subject)):
        return None
    field = frozenset(_stems(subject.rpartition(".")[2])) - _FILLERS
    actions, found = {*_actions(below, above), *_actions(above, below)}, set[float]()
    for instructions in {example.state.instructions for example in (*below, *above)}:
        numbers, bounds = _read(instructions)
        fitting = (b.number for b in bounds if b.is_of(field) and b.sentence & actions)
        if not any(low <= number <= high for number in fitting):
            return None
        found |= {number for number in numbers if low <= number <= high}
    return found.pop() if len(found) == 1 else None


def _actions(side: Sequence[Example], other_side: Sequence[Example]) -> Iterator[str]:
    """Yield the telling word of each write that is made on just this side of the limit."""
    always = set.intersection(*({call.tool for call in each.state.calls} for each in side))
    elsewhere = {call.tool for each in other_side for call in each.state.calls}
    for tool in always - elsewhere - side[0].reads:
        yield from [word for word in _stems(tool) if word not in _ANY_ACTION][:1]


@lru_cache(maxsize=256)
def _read(instructions: str) -> tuple[frozenset[float], tuple[_Bound, ...]]:
    """Return all the numbers in the instructions, and those that are given as bounds."""
    sentences = (s for s in _SENTENCE_END.split(instructions) if not _OF_SEVERAL.search(s))
    bounds = (_bound(match) for sentence in sentences for match in _BOUND.finditer(sentence))
    return frozenset(map(_value, _NUMBER.findall(instructions))), tuple(bounds)


def _bound(match: regex.Match[str]) -> _Bound:
    unit = match["unit"] or ""
    is_money = bool(match["sign"] or _CURRENCY.fullmatch(unit))
    words = frozenset(_stems(match.string))
    return _Bound(_value(match["number"]), frozenset(_stems(unit)), is_money, words)


def _value(text: str) -> float:
    number = float(text.replace(",", ""))
    return int(number) if number.is_integer() else number
