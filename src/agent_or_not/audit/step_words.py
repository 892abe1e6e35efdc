"""Tell learned steps in sentences, for a reader who does not know the task file's syntax."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from agent_or_not.core.formatting import listing
from agent_or_not.core.shaping import as_text
from agent_or_not.core.text import one_line
from agent_or_not.pipelines.workflow.expressions import expression
from agent_or_not.pipelines.workflow.outline import OutlineLine
from agent_or_not.pipelines.workflow.steps import INPUT, NO_INTENT, Intent, Step, Steps

_LINE_CHARS = 700
_PHRASES = re.compile(r"\(\?is\)((?:[\w ',|]|\.\*)+)")
"""A pattern of nothing but alternative phrases, in which `.*` stands for any words."""
_COMPARISONS = {
    "eq": "is",
    "ne": "is not",
    "lt": "is under",
    "lte": "is at most",
    "gt": "is over",
    "gte": "is at least",
}
_FUNCTIONS = {
    "optional": "{}",
    "length": "the number of {}",
    "unique": "different {}",
    "match": "a match of {1} in {0}",
    "matches": "matches of {1} in {0}",
}


class _NoWordsError(Exception):
    """The expression is clearer as it is written."""


def steps_in_words(
    steps: Steps, writes: Collection[str], *, redact: bool, depth: int = 0
) -> Iterator[OutlineLine]:
    """Yield a line for each step. With `redact`, only the shape and the tools' names are told."""
    for is_guard, group in groupby(steps, lambda step: bool(step.hand_over and step.when)):
        if is_guard:
            reasons = ", or ".join(condition_in_words(step.when or "") for step in group)
            yield _line(depth, "agent", f"Hand over if {'a check fails' if redact else reasons}.")
            continue
        for step in group:
            heads = list(_heads(step, redact))
            yield from (_line(depth + at, "code", head) for at, head in enumerate(heads))
            inner = depth + len(heads)
            if step.steps:
                yield from steps_in_words(step.steps, writes, redact=redact, depth=inner)
            elif step.route:
                yield from _routes(step.route, writes, redact, inner)
            else:
                yield _line(inner, *_action(step, writes, redact))
            if step.otherwise:
                yield _line(depth, "code", "Otherwise:")
                yield from steps_in_words(step.otherwise, writes, redact=redact, depth=depth + 1)


def shortcuts_in_words(
    shortcuts: Iterable[tuple[str, Steps]], *, redact: bool
) -> Iterator[OutlineLine]:
    """Yield the lines of each shortcut, which is given as the tool before it and its steps."""
    for after, steps in shortcuts:
        yield _line(0, "code", f"After the agent calls {after}:")
        yield from steps_in_words(steps, (), redact=redact, depth=1)


def condition_in_words(text: str) -> str:
    try:
        return _condition(expression(text).tree)
    except _NoWordsError:
        return text


def _line(depth: int, by: str, text: str) -> OutlineLine:
    return OutlineLine(depth, by, one_line(text, _LINE_CHARS))


def _routes(
    intents: Sequence[Intent], writes: Collection[str], redact: bool, depth: int
) -> Iterator[OutlineLine]:
    yield _line(depth, "model", "A model tells the kind of request, unless its wording is known.")
    for intent in (intent for intent in intents if intent.name != NO_INTENT):
        yield _line(depth, "code", f"If it is {'of a known kind' if redact else intent.name}:")
        yield from steps_in_words(intent.steps, writes, redact=redact, depth=depth + 1)
    yield _line(depth, "agent", "Hand over any other request.")


def _heads(step: Step, redact: bool) -> Iterator[str]:
    if step.when:
        yield f"If {'a condition holds' if redact else condition_in_words(step.when)}:"
    if step.each:
        items = "item of a list" if redact else f"{step.item} in {step.each}"
        yield f"For each {items}, up to {step.max_items}:"


def _action(step: Step, writes: Collection[str], redact: bool) -> tuple[str, str]:
    name = "a value" if redact else step.name
    if step.call:
        given = ", ".join(f"{key} = {as_text(value)}" for key, value in step.arguments.items())
        arguments = f" with {given}" if given and not redact else ""
        return "write" if step.call in writes else "read", f"Call {step.call}{arguments}."
    if step.ask:
        return "model", f"A model writes {name}."
    if step.source and redact:
        return "code", "Work out a value."
    if step.source:
        source = "the request" if step.source == INPUT else step.source
        pattern = f", using the regular expression “{step.pattern}”" if step.pattern else ""
        return "code", f"Take {name} from {source}{pattern}."
    return "agent", "Hand over."


def _condition(node: Any, negated: bool = False) -> str:
    kind, children = node["type"], node["children"]
    if kind == "not_expression":
        return _condition(children[0], not negated)
    if kind in ("or_expression", "and_expression"):
        if negated:
            return f"not ({_condition(node)})"
        if kind == "or_expression":
            return ", or ".join(map(_condition, children))
        return " and ".join(
            f"({_condition(c)})" if c["type"] == "or_expression" else _condition(c)
            for c in children
        )
    if kind == "comparator":
        if children[0]["type"] == "field" and _value(children[1]) == "missing":
            has_value = (node["value"] == "ne") != negated
            return f"{_value(children[0])} gave {'a' if has_value else 'no'} result"
        said = f"{_value(children[0])} {_COMPARISONS[node['value']]} {_value(children[1])}"
        return f"not ({said})" if negated else said
    if kind == "function_expression" and node["value"] == "contains":
        return f"{_value(children[1])} is {'not ' * negated}in {_value(children[0])}"
    if kind == "function_expression" and node["value"] == "match":
        return _match(*children[:2], negated=negated)
    return f"{_value(node)} is {'not ' * negated}set"


def _match(text: Any, pattern: Any, *, negated: bool) -> str:
    if pattern["type"] == "literal" and (found := _PHRASES.fullmatch(str(pattern["value"]))):
        phrases = [f"“{phrase.replace('.*', ' … ')}”" for phrase in found[1].split("|")]
        if phrases[1:]:
            which = f"{'none' if negated else 'one'} of the phrases"
            return f"{_value(text)} has {which} {listing(phrases, len(phrases))}"
        return f"{_value(text)} {'lacks' if negated else 'has'} the phrase {phrases[0]}"
    verb = "does not match" if negated else "matches"
    return f"{_value(text)} {verb} the regular expression {_value(pattern)}"


def _value(node: Any) -> str:
    kind, children = node["type"], node["children"]
    if kind == "literal":
        data = node["value"]
        return (
            "missing" if data is None else f"“{data}”" if isinstance(data, str) else as_text(data)
        )
    if kind == "field":
        return "the request" if node["value"] == INPUT else str(node["value"])
    if kind == "index":
        return f"[{node['value']}]"
    if kind in ("subexpression", "index_expression"):
        return ("." if kind == "subexpression" else "").join(map(_value, children))
    if kind == "multi_select_list":
        return f"({', '.join(map(_value, children))})"
    if kind == "function_expression":
        given = list(map(_value, children))
        words = _FUNCTIONS.get(node["value"])
        return words.format(*given) if words else f"{node['value']}({', '.join(given)})"
    raise _NoWordsError
