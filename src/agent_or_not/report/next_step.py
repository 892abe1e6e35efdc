"""The one thing to do after reading a report. Its command works as printed."""

import math
import shlex
from dataclasses import replace
from itertools import count as count_from
from pathlib import Path

from agent_or_not.benchmarks.settings.arm_names import kind_of
from agent_or_not.benchmarks.settings.criteria import Criteria
from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.benchmarks.store.repricing import RepricedRun
from agent_or_not.benchmarks.store.traces import ARM
from agent_or_not.benchmarks.verdict.constraints import Constraint
from agent_or_not.benchmarks.verdict.wording import requirement
from agent_or_not.core.formatting import listing
from agent_or_not.report.model import ArmReport, NextStep, Report
from agent_or_not.report.more_cases import (
    can_resume,
    export,
    how_to_add_cases,
    loadable_settings,
    run_command,
)

_LABEL_SAMPLE = 30


def next_step(report: Report, run: StoredRun) -> NextStep:
    """Return the first step that fits: mend the run, settle the verdict, or write it down."""
    if run.manifest.kind.is_from_traces:
        return NextStep("Open the audit's page", _bench("view", report.run))
    step = _mend_run(report, run) or _settle_verdict(report, run)
    if step and step.command:
        return step
    # Whoever has an agent's traces already runs that agent.
    current = report.incumbent.arm if report.incumbent else ARM
    today = ["--incumbent", current] if current in report.arms else []
    why = "Print the decision record"
    why = f"{step.why}. Until then, {why.lower()}" if step else f"{why}, to share it for review"
    command = _report_again(run, report.criteria, "--format", "adr", *today)
    return NextStep(why, command, prints_record=True, by_hand=step.why if step else None)


def unused_folder(name: str) -> str:
    """Return this name or, if it is taken, the first free one with a number after it."""
    names = (name if number == 1 else f"{name}-{number}" for number in count_from(1))
    return next(each for each in names if not Path(each).exists())


def label_sample(report: Report) -> str:
    """Return the command that asks for enough labels to measure accuracy."""
    scored = len({trial.case for trial in report.trials if trial.score is not None})
    # A limit on accuracy is a claim about every case, which a sample leaves open.
    size = scored + _LABEL_SAMPLE if report.criteria.min_accuracy is None else report.cases
    return _bench("label", report.run, "--sample", str(min(size, report.cases)))


def _mend_run(report: Report, run: StoredRun) -> NextStep | None:
    """Return how to mend the run, if more cases or other criteria could not make up for it."""
    verdict, is_open = report.verdict, report.verdict.status != "decided"
    if verdict.flaws:
        if verdict.advice:
            return verdict.advice
        if verdict.flaws[0].kind == "unseen_data":
            return _run_again("Write `gather` in the task", report, run)
        return _run_again("Give each trial its own tool state", report, run)
    if not report.finished:
        if can_resume(run):
            return NextStep(
                "Finish the run, unless it is still going", _bench("resume", report.run)
            )
        return _run_again("This run cannot be resumed, so leave it", report, run)
    failures = {kind for arm in report.arms.values() for kind in arm.failures}
    if is_open and "reply_cut" in failures:
        return _run_again("Give the model more room to reply, as --details explains", report, run)
    if is_open and can_resume(run) and any(arm.unscored for arm in report.arms.values()):
        first = "Give the server a larger context window, and run" * ("prompt_cut" in failures)
        return NextStep(f"{first or 'Run'} the unscored trials again", _bench("resume", report.run))
    if verdict.obstacle in ("missing", "no_trials"):
        if "crash" in failures:
            return NextStep("See what crashed", _bench("failures", report.run))
        mend = "Fill in the missing scores" if report.is_imported else "Fix what left them unscored"
        return _run_again(mend, report, run)
    return _add_an_arm(report, run) if verdict.obstacle == "one_arm" else None


def _settle_verdict(report: Report, run: StoredRun) -> NextStep | None:
    verdict, criteria = report.verdict, report.criteria
    if verdict.advice:
        return verdict.advice
    if verdict.obstacle == "constraints":
        return _loosen_limits(report, run)
    if verdict.obstacle == "no_costs":
        best = _report_again(run, replace(criteria, goal="best"))
        return NextStep("Choose by accuracy, which needs no prices", best)
    if verdict.status == "withheld" or verdict.no_arm_is_fit:
        return NextStep("See why the answers are wrong", _bench("failures", report.run))
    if any(trial.unlabelled for trial in report.trials) and (
        report.arms[verdict.leaning or ""].accuracy is None
        or (verdict.status != "decided" and criteria.min_accuracy is not None)
    ):
        why = "Label some cases, to learn how often each arm is right"
        return NextStep(why, label_sample(report))
    if verdict.more_cases:
        return how_to_add_cases(verdict.more_cases, run, criteria, finished=True)
    if verdict.caution and not report.is_imported:
        return NextStep("See why so many answers are wrong", _bench("failures", report.run))
    return None


def _run_again(mend: str, report: Report, run: StoredRun) -> NextStep:
    """Advise a change and then a new run, beside this one so that it takes over the labels."""
    out = shlex.join(["--out", unused_folder(report.run)])
    if report.is_imported:
        if report.command is None:
            return NextStep(f"{mend} in an export of the trials, and import that", export(run))
        return NextStep(f"{mend}, and import the file again", f"{report.command} {out}")
    command = None
    if settings := loadable_settings(run.manifest):
        command = f"{run_command(replace(settings, criteria=report.criteria))} {out}"
    return NextStep(f"{mend}, and start a new run", command)


def _add_an_arm(report: Report, run: StoredRun) -> NextStep:
    if not (settings := loadable_settings(run.manifest)):
        return _run_again("Add a second arm", report, run)
    (arm,) = map(kind_of, report.arms)
    mode = ",".join(dict.fromkeys(["pipeline", arm, "agent"]))
    both = replace(settings, mode=mode, order=None, criteria=replace(report.criteria, order=None))
    return NextStep("Run both one model call and an agent, to have a choice", run_command(both))


def _loosen_limits(report: Report, run: StoredRun) -> NextStep:
    """Advise the limits that the nearest arm would meet."""
    name = report.verdict.nearest or ""
    arm = report.arms[name]
    limits = {c.name: _within_reach(c, arm) for c in arm.constraints if c.status == "violated"}
    wanted = listing([requirement(*limit) for limit in limits.items()])
    looser = _report_again(run, report.criteria.updated({str(k): v for k, v in limits.items()}))
    return NextStep(f"If you can accept {wanted}, decide again with that", looser)


def _within_reach(constraint: Constraint, arm: ArmReport) -> float:
    """Return a round limit just beyond the arm's interval, or else a tenth beyond its estimate."""
    if constraint.name == "min_accuracy":
        return math.floor(100 * (arm.accuracy_ci or (0, 1))[0]) / 100
    bound = (
        arm.latency_p95_ci_s[1] if constraint.name == "max_p95_s" and arm.latency_p95_ci_s else 0
    )
    value = max(bound or 0, 1.1 * (constraint.value or constraint.limit))
    decimals = 1 - math.floor(math.log10(value))
    return round(math.ceil(value * 10.0**decimals) / 10.0**decimals, decimals)


def _report_again(run: StoredRun, criteria: Criteria, *more: str) -> str:
    flags = criteria.flags(unless_as_in=run.manifest.criteria)
    reprice = ["--reprice"] * isinstance(run, RepricedRun)
    return _bench("report", str(run.path), *more, *flags, *reprice)


def _bench(*words: str) -> str:
    return shlex.join(["bench", *words])
