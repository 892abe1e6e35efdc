"""`bench plan`: how many cases a verdict needs, before they are paid for."""

import math
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from agent_or_not.benchmarks.verdict.wording import forecast
from agent_or_not.cli import options
from agent_or_not.cli.output import show, show_json
from agent_or_not.core.formatting import points, usd
from agent_or_not.core.text import count
from agent_or_not.report.sample_plan import SamplePlan, plan_sample
from agent_or_not.report.terminal import advice_block, paragraph


def plan(
    run: Annotated[
        Path | None, typer.Argument(metavar="[RUN]", help="An undecided run, or a small pilot run.")
    ] = None,
    gain: Annotated[
        float | None,
        options.flag(
            "--gain",
            "G",
            "The gain in accuracy that you want to detect. Default: 0.1, or 10 points.",
        ),
    ] = None,
    disagreement: Annotated[
        float | None,
        options.flag(
            "--disagreement",
            "D",
            "The share of cases that only one of two arms gets right, if you give no run. "
            "Default: 0.3, or 30%.",
        ),
    ] = None,
    arms: Annotated[
        int | None,
        options.flag(
            "--arms", "N", "How many arms you will compare. Default: as in the run, or else 2."
        ),
    ] = None,
    power: Annotated[
        float | None,
        options.flag(
            "--power", "P", "The chance of reaching a verdict that you want. Default: 0.8, or 80%."
        ),
    ] = None,
    margin: options.Margin = None,
    tags: options.Tags = None,
    as_json: options.Json = False,
) -> None:
    """Say how many cases a verdict needs, from a run or from assumptions.

    For an undecided run, it gives the same figure and command as the report. With
    --gain, --power or --arms, it assumes those for the cases to come. Otherwise
    the plan is for a new run of fixed size. A pilot of a dozen cases gives only a
    rough number.

    Example: bench plan --gain 0.1
    """
    found = plan_sample(
        run, gain=gain, disagreement=disagreement, arms=arms, power=power, margin=margin, tags=tags
    )
    if as_json:
        _show_as_json(found)
    elif found.more_cases:
        _show_forecast(found, found.more_cases)
    else:
        _show_needs(found)


def _show_as_json(plan: SamplePlan) -> None:
    show_json(
        {
            "format": 1,
            "gain": plan.assumed.gain,
            "margin": plan.margin,
            "power": plan.assumed.power,
            "arms": plan.assumed.arms,
            "standard_deviation": math.sqrt(plan.assumed.variance),
            "cost_per_case_usd": plan.cost_per_case_usd,
            "cases": asdict(plan.needs),
            "cases_so_far": plan.assumed.cases_so_far,
            "more_cases": plan.more_cases,
            "command": plan.advice and plan.advice.command,
        }
    )


def _show_forecast(plan: SamplePlan, more: int) -> None:
    done = plan.assumed.cases_so_far
    so_far, total = count(done, "case"), _cases_and_cost(plan, done + more)
    show(paragraph(f"The run is undecided after {so_far}. {forecast(more)} That makes {total}."))
    if plan.advice:
        show(advice_block(plan.advice))


def _show_needs(plan: SamplePlan) -> None:
    assumed, needs, margin = plan.assumed, plan.needs, plan.margin
    terms = (
        f"The plan is for {assumed.arms} arms, and a more complex arm must gain {points(margin)} "
        f"to be worth it (--margin). With the numbers of cases below, your chance of a "
        f"decided verdict is {assumed.power:.0%} (--power)."
    )
    show(paragraph(f"{_basis(plan)} {terms}"))
    winner = "complex" if assumed.gain >= margin else "simple"
    better = f"If the complex arm is truly {points(assumed.gain)} more accurate"
    only_better = [(better, needs.to_show_gain, "show only that it is better")]
    for supposing, cases, goal in (
        (better, needs.to_decide, f"decide for the {winner} arm"),
        *only_better * (needs.to_show_gain != needs.to_decide),
        ("If the arms are equally accurate", needs.to_decide_if_equal, "decide for the simple arm"),
    ):
        size = f"you need {_cases_and_cost(plan, cases)}" if cases else "no run is large enough"
        show(f"  {supposing}, {size} to {goal}.")
    if needs.to_decide is None:
        show("A gain so near the margin may fall on either side of it. Try another --margin.")
    elif assumed.cases_so_far:
        note = (
            f"These totals include the run's {count(assumed.cases_so_far, 'case')}. If you also "
            "require a minimum accuracy, or a maximum cost or time, proving that an arm meets it "
            "may take more cases."
        )
        show(paragraph(note))
    if plan.pilot and (more := plan.pilot.more_cases):
        guess = (
            f"The run's summary gave another number, {count(more, 'more case')}, because it "
            "assumes that the arms go on scoring as they have so far, and aims at only an even "
            "chance of a decided verdict. Use this plan to set a budget."
        )
        show(paragraph(guess))


def _basis(plan: SamplePlan) -> str:
    """Say where the plan's variance comes from."""
    if (pilot := plan.pilot) is None:
        share = f"{plan.disagreement:.0%}"
        return f"This assumes scores of 0 or 1, and arms that disagree on {share} of the cases."
    words = f"This estimate is based on how much the scores of {count(pilot.cases, 'case')} varied."
    if pilot.status != "undecided":
        words += f" Its verdict is {pilot.status}, so this plan is for a new run."
    return words


def _cases_and_cost(plan: SamplePlan, cases: int) -> str:
    if not plan.cost_per_case_usd:
        return count(cases, "case")
    done = plan.assumed.cases_so_far
    bill = usd((cases - done) * plan.cost_per_case_usd)
    return f"{count(cases, 'case')} (about {bill}{' for the new ones' if done else ''})"
