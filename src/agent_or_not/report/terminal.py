"""The report for a terminal: a summary that fits one screen, and the details."""

import shlex
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil

from agent_or_not.benchmarks.settings.arm_names import short_names
from agent_or_not.core.formatting import listing
from agent_or_not.core.text import count, one_line
from agent_or_not.pipelines.workflow.outline import format_outline
from agent_or_not.report import prose
from agent_or_not.report.arm_tables import all_figures
from agent_or_not.report.grid import grid_table, model_grid
from agent_or_not.report.model import NextStep, Report
from agent_or_not.report.overview import (
    FailureRow,
    arms_to_show,
    explain_failures,
    explain_marks,
    explain_setbacks,
    failure_rows,
    overview,
    unused_tools,
)
from agent_or_not.report.summary import Summary, summarise
from agent_or_not.report.table import Cell, Row, Table, text_table
from agent_or_not.report.terms import terms_in

WIDTH = 100
SCREEN_COLUMNS, SCREEN_LINES = 80, 35
_LABEL_WIDTH = 38
_MOST_ROWS, _MOST_FAILURE_KINDS = 12, 4


def render_summary(report: Report, lines: int = SCREEN_LINES) -> str:
    """Return the fullest form of the summary that fits in so many lines of the screen.

    The five parts and the warnings are never cut. Arms that matter less give way to them.
    """
    for text in _layouts(report, summarise(report)):
        if screen_lines(text) <= lines:
            break
    return text + "\n"


def render_details(report: Report) -> str:
    """Return the summary, and then every figure, finding and note."""
    summary = summarise(report)
    # By tag there are many rows of few cases. The page and the Markdown have those.
    figures = Table.stacked(all_figures(report, by=["field"]))
    reasons = prose.with_short_names(report, report.verdict.explanation)
    blocks = [
        _wrap(summary.subject),
        five_parts(summary),
        _wrap(f"All the reasons: {' '.join(reasons)}"),
        _wrap(" ".join(summary.definitions)),
        *_fitted(replace(figures, headers=("", *short_names(report.arms).values()))),
        "\n".join(_wrap(f"{label}: {meaning}") for label, meaning in terms_in([figures])),
        *_grid(report),
        _workflow(report),
        *map(_wrap, prose.findings(report)),
        _wrap(prose.method(report)),
        "\n".join(_note(note.message) for note in report.warnings),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def screen_lines(*texts: str) -> int:
    """Return how many lines the texts take, counting those that the terminal has to wrap."""
    lines = (line for text in texts for line in text.split("\n"))
    return sum(max(1, ceil(len(line) / SCREEN_COLUMNS)) for line in lines)


def advice_block(advice: NextStep | None) -> str:
    """Return the step. Its command stays on one line, so that it can be copied."""
    return "\n".join(filter(None, (paragraph(advice.sentence), advice.command))) if advice else ""


def paragraph(text: str, indent: str = "", width: int = WIDTH) -> str:
    """Wrap text at `width` columns. `indent` goes before each line after the first."""
    line = one_line(text, 10_000)
    return textwrap.fill(line, width, subsequent_indent=indent, break_on_hyphens=False)


def _wrap(text: str) -> str:
    return paragraph(text, "  ", SCREEN_COLUMNS)


def _note(message: str) -> str:
    """Wrap a note, but not the command that it may end with."""
    text, bench, command = message.partition(": bench ")
    return _wrap(f"Note: {text}") + (f":\n  bench {one_line(command, 10_000)}" if bench else "")


def five_parts(summary: Summary) -> str:
    """Return the sentences of the summary, without its tables."""
    step = summary.next_step
    parts = [
        summary.headline,
        *(f"{label}: {text}" for label, text in summary.points),
        *([f"Warning: {' '.join(summary.warnings)}"] if summary.warnings else []),
        f"Next step: {step.sentence}",
    ]
    return "\n".join([*map(_wrap, parts), *([f"  {step.command}"] if step.command else [])])


def _layouts(report: Report, summary: Summary) -> Iterator[str]:
    """Yield ever shorter forms of the summary."""
    most = min(len(report.arms), _MOST_ROWS)
    # An import's notes say whose trials these are, and how their file was read.
    wanted = len(_notes(report)) if report.is_imported else 0
    for notes in range(wanted, -1, -1):
        for spacing, failing in ((2, most), (2, 2), (1, most), (1, 2), (1, 0), (0, 0)):
            yield _layout(report, summary, most, failing=failing, notes=notes, spacing=spacing)
    for rows in range(most, 1, -1):
        yield _layout(report, summary, rows, failing=0, notes=0, spacing=0, is_tightest=True)


def _layout(
    report: Report,
    summary: Summary,
    rows: int,
    *,
    failing: int,
    notes: int,
    spacing: int,
    is_tightest: bool = False,
) -> str:
    """Return the summary with so many `rows` of arms, rows of arms' failures, and `notes`.

    A `spacing` of 2 has all the blank lines and rules, 1 has a few blank lines, and 0 has none.
    Without rows of failures, one sentence lists them. The tightest form lists only two kinds.
    """
    figures, roomy = overview(report, arms_to_show(report, summary, rows)), spacing == 2
    kinds = 2 if is_tightest else _MOST_FAILURE_KINDS
    idle = [] if is_tightest else unused_tools(report, arms_to_show(report, summary, 2))
    failed = failure_rows(report, arms_to_show(report, summary, failing))
    failures, kinds = _failures(failed, rule=roomy) if failing else (_pooled(failed, kinds), kinds)
    meanings = [*summary.definitions, *idle, *explain_marks(figures)]
    meanings += [*explain_setbacks(failed if failing else ()), *explain_failures(failed, kinds)]
    left_out = [count(len(report.arms) - rows, "other arm")] * (rows < len(report.arms))
    rest = listing([*left_out, *["notes"] * (notes < len(_notes(report))), "more"])
    end = [_wrap(" ".join(meanings)), *map(_note, _notes(report)[:notes])]
    if roomy:
        end.append(f"For {rest}: {shlex.join(['bench', 'report', report.run, '--details'])}")
        end.append(f"For a page: {shlex.join(['bench', 'view', report.run])}")
    else:
        end.append(_wrap(f"To see {rest}, use bench report --details or bench view on this run."))
    wide, narrow = "\n" * (1 + bool(spacing)), "\n" * (1 + roomy)
    top = narrow.join([_wrap(summary.subject), five_parts(summary)])
    bottom = narrow.join(filter(None, [failures, "\n".join(filter(None, end))]))
    return wide.join([top, _overview(figures, rule=roomy), bottom])


def _notes(report: Report) -> list[str]:
    return [warning.message for warning in report.warnings if warning.code == "note"]


def _overview(table: Table, *, rule: bool) -> str:
    """Render the table in the screen's width, without the columns that matter least if need be."""
    for header in ("", "Wholly right", "Verdict", "Cases"):
        table = table.with_columns([n for n, own in enumerate(table.headers) if own != header])
        if _fits(text := _compact(table, rule=rule)):
            break
    return text


def _failures(rows: Sequence[FailureRow], *, rule: bool) -> tuple[str, int]:
    """Return the table of failures, and how many kinds a row has room for."""
    if not rows:
        return "", 0
    for most in range(_MOST_FAILURE_KINDS, 0, -1):
        cells = ((row.who, row.recovered, row.listed(most)) for row in rows)
        table = Table.of(("Arm", "Recoveries", "Failures"), cells)
        if _fits(text := _compact(table, rule=rule)):
            break
    return text, most


def _pooled(rows: Sequence[FailureRow], kinds: int) -> str:
    """Return the one row of all the arms as a sentence."""
    said = (f"Failed trials in all arms: {row.listed(kinds)}. {_recoveries(row)}" for row in rows)
    return _wrap(" ".join(said))


def _recoveries(row: FailureRow) -> str:
    if not row.setbacks:
        return f"Recoveries: {row.recovered}."
    return f"Recoveries: the arms overcame {row.recovered}, such as rejected answers."


def _compact(table: Table, *, rule: bool) -> str:
    header, line, *rows = text_table(table).splitlines()
    return "\n".join([header, *[line] * rule, *rows])


def _fits(text: str) -> bool:
    return max(map(len, text.splitlines())) <= SCREEN_COLUMNS


def _grid(report: Report) -> list[str]:
    grid = model_grid(report)
    return [_wrap(grid.caption), *_fitted(grid_table(grid))] if grid else []


def _workflow(report: Report) -> str:
    if report.workflow is None:
        return ""
    heading = _wrap(f"Workflow: {prose.workflow(report)}")
    return "\n  ".join([heading, *format_outline(report.workflow.outline, SCREEN_COLUMNS - 2)])


def _fitted(table: Table) -> list[str]:
    """Put as many arms side by side as fit, and the rest in tables below."""
    table = replace(table, rows=tuple(map(_with_short_label, table.rows)))
    texts: list[str] = []
    start = 1
    for last in range(1, len(table.headers)):
        text = text_table(table.with_columns([0, *range(start, last + 1)]))
        # The rule under the header is as wide as the table, whatever the script of its text.
        if texts and max(map(len, text.splitlines())) <= WIDTH:
            texts[-1] = text
        else:
            start = last
            texts.append(text_table(table.with_columns([0, last])))
    return texts


def _with_short_label(row: Row) -> Row:
    label, *values = row.cells
    return replace(row, cells=(Cell(one_line(label.lines[0], _LABEL_WIDTH)), *values))
