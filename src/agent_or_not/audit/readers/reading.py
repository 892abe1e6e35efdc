"""Reading traces from files and folders. Each record's format is told by its content.

In a folder, hidden files and those that hold no JSON are passed over. One trace's spans may be in
several files, and traces that share an id are repeats of one case. Spans and traces wait in
temporary files, which need up to twice as much disk as they do unpacked.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from agent_or_not.audit.disk_list import DiskList
from agent_or_not.audit.readers import chat
from agent_or_not.audit.readers.files import holds_json, read_records, unwrapped, wrapped
from agent_or_not.audit.readers.json_stream import Broken
from agent_or_not.audit.readers.metadata import metadata_value
from agent_or_not.audit.readers.outcomes import with_outcomes
from agent_or_not.audit.readers.scores import with_one_scorer
from agent_or_not.audit.readers.trace_format import (
    MultiRecordFormat,
    SingleRecordFormat,
    trace_formats,
)
from agent_or_not.audit.readers.values import MAX_DEPTH, ODD_VALUES, reason_of
from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.benchmarks.store.traces import traces_of
from agent_or_not.core.errors import InputError
from agent_or_not.core.json_values import Unreadable, parsed
from agent_or_not.core.messages import Json
from agent_or_not.core.run_files import is_stored_run
from agent_or_not.core.trace import Skipped, Trace

MAX_SPANS = 100_000

Progress = Callable[[str, int, int], None]
"""A callback that is given what is being counted, how much is done, and how much there is."""

_ENDINGS = (".json", ".jsonl", ".ndjson", ".eval")
_TRACE_ID = re.compile(r'"(?:trace_?id|sessionId)"\s*:\s*"([^"]+)"', re.IGNORECASE)


def find_sources(paths: Iterable[Path]) -> list[Path]:
    """Return the files and stored runs, each once. In a folder, only JSON files count."""
    found: dict[str, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist. Give a file of traces, or a folder of them.")
        for source in _within(path) if path.is_dir() else [path]:
            found.setdefault(os.path.realpath(source), source)
    return list(found.values())


def _within(folder: Path) -> Iterator[Path]:
    for here, folders, names in os.walk(folder):
        if is_stored_run(Path(here)):
            folders.clear()
            # An audit that lies among the traces holds the same ones again.
            if Path(here) == folder or not StoredRun.open(Path(here)).manifest.kind.is_from_traces:
                yield Path(here)
            continue
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(here, name) for name in sorted(names) if not name.startswith(".")):
            if path.is_file() and (path.suffix.lower() in _ENDINGS or holds_json(path)):
                yield path


def read_traces(
    paths: Iterable[Path], progress: Progress = lambda *_: None, group_by: str | None = None
) -> Iterator[Trace | Skipped]:
    """Yield each trace, or why it was skipped.

    Traces of many records come last, since their records may be in any of the files.
    `group_by` is the key in the records that gives a trace's `intent`.
    """
    return with_one_scorer(_read_sources(find_sources(paths), progress, group_by))


def _read_sources(
    sources: list[Path], progress: Progress, group_by: str | None
) -> Iterator[Trace | Skipped]:
    done, total = 0, sum(path.stat().st_size for path in sources if path.is_file())

    def advance(size: int) -> None:
        nonlocal done
        done += size
        progress("bytes", done, total)

    with closing(DiskList[tuple[str, Json]]()) as records:
        collector = _Collector(records, group_by)
        for path in sources:
            if path.is_dir():
                yield from traces_of(StoredRun.open(path))
            else:
                yield from collector.read(path, read_records(path, advance))
        yield from collector.assembled(progress)


class _Part(NamedTuple):
    """Where a record belongs that is only part of a trace."""

    format: MultiRecordFormat
    trace_id: str
    record_id: str


@dataclass(slots=True)
class _PendingTrace:
    """A trace whose records wait on disk."""

    where: str
    places: list[int] = field(default_factory=list)
    fault: str | None = None


class _Collector:
    """Reads single-record traces at once, and sets other records aside until all have been seen."""

    def __init__(self, records: DiskList[tuple[str, Json]], group_by: str | None) -> None:
        self._records, self._group_by = records, group_by
        self._pending: dict[str, dict[MultiRecordFormat, _PendingTrace]] = {}
        self._broken: list[tuple[Skipped, set[str]]] = []
        self._count = 0
        self._latest_trace: set[str] = set()

    def read(self, path: Path, values: Iterable[tuple[str, Any]]) -> Iterator[Trace | Skipped]:
        stem = path.name.partition(".")[0]
        loose: list[Any] = []  # A file with a message on each line is one conversation.
        self._latest_trace = set()
        for where, value in values:
            if isinstance(value, Broken):
                named = set(_TRACE_ID.findall(value.text))
                if value.at_end:  # The trace that was being read may have gone on.
                    named = named or self._latest_trace
                    loose.clear()
                self._broken.append((Skipped(where, value.reason), named))
            elif chat.is_message(value):
                loose.append(value)
            else:
                try:
                    yield from self._take(value, where, stem)
                except ODD_VALUES as error:
                    yield Skipped(where, reason_of(error))
        if loose:
            yield from self._take({"messages": loose}, str(path), stem)

    def _take(self, value: Any, where: str, stem: str) -> Iterator[Trace | Skipped]:
        for record, kind in unwrapped(value, _kind_of):
            if isinstance(kind, _Part):
                self._set_aside(record, kind, where)
            elif kind:
                self._count += 1
                whole = {"messages": record} if isinstance(record, list) else record
                read = _checked(where, kind.read, whole, f"{stem}-{self._count}")
                yield self._with_intent(read, [whole]) if isinstance(read, Trace) else read
            elif not isinstance(record, dict):
                yield Skipped(where, "it is not a JSON object")
            elif record and not any(each.is_metadata(record) for each in trace_formats()):
                yield Skipped(where, "it is JSON, but in no known format of traces")

    def _set_aside(self, record: Json, part: _Part, where: str) -> None:
        by_format = self._pending.setdefault(part.trace_id, {})
        if (pending := by_format.get(part.format)) is None:
            pending = by_format[part.format] = _PendingTrace(where)
        pending.places.append(self._records.add((part.record_id, record)))
        self._latest_trace = {part.trace_id}
        for held in wrapped(record):
            for inner, kind in unwrapped(held, _kind_of):
                if isinstance(kind, _Part):
                    self._set_aside(inner, kind, where)

    def assembled(self, progress: Progress) -> Iterator[Trace | Skipped]:
        for skipped, named in self._broken:
            hit = [each for name in named for each in self._pending.get(name, {}).values()]
            for pending in hit:
                pending.where, pending.fault = skipped.where, f"it lost a span: {skipped.reason}"
            yield from () if hit else [skipped]
        for number, (trace_id, by_format) in enumerate(self._pending.items(), 1):
            counted = False
            for trace_format, pending in by_format.items():
                where = f"{pending.where}, trace {trace_id[:64]}"
                found = _checked(where, partial(self._assemble, trace_format), pending, trace_id)
                if counted and isinstance(found, Trace):
                    found = Skipped(where, "the same trace was read in another format")
                counted = counted or isinstance(found, Trace)
                yield found
            progress("traces", number, len(self._pending))

    def _assemble(
        self, trace_format: MultiRecordFormat, pending: _PendingTrace, trace_id: str
    ) -> Trace | None:
        if pending.fault:
            raise Unreadable(pending.fault)
        if len(pending.places) > MAX_SPANS:
            raise Unreadable(f"it has over {MAX_SPANS:,} spans")
        # A span comes twice if exports overlap, or if its end was sent apart from its start.
        merged: dict[str, Json] = {}
        for record_id, record in map(self._records.__getitem__, pending.places):
            known = merged.setdefault(record_id, record)
            if known is not record:
                known.update({key: v for key, v in record.items() if v or key not in known})
        trace = trace_format.read(merged, trace_id)
        return trace and self._with_intent(trace, merged.values())

    def _with_intent(self, trace: Trace, records: Iterable[Json]) -> Trace:
        key = self._group_by
        return replace(trace, intent=metadata_value(records, key)) if key else trace


def _kind_of(value: Any) -> SingleRecordFormat | _Part | None:
    """Return the format of a whole trace, or what a record is part of, or else None."""
    if isinstance(value, list):
        return chat.FORMAT if value and chat.is_message(value[0]) else None
    for each in trace_formats() if isinstance(value, dict) else ():
        if isinstance(each, SingleRecordFormat):
            if each.recognises(value):
                return each
        elif ids := each.identify(value):
            return _Part(each, str(ids[0]), str(ids[1]))
    return None


def _checked(
    where: str, read: Callable[[Any, str], Trace | None], source: Any, name: str
) -> Trace | Skipped:
    try:
        trace = read(source, name)
        if trace is None:
            return Skipped(where, "it has no span of a model, a tool or an agent", broken=False)
        values = [trace.expected, *(call.arguments for call in trace.calls)]
        for text in (trace.input, *(call.result for call in trace.calls)):
            if text and text.count("[") + text.count("{") > MAX_DEPTH:
                values.append(parsed(text))
        _refuse_deep(values)
        if not all(isinstance(call.tool, str) and call.tool for call in trace.calls):
            raise Unreadable("a tool call has no name")
        return with_outcomes(trace)
    except ODD_VALUES as error:
        return Skipped(where, reason_of(error))


def _refuse_deep(level: list[Any]) -> None:
    for _ in range(MAX_DEPTH + 1):
        holders = [value for value in level if isinstance(value, dict | list)]
        if not holders:
            return
        level = [v for each in holders for v in (each.values() if isinstance(each, dict) else each)]
    raise RecursionError
