"""A small task with two ways to one fact, and a served model that works it sensibly.

The file is also a task file: tests hand its path to the command line.
"""

import re

from pydantic import BaseModel

from agent_or_not.core.task import Case, Task
from agent_or_not.core.tools import Context, tool


class Stock(BaseModel):
    units: int | None


async def count(item: str, context: Context) -> str:
    """Count an item.

    Args:
        item: the item's name
    """
    return f"{item} has units={context.state['units']}"


async def ledger(item: str, context: Context) -> str:
    """Read an item's count from the ledger."""
    return f"the ledger says units={context.state['units']}"


@tool(risk="write")
async def reorder(item: str, context: Context) -> str:
    """Order one more."""
    context.state["units"] += 1
    return "ordered"


@tool(risk="delete")
async def scrap(item: str) -> str:
    """Throw an item away."""
    return "scrapped"


async def gather(context):
    return (await context.call("count", item=context.input)).text


ITEMS = {"bolt": 41, "nut": 17, "gear": 58, "belt": 23, "pump": 96, "hose": 34}

task = Task(
    name="depot",
    instructions="Say how many units are in stock.",
    schema=Stock,
    cases=[Case(item, item, {"units": n}, data={"units": n}) for item, n in ITEMS.items()],
    tools=[count, ledger, reorder, scrap],
    gather=gather,
    permissions={"write": "allow", "delete": "deny"},
    snapshot=lambda state, results: state,
    score=lambda answer, expected, state: {"units": answer.get("units") == expected["units"]},
)


def next_move(texts, has_tools):
    """Call `count` up to twice, then answer with what was seen: `(tool or None, arguments)`."""
    found = re.search(r"units=(\d+)", " ".join(texts))
    if found or not has_tools or len(texts) > 3:
        return None, {"units": int(found[1]) if found else None}
    return "count", {"item": texts[1].split()[-1]}


def respond(body):
    """For `ChatServer`."""
    from tests.support.server import answer, call

    texts = [m["content"] for m in body["messages"] if m["role"] != "assistant"]
    name, arguments = next_move(texts, bool(body.get("tools")))
    return call(name, **arguments) if name else answer(body, arguments)


def sensible(request):
    """For `ScriptedModel`."""
    from tests.support.scripted import answering, calls

    texts = [message.text for message in request.messages if message.role != "assistant"]
    name, arguments = next_move(texts, bool(request.tools))
    return calls(name, **arguments) if name else answering(arguments)(request)
