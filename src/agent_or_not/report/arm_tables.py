"""The tables of a report that have a column for each arm. A table's first header is its title."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, TypeAlias, TypeVar

from agent_or_not.benchmarks.statistics.paired import TIE
from agent_or_not.benchmarks.verdict.wording import LIMITS
from agent_or_not.core import formatting as units
from agent_or_not.core.text import count
from agent_or_not.report.arm_figures import has_partial_credit, worst_columns
from agent_or_not.report.model import ArmReport, OpenInterval, Report, Slice
from agent_or_not.report.table import UNKNOWN, Cell, Row, Table, figure

T = TypeVar("T")
Breakdown: TypeAlias = Literal["field", "tag"]
"""What an arm's accuracy can be split by."""

MAX_SLICES = 20
_DELIVERY = {
    "Right but rejected": "right_rejected",
    "Wrong and caught": "wrong_caught",
    "Wrong and accepted": "wrong_accepted",
}


@dataclass(frozen=True)
class _Measure:
    """A row before it is filled in: its label, and how to read its cell from an arm."""

    label: str | Cell
    read: Callable[[ArmReport], str | Cell]
    is_detail: bool = False


_SUCCESS_RATE = _Measure("Wholly right", lambda arm: figure(arm.success_rate, units.percent))
_TOKENS_PER_CASE = _Measure("Tokens per case", lambda arm: tokens_cell(arm, arm.tokens_per_case))
_COST_PER_CASE = _Measure("Cost per case", lambda arm: cost_cell(arm, arm.cost_per_case_usd))
_P95 = _Measure("P95", lambda arm: figure(arm.latency_p95_s, arm.spell_latency))


def all_figures(
    report: Report, *, by: Iterable[Breakdown], with_failures: bool = True
) -> list[Table]:
    """Return the tables that have a row to show, with accuracy split by each of `by`."""
    arms = list(report.arms.values())
    failures = (
        _table(report, "Failures", map(_failure, _names(arm.failures for arm in arms))),
        resilience(report, "Resilience"),
    )
    tables = (
        _table(report, "Quality", _quality(arms)),
        *(accuracy_by(report, each, f"Accuracy by {each} (a hint only)") for each in by),
        _table(report, "Cells", _cells()),
        _table(report, "Worst columns: precision / recall", _worst_columns(arms)),
        _table(report, "Spending", _spending(arms)),
        _table(report, "Skills: trials / tokens a trial", _skills(arms)),
        _table(report, "Latency", _latency()),
        *(failures if with_failures else ()),
        _table(report, "Steps taken", _trajectories(arms)),
        _table(report, "Constraints", _constraints(arms)),
        _table(report, f"At {report.criteria.volume or 0:,} cases a month", _monthly()),
    )
    return [table for table in tables if table.rows]


def scorecard(report: Report, *, silent_errors: bool) -> Table:
    """Return the few figures that stand beside accuracy at the top of a page."""
    arms = report.arms.values()
    silent = _Measure("Silent errors", partial(_delivered, "wrong_accepted"))
    measures = (
        *[_SUCCESS_RATE] * any(map(has_partial_credit, arms)),
        *[silent] * silent_errors,
        _TOKENS_PER_CASE,
        *[_COST_PER_CASE] * any(arm.cost_per_case_usd for arm in arms),
        replace(_P95, label="Time, P95"),
    )
    return _table(report, "", measures)


def accuracy_by(
    report: Report, by: Breakdown, title: str, most: int = MAX_SLICES, min_cases: int = 0
) -> Table:
    """Return accuracy on the `most` fields or tags that have the most cases, largest first."""

    def slices(arm: ArmReport) -> dict[str, Slice]:
        return arm.fields if by == "field" else arm.tags

    def cell(name: str, arm: ArmReport) -> Cell:
        return _accuracy(slices(arm).get(name))

    every = [slices(arm) for arm in report.arms.values()]
    sizes = {name: max(own[name].cases for own in every if name in own) for name in _names(every)}
    sizes = {name: size for name, size in sizes.items() if size >= min_cases}
    measures = []
    for name in sorted(sizes, key=lambda name: -sizes[name])[:most]:
        note = f"({count(sizes[name], 'case')})" if sizes[name] < report.cases else ""
        measures.append(_Measure(Cell(name, note), partial(cell, name)))
    if len(sizes) > most:
        measures.append(_Measure(f"{len(sizes) - most:,} more", lambda _: "in the JSON"))
    return _table(report, title, measures)


def resilience(report: Report, title: str) -> Table:
    """Return setbacks, recoveries, overshot limits, and accuracy with and without a fault."""
    return _table(report, title, _resilience(list(report.arms.values())))


def actions(report: Report) -> Table:
    """Return each arm's actions against those of the baseline arm, which has no column."""
    arms = list(report.actions.values())
    rows = [["Trials alike", *(f"{own.alike} of {own.trials}" for own in arms)]]
    for mark in ("same", "missing", "extra"):
        by_arm = [getattr(own, mark) for own in arms]
        for tool in _names(by_arm):
            rows.append([f"{mark.capitalize()}: {tool}", *(_whole(n.get(tool, 0)) for n in by_arm)])
    return Table.of([f"Against {arms[0].baseline}", *report.actions], rows, numeric=True)


def _table(report: Report, title: str, measures: Iterable[_Measure]) -> Table:
    """A measure that is unknown for every arm gets no row."""
    rows = (
        Row.of(each.label, *map(each.read, report.arms.values()), is_detail=each.is_detail)
        for each in measures
    )
    known = (row for row in rows if any(cell.text != UNKNOWN for cell in row.cells[1:]))
    return Table((title, *report.arms), tuple(known), numeric=True)


def _whole(number: float | None) -> str:
    return figure(number, "{:,.0f}".format)


def _counted(number: int | None, out_of: int) -> Cell:
    return Cell(_whole(number), bar=None if number is None else number / (out_of or 1))


def _span(ends: OpenInterval | None, spell: units.Formatter) -> str:
    return UNKNOWN if ends is None or ends == (None, None) else units.span(ends, spell)


def tokens_cell(arm: ArmReport, number: float | None) -> str:
    return figure(number, lambda value: ("" if arm.usage_complete else ">=") + _whole(value))


def cost_cell(arm: ArmReport, usd: float | None) -> str:
    return figure(usd, lambda value: ("" if arm.cost_complete else ">=") + units.usd(value))


def _accuracy(part: Slice | None) -> Cell:
    return Cell(units.exact_percent(part.accuracy), bar=part.accuracy) if part else Cell(UNKNOWN)


def _delivered(share: str, arm: ArmReport) -> str:
    return figure(arm.delivery, lambda delivery: units.percent(getattr(delivery, share)))


def _names(groups: Iterable[Iterable[T]]) -> list[T]:
    """Return each name in the groups once, in the order in which they first occur."""
    return list(dict.fromkeys(name for group in groups for name in group))


def _quality(arms: list[ArmReport]) -> Iterator[_Measure]:
    def pass_k(k: int, arm: ArmReport) -> str:
        return figure(arm.pass_k.get(k), units.exact_percent)

    yield _Measure("Trials", lambda arm: _whole(arm.trials))
    if any(arm.unscored for arm in arms):
        yield _Measure("Unscored", lambda arm: _whole(arm.unscored))
    if any(arm.unlabelled for arm in arms):
        yield _Measure("Unlabelled", lambda arm: _whole(arm.unlabelled))
    if any(arm.labelled_outside_sample for arm in arms):
        yield _Measure(
            "Labelled where the arms differ", lambda a: _whole(a.labelled_outside_sample)
        )
    yield _Measure("Accuracy", lambda arm: figure(arm.accuracy, units.exact_percent))
    yield _Measure(
        "95% interval", lambda arm: _span(arm.accuracy_ci, units.exact_percent), is_detail=True
    )
    if any(map(has_partial_credit, arms)):
        yield _SUCCESS_RATE
    for label, share in _DELIVERY.items():
        if any(arm.delivery and getattr(arm.delivery, share) for arm in arms):
            yield _Measure(label, partial(_delivered, share))
    if any((arm.accuracy_before_checks or 0) > (arm.accuracy or 0) + TIE for arm in arms):
        yield _Measure(
            "Accuracy before checks",
            lambda arm: figure(arm.accuracy_before_checks, units.exact_percent),
        )
    ks = _names(arm.pass_k for arm in arms)
    for k in (k for k in ks[1:] if k <= 5 or k == ks[-1]):
        yield _Measure(f"pass^{k}", partial(pass_k, k))


def _cells() -> Iterator[_Measure]:
    yield _Measure(
        "Precision", lambda a: figure(a.cells.precision if a.cells else None, units.exact_percent)
    )
    yield _Measure(
        "Recall", lambda arm: figure(arm.cells.recall if arm.cells else None, units.exact_percent)
    )


def _worst_columns(arms: list[ArmReport]) -> Iterator[_Measure]:
    def cell(name: str, arm: ArmReport) -> str:
        if (own := arm.columns.get(name)) is None:
            return UNKNOWN
        return " / ".join(figure(x, units.exact_percent) for x in (own.precision, own.recall))

    for name in worst_columns(arm.columns for arm in arms):
        yield _Measure(name, partial(cell, name))


def _spending(arms: list[ArmReport]) -> Iterator[_Measure]:
    yield _Measure("Model calls", lambda arm: _whole(arm.model_calls))
    if any(arm.reasoning_calls for arm in arms):
        yield _Measure("with reasoning", lambda a: _whole(a.reasoning_calls), is_detail=True)
    if any(arm.tool_calls for arm in arms):
        yield _Measure("Tool calls", lambda arm: _whole(arm.tool_calls))
    yield _Measure("Input tokens", lambda arm: tokens_cell(arm, arm.input_tokens))
    if any(arm.cached_tokens for arm in arms):
        yield _Measure("of which cached", lambda a: tokens_cell(a, a.cached_tokens), is_detail=True)
    yield _Measure("Output tokens", lambda arm: tokens_cell(arm, arm.output_tokens))
    if any(arm.reasoning_tokens for arm in arms):
        yield _Measure(
            "of which reasoning", lambda a: tokens_cell(a, a.reasoning_tokens), is_detail=True
        )
    yield _TOKENS_PER_CASE
    yield _Measure(
        "of which input", lambda a: tokens_cell(a, a.input_tokens_per_case), is_detail=True
    )
    yield _Measure("Cost", lambda arm: cost_cell(arm, arm.cost_usd))
    yield _COST_PER_CASE
    yield _Measure("Cost per success", lambda arm: cost_cell(arm, arm.cost_per_success_usd))
    yield _Measure("Judge's tokens, apart", lambda arm: _whole(arm.judge_tokens))
    yield _Measure("Judge's cost, apart", lambda arm: figure(arm.judge_cost_usd, units.usd))


def _skills(arms: list[ArmReport]) -> Iterator[_Measure]:
    def cell(name: str, arm: ArmReport) -> str:
        use = arm.skills.get(name)
        return f"{use.trials:,} / ~{use.tokens_per_trial:,.0f}" if use else "0 / 0"

    for name in sorted(_names(arm.skills for arm in arms)):
        yield _Measure(name, partial(cell, name))


def _latency() -> Iterator[_Measure]:
    yield _Measure("P50", lambda arm: figure(arm.latency_p50_s, arm.spell_latency))
    yield _P95
    yield _Measure(
        "95% interval", lambda a: _span(a.latency_p95_ci_s, units.seconds), is_detail=True
    )
    yield _Measure("First token, P50", lambda arm: figure(arm.first_token_p50_s, units.seconds))


def _failure(kind: str) -> _Measure:
    def cell(arm: ArmReport) -> Cell:
        checked = arm.trials_checked_for(kind)
        note = f"of {checked:,}" if checked < arm.trials else ""
        return Cell(_whole(arm.failures.get(kind, 0)), note)

    return _Measure(kind, cell)


def _counts(
    arms: list[ArmReport], read: Callable[[ArmReport], dict[str, int]], verb: str
) -> Iterator[_Measure]:
    def cell(name: str, arm: ArmReport) -> str:
        return _whole(read(arm).get(name, 0))

    for name in _names(map(read, arms)):
        yield _Measure(f"{verb} {name}", partial(cell, name))


def _resilience(arms: list[ArmReport]) -> Iterator[_Measure]:
    def with_trials(part: Slice | None) -> Cell:
        return replace(_accuracy(part), note=f"({count(part.trials, 'trial')})" if part else "")

    most = max((arm.setbacks or 0 for arm in arms), default=0)
    if most:
        yield _Measure("Setbacks", lambda arm: _counted(arm.setbacks, most))
        yield _Measure("Recoveries", lambda arm: _counted(arm.recoveries, most))
    if any(arm.successful_recoveries for arm in arms):
        yield _Measure(
            "that ended in success",
            lambda a: _counted(a.successful_recoveries, most),
            is_detail=True,
        )
    if any(arm.retries for arm in arms):
        yield _Measure("Transport retries", lambda arm: _whole(arm.retries))
    yield from _counts(arms, lambda arm: arm.overshoots, "Overshot")
    yield _Measure("Accuracy with a fault", lambda arm: with_trials(arm.with_fault))
    yield _Measure("Accuracy without one", lambda arm: with_trials(arm.without_fault))


def _trajectories(arms: list[ArmReport]) -> Iterator[_Measure]:
    yield _Measure("Escalated", lambda arm: figure(arm.escalation, lambda e: units.percent(e.rate)))
    yield _Measure(
        "Wrong, not escalated",
        lambda arm: figure(arm.escalation, lambda e: _whole(e.wrong_not_escalated)),
    )
    yield _Measure(
        "Distinct tool paths", lambda arm: figure(arm.paths, lambda p: _whole(p.distinct))
    )
    yield _Measure(
        "Took the commonest path",
        lambda arm: figure(arm.paths, lambda p: units.percent(p.commonest_share)),
    )
    if any(arm.paths and arm.paths.no_tool_share for arm in arms):
        yield _Measure(
            "Used no tool", lambda arm: figure(arm.paths, lambda p: units.percent(p.no_tool_share))
        )
    yield from _counts(arms, lambda arm: arm.flags, "Flagged")


def _constraints(arms: list[ArmReport]) -> Iterator[_Measure]:
    def cell(index: int, arm: ArmReport) -> str:
        return arm.constraints[index].status

    for index, limit in enumerate(arms[0].constraints if arms else ()):
        measure, side, spell = LIMITS[limit.name]
        label = f"{measure.partition(' ')[2]} {side} {spell(limit.limit)}"
        yield _Measure(label, partial(cell, index))


def _monthly() -> Iterator[_Measure]:
    yield _Measure("Model bill", lambda a: figure(a.monthly, lambda m: cost_cell(a, m.model_usd)))
    yield _Measure(
        "Cases not wholly right", lambda a: figure(a.monthly, lambda m: _whole(m.errors))
    )
    yield _Measure(
        "Cost of errors", lambda a: figure(a.monthly.errors_usd if a.monthly else None, units.usd)
    )
    yield _Measure("Total", lambda arm: figure(arm.monthly, lambda m: cost_cell(arm, m.total_usd)))
