"""How to give an undecided run the further cases that its verdict needs.

Adding cases because a verdict is open is a second look at the results. So every command here gets
the anytime-valid bounds, which are the ones that the number of cases was forecast with.
"""

import os
import shlex
from dataclasses import replace
from itertools import takewhile
from pathlib import Path, PurePath

from agent_or_not.benchmarks.load_task import built_in_names
from agent_or_not.benchmarks.settings.arm_names import kind_of
from agent_or_not.benchmarks.settings.criteria import Criteria
from agent_or_not.benchmarks.settings.run import Settings
from agent_or_not.benchmarks.store.manifest import Manifest
from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.benchmarks.store.records import packed
from agent_or_not.benchmarks.store.traces import ARM
from agent_or_not.core.run_files import EVENTS, TRIALS
from agent_or_not.core.text import count
from agent_or_not.report.model import NextStep


def how_to_add_cases(more: int, run: StoredRun, criteria: Criteria, *, finished: bool) -> NextStep:
    """Return the way to add `more` cases to a run that is judged by these `criteria`."""
    manifest, total = run.manifest, len(run.manifest.cases) + more
    if manifest.kind.is_imported:
        return _import_again(more, run, criteria)
    if not (settings := loadable_settings(manifest)):
        return NextStep(f"Run the comparison again on {total:,} cases, with `until_decided` set")
    resume = ["bench", "resume", str(run.path)]
    if not finished and can_resume(run):
        return NextStep("First finish the run, which may be enough", shlex.join(resume))
    left = _cases_left(manifest, settings)
    larger = replace(settings, criteria=criteria, limit=None, all_cases=False, until_decided=True)
    is_bundled = settings.task in built_in_names() and not settings.data
    if left == 0 and is_bundled:
        return NextStep(
            f"The task has no more cases. Put {total:,} of your own in a file, and run it with "
            "--data FILE --until-decided"
        )
    # The forecast is rough, so cases that are at hand are worth a try if they make up half of it.
    if left is not None and 2 * left < more and not is_bundled:
        if ARM in map(kind_of, manifest.arms):  # A case of that arm is a held-out trace.
            return NextStep(
                f"Collect traces of about {2 * (more - left):,} more requests, since only half "
                "become cases. Then repeat bench audit, bench distil and this run"
            )
        has = f"only {count(left, 'more case')}" if left else "no more cases"
        why = f"The task has {has}, so add {more - left:,} to it and start a new run"
        return NextStep(why, run_command(larger))
    stored = replace(
        manifest.criteria, volume=criteria.volume, error_cost_usd=criteria.error_cost_usd
    )
    if not can_resume(run) or (manifest.stopped_early and criteria != stored):
        why = "Start a new run, which takes cases until the verdict is settled or none are left"
        return NextStep(why, run_command(larger))
    then = "" if criteria == manifest.criteria else ", and then ask for this report again"
    if left is not None and left < more:
        why = f"Run the task's other {count(left, 'case')}, which may not be enough to decide{then}"
        return NextStep(why, shlex.join([*resume, "--all-cases"]))
    why = f"Add {count(more, 'case')} to the run{', if the task has that many' * (left is None)}"
    return NextStep(why + then, shlex.join([*resume, "--limit", str(total)]))


def loadable_settings(manifest: Manifest) -> Settings | None:
    """Return the run's settings, unless no command can load its task, as when Python built it."""
    task = manifest.settings.task if manifest.settings else ""
    return manifest.settings if PurePath(task).suffix or task in built_in_names() else None


def run_command(settings: Settings) -> str:
    """Return the command for a new run. It names files in this folder without their full paths."""
    data = settings.data and from_here(settings.data)
    return replace(settings, task=from_here(settings.task), data=data).command()


def from_here(path: str | Path) -> str:
    """Return a path for a command: relative if it is under this folder, and cannot be misread."""
    short = str(path).removeprefix(f"{Path.cwd()}{os.sep}")
    return str(path) if short.startswith(("-", "~")) else short


def can_resume(run: StoredRun) -> bool:
    """Whether `bench resume` can add trials to the run. It cannot add to a gzipped file."""
    manifest = run.manifest
    is_packed = any(packed(run.path / name) for name in (TRIALS, EVENTS))
    knows_requests = manifest.kind.is_original or bool(manifest.request_hash)
    is_loadable = loadable_settings(manifest) is not None
    return manifest.kind.can_resume and knows_requests and is_loadable and not is_packed


def export(run: StoredRun) -> str:
    """Return the command that writes a run's trials as a table that can be imported."""
    return shlex.join(["bench", "report", str(run.path), "-o", "trials.csv"])


def _cases_left(manifest: Manifest, settings: Settings) -> int | None:
    """Return how many of the task's cases the run has not used, or None if it is not recorded."""
    if manifest.available_cases is not None:
        return manifest.available_cases - len(manifest.cases)
    return None if settings.limit == len(manifest.cases) else 0


def _import_again(more: int, run: StoredRun, criteria: Criteria) -> NextStep:
    if not run.manifest.command:
        why = (
            f"Add {count(more, 'case')} to an export of the trials, and import it with --sequential"
        )
        return NextStep(why, export(run))
    words = takewhile(lambda word: not word.startswith("--"), shlex.split(run.manifest.command))
    again = shlex.join([*words, "--sequential", *criteria.flags(unless_as_in=Criteria())])
    return NextStep(f"Add the trials of {count(more, 'case')} to the file, and import it", again)
