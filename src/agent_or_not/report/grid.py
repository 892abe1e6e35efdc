"""The grid of models by architectures, with each arm's accuracy and cost."""

from dataclasses import dataclass

from agent_or_not.benchmarks.settings.arm_names import kind_of, model_of, short_names
from agent_or_not.core import formatting as units
from agent_or_not.core.text import count
from agent_or_not.report.model import Report
from agent_or_not.report.table import UNKNOWN, Cell, Table, figure


@dataclass(frozen=True, kw_only=True)
class GridCell:
    """What the grid shows of one arm."""

    arm: str
    accuracy: str
    cost: str
    standing: str
    """What the verdict says of the arm, or nothing."""
    cases: str
    """Its number of cases, if it had fewer than the run."""


@dataclass(frozen=True)
class Grid:
    """A row for each model and a column for each architecture. None is an arm that was not run."""

    kinds: tuple[str, ...]
    rows: dict[str, tuple[GridCell | None, ...]]
    caption: str


def model_grid(report: Report) -> Grid | None:
    """Return the grid, or None if the run has only one model."""
    short = short_names(report.arms)
    arms = {(model_of(label), kind_of(label)): name for name, label in short.items()}
    models, kinds = (tuple(dict.fromkeys(key[side] for key in arms)) for side in (0, 1))
    if len([*filter(None, models)]) < 2:
        return None
    rows = {
        model or UNKNOWN: tuple(
            _cell(report, arms[model, kind]) if (model, kind) in arms else None for kind in kinds
        )
        for model in models
    }
    volume = report.criteria.volume
    cost = (
        f"the model bill at {count(volume, 'case')} a month."
        if volume
        else "the cost of a case. --volume gives the monthly bill."
    )
    return Grid(kinds, rows, f"Accuracy, and {cost}")


def _cell(report: Report, name: str) -> GridCell:
    arm, verdict = report.arms[name], report.verdict
    usd = arm.cost_per_case_usd and arm.cost_per_case_usd * (report.criteria.volume or 1)
    standings = {
        "chosen" if verdict.status == "decided" else "use for now": name == verdict.choice,
        "cheapest to pass": name == verdict.cheapest and report.criteria.has_constraints,
        "fails": any(constraint.status == "violated" for constraint in arm.constraints),
        "may pass": name in verdict.may_pass_too,
    }
    return GridCell(
        arm=name,
        accuracy=figure(arm.accuracy, units.percent),
        cost=figure(usd, lambda usd: ">=" * (not arm.cost_complete) + units.usd(usd)),
        standing=next((text for text, applies in standings.items() if applies), ""),
        cases=count(arm.cases, "case") if arm.cases < report.cases else "",
    )


def grid_table(grid: Grid) -> Table:
    """Return the grid as a table of plain text."""

    def plain(cell: GridCell | None) -> Cell:
        if cell is None:
            return Cell("")
        remark = ", ".join(filter(None, (cell.standing, cell.cases)))
        return Cell(f"{cell.accuracy}  {cell.cost}", more_lines=(remark,) if remark else ())

    rows = ([Cell(model), *map(plain, cells)] for model, cells in grid.rows.items())
    return Table.of(("Model", *grid.kinds), rows)
