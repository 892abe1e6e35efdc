"""What a format of traces must provide, and how the formats are found.

To add a format, add a module to this package that sets `FORMAT` to a `SingleRecordFormat` or a
`MultiRecordFormat`. Nothing else lists the formats. A reader raises `Unreadable` to skip a trace
with a reason, and a missing or mistyped field skips the trace too.
"""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any, TypeAlias

from agent_or_not.core.messages import Json
from agent_or_not.core.trace import Trace


@dataclass(frozen=True, kw_only=True, eq=False)
class _Format:
    name: str
    shape: str
    """What its records look like. A user whose file is in no known format is told this."""
    listed_under: tuple[str, ...] = ()
    """The keys under which an export lists its records, such as `simulations`."""
    is_metadata: Callable[[Json], bool] = lambda _: False
    """Whether a record belongs to an export but to no trace, as a file's header does."""
    is_generic: bool = False
    """Whether other formats' records may also have this shape. If so, those are tried first."""


@dataclass(frozen=True, kw_only=True, eq=False)
class SingleRecordFormat(_Format):
    """A format in which one JSON object holds a whole trace."""

    recognises: Callable[[Json], bool]
    read: Callable[[Json, str], Trace]
    """Is given the record, and an id to use if the record has none."""


@dataclass(frozen=True, kw_only=True, eq=False)
class MultiRecordFormat(_Format):
    """A format in which a trace is many records, such as spans, which may be in several files."""

    identify: Callable[[Json], tuple[Any, Any] | None]
    """Returns the id of a record's trace and its own id, or None for a record of another format."""
    read: Callable[[Mapping[str, Json], str], Trace | None]
    """Is given one trace's records by their ids, in the order read, and the trace's id. Records
    with the same id arrive merged. It returns None for a trace that is not of an agent."""


TraceFormat: TypeAlias = SingleRecordFormat | MultiRecordFormat


@cache
def trace_formats() -> tuple[TraceFormat, ...]:
    """Return the `FORMAT` of each module in this package, in the order in which they are tried."""
    package = import_module(__package__)
    names = (f"{__package__}.{each.name}" for each in pkgutil.iter_modules(package.__path__))
    found = [module.FORMAT for module in map(import_module, names) if hasattr(module, "FORMAT")]
    return tuple(sorted(found, key=lambda f: (isinstance(f, MultiRecordFormat), f.is_generic)))


@cache
def wrapper_keys() -> frozenset[str]:
    """Return every key under which an export may list its records."""
    own = (key for each in trace_formats() for key in each.listed_under)
    return frozenset({"data", "result", "trace", "traces", *own})


def single_record_format(record: Json) -> SingleRecordFormat | None:
    """Return the format in which this record is a whole trace, if there is one."""
    formats = (each for each in trace_formats() if isinstance(each, SingleRecordFormat))
    return next((each for each in formats if each.recognises(record)), None)
