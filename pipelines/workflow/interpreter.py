"""Follow a workflow's steps for one input.

The interpreter calls nothing itself. It is a generator that yields requests, several at once where
they are independent, and is sent the replies. The workflow arm, a task file's `gather` and the
audit's replay of recorded traces each drive it in their own way.

It fails closed. A condition that cannot be worked out hands over if it leads to a hand-over or if
a write may follow, and every write that is given up is listed in `StepsResult.undone`.
"""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from agent_or_not.core.budget import Budget
from agent_or_not.core.outcome import Halt, HaltReason
from agent_or_not.core.shaping import as_text, cut
from agent_or_not.core.text import count, one_line
from agent_or_not.pipelines.workflow.evaluation import Doubt, Severity, worse_doubt
from agent_or_not.pipelines.workflow.execution import Execution, StepsResult, advance, in_parallel
from agent_or_not.pipelines.workflow.expressions import (
    Evaluated,
    NoValueError,
    expression,
    render_with_doubt,
)
from agent_or_not.pipelines.workflow.limits import (
    OutOfTimeError,
    RemainingBudget,
    SizeTotal,
    TooLargeError,
    size_of,
)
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
from agent_or_not.pipelines.workflow.routing import intent_by_form
from agent_or_not.pipelines.workflow.steps import (
    INPUT,
    NO_INTENT,
    Intent,
    Step,
    Steps,
    every_step,
    is_barrier,
    is_shown,
    stages,
)
from agent_or_not.pipelines.workflow.tool_results import read_with_doubt
from agent_or_not.pipelines.workflow.undone import (
    UndoneCall,
    describe_loop_items,
    has_write,
    writes_of,
    writes_of_rounds,
)

OUT_OF_TIME = Halt("timeout")
_STOP_REASONS: dict[str, HaltReason] = {"denied": "denied", "tool_call_limit": "tool_call_limit"}


@dataclass(slots=True)
class _CaseState:
    """What all the steps share while they work on one input."""

    remaining: RemainingBudget
    kept: SizeTotal = field(default_factory=SizeTotal)
    failed_write: Halt | None = None
    """Once this is set, no other write is made. A later guard may still hand over."""


@dataclass(frozen=True)
class _Scope:
    """What one step can see: the earlier values, the doubts about them, and the observations."""

    values: dict[str, Any]
    doubts: dict[str, Doubt]
    observations: tuple[Observation, ...]
    case: _CaseState
    rounds: tuple[tuple[str, Any], ...] = ()
    """The name and the value of the item of each loop around the step."""

    def with_item(self, name: str, item: Any) -> "_Scope":
        return replace(self, values=self.values | {name: item}, rounds=(*self.rounds, (name, item)))

    def evaluate(self, text: str, pattern: str | None = None) -> Evaluated:
        return expression(text).evaluate(self.values, self.doubts, self.case.remaining, pattern)

    def render_with_doubt(self, data: Any) -> tuple[Any, Doubt | None]:
        return render_with_doubt(data, self.values, self.doubts, self.case.remaining)


class Interpreter:
    """Runs a workflow's steps, for any number of inputs.

    `lookups` names the tools that change nothing. A call of any other tool is a write.
    """

    def __init__(self, steps: Steps, lookups: Collection[str]) -> None:
        self._steps, self._lookups = steps, lookups
        inner = (block for step in every_step(steps) for _, block in step.blocks)
        self._stages = {id(block): stages(block, lookups) for block in (steps, *inner)}
        writing = (at for at, step in enumerate(steps) if has_write([step], lookups))
        self._before_write = set(map(id, every_step(steps[: max(writing, default=-1) + 1])))
        """The steps that a write may follow, and the writes themselves."""
        self.has_writes = bool(self._before_write)
        loops = [step for step in every_step(steps) if step.each]
        self._in_loop = set(map(id, every_step(loops)))

    def start(self, text: str, remaining: RemainingBudget | None = None) -> Execution:
        """Begin the steps for one input. Drive the result with `advance`."""
        case = _CaseState(remaining or RemainingBudget())
        ended = yield from self._block(self._steps, _Scope({INPUT: text}, {}, (), case))
        if ended.halt:
            ended.handed_over = None
        elif not ended.handed_over:
            ended.halt = case.failed_write
        return ended

    def follow(
        self,
        text: str,
        call: Callable[[ToolRequest], str | RequestFailed],
        ask: Callable[[ModelRequest], Any],
        route: Callable[[RouteRequest], Any] = lambda _: NO_INTENT,
    ) -> StepsResult:
        """Run the steps to their end, one request at a time, within a trial's default deadline.

        There is no task here, so a `gather` step gives the input.
        """

        def answer(request: StepRequest) -> Any:
            if isinstance(request, GatherRequest):
                return text
            if isinstance(request, RouteRequest):
                return route(request)
            return call(request) if isinstance(request, ToolRequest) else ask(request)

        deadline = time.monotonic() + Budget().timeout_s
        execution = self.start(text, RemainingBudget(lambda: deadline - time.monotonic()))
        requests = advance(execution, None)
        while not isinstance(requests, StepsResult):
            requests = advance(execution, [answer(request) for request in requests])
        return requests

    def _block(self, steps: Steps, outer: _Scope) -> Execution:
        whole, found = StepsResult(), [list[Observation]() for _ in steps]
        for stage in self._stages[id(steps)]:
            values, doubts = outer.values | whole.values, outer.doubts | whole.doubts
            if whole.is_final:
                left = writes_of([steps[at] for at in stage], values, self._lookups)
                (whole.undone if whole.halt else whole.left_to_agent).extend(left)
                continue
            here = replace(outer, values=values, doubts=doubts)
            scopes = (
                replace(here, observations=(*outer.observations, *_flattened(found[:at])))
                for at in stage
            )
            executions = [
                self._guarded(self._step, steps[at], scope)
                for at, scope in zip(stage, scopes, strict=True)
            ]
            for at, ended in zip(stage, (yield from in_parallel(executions)), strict=True):
                whole.values |= ended.values
                whole.doubts |= ended.doubts
                whole.merge_ending(ended)
                found[at] = ended.observations
            if whole.handed_over and not (whole.halt or (whole.unplanned and outer.rounds)):
                break
        whole.observations = _flattened(found)
        return whole

    def _guarded(
        self, run: Callable[[Step, _Scope], Execution], step: Step, scope: _Scope
    ) -> Execution:
        try:
            scope.case.remaining.check_time()
            return (yield from run(step, scope))
        except OutOfTimeError:
            return StepsResult(
                halt=OUT_OF_TIME, undone=writes_of([step], scope.values, self._lookups)
            )
        except NoValueError as missing:
            return self._left_out(step, scope, missing)
        except TooLargeError as error:
            return self._left_out(step, scope, NoValueError(f"a value has no room: {error}"))

    def _step(self, step: Step, scope: _Scope) -> Execution:
        try:
            holds = step.when is None or self._holds(step, step.when, scope)
            items = self._items(step, step.each, scope) if holds and step.each else None
        except NoValueError as missing:
            if self.decides(step):
                left = writes_of([step], scope.values, self._lookups) if scope.rounds else []
                return replace(_handed_over(str(missing)), left_to_agent=left)
            raise
        if not holds:
            return (yield from self._block(step.otherwise, scope))
        if items is None:
            return (yield from self._action(step, scope))
        return (yield from self._loop(step, *items, scope))

    def precedes_write(self, step: Step) -> bool:
        """Return whether this step is a write, or a write may follow it."""
        return id(step) in self._before_write

    def decides(self, step: Step) -> bool:
        """Return whether a hand-over or a write depends on this step's `when` and `each`."""
        return self.precedes_write(step) or any(s.may_hand_over for s in every_step([step]))

    def _holds(self, step: Step, text: str, scope: _Scope) -> bool:
        found = scope.evaluate(text)
        doubt = found.doubt_as_condition
        if doubt and self.decides(step) and not (found.holds and step.hand_over):
            raise _undecided(text, doubt)
        return found.holds

    def _items(self, step: Step, text: str, scope: _Scope) -> tuple[list[Any], Doubt | None]:
        found = scope.evaluate(text)
        if found.doubt and self.decides(step):
            raise _undecided(text, found.doubt)
        if found.value is None:
            raise NoValueError(f"{one_line(text, 80)} has no value")
        if isinstance(found.value, list):
            return found.value, found.doubt
        if self.precedes_write(step):
            raise _undecided(text, Doubt("it is not a list"))
        return [found.value], found.doubt

    def _left_out(self, step: Step, scope: _Scope, missing: NoValueError) -> StepsResult:
        ended = StepsResult(doubts=dict.fromkeys(step.defines, Doubt(missing.cause)))
        if step.call and step.call not in self._lookups:
            ended.undone = [UndoneCall(step.call, None, where=describe_loop_items(scope.rounds))]
            failure = Halt("tool_failure", f"{step.call} was not run: {missing.cause}")
            scope.case.failed_write = scope.case.failed_write or failure
        inside = list(every_step([step]))
        tools = list(dict.fromkeys(each.call for each in inside if each.call))
        if tools or any(map(is_shown, inside)):
            what = ", ".join(tools or sorted(step.defines))
            ended.observations = [Observation(f"Not run: {what}", str(missing), complete=False)]
        return ended

    def _loop(self, step: Step, items: list[Any], doubt: Doubt | None, scope: _Scope) -> Execution:
        body = step.model_copy(update={"when": None, "each": None, "otherwise": ()})
        if refusal := self._ended_before_loop(step, body, items, scope):
            return refusal
        whole, rounds = StepsResult(), list[StepsResult]()
        executions = [
            self._guarded(
                lambda _, inner: self._action(step, inner),
                body,
                scope.with_item(step.item, item),
            )
            for item in items[: step.max_items]
        ]
        in_order = any(is_barrier(each, self._lookups) for each in every_step([body]))
        for group in [[execution] for execution in executions] if in_order else [executions]:
            for ended in (yield from in_parallel(group)):
                rounds.append(ended)
                whole.merge_ending(ended)
                whole.observations += ended.observations
            if whole.is_final:
                left = writes_of_rounds(step, items[len(rounds) :], scope.values, self._lookups)
                (whole.undone if whole.halt else whole.left_to_agent).extend(left)
                break
        if (over := len(items) - step.max_items) > 0:
            title = f"Left out of {one_line(step.each or '', 80)}"
            told = f"{count(over, 'more item')}, past the limit of {step.max_items}"
            whole.observations.append(Observation(title, told, complete=False))
            doubt = worse_doubt(doubt, Doubt(f"its loop left out {told}", Severity.PARTIAL))
        for name in body.defines:
            whole.values[name] = [each.values.get(name) for each in rounds]
            worst = doubt
            for each in rounds:
                worst = worse_doubt(worst, each.doubts.get(name))
            whole.doubts |= self._doubt_to_keep(name, whole.values[name], worst)
        return whole

    def _ended_before_loop(
        self, step: Step, body: Step, items: list[Any], scope: _Scope
    ) -> StepsResult | None:
        """Return how a loop ends without a round if it surely cannot finish, and else None."""
        has = f"{one_line(step.each or '', 80)} has {count(len(items), 'item')}"
        too_many = f"{has}, and the loop's `max` is {step.max_items}."
        is_over = len(items) > step.max_items
        if not has_write([body], self._lookups):
            # A stated `max` asks for the first items only, unless a guard has to see them all.
            asks_for_first = step.stated_max and not any(s.hand_over for s in every_step([body]))
            return _handed_over(too_many) if is_over and not asks_for_first else None
        calls, left = len(items) * _certain_calls(body), scope.case.remaining.calls_left()
        if is_over:
            why = f"{too_many} Raise `max`."
        elif calls > left:
            why = f"{has}, which take {calls:,} tool calls, and {left:,} are left."
            why += " Raise the budget's max_tool_calls."
        else:
            return None
        undone = writes_of_rounds(step, items, scope.values, self._lookups)
        return StepsResult(halt=Halt("tool_call_limit", why), undone=undone)

    def _action(self, step: Step, scope: _Scope) -> Execution:
        if step.steps:
            return (yield from self._block(step.steps, scope))
        if step.hand_over:
            return StepsResult(handed_over=one_line(step.when or "the steps lead to the agent"))
        if step.route:
            return (yield from self._route(step.route, scope))
        if step.call:
            return (yield from self._call(step, step.call, scope))
        return (yield from self._value(step, scope))

    def _value(self, step: Step, scope: _Scope) -> Execution:
        if step.source:
            found = scope.evaluate(step.source, step.pattern)
            value, doubt = found.value, found.doubt
            scope.case.kept.add(size_of(value))
        elif step.ask:
            question, doubt = scope.render_with_doubt(step.ask)
            scope.case.kept.add(size_of(question))
            (value,) = yield [ModelRequest(step, as_text(question), scope.observations)]
            if not isinstance(value, RequestFailed | UncertainValue):
                missing = (
                    observation.title
                    for observation in scope.observations
                    if not observation.complete
                )
                if title := next(missing, None):
                    value = UncertainValue(
                        value, f"the model wrote it without this evidence: {title}"
                    )
        else:
            doubt, (value,) = None, (yield [GatherRequest()])
        if isinstance(value, RequestFailed):
            if value.halt:
                return StepsResult(halt=value.halt)
            raise NoValueError(value.why)
        if isinstance(value, UncertainValue):
            value, doubt = value.value, worse_doubt(doubt, Doubt(value.why, Severity.PARTIAL))
        if not step.name:
            return StepsResult()
        is_sound = not doubt or doubt.severity is not Severity.FAULT
        shown = [Observation(step.name, as_text(value), is_sound)] if is_shown(step) else []
        return StepsResult({step.name: value}, shown, self._doubt_to_keep(step.name, value, doubt))

    def _route(self, intents: tuple[Intent, ...], scope: _Scope) -> Execution:
        text = scope.values[INPUT]
        chosen: Any = intent_by_form(intents, text, scope.case.remaining)
        if chosen is None:
            (chosen,) = yield [RouteRequest(intents, text)]
        if isinstance(chosen, RequestFailed):
            if chosen.halt:
                return StepsResult(halt=chosen.halt)
            return StepsResult(handed_over=one_line(f"the router failed: {chosen.why}"))
        for intent in intents:
            if intent.name == chosen != NO_INTENT:
                return replace((yield from self._block(intent.steps, scope)), intent=intent.name)
        return StepsResult(handed_over="no intent fits the request")

    def _call(self, step: Step, tool: str, scope: _Scope) -> Execution:
        is_write, case = tool not in self._lookups, scope.case
        arguments, doubt = scope.render_with_doubt(step.arguments)
        case.kept.add(size_of(arguments))
        doubt = doubt if doubt and doubt.severity > Severity.PARTIAL else None
        if is_write and doubt:
            raise NoValueError(f"an argument cannot be worked out: {doubt.why}")
        if is_write and case.failed_write:
            skipped = self._left_out(
                step, scope, NoValueError("an earlier write did not go through")
            )
            return replace(skipped, doubts=_failure(step), undone=[UndoneCall(tool, arguments)])
        (result,) = yield [ToolRequest(step, tool, arguments)]
        title = f"{tool} {one_line(as_text(arguments), 200)}"
        if isinstance(result, RequestFailed):
            # A call that the runtime refused says nothing about what it was to look up.
            expected = step.may_fail and not is_write and result.code not in _STOP_REASONS
            failed = Observation(f"Failed: {title}", result.why, complete=expected)
            ended = StepsResult({}, [failed], {} if expected else _failure(step), halt=result.halt)
            why = one_line(f"{tool} did not go through. {result.reason}")
            failure = Halt(_STOP_REASONS.get(result.code, "tool_failure"), why)
            is_needed = self.precedes_write(step) or id(step) in self._in_loop
            if failure.reason == "tool_call_limit" and is_needed:
                ended.halt = failure
            if is_write or (ended.halt and not result.halt):
                ended.undone = [UndoneCall(tool, arguments, result.code)]
            if is_write:
                case.failed_write = failure
            return ended
        text = result.shown if isinstance(result, OversizedResult) else result
        shown, cut_chars = cut(text)
        observation = Observation(f"Result of {title}", shown, text is result and not cut_chars)
        ended = StepsResult(observations=[observation] if is_shown(step) else [])
        if step.name:
            try:
                case.kept.add(size_of(text))
            except TooLargeError:
                result = None
            value, flaw = read_with_doubt(tool, result if isinstance(result, str) else None)
            flaw = None if step.may_fail and flaw and flaw.severity is Severity.ABSENT else flaw
            ended.values = {step.name: value}
            ended.doubts = self._doubt_to_keep(step.name, value, worse_doubt(flaw, doubt))
        return ended

    def _doubt_to_keep(self, name: str, value: Any, doubt: Doubt | None) -> dict[str, Doubt]:
        """Return the doubt that stays with a named value.

        A workflow that never writes may make do with a value that was built around missing data.
        """
        makes_do = not self.has_writes and value not in (None, "")
        return {name: doubt} if doubt and (doubt.severity is Severity.FAULT or not makes_do) else {}


def _handed_over(why: str) -> StepsResult:
    """End with a hand-over that the steps did not plan, and tell the agent why."""
    return StepsResult(
        observations=[Observation("Why the steps stopped", why)], handed_over=why, unplanned=True
    )


def _failure(step: Step) -> dict[str, Doubt]:
    return {step.name: Doubt(f"the call of {step.call} failed")} if step.name else {}


def _undecided(text: str, doubt: Doubt) -> NoValueError:
    return NoValueError(f"{one_line(text, 80)} cannot be worked out: {doubt.why}")


def _certain_calls(step: Step) -> int:
    """Return how many calls a step makes whichever way its conditions go."""
    if step.when or step.each:
        return 0
    return sum(map(_certain_calls, step.steps)) if step.steps else step.call is not None


def _flattened(groups: Sequence[Sequence[Observation]]) -> list[Observation]:
    return [observation for group in groups for observation in group]
