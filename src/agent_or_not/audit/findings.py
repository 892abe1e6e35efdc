"""What an audit of traces found. It is stored beside the run that holds them."""

import json
import re
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal, TypeAlias

from agent_or_not.audit.partings import Parting, redact_parting
from agent_or_not.audit.saving_figures import Savings, ShortcutFinding
from agent_or_not.audit.totals import Loop, RepeatedCall, Spend, ToolPath, Tools
from agent_or_not.benchmarks.store import records
from agent_or_not.core.messages import Json
from agent_or_not.core.run_files import AUDIT
from agent_or_not.core.saving import save_file
from agent_or_not.core.text import encodable
from agent_or_not.report.pseudonyms import Pseudonyms
from agent_or_not.report.trials.redaction import REDACTED, RUN

MAX_COMPARED = 1_000
PARTLY_FIXED, MOSTLY_FIXED = 0.3, 0.8

AuditFinding: TypeAlias = Literal[
    "calls_unknown", "too_few", "paths_only", "workflow", "partly", "agent"
]


def finding_at(coverage: float) -> AuditFinding:
    if coverage >= MOSTLY_FIXED:
        return "workflow"
    return "partly" if coverage >= PARTLY_FIXED else "agent"


@dataclass(frozen=True)
class HeldOut:
    """How the learned workflow fared on the traces that it was not learned from."""

    traces: int
    reproduced: int
    handed_over: int
    diverged: int
    coverage: float
    coverage_ci: tuple[float, float]
    wrong_writes: int | None = None
    """The traces in which it made a write that the agent did not. None if an earlier release
    stored the audit. They are counted before any write is withheld because of them."""
    model_written: int = 0
    """The reproduced traces in which a model wrote arguments at every turn. They save nothing."""

    @property
    def share_by_code(self) -> float:
        """The share of the traces that the finding rests on: reproduced, and not by a model."""
        return (self.reproduced - self.model_written) / self.traces


@dataclass(frozen=True)
class OpenRange:
    """A learned threshold lies between two values, and the traces do not show where."""

    expression: str
    low: float
    high: float
    stated: float | None = None
    """The limit that the agent's instructions give, if it lies in the range. It is then used."""


@dataclass(frozen=True, kw_only=True)
class IntentFinding:
    """A kind of request, and how its own procedure fared."""

    name: str
    """The intent's name in the workflow's `route` step, if it has one."""
    traces: int
    """All that are of this kind, held out or not."""
    finding: AuditFinding
    coverage: float | None
    """The share of its held-out traces that were reproduced. None if it has none."""
    held_out: int
    wrong_writes: int
    open_ranges: tuple[OpenRange, ...] = ()
    withheld_writes: tuple[str, ...] = ()
    """The tools whose guards let a wrong write through, so that it hands over in their place."""


@dataclass(frozen=True)
class SkippedTrace:
    """A trace that could not be read: its file and line, and why."""

    where: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Audit:
    """The result of `bench audit`. Its fields are the keys of `audit.json`."""

    format: int = 1
    run: str
    traces: int
    skipped: int
    skipped_traces: tuple[SkippedTrace, ...]
    """The first thousand of the skipped traces."""
    input_tokens: int | None
    output_tokens: int | None
    tool_calls: int | None
    """None if some trace used tools whose calls it does not record."""
    traces_with_unknown_calls: int = 0
    """How many traces did so. They are in no path."""
    failed_calls: int
    never_worked: tuple[str, ...]
    """The tools whose every call failed. A model may have made their names up."""
    paths: tuple[ToolPath, ...]
    loops: tuple[Loop, ...]
    repeated_calls: tuple[RepeatedCall, ...]
    spent: Spend
    """What all the model calls spent, of those that were recorded one by one."""
    choosing: Spend
    """What the model calls that asked for a tool spent."""
    model: str | None = None
    """The model that made most of the calls, as the traces name it."""
    seed: int
    savings: Savings = field(default_factory=Savings)
    shortcuts: tuple[ShortcutFinding, ...] = ()
    """The one that saves most first."""
    held_out: HeldOut | None
    other_splits: tuple[float, ...] = ()
    """The share by code in further splits, which decide the finding if this one cannot."""
    intents: tuple[IntentFinding, ...] = ()
    """The most common first."""
    workflow: tuple[Json, ...] = ()
    """The learned steps as a task file spells them. A redacted audit has none."""
    partings: tuple[Parting, ...] = ()
    """Of the first `MAX_COMPARED` held-out traces, those that the workflow does not reproduce."""
    reproduced_traces: tuple[str, ...] = ()
    """The ids of the others among them."""
    model_arguments: tuple[str, ...]
    """The arguments that no rule explains, as `tool.argument`."""
    stated_reads: tuple[str, ...] = ()
    """The tools that `--reads` named."""
    writes: tuple[str, ...] | None = None
    """The tools that were taken to change something."""
    possible_reads: tuple[str, ...] = ()
    """If there are any, the finding is from steps that took these writes for reads. `workflow`,
    `held_out` and `savings` still treat them as writes, and so fall short of the finding."""
    finding: AuditFinding
    notes: tuple[str, ...]


def save_audit(audit: Audit, folder: Path) -> None:
    path, text = folder / AUDIT, json.dumps(asdict(audit), indent=2, ensure_ascii=False)
    try:
        save_file(path, f"{encodable(text)}\n".encode())
    except OSError as error:
        raise records.cannot_write(path, error) from error


def read_audit(folder: Path) -> Audit | None:
    if not (path := folder / AUDIT).is_file():
        return None
    return records.decode(Audit, path.read_bytes(), path, 1)


def _redacted_skip(skipped: SkippedTrace, pseudonym: Pseudonyms) -> SkippedTrace:
    """Redact a place such as `FILE:LINE, trace ID`, keeping only the line's number."""
    parts = re.fullmatch(r"(.*?)(:\d+)?(?:, trace .*)?", skipped.where, re.DOTALL)
    file, line = parts.groups("") if parts else (skipped.where, "")
    return replace(skipped, where=pseudonym("file", file) + line)


def _redacted_parting(parting: Parting, hidden: set[str], pseudonym: Pseudonyms) -> Parting:
    calls = tuple(replace(c, tool=REDACTED) if c.tool in hidden else c for c in parting.calls)
    return redact_parting(replace(parting, calls=calls), pseudonym)


def redact_audit(audit: Audit, pseudonym: Pseudonyms) -> Audit:
    """Hide the run's path, the names of files, traces and intents, and any made-up tools."""
    hidden = set(audit.never_worked)
    paths = Counter[Tools]()
    for path in audit.paths:
        paths[tuple(REDACTED if tool in hidden else tool for tool in path.tools)] += path.traces
    return replace(
        audit,
        run=RUN,
        model=None,
        skipped_traces=tuple(_redacted_skip(each, pseudonym) for each in audit.skipped_traces),
        never_worked=(REDACTED,) * len(hidden),
        paths=tuple(ToolPath(*pair) for pair in paths.most_common()),
        loops=tuple(loop for loop in audit.loops if hidden.isdisjoint(loop.tools)),
        repeated_calls=tuple(each for each in audit.repeated_calls if each.tool not in hidden),
        shortcuts=tuple(replace(each, steps=()) for each in audit.shortcuts),
        workflow=(),
        partings=tuple(_redacted_parting(each, hidden, pseudonym) for each in audit.partings),
        reproduced_traces=tuple(pseudonym("case", each) for each in audit.reproduced_traces),
        intents=tuple(
            replace(each, name=pseudonym("tag", each.name), open_ranges=())
            for each in audit.intents
        ),
        model_arguments=tuple(
            REDACTED if name.startswith(tuple(f"{tool}." for tool in hidden)) else name
            for name in audit.model_arguments
        ),
    )
