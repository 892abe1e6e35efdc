"""Running a stress matrix: one ordinary run for each fault, beside one with none."""

import re
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from agent_or_not.benchmarks.running.executor import open_local_executor
from agent_or_not.benchmarks.running.plan import Plan
from agent_or_not.benchmarks.running.planning import make_plan
from agent_or_not.benchmarks.running.rescoring import needs_rescoring, with_scoring_of
from agent_or_not.benchmarks.running.runs import (
    ProgressListener,
    refuse_other_models,
    run_remaining_trials,
)
from agent_or_not.benchmarks.running.task_changes import with_missing_hashes
from agent_or_not.benchmarks.settings.faults import FAULTS, MODEL_FAULTS, parse_faults
from agent_or_not.benchmarks.settings.run import Settings
from agent_or_not.benchmarks.store.manifest import Manifest
from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.benchmarks.store.spending import spent_in
from agent_or_not.benchmarks.store.writing import make_folder, refuse_used_folder, write_run
from agent_or_not.core.errors import InputError
from agent_or_not.core.run_files import MANIFEST
from agent_or_not.core.text import count
from agent_or_not.label.reuse import update_labels
from agent_or_not.report.matrix import CLEAN, is_matrix

DEFAULT_CASES = 10
EMBEDDED_CASES = 1


def plan_stress(settings: Settings) -> Plan:
    """Return a plan whose `settings.faults` are the rows of the matrix."""
    sampled = settings.limit is None and not settings.all_cases
    plan = make_plan(replace(settings, limit=DEFAULT_CASES) if sampled else settings)
    embedded = any(endpoint.embedded for endpoint in plan.endpoints)
    task = plan.loaded.task
    every = ",".join(FAULTS if task.tools or task.mcp else MODEL_FAULTS)
    limit = EMBEDDED_CASES if sampled and embedded else plan.settings.limit
    chosen = replace(plan.settings, faults=settings.faults or every, limit=limit)
    plan = replace(plan, settings=chosen, cases=plan.cases[:limit])
    rows = len(parse_faults(chosen.faults))
    size = (
        f"{count(rows, 'fault')} and a clean baseline, each on {count(len(plan.cases), 'case')} x "
        f"{count(len(plan.arms), 'arm')} x {count(chosen.repeats, 'repeat')}: "
        f"{count((rows + 1) * plan.trials, 'trial')}."
    )
    if embedded:
        size += " The embedded model can take minutes for each; --faults picks fewer."
    if sampled and len(plan.cases) == limit:
        size += " A sample this small shows behaviour, not rates: --limit or --all-cases widen it."
    return replace(plan, notes=[*plan.notes, size])


def stress_folder(plan: Plan, out: Path | None) -> Path:
    """Return the folder for the matrix. A matrix that is there must be of the same trials."""
    if out and is_matrix(out):
        cells = [
            (_open_row(out / name, plan), cell.manifest([]))
            for name, cell in _row_plans(plan).items()
            if (out / name / MANIFEST).exists()
        ]
        # Either the scorer has failed, or a row has already gone on with the mended one.
        mended = any(
            any(trial.awaiting for trial in run.trials())
            or (run.manifest.task_hash, run.manifest.data_hash) == (new.task_hash, new.data_hash)
            for run, new in cells
        )
        for run, new in cells:
            same_requests = run.manifest.request_hash == new.request_hash
            old = with_scoring_of(plan, run.manifest) if mended and same_requests else run.manifest
            _refuse_other_plan(replace(run, manifest=old), new)
    elif out:
        refuse_used_folder(out)
    return out or make_folder(None, f"{plan.loaded.task.name}-stress")


async def run_stress(plan: Plan, folder: Path, progress: ProgressListener | None = None) -> None:
    """Run the trials that are not stored yet. If there are none, no model is opened."""
    paths = (folder / name for name in _row_plans(plan))
    stored = {path: _open_row(path, plan) for path in paths if (path / MANIFEST).exists()}
    plan = plan.continuing(next(iter(stored.values())).manifest) if stored else plan
    cells = {folder / name: cell for name, cell in _row_plans(plan).items()}
    done = {path for path, run in stored.items() if _is_done(run, plan)}
    if len(done) == len(cells):
        return
    spent_usd = spent_in(stored.values()) if plan.settings.max_run_cost_usd else 0.0
    async with open_local_executor(plan, plan.cost_limit(spent_usd)) as executor:
        for run in stored.values():
            refuse_other_models(run.manifest, plan.manifest(executor.models))
        with ExitStack() as stack:
            # Every cell is laid out first, so that a matrix that was cut short reads as unfinished.
            writers = {
                path: stack.enter_context(
                    write_run(path, None if path in stored else cell.manifest(executor.models))
                )
                for path, cell in cells.items()
                if path not in done
            }
            for path, writer in writers.items():
                run, faults = _open_row(path, plan), parse_faults(cells[path].settings.faults)
                faulty = replace(executor, context=replace(executor.context, faults=faults))
                await run_remaining_trials(
                    cells[path], faulty, writer, run.manifest, run, progress, update_labels
                )


def _row_plans(plan: Plan) -> dict[str, Plan]:
    """Return the plan of each row, under the name of its folder."""
    faults = [None, *map(str, parse_faults(plan.settings.faults))]
    return {
        re.sub(r"[^\w.@-]", "-", fault or CLEAN): replace(
            plan, settings=replace(plan.settings, faults=fault)
        )
        for fault in faults
    }


def _open_row(path: Path, plan: Plan) -> StoredRun:
    return with_missing_hashes(StoredRun.open(path), plan.loaded)


def _is_done(run: StoredRun, plan: Plan) -> bool:
    """Whether a row is complete. A trial that its own fault left unscored counts as ended."""
    ended = sum(t.done or bool(t.faults) for t in run.trials())
    return ended >= plan.trials and not needs_rescoring(run, plan)


def _refuse_other_plan(run: StoredRun, new: Manifest) -> None:
    arm_files = [
        name for name in new.versions if name.startswith("arm ") and name in run.manifest.versions
    ]

    def essentials(manifest: Manifest) -> dict[str, object]:
        settings = manifest.settings or Settings(task="")
        return {
            "task": (manifest.task_hash, manifest.workflow),
            "data": manifest.data_hash,
            "cases": manifest.cases,
            "arms": (manifest.arms, settings.context, [*map(manifest.versions.get, arm_files)]),
            "model": settings.models,
            "repeats": manifest.repeats,
            "seed": settings.seed,
            "budget": manifest.budget,
        }

    before = essentials(run.manifest)
    if differing := [name for name, value in essentials(new).items() if value != before[name]]:
        raise InputError(
            f"{run.path.parent} holds a matrix that differs from this one in: "
            f"{', '.join(differing)}. Run its own command again, or choose another --out."
        )
