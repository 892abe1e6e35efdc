"""Scoring stored trials again, so that a run goes on after its scorer failed and was mended."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import replace

from agent_or_not.benchmarks.running.executor import Executor, LocalExecutor
from agent_or_not.benchmarks.running.plan import Plan
from agent_or_not.benchmarks.store.manifest import Manifest
from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.benchmarks.store.writing import RunWriter
from agent_or_not.benchmarks.trial.attempt import scored
from agent_or_not.benchmarks.trial.own_code import ScoringStopped
from agent_or_not.core.events import Entry
from agent_or_not.core.log import Log
from agent_or_not.core.task import Case, Task
from agent_or_not.core.text import count
from agent_or_not.core.trial import Trial, UnlabelledField
from agent_or_not.core.usage import add_known
from agent_or_not.loading.case_files.diagnostics import warn
from agent_or_not.models.registry import open_models
from agent_or_not.scoring.judge import Judge, fields_to_judge


def needs_rescoring(run: StoredRun, plan: Plan) -> bool:
    """Whether the scorer, the snapshot or the labels have changed, or a trial awaits its score."""
    old, now = run.manifest, plan.loaded
    changed = (old.task_hash, old.data_hash) != (now.task_hash, now.data_hash)
    return changed or _snapshot_changed(old, plan) or any(t.awaiting for t in run.trials())


def with_scoring_of(plan: Plan, old: Manifest) -> Manifest:
    """Return the manifest of a run whose scores come from the plan's scorer and labels."""
    return replace(
        old,
        task_hash=plan.loaded.task_hash,
        data_hash=plan.loaded.data_hash,
        request_hash=old.request_hash or plan.request_hash,
        snapshot_hash=plan.loaded.snapshot_hash,
        judged=dict(plan.loaded.task.judge),
    )


async def rescore_in_place(
    run: StoredRun, plan: Plan, executor: Executor, writer: RunWriter
) -> None:
    """Score every finished trial by the task as it is now, so that one scorer judges them all.

    A snapshot cannot be taken from a log. If its code has changed, or the run does not record
    whether the tools have, the trials are only marked, and are then run again on their stored
    replies.
    """
    old, task = run.manifest, plan.loaded.task
    cases = {case.id: case for case in plan.loaded.cases}
    stored = {t.log_id: t for t in run.whole_trials() if t.done or t.awaiting == "score"}
    # Until a trial is reached it has no score, so that an interruption leaves no mix of scorers.
    retaken = old.request_hash is None or (
        _snapshot_changed(old, plan) and task.snapshot is not None
    )
    records = {
        log_id: replace(
            _unscored(trial),
            awaiting="snapshot" if retaken else "score",
            fields=_verdicts(trial, task, cases[trial.case], old),
            expected=cases[trial.case].expected,
        )
        for log_id, trial in stored.items()
    }
    try:
        async with _open_judge(plan, executor) as judge:
            for trial in records.values():
                if judge and trial.fields and trial.outcome:
                    judge.recall(task, cases[trial.case], trial.outcome.answer or {}, trial.fields)
            for trial, entries in () if retaken else _recordings(run, stored):
                case = cases[trial.case]
                again = await score_without_judge(trial, entries, task, case, old)
                records[trial.log_id] = again or await _judged(
                    trial, entries, task, case, plan.budget.timeout_s, judge
                )
                del stored[trial.log_id]
            # Without a whole log, a trial can only be run again.
            records |= {key: replace(records[key], awaiting="snapshot") for key in stored}
    except ScoringStopped as stopped:
        records[stopped.trial.log_id] = stopped.trial
        raise stopped.error from stopped.error.__cause__
    finally:
        writer.replace_trials(records)
        writer.save(with_scoring_of(plan, old))
    if replayed := sum(trial.awaiting == "snapshot" for trial in writer.stored().trials()):
        warn(
            f"For new scores, the tools of {count(replayed, 'trial')} run again on the stored "
            "replies. A model is called only where a request has changed."
        )


async def score_without_judge(
    trial: Trial, entries: list[Entry], task: Task, case: Case, old: Manifest
) -> Trial | None:
    """Score by today's labels and scorer. None if only a new verdict of the judge could tell."""
    if trial.awaiting == "snapshot":
        return trial
    verdicts = _verdicts(trial, task, case, old)
    if len(verdicts) < len(
        fields_to_judge(task, case, (trial.outcome and trial.outcome.answer) or {})
    ):
        return None
    log, timeout_s = Log.stored(entries), (old.budget or task.budget).timeout_s
    again = await scored(_unscored(trial), task, case, log, timeout_s, None, verdicts, trial.log_id)
    same_rubrics = old.judged == dict(task.judge)
    parts = _as_judged(again, trial, task) if same_rubrics else again.unlabelled
    return replace(again, flags=trial.flags, unlabelled=parts)


async def _judged(
    trial: Trial,
    entries: list[Entry],
    task: Task,
    case: Case,
    timeout_s: float,
    judge: Judge | None,
) -> Trial:
    log = Log.stored(entries)
    blank = replace(_unscored(trial), outcome=log.state.outcome)  # Without the judge's last error.
    again = await scored(blank, task, case, log, timeout_s, judge, log_id=trial.log_id)
    usages = trial.judge_usage, again.judge_usage
    return replace(
        again,
        flags=trial.flags,
        judge_usage=usages[0] + usages[1] if usages[0] and usages[1] else usages[0] or usages[1],
        judge_cost_usd=add_known(trial.judge_cost_usd, again.judge_cost_usd),
    )


def _recordings(
    run: StoredRun, trials: dict[int | None, Trial]
) -> Iterator[tuple[Trial, list[Entry]]]:
    logs = run.with_logs(trials.values())
    return (
        (trial, entries)
        for trial, entries in logs
        if entries[-1].event.type == "stop" and len(entries) == entries[-1].seq + 1
    )


def _snapshot_changed(old: Manifest, plan: Plan) -> bool:
    return old.request_hash is not None and old.snapshot_hash != plan.loaded.snapshot_hash


def _unscored(trial: Trial) -> Trial:
    return replace(
        trial,
        score=None,
        score_before_checks=None,
        fields={},
        cells={},
        unlabelled={},
        failure=None,
    )


def _verdicts(trial: Trial, task: Task, case: Case, old: Manifest) -> dict[str, float]:
    """Return the judge's stored verdicts whose rubric and label are unchanged."""
    answer, labels = (trial.outcome and trial.outcome.answer) or {}, trial.expected or {}
    return {
        name: trial.fields[name]
        for name in fields_to_judge(task, case, answer)
        if name in trial.fields
        and old.judged.get(name) == task.judge[name]
        and labels.get(name) == case.expected[name]
    }


def _as_judged(again: Trial, old: Trial, task: Task) -> dict[str, UnlabelledField]:
    """Keep the judge's finding that two texts say the same."""
    matched = {
        (name, part.own_key): part.key
        for name, part in old.unlabelled.items()
        if part.own_key and name in task.judge
    }
    return {
        name: replace(part, key=matched[name, part.key], own_key=part.key)
        if (name, part.key) in matched
        else part
        for name, part in again.unlabelled.items()
    }


@asynccontextmanager
async def _open_judge(plan: Plan, executor: Executor) -> AsyncIterator[Judge | None]:
    if isinstance(executor, LocalExecutor):
        yield executor.context.judge
    elif plan.judge is None:
        yield None
    else:  # The stored trials are here, and not on the cluster.
        async with open_models([plan.judge.with_keys()]) as (model,):
            yield Judge(model, executor.cost_limit)
