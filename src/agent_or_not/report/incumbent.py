"""Whether to keep the arm that runs today or to switch, and what a switch would save and lose."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from agent_or_not.benchmarks.settings.arm_names import the
from agent_or_not.benchmarks.statistics.paired import TIE
from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.benchmarks.store.traces import ARM
from agent_or_not.core import formatting as units
from agent_or_not.core.errors import InputError
from agent_or_not.core.text import one_line, suggest
from agent_or_not.report.actions import compare_actions
from agent_or_not.report.model import ArmReport, Incumbent, Interval, Report, Switch
from agent_or_not.report.next_step import next_step


def with_incumbent(report: Report, arm: str, run: StoredRun | None = None) -> Report:
    """Return the report with advice for a team that runs `arm` today.

    A switch is advised only if the verdict is decided and the measurements support it. Give the
    report's `run` if it is already open.
    """
    if arm not in report.arms:
        raise InputError(
            f"--incumbent names {one_line(arm)!r}, which is no arm of this run. "
            f"{suggest(arm, report.arms)}"
        )
    run = run or StoredRun.open(Path(report.run))
    if arm in report.actions:
        report = replace(report, actions=compare_actions(run, arm))
    switches = {rival: _switch(report, arm, rival) for rival in report.arms if rival != arm}
    chosen = (
        switches.get(report.verdict.choice or "") if report.verdict.status == "decided" else None
    )
    today = Incumbent(arm, "keep", arm, tuple(switches.values()))
    if chosen and _is_worth_it(chosen, report.arms[arm], report.arms[chosen.to]):
        today = Incumbent(arm, "switch", chosen.to, (chosen,))
    report = replace(report, incumbent=today)
    return replace(report, next_step=next_step(report, run))


def _is_worth_it(switch: Switch, now: ArmReport, then: ArmReport) -> bool:
    """Whether the chosen arm is surely better, or at least was not measured as the costlier one.

    The verdict shows that it is no worse, but may call it simpler only because the user said so.
    """
    violates = any(constraint.status == "violated" for constraint in now.constraints)
    if violates or (switch.gain_at_least or 0) > 0:
        return True
    priced = now.cost_per_case_usd and then.cost_per_case_usd is not None
    old, new = (
        (arm.calls_per_case, arm.cost_per_case_usd if priced else arm.tokens_per_case)
        for arm in (now, then)
    )
    saved = [
        was - will
        for was, will in zip(old, new, strict=True)
        if was is not None and will is not None
    ]
    return any(each > TIE for each in saved) or not any(each < -TIE for each in saved)


def _switch(report: Report, arm: str, rival: str) -> Switch:
    now, then, volume = report.arms[arm], report.arms[rival], report.criteria.volume
    gain = least = most = avoided = None
    for pair in (pair for pair in report.comparisons if {pair.arm, pair.baseline} == {arm, rival}):
        sign = 1 if pair.arm == rival else -1
        gain = None if pair.difference is None else 0.0 + sign * pair.difference
        least, most = _scaled((pair.gain_at_least, pair.gain_at_most), sign)
        if volume and pair.errors_avoided:
            avoided = _scaled(pair.errors_avoided, sign * volume)
    saved_usd = _saving(_cost(now), _cost(then))
    return Switch(
        to=rival,
        gain=gain,
        gain_at_least=least,
        gain_at_most=most,
        errors_avoided_monthly=avoided,
        saved_per_case_usd=saved_usd,
        saved_monthly_usd=None if saved_usd is None or volume is None else saved_usd * volume,
        saved_tokens_per_case=_saving(_tokens(now), _tokens(then)),
    )


def _scaled(bounds: Interval, factor: int) -> Interval:
    low, high = sorted(0.0 + factor * bound for bound in bounds)
    return low, high


def _cost(arm: ArmReport) -> float | None:
    """Return the cost only if it is complete: the difference of two lower bounds says nothing."""
    return arm.cost_per_case_usd if arm.cost_complete else None


def _tokens(arm: ArmReport) -> float | None:
    return arm.tokens_per_case if arm.usage_complete else None


def _saving(now: float | None, then: float | None) -> float | None:
    return None if now is None or then is None else now - then


def keep_or_switch(report: Report, incumbent: Incumbent) -> str:
    """Return the advice as one sentence."""
    today = the(incumbent.arm) + f" ({ARM})" * (incumbent.arm == ARM)
    if incumbent.action == "switch":
        return f"Switch from {today} to {the(incumbent.use)}."
    if report.verdict.status == "decided":
        if (choice := report.verdict.choice or "") != incumbent.arm:
            return f"Keep {today}: {the(choice)} is not shown to be better, and it uses more."
        return f"Keep {today}."
    if incumbent.arm in report.verdict.ruled_out:
        return f"Keep {today} only for now: it is ruled out, but no successor is settled."
    if (leaning := report.verdict.leaning) and leaning != incumbent.arm:
        return (
            f"Keep {today} for now. So far, {the(leaning)} looks like the better choice, so "
            "switch if more cases confirm that."
        )
    return f"Keep {today} for now: the evidence does not settle a change."


def switch_effects(report: Report, switch: Switch) -> Iterator[str]:
    """Yield sentences on what a switch would do to spending and to accuracy."""
    yield f"Switching to {the(switch.to)} would {_spending(switch, report.criteria.volume)}."
    least, most = switch.gain_at_least, switch.gain_at_most
    if least is None or most is None:
        return
    yield f"On new cases, accuracy would at worst {_moves(least)}, and at best {_moves(most)}."
    if avoided := switch.errors_avoided_monthly:
        worst, best = (_errors(fewer, report.criteria.error_cost_usd) for fewer in avoided)
        yield f"In a month, that is {worst} at worst, and {best} at best."


def _moves(gain: float) -> str:
    if abs(gain) < TIE:
        return "stay the same"
    return f"{'rise' if gain > 0 else 'fall'} by {units.points(abs(gain))}"


def _spending(switch: Switch, volume: int | None) -> str:
    saved, spell = switch.saved_per_case_usd, units.usd
    if saved is None:
        saved, spell = switch.saved_tokens_per_case, lambda value: f"{units.amount(value)} tokens"
    if saved is None:
        return "change the bill by an unknown amount, since the cost of one arm is not fully known"
    text = f"{'save' if saved >= 0 else 'add'} about {spell(abs(saved))} a case"
    if volume:
        text += f", or {spell(abs(saved) * volume)} a month at {volume:,} cases"
    return text + ("; in money it is unknown" if switch.saved_per_case_usd is None else "")


def _errors(fewer: float, each_usd: float | None) -> str:
    price = "" if each_usd is None else f" ({units.usd(abs(fewer) * each_usd)})"
    return f"{units.amount(abs(fewer))} {'fewer' if fewer > 0 else 'more'} wrong answers{price}"
