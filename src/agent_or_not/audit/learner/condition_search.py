"""Find what tells some examples from the others, if anything does so beyond chance."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import islice
from typing import Any

import regex

from agent_or_not.audit.learner.categories import choices, few_states, fixed_messages
from agent_or_not.audit.learner.conditions import (
    COMPARED,
    EQUAL,
    HAS_WORD,
    PRESENT,
    USED,
    Column,
    Condition,
    Term,
    combined,
    joined,
    negation,
)
from agent_or_not.audit.learner.examples import MIN_SUPPORT, Example, scalars_in, support
from agent_or_not.audit.learner.patterns import NUMBER, WORD, escaped, is_id, whole_word
from agent_or_not.audit.learner.proposals import is_number
from agent_or_not.audit.learner.thresholds import thresholds, with_open_ranges
from agent_or_not.pipelines.workflow.expressions import constant
from agent_or_not.pipelines.workflow.steps import INPUT

MARGIN_BITS = 3
"""Chance alone gives so good a split, among all that were tried, about one time in 2**this."""
_MAX_TERMS, _MAX_STARTS = 3, 3
_CREDIT_BITS = 6
"""How far a term may fall short, if the terms after it make up for that."""
_MAX_VALUES = 12
_MAX_COLUMNS = 600
_MAX_COMPARED = 12
_MAX_WORDS = 300
_MAX_VALUE_CHARS = 60
_MAX_TEXT_CHARS = 2_000
_NUMBER = regex.compile(NUMBER)
_NUMBER_IN_TEXT = regex.compile(rf"(\p{{L}}+[^\w-]{{1,4}})({NUMBER})")
_LONE_NUMBER = regex.compile(rf"(?<![A-Za-z0-9_.,-])({NUMBER})(?![A-Za-z0-9_-]|[.,]\d)")
_FIELD_IN_TEXT = regex.compile(r"(\p{L}+ ?[:=] ?)(\w+)")


class ConditionSearch:
    """Finds conditions that separate some of a list of examples from the others."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._examples = examples
        self._bits = {example: 1 << at for at, example in enumerate(examples)}
        self._everyone = (1 << len(examples)) - 1
        self._before_write = any(example.writes for example in examples)
        self._customers = self._masks_by_key()
        self._on: dict[str, list[Condition]] = {}
        self._numbers: dict[str, Column] = {}
        self._used: list[tuple[Condition, frozenset[str]]] = []

    def mask(self, examples: Iterable[Example]) -> int:
        return sum(self._bits[example] for example in examples)

    def members(self, mask: int) -> list[Example]:
        return [example for example, bit in self._bits.items() if bit & mask]

    def remember(self, condition: Condition, names: Iterable[str]) -> None:
        """Note a condition that the plan uses, since using it again takes less evidence."""
        again = replace(condition, kind=USED, threshold=None)
        self._used.append((again, frozenset(names)))

    def separating(
        self, chosen: int, among: int, names: Sequence[str], margin: float = MARGIN_BITS
    ) -> Condition | None:
        """Return a condition that holds for `chosen` and not for the rest of `among`, if any."""
        if (chosen & among).bit_count() < MIN_SUPPORT or not among & ~chosen:
            return None
        tests = [used for used, known in self._used if known.issubset(names)]
        tests += [test for name in names for test in self._tests_on(name)]
        tests.sort(key=lambda test: test.kind)
        # A policy for a write often has several terms, none of which says much alone.
        credit, starts = (_CREDIT_BITS, _MAX_STARTS) if self._before_write else (0, 1)
        best, most = list[Term](), margin
        for first, bits in islice(self._ranked(tests, chosen, among, margin - credit), starts):
            terms = [("||", first)]
            while True:
                if bits > most:
                    best, most = list(terms), bits + margin
                more = len(terms) < _MAX_TERMS and self._next_term(
                    tests, terms, chosen, among, margin - credit
                )
                if not more:
                    break
                terms.append(more[0])
                bits += more[1]
        if not best:
            return None
        agreeing = among & ~(combined((sign, term.mask) for sign, term in best) ^ chosen)
        (_, first), *others = with_open_ranges(best, agreeing, self.members)
        return reduce(lambda whole, term: joined(whole, *term), others, first)

    def _next_term(
        self, tests: Sequence[Condition], terms: list[Term], chosen: int, among: int, margin: float
    ) -> tuple[Term, float] | None:
        holding = combined((sign, term.mask) for sign, term in terms)
        for sign, part in (("&&", among & holding), ("||", among & ~holding)):
            for test, bits in self._ranked(tests, chosen, part, margin):
                return (sign, test), bits
        return None

    def _masks_by_key(self) -> list[int]:
        """Return the examples of each customer, order or other thing that several are about."""
        masks: dict[tuple[str, str], dict[str, int]] = defaultdict(lambda: defaultdict(int))
        keys = set()
        for example, bit in self._bits.items():
            for call in example.state.calls[:_MAX_VALUES]:
                for name, given in (call.arguments or {}).items():
                    for value in scalars_in(given, 0):
                        masks[call.tool, name][value] |= bit
                        is_key = call.tool in example.reads and value in example.values[INPUT]
                        keys |= {value} if is_key or is_id(value) else set()
        return [
            mask
            for own in masks.values()
            if len(own) > 1 and not choices([v for v, m in own.items() for _ in _bits_of(m)])
            for value, mask in own.items()
            if value in keys and mask.bit_count() > 1 and support(self.members(mask)) > 1
        ]

    def _singles_out_one(self, test: Condition, among: int) -> bool:
        """Return whether all the examples on one side of a test are about the same customer."""
        sides = [side for side in (among & test.mask, among & ~test.mask) if side.bit_count() > 1]
        return any(not side & ~mask for side in sides for mask in self._customers)

    def _ranked(
        self, tests: Sequence[Condition], chosen: int, among: int, margin: float
    ) -> Iterator[tuple[Condition, float]]:
        """Yield each value's best test, by the bits that it saves in saying which are chosen."""
        chosen &= among
        size, picked = among.bit_count(), chosen.bit_count()
        if picked in (0, size):
            return
        splits: dict[int, Condition] = {}
        for test in tests:
            if (inside := test.mask & among) not in (0, among):
                first = splits.setdefault(side := min(inside, among & ~inside), test)
                if first.kind == test.kind and _plainness(test, chosen) > _plainness(first, chosen):
                    splits[side] = test
        kinds = Counter(test.kind for test in splits.values())
        cost = {k: math.log2(sum(n for other, n in kinds.items() if other <= k)) for k in kinds}
        found, before = [], self._bits_to_tell(size, picked)
        for test in splits.values():
            inside, hits = (test.mask & among).bit_count(), (test.mask & chosen).bit_count()
            after = self._bits_to_tell(inside, hits) + self._bits_to_tell(
                size - inside, picked - hits
            )
            if (saved := before - after - cost[test.kind]) > margin:
                found.append((saved, test, hits * size > picked * inside))
        subjects = set()
        for saved, test, is_upright in sorted(found, key=lambda each: -each[0]):
            if test.subjects not in subjects and not self._singles_out_one(test, among):
                subjects.add(test.subjects)
                yield (test if is_upright else test.negated(self._everyone)), saved

    def _bits_to_tell(self, size: int, picked: int) -> float:
        """Before a write, exceptions must also be counted, which favours a rule that has none."""
        has_exceptions = self._before_write and 0 < picked < size
        return _bits_to_choose(size, picked) + has_exceptions * math.log2(size)

    def _tests_on(self, name: str) -> list[Condition]:
        if name not in self._on:
            columns: dict[str, Column] = defaultdict(dict)
            alike: dict[object, list[Example]] = defaultdict(list)
            for example in (example for example in self._examples if name in example.values):
                alike[example.state, id(example.values[name])].append(example)
            for examples in alike.values():
                mask = self.mask(examples)
                for text, value in examples[0].subvalues(name).items():
                    columns[text][mask] = value
            common = (pair for pair in columns.items() if len(pair[1]) >= MIN_SUPPORT)
            self._on[name] = [
                test for pair in islice(common, _MAX_COLUMNS) for test in self._tests(name, *pair)
            ]
        return self._on[name]

    def _tests(self, name: str, text: str, column: Column) -> Iterator[Condition]:
        filled = sum(bit for bit, value in column.items() if value or is_number(value))
        yield Condition(text, negation(text), filled, PRESENT, (text,))
        yield Condition(f"{text} != `null`", f"{text} == `null`", sum(column), PRESENT)
        values = column.values()
        if not (self._before_write and all(map(is_number, values))) or few_states(list(values)):
            yield from _equalities(text, column)
        if all(map(is_number, values)):
            yield from self._numeric(text, column)
        elif all(isinstance(value, list) for value in values):
            whole = not (lacking := self._everyone & ~sum(column))
            lengths = {mask: len(value) for mask, value in column.items()}
            lengths |= {} if whole else {lacking: 0}
            yield from thresholds(f"length({text}{'' if whole else ' || `[]`'})", lengths)
            yield from _memberships(text, column)
        elif texts := {bit: value for bit, value in column.items() if isinstance(value, str)}:
            if all(len(v) < _MAX_VALUE_CHARS and _NUMBER.fullmatch(v) for v in texts.values()):
                yield from self._numeric(f"to_number({text})", _as_numbers(texts))
            elif text == INPUT or any(" " in value for value in texts.values()):
                yield from self._worded(name, text, texts)
                for span, numbers in _numbers_in(text, texts):
                    yield from self._numeric(span, numbers)

    def _worded(self, name: str, text: str, column: Column) -> Iterator[Condition]:
        """What a person wrote is for the router to read, and no word of it may lead to a write."""
        if name == INPUT:
            found = {bit: _LONE_NUMBER.findall(v[:_MAX_TEXT_CHARS]) for bit, v in column.items()}
            # An amount can be found in any wording if it is the request's only number.
            if self._before_write and all(len(numbers) == 1 for numbers in found.values()):
                pattern = constant(_LONE_NUMBER.pattern)
                every = f"matches({text}, {pattern})"
                only = f"to_number(length({every}) == `1` && {every}[0] || `null`)"
                yield from thresholds(only, {bit: float(n) for bit, (n,) in found.items()})
        elif not self._before_write:
            yield from _words(text, column)
        elif fixed_messages(column.values()):
            yield from (replace(test, subjects=(text,)) for test in _words(text, column))
        else:
            for label, words in _labelled(_FIELD_IN_TEXT, column):
                if few_states(list(words.values())):
                    pattern = constant(rf"{escaped(label)}(\w+)")
                    yield from _equalities(f"match({text}, {pattern})", words)

    def _numeric(self, text: str, column: Column) -> Iterator[Condition]:
        yield from thresholds(text, column)
        if len(set(column.values())) > 2 and "[" not in text.partition("'")[0]:
            column = {bit: value for mask, value in column.items() for bit in _bits_of(mask)}
            for other, theirs in list(self._numbers.items())[-_MAX_COMPARED:]:
                pairs = [(bit, mine, theirs[bit]) for bit, mine in column.items() if bit in theirs]
                above = sum(bit for bit, mine, their in pairs if mine > their)
                below = sum(bit for bit, mine, their in pairs if mine < their)
                for test, mask in ((f"{text} < {other}", below), (f"{text} > {other}", above)):
                    both = (text, other)
                    yield Condition(test, negation(test), mask, COMPARED, both, both)
            self._numbers[text] = column


def _bits_of(mask: int) -> Iterator[int]:
    while mask:
        yield (bit := mask & -mask)
        mask ^= bit


def _plainness(test: Condition, chosen: int) -> tuple[int, int]:
    """Rank tests that split alike: prefer one that holds for the chosen, and is short."""
    return (test.mask & chosen).bit_count(), len(test.text) * (1 if test.kind == HAS_WORD else -1)


def _bits_to_choose(size: int, picked: int) -> float:
    """Return how many bits it takes to say which `picked` of `size` were picked."""
    logs = math.lgamma(size + 1) - math.lgamma(picked + 1) - math.lgamma(size - picked + 1)
    return logs / math.log(2)


def _grouped(pairs: Iterable[tuple[int, Any]]) -> dict[Any, int]:
    """Return the mask of each short value that several examples share."""
    masks: dict[Any, int] = defaultdict(int)
    for bit, value in pairs:
        if is_number(value) or (isinstance(value, str) and len(value) <= _MAX_VALUE_CHARS):
            masks[value] |= bit
    return {value: mask for value, mask in masks.items() if mask.bit_count() >= MIN_SUPPORT}


def _commonest(masks: dict[Any, int], most: int) -> list[tuple[Any, int]]:
    return sorted(masks.items(), key=lambda pair: -pair[1].bit_count())[:most]


def _equalities(text: str, column: Column) -> Iterator[Condition]:
    for value, mask in _commonest(_grouped(column.items()), _MAX_VALUES):
        if not is_id(str(value)):
            same, other = (f"{text} {sign} {constant(value)}" for sign in ("==", "!="))
            yield Condition(same, other, mask, EQUAL, (text,))


def _memberships(text: str, column: Column) -> Iterator[Condition]:
    items = _grouped((bit, item) for bit, value in column.items() for item in value)
    for item, mask in _commonest(items, _MAX_VALUES):
        if not is_id(str(item)):
            test = f"contains({text} || `[]`, {constant(item)})"
            yield Condition(test, f"!{test}", mask, HAS_WORD)


def _words(text: str, column: Column) -> Iterator[Condition]:
    words = _grouped(
        (bit, word)
        for bit, value in column.items()
        for word in WORD.findall(value[:_MAX_TEXT_CHARS].lower())
    )
    for word, mask in _commonest(words, _MAX_WORDS):
        test = f"match({text}, {constant('(?i)' + whole_word(word))})"
        yield Condition(test, f"!{test}", mask, HAS_WORD)


def _as_numbers(texts: Column) -> Column:
    return {bit: float(text) for bit, text in texts.items()}


def _numbers_in(text: str, column: Column) -> Iterator[tuple[str, Column]]:
    for label, numbers in _labelled(_NUMBER_IN_TEXT, column):
        pattern = constant(f"{escaped(label)}({NUMBER})")
        yield f"to_number(match({text}, {pattern}))", _as_numbers(numbers)


def _labelled(pair: regex.Pattern[str], column: Column) -> Iterator[tuple[str, Column]]:
    """Yield the values that follow the same label in most of the texts."""
    after: dict[str, Column] = defaultdict(dict)
    for bit, value in column.items():
        for label, found in pair.findall(value[:_MAX_TEXT_CHARS])[:_MAX_VALUES]:
            after[label].setdefault(bit, found[:_MAX_VALUE_CHARS])
    return ((label, own) for label, own in after.items() if len(own) * 2 >= len(column))
