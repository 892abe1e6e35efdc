"""The tools for one trial's throwaway copy of a project."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from agent_or_not.bounded_agent.toolsets import files
from agent_or_not.bounded_agent.toolsets.search import search as search_files
from agent_or_not.core.events import ToolResult
from agent_or_not.core.messages import Json
from agent_or_not.core.tools import Context, ToolError, tool
from agent_or_not.tasks.bugfix.testing import TEST_FILE, run_test, throwaway


@dataclass(frozen=True, slots=True)
class Project:
    root: Path
    originals: Mapping[str, str]
    test: str

    def source_name(self, path: str) -> str:
        name = files.locate(self.root, path).relative_to(self.root).as_posix()
        if name not in self.originals:
            next_step = f"Choose from: {', '.join(self.originals)}."
            raise ToolError("Only source files can be changed.", next_step=next_step)
        return name

    def sources(self) -> dict[str, str]:
        """The source files as they are now. The test is not among them."""
        return {
            name: (self.root / name).read_text("utf-8", "replace")
            for name in self.originals
            if (self.root / name).is_file()
        }


@contextmanager
def setup(data: Json) -> Iterator[Project]:
    with throwaway({**data["sources"], TEST_FILE: data["test"]}) as root:
        yield Project(root, data["sources"], data["test"])


def snapshot(project: Project, results: Sequence[ToolResult]) -> dict[str, str]:
    return project.sources()


@tool
def read_file(path: str, context: Context) -> str:
    """Show a file."""
    return files.read_file(context.state.root, path)


@tool
async def search(pattern: str, context: Context) -> str:
    """Find the lines that match in all files."""
    return await search_files(context.state.root, pattern)


@tool(risk="exec", idempotent=True)
async def run_tests(context: Context) -> str:
    """Run the test and show any failure."""
    return await run_test(context.state.sources(), context.state.test)


@tool(risk="write")
def edit_file(path: str, old: str, new: str, context: Context) -> str:
    """Replace text that stands exactly once in a source file."""
    return files.edit_file(context.state.root, context.state.source_name(path), old, new)


@tool(risk="write", idempotent=True)
def restore_file(path: str, context: Context) -> str:
    """Undo all edits to a file."""
    name = context.state.source_name(path)
    files.write_file(context.state.root, name, context.state.originals[name])
    return f"Restored {name}."
