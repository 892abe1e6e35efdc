"""The trial table: one row for each trial, safe to open in a spreadsheet."""

import csv
import io

from agent_or_not.benchmarks.report.model import Report
from agent_or_not.core.text import printable
from agent_or_not.core.trial import Trial

COLUMNS = (
    "case",
    "arm",
    "repeat",
    "score",
    "model_calls",
    "input_tokens",
    "output_tokens",
    "cost_usd",
    "latency_s",
    "failure",
)
# Without these two, an import would take a lower bound for a total, or an early stop for a plan.
MARKS = ("usage_complete", "sequential")
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠", "\t", "\r", "\n", " ", "'")


def render_csv(report: Report) -> str:
    """The rows are in the arms' order, which an import takes as the order of complexity."""
    marks = {
        "usage_complete": not all(trial.usage_complete for trial in report.trials),
        "sequential": report.anytime_valid,
    }
    text = io.StringIO()
    writer = csv.DictWriter(
        text,
        [*COLUMNS, *(mark for mark in MARKS if marks[mark])],
        extrasaction="ignore",
        lineterminator="\n",
    )
    writer.writeheader()
    rank = {arm: position for position, arm in enumerate(report.arms)}
    for trial in sorted(
        report.trials, key=lambda t: (rank.get(t.arm, len(rank)), t.case, t.repeat)
    ):
        writer.writerow(_cells(trial) | {"sequential": "true"})
    return text.getvalue()


def guard(text: str) -> str:
    """A leading apostrophe makes a spreadsheet show a formula as text."""
    text = printable(text)
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and text[1:].startswith(_FORMULA_STARTS) else text


def _cells(trial: Trial) -> dict[str, object]:
    return {
        "case": guard(trial.case),
        "arm": guard(trial.arm),
        "repeat": trial.repeat,
        "score": trial.score,
        "model_calls": trial.model_calls,
        "input_tokens": trial.usage.input_tokens,
        "output_tokens": trial.usage.output_tokens,
        "cost_usd": trial.cost_usd,
        "latency_s": trial.latency_s,
        "failure": trial.failure,
        "usage_complete": str(trial.usage_complete).lower(),
    }
