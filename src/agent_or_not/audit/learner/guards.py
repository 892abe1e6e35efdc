"""Conditions under which a case is unlike those that the workflow was learned from."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from agent_or_not.audit.findings import OpenRange
from agent_or_not.audit.learner.categories import MIN_SEEN, choices, few_states, fixed_messages
from agent_or_not.audit.learner.conditions import negation
from agent_or_not.audit.learner.examples import Example
from agent_or_not.audit.learner.patterns import WORD, escaped, is_id, whole_word
from agent_or_not.audit.learner.proposals import is_number, is_scalar
from agent_or_not.core.shaping import as_text
from agent_or_not.pipelines.workflow.expressions import constant, placeholders, render
from agent_or_not.pipelines.workflow.steps import INPUT

_MAX_WORDINGS = 5
_MAX_RUNS, _MAX_WORDS = 3, 8
_MAX_STATES = 8
_MAX_INPUT_CHARS = 2_000


def value_missing(text: str, examples: Sequence[Example]) -> Iterator[str]:
    """Yield tests that a value which a call needs is absent, or is one of several."""
    if joined := re.fullmatch(r"join\('[^']*', ([\w.]+)\)", text):
        text = joined[1]
    values = [example.value(text) for example in examples]
    can_be_empty = all(isinstance(value, str | list) for value in values)
    yield negation(text) if can_be_empty else _is_null(text)
    first = re.fullmatch(r"([\w.]+)\[0\][\w.]*", text)
    if first and all(len(example.value(first[1]) or ()) == 1 for example in examples):
        yield f"length({first[1]}) > `1`"


def span_ambiguous(text: str, examples: Sequence[Example]) -> Iterator[str]:
    """Yield a test that a pattern matches more than once, if it never did in the examples."""
    if text.startswith("match(") and "||" not in text and not text.endswith("$')"):
        test = f"length(unique(matches{text.removeprefix('match')})) > `1`"
        if all(example.value(test) is False for example in examples):
            yield test


def value_unseen(text: str, examples: Sequence[Example], *, strict: bool) -> Iterator[str]:
    """Yield a test that a value which a branch tests is absent, or is a new word.

    With `strict`, the words that were seen are all that pass, even if more are likely to exist.
    """
    values = [example.value(text) for example in examples]
    present = [value for value in values if value is not None]
    unless_absent = f"{text} != `null` && " * (None in values)
    if known := choices(values):
        yield _none_of(text, known)
    elif strict and (known := few_states(present)):
        yield unless_absent + _none_of(text, known)
    elif strict and (messages := fixed_messages(present)):
        pattern = constant(f"^(?:{'|'.join(messages)})$")
        yield f"{unless_absent}!match({text}, {pattern})"
    elif values and None not in values and not text.startswith("length("):
        yield _is_null(text)


def _is_null(text: str) -> str:
    return f"({text}) == `null`" if "||" in text else f"{text} == `null`"


def side_unknown(open_ranges: Iterable[OpenRange]) -> Iterator[str]:
    """Yield tests that a value lies where nothing shows which side of a threshold it is on."""
    for each in open_ranges:
        text = each.expression
        if each.stated is None:
            yield f"{text} > {constant(each.low)} && {text} < {constant(each.high)}"
        elif each.low < each.stated < each.high:  # People and models differ over "up to".
            yield f"{text} == {constant(each.stated)}"


def constant_not_asked_for(arguments: Iterable[Any], examples: Sequence[Example]) -> Iterator[str]:
    """Yield tests that the request lacks a constant which all requests had, as a name may be."""
    for value in (render(each, {}) for each in arguments if not any(placeholders(each))):
        if is_scalar(value) and WORD.match(words := as_text(value)) and WORD.match(words[-1]):
            test = f"!match({INPUT}, {constant('(?i)' + whole_word(escaped(words)))})"
            if not any(example.value(test) for example in examples):
                yield test


def amount_unseen(text: str, examples: Sequence[Example]) -> Iterator[str]:
    """Yield a test that a write's amount is over twice the largest that was seen."""
    values = [example.value(text) for example in examples]
    if all(map(is_number, values)) and any(isinstance(v, float) for v in values):
        yield f"{text} > `{2 * math.ceil(max(map(abs, values)))}`"


def past_possible_limit(
    names: Iterable[str], examples: Sequence[Example], without: Sequence[Example], least: int
) -> Iterator[tuple[str, str]]:
    """Yield numbers that may have a limit which was not learned, each with a test of it.

    That is so if `least` traces `without` the write lie beyond all the `examples` with it.
    """
    for text in (t for name in names for t in examples[0].subvalues(name) if "[" not in t):
        seen = [example.value(text) for example in examples if without]
        if seen and all(map(is_number, seen)) and not all(is_id(str(value)) for value in seen):
            others = [value for e in without if is_number(value := e.value(text))]
            low, high = min(seen), max(seen)
            if sum(value > high for value in others) >= least:
                yield text, f"{text} > {constant(high)}"
            if sum(value < low for value in others) >= least:
                yield text, f"{text} < {constant(low)}"


def unseen_states(names: Iterable[str], examples: Sequence[Example]) -> Iterator[str]:
    """Yield tests that a result has a status or flag that no trace had before this write."""
    places = (place for name in names for place in examples[0].subvalues(name) if "[" not in place)
    columns = {place: [example.value(place) for example in examples] for place in places}
    states = {place: known for place, values in columns.items() if (known := choices(values))}
    for place, values in columns.items():  # One rare state must not open the way to every other.
        if all(isinstance(value, str) for value in values) and (known := few_states(values)):
            usual = [value for value in values if values.count(value) > 1]
            if len(usual) == len(values) - 1 and choices(usual):
                states.setdefault(place, known)
    return islice((_none_of(place, known) for place, known in states.items()), _MAX_STATES)


def _none_of(text: str, known: Sequence[Any]) -> str:
    if len(known) == 1:
        return f"{text} != {constant(known[0])}"
    return f"!contains([{', '.join(map(constant, known))}], {text})"


def other_wording(examples: Sequence[Example], spans: Collection[str]) -> Iterator[str]:
    """Yield a test that the input has none of the few wordings that all examples had."""
    texts = [_without(example, spans) for example in examples]
    seen = Counter(word for text in texts for word in set(WORD.findall(text)))
    for least in (max(MIN_SEEN, len(texts) / 10), max(MIN_SEEN, len(texts))):
        usual = {word for word, number in seen.items() if number >= least}
        wordings = Counter(_wording(text, usual) for text in texts)
        if len(wordings) <= _MAX_WORDINGS and min(wordings.values(), default=0) >= MIN_SEEN:
            test = f"!match({INPUT}, {constant('(?is)' + '|'.join(sorted(wordings)))})"
            if "" not in wordings and not any(example.value(test) for example in examples):
                yield test
                return


def _without(example: Example, spans: Collection[str]) -> str:
    text = example.values[INPUT][:_MAX_INPUT_CHARS]
    for value in (example.values.get(name) for name in spans):
        for part in value if isinstance(value, list) else [value] if value else []:
            text = re.sub(rf"(?<!\w){re.escape(as_text(part))}(?!\w)", "_", text)
    return str(text).lower()


def _wording(text: str, usual: set[str]) -> str:
    """Return a pattern of the text's longest runs of usual words, with anything between them."""
    marked = WORD.sub(lambda word: word[0] if word[0] in usual else "_", text)
    runs = [" ".join(run.split(" ")[:_MAX_WORDS]).strip() for run in re.split(r"_|[^\w ]", marked)]
    longest = sorted(filter(None, runs), key=len, reverse=True)[:_MAX_RUNS]
    return ".*".join(dict.fromkeys(run for run in runs if run in longest))
