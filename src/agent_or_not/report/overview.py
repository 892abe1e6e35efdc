"""What stands below the summary: each arm's main figures, and its failures and recoveries."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

from agent_or_not.benchmarks.settings.arm_names import short_names, subject
from agent_or_not.benchmarks.verdict.constraints import Name
from agent_or_not.core import formatting as units
from agent_or_not.core.text import count
from agent_or_not.core.usage import add_known
from agent_or_not.report.arm_figures import has_partial_credit
from agent_or_not.report.arm_tables import cost_cell, tokens_cell
from agent_or_not.report.model import ArmReport, Report
from agent_or_not.report.summary import Summary
from agent_or_not.report.table import UNKNOWN, Table, figure

_BREAKS: dict[Name, str] = {
    "min_accuracy": "too weak",
    "max_p95_s": "too slow",
    "max_cost_per_case_usd": "too costly",
}
_MARKS = {">=": "a figure that may be higher", "<=": "a figure that may be lower"}
_SETBACK = (
    "A setback is a rejected answer or a tool call that went wrong. It counts as a recovery if "
    "the arm then overcomes it."
)
_OBSCURE_FAILURES = {
    "unverified": "the answer was rejected, for example for a value that is not in the input",
    "evidence_missed": "the model never saw the facts",
    "loop": "the model repeated itself",
    "invalid_output": "the reply did not have the form that was asked for",
    "truncated": "the reply was too long",
    "turn_limit": "the arm used all its model calls",
    "context_overflow": "the text was too long for the model",
    "denied": "an action was not permitted",
}


class FailureRow(NamedTuple):
    """How the trials of one arm, or of several together, went wrong."""

    who: str
    kinds: list[tuple[str, int]]
    """Each kind of failure with its number of trials, the commonest first."""
    setbacks: int | None
    recoveries: int
    lacks_labels: bool

    @property
    def recovered(self) -> str:
        if not self.setbacks:
            return UNKNOWN if self.setbacks is None else "none needed"
        return f"{self.recoveries:,} of {count(self.setbacks, 'setback')}"

    def listed(self, most: int) -> str:
        parts = [f"{number:,} {kind}" for kind, number in self.kinds[:most]]
        if rest := sum(number for _, number in self.kinds[most:]):
            parts.append(f"{rest:,} other")
        return ", ".join(parts) or ("not known without labels" if self.lacks_labels else "none")


def arms_to_show(report: Report, summary: Summary, most: int) -> list[str]:
    """Return the `most` arms that matter to the decision, from simple to complex."""
    verdict = report.verdict
    cheapest = verdict.cheapest if report.criteria.has_constraints else None

    def interest(name: str) -> tuple[bool, bool, bool, bool, float]:
        in_summary = name in (summary.arm, summary.rival)
        accuracy = report.arms[name].accuracy or 0.0
        is_open, on_frontier = name not in verdict.ruled_out, name in (report.frontier or ())
        return in_summary, name == cheapest, is_open, on_frontier, accuracy

    shown = sorted(report.arms, key=interest, reverse=True)[:most]
    return [name for name in report.arms if name in shown]


def overview(report: Report, names: Sequence[str]) -> Table:
    """Return a row for each of these arms. A column that would say nothing is left out."""
    arms, short = [report.arms[name] for name in names], short_names(report.arms)
    columns: dict[str, Callable[[ArmReport], str]] = {}
    if len({arm.cases for arm in arms}) > 1:
        columns["Cases"] = lambda arm: f"{arm.cases:,}"
    columns["Accuracy"] = lambda arm: figure(arm.accuracy, units.percent)
    if any(map(has_partial_credit, arms)):
        columns["Wholly right"] = lambda arm: figure(arm.success_rate, units.percent)
    columns["Tokens/case"] = lambda arm: tokens_cell(arm, arm.tokens_per_case)
    if any(arm.cost_per_case_usd for arm in arms):
        columns["Cost/case"] = lambda arm: cost_cell(arm, arm.cost_per_case_usd)
    columns["P95"] = lambda arm: figure(arm.latency_p95_s, arm.spell_latency)
    cells = {header: [*map(read, arms)] for header, read in columns.items()}
    if any(standings := [standing(report, name) for name in names]):
        unmarked = "not chosen" if report.verdict.status == "decided" else "not ruled out"
        cells["Verdict"] = [each or unmarked for each in standings]
    known = {header: own for header, own in cells.items() if set(own) - {UNKNOWN, ""}}
    rows = zip((short[name] for name in names), *known.values(), strict=True)
    return Table.of(("Arm", *known), rows, numeric=True)


def explain_marks(table: Table) -> list[str]:
    """Return a sentence for each sign that stands before a figure in the table."""
    marks = {cell.text[:2] for row in table.rows for cell in row.cells[1:]}
    return [f"{mark} marks {what}." for mark, what in _MARKS.items() if mark in marks]


def standing(report: Report, name: str) -> str:
    """Return what the verdict says of an arm in a word or two, or nothing."""
    verdict, today = report.verdict, report.incumbent
    if today and name == today.use:
        return "keep" if today.action == "keep" else "chosen"
    awaits_labels = verdict.status != "decided" and verdict.to_label
    if name == verdict.choice and not (today or awaits_labels):
        return "chosen" if verdict.status == "decided" else "use for now"
    for constraint in report.arms[name].constraints:
        if constraint.status == "violated":
            return _BREAKS[constraint.name]
    if name in verdict.ruled_out:
        return "costs more" if report.criteria.goal == "cheapest" else "ruled out"
    return ""


def failure_rows(report: Report, names: Sequence[str]) -> list[FailureRow]:
    """Return a row for each of these arms and one for the rest, or none if nothing is recorded."""
    if not any(arm.failures or arm.setbacks is not None for arm in report.arms.values()):
        return []
    short = short_names(report.arms)
    groups = {short[name]: [report.arms[name]] for name in names}
    if others := {short[name]: arm for name, arm in report.arms.items() if name not in names}:
        label = f"{len(others)} other arms" if len(others) > 1 else next(iter(others))
        groups[label] = [*others.values()]
    return [
        FailureRow(
            who,
            sum((Counter(arm.failures) for arm in arms), Counter[str]()).most_common(),
            reduce(add_known, (arm.setbacks for arm in arms)),
            sum(arm.recoveries or 0 for arm in arms),
            any(arm.unlabelled or arm.labelled_outside_sample for arm in arms),
        )
        for who, arms in groups.items()
    ]


def explain_failures(rows: Sequence[FailureRow], most: int) -> list[str]:
    """Return a sentence for each kind of failure in these rows that does not speak for itself."""
    listed = {kind for row in rows for kind, _ in row.kinds[:most]}
    return [f"{k} means that {what}." for k, what in _OBSCURE_FAILURES.items() if k in listed]


def unused_tools(report: Report, names: Sequence[str]) -> list[str]:
    """Return a sentence for each of these arms whose model picks its tools and picked none."""
    if report.workflow:  # Its steps call the tools, and the paths hold only the model's own calls.
        return []
    short, paths = short_names(report.arms), {name: report.arms[name].paths for name in names}
    idle = [name for name, own in paths.items() if own and own.no_tool_share == 1]
    return [f"{subject(short[name])} never called a tool." for name in idle]


def explain_setbacks(rows: Sequence[FailureRow]) -> list[str]:
    return [_SETBACK] * any(row.setbacks for row in rows)
