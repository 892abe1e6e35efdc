"""A decision in plain words, which claim no more than its bounds do."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from agent_or_not.benchmarks.settings.arm_names import kind_of, subject, the
from agent_or_not.benchmarks.statistics.paired import TIE
from agent_or_not.benchmarks.verdict.cheapest import NO_COSTS, CostRanking
from agent_or_not.benchmarks.verdict.constraints import Constraint, Name
from agent_or_not.benchmarks.verdict.decision import (
    MAX_MISSING_SHARE,
    Claim,
    Decision,
    too_many_missing,
)
from agent_or_not.benchmarks.verdict.evidence import ArmEvidence
from agent_or_not.benchmarks.verdict.flaws import explain
from agent_or_not.benchmarks.verdict.outlook import Outlook
from agent_or_not.benchmarks.verdict.rule import CLEARLY_CHEAPER
from agent_or_not.core import formatting as units
from agent_or_not.core.text import count

LIMITS: dict[Name, tuple[str, str, units.Formatter]] = {
    "min_accuracy": ("an accuracy", "at least", units.exact_percent),
    "max_p95_s": ("a P95 latency", "at most", units.seconds),
    "max_cost_per_case_usd": ("a cost per case", "at most", units.usd),
}
_MOST_NAMES = 3
_VISIBLE_GAP = 0.01
"""A smaller gap in accuracy may not show in whole percentages."""


def requirement(name: Name, limit: float) -> str:
    """Describe one of the user's limits, as in "an accuracy of at least 90%"."""
    measure, side, spell = LIMITS[name]
    return f"{measure} of {side} {spell(limit)}"


def explanation(
    decision: Decision, outlook: Outlook, arms: Sequence[ArmEvidence], margin: float
) -> list[str]:
    """Return the sentences that explain a verdict, with its grounds against every rival."""
    names = [arm.name for arm in arms]
    if decision.status == "withheld":
        lacking = [*filter(too_many_missing, arms)] if decision.obstacle == "missing" else []
        return [*_withheld(decision, arms, margin, names), *_remedy(lacking)]
    sentences = list(about_the_cheapest(decision.ranking)) if decision.ranking else []
    sentences += [*_violations(decision, names), *_disputed_writes(decision)]
    sentences += (_about_rival(claim, outlook, margin) for claim in decision.claims)
    if decision.status == "undecided":
        sentences += _open_constraints(decision)
        sentences += _way_forward(decision, outlook, arms)
    elif not (decision.claims or decision.ranking):
        sentences.append(f"Only {the(decision.choice or '')} meets your limits.")
    return sentences


def main_reasons(
    decision: Decision,
    outlook: Outlook,
    arms: Sequence[ArmEvidence],
    margin: float,
    pair: Sequence[str],
) -> list[str]:
    """Return the few sentences that a summary has room for, however many arms there are.

    `pair` is the arm that the summary is about, and then its best rival.
    """
    if decision.status == "withheld":
        lacking = [arm.name for arm in arms if too_many_missing(arm)]
        shown = lacking if decision.obstacle == "missing" else pair
        return list(_withheld(decision, arms, margin, shown[:2]))
    sentences = list(_disputed_writes(decision))
    if outlook.to_label > decision.disputed_writes:
        sentences.append(_waiting_for_labels(outlook))
    if outlook.to_label:
        return sentences
    limits = decision.constraints[pair[0]]
    if limits and decision.surely_meets(pair[0]):
        wanted = units.listing([requirement(each.name, each.limit) for each in limits])
        sentences.append(f"{subject(pair[0])} has {wanted}, as you require.")
    if decision.ranking:
        sentences += about_the_cheapest(decision.ranking)
    sentences += (_about_rival(c, outlook, margin) for c in decision.claims if c.rival in pair)
    sentences += _violations(decision, pair)
    if decision.status == "undecided":
        sentences += _open_constraints(decision, only=decision.leaning)
        sentences += (missing_trials(arm) for arm in arms if arm.name in pair and arm.missing)
        if outlook.rests_on_unknown:
            sentences.append("Only the unknown results keep the verdict open.")
        if outlook.more_cases:
            sentences.append(f"About {count(outlook.more_cases, 'more case')} may settle it.")
    if not decision.ranking and (out := [name for name in outlook.ruled_out if name not in pair]):
        who = units.listing([*map(the, out)]) if len(out) <= 2 else f"{len(out)} other arms"
        sentences.append(f"The results rule out {who}.")
    return sentences


def about_the_cheapest(ranking: CostRanking) -> Iterator[str]:
    """Yield the sentences that name the cheapest arm to pass, and those that may be cheaper."""
    if ranking.choice is None:
        yield "No arm is yet shown to meet your limits."
        return
    if ranking.cheapest:
        arm, by = subject(ranking.choice), " in tokens" * (ranking.measure == "tokens")
        yield f"{arm} is the cheapest arm{by} that is shown to meet your limits."
    else:
        passing = (ranking.choice, *ranking.may_cost_less)
        partial = [the(name) for name in passing if not ranking.spending[name].complete]
        yield (
            f"{_subjects(passing)} meet your limits. Which is cheapest is not "
            f"known, because the full cost of {units.listing(partial, _MOST_NAMES)} is not known."
        )
    if ranking.may_pass_too:
        names = ranking.may_pass_too
        others = _subjects(names) if len(names) <= 2 else f"{len(names)} other arms"
        yield f"{others} may cost less, and might be shown to meet them on more cases."


def _subjects(arms: Sequence[str]) -> str:
    return units.listing([subject(arms[0]), *map(the, arms[1:])], _MOST_NAMES)


def forecast(more_cases: int) -> str:
    """Say how many more cases may settle it. perf/advice_simulation.py measures the chances."""
    return (
        f"About {count(more_cases, 'more case')} like these would settle it. New cases vary, so "
        "this number is enough about half the time, and less often if the true gain is near the "
        "margin."
    )


def missing_trials(arm: ArmEvidence) -> str:
    causes = {"unscored": arm.unscored, "absent": arm.absent, "crashed": arm.crashed}
    first, *others = ((number, cause) for cause, number in causes.items() if number)
    parts = [f"{first[0]:,} of {count(arm.trials + arm.absent, 'trial')} {first[1]}"]
    parts += [f"{number:,} {cause}" for number, cause in others]
    return f"{subject(arm.name)} has {units.listing(parts)}."


def _remedy(arms: Sequence[ArmEvidence]) -> Iterator[str]:
    if any(trial.failure == "prompt_cut" for arm in arms for trial in arm.records):
        yield "The server cut some prompts: give it a larger window."
    if any(trial.failure == "reply_cut" for arm in arms for trial in arm.records):
        yield "The output cap cut some replies: start a new run with more room to reply."
    elif any(arm.unscored for arm in arms):
        yield "Run the unscored trials again."
    if any(arm.absent for arm in arms):
        yield "Give every arm the same cases."
    if any(arm.crashed for arm in arms):
        yield "Fix the crashes, which bench failures lists."


def _withheld(
    decision: Decision, arms: Sequence[ArmEvidence], margin: float, names: Sequence[str]
) -> Iterator[str]:
    """Yield why there is no verdict. Only the arms in `names` get a sentence of their own."""
    match decision.obstacle:
        case "no_trials":
            empty = [the(arm.name) for arm in arms if not arm.trials]
            yield f"No trial of {units.listing(empty, _MOST_NAMES)} is stored."
        case "missing":
            yield from (missing_trials(a) for a in arms if a.name in names and too_many_missing(a))
            yield (
                f"With over {MAX_MISSING_SHARE:.0%} of an arm's results unknown, the arms cannot "
                "be compared: the scored cases may be the easy ones."
            )
        case "flawed":
            yield from explain(decision.flaws, arms)
        case "no_costs":
            yield NO_COSTS
        case "one_arm":
            yield "There is only one arm, and so nothing to choose between."
        case "constraints":
            yield "Every arm breaks a limit."
            yield from _violations(decision, names)
        case _:
            yield (
                f"No arm reaches an accuracy of even {units.exact_percent(margin)}, so none does "
                "this task. Check the labels and the prompt, or try a stronger model."
            )


def _disputed_writes(decision: Decision) -> Iterator[str]:
    if decision.disputed_writes:
        yield (
            f"The arms' tools made different writes in {count(decision.disputed_writes, 'case')}, "
            "so no arm is chosen until someone has said which were right."
        )


def _waiting_for_labels(outlook: Outlook) -> str:
    return (
        f"The arms' answers differ on {count(outlook.to_label, 'case')}, and nobody has said yet "
        "which are right."
    )


def _about_rival(claim: Claim, outlook: Outlook, margin: float) -> str:
    """Say where a rival stands. If a simpler arm does as well, no other doubt about it matters."""
    dismissal = next((each for each in outlook.dismissals if each.rival == claim.rival), claim)
    if dismissal is claim:
        return _claim(claim, margin)
    simpler, most = the(dismissal.gain.baseline.name), dismissal.gain.at_most
    how = f"at most {_size(most, margin)} less accurate" if most > 0 else "at least as accurate"
    return f"{subject(claim.rival)} is ruled out, because {simpler} is simpler and {how}."


def _claim(claim: Claim, margin: float) -> str:
    gain = claim.gain
    arm, baseline = subject(gain.arm.name), the(gain.baseline.name)
    least = _size(gain.at_least, margin)
    match claim.kind:
        case "below_margin":
            return _gains_too_little(claim, margin)
        case "unordered":
            return (
                f"{arm} is not shown to be more accurate than {baseline}, and their model calls "
                "and tokens do not show which is simpler."
            )
        case "may_do":
            simpler = subject(gain.baseline.name)
            return f"{simpler} is simpler and would do, but it is not shown to meet your limits."
        case "cheaper":
            loses = f"at most {least} less accurate" if gain.at_least < 0 else "no less accurate"
            return (
                f"{arm} spends under {CLEARLY_CHEAPER:.0%} of what {baseline} does, and is {loses}."
            )
        case "no_worse" if not gain.spends_under(1.0):
            return f"{arm} is not shown to cost less than {baseline}, which is simpler."
        case "no_worse":
            loses = "is at most" if claim.holds else "may be up to"
            return f"{arm} costs less than {baseline}, and {loses} {least} less accurate."
    if claim.holds:
        doubt = f" The gain may yet be under the {units.points(margin, 2)} that make it worthwhile."
        sure = f"{arm} is at least {least} more accurate than {baseline}."
        return sure + doubt * (gain.at_least < margin)
    if gain.at_least > 0:
        return f"{arm} leads {baseline}, but the missing labels could make its lead too small."
    if (so_far := _so_far(claim)) and (gain.value or 0) > 0:
        return f"{so_far}, but the cases are too few to rule out chance."
    return f"{arm} is not shown to beat {baseline}: it could be up to {least} behind."


def _gains_too_little(claim: Claim, margin: float) -> str:
    """Say whether a more complex arm is shown to gain less than the margin."""
    gain = claim.gain
    arm, baseline = subject(gain.arm.name), the(gain.baseline.name)
    most = _size(gain.at_most, margin)
    is_alike = kind_of(gain.arm.name) == kind_of(gain.baseline.name)
    later = "model listed later" if is_alike else "more complex arm"
    needed = f"{later} must gain {units.points(margin, 2)} (--margin) to be worth it"
    if claim.holds and gain.at_most < 0:
        return f"{arm} is at least {most} less accurate than {baseline}."
    if not claim.holds and (so_far := _so_far(claim)):
        return f"{so_far}, but it could really be up to {most} ahead. A {needed}."
    if claim.holds and (gain.value or 0) < -_VISIBLE_GAP and gain.at_most > 0:
        best = f"Allowing for chance, it is at most {most} better"
        return f"{arm} scored less than {baseline}. {best}. A {needed}."
    gains = "is at most" if claim.holds else "may be up to"
    return f"{arm} {gains} {most} more accurate than {baseline}, and a {needed}."


def _so_far(claim: Claim) -> str | None:
    """Say how the two arms stand on the run's cases, unless that is unknown for some of them."""
    gain = claim.gain
    if gain.value is None or np.isnan(gain.by_case).any():
        return None
    gap = f"is {units.points(abs(gain.value))} {'ahead of' if gain.value > 0 else 'behind'}"
    stands = "ties with" if abs(gain.value) < TIE else gap
    return f"So far, {the(gain.arm.name)} {stands} {the(gain.baseline.name)}"


def _size(bound: float, margin: float) -> str:
    """Format a bound in points, with a second decimal if one would hide its side of the margin."""
    return units.points(abs(bound), 2 if abs(abs(bound) - margin) < 0.001 else 1)


def _violations(decision: Decision, names: Sequence[str]) -> Iterator[str]:
    for arm in names:
        for constraint in decision.constraints[arm]:
            if constraint.status == "violated":
                measure, side, spell = LIMITS[constraint.name]
                has = f"{measure} of {spell(constraint.value or 0.0)}"
                has += " or less" * constraint.is_upper_bound
                yield f"{subject(arm)} has {has}, and you require {side} {spell(constraint.limit)}."


def _open_constraints(decision: Decision, only: str | None = None) -> Iterator[str]:
    for arm, constraints in decision.constraints.items():
        if only not in (None, arm) or decision.violates(arm):
            continue
        for constraint in constraints:
            matters = arm in (decision.choice, decision.leaning) or constraint.missed
            if constraint.status == "unsettled" and matters:
                yield f"These cases cannot settle whether {the(arm)} has {_against(constraint)}."


def _against(constraint: Constraint) -> str:
    spell = LIMITS[constraint.name][2]
    how = "measured at most:" if constraint.is_upper_bound else "measured:"
    measured = "not measured" if constraint.value is None else f"{how} {spell(constraint.value)}"
    return f"{requirement(constraint.name, constraint.limit)} ({measured})"


def _way_forward(
    decision: Decision, outlook: Outlook, arms: Sequence[ArmEvidence]
) -> Iterator[str]:
    if lacking := [arm for arm in arms if arm.missing]:
        yield from map(missing_trials, lacking)
        alone = ", and that alone keeps it open" if outlook.rests_on_unknown else ""
        yield f"Those may be the hard cases, so each counts against the verdict{alone}."
        yield from _remedy(lacking)
    if outlook.settled_margin is not None:
        enough = units.points(math.ceil(outlook.settled_margin * 1000) / 1000)
        choice = the(decision.choice or "")
        yield f"If your margin were {enough}, the verdict would be decided for {choice}."
    if outlook.to_label > decision.disputed_writes:
        yield _waiting_for_labels(outlook)
    elif outlook.more_cases is not None:
        yield forecast(outlook.more_cases)
    elif not (outlook.rests_on_unknown or outlook.to_label or decision.has_unknown_costs):
        yield "More cases like these are unlikely to settle it."
