"""The report as Markdown. Users' and models' text stays text."""

import re
from collections.abc import Iterable
from dataclasses import replace

from tabulate import tabulate

from agent_or_not.benchmarks.settings.arm_names import short_names
from agent_or_not.core.text import one_line, printable
from agent_or_not.pipelines.workflow.outline import format_outline
from agent_or_not.report import prose
from agent_or_not.report.arm_tables import all_figures
from agent_or_not.report.model import NextStep, Report
from agent_or_not.report.summary import Summary, summarise
from agent_or_not.report.table import Table

# An underscore inside a word is not markup. GitHub links bare addresses, mentions and #numbers.
_INLINE = re.compile(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LIST_MARKER = re.compile(r"^(\d*)([-+.)])(?= |-|$)")


def render_markdown(report: Report) -> str:
    """Return the summary, and then every figure, finding and note."""
    summary, figures = summarise(report), Table.stacked(all_figures(report, by=["field", "tag"]))
    reasons = prose.with_short_names(report, report.verdict.explanation)
    notes = (f"Note: {warning.message}" for warning in report.warnings)
    return document(
        f"# {escape(summary.subject)}",
        *five_parts(summary, summary.next_step),
        "## Details",
        bullets(summary.definitions),
        escape(" ".join(reasons)),
        markdown_table(replace(figures, headers=("", *short_names(report.arms).values()))),
        bullets([*prose.findings(report), *notes]),
        *_workflow(report),
        escape(prose.method(report)),
        *(["Made with:", code_block(report.command)] if report.command else []),
    )


def five_parts(summary: Summary, step: NextStep) -> list[str]:
    """Return the blocks of the summary, which end with this step."""
    warnings = [("Warning", " ".join(summary.warnings))] if summary.warnings else []
    points = [*summary.points, *warnings, ("Next step", step.sentence)]
    return [
        f"**{escape(summary.headline)}**",
        "\n".join(f"- **{label}:** {escape(text)}" for label, text in points),
        code_block(step.command) if step.command else "",
    ]


def _workflow(report: Report) -> list[str]:
    if report.workflow is None:
        return []
    drawing = code_block("\n".join(format_outline(report.workflow.outline)), "text")
    return [f"**Workflow.** {escape(prose.workflow(report))}", drawing]


def escape(text: str) -> str:
    """Return text on one line that Markdown shows as it is."""
    return _LIST_MARKER.sub(r"\1\\\2", _escape_inline(text))


def _escape_inline(text: str) -> str:
    """Escape text that cannot start a block, as in a table's cell."""
    return _INLINE.sub(r"\\\g<0>", one_line(text, 10_000))


def bullets(sentences: Iterable[str]) -> str:
    return "\n".join(f"- {escape(sentence)}" for sentence in sentences)


def code_block(text: str, language: str = "sh") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{printable(text)}\n{fence}"


def document(*blocks: str) -> str:
    """Join the blocks that are not empty into a document."""
    return "\n\n".join(filter(None, blocks)) + "\n"


def markdown_table(table: Table) -> str:
    rows = []
    for row in table.rows:
        cells = [_escape_inline(" ".join(cell.lines)) for cell in row.cells]
        rows.append([f"**{cells[0]}**"] if row.is_heading else cells)
    headers = [escape(header) for header in table.headers]
    return tabulate(rows, headers, "pipe", disable_numparse=True, colalign=table.alignment)
