"""`bench report`: show a stored run, or decide it again under new criteria."""

from pathlib import Path
from typing import Annotated

import typer

from agent_or_not.cli import options
from agent_or_not.cli.output import show, tell
from agent_or_not.core.errors import InputError

Format = Annotated[
    str | None,
    options.flag(
        "--format", "FORMAT", "table, md, json, csv or adr. Default: by FILE's ending, else table."
    ),
]


def report(
    run: options.Run,
    format: Format = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write it to a file.")
    ] = None,
    as_json: options.Json = False,
    margin: options.Margin = None,
    min_accuracy: options.MinAccuracy = None,
    max_p95: options.MaxP95 = None,
    max_cost_per_case: options.MaxCostPerCase = None,
    volume: options.Volume = None,
    error_cost: options.ErrorCost = None,
) -> None:
    """Show a run's comparison and verdict, or decide again under new settings. No model call."""
    from agent_or_not.benchmarks.report.build import build_report
    from agent_or_not.benchmarks.report.formats import FORMATS, render
    from agent_or_not.benchmarks.store import StoredRun

    if as_json and format not in (None, "json"):
        raise InputError(f"--json and --format {format} ask for different things. Give one.")
    ending = output.suffix.lower().removeprefix(".") if output else ""
    chosen = "json" if as_json else format or (ending if ending in FORMATS else "table")
    stored = StoredRun.open(run)
    if stored.manifest.origin == "chat":
        raise InputError(f"{run} is a chat, which has no scores. Read it with: bench trace {run} 1")
    criteria = stored.manifest.criteria.updated(
        margin=margin,
        min_accuracy=min_accuracy,
        max_p95_s=max_p95,
        max_cost_per_case_usd=max_cost_per_case,
        volume=volume,
        error_cost_usd=error_cost,
    )
    text = render(build_report(stored, criteria), chosen)
    if output is None:
        show(text.rstrip("\n"))
    else:
        _write(output, text, chosen)
        tell(f"Wrote {output}")


def _write(path: Path, text: str, format: str) -> None:
    from agent_or_not.benchmarks.store import EVENTS, MANIFEST, TRIALS

    target = path.resolve()
    if target.name.lower() in (MANIFEST, TRIALS, EVENTS) and target.with_name(MANIFEST).exists():
        raise InputError(f"{path} is part of a run. Choose another file for -o.")
    # Excel reads a CSV as UTF-8 only if it starts with a byte order mark.
    encoding = "utf-8-sig" if format == "csv" and not text.isascii() else "utf-8"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding=encoding, newline="\n")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another -o.") from error
