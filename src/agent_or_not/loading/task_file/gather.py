"""Make a task file's gather step, which is the text that the single call reads.

The key `gather` is short for workflow steps that only call tools. The workflow's checks and its
interpreter take them from there.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import starmap
from typing import Any

from agent_or_not.core import tokens
from agent_or_not.core.errors import SetupError
from agent_or_not.core.messages import Json
from agent_or_not.core.problem import Gather
from agent_or_not.core.shaping import cut
from agent_or_not.core.threads import invoke
from agent_or_not.core.tools import Context, Tool
from agent_or_not.loading.task_file.spec import FieldSpec, GatherCall, TaskFile
from agent_or_not.pipelines.workflow.checks import coerced_arguments
from agent_or_not.pipelines.workflow.execution import StepsResult, advance
from agent_or_not.pipelines.workflow.expressions import is_unquoted_template, literal
from agent_or_not.pipelines.workflow.interpreter import Interpreter
from agent_or_not.pipelines.workflow.requests import Observation, RequestFailed, ToolRequest
from agent_or_not.pipelines.workflow.steps import Steps, read_steps
from agent_or_not.tools import search_index
from agent_or_not.tools.documents import gather_passages

GATHER_KEYS: dict[str | int, str] = {"call": "tool", "with": "arguments"}
"""What `gather` calls the keys of a workflow step."""
_INPUT = "{input}"
_SETUP_ERRORS = ("unknown_tool", "bad_arguments", "denied")
"""Loading cannot find these for an MCP server's tools, which are known only once it runs."""


def as_workflow_steps(calls: Sequence[GatherCall]) -> list[Json]:
    """Return the workflow steps that the calls under `gather` stand for."""
    return [
        {"call": call.tool, "with": {key: _template(each) for key, each in call.arguments.items()}}
        for call in calls
    ]


def _template(value: Any) -> Any:
    """Under `gather`, only {input} is a placeholder, and any other brace stands for itself."""
    if isinstance(value, str):
        return _INPUT.join(map(literal, value.split(_INPUT)))
    if isinstance(value, list):
        return [_template(item) for item in value]
    if isinstance(value, dict) and not is_unquoted_template(value):
        return {key: _template(item) for key, item in value.items()}
    return literal(value)


def gather_step(spec: TaskFile, tools: Sequence[Tool]) -> Gather:
    """Return a step that gives the input or the best passages, and then the look-ups' results."""
    steps, by_name = read_steps(as_workflow_steps(spec.gather)), {t.name: t for t in tools}
    passages = (
        search_index.gather_from_index(spec.passages)
        if spec.documents
        else gather_passages([_query(name, field) for name, field in spec.fields.items()])
    )

    async def gather(context: Context) -> str:
        room = context.room_tokens
        spare = max(room // 2, room - tokens.estimate_text(context.input))
        found = "".join(
            cut(f"\n\nResult of {step.call}:\n{observation.text}", spare // len(steps))[0]
            for step, observation in zip(steps, await _run(steps, by_name, context), strict=True)
        )
        rest = replace(context, room_tokens=room - tokens.estimate_text(found))
        return f"{await invoke(passages, rest)}{found}"

    return gather


async def _run(steps: Steps, tools: Mapping[str, Tool], context: Context) -> list[Observation]:
    """Make the calls in the file's order. Each is a look-up, so a failure stops no later one."""
    execution = Interpreter(steps, {step.call for step in steps if step.call}).start(context.input)
    state = advance(execution, None)
    while not isinstance(state, StepsResult):
        calls = (request for request in state if isinstance(request, ToolRequest))
        state = advance(execution, [await _call(call, tools, context) for call in calls])
    return state.observations


async def _call(
    call: ToolRequest, tools: Mapping[str, Tool], context: Context
) -> str | RequestFailed:
    result = await context.call(
        call.tool, **coerced_arguments(tools.get(call.tool), call.arguments)
    )
    if result.error and result.error.code in _SETUP_ERRORS:
        raise SetupError(
            f"The gather step cannot call {call.tool}: {result.error.reason} The pipeline "
            "would work without its result. Correct `gather` or `allow` in the task file."
        )
    return RequestFailed(result.text, result.error.code) if result.error else result.text


def _query(name: str, field: FieldSpec) -> str:
    words = [name.replace("_", " "), field.description or "", *(field.choices or ())[:10]]
    return " ".join([*words, *starmap(_query, (field.fields or {}).items())])
