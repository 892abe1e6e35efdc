"""`bench init`: write a task file to start from."""

import os
import shlex
import subprocess
from pathlib import Path
from typing import Annotated

import typer

from agent_or_not.cli.options import flag
from agent_or_not.cli.output import show
from agent_or_not.loading.task_file.scaffold import write_task


def init(
    name: Annotated[str, typer.Argument(help="The task's name. NAME.yaml is written.")],
    cases: Annotated[
        Path | None,
        typer.Option("--from", metavar="CASES", help="A case file, or a folder of documents."),
    ] = None,
    fields: Annotated[
        list[str] | None,
        flag(
            "--fields",
            "LIST",
            "The answer's fields, if the cases have no labels, as in vendor,total:number,due:date.",
        ),
    ] = None,
) -> None:
    """Write a task that needs no code, with sample cases or for your own.

    Example: bench init invoices --from cases.xlsx
    """
    task, *others = write_task(name, cases, fields or ())
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    lines = [
        f"Wrote {' and '.join(map(str, [task, *others]))}:\n",
        task.read_text(encoding="utf-8"),
        "Say in `instructions` what the job is, and look over the fields. Then:",
        f"  {join(['bench', 'check', str(task)])}",
        f"  {join(['bench', 'run', str(task)])}",
    ]
    if fields:
        lines[-1] += " --all-cases"
        lines.append(
            "You have no labels yet. After the run, you will judge the answers that differ."
        )
    show("\n".join(lines))
