"""Find out which settings a model needs, by running the arms themselves.

They run on one tiny case, and on one case of the user's task if there is one.
"""

import json
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import partial

from pydantic import BaseModel, Field

from agent_or_not.benchmarks.running.executor import open_local_executor
from agent_or_not.benchmarks.running.plan import Plan
from agent_or_not.benchmarks.trial.attempt import TrialContext, attempt
from agent_or_not.benchmarks.trial.job import Job
from agent_or_not.bounded_agent.agent import agent
from agent_or_not.core.budget import Budget
from agent_or_not.core.errors import SetupError
from agent_or_not.core.events import LOOKUPS, ModelCall, RequestOptions
from agent_or_not.core.harness import ArmFunction, Harness
from agent_or_not.core.messages import SUBMIT, Message, Reply, Request
from agent_or_not.core.model import Model
from agent_or_not.core.outcome import UNSCORED, Halt, Outcome
from agent_or_not.core.problem import Problem
from agent_or_not.core.text import one_line
from agent_or_not.core.tools import Permission, as_tools
from agent_or_not.models.endpoint import Endpoint
from agent_or_not.models.registry import open_models
from agent_or_not.pipelines.pipeline import pipeline

_BUDGET = Budget(max_turns=2, timeout_s=240)
"""With two turns, an agent's second turn is the one that forces it to answer."""
_UNWORKABLE = (*UNSCORED, "truncated", "context_overflow", "timeout", "crash")
"""These endings of a trial show a setting at fault. A wrong or rejected answer does not."""
_ALTERNATIVES = (
    *(("structured_output", mode) for mode in ("json_schema", "tool", "json", "prompt")),
    ("tool_choice", "auto"),
    ("tools", "prompted"),
)


class City(BaseModel):
    city: str = Field(max_length=40)


def weather(city: str) -> str:
    """Today's weather in a city."""
    return "Sunny."


_PLAIN_PROBLEM = Problem(instructions="Name the city.", input="The capital of France.", schema=City)
_TOOL_PROBLEM = replace(
    _PLAIN_PROBLEM,
    input="Use the tool to get the weather in Paris.",
    tools=as_tools([weather]),
    # An early answer is sent back, so that the last turn follows a tool result in any case.
    verify=lambda answer, context: [] if context.results else ["Get the weather first."],
)


@dataclass(frozen=True)
class CheckResult:
    """Whether one ability of a model works, such as tool calls."""

    name: str
    works: bool
    """Whether it works with the settings as they are."""
    detail: str
    settings: dict[str, str] = field(default_factory=dict)
    """Settings that were tried and would make it work."""


_Check = Callable[[Model], Awaitable[str | None]]
"""Returns what went wrong, if anything did."""


class _ReplyCut(Exception):
    """The output cap cut a reply off. Trying other settings would only pay for that again."""


async def check_model(
    endpoint: Endpoint, plan: Plan | None = None
) -> tuple[list[CheckResult], tuple[str, ...]]:
    """Return the result of each check, and how the arms' requests differ for this model.

    With a `plan`, each of its arms also sends its own schemas and tools, for the first case.
    Raise `SetupError` if the model gives no reply at all.
    """
    settings = endpoint.settings
    alternatives = () if endpoint.embedded else _ALTERNATIVES
    changes = [{key: value} for key, value in alternatives if getattr(settings, key) != value]
    checks: list[tuple[str, _Check, set[str], str]] = [
        ("structured output", _single_call, {"structured_output"}, "structured_output"),
        ("tool calls", _agent_turns, {"tool_choice", "tools"}, "tools"),
    ]
    async with AsyncExitStack() as stack:
        if plan is None:
            (model,) = await stack.enter_async_context(open_models([endpoint]))
        else:
            context = (await stack.enter_async_context(open_local_executor(plan, None))).context
            model, keys = context.models[endpoint.name], {key for key, _ in _ALTERNATIVES}
            checks += [(*each, keys, "") for each in _task_checks(plan, context, endpoint.name)]
        results = [await _usage(model)]
        remedies: dict[str, str] = {}
        for name, check, keys, shown in checks:
            try:
                problem = await _problem(check, model)
            except _ReplyCut as cut:
                results.append(CheckResult(name, False, str(cut)))
                continue
            if problem is None:
                setting = f"{shown} = {json.dumps(getattr(settings, shown))}" if shown else ""
                results.append(CheckResult(name, True, setting or "Its requests were answered."))
                continue
            # A remedy must hold together with those before it, which may already be enough.
            untried = (each for each in changes if each.keys() <= keys - remedies.keys())
            tries = [remedies] * bool(remedies) + [remedies | change for change in untried]
            remedy = await _first_working(check, endpoint, tries)
            results.append(CheckResult(name, False, problem, remedy))
            remedies |= remedy
    return results, model.info.differences


async def _usage(model: Model) -> CheckResult:
    async def greet(harness: Harness) -> Outcome:
        reply = await harness.meter.ask(Request((Message("user", "Say OK."),)))
        return harness.halt(reply) if isinstance(reply, Halt) else harness.cancel()

    outcome, replies = await _run(greet, _PLAIN_PROBLEM, model)
    if not replies:
        raise SetupError(f"{model.info.name} gave no reply. {outcome.detail}")
    if not (usage := replies[0].usage).complete:
        return CheckResult("usage", False, "No token counts came back, so totals will be unknown.")
    reasoning = ", with reasoning" if replies[0].reasoned else ""
    counts = f"{usage.input_tokens} tokens in, {usage.output_tokens} out{reasoning}"
    return CheckResult("usage", True, counts)


async def _single_call(model: Model) -> str | None:
    outcome, replies = await _run(pipeline, _PLAIN_PROBLEM, model)
    if outcome.stop == "answered":
        return None
    _raise_if_cut(outcome)
    if not replies:
        return outcome.detail
    return f"The reply does not follow the schema: {one_line(replies[0].message.text, 60)!r}"


async def _agent_turns(model: Model) -> str | None:
    outcome, replies = await _run(agent, _TOOL_PROBLEM, model)
    _raise_if_cut(outcome)
    if not replies:
        return outcome.detail
    said = replies[0].message
    if not any(c.name in ("weather", SUBMIT) and _names_a_city(c.arguments) for c in said.calls):
        return f"The reply holds no usable call: {one_line(said.text, 60)!r}"
    return None if replies[1:] else f"A forced last turn gets no reply. {outcome.detail}"


def _task_checks(plan: Plan, context: TrialContext, model: str) -> list[tuple[str, _Check]]:
    """Return a check for each arm that runs in this process on the model. No tool may write."""
    tools = context.task.problem("").tools
    denied: dict[str, Permission] = {t.name: "deny" for t in tools if t.risk not in LOOKUPS}
    task = replace(context.task, permissions={**context.task.permissions, **denied})
    return [
        (
            f"arm {each.arm.name}",
            partial(_task_arm, replace(context, task=task), Job(plan.cases[0], each.name, 0)),
        )
        for each in plan.arms_on_models
        if each.model == model and not (each.arm.is_recorded or each.arm.user_code.external)
    ]


async def _task_arm(context: TrialContext, job: Job, model: Model) -> str | None:
    """Run an arm on a case for two turns, and again for one if it then met no last turn.

    A workflow keeps its budget, since each of its steps has a schema of its own.
    """
    is_workflow = context.arms_on_models[job.arm].arm.follows_workflow
    for turns in (context.budget.max_turns,) if is_workflow else (2, 1):
        budget = replace(context.budget, max_turns=turns)
        shortened = replace(context, models={model.info.name: model}, budget=budget)
        trial, log = await attempt(shortened, job)
        assert trial.outcome is not None
        _raise_if_cut(trial.outcome)
        if trial.outcome.stop in _UNWORKABLE:
            return f"Case {job.case.id} ended in {trial.outcome.stop}. {trial.outcome.detail}"
        offers = [e.event for e in log.entries if isinstance(e.event, RequestOptions)]
        if not any(each.tools for each in offers) or any(each.force_tool for each in offers):
            break
    return None


def _raise_if_cut(outcome: Outcome) -> None:
    if outcome.stop == "reply_cut":
        raise _ReplyCut(outcome.detail)


async def _run(arm: ArmFunction, problem: Problem, model: Model) -> tuple[Outcome, list[Reply]]:
    harness = Harness(problem, model, _BUDGET)
    outcome = await harness.run(arm)
    events = (entry.event for entry in harness.log.entries)
    return outcome, [each.reply for each in events if isinstance(each, ModelCall) and each.reply]


async def _first_working(
    check: _Check, endpoint: Endpoint, changes: Sequence[dict[str, str]]
) -> dict[str, str]:
    """Return the first change of settings with which the check passes, or an empty one."""
    for change in changes:
        settings = endpoint.settings.model_copy(update=change)
        info = replace(endpoint.info, prompted_tools=settings.tools == "prompted")
        async with open_models([replace(endpoint, info=info, settings=settings)]) as (model,):
            with suppress(_ReplyCut):
                if await _problem(check, model) is None:
                    return change
    return {}


async def _problem(check: _Check, model: Model) -> str | None:
    try:
        return await check(model)
    except SetupError as failure:
        return str(failure)


def _names_a_city(text: str) -> bool:
    try:
        return isinstance(json.loads(text)["city"], str)
    except (ValueError, LookupError, TypeError, RecursionError):
        return False
