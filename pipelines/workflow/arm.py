"""The `workflow` arm: the task's declared steps, then the pipeline's single call.

An `ask` step is skipped if it would take the last model call, which is kept for the answer. A
workflow that leaves work undone is not asked for an answer. It stops and lists it in `not_done`.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, TypeVar

from agent_or_not.bounded_agent.agent import run_agent
from agent_or_not.core.errors import SetupError
from agent_or_not.core.events import LOOKUPS, ToolResult, Transition
from agent_or_not.core.harness import Harness
from agent_or_not.core.messages import Reply, Request
from agent_or_not.core.outcome import Halt, HaltReason, Outcome
from agent_or_not.core.problem import Gather as TaskStep
from agent_or_not.core.shaping import as_text
from agent_or_not.core.text import count, one_line
from agent_or_not.core.threads import invoke
from agent_or_not.core.tokens import estimate_text
from agent_or_not.pipelines.pipeline import ask_and_check, conclude
from agent_or_not.pipelines.workflow.checks import call_mistakes, coerced_arguments
from agent_or_not.pipelines.workflow.execution import StepsResult, advance
from agent_or_not.pipelines.workflow.interpreter import OUT_OF_TIME, Interpreter
from agent_or_not.pipelines.workflow.limits import RemainingBudget
from agent_or_not.pipelines.workflow.prompts import ask_request, briefing, reply_value
from agent_or_not.pipelines.workflow.requests import (
    GatherRequest,
    ModelRequest,
    Observation,
    OversizedResult,
    RequestFailed,
    RouteRequest,
    StepRequest,
    ToolRequest,
    UncertainValue,
)
from agent_or_not.pipelines.workflow.routing import router_choices, router_request
from agent_or_not.pipelines.workflow.steps import every_step, read_steps
from agent_or_not.pipelines.workflow.undone import NOT_RUN, UndoneCall, describe_undone

MAX_AT_ONCE = 20
_MAX_LISTED_TO_AGENT = 50
"""How many of the calls that are left the agent is told of."""
T = TypeVar("T")
R = TypeVar("R")


async def follow_workflow(harness: Harness) -> Outcome:
    """Run the task's steps, and then ask for the answer or hand the case to the agent."""
    steps = read_steps(harness.problem.workflow)
    changing = {tool.name for tool in harness.problem.tools if tool.risk not in LOOKUPS}
    lookups = {step.call for step in every_step(steps) if step.call} - changing
    runner = _WorkflowRunner(harness)
    ended = await runner.follow(Interpreter(steps, lookups))
    if ended.halt == OUT_OF_TIME:
        return harness.halt(harness.out_of_time)
    if ended.halt:
        return harness.halt(ended.halt)
    if ended.handed_over:
        return await runner.hand_over(ended)
    text = harness.problem.with_marker(runner.brief(ended.observations))
    outcome = conclude(harness, await ask_and_check(harness, text, repairs=0))
    return replace(outcome, forced_by=runner.limit) if outcome.stop == "answered" else outcome


class _WorkflowRunner:
    """Fulfils a workflow's requests through the harness, in an order that a replay can repeat."""

    def __init__(self, harness: Harness) -> None:
        self._harness = harness
        self._tools = {tool.name: tool for tool in harness.problem.tools}
        self._case_from_task: str | None = None
        self._latest_call: ToolRequest | None = None
        self._cut_off = False
        self.limit: HaltReason | None = None
        """The limit for which a step was left out."""

    async def follow(self, interpreter: Interpreter) -> StepsResult:
        """Run the steps to their end. However they end, the harness is told what is left undone.

        The interpreter runs in a thread, so that a slow expression holds up no other trial.
        """
        harness = self._harness
        remaining = RemainingBudget(self._seconds_left, lambda: harness.tools.calls_left)
        execution = interpreter.start(harness.problem.input, remaining)
        advancing = asyncio.ensure_future(invoke(advance, execution, None))
        try:
            while not isinstance(requests := await asyncio.shield(advancing), StepsResult):
                replies = await self._fulfil(requests)
                advancing = asyncio.ensure_future(invoke(advance, execution, replies))
        except asyncio.CancelledError:
            self._cut_off = True
            if not interpreter.has_writes:
                raise  # There is nothing to list, and the thread ends by itself.
            requests = await advancing
            while not isinstance(requests, StepsResult):
                requests = advance(execution, [self._interrupted(request) for request in requests])
            harness.undone = self._listed(requests.undone)
            raise
        harness.undone = self._listed(requests.undone)
        ended: StepsResult = requests
        return ended

    def _seconds_left(self) -> float:
        harness = self._harness
        return 0.0 if self._cut_off else harness.budget.timeout_s - harness.log.clock.working_s

    def _interrupted(self, request: StepRequest) -> RequestFailed:
        code = "outcome_unknown" if request is self._latest_call else NOT_RUN
        return RequestFailed("the time is up", code, OUT_OF_TIME)

    def brief(self, observations: Sequence[Observation]) -> str:
        room = self._harness.context.room_tokens
        return briefing(
            self._case_text(), observations, room, already_fitted=self._case_from_task is not None
        )

    def _case_text(self) -> str:
        return self._harness.problem.input if self._case_from_task is None else self._case_from_task

    async def _fulfil(self, requests: Sequence[StepRequest]) -> list[Any]:
        """Return a reply to each request. All tool calls go first, and then the model calls."""
        if isinstance(requests[0], GatherRequest):
            return [await self._gather()]
        if isinstance(requests[0], RouteRequest):
            return [await self._route(requests[0])]
        results: dict[int, Any] = {}
        calls = [request for request in requests if isinstance(request, ToolRequest)]
        results.update(zip(map(id, calls), await _at_once(self._call, calls), strict=True))
        asks = [request for request in requests if isinstance(request, ModelRequest)]
        # The log holds one schema at a time.
        for _, group in groupby(asks, lambda ask: (ask.step.type, ask.step.choices)):
            alike = list(group)
            for ask, reply in zip(alike, await self._ask(alike), strict=True):
                if isinstance(reply, Halt):
                    return [RequestFailed(reply.detail, NOT_RUN, reply)] * len(requests)
                results[id(ask)] = (
                    reply if isinstance(reply, RequestFailed) else self._asked_value(reply, ask)
                )
        return [results[id(request)] for request in requests]

    async def _route(self, route: RouteRequest) -> Any:
        """Return the router's choice. It reads the whole input or nothing, and may not halt."""
        harness = self._harness
        request = router_request(route.intents, harness.problem.with_marker(route.text))
        if harness.meter.imminent_limit(request):
            return RequestFailed("the budget has no room for it")
        if isinstance(reply := await harness.meter.ask(request), Halt):
            return RequestFailed(reply.detail)
        return reply_value(reply, "text", router_choices(route.intents))

    def _asked_value(self, reply: Reply, ask: ModelRequest) -> Any:
        value = reply_value(reply, ask.step.type, ask.step.choices)
        read = self.brief(ask.observations)
        evidence = (self._case_text(), *(observation.text for observation in ask.observations))
        if isinstance(value, RequestFailed) or all(text in read for text in evidence):
            return value
        return UncertainValue(value, "the model had no room to read all the evidence")

    async def _gather(self) -> str | UncertainValue:
        context, results = self._harness.context, self._harness.log.state.results
        text = await self._read_case(self._harness.problem.gather)
        latest = {(r.tool, as_text(r.arguments)): r for r in results}
        if not all(result.ok for result in latest.values()):
            return UncertainValue(text, "a call of the gather step failed")
        sources = [context.input, *(r.whole or r.text for r in results if r.ok)]
        is_tight = sum(map(estimate_text, sources)) > context.room_tokens // 2
        is_cut = any(result.cut_chars for result in results)
        if (is_tight or is_cut) and not all(source in text for source in sources):
            return UncertainValue(text, "the gather step had no room for all that it found")
        return text

    async def hand_over(self, ended: StepsResult) -> Outcome:
        """Let the agent finish the case, and check that it made the writes that were left."""
        harness = self._harness
        harness.undone = self._listed([*ended.undone, *ended.left_to_agent])
        if returned := harness.escalate(ended.handed_over or ""):
            return returned
        if self._case_from_task is None:
            await self._read_case(harness.problem.opening)
        own = [result for result in harness.log.state.results if result.risk not in LOOKUPS]
        changes = [f"- {r.tool} {one_line(as_text(r.arguments), 300)}: {r.text[:300]}" for r in own]
        skipped = [each for each in ended.undone if each.code == NOT_RUN]
        left = [*skipped, *ended.left_to_agent]
        lines = [self.brief(ended.observations), ""]
        lines += ["These calls have already been made:", *changes] if changes else []
        if left:
            unreached = f"The steps did not get to {count(len(left), 'call')}."
            lines.append(f"{unreached} Check whether each is due before you make it:")
        lines += [f"- {each}" for each in left[:_MAX_LISTED_TO_AGENT]]
        lines.append("Fixed steps got this far. Find out the rest, and submit.")
        outcome = await run_agent(harness, harness.problem.with_marker("\n".join(lines)))

        writes = [r for r in harness.log.state.results if r.ok and r.risk not in LOOKUPS]
        made = [result for result in writes if result.by == "model"]
        # The agent may judge that a loop's later items need no write. That is not believed if it
        # was forced to end, or if it took over a half-done loop and changed nothing. A write that
        # failed is made good by any write of the agent's, which may have found another way.
        finished = outcome.stop == "answered" and not outcome.forced_by and (made or not writes)
        owed = [each for each in (skipped if finished else left) if not self._is_among(each, made)]
        owed += [] if made else [each for each in ended.undone if each.code != NOT_RUN]
        harness.undone = self._listed(owed)
        if owed and outcome.stop == "answered":
            why = f"The agent did not make {count(len(owed), 'call')} that the steps left to it."
            return harness.halt(Halt(outcome.forced_by or "tool_failure", why))
        return replace(outcome, not_done=harness.not_done())

    def _as_sent(self, call: UndoneCall) -> UndoneCall:
        """Return the call with its arguments as the tool would get them, and the log has them."""
        if call.arguments is None or call.tool not in self._tools:
            return call
        return replace(call, arguments=coerced_arguments(self._tools[call.tool], call.arguments))

    def _listed(self, calls: Sequence[UndoneCall]) -> list[str]:
        return describe_undone(map(self._as_sent, calls))

    def _is_among(self, call: UndoneCall, made: Sequence[ToolResult]) -> bool:
        wanted = (self._as_sent(call).arguments or {}).items()
        return any(
            result.tool == call.tool and all(result.arguments.get(k) == v for k, v in wanted)
            for result in made
        )

    async def _read_case(self, step: TaskStep | None) -> str:
        context = self._harness.context
        self._case_from_task = as_text(await invoke(step, context)) if step else context.input
        return self._case_from_task

    async def _call(self, call: ToolRequest) -> str | OversizedResult | RequestFailed:
        self._latest_call = call
        tool = self._tools.get(call.tool)
        arguments = coerced_arguments(tool, call.arguments)
        result = await self._harness.tools.call_even_if_repeated(call.tool, arguments)
        if result.error and result.error.code in ("unknown_tool", "bad_arguments"):
            # A server's tools could not be checked on loading. Without this, every case would fail.
            for _, mistake in call_mistakes(call.step, self._tools, ()):
                raise SetupError(f"The workflow is wrong: {mistake}")
        if result.error and result.error.code == "tool_call_limit":
            self.limit = "tool_call_limit"
        if result.error:
            return RequestFailed(result.text, result.error.code, reason=result.error.reason)
        return (result.whole or OversizedResult(result.text)) if result.cut_chars else result.text

    async def _ask(self, asks: Sequence[ModelRequest]) -> list[Reply | Halt | RequestFailed]:
        """Send the questions, but keep enough of the budget for an answer, as the agent does."""
        harness, problem = self._harness, self._harness.problem
        requests = [
            ask_request(
                problem.instructions_with_skills,
                problem.with_marker(self.brief(ask.observations)),
                ask,
            )
            for ask in asks
        ]
        replies: list[Reply | Halt | RequestFailed] = []
        while (rest := requests[len(replies) :]) and Halt not in map(type, replies):
            if limit := harness.meter.imminent_limit(rest[0]):
                harness.log.add(Transition("last_turn", limit))
                self.limit = limit
                break
            batch = rest[: self._affordable_at_once(rest)]
            for request in batch:
                harness.meter.log_messages(request)
            replies += await _at_once(harness.meter.ask, batch)
        return replies + [RequestFailed("the budget is used up")] * (len(asks) - len(replies))

    def _affordable_at_once(self, requests: Sequence[Request]) -> int:
        """Return how many requests the budget allows at once, even with the longest replies.

        One call is kept for the answer. Under a cost limit the requests go one by one.
        """
        budget, state, meter = self._harness.budget, self._harness.log.state, self._harness.meter
        if budget.max_cost_usd is not None:
            return 1
        each = (
            max(map(meter.estimate_input_tokens, requests[:MAX_AT_ONCE]))
            + meter.info.max_output_tokens
        )
        by_tokens = (budget.max_tokens - state.charged_tokens) // each
        return max(1, min(MAX_AT_ONCE, min(by_tokens, budget.max_turns - state.turns) - 1))


async def _at_once(fulfil: Callable[[T], Awaitable[R]], requests: Sequence[T]) -> list[R]:
    """Fulfil requests in batches. An error waits for its batch, so none logs after the stop."""
    results: list[R] = []
    for start in range(0, len(requests), MAX_AT_ONCE):
        begun = map(fulfil, requests[start : start + MAX_AT_ONCE])
        for result in await asyncio.gather(*begun, return_exceptions=True):
            if isinstance(result, BaseException):
                raise result
            results.append(result)
    return results
