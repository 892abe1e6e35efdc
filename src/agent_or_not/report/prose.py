"""The report's sentences as plain text. Formats add their markup."""

import re
from collections.abc import Iterable, Iterator

from agent_or_not.benchmarks.arms.registry import find_arm
from agent_or_not.benchmarks.settings.arm_names import short_names, subject, the
from agent_or_not.benchmarks.verdict.economics import BreakEven, RandomMix
from agent_or_not.core import formatting as units
from agent_or_not.core.text import count, one_line
from agent_or_not.report.actions import action_sentences
from agent_or_not.report.model import Comparison, Paths, Report, TagVerdict
from agent_or_not.report.run_cost import shared_calls_sentence

MIN_TAG_CASES = 10
"""An open verdict on a tag with fewer cases means too little to be put into words."""


def title(report: Report) -> str:
    """Return the task, the model and the number of cases in one line."""
    model = f" on {report.model}" if report.model else ""
    return f"{report.task}{model}: {count(report.cases, 'case')}"


def described_arms(report: Report) -> dict[str, str | None]:
    """Return what each arm is, or None for an arm that we cannot describe."""
    # Another harness's `pipeline` need not be ours.
    records = {name: None if report.is_imported else find_arm(name) for name in report.arms}
    # Nor is a user's own arm ours because of its name, on a task that declares no steps.
    return {
        name: report.arms[name].description
        or (
            record.description
            if record and (report.workflow or not record.follows_workflow)
            else None
        )
        for name, record in records.items()
    }


def difference(comparison: Comparison) -> str:
    """Describe one arm against its baseline: accuracy, agreement and spending."""
    arm, baseline, same = subject(comparison.arm), the(comparison.baseline), comparison.agreement
    rest = _by_labels(comparison) + _ratios(comparison)
    if comparison.difference is None or comparison.difference_ci is None:
        if same is None:
            return f"{arm} and {baseline} have no scored case in common."
        share = units.percent(same)
        return f"{arm} gives the same answer as {baseline} on {share} of the cases.{rest}"
    if same is not None:
        rest = f" The two give the same answer in {units.percent(same)} of the cases.{rest}"
    sure = units.confidence(comparison.confidence)
    least, most = map(units.signed_points, comparison.difference_ci)
    ties = comparison.cases - comparison.wins - comparison.losses
    return (
        f"{arm} was compared with {baseline} on {count(comparison.cases, 'case')}. It is better on "
        f"{comparison.wins:,}, worse on {comparison.losses:,} and equal on {ties:,}. Its gain in "
        f"accuracy is {units.signed_points(comparison.difference)}. We are {sure} sure that the "
        f"true gain is at least {least}, and {sure} sure that it is at most {most}.{rest}"
    )


def _by_labels(comparison: Comparison) -> str:
    wins, losses = comparison.partly_labelled_wins, comparison.partly_labelled_losses
    return (
        f" Of the cases that are labelled in part, it is better on {wins:,} and worse on "
        f"{losses:,}."
    ) * bool(wins or losses)


def _ratios(comparison: Comparison) -> str:
    named = {
        "tokens": comparison.token_ratio,
        "cost": comparison.cost_ratio,
        "time": comparison.latency_ratio,
    }
    ratios = [
        f"{units.amount(each.value)} times the {name} (likely {units.span(each.ci, units.amount)})"
        for name, each in named.items()
        if each
    ]
    return f" It takes {units.listing(ratios)}." if ratios else ""


def method(report: Report) -> str:
    """Say how the arms' requests differed beyond their designs. Empty if they did not."""
    said = " ".join(report.request_differences)
    return said and f"Method: {said}"


def with_short_names(report: Report, sentences: Iterable[str]) -> tuple[str, ...]:
    """Return the sentences with the arms named as in the tables. Commands need the full names."""
    short = short_names(report.arms)
    names = re.compile("|".join(map(re.escape, sorted(short, key=len, reverse=True))))
    return tuple(names.sub(lambda found: short[found[0]], text) for text in sentences)


def findings(report: Report, *, beside_tables: bool = False) -> tuple[str, ...]:
    """Return the paired differences, and then whatever else the run shows.

    `beside_tables` leaves out the differences and the actions, for which the page has tables.
    """
    sentences = [*_findings(report)]
    if not beside_tables:
        actions = (text for each in report.actions.items() for text in action_sentences(*each))
        sentences = [*map(difference, report.comparisons), *sentences, *actions]
    return with_short_names(report, sentences)


def _findings(report: Report) -> Iterator[str]:
    tags = report.verdict_by_tag.items()
    large = {tag: own for tag, own in tags if own.cases >= MIN_TAG_CASES or own.status == "decided"}
    if telling := {tag: own for tag, own in large.items() if own.cases < report.cases}:
        yield _by_tag(telling)
    if report.criteria.volume is not None or report.criteria.error_cost_usd is not None:
        yield from economics(report)
    if report.frontier and len(report.arms) > 2:
        best = ", ".join(report.frontier)
        yield f"No other arm is both cheaper and more accurate than these, cheapest first: {best}."
    for name, arm in report.arms.items():
        if arm.escalation and arm.escalation.random_mix:
            yield _random_mix(name, arm.escalation.random_mix)
        if arm.paths and arm.paths.dominant and not report.workflow:
            yield _dominant_path(name, arm.paths)
    yield from _reasoning(report)
    if report.paid and report.paid.shared_calls:
        yield shared_calls_sentence(report.paid)
    if lost := report.superseded:
        spent = [count(lost.model_calls, "model call")]
        spent += [count(tokens, "token") for tokens in [lost.usage.total_tokens] if tokens]
        spent += [units.usd(cost) for cost in [lost.cost_usd] if cost]
        yield (
            f"The figures leave out {count(lost.attempts, 'attempt')} that did not finish or had "
            f"to be run again, which took {units.listing(spent)}."
        )


def _reasoning(report: Report) -> Iterator[str]:
    effort = (
        f"With --reasoning {report.reasoning_effort}, the" if report.reasoning_effort else "The"
    )
    if any(arm.reasoning_calls for arm in report.arms.values()):
        shares = [
            f"{arm.reasoning_calls:,} of {count(arm.model_calls or 0, 'call')} in {name}"
            for name, arm in report.arms.items()
            if arm.reasoning_calls is not None
        ]
        yield f"{effort} model reasoned in {units.listing(shares)}."
    elif report.reasoning_effort:
        yield f"{effort} provider reported no reasoning in any call."


def _by_tag(verdicts: dict[str, TagVerdict]) -> str:
    groups: dict[str, list[str]] = {}
    for tag, own in sorted(verdicts.items(), key=lambda item: item[1].status):
        arm = the(own.choice or own.leaning or "")
        result = {
            "decided": f"the verdict is decided for {arm}",
            "undecided": f"the verdict is open, and leans to {arm}",
            "withheld": "there is no verdict",
        }[own.status]
        groups.setdefault(result, []).append(f"{one_line(tag, 40)} ({count(own.cases, 'case')})")
    parts = [f"On {units.listing(tags, 6)}, {result}." for result, tags in groups.items()]
    if any(own.status == "decided" for own in verdicts.values()):
        parts.append("One tag of many may be decided by chance, so try new cases with --tag.")
    return " ".join(["Each tag's cases were also judged alone, as a hint only.", *parts])


def workflow(report: Report) -> str:
    """Return the caption of the workflow's drawing."""
    assert report.workflow is not None
    shares = [
        f" {subject(name)} handed {count(handed.escalated, 'trial')} to the agent "
        f"({units.percent(handed.rate)})."
        for name, arm in report.arms.items()
        if name in report.workflow.arms and (handed := arm.escalation)
    ]
    return report.workflow.calls + "".join(shares)


def economics(report: Report) -> Iterator[str]:
    """Yield what an error must cost for each costlier arm to pay for itself."""
    for comparison in report.comparisons:
        if comparison.break_even:
            yield break_even(comparison.break_even, report.criteria.error_cost_usd)
    if report.comparisons and not all(arm.cost_complete for arm in report.arms.values()):
        yield "Where an arm's cost is not fully known, there is no break-even cost of an error."


def break_even(point: BreakEven, error_cost_usd: float | None) -> str:
    """Say what a wrong answer must cost for the costlier of two arms to pay for itself."""
    extra = (
        f"{subject(point.dearer)} costs {units.usd(point.extra_cost_per_case_usd)} a case more "
        f"than {the(point.cheaper)}"
    )
    best, worst = point.error_cost_range_usd
    if best is None:
        return f"{extra} and makes no fewer errors, so it never pays for itself."
    if point.error_cost_usd is None:
        return (
            f"{extra} and showed no gain. At the very best, it would pay for itself if a wrong "
            f"answer cost over {units.usd(best)}."
        )
    bounds = "or it may never pay" if worst is None else f"or as high as {units.usd(worst)}"
    claim = (
        f"{extra}. It pays for itself if a wrong answer costs over "
        f"{units.usd(point.error_cost_usd)}. That threshold may be as low as {units.usd(best)}, "
        f"{bounds}."
    )
    if error_cost_usd is None:
        return claim
    if error_cost_usd < best:
        answer = "it does not pay"
    else:
        answer = (
            "it pays" if worst is not None and error_cost_usd > worst else "that is not settled"
        )
    return f"{claim} At {units.usd(error_cost_usd)} for each wrong answer, {answer}."


def _random_mix(name: str, mix: RandomMix) -> str:
    low, high = mix.difference_ci
    result = "beats" if low > 0 else "loses to" if high < 0 else "cannot be told apart from"
    match = "the same" if mix.same_cost else "the nearest"
    return (
        f"{subject(name)} {result} picking the pipeline or the agent at random, at {match} "
        f"{mix.basis}. Sending a random {units.percent(mix.agent_share)} of the cases to the agent "
        f"would give an accuracy of {units.percent(mix.accuracy)}, and {the(name)} differs from "
        f"that by {units.signed_points(mix.difference)} "
        f"({units.span(mix.difference_ci, units.signed_points)})."
    )


def _dominant_path(name: str, paths: Paths) -> str:
    habit = "called the same tools in the same order" if paths.commonest else "used no tool"
    accuracy = paths.commonest_accuracy
    scored = "" if accuracy is None else f", with an accuracy of {units.percent(accuracy)} in those"
    advice = "One model call would do the same work."
    if paths.commonest:
        steps = " -> ".join([*paths.commonest, "one model call"])
        advice = f"Plain code could do the same, with these steps: {steps}."
    alike = round(paths.commonest_share * paths.trials)
    return (
        f"{subject(name)} looks like a pipeline in disguise: it {habit} in "
        f"{alike:,} of its {count(paths.trials, 'trial')}{scored}. "
        + advice
        + " Before you replace it, read the trials in which it did something else."
        * (paths.distinct > 1)
    )
