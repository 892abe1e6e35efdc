"""`bench distil`: the workflow inside an audited agent, as a task to read, edit and run."""

import shlex
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from agent_or_not.audit import task_folder
from agent_or_not.audit.step_words import shortcuts_in_words, steps_in_words
from agent_or_not.audit.text import finding
from agent_or_not.cli import options
from agent_or_not.cli.output import show, show_json
from agent_or_not.cli.progress import ReadingProgress
from agent_or_not.core.text import count
from agent_or_not.pipelines.workflow.outline import OutlineLine
from agent_or_not.pipelines.workflow.shortcuts import read_shortcuts
from agent_or_not.pipelines.workflow.steps import read_steps
from agent_or_not.report.terminal import WIDTH, paragraph


def distil(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="The run that `bench audit` stored.")],
    out: Annotated[Path, options.flag("--out", "FOLDER", "A new folder for the task.")],
    reads: Annotated[
        str, options.flag("--reads", "TOOL,TOOL", "The tools in the traces that only read.")
    ] = "",
    as_json: options.Json = False,
) -> None:
    """Write an audited agent's workflow and shortcuts as a task, with cases. Also: distill.

    Example: bench distil audited --out workflow
    """
    made = task_folder.distil(run, out, reads=reads, progress=ReadingProgress())
    if as_json:
        show_json(asdict(made))
        return
    wrote = (
        f"Wrote {made.task}, with {count(made.cases, 'held-out case')}. Its tools' results are "
        "replayed from the traces, and a comment at its top says how to connect real tools. "
    )
    if "--model" not in shlex.split(made.command):
        wrote += "Add your agent's model as --model PROVIDER:NAME. Otherwise the default is used. "
    wrote += "For a verdict:"
    shortcuts = ((each.after, each.steps) for each in read_shortcuts(made.shortcuts))
    blocks = [
        _listed(
            "These are the workflow's steps, after which a model writes the answer. “Hand over” "
            "means that the workflow stops, and passes the request to the agent.",
            steps_in_words(read_steps(made.workflow), made.writes, redact=False),
        ),
        _listed(
            "If you would rather keep the agent, you can give it shortcuts. A shortcut is code "
            "that makes the look-up which the agent would ask for next, and so saves a model call. "
            "The audit found these steps for shortcuts:",
            shortcuts_in_words(shortcuts, redact=False),
        ),
        paragraph(finding(made.finding, made.held_out, made.other_splits)),
        "\n".join(paragraph(f"Note: {note}", "  ") for note in made.notes),
        f"{paragraph(wrote)}\n  {made.command}",
    ]
    show("\n\n".join(filter(None, blocks)))


def _listed(heading: str, lines: Iterable[OutlineLine]) -> str:
    """Return the lines under a heading, indented by their depth, or nothing if there are none."""
    rows = []
    for line in lines:
        indent = "  " * (line.depth + 1)
        rows.append(indent + paragraph(line.text, f"{indent}    ", WIDTH - len(indent)))
    return "\n".join([paragraph(heading), *rows]) if rows else ""
