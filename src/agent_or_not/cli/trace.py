"""`bench trace` and `bench failures`."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated

import typer

from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.cli import options
from agent_or_not.cli.options import flag
from agent_or_not.cli.output import show, show_json, tell
from agent_or_not.core.errors import InputError
from agent_or_not.core.log import is_turn
from agent_or_not.core.text import one_line, suggest
from agent_or_not.core.trial import Trial
from agent_or_not.report.actions import action_columns, logged_actions
from agent_or_not.report.pseudonyms import resolve_case
from agent_or_not.report.trials.failures import group_failures, render_failures
from agent_or_not.report.trials.timeline import render_timelines, request_text, timeline

Case = Annotated[
    str, typer.Argument(metavar="CASE", help="A case's id, or its name in a redacted report.")
]
Arm = Annotated[str | None, flag("--arm", "ARM", "Show only this arm.")]
Repeat = Annotated[
    int | None, flag("--repeat", "K", "The repeat to show, counted from 0. Default: 0.")
]
Step = Annotated[int | None, flag("--step", "N", "Print all that the model was sent at this step.")]


def trace(
    run: options.Run, case: Case, arm: Arm = None, repeat: Repeat = None, step: Step = None
) -> None:
    """Show step by step what each arm did with one case.

    Step N is the Nth model call and what came of it. Step 0 holds the
    look-ups that code made before the first call.

    Example: bench trace results/triage CASE --arm agent
    """
    stored = StoredRun.open(run)
    case = resolve_case(case, stored.manifest.cases)
    trials = _chosen(stored, case, arm, repeat)
    logged = sorted(stored.with_logs(trials), key=lambda played: trials.index(played[0]))
    if not logged:
        raise InputError(f"{run} holds no events of this case. An imported run has only scores.")
    if step is None:
        recorded = "" if stored.manifest.kind.is_original else ", with recorded timings"
        repeats = {trial.repeat for trial in stored.trials() if trial.case == case}
        which = f", repeat {trials[0].repeat}" if len(repeats) > 1 else ""
        show(f"Case {one_line(case)}{which}{recorded}")
        if repeat is None and len(repeats) > 1:
            tell(f"The case has {len(repeats):,} repeats. For another, add --repeat K.")
        actions = action_columns(
            [(trial.arm, logged_actions(entries)) for trial, entries in logged]
        )
        timelines = [timeline(*each, own) for each, own in zip(logged, actions, strict=True)]
        show(render_timelines(timelines, shutil.get_terminal_size((100, 24)).columns))
        return
    if stored.manifest.kind.is_from_traces:
        tell(
            "This is rebuilt from the trace's earlier steps. The agent may have sent less, or more."
        )
    reached = [each for each in logged if sum(is_turn(e.event) for e in each[1]) >= step]
    for trial, entries in reached or [max(logged, key=lambda each: each[0].model_calls or 0)]:
        show(f"=== {one_line(trial.arm)}, step {step}\n{request_text(entries, step)}")


def failures(run: options.Run, as_json: options.Json = False) -> None:
    """Group a run's failed trials by their cause, with the step where each went wrong.

    Example: bench failures results/triage
    """
    stored = StoredRun.open(run)
    groups = group_failures(stored)
    if as_json:
        show_json({"format": 1, "run": str(run), "groups": list(map(asdict, groups))})
    else:
        show(render_failures(groups, stored.trials()))


def _chosen(run: StoredRun, case: str, arm: str | None, repeat: int | None) -> list[Trial]:
    trials = [trial for trial in run.whole_trials() if trial.case == case]
    if not trials:
        raise _unknown("case", case, sorted({trial.case for trial in run.trials()}))
    if arm is not None and arm not in (arms := sorted({trial.arm for trial in trials})):
        raise _unknown("arm", arm, arms)
    trials = [trial for trial in trials if arm in (None, trial.arm)]
    repeats = sorted({trial.repeat for trial in trials})
    if repeat is not None and repeat not in repeats:
        raise _unknown("repeat", str(repeat), list(map(str, repeats)))
    trials = [trial for trial in trials if trial.repeat == (repeat or repeats[0])]
    return sorted(trials, key=lambda trial: run.manifest.arms.index(trial.arm))


def _unknown(what: str, name: str, known: Sequence[str]) -> InputError:
    hint = one_line(suggest(name, known), 400) if known else "It holds no trial yet."
    return InputError(f"The run has no trial of {what} {one_line(name)!r}. {hint}")
