"""Starting a run, and resuming or extending one."""

import shlex
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from agent_or_not.benchmarks.load_task import LoadedTask
from agent_or_not.benchmarks.running import schedule
from agent_or_not.benchmarks.running.executor import Executor, open_local_executor
from agent_or_not.benchmarks.running.job_queue import AllJobs, NeededJobs
from agent_or_not.benchmarks.running.judge_model import judging_notes
from agent_or_not.benchmarks.running.outages import OutageDetector
from agent_or_not.benchmarks.running.plan import Plan
from agent_or_not.benchmarks.running.planning import make_plan
from agent_or_not.benchmarks.running.rescoring import (
    needs_rescoring,
    rescore_in_place,
    with_scoring_of,
)
from agent_or_not.benchmarks.running.runner import Runner
from agent_or_not.benchmarks.running.task_changes import (
    can_repeat_after_failed_scoring,
    with_missing_hashes,
)
from agent_or_not.benchmarks.running.time_limit import TimeLimitedExecutor
from agent_or_not.benchmarks.running.trust import remember_own_run, require_trusted_run
from agent_or_not.benchmarks.store.manifest import CASES_READ_DIFFERENTLY, Manifest
from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.benchmarks.store.spending import recording_spending, spent_in
from agent_or_not.benchmarks.store.writing import RunWriter, refuse_used_folder, write_run
from agent_or_not.benchmarks.trial.job import Job
from agent_or_not.benchmarks.trial.markers import without_marker
from agent_or_not.benchmarks.trial.pairing import Pairing
from agent_or_not.core.errors import InputError, require_extra
from agent_or_not.core.trial import Trial
from agent_or_not.loading.rejected_labels import rejected_labels, warn_of_rejected

OnScored = Callable[[StoredRun, LoadedTask], Awaitable[None]]
"""Is called when a run's stored answers or scores have changed, to update its labels."""


class ProgressListener(Protocol):
    """Receives a run's progress, such as for a progress bar."""

    def begin(self, path: Path, done: Sequence[Trial], total: int) -> None: ...

    def advance(self, trial: Trial) -> None: ...


async def start_run(
    plan: Plan,
    out: Path | None = None,
    progress: ProgressListener | None = None,
    on_scored: OnScored | None = None,
) -> StoredRun:
    """Run all the trials of a plan, and store them in `out` or in a new folder."""
    if out:
        refuse_used_folder(out)  # This comes before a download that may take minutes.
    plan.warn_of_unknown_prices()
    warn_of_rejected(await rejected_labels(plan.loaded.task, plan.cases))
    async with open_executor(plan) as executor:
        manifest = plan.manifest(executor.models)
        limit_s = plan.time_limit_s
        timed = TimeLimitedExecutor(executor, limit_s, manifest) if limit_s else None
        with write_run(out, manifest) as writer:
            await run_remaining_trials(
                plan, timed or executor, writer, manifest, None, progress, on_scored
            )
            if timed:
                writer.save(timed.manifest_for_completed(writer.stored().manifest))
    return writer.stored()


async def resume_run(
    path: Path,
    progress: ProgressListener | None = None,
    on_scored: OnScored | None = None,
    **changes: Any,
) -> StoredRun:
    """Run what is missing or unscored. `changes` are settings, such as a larger `limit`."""
    with write_run(path) as writer:
        run = writer.stored()
        run, plan = _plan_again(run, changes)
        old, done = run.manifest, [trial for trial in run.trials() if trial.done]
        grown = len(plan.cases) > len(old.cases) or plan.settings.repeats > old.repeats
        settled = old.stopped_early and not grown and len(done) == len(run.trials())
        complete = len(done) >= plan.trials or settled
        if complete and not any(trial.awaiting for trial in run.trials()):
            return run
        warn_of_rejected(await rejected_labels(plan.loaded.task, plan.cases))
        spent_usd = spent_in([run]) if plan.settings.max_run_cost_usd else 0.0
        async with open_executor(plan, spent_usd) as executor:
            new = plan.manifest(executor.models)
            refuse_other_models(old, new)
            manifest = replace(
                old,
                settings=new.settings,
                cases=new.cases,
                repeats=new.repeats,
                command=new.command if grown else old.command,
                sequential=old.sequential or (grown and bool(done)),
                stopped_early=False,
                notes=_with_judge_of(plan, old),
            )
            await run_remaining_trials(plan, executor, writer, manifest, run, progress, on_scored)
    return writer.stored()


def open_executor(plan: Plan, spent_usd: float = 0.0) -> AbstractAsyncContextManager[Executor]:
    """Open this process's executor, or the cluster's if the settings name one."""
    cost_limit = plan.cost_limit(spent_usd)
    if plan.settings.cluster is None:
        return open_local_executor(plan, cost_limit)
    require_extra("cluster", "distributed", "--cluster")
    # Dask is an extra.
    from agent_or_not.benchmarks.running.cluster.dispatch import open_cluster_executor

    return open_cluster_executor(plan.settings.cluster, plan, cost_limit)


async def run_remaining_trials(
    plan: Plan,
    executor: Executor,
    writer: RunWriter,
    manifest: Manifest,
    stored: StoredRun | None,
    progress: ProgressListener | None,
    on_scored: OnScored | None = None,
) -> None:
    """Run and store the trials that the run lacks. `stored` is None for a new run."""
    writer.mask.add(plan.secrets())
    if stored and needs_rescoring(stored, plan):
        with recording_spending(executor.cost_limit, writer):
            await rescore_in_place(stored, plan, executor, writer)
        if on_scored:
            await on_scored(writer.stored(), plan.loaded)
        stored, manifest = writer.stored(), with_scoring_of(plan, manifest)
    settings, earlier = plan.settings, stored.trials() if stored else []
    done = [trial for trial in earlier if trial.done]
    if not any(trial.done or trial.awaiting for trial in earlier):
        manifest = replace(manifest, models=tuple(executor.models))
    manifest = replace(manifest, drops_arms=settings.until_decided)
    writer.save(manifest := _with_models_now(manifest, executor))
    remember_own_run(settings)
    jobs = _jobs_left(plan, stored)
    left = len(jobs)

    def on_trial(trial: Trial) -> None:
        nonlocal manifest, left
        left -= 1
        if (grown := _with_models_now(manifest, executor)) is not manifest:
            writer.save(manifest := grown)
        if progress:
            progress.advance(trial)

    queue = NeededJobs(jobs, manifest, earlier) if settings.until_decided else AllJobs(jobs)
    at_urls = {each.name for each in plan.arms_on_models if each.arm.user_code.at_url}
    runner = Runner(queue, executor, writer, on_trial, OutageDetector(jobs, earlier, at_urls))
    del jobs  # A job holds its case's shared replies, which are let go once it has run.
    if progress:
        progress.begin(writer.path, done, plan.trials)
    with recording_spending(executor.cost_limit, writer):
        await runner.run()
    if left and settings.until_decided:
        writer.save(replace(manifest, stopped_early=True))
    if on_scored:
        await on_scored(writer.stored(), plan.loaded)


def _jobs_left(plan: Plan, stored: StoredRun | None) -> list[Job]:
    """Return the jobs still to run. Each may reuse the replies that finished arms were given."""
    done = [trial for trial in stored.trials() if trial.done or trial.awaiting] if stored else []
    skip = {(t.case, t.arm, t.repeat) for t in done if t.awaiting != "snapshot"}
    every = schedule.jobs(plan.cases, plan.arms, plan.settings.repeats, plan.settings.seed)
    jobs = [job for job in every if job.key not in skip]
    if len(skip) < len(done):  # A trial that lacks only its snapshot reuses its own replies.
        jobs = [replace(job, pairing=job.pairing or Pairing()) for job in jobs]
    pairings = {(job.case.id, job.repeat): job.pairing for job in jobs if done and job.pairing}
    partners = [trial for trial in done if (trial.case, trial.repeat) in pairings]
    models = {each.name: each.model for each in plan.arms_on_models}
    for trial, entries in stored.with_logs(partners) if stored and partners else ():
        if len(entries) == entries[-1].seq + 1:  # No damaged line has been deleted.
            pairings[trial.case, trial.repeat].recall(
                models[trial.arm], without_marker(entries), trial.fields
            )
    return jobs


def _with_models_now(manifest: Manifest, executor: Executor) -> Manifest:
    """Add what the executor has learned of its models, such as a worker's hardware.

    If there is nothing to add, return the same manifest object.
    """
    pairs = list(zip(manifest.models, executor.models, strict=True))
    if all(
        (not old.hardware or {*now.hardware} <= {*old.hardware})
        and {*now.differences} <= {*old.differences}
        for old, now in pairs
    ):
        return manifest
    return replace(manifest, models=tuple(old.merged_with(now) for old, now in pairs))


def _plan_again(run: StoredRun, changes: dict[str, Any]) -> tuple[StoredRun, Plan]:
    """Plan a stored run with the changed settings, or refuse if its trials would not compare."""
    old = run.manifest
    if not (old.kind.can_resume and old.settings and (old.kind.is_original or old.request_hash)):
        raise InputError(f"{run.path} was not made by `bench run`, so there is nothing to resume.")
    settings = replace(old.settings, criteria=old.criteria).updated(changes)
    require_trusted_run(run, settings, changes)
    plan = make_plan(replace(settings, cluster=None) if settings.cluster == "none" else settings)
    # `all` may have gained an arm since, and a run keeps those that it began with.
    plan = replace(
        plan, arms_on_models=[each for each in plan.arms_on_models if each.name in old.arms]
    )
    run = with_missing_hashes(run, plan.loaded)
    _refuse_changes(run, plan)
    if len(plan.cases) < len(old.cases) or plan.settings.repeats < old.repeats:
        raise InputError(
            f"A run can only grow, and this one has {len(old.cases)} cases with --repeats "
            f"{old.repeats}. Give larger numbers, or none."
        )
    return run, plan.continuing(old)


def _refuse_changes(run: StoredRun, plan: Plan) -> None:
    """Raise `InputError` if the task, the data or the judge differs from the stored run's.

    The scorer and the labels may differ only if a trial is still waiting for its score.
    """
    old = run.manifest
    assert old.settings is not None
    other_data = plan.loaded.data_hash != old.data_hash
    what = plan.changed_since(old) + ["The data (a case's input, label or tags)"] * other_data
    same_requests = old.request_hash == plan.request_hash
    if not (old.kind.is_original or what or same_requests):
        what = ["The task's code, prompt, schema or inputs"]
    # The text of a searched folder is part of the task's hash, as the version of its tools.
    searches = any(tool.version for tool in plan.loaded.task.problem("").tools)
    reread = other_data or (searches and plan.loaded.task_hash != old.task_hash)
    advice = "Restore it, or start a new run." + (f" {CASES_READ_DIFFERENTLY}" if reread else "")
    same_cases = tuple(case.id for case in plan.cases[: len(old.cases)]) == old.cases
    only_the_task = bool(what) and same_cases and not plan.changed_since(old, task=False)
    if only_the_task and can_repeat_after_failed_scoring(run, plan.loaded):
        what = []
    elif only_the_task and same_requests:
        if any(trial.awaiting for trial in run.trials()):
            what = []
        elif run.trials():
            advice = (
                f"Only scoring differs, so run `bench rescore {shlex.quote(str(run.path))}` and "
                "resume the run that it writes."
            )
    elif not same_requests and any(trial.awaiting for trial in run.trials()):
        advice = (
            "Change only the scorer, snapshot or labels, and restore the rest. Or start a new run."
        )
    if what:
        changes = " ".join(f"{name} has changed since {run.path} was started." for name in what)
        raise InputError(f"{changes} Old and new trials would not compare. {advice}")
    judged = any(t.judge_usage and (t.done or t.fields) for t in run.trials())
    if judged and plan.settings.judge_model != old.settings.judge_model:
        raise InputError(
            f"{old.settings.judge_model} has already judged trials of {run.path}. Leave out "
            "--judge-model, or start a new run."
        )


def _with_judge_of(plan: Plan, old: Manifest) -> tuple[str, ...]:
    """Return the run's notes, naming the judge that it has now."""
    assert old.settings is not None
    task = plan.loaded.task
    before = judging_notes(replace(task, judge=old.judged), old.settings)
    return (
        *(note for note in old.notes if note not in before),
        *judging_notes(task, plan.settings),
    )


def refuse_other_models(old: Manifest, new: Manifest) -> None:
    """Raise `InputError` if a model is no longer the one that the stored trials ran on."""
    for before, now in zip(old.models, new.models, strict=True):
        for name in ("name", "weights", "context_window", "max_output_tokens", "prompted_tools"):
            if getattr(before, name) != getattr(now, name):
                raise InputError(
                    f"The model has changed: its {name.replace('_', ' ')} was "
                    f"{getattr(before, name)} and is now {getattr(now, name)}. Old and new "
                    "trials would not compare. Restore it, or start a new run."
                )
        if before.settings_hash != now.settings_hash:
            raise InputError(
                f"Settings of {now.name} in bench.toml have changed, such as its wire, body, "
                "structured_output, tool_choice or prices. Old and new trials would not compare. "
                "Restore them, or start a new run."
            )
