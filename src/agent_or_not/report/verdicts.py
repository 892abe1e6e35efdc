"""The verdicts that a report gives: on the whole run, with its advice and caution, and by tag."""

import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from agent_or_not.benchmarks.settings.arm_names import kind_of, subject
from agent_or_not.benchmarks.settings.criteria import Criteria
from agent_or_not.benchmarks.statistics.intervals import Method
from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.benchmarks.verdict import wording
from agent_or_not.benchmarks.verdict.decision import Decision, decide
from agent_or_not.benchmarks.verdict.evidence import ArmEvidence, best_guesses
from agent_or_not.benchmarks.verdict.groups import Units
from agent_or_not.benchmarks.verdict.order import unvouched_arms
from agent_or_not.benchmarks.verdict.outlook import Outlook
from agent_or_not.core.formatting import listing, percent
from agent_or_not.core.text import count
from agent_or_not.core.trace import MIN_INPUTS, MIN_TRACES
from agent_or_not.report.model import ArmReport, NextStep, TagVerdict, Verdict
from agent_or_not.report.next_step import unused_folder
from agent_or_not.report.savings import Premium, cheapest_and_premium, premium_sentence

SELDOM = 0.5
"""An arm that is wholly right in a smaller share of the cases is seldom right."""
UNFIT = 0.2
"""An arm is unfit if it is wholly right in a smaller share, and its accuracy is under `SELDOM`."""
MAX_TAGS = 60
_ONLY_AN_AUDIT = (
    "An audit has only one arm, and so nothing to choose between. Where it finds a workflow, "
    "bench distil writes the task that compares the two."
)


def verdict_of(
    decision: Decision,
    known: Outlook,
    arms: Sequence[ArmEvidence],
    criteria: Criteria,
    run: StoredRun,
    method: Method,
) -> Verdict:
    """Return the decision in words, with the command that would move it on, if there is one."""
    sentences = wording.explanation(decision, known, arms, criteria.margin)
    ranking, premium = cheapest_and_premium(decision, arms, criteria, method)
    if ranking and criteria.has_constraints:
        money = [premium_sentence(premium)] if premium else []
        if decision.ranking:
            sentences[1:1] = money
        elif ranking.choice:
            sentences += [*wording.about_the_cheapest(ranking), *money]
    pair = _arm_and_rival(decision, known, arms, premium)
    main = wording.main_reasons(decision, known, arms, criteria.margin, pair)
    if (
        ranking
        and ranking.cheapest
        and premium
        and criteria.has_constraints
        and not decision.ranking
    ):
        main.append(f"{subject(ranking.cheapest)} also meets your limits, and costs less.")
    if is_audit := run.manifest.kind.is_from_traces:
        main = sentences = [_ONLY_AN_AUDIT]
    return Verdict(
        choice=decision.choice,
        status=decision.status,
        leaning=decision.leaning,
        nearest=pair[0],
        rival=pair[1] if len(pair) > 1 else None,
        obstacle=decision.obstacle,
        cheapest=ranking.cheapest if ranking else None,
        may_pass_too=ranking.may_pass_too if ranking and ranking.choice else (),
        premium=premium,
        ruled_out=known.ruled_out,
        settled_margin=known.settled_margin,
        more_cases=known.more_cases,
        to_label=known.to_label,
        explanation=tuple(sentences),
        main_reasons=tuple(main),
        advice=None if is_audit else _advice(decision, known, arms, criteria, run),
        flaws=decision.flaws,
    )


def _arm_and_rival(
    decision: Decision, known: Outlook, arms: Sequence[ArmEvidence], premium: Premium | None
) -> list[str]:
    """Return the arm that a summary is about and, if there is another, its best rival."""
    accuracy = dict.fromkeys((arm.name for arm in arms), 0.0)
    if all(arm.trials for arm in arms):
        accuracy = dict(zip(accuracy, best_guesses(arms), strict=True))
    ranked = sorted(accuracy, key=lambda name: -round(accuracy[name], 9))
    if decision.obstacle == "constraints":
        ranked.sort(key=lambda name: _distance_from_limits(decision, name))
    elif decision.status == "withheld":
        unmeasured = {arm.name for arm in arms if arm.accuracy is None}
        ranked.sort(key=unmeasured.__contains__)
    elif decision.ranking:
        ranked.sort(key=lambda name: name != (premium and premium.arm))
    else:
        doubts = {claim.rival for claim in decision.claims if not claim.holds}
        ranked.sort(
            key=lambda name: (name not in doubts, name in doubts and name in known.ruled_out)
        )
    return sorted(ranked, key=lambda name: name != decision.leaning)[:2]


def _distance_from_limits(decision: Decision, arm: str) -> float:
    """Return the sum of the shares by which the arm misses the limits that it breaks."""
    broken = (each for each in decision.constraints[arm] if each.status == "violated")
    ends = ((each.value or 0.0, each.limit) for each in broken)
    return sum(1 - min(pair) / (max(pair) or 1) for pair in ends)


def _advice(
    decision: Decision,
    known: Outlook,
    arms: Sequence[ArmEvidence],
    criteria: Criteria,
    run: StoredRun,
) -> NextStep | None:
    if decision.flaws and decision.flaws[0].kind == "unseen_data" and _can_distil(arms, run):
        words = ["bench", "distil", str(run.path), "--out", unused_folder(f"{run.path}-distilled")]
        return NextStep("Write a task with the look-ups that the agent made", shlex.join(words))
    if known.to_label:
        why = f"Say which answer is right where the arms differ, in {count(known.to_label, 'case')}"
        return NextStep(why, shlex.join(["bench", "label", str(run.path)]))
    return _how_to_rank(decision, arms, criteria, run)


def _can_distil(arms: Sequence[ArmEvidence], run: StoredRun) -> bool:
    """Whether the run's last arm, which `bench distil` learns from, has enough trials."""
    last = next(arm for arm in arms if arm.name == run.manifest.arms[-1])
    return bool(last.lookups) and last.trials >= MIN_TRACES and last.units.count >= MIN_INPUTS


def _how_to_rank(
    decision: Decision, arms: Sequence[ArmEvidence], criteria: Criteria, run: StoredRun
) -> NextStep | None:
    """Return advice, and a command, for arms of which neither is known to be simpler or cheaper."""
    rivals = [claim.rival for claim in decision.claims if claim.kind == "unordered"]
    if not (rivals := [*decision.ranking.may_cost_less] if decision.ranking else rivals):
        return None
    tied = {decision.leaning, *rivals}
    partial = [name for name in unvouched_arms(run.manifest, criteria) if name in tied]
    if agents := sorted({run.manifest.variant_of.get(name, kind_of(name)) for name in partial}):
        why = (
            f"The usage of {listing(agents)} is a lower bound, because calls that bypass the proxy "
            "are not seen. If there are none, say so"
        )
        criteria = replace(criteria, vouched=(*criteria.vouched, *agents))
    elif decision.ranking:
        return None
    else:
        why = "If you know which arm is simpler, list the arms from simple to complex"
        criteria = replace(criteria, order=",".join(arm.name for arm in arms))
    flags = criteria.flags(unless_as_in=run.manifest.criteria)
    return NextStep(why, shlex.join(["bench", "report", str(run.path), *flags]))


def with_caution(verdict: Verdict, arms: Mapping[str, ArmReport]) -> Verdict:
    """Return the verdict with the share of wholly right answers in front, if that share is low."""
    rates = {name: arm.success_rate for name, arm in arms.items() if arm.success_rate is not None}
    if len(arms) < 2 or len(rates) < len(arms):
        return verdict
    if verdict.status == "withheld" and any(arm.unscored for arm in arms.values()):
        return verdict
    unfit = all(rates[name] < UNFIT and (arm.accuracy or 0) < SELDOM for name, arm in arms.items())
    name = max(rates, key=rates.__getitem__) if unfit else verdict.leaning
    if name is None or rates[name] >= SELDOM:
        return verdict
    share = f"{percent(rates[name])} of {count(arms[name].cases, 'case')}"
    if not unfit:
        only = "only " * (rates[name] > 0)
        is_best = rates[name] == max(rates.values())
        who = "Even the best arm" if is_best else subject(name)
        return replace(verdict, caution=f"{who} is wholly right in {only}{share}.")
    none = "Neither arm" if len(arms) == 2 else "No arm"
    caution = f"{none} is fit to use: the best is wholly right in {share}."
    return replace(verdict, caution=caution, no_arm_is_fit=True)


def verdicts_by_tag(
    cases: Sequence[str], arms: Sequence[ArmEvidence], criteria: Criteria, method: Method
) -> dict[str, TagVerdict]:
    """Return a verdict for each of the commonest tags, since an agent may pay on only some cases.

    A case has a tag if any of its trials does.
    """
    if len(arms) < 2:
        return {}
    index = {case: place for place, case in enumerate(cases)}
    places: dict[str, set[int]] = defaultdict(set)
    for case, tags in {(t.case, t.tags) for arm in arms for t in arm.records if t.tags}:
        for tag in tags:
            places[tag].add(index[case])
    verdicts = {}
    for tag in sorted(places, key=lambda tag: (-len(places[tag]), tag))[:MAX_TAGS]:
        tagged = np.zeros(len(cases), dtype=bool)
        tagged[list(places[tag])] = True
        units = Units.numbered(arms[0].units.of_case[tagged])
        decision = decide([arm.on(tagged, units) for arm in arms], criteria, method)
        verdicts[tag] = TagVerdict(
            cases=len(places[tag]),
            choice=decision.choice,
            status=decision.status,
            leaning=decision.leaning,
        )
    return verdicts
