"""The summary of a run, which the terminal, the page and the decision record all open with.

It says five things, in this order: what to use, how often that is right, what it costs, how sure
the verdict is, and what to do next. All of it is plain text, which each format escapes.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from agent_or_not.benchmarks.arms.registry import find_arm
from agent_or_not.benchmarks.settings.arm_names import (
    kind_of,
    model_of,
    short_model,
    short_names,
    subject,
    the,
)
from agent_or_not.benchmarks.store.traces import ARM
from agent_or_not.core import formatting as units
from agent_or_not.core.text import count
from agent_or_not.report import prose
from agent_or_not.report.arm_figures import has_partial_credit
from agent_or_not.report.caveats import caveats
from agent_or_not.report.incumbent import keep_or_switch
from agent_or_not.report.model import ArmReport, NextStep, Report
from agent_or_not.report.run_cost import user_model_sentence

_LONGEST_ASIDE = 40
"""A longer description of an arm would crowd the headline, so only the glossary gives it."""
_STATUS = {
    "decided": "The verdict is decided, with 95% confidence.",
    "undecided": "The verdict is still open.",
    "withheld": "There is no verdict.",
}


@dataclass(frozen=True, kw_only=True)
class Summary:
    """What a reader who sees nothing else needs to know of a run. Its texts use short names."""

    subject: str
    """The task, the model and the size of the run. It explains the word "arm"."""
    headline: str
    """What to use, in words. If that arm is seldom wholly right, it says so first."""
    accuracy: str
    cost: str
    """Money or tokens, and time."""
    certainty: str
    warnings: tuple[str, ...]
    """What could undermine the verdict. Show these with `certainty`."""
    next_step: NextStep
    arm: str
    """The full name of the arm that the figures are of: the one to use, or else the likeliest."""
    rival: str | None
    """The full name of the arm that it is set against."""
    glossary: dict[str, str]
    """What each kind of arm in the run is, where that is known."""

    @property
    def points(self) -> tuple[tuple[str, str], ...]:
        """The label and text of each part that stands between the headline and the warnings."""
        return ("Accuracy", self.accuracy), ("Cost", self.cost), ("How sure", self.certainty)

    @property
    def definitions(self) -> tuple[str, ...]:
        return tuple(f"{kind}: {what}." for kind, what in self.glossary.items())


class _Named(NamedTuple):
    name: str
    figures: ArmReport


def summarise(report: Report) -> Summary:
    """Return the summary of a report. That of a redacted report is redacted too."""
    verdict, short, today = report.verdict, short_names(report.arms), report.incumbent
    arm, rival = verdict.nearest or next(iter(report.arms)), verdict.rival
    if today and today.arm != arm:
        arm, rival = (arm, today.arm) if today.action == "switch" else (today.arm, arm)
    pair = [_Named(short[name], report.arms[name]) for name in (arm, rival) if name]
    certainty = (_STATUS[verdict.status], *verdict.main_reasons)
    step, user = report.next_step, report.paid.user if report.paid else None
    of_user = [user_model_sentence(user)] if user else []
    assert step is not None
    return Summary(
        subject=_subject(report),
        headline=" ".join(prose.with_short_names(report, _headline(report))),
        accuracy=" ".join(_accuracy(report, pair, _rival_in_words(report, arm, rival))),
        cost=" ".join([*_cost(report, pair), _time(pair), *of_user]),
        certainty=" ".join(prose.with_short_names(report, certainty)),
        warnings=prose.with_short_names(report, caveats(report)),
        next_step=replace(step, why=prose.with_short_names(report, [step.why])[0]),
        arm=arm,
        rival=rival,
        glossary=_glossary(report),
    )


def _glossary(report: Report) -> dict[str, str]:
    glossary = {kind_of(k): what for k, what in prose.described_arms(report).items() if what}
    for name in report.workflow.arms if report.workflow else ():
        handed, record = name in report.arms and report.arms[name].escalation, find_arm(name)
        if record and handed and handed.escalated:
            glossary[kind_of(name)] = f"{record.description}, unless the agent takes over"
    return glossary


def _subject(report: Report) -> str:
    models = {model_of(name) for name in report.arms} - {""}
    on = report.model and (
        count(len(models), "model") if len(models) > 1 else f"the model {short_model(report.model)}"
    )
    arms = "1 arm (way" if len(report.arms) == 1 else f"{len(report.arms)} arms (ways"
    cases = count(report.cases, "imported case" if report.is_imported else "case")
    return f"Task {report.task}: {arms} to do it) on {cases}{f', with {on}' if on else ''}"


def _headline(report: Report) -> Iterator[str]:
    verdict = report.verdict
    if verdict.caution:
        yield verdict.caution
    if report.incumbent:
        yield keep_or_switch(report, report.incumbent)
    elif verdict.obstacle == "constraints":
        yield "No arm meets your limits."
    elif verdict.status == "withheld":
        yield "This run cannot say what to use."
    elif verdict.no_arm_is_fit:
        yield f"If you must choose among them, choose {_in_words(report)}."
    elif verdict.status != "decided" and verdict.to_label:
        yield "It is too early to choose: some answers need a label first."
    elif verdict.choice is None:
        yield f"It is too early to choose, but so far {_in_words(report)} looks best."
    elif verdict.caution:
        for_now = " for now" * (verdict.status != "decided")
        yield f"Of these arms, use {_in_words(report)}{for_now}."
    elif verdict.status != "decided":
        yield f"Use {_in_words(report)} for now."
        if ARM in report.arms and verdict.choice != ARM:
            yield "But if the traced agent is in use, keep it until the verdict is decided."
    elif (what := _what_it_is(report, verdict.choice)) and _beat_an_agent(report, verdict.choice):
        yield f"{what.capitalize()} is enough: use {verdict.choice}."
    else:
        yield f"Use {_in_words(report)}."


def _what_it_is(report: Report, name: str) -> str | None:
    """Return our words for an arm. Another harness's `pipeline`, or the user's, may be anything."""
    is_theirs = report.is_imported or report.arms[name].description
    record = None if is_theirs or not prose.described_arms(report)[name] else find_arm(name)
    return record.in_words if record else None


def _is_agent(name: str) -> bool:
    return bool((record := find_arm(name)) and record.flow.model_picks_tools)


def _beat_an_agent(report: Report, name: str) -> bool:
    """Whether a simpler arm was chosen over an agent for its results, and not by a limit alone."""
    agents = [arm for each, arm in report.arms.items() if _is_agent(each)]
    is_barred = any(limit.status == "violated" for arm in agents for limit in arm.constraints)
    by_results = report.criteria.goal == "cheapest" or not is_barred
    return bool(agents) and by_results and not _is_agent(name)


def _in_words(report: Report) -> str:
    """Name the arm that the verdict leans to, as in "one model call (pipeline)"."""
    name = report.verdict.leaning or ""
    if not (words := _what_it_is(report, name)):
        what = report.arms[name].description if report.is_imported else None
        return f"{the(name)} ({what})" if what and len(what) <= _LONGEST_ASIDE else the(name)
    return words if words.endswith(name) else f"{words} ({name})"


def _rival_in_words(report: Report, arm: str, rival: str | None) -> str:
    """Return what the rival is, in brackets, unless its name or the headline has said that."""
    if rival is None or kind_of(rival) == kind_of(arm) or _is_agent(rival):
        return ""
    words = _what_it_is(report, rival)
    return f" ({words})" if words and not words.endswith(rival) else ""


def _accuracy(report: Report, pair: list[_Named], rival_is: str) -> Iterator[str]:
    (name, arm), *rivals = pair
    if arm.accuracy is None or arm.accuracy_ci is None:
        why = "the cases have no labels" if arm.unlabelled else "it has no scored case"
        if arm.labelled_outside_sample:
            why = "only cases where the arms differ have labels"
        yield f"How often {the(name)} is right is not known, because {why}."
        if arm.unlabelled and rivals:
            yield "Arms that agree on an answer may still be wrong."
        return
    rivals = [each for each in rivals if each.figures.accuracy is not None]
    interval = f"95% interval: {units.span(arm.accuracy_ci, units.percent)}"
    cases = "the cases" if arm.cases == report.cases else f"its {count(arm.cases, 'scored case')}"

    def of_rival(share: float | None, rival: _Named, what: str = "") -> str:
        same = rival.figures.cases == arm.cases
        fewer = "" if same else f" on {count(rival.figures.cases, 'case')}"
        return f", against {units.percent(share or 0)} for {the(rival.name)}{what}{fewer}"

    right = f"right in {units.percent(arm.success_rate or 0)} of {cases}"
    if any(has_partial_credit(each.figures) for each in pair):
        scores = "".join(of_rival(each.figures.accuracy, each, rival_is) for each in rivals)
        wholly = "".join(of_rival(each.figures.success_rate, each) for each in rivals)
        yield f"{subject(name)} scores {units.percent(arm.accuracy)} ({interval}){scores}."
        yield "The verdict uses these scores, which give partial credit."
        yield f"{subject(name)} is wholly {right}{wholly}."
    else:
        wholly = "".join(of_rival(each.figures.success_rate, each, rival_is) for each in rivals)
        yield f"{subject(name)} is {right} ({interval}){wholly}."


def _cost(report: Report, pair: list[_Named]) -> Iterator[str]:
    (name, arm), *rivals = pair
    volume = report.criteria.volume

    def money(own: ArmReport, unit: str = "") -> str | None:
        if (usd := own.cost_per_case_usd) is None:
            return None
        month = f" ({units.usd(usd * volume)} a month)" if volume else ""
        return f"{'' if own.cost_complete else 'at least '}{units.usd(usd)}{unit}{month}"

    def tokens(own: ArmReport, unit: str = "") -> str | None:
        if own.tokens_per_case is None:
            return None
        return f"{'' if own.usage_complete else 'at least '}{own.tokens_per_case:,.0f}{unit}"

    if arm.cost_per_case_usd is not None and any(own.cost_per_case_usd for _, own in pair):
        against = (
            f", against {money(own) or 'an unknown sum'} for {the(who)}" for who, own in rivals
        )
        yield f"{subject(name)} costs {money(arm, ' a case')}{''.join(against)}."
    elif used := tokens(arm, " tokens a case"):
        against = (f", against {tokens(own)} for {the(who)}" for who, own in rivals if tokens(own))
        yield f"{subject(name)} uses {used}{''.join(against)}."
        if arm.cost_per_case_usd is None:
            yield "The model's price is not known."
    else:
        yield f"The cost of {the(name)} is not known."
        known = ((who, tokens(own, " tokens a case")) for who, own in rivals)
        yield from (f"{subject(who)} uses {amount}." for who, amount in known if amount)
    is_uncounted = any(not (tokens(own) or money(own)) for _, own in pair)
    if rivals and is_uncounted and all(own.calls_per_case for _, own in pair):
        ours, theirs = (units.amount(own.calls_per_case or 0) for _, own in pair)
        calls = f"{ours} model call{'s' * (ours != '1')}"
        yield f"{subject(name)} makes {calls} a case, against {theirs} for {the(rivals[0].name)}."


def _time(pair: list[_Named]) -> str:
    (name, arm), *rivals = pair
    if arm.latency_p95_s is None:
        return f"The time of {the(name)} was not measured."
    others = "".join(
        f", against {own.spell_latency(own.latency_p95_s)} for {the(who)}"
        for who, own in rivals
        if own.latency_p95_s is not None
    )
    what = "replies" if arm.conversation_turns else "cases"
    within = units.seconds(arm.latency_p95_s)
    return f"{subject(name)} finishes 95% of {what} within about {within} (P95){others}."
