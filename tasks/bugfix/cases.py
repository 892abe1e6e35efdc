"""Turning the stored projects into cases, and their checks into unittest modules."""

from pathlib import Path
from textwrap import indent

import yaml

from agent_or_not.core.messages import Json
from agent_or_not.core.task import Case
from agent_or_not.tasks.bugfix.testing import TEST_FILE


def build_cases() -> list[Case]:
    projects = yaml.safe_load(Path(__file__).with_name("projects.yaml").read_text("utf-8"))
    return [_case(f"project-{number:02}", each) for number, each in enumerate(projects, 1)]


def as_unittest(script: str, *, hidden: bool) -> str:
    """Visible checks use `assertEqual` for its message, hidden ones `assert`: it has no patch."""
    lines = script.splitlines()
    imports = [line for line in lines if line.startswith("from ")]
    body = "\n".join(_statement(line, hidden) for line in lines if line not in imports)
    head = [
        "import unittest",
        *imports,
        "",
        "class Test(unittest.TestCase):",
        "    def test(self):",
    ]
    return "\n".join([*head, indent(body, " " * 8), ""])


def _statement(line: str, hidden: bool) -> str:
    call, _, value = line.partition(" -> ")
    if not value:
        return line
    if value.startswith("raises "):
        return f"with self.assertRaises({value.removeprefix('raises ')}):\n    {call}"
    return f"assert {call} == {value}" if hidden else f"self.assertEqual({call}, {value})"


def _case(case_id: str, project: Json) -> Case:
    names = ", ".join([*sorted(project["files"]), TEST_FILE])
    return Case(
        id=case_id,
        input=f"This project {project['about']}. Its test fails.\nFiles: {names}",
        expected={"hidden_test": as_unittest(project["visible"] + project["hidden"], hidden=True)},
        tags=tuple(project["tags"]),
        data={"sources": project["files"], "test": as_unittest(project["visible"], hidden=False)},
        approvals={"write": True, "exec": True},
        evidence=(project["evidence"],),
    )
