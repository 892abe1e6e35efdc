"""`bench distil`: the workflow inside an audited agent, as a task to read, edit and run."""

import shlex
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from agent_or_not.audit import task_folder
from agent_or_not.audit.step_words import shortcuts_in_words, steps_in_words
from agent_or_not.audit.summary import FINDINGS, replay_results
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
    show("\n\n".join(filter(None, _blocks(made))))


def _blocks(made: task_folder.Distilled) -> Iterator[str]:
    yield paragraph(
        f"Wrote the task {made.task}. Its {count(made.cases, 'case')} come from traces that the "
        "workflow was not learned from. Its tools return the results that those traces recorded, "
        "and a comment at the top of the file says how to connect real tools."
    )
    yield _listed(
        "The workflow takes these steps, and then a model writes the answer. To “hand over” is to "
        "stop, and pass the request to the agent.",
        steps_in_words(read_steps(made.workflow), made.writes, redact=False),
    )
    tested = replay_results(made.held_out, has_writes=bool(made.writes))
    yield paragraph(" ".join([FINDINGS[made.finding], *tested]))
    shortcuts = ((each.after, each.steps) for each in read_shortcuts(made.shortcuts))
    yield _listed(
        "The task also has shortcuts, in case you keep the agent. A shortcut saves a model call, "
        "because code makes a look-up before the agent has to ask for it:",
        shortcuts_in_words(shortcuts, redact=False),
    )
    yield "\n".join(paragraph(f"Note: {note}", "  ") for note in made.notes)
    step = "Next step: Run the task, to get a verdict."
    if "--model" not in shlex.split(made.command):
        step += " For a fair comparison, add your agent's model as --model PROVIDER:NAME."
    yield f"{paragraph(step, '  ')}\n  {made.command}"


def _listed(heading: str, lines: Iterable[OutlineLine]) -> str:
    """Return the lines under a heading, indented by their depth, or nothing if there are none."""
    rows = []
    for line in lines:
        indent = "  " * (line.depth + 1)
        rows.append(indent + paragraph(line.text, f"{indent}    ", WIDTH - len(indent)))
    return "\n".join([paragraph(heading), *rows]) if rows else ""
