"""The fields of a distilled task, and the traced agent's answers in those fields."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from agent_or_not.audit.learner.categories import choices
from agent_or_not.benchmarks.store.traces import FIELD
from agent_or_not.core.answers import dump, read_answer
from agent_or_not.core.messages import Json
from agent_or_not.core.shaping import as_text
from agent_or_not.core.trace import Trace
from agent_or_not.core.unwrapping import json_in
from agent_or_not.loading.case_files.cells import normalise
from agent_or_not.loading.case_files.records import VERBATIM
from agent_or_not.loading.task_file.answer_schema import answer_schema
from agent_or_not.loading.task_file.infer_fields import infer_fields
from agent_or_not.loading.task_file.spec import FieldSpec
from agent_or_not.pipelines.workflow.tool_results import read_result
from agent_or_not.scoring.matching import contains, same_value

_MAX_EXAMPLE_CHARS = 40
_WORDY_FROM = 0.2
_PROSE = re.compile(r"(?:\S+\s+){2}\S|[。！？]")
"""Three words, or the end of a sentence in a script that has no spaces."""
_SENTENCE = re.compile(r"(?s)(?:\S+\s+){2}.*[^\W\d]{4}[.!?]$|(?:\S+\s+){11}\S|.*[。！？]")
"""A label is held to more, since a name or a title may also have several words."""
_RUBRIC = (
    "The answer says the same as the reference: the same outcome, facts, figures and promises. "
    "Wording, greetings and length do not matter."
)


def write_lines(path: Path, records: Iterable[Json]) -> None:
    """Write JSON Lines. A no-break space is escaped, lest it be read back as a plain space."""
    with path.open("w", encoding="utf-8") as file:
        file.writelines(as_text(record).replace("\xa0", "\\u00a0") + "\n" for record in records)


def write_labels(folder: Path, traces: Iterable[Trace]) -> Path:
    """Write what the traces expect as a case file, and return its path.

    Each label is also its own input, so that no advice about grounding or columns is given.
    """
    rows = ({VERBATIM: as_text([each.expected]), "expected": each.expected} for each in traces)
    write_lines(path := folder / "cases.jsonl", rows)
    return path


def fields_for(cases: Sequence[Trace], examples: Sequence[Trace]) -> dict[str, Json]:
    """Return a task's fields. The cases' labels give only types, and the examples any wording."""
    fields: dict[str, Json] = {FIELD: {}}
    if labelled := [trace for trace in cases if trace.expected is not None]:
        with tempfile.TemporaryDirectory() as folder:
            fields = infer_fields(write_labels(Path(folder), labelled))
    for name, spec in fields.items():
        spec.pop("choices", None)
        spec.setdefault("type", "object" if "fields" in spec else "text")
        spec["grounded"] = False  # The agent was not held to that.
        if spec["type"] == "text" and _is_free_text(name, labelled, examples):
            spec["rubric"] = _RUBRIC
    if list(fields) == [FIELD] and fields[FIELD]["type"] == "text":
        if "rubric" not in fields[FIELD] and _are_wordy(examples):
            fields[FIELD]["match"] = "contains"
        if like := _description([trace.answer.strip() for trace in examples if trace.answer]):
            fields[FIELD]["description"] = like
    return fields


def _is_free_text(name: str, labelled: Sequence[Trace], examples: Sequence[Trace]) -> bool:
    """Whether it takes a judge to compare a field's labels or, with none, the agent's answers."""
    labels = (_with_normal_keys(trace.expected) for trace in labelled)
    given = [label.get(name) if isinstance(label, dict) else label for label in labels]
    pattern = _SENTENCE.match if labelled else _PROSE.search
    texts = [t.strip() for t in given or [e.answer for e in examples] if isinstance(t, str)]
    return sum(bool(pattern(text[:1000])) for text in texts) > _WORDY_FROM * len(texts)


def _are_wordy(examples: Sequence[Trace]) -> bool:
    """Return whether the answers mostly hold their labels in a sentence, and not bare."""
    pairs = [
        (trace.answer, as_text(trace.expected))
        for trace in examples
        if trace.answer and trace.expected is not None
    ]
    exact = sum(same_value(*pair) for pair in pairs)
    loose = sum(same_value(*pair) or contains(*pair) for pair in pairs)
    return loose - exact > _WORDY_FROM * loose


def _description(answers: Sequence[str]) -> str | None:
    if known := choices(answers):
        return f"The agent's answers were: {'; '.join(known)}"
    short = Counter(answer for answer in answers if 0 < len(answer) <= _MAX_EXAMPLE_CHARS)
    if short.total() * 2 <= len(answers):
        return None
    return (
        f"Written like the answers to other cases: {'; '.join(a for a, _ in short.most_common(3))}"
    )


class AnswerReader:
    """Reads an agent's answer into a task's fields. It is lenient, as the agent never saw them."""

    def __init__(self, fields: Mapping[str, Json]) -> None:
        self._fields = {name: FieldSpec(**spec) for name, spec in fields.items()}
        self._schema = answer_schema(self._fields)

    def read(self, text: str) -> Json:
        partial: Json = {}
        for given in self._readings(text):
            answer = read_answer(self._schema, as_text(given))
            if isinstance(answer, BaseModel):
                return dump(answer)
            partial = partial or answer.answer or {}
        return partial

    def _readings(self, text: str) -> Iterator[Json]:
        data = read_result(json_in(text))
        if isinstance(data, dict):
            with suppress(RecursionError):
                if not self._fields.keys().isdisjoint(named := _with_normal_keys(data)):
                    yield named
        if len(self._fields) == 1:
            ((name, field),) = self._fields.items()
            yield from ({name: value} for value in _values(text.strip(), field))


def _with_normal_keys(data: Any) -> Any:
    if isinstance(data, dict):
        return {normalise(key): _with_normal_keys(value) for key, value in data.items()}
    return list(map(_with_normal_keys, data)) if isinstance(data, list) else data


def _values(text: str, field: FieldSpec) -> Iterator[Any]:
    if field.type == "list":
        items = read_result(text)
        items = items if isinstance(items, list) else re.split(r"\s*[,;\n]\s*", text)
        yield (
            _with_normal_keys(items)
            if field.fields
            else [as_text(item) for item in items if item != ""]
        )
    yield text
    if field.type == "boolean":
        yield from re.findall(r"^\w+", text)
    elif field.type == "date":
        yield from _if_unambiguous(re.findall(r"\d{4}-\d\d-\d\d", text))
    elif field.type in ("integer", "number"):
        numbers = re.findall(r"(?<![\w.-])-?\d+(?:,\d{3})*(?:\.\d+)?(?!\w)", text)
        yield from _if_unambiguous([number.replace(",", "") for number in numbers])


def _if_unambiguous(found: Sequence[str]) -> Sequence[str]:
    return found[:1] if len(set(found)) == 1 else ()
