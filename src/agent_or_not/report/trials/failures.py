"""A run's failed trials, grouped by layer and kind, each with the step where it went wrong."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.core.answers import joined
from agent_or_not.core.events import Entry, Event, ToolResult, Validation
from agent_or_not.core.log import step_numbers
from agent_or_not.core.outcome import LAYERS, Setback
from agent_or_not.core.state import fold
from agent_or_not.core.text import count, one_line
from agent_or_not.core.trial import Trial

_SHOWN = 8
_CAUSES: dict[str | None, tuple[Setback, ...]] = {
    "invalid_output": ("invalid_output",),
    "truncated": ("invalid_output",),
    "unverified": ("failed_validation",),
    "bad_tool_call": ("bad_arguments",),
    "loop": ("repeated_call",),
    "tool_failure": ("tool_error", "bad_arguments"),
}


@dataclass(frozen=True)
class FailedTrial:
    """A trial that failed, with the step at which it went wrong."""

    case: str
    arm: str
    repeat: int
    step: int | None
    """None for an imported trial, which has no log."""
    detail: str


@dataclass(frozen=True)
class FailureGroup:
    """The trials that failed in the same way."""

    layer: str
    kind: str
    trials: tuple[FailedTrial, ...]
    example: str | None
    """The command that opens the first of them."""


def group_failures(run: StoredRun) -> list[FailureGroup]:
    """Group a run's failed trials by kind of failure, the largest group first."""
    failed = [trial for trial in run.trials() if _has_failed(trial)]
    located = {trial.log_id: _locate(trial, entries) for trial, entries in run.with_logs(failed)}
    kinds: dict[str, list[FailedTrial]] = {}
    for trial in sorted(failed, key=lambda t: (t.case, t.arm, t.repeat)):
        step, detail = located.get(trial.log_id, (None, ""))
        found = FailedTrial(trial.case, trial.arm, trial.repeat, step, one_line(detail, 160))
        kinds.setdefault(trial.failure or "unknown", []).append(found)
    layers: dict[str, str] = {kind: layer for layer, own in LAYERS.items() for kind in own}
    groups = (
        FailureGroup(layers.get(kind, "unknown"), kind, tuple(trials), _example(run, trials[0]))
        for kind, trials in kinds.items()
    )
    return sorted(groups, key=lambda group: (-len(group.trials), group.layer, group.kind))


def _has_failed(trial: Trial) -> bool:
    """Whether it scored under 1 or, if it has no score, records a failure."""
    return trial.failure is not None if trial.score is None else trial.score < 1


def render_failures(groups: Sequence[FailureGroup], trials: Sequence[Trial]) -> str:
    failed = sum(len(group.trials) for group in groups)
    blocks = [f"{failed:,} of {count(len(trials), 'trial')} failed."]
    if unknown := sum(bool(trial.unlabelled) and not _has_failed(trial) for trial in trials):
        blocks[0] += f" Unlabelled, and so perhaps wrong: {unknown:,} more."
    for group in groups:
        arms = Counter(one_line(trial.arm) for trial in group.trials)
        counts = ", ".join(f"{arm} {number}" for arm, number in arms.items())
        lines = [f"{group.kind}: {counts}"]
        for trial in group.trials[:_SHOWN]:
            where = "" if trial.step is None else f", step {trial.step}: {trial.detail}"
            repeat = f", repeat {trial.repeat}" if trial.repeat else ""
            lines.append(f"  {one_line(trial.case, 60)}, {one_line(trial.arm)}{repeat}{where}")
        if len(group.trials) > _SHOWN:
            lines.append(f"  and {len(group.trials) - _SHOWN:,} more, which --json lists")
        if group.example:
            lines.append(f"  Open one: {group.example}")
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def _locate(trial: Trial, entries: Sequence[Entry]) -> tuple[int, str]:
    """Return the step at which a trial went wrong, and what happened there.

    That is the first setback of the failure's kind that was never recovered from, or else the last
    step.
    """
    state, steps = fold(entries), step_numbers(entries)
    if trial.failure == "prompt_cut":  # The log may not show it, if it was found afterwards.
        return steps[-1], "the server cut the prompt"
    causes = _CAUSES.get(trial.failure, ())
    suspects = [seq for seq, setback in state.open_setbacks.items() if setback.kind in causes]
    if trial.failure == "denied":
        suspects = [entry.seq for entry in entries if _is_denial(entry.event)]
    if suspects:
        return steps[suspects[0]], _complaint(entries[suspects[0]].event)
    wrong = ", ".join(name for name, score in trial.fields.items() if score < 1)
    detail = state.outcome.detail if state.outcome else ""
    return steps[-1], detail or (f"wrong in {wrong}" if wrong else f"scored {trial.score}")


def _is_denial(event: Event) -> bool:
    return isinstance(event, ToolResult) and bool(event.error and event.error.code == "denied")


def _complaint(event: Event) -> str:
    if isinstance(event, Validation):
        return joined(event.complaints)
    assert isinstance(event, ToolResult)
    assert event.error is not None
    return f"{event.tool}: {event.error.reason or event.error.code}"


def _example(run: StoredRun, trial: FailedTrial) -> str | None:
    return None if trial.step is None else trace_command(run, trial.case, trial.repeat, trial.arm)


def trace_command(run: StoredRun, case: str, repeat: int, arm: str | None = None) -> str:
    options = [*(["--arm", arm] if arm else []), *(["--repeat", str(repeat)] if repeat else [])]
    dashed = ["--"] if case.startswith("-") else []
    return shlex.join(["bench", "trace", str(run.path), *options, *dashed, case])
