"""Comparing a small run of a built-in task with the full run that comes with the package."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from agent_or_not.benchmarks.load_task import built_in_names
from agent_or_not.benchmarks.settings.arm_names import short_model
from agent_or_not.benchmarks.store.manifest import Manifest
from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.core import formatting as units
from agent_or_not.core.hashing import fingerprint
from agent_or_not.core.run_files import MANIFEST
from agent_or_not.core.text import count
from agent_or_not.core.trial import Trial
from agent_or_not.report import prose
from agent_or_not.report.build import build_report
from agent_or_not.report.summary import summarise
from agent_or_not.report.table import Table, figure, text_table
from agent_or_not.report.terminal import SCREEN_COLUMNS, paragraph


def recording_for(run: StoredRun, recordings: Path) -> StoredRun | None:
    """Return the larger recorded run of the same task on its bundled cases, if there is one."""
    task = _bundled_task(run.manifest)
    if task is None or not (recordings / task / MANIFEST).exists():
        return None
    recorded = StoredRun.open(recordings / task)
    larger = len(recorded.manifest.cases) > len(run.manifest.cases)
    return recorded if larger and _bundled_task(recorded.manifest) == task else None


def compare_with_recording(
    run: StoredRun, recorded: StoredRun, *, details: bool = True
) -> str | None:
    """Return the recorded accuracies and, with `details`, this run's beside them.

    Return None if the two share no arm or no scored case.
    """
    arms = [arm for arm in run.manifest.arms if arm in recorded.manifest.arms]
    ours, theirs = _scored(run.whole_trials(), arms), _scored(recorded.whole_trials(), arms)
    same = ours.keys() & theirs.keys()
    if not same:
        return None
    report, cases = build_report(recorded), count(len(same), "case")
    if not details:
        scores = [f"{arm} {figure(report.arms[arm].accuracy, units.percent)}" for arm in arms]
        size = count(report.cases, "case")
        if report.model not in [model.name for model in run.manifest.models]:
            size += f" with {short_model(report.model or '')}"
        said = f"Our own saved run of {size} gave: {', '.join(scores)}."
        return paragraph(said, "", SCREEN_COLUMNS)
    part = "" if len(same) == len(run.manifest.cases) else " that both scored"
    rows: dict[str, list[float | None]] = {
        f"This run, {cases}{part}": [fmean(ours[case][arm] for case in same) for arm in arms],
        f"Recorded, the same {cases}": [fmean(theirs[case][arm] for case in same) for arm in arms],
        f"Recorded, all {report.cases:,} cases": [report.arms[arm].accuracy for arm in arms],
    }
    cells = ([label, *(figure(x, units.exact_percent) for x in own)] for label, own in rows.items())
    table = text_table(Table.of(["Accuracy", *arms], cells, numeric=True))
    among = "" if len(arms) == len(report.arms) else f", among {', '.join(report.arms)}"
    lines = [
        "",
        paragraph(f"Beside the recorded run of {prose.title(report)}"),
        table,
        paragraph(f"Recorded verdict{among}: {summarise(report).headline}"),
    ]
    if other := ", ".join(_differences(run.manifest, recorded.manifest)):
        lines.append(paragraph(f"This run differs from the recorded one in: {other}."))
    return "\n".join(lines)


def _bundled_task(manifest: Manifest) -> str | None:
    settings = manifest.settings
    if not manifest.kind.is_original or settings is None or settings.data or settings.faults:
        return None
    return settings.task if settings.task in built_in_names() else None


def _scored(trials: Iterable[Trial], arms: Sequence[str]) -> dict[bytes, dict[str, float]]:
    """Return each arm's mean score for each case that all the arms were scored on.

    A case is keyed by its id, input and label, so a case that was edited matches none.
    """
    scores: dict[bytes, dict[str, list[float]]] = {}
    for trial in trials:
        if trial.arm in arms and trial.score is not None:
            case = fingerprint([trial.case, trial.input_hash, trial.expected])
            scores.setdefault(case, {}).setdefault(trial.arm, []).append(trial.score)
    return {
        case: {arm: fmean(repeats) for arm, repeats in by_arm.items()}
        for case, by_arm in scores.items()
        if len(by_arm) == len(arms)
    }


def _differences(ours: Manifest, theirs: Manifest) -> Iterator[str]:
    assert ours.settings and ours.budget and theirs.settings and theirs.budget  # noqa: PT018
    if [(m.name, m.weights) for m in ours.models] != [(m.name, m.weights) for m in theirs.models]:
        yield "the model"
    if ours.task_hash != theirs.task_hash:
        yield "the task's version or prompt"
    budget = ours.budget
    # A timeout may allow for a slow machine, or for the load of trials that share the model.
    if "timeout_s" not in ours.settings.limits or ours.concurrency > 1:
        budget = replace(budget, timeout_s=theirs.budget.timeout_s)
    if budget != theirs.budget:
        yield "the budget"
    if ours.settings.context != theirs.settings.context:
        yield "--context"
