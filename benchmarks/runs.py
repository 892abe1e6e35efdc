"""Starting a run, and resuming or extending one."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from agent_or_not.benchmarks import schedule
from agent_or_not.benchmarks.decision.criteria import Criteria
from agent_or_not.benchmarks.faults.spec import check_tools, parse_faults
from agent_or_not.benchmarks.judge import Judge
from agent_or_not.benchmarks.manifest import Manifest
from agent_or_not.benchmarks.own_arms import spec as own
from agent_or_not.benchmarks.planning import Plan, make_plan
from agent_or_not.benchmarks.runner import Runner, outage
from agent_or_not.benchmarks.store import RunWriter, StoredRun, refuse_taken
from agent_or_not.benchmarks.trials import Rig, run_trial
from agent_or_not.core.budget import Purse
from agent_or_not.core.errors import InputError, SetupError
from agent_or_not.core.state import fold
from agent_or_not.core.task import Task
from agent_or_not.core.trial import Trial
from agent_or_not.models.registry import open_models
from agent_or_not.pipelines.schema_call import warm_up


class Watcher(Protocol):
    """Is told how a run is going."""

    def begin(self, path: Path, done: int, total: int) -> None: ...

    def advance(self, trial: Trial) -> None: ...


async def start_run(
    plan: Plan, criteria: Criteria, out: Path | None = None, watcher: Watcher | None = None
) -> StoredRun:
    if out:
        refuse_taken(out)  # Before a download that may take minutes.
    async with open_rig(plan) as rig:
        manifest = plan.manifest(criteria, [model.info for model in rig.models.values()])
        with RunWriter.create(out, manifest) as writer:
            try:
                await carry_out(plan, rig, writer, manifest, [], watcher)
            except SetupError:
                writer.discard_if_unused()  # So that the mended command can use the same --out.
                raise
    return StoredRun.open(writer.path)


async def resume_run(path: Path, watcher: Watcher | None = None, **changes: Any) -> StoredRun:
    """Run what is missing or unscored. `changes` are settings, such as a larger `limit`."""
    writer, run = RunWriter.reopen(path)
    with writer:
        plan = _plan_again(run, changes)
        old, done = run.manifest, [trial for trial in run.trials() if trial.score is not None]
        grown = len(plan.cases) > len(old.cases) or plan.settings.repeats > old.repeats
        if len(done) >= plan.trials or (old.stopped_early and not grown):
            return run
        spent_usd = spent_in(run) if plan.settings.max_run_cost_usd else 0.0
        async with open_rig(plan, spent_usd) as rig:
            new = plan.manifest(old.criteria, [model.info for model in rig.models.values()])
            refuse_other_models(old, new)
            manifest = replace(
                old,
                settings=new.settings,
                cases=new.cases,
                repeats=new.repeats,
                command=new.command if grown else old.command,
                sequential=old.sequential or (grown and bool(done)),
                stopped_early=False,
            )
            writer.save(manifest)
            await carry_out(plan, rig, writer, manifest, done, watcher)
    return StoredRun.open(path)


@asynccontextmanager
async def open_rig(plan: Plan, spent_usd: float = 0.0) -> AsyncIterator[Rig]:
    """Start the models and servers, and load all that is lazy, before any trial's clock starts."""
    task, cap_usd = plan.loaded.task, plan.settings.max_run_cost_usd
    async with AsyncExitStack() as stack:
        task = await stack.enter_async_context(with_served_tools(task))
        faults = parse_faults(plan.settings.faults)
        check_tools(faults, [tool.name for tool in task.problem("").tools])
        wanted = {each.name: each for each in (*plan.endpoints, plan.judge) if each}
        host = None
        if plan.own_arms:
            from agent_or_not.benchmarks.own_arms.host import open_host

            host = await stack.enter_async_context(open_host(plan.own_arms, [*wanted.values()]))
        opened = await stack.enter_async_context(open_models([*wanted.values()]))
        models = dict(zip(wanted, opened, strict=True))
        purse = Purse(cap_usd, spent_usd) if cap_usd else None
        await warm_up(task.schema)
        yield Rig(
            task,
            {entrant.name: entrant for entrant in plan.entrants},
            {each.name: models[each.name] for each in plan.endpoints},
            plan.budget,
            plan.settings.seed,
            purse,
            judge=Judge(models[plan.judge.name], purse) if plan.judge else None,
            host=host,
            faults=faults,
        )


@asynccontextmanager
async def with_served_tools(task: Task) -> AsyncIterator[Task]:
    """The task with the tools of its MCP servers, which run for as long as the block does."""
    if not task.mcp:
        yield task
        return
    from agent_or_not.bounded_agent.mcp import open_mcp

    async with open_mcp(task.mcp) as served:
        yield replace(task, tools=(*task.tools, *served))


async def carry_out(
    plan: Plan,
    rig: Rig,
    writer: RunWriter,
    manifest: Manifest,
    done: list[Trial],
    watcher: Watcher | None,
) -> None:
    settings, skip = plan.settings, {(t.case, t.arm, t.repeat) for t in done}
    every = schedule.jobs(plan.cases, plan.arms, settings.repeats, settings.seed)
    so_far, last_unscored, any_scored = list(done), None, bool(done)

    def on_trial(trial: Trial) -> None:
        nonlocal last_unscored, any_scored
        if settings.until_decided:
            so_far.append(trial)
        any_scored |= trial.score is not None or bool(trial.faults)
        last_unscored = trial if trial.score is None else last_unscored
        if watcher:
            watcher.advance(trial)

    enough = _stopping_rule(manifest, so_far) if settings.until_decided else None
    jobs = (job for job in every if job.key not in skip)
    runner = Runner(jobs, partial(run_trial, rig), writer, on_trial, enough)
    if watcher:
        watcher.begin(writer.path, len(done), plan.trials)
    await runner.run(plan.concurrency)
    if not runner.finished:
        writer.save(replace(manifest, stopped_early=True))
    if last_unscored and not any_scored:
        raise outage(last_unscored, "every trial")


def _stopping_rule(manifest: Manifest, trials: list[Trial]) -> Callable[[set[str]], bool]:
    from agent_or_not.benchmarks.decision.stopping import settled

    place = {case: index for index, case in enumerate(manifest.cases)}

    def enough(open_cases: set[str]) -> bool:
        # Only the cases before the first open one: those that end early may be the easy ones.
        end = min((place[case] for case in open_cases), default=len(place))
        whole = sorted((t for t in trials if place[t.case] < end), key=lambda t: place[t.case])
        return bool(whole) and settled(whole, manifest.arms, manifest.criteria)

    return enough


def _plan_again(run: StoredRun, changes: dict[str, Any]) -> Plan:
    old = run.manifest
    if old.origin != "run" or old.settings is None:
        raise InputError(f"{run.path} was not made by `bench run`, so there is nothing to resume.")
    if "limit" in changes or "all_cases" in changes:
        changes = {"limit": None, "all_cases": False} | changes
    plan = make_plan(replace(old.settings, **changes))
    changed = {
        "The task's code, prompt or schema": plan.loaded.task_hash != old.task_hash,
        "The data (a case's input, label or tags)": plan.loaded.data_hash != old.data_hash,
        "The file of an own arm": not own.versions(plan.own_arms).items() <= old.versions.items(),
    }
    if what := [name for name, differs in changed.items() if differs]:
        raise InputError(
            " ".join(f"{name} has changed since {run.path} was started." for name in what)
            + " Old and new trials would not compare. Restore it, or start a new run."
        )
    if len(plan.cases) < len(old.cases) or plan.settings.repeats < old.repeats:
        raise InputError(
            f"A run can only grow, and this one has {len(old.cases)} cases with --repeats "
            f"{old.repeats}. Give larger numbers, or none."
        )
    return plan


def refuse_other_models(old: Manifest, new: Manifest) -> None:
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
                f"The wire, body, structured_output or prices of {now.name} in bench.toml have "
                "changed. Old and new trials would not compare. Restore them, or start a new run."
            )


def spent_in(run: StoredRun) -> float:
    """With every call whose cost is unknown at its worst case, as the purse counted it."""
    states = (fold(entries) for _, entries in run.logs(run.log_ids))
    judged_usd = sum(trial.judge_cost_usd or 0.0 for trial in run.trials())
    return judged_usd + sum(state.charged_usd for state in states)
