"""A tiny task: look a number up and report it."""

from pydantic import BaseModel

from agent_or_not import Case, Context, Task, ToolError


class Total(BaseModel):
    total: int
    unit: str | None


RIGHT = {"total": 42, "unit": None}
CASE = Case("one", "What is stored under a?", RIGHT, data={"a": 42})


async def lookup(key: str, context: Context) -> int:
    """Look a key up."""
    if key not in context.state:
        raise ToolError(f"No key {key}.", code="not_found", next_step="Try another key.")
    return context.state[key]


async def positive(answer, context):
    return {} if answer.total > 0 else {"total": "must be above 0"}


def make_task(**changes):
    given = {"instructions": "Find the total.", "schema": Total, "cases": [CASE]}
    return Task(**given | {"tools": [lookup], "validate": positive} | changes)


TASK_FILE = '''
from pydantic import BaseModel
from agent_or_not import Case, Task

class Total(BaseModel):
    total: int

def lookup(key: str) -> str:
    """Look a key up."""
    return key.upper()

task = Task(
    instructions="Report the number.",
    schema=Total,
    tools=[lookup],
    cases=[Case(f"n{n}", f"The number is {n}.", {"total": n}) for n in range(COUNT)],
)
'''


def write_task(folder, count=6):
    path = folder / "numbers_task.py"
    path.write_text(TASK_FILE.replace("COUNT", str(count)))
    return path
