"""`bench learn`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from agent_or_not.benchmarks.running.plan import Plan
from agent_or_not.benchmarks.running.planning import make_plan
from agent_or_not.benchmarks.settings.run import Settings
from agent_or_not.benchmarks.store.reading import RECORDINGS, StoredRun
from agent_or_not.cli import options
from agent_or_not.cli.options import flag
from agent_or_not.cli.output import show
from agent_or_not.cli.run import run_plan
from agent_or_not.cli.stress import run_matrix
from agent_or_not.core.errors import InputError
from agent_or_not.lessons import terminal as text
from agent_or_not.lessons.course import experiment_of, find_lesson, open_experiment
from agent_or_not.replay.stress import plan_stress

Which = Annotated[
    str | None,
    typer.Argument(
        metavar="LESSON", help="The lesson's number or name. Without it, the lessons are listed."
    ),
]
Live = Annotated[bool, flag("--live", None, "Run the experiment now, on any model.")]
OwnRun = Annotated[Path | None, flag("--run", "RUN", "Read this run instead of the recorded one.")]


@options.with_settings("base_url", "limit", "timeout_s", "max_run_cost_usd")
def learn(
    lesson: Which = None,
    *,
    given: options.Given,
    live: Live = False,
    run: OwnRun = None,
    model: options.Model = None,
    allow_unconfined: options.AllowUnconfined = False,
    out: options.Out = None,
) -> None:
    """Take a lesson on when not to use an agent: predict, then see what a real run shows.

    Every conclusion is computed from the run that is read, which may go against
    the lesson's claim. To teach a class with a hosted model, record a run
    beforehand with --live --out, and show it with --run, which needs no key.

    Example: bench learn 1
    """
    if live and run:
        raise InputError("--live makes a run and --run reads one. Give one of them.")
    if not live and (given or model or out):
        raise InputError("A model, a limit or --out applies only to a new run. Add --live.")
    if lesson is None:
        if live or run:
            raise InputError("Name the lesson, as in: bench learn 1 --live")
        show(text.contents())
        return
    chosen = find_lesson(lesson)
    folders = [run] if run else [RECORDINGS / name for name in chosen.recordings]
    if live:  # A mistake is named before the reader has spent a thought on the lesson.
        plan = _plan(experiment_of(chosen).updated(given | {"models": model}))
    elif run:
        open_experiment(chosen, run)
    show(text.opening(chosen) + "\n")
    predicted = _ask(text.letters(chosen))
    if live:
        folders = [_experiment(plan, out)]
    is_published = folders[0].parent == RECORDINGS / "published"
    runs = list(map(StoredRun.open, folders)) if is_published else open_experiment(chosen, *folders)
    show(text.closing(chosen, runs, chosen.read(*folders), predicted))
    _show_reports(folders)
    if live or run:
        return
    if second := chosen.second:
        folders = [RECORDINGS / name for name in second.recordings]
        runs = list(map(StoredRun.open, folders))
        show(f"\n{text.second_test(second, runs, second.read(*folders))}")
        _show_reports(folders)
    if chosen.experiment:
        show(f"\nOn your own model: bench learn {chosen.name} --live --model PROVIDER:NAME")


def _show_reports(folders: list[Path]) -> None:
    commands = (f"  bench view {shlex.quote(str(folder))}" for folder in folders)
    show("\n".join(["\nTo see more:", *commands]))


def _ask(letters: list[str]) -> int | None:
    """Ask for the reader's prediction at a terminal. In a pipe, return None at once."""
    while sys.stdin.isatty() and sys.stdout.isatty():
        try:
            typed = input(f"Type {', '.join(letters)}, or just Enter: ").strip(" ()").lower()
        except EOFError:
            typed = ""
        if typed in ("", *letters):
            show("")
            return letters.index(typed) if typed else None
    return None


def _plan(settings: Settings) -> Plan:
    return plan_stress(settings) if settings.faults else make_plan(settings)


def _experiment(plan: Plan, out: Path | None) -> Path:
    return run_matrix(plan, out) if plan.settings.faults else run_plan(plan, out).path
