"""`bench run` and `bench resume`."""

import asyncio
import logging
import math
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from agent_or_not.benchmarks.running.estimate import THINKING_TOKENS, Estimate, estimate
from agent_or_not.benchmarks.running.plan import Plan
from agent_or_not.benchmarks.running.planning import make_plan
from agent_or_not.benchmarks.running.runs import resume_run, start_run
from agent_or_not.benchmarks.settings.criteria import Criteria
from agent_or_not.benchmarks.settings.run import Settings
from agent_or_not.benchmarks.store.reading import RECORDINGS, StoredRun
from agent_or_not.cli import options
from agent_or_not.cli.options import flag
from agent_or_not.cli.output import show, show_json, tell
from agent_or_not.cli.progress import CaseResults, showing_progress
from agent_or_not.cli.verdict import Gate, refuse_one_arm, show_run
from agent_or_not.core.errors import InputError
from agent_or_not.core.formatting import listing, usd
from agent_or_not.core.text import count
from agent_or_not.label.reuse import update_labels
from agent_or_not.loading.rejected_labels import rejected_labels, warn_of_rejected
from agent_or_not.report.catalog import find_runs
from agent_or_not.report.more_cases import from_here
from agent_or_not.report.reference_run import compare_with_recording, recording_for
from agent_or_not.report.terminal import screen_lines

DryRun = Annotated[bool, flag("--dry-run", None, "Only count the trials, and estimate their cost.")]


@options.with_settings("mode", "models", Settings, Criteria)
def run(
    task: options.Task,
    given: options.Given,
    gate: Gate = False,
    allow_unconfined: options.AllowUnconfined = False,
    dry_run: DryRun = False,
    out: options.Out = None,
    details: options.Details = False,
    as_json: options.Json = False,
) -> None:
    """Run a task's cases through each arm, and print which one to use.

    An arm is one way to get an answer, such as a single model call or an agent.
    A case is one input, and a trial is one arm's attempt at one case.

    Example: bench run contracts --mode both
    """
    if gate and dry_run:
        raise InputError("--dry-run gathers no evidence for --gate. Give one of them.")
    with showing_progress(), _noting_warnings() as early_warnings:
        plan = make_plan(Settings(task=task).updated(given), allow_time_limit=True)
    if dry_run:
        _show_dry_run(plan, as_json)
        return
    if gate:
        refuse_one_arm(plan.arms)
    in_full = details or as_json  # Then there is no screen to fit.
    bar = CaseResults(plan.time_limit_s, details=in_full)
    sample = len(plan.cases) if plan.time_limit_s else 0
    with _noting_warnings() as warnings:
        stored = run_plan(plan, out, bar)
    del plan  # The report needs the memory that the cases took.
    if (done := len(stored.manifest.cases)) < sample:
        bar.tell(f"The run stopped early, after {done} of its {count(sample, 'case')}.")
    closing = _comparison_with_recording(stored, details=in_full)
    if sample and in_full:
        path = shlex.quote(str(stored.path))
        closing.append(f"To add cases to this run: bench resume {path} --limit {2 * sample}")
    others = bar.lines + screen_lines(*early_warnings, *warnings)
    show_run(stored, as_json, *closing, details=details, gate=gate, other_lines=others)


@contextmanager
def _noting_warnings() -> Iterator[list[str]]:
    """Collect the warnings that are printed meanwhile, which take room from the summary."""
    printed: list[str] = []

    def note(record: logging.LogRecord) -> bool:
        printed.append(record.getMessage())
        return True

    assert logging.lastResort is not None
    logging.lastResort.addFilter(note)
    try:
        yield printed
    finally:
        logging.lastResort.removeFilter(note)


def run_plan(plan: Plan, out: Path | None, bar: CaseResults | None = None) -> StoredRun:
    bar = bar or CaseResults(plan.time_limit_s, details=True)
    bar.tell(*plan.notes)
    with showing_progress(bar):
        return asyncio.run(start_run(plan, out, bar, update_labels))


@options.with_settings(
    *("limit", "all_cases", "repeats", "max_run_cost_usd"),
    *("judge_model", "base_url", "concurrency", "cluster"),
    cluster="Continue on this Dask cluster. Give none to use no cluster.",
)
def resume(
    run: options.Run,
    given: options.Given,
    gate: Gate = False,
    allow_unconfined: options.AllowUnconfined = False,
    details: options.Details = False,
    as_json: options.Json = False,
) -> None:
    """Finish a run, run its unscored trials again, or extend it with more cases or repeats.

    If you change --base-url, make sure that it serves the same model. A password
    or query string in that address is not stored, so you must give it again. A run
    that was made from a Task object in Python cannot be resumed.

    Example: bench resume results/local/contracts-20270104-093000 --all-cases
    """
    if gate:
        refuse_one_arm(StoredRun.open(run).manifest.arms)
    with showing_progress(CaseResults(details=details or as_json)) as bar:
        stored = asyncio.run(resume_run(run, bar, update_labels, **given))
    show_run(stored, as_json, details=details, gate=gate, other_lines=bar.lines)


def _comparison_with_recording(stored: StoredRun, *, details: bool) -> list[str]:
    recorded = recording_for(stored, RECORDINGS)
    if recorded and (text := compare_with_recording(stored, recorded, details=details)):
        return [text, f"To open that run: bench view {shlex.quote(from_here(recorded.path))}"]
    return []


def _show_dry_run(plan: Plan, as_json: bool) -> None:
    with showing_progress():
        warn_of_rejected(asyncio.run(rejected_labels(plan.loaded.task, plan.cases)))
    tell(*plan.notes)
    plan.warn_of_unknown_prices(in_full=True)
    likely = estimate(plan, find_runs(Path()))
    most, alone = plan.max_cost_usd, plan.max_cost_alone_usd
    if as_json:
        counts = {"cases": len(plan.cases), "arms": plan.arms, "repeats": plan.settings.repeats}
        costs = {"max_cost_usd": most, "max_cost_alone_usd": alone}
        show_json({**counts, "trials": plan.trials, **costs, "likely": asdict(likely)})
        return
    show(
        f"{count(plan.trials, 'trial')}: {count(len(plan.cases), 'case')} x "
        f"{count(len(plan.arms), 'arm')} ({', '.join(plan.arms)}) x "
        f"{count(plan.settings.repeats, 'repeat')}."
    )
    if all(endpoint.embedded for endpoint in plan.endpoints):
        show("The embedded model runs on this machine, and has no price.")
    elif most is None:
        tokens = plan.max_tokens
        show(f"The price is unknown. They are likely to use about {likely.tokens:,} tokens.")
        show("\n".join(_basis(likely, plan)))
        show(f"Their budgets allow at most {tokens:,} tokens.")
    else:
        thinking = f"for each {THINKING_TOKENS:,} tokens that the model thinks per call"
        more = f", plus {usd(likely.thinking_usd)} {thinking}" if likely.thinking_usd else ""
        show(f"They are likely to cost about {usd(likely.cost_usd or 0)}{more}.")
        show("\n".join(_basis(likely, plan)))
        show(f"They cost at most ${most:,.4f}, if every trial uses its whole budget.")
        if alone and alone > most:
            show(
                "That counts once the request that arms have in common. If the gather step gives "
                f"them different texts, the most is ${alone:,.4f}."
            )
    if likely.user_tokens:
        cost = f", or {usd(likely.user_cost_usd)}" if likely.user_cost_usd else ""
        show(f"The user model comes on top, with about {likely.user_tokens:,} tokens{cost}.")


def _basis(likely: Estimate, plan: Plan) -> Iterator[str]:
    """Say what the estimate rests on, and what it leaves out."""
    for pilot in dict.fromkeys(likely.pilots.values()):
        arms = listing([arm for arm, own in likely.pilots.items() if own == pilot])
        if pilot:
            yield f"  For {arms}, that is from the calls in {pilot}."
            continue
        yield f"  For {arms}, that is from the prompts, with short replies and short tool results."
        yield "  To measure all that, run once with --limit 5, and then ask again."
    if (likely.cost_usd or 0) + (likely.user_cost_usd or 0) > (
        plan.settings.max_run_cost_usd or math.inf
    ):
        yield "  That is more than --max-run-cost, which would pause the run before its end."
    if plan.judge:
        yield "  The judge's calls come on top."
