"""Fix the bug behind a failing test in a small Python project. Runs model-written code."""

import re
from pathlib import PurePosixPath

from pydantic import BaseModel, Field

from agent_or_not.core.messages import Json
from agent_or_not.core.shaping import cut
from agent_or_not.core.task import Task
from agent_or_not.core.tokens import estimate_text
from agent_or_not.core.tools import Context
from agent_or_not.tasks.bugfix import tools
from agent_or_not.tasks.bugfix.cases import build_cases
from agent_or_not.tasks.bugfix.testing import FAILED, PASSED, TEST_FILE, run_test
from agent_or_not.tasks.kit.steps import fetch

INSTRUCTIONS = """\
A Python project has one bug, which makes its test fail. Fix it at its cause, so that the code \
does what its names and docstrings say: other tests will check that. The test cannot be changed.
A fix counts only once the test has passed after the last edit. \
If you cannot call tools, answer with one edit, and it is made and tested for you."""

_MAX_FAILURE_TOKENS = 300
_NOTE_TOKENS = 100


class Edit(BaseModel):
    path: str = Field(max_length=60)
    old: str = Field(max_length=600, description="exact text that stands once in the file")
    new: str = Field(max_length=600, description="what replaces it")


class Fix(BaseModel):
    cause: str = Field(max_length=240, description="the bug, in under 25 words")
    edit: Edit | None = Field(description="null if you have made your edits with the tools")


async def gather(context: Context) -> str:
    """Run the test, then read the files that the failure names and those that they name."""
    share = context.room_tokens // 4
    failure = await fetch(context, min(share, _MAX_FAILURE_TOKENS), "run_tests")
    text, ending = context.input, f"\n\nThe test run:\n{failure}"
    unread = [name for name in _file_names(context) if name != TEST_FILE]
    likely = [TEST_FILE, *_named(unread, failure)]
    for name in likely:  # It grows as the files lead to others.
        content = await fetch(context, share, "read_file", path=name)
        part = f"\n\n# {name}\n{content.rstrip()}"
        if estimate_text(text + part + ending) > context.room_tokens - _NOTE_TOKENS:
            return f"{text}\n\nThere was no room for {name} and the files after it.{ending}"
        text += part
        # A file that could not be read may have led to any of the others.
        leads = _named(unread, content) if "\n" in content else unread
        likely += [other for other in leads if other not in likely]
    return text + ending


def _file_names(context: Context) -> list[str]:
    return context.input.rpartition("Files: ")[2].split(", ")


def _named(names: list[str], text: str) -> list[str]:
    """The files that a text names or imports."""
    imported = re.findall(r"^\s*(?:from|import) (\w+)", text, re.M)
    return [name for name in names if name in text or PurePosixPath(name).stem in imported]


def validate(answer: Fix, context: Context) -> str | None:
    sources = [name for name in _file_names(context) if name != TEST_FILE]
    if answer.edit and PurePosixPath(answer.edit.path).as_posix() not in sources:
        return f"The edit's path must be one of: {', '.join(sources)}."
    if answer.edit and answer.edit.old == answer.edit.new:
        return "The edit changes nothing."
    return None


async def act(answer: Fix, context: Context) -> None:
    """An edit that fails the test is undone, so that the next starts from the files as shown."""
    if answer.edit is None:
        return
    edited = await context.call("edit_file", **answer.edit.model_dump())
    if edited.error and edited.error.code != "outcome_unknown":
        return
    if (await context.call("run_tests")).text.startswith(FAILED):
        await context.call("restore_file", path=answer.edit.path)


def verify(answer: Fix, context: Context) -> str | None:
    """An answer claims success, so the test must have passed on the files as they are now."""
    passed, news = False, "No edit has been made."
    for result in context.results:
        in_doubt = result.error is not None and result.error.code == "outcome_unknown"
        if result.tool == "run_tests":
            passed = result.text.startswith(PASSED) if result.ok else passed
            news = f"Its last run: {cut(result.text, _MAX_FAILURE_TOKENS)[0]}"
        elif result.risk == "write" and not (result.ok or in_doubt):
            news = f"{result.tool} failed: {result.text}"
        elif result.tool == "edit_file":
            passed, news = False, "It has not run since the last edit."
        elif result.tool == "restore_file":
            passed, news = False, f"{news}\nThe edits to {result.arguments['path']} were undone."
    return None if passed else f"The test has not passed. {news}"


async def score(answer: Json, expected: Json, sources: Json) -> float:
    """Whether the sources that the trial left behind pass the hidden test."""
    return float(await run_test(sources, expected["hidden_test"]) == PASSED)


def task() -> Task:
    return Task(
        name="bugfix",
        instructions=INSTRUCTIONS,
        schema=Fix,
        cases=build_cases(),
        tools=(tools.run_tests, tools.read_file, tools.search, tools.edit_file, tools.restore_file),
        gather=gather,
        validate=validate,
        act=act,
        verify=verify,
        score=score,
        setup=tools.setup,
        snapshot=tools.snapshot,
    )
