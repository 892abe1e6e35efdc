"""`bench stress`."""

import asyncio
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from agent_or_not.benchmarks.running.plan import Plan
from agent_or_not.benchmarks.settings.run import ExperimentOptions, Settings
from agent_or_not.cli import options
from agent_or_not.cli.options import flag
from agent_or_not.cli.output import show, show_json, tell
from agent_or_not.cli.progress import showing_progress
from agent_or_not.core.errors import BenchError
from agent_or_not.replay.stress import plan_stress, run_stress, stress_folder
from agent_or_not.report.matrix import is_matrix, read_matrix
from agent_or_not.report.matrix_table import render_matrix

DEFAULT_REPEATS = 3

Out = Annotated[
    Path | None,
    flag("--out", "FOLDER", "The folder for the results. An unfinished test there is continued."),
]


@options.with_settings(
    *("mode", "functions", "models", ExperimentOptions),
    faults="The faults to try, each as NAME, NAME:TOOL or NAME@RATE. Default: all.",
    repeats=f"How often each arm tries each case under each fault. Default: {DEFAULT_REPEATS}.",
)
def stress(
    task: options.Task,
    given: options.Given,
    allow_unconfined: options.AllowUnconfined = False,
    out: Out = None,
    as_json: options.Json = False,
) -> None:
    """Run each fault against each arm, and show how the arms react and what it costs them.

    To print an earlier test's table again, give its folder in place of TASK.

    By default it takes 10 cases, or 1 on the embedded model. Each row is an
    ordinary run in a subfolder, and counts only the trials that met the fault.
    "Recovered" means that the arm got a good result within three steps.
    "Unquoted" means that the answer has a value that stands neither in the case
    nor in a tool's result: the arm reworded it, worked it out or invented it.

    A provider's cache may serve one row from another: do not compare their
    latency.

    Example: bench stress triage --faults terse-error,helpful-error
    """
    folder = Path(task)
    if out or not is_matrix(folder):
        with showing_progress():
            plan = plan_stress(Settings(task=task, repeats=DEFAULT_REPEATS).updated(given))
        folder = run_matrix(plan, out)
    matrix = read_matrix(folder)
    if as_json:
        show_json(asdict(matrix))
    else:
        show(render_matrix(matrix))


def run_matrix(plan: Plan, out: Path | None) -> Path:
    try:
        with showing_progress() as bar:
            out = stress_folder(plan, out)
            tell(*plan.notes)
            asyncio.run(run_stress(plan, out, bar))
    except (BenchError, KeyboardInterrupt):
        if out and is_matrix(out) and bar.path:
            tell(f"To finish the matrix, run the same command with --out {shlex.quote(str(out))}")
        raise
    return out
