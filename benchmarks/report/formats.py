"""The formats of a report, by name."""

import json
from collections.abc import Callable
from dataclasses import asdict, replace

from agent_or_not.benchmarks.report.adr import render_adr
from agent_or_not.benchmarks.report.markdown import render_markdown
from agent_or_not.benchmarks.report.model import Report
from agent_or_not.benchmarks.report.terminal import render_table
from agent_or_not.benchmarks.report.trial_table import render_csv
from agent_or_not.core.errors import InputError
from agent_or_not.core.text import one_line, suggest


def render_json(report: Report) -> str:
    figures = asdict(replace(report, trials=()))
    del figures["trials"]
    return json.dumps(figures, indent=2, allow_nan=False) + "\n"


FORMATS: dict[str, Callable[[Report], str]] = {
    "table": render_table,
    "md": render_markdown,
    "json": render_json,
    "csv": render_csv,
    "adr": render_adr,
}


def render(report: Report, format: str) -> str:
    """The whole text, with its last line ended."""
    if format not in FORMATS:
        raise InputError(f"There is no format {one_line(format)!r}. {suggest(format, FORMATS)}")
    return FORMATS[format](report)
