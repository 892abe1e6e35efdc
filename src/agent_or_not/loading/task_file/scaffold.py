"""Write a new task file, with sample cases or for the user's own."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from agent_or_not.core.errors import InputError
from agent_or_not.core.saving import save_new_files
from agent_or_not.loading.case_files.new_inputs import is_folder
from agent_or_not.loading.task_file.infer_fields import fitted_to_labels, infer_fields
from agent_or_not.loading.task_file.listed_fields import EXAMPLE, case_list, listed_fields

_SAMPLE_FIELDS: dict[str, dict[str, Any]] = {
    "vendor": {"type": "text"},
    "total": {"type": "number"},
    "status": {"choices": ["paid", "open"]},
    "due": {"type": "date", "optional": True, "description": "when payment is due"},
}
_SAMPLE_CASES = """\
id,input,vendor,total,status,due
1,"Invoice from Larch Tools. Total: $120.50. Please pay by 15 March 2025.",Larch Tools,120.50,open,2025-03-15
2,"Quill Print thanks you. Your bill of $86.00 is paid in full.",Quill Print,86.00,paid,
3,"Reminder from Tern Freight: $1,940.25 was due on 2025-01-31.",Tern Freight,1940.25,open,2025-01-31
4,"Receipt. Seller: Moss Catering. We received your payment of $412.80.",Moss Catering,412.80,paid,
"""  # noqa: E501
_HELP = """\
# A field is text, integer, number, date, boolean, list, or choices such as [paid, open].
# Its long form: {type: number, description: ..., optional: true, tolerance: 0.01, weight: 2}
# An answer scores 0 if a text, number or date in it is not in the input. To allow such a value and
# list it as `flagged`, set `grounded: flag`. For a calculated value, use `grounded: false`.
"""


def write_task(name: str, cases: Path | None, fields: Sequence[str] = ()) -> list[Path]:
    """Write NAME.yaml, and a case file unless `cases` names one. Returns the new files."""
    task = Path(name if name.lower().endswith((".yaml", ".yml")) else f"{name}.yaml")
    if task.name.startswith((".", "-")):
        raise InputError(f"{name!r} cannot name a task. Use a word such as invoices.")
    files = _files(task, cases, fields)
    try:
        if taken := next(filter(os.path.lexists, files), None):
            raise InputError(f"{taken} already exists. Choose another name, or move it away.")
        save_new_files({path: text.encode() for path, text in files.items()})
    except OSError as error:
        raise InputError(
            f"{task} cannot be written ({error.strerror}). Choose another name or folder."
        ) from error
    return list(files)


def _files(task: Path, cases: Path | None, listed: Sequence[str]) -> dict[Path, str]:
    own_cases = task.with_name(f"{task.stem}-cases.csv")
    if cases is None:
        if listed:
            raise InputError("--fields needs inputs. Add --from with a folder of documents.")
        return {task: _task_text(_SAMPLE_FIELDS, own_cases.name), own_cases: _SAMPLE_CASES}
    if is_folder(cases):
        if not listed:
            raise InputError(f"{cases} is a folder. Say what to read from each file: {EXAMPLE}")
        fields = listed_fields(listed)
        rows = case_list(cases, fields, partial(_relative, folder=task.parent))
        return {task: _task_text(fields, own_cases.name), own_cases: rows}
    if listed and not os.path.lexists(cases):
        raise InputError(f"{cases} does not exist. Give a folder of documents, or a case file.")
    fields = fitted_to_labels(cases, listed_fields(listed)) if listed else infer_fields(cases)
    return {task: _task_text(fields, _relative(cases, task.parent))}


def _relative(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
    except ValueError:  # On another drive.
        return path.resolve().as_posix()


def _task_text(fields: dict[str, dict[str, Any]], cases: str) -> str:
    instructions = "Read the input and fill in each field from it."
    if any(spec.get("optional") for spec in fields.values()):
        instructions += " Use null for a value that it does not give."
    lines = [f"  {_flow(name)}: {_flow(_shortest(spec))}\n" for name, spec in fields.items()]
    return (
        f"instructions: {instructions}\n\n{_HELP}fields:\n{''.join(lines)}\ncases: {_flow(cases)}\n"
    )


def _shortest(spec: dict[str, Any]) -> Any:
    return next(iter(spec.values())) if len(spec) == 1 else spec


def _flow(value: Any) -> str:
    """Return the value as YAML on one line, quoted where it must be."""
    text = yaml.safe_dump(
        [value], default_flow_style=True, allow_unicode=True, sort_keys=False, width=10**9
    )
    return text.strip()[1:-1]
