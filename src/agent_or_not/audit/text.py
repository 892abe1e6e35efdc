"""An audit in words and tables: its summary on one screen, and the details."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from agent_or_not.audit.findings import Audit, redact_audit
from agent_or_not.audit.path_tree import path_rows
from agent_or_not.audit.summary import summarise, usd
from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.core import formatting as units
from agent_or_not.core.run_files import AUDIT
from agent_or_not.core.text import count, one_line
from agent_or_not.report import markdown
from agent_or_not.report.model import Report
from agent_or_not.report.redaction import Redaction
from agent_or_not.report.table import Table, text_table
from agent_or_not.report.terminal import SCREEN_COLUMNS, SCREEN_LINES, paragraph, screen_lines

_STEPS_SHOWN = 20
_SHOWN = 5
_BAR_CHARS = 20
_FIGURES: tuple[tuple[str, str, Callable[[float], str]], ...] = (
    ("Model calls", "model_calls", "{:,}".format),
    ("Input tokens", "input_tokens", "{:,}".format),
    ("Output tokens", "output_tokens", "{:,}".format),
    ("Cost", "cost_usd", units.usd),
    ("Model time", "model_time_s", units.seconds),
)


def render_audit(audit: Audit, run: StoredRun, *, details: bool = False) -> str:
    """Return the summary, with as many notes as fit on one screen, or else all the details."""
    summary, folder = summarise(audit, run), shlex.quote(str(run.path))
    blocks = [
        _wrap(summary.headline),
        *(_wrap(f"{heading}: {text}") for heading, text in summary.parts.items()),
        _wrap(f"Next step: {summary.next_step}") + f"\n  {summary.command}",
    ]
    every = [_wrap(f"Note: {note}") for note in notes(audit)]
    if details:
        return "\n\n".join(filter(None, [*blocks, *_details(audit), "\n".join(every)])) + "\n"

    def layout(gap: str, shown: int) -> str:
        rest = f" and {count(len(every) - shown, 'more note')}" if every[shown:] else ""
        more = f"For a page: bench view {folder}\nFor the tables{rest}: bench report {folder}"
        return gap.join([*blocks, "\n".join([*every[:shown], f"{more} --details"])])

    # Blank lines give way to the first note, and the other notes give way to blank lines.
    first = min(1, len(every))
    texts = [layout("\n\n", shown) for shown in range(len(every), first - 1, -1)]
    fitting = (text for text in (*texts, layout("\n", first)) if screen_lines(text) <= SCREEN_LINES)
    return next(fitting, layout("\n", 0)) + "\n"


def _wrap(text: str) -> str:
    return paragraph(text, "  ", SCREEN_COLUMNS)


def render_audit_report(
    report: Report, audit: Audit, format: str, *, redact: bool, details: bool
) -> str:
    """Return what `bench report` says of an audit: text for `table`, and otherwise Markdown."""
    run = StoredRun.open(Path(report.run))
    if redact:
        redaction = Redaction(run)
        report, audit = redaction.report(report), redact_audit(audit, redaction.pseudonym)
        run = redaction.run(report)
    if details or format != "table":
        audit = replace(audit, notes=(*audit.notes, *_own_accuracy(report)))
    return render_audit(audit, run, details=details) if format == "table" else _markdown(audit, run)


def _own_accuracy(report: Report) -> Iterator[str]:
    for arm in report.arms.values():
        if arm.accuracy is not None and arm.accuracy_ci:
            yield (
                f"The accuracy of the agent's own answers is {units.percent(arm.accuracy)} (95% "
                f"interval {units.span(arm.accuracy_ci, units.percent)}), on the "
                f"{count(arm.cases, 'case')} with a label or a score."
            )
    yield from (warning.message for warning in report.warnings)


def _markdown(audit: Audit, run: StoredRun) -> str:
    summary = summarise(audit, run)
    parts = summary.parts | {"Next step": summary.next_step}
    return markdown.document(
        f"# {markdown.escape(summary.headline)}",
        *(f"**{heading}.** {markdown.escape(text)}" for heading, text in parts.items()),
        markdown.code_block(summary.command),
        markdown.markdown_table(spending(audit)),
        markdown.bullets(notes(audit)),
    )


def _details(audit: Audit) -> Iterator[str]:
    yield text_table(intents(audit)) if len(audit.intents) > 1 else ""
    yield text_table(shortcuts(audit)) if audit.shortcuts else ""
    yield paragraph(paths_taken(audit))
    yield _path_diagram(audit) if audit.paths else ""
    yield "\n".join(paragraph(line, "  ") for line in repetition(audit))
    yield text_table(spending(audit))


def intents(audit: Audit) -> Table:
    rows = [
        (
            one_line(each.name),
            f"{each.traces:,}",
            f"{round((each.coverage or 0) * each.held_out):,} of {each.held_out:,}",
        )
        for each in audit.intents[:_STEPS_SHOWN]
    ]
    return Table.of(("Kind of request", "Traces", "Same calls in the test"), rows, numeric=True)


def shortcuts(audit: Audit) -> Table:
    """Return each shortcut with its net saving. A figure that is unknown has no column."""
    columns: dict[str, list[str]] = defaultdict(list)
    for each in audit.shortcuts:
        calls = ", ".join(one_line(tool) for tool in each.calls)
        columns["Shortcut"].append(f"{one_line(each.after)} → {calls}")
        columns["Model calls saved"].append(f"{each.model_calls_saved:,}")
        if each.usd_saved is not None:
            columns["Net saving"].append(usd(each.usd_saved))
        elif each.tokens_saved is not None:
            columns["Net tokens"].append(f"{each.tokens_saved:,}")
        columns["Look-ups wasted"].append(f"{each.unused_reads:,} of {each.reads:,}")
    return Table.of(tuple(columns), list(zip(*columns.values(), strict=True)), numeric=True)


def paths_taken(audit: Audit) -> str:
    if audit.tool_calls is None:
        return (
            f"{count(audit.traces, 'trace')} made an unknown number of tool calls: "
            f"{audit.traces_with_unknown_calls:,} of them show signs of calls that they do not "
            "record, and are in no path."
        )
    failed = f", of which {audit.failed_calls:,} failed," if audit.failed_calls else ""
    text = (
        f"{count(audit.traces, 'trace')} made {count(audit.tool_calls, 'tool call')}{failed} "
        f"on {count(len(audit.paths), 'path')}."
    )
    if len(audit.paths) > 1:
        share = units.percent(audit.paths[0].traces / audit.traces)
        text += f" {share} of the traces called the same tools in the same order."
    return text


def repetition(audit: Audit) -> Iterator[str]:
    for loop in audit.loops[:_SHOWN]:
        tools = ", ".join(one_line(tool) for tool in loop.tools)
        where = count(loop.traces, "trace")
        yield f"Loop: {tools}, up to {loop.most_rounds:,} times in a row, in {where}."
    for each in audit.repeated_calls[:_SHOWN]:
        yield (
            f"Repeated: {count(each.calls, 'call')} of {one_line(each.tool)} with the "
            f"arguments of an earlier one, in {count(each.traces, 'trace')}."
        )
    if more := len(audit.loops[_SHOWN:]) + len(audit.repeated_calls[_SHOWN:]):
        yield f"And {more:,} more, which {AUDIT} lists."


def spending(audit: Audit) -> Table:
    rows = []
    for label, name, format_value in _FIGURES:
        whole, part = getattr(audit.spent, name), getattr(audit.choosing, name)
        if whole is None or not audit.spent.model_calls:
            total = getattr(audit, name, None)
            rows.append((label, "not recorded" if total is None else format_value(total), "", ""))
        elif audit.tool_calls is None or (part is None and audit.choosing.model_calls):
            rows.append((label, format_value(whole), "not recorded", ""))
        else:
            share = units.percent((part or 0) / whole) if whole else ""
            rows.append((label, format_value(whole), format_value(part or 0), share))
    return Table.of(("Spent", "In all", "On choosing the next step", "Share"), rows, numeric=True)


def notes(audit: Audit) -> Iterator[str]:
    """Yield the notes. That traces were skipped comes first, so that it fits on the screen."""
    if audit.skipped > 1:
        yield f"{audit.skipped:,} traces were skipped. {AUDIT} in the run's folder lists them."
    skipped = [f"Skipped {each.where}: {each.reason}." for each in audit.skipped_traces[:_SHOWN]]
    yield from (*skipped[:1], *audit.notes, *skipped[1:])


def _path_diagram(audit: Audit) -> str:
    rows = [
        (
            row.lines + row.label,
            f"{row.traces:,}",
            "█" * round(_BAR_CHARS * row.traces / audit.traces),
        )
        for row in path_rows(audit.paths, _STEPS_SHOWN)
    ]
    return text_table(Table.of(("The agent's own paths", "Traces", ""), rows))
