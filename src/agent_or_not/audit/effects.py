"""Which of a traced agent's tools only read. Traces do not say, so any other counts as a write.

A tool reads if the user says so, or if its name starts with a plain reading verb and none of its
results shows a change.
"""

import copy
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from agent_or_not.core.errors import InputError
from agent_or_not.core.events import LOOKUPS
from agent_or_not.core.task import Task
from agent_or_not.core.text import one_line, suggest
from agent_or_not.core.trace import Call, Trace, has_reading_name

_CHANGED = (
    "added|booked|cancell?ed|changed|charged|created|deleted|inserted|listed|locked|marked"
    "|modified|posted|published|removed|reserved|saved|sent|submitted|updated"
)
_REPORT = re.compile(
    rf"(?i)\W*(?:ok|done|success(?:ful)?|{_CHANGED})\W*$|^.{{0,80}}\b"
    rf"(?:successfully (?:{_CHANGED})|(?:{_CHANGED}) successfully|(?:is|are) now (?:{_CHANGED}))"
)
_FLAG = re.compile(rf"(?i){_CHANGED}|rows_?affected|affected_?rows")
_ENVELOPE = frozenset({"ok", "success", "status", "result", "message"})
_MAX_REPORT_CHARS = 300


def reports_a_change(result: str) -> bool:
    """Whether a result acknowledges a call or says what it changed, instead of giving data."""
    if len(result) > _MAX_REPORT_CHARS:
        return False
    with suppress(ValueError, RecursionError):
        data = json.loads(result)
        if isinstance(data, dict):
            flags = [value for key, value in data.items() if _FLAG.fullmatch(key)]
            if any(value is True or (type(value) is int and 0 < value < 1000) for value in flags):
                return True
            bare = bool(data) and data.keys() <= _ENVELOPE
            return bare and all(
                data[key] is True if key in ("ok", "success") else _REPORT.match(str(data[key]))
                for key in data
            )
        if isinstance(data, list):
            return False
    return bool(_REPORT.match(result))


class ToolEffects:
    """Tells the tools that only read from those that may write, by what traces show of them."""

    def __init__(self, stated_reads: Iterable[str] = ()) -> None:
        self.stated_reads = frozenset(stated_reads)
        self._called: set[str] = set()
        self._worked: set[str] = set()
        self._first_results: dict[str, str] = {}
        self._varying: set[str] = set()
        self._results = Counter[str]()
        self._changing: set[str] = set()

    def add(self, trace: Trace) -> None:
        self._called.update(trace.path)
        before = None
        for call in (call for call in trace.calls if not call.failed):
            self._worked.add(call.tool)
            if call.result is not None and call.tool not in self._changing:
                self._results[call.tool] += 1
                if self._first_results.setdefault(call.tool, call.result) != call.result:
                    self._varying.add(call.tool)
                if reports_a_change(call.result) or (before and _has_moved_on(before, call)):
                    self._changing.add(call.tool)
            before = call

    @property
    def reads(self) -> frozenset[str]:
        quiet = self._first_results.keys() - self._changing
        return self.stated_reads.union(filter(has_reading_name, quiet))

    @property
    def possible_reads(self) -> frozenset[str]:
        """The tools that count as writes for their names alone.

        One whose results are all the same is left out, since it only acknowledges a call.
        """
        called_once = {tool for tool, results in self._results.items() if results == 1}
        return frozenset((self._varying | called_once) - self._changing - self.reads)

    def assuming_reads(self) -> "ToolEffects":
        """Return the effects as if the possible reads were stated. No workflow may rest on them."""
        other = copy.copy(self)
        other.stated_reads = self.stated_reads | self.possible_reads
        return other

    @property
    def writes(self) -> tuple[str, ...]:
        """The other tools, except those whose every call failed, as their names may be made up."""
        return tuple(sorted(self._worked - self.reads))

    def notes(self) -> Iterator[str]:
        if self.writes:
            names = ", ".join(one_line(tool, 80) for tool in self.writes)
            yield (
                f"These tools may change data: {names}. Shortcuts never call them, and a workflow "
                "does so only where that was right in every test trace. If some only read, name "
                "them to bench audit or bench distil with --reads TOOL,TOOL."
            )

    def check_stated_reads(self) -> None:
        for name in sorted(self.stated_reads - self._called):
            fix = suggest(name, sorted(self._called)) if self._called else "Leave the flag out."
            raise InputError(f"--reads names {one_line(name)!r}, which no trace calls. {fix}")


def tool_names(given: str | Iterable[str]) -> list[str]:
    """Return the names in `--reads`, or in its Python twin, which may also be a list."""
    names = given.split(",") if isinstance(given, str) else given
    return [name.strip() for name in names if name.strip()]


def lookups_of(task: Task, reads: str | Iterable[str]) -> frozenset[str]:
    """Return a task's tools that change nothing, with those of `--reads` that it does not know."""
    risks, stated = {tool.name: tool.risk for tool in task.problem("").tools}, tool_names(reads)
    for name in stated:
        if risks.get(name, "read") not in LOOKUPS:
            raise InputError(
                f"--reads names {one_line(name)!r}, which is a write in the task. Change it there."
            )
    return frozenset(stated) | {name for name, risk in risks.items() if risk in LOOKUPS}


def order_matters(first: Call, second: Call, reads: Collection[str]) -> bool:
    """Whether the order of two calls matters even if neither uses the other's result."""
    apart = first.turn != second.turn and first.tool != second.tool
    return apart and not (first.tool in reads and second.tool in reads)


def _has_moved_on(before: Call, call: Call) -> bool:
    """Whether the same call twice in a row gave different results, as taking from a queue does."""
    same = call.arguments is not None and (before.tool, before.arguments) == (
        call.tool,
        call.arguments,
    )
    return same and before.result not in (None, call.result)
