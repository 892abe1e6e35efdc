"""The harness: everything that an arm may use in one trial, and the deadline that it runs under."""

import traceback
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

from pydantic import BaseModel

from agent_or_not.core import answers
from agent_or_not.core.budget import Budget, RunCostLimit, Strategy
from agent_or_not.core.dialogue import Dialogue
from agent_or_not.core.errors import RunPaused, SetupError
from agent_or_not.core.events import Stop, ToolResult, Transition, Validation
from agent_or_not.core.images import images_shown_to
from agent_or_not.core.log import Log
from agent_or_not.core.meter import Meter, ShareRequest
from agent_or_not.core.model import Model, OnText
from agent_or_not.core.outcome import Halt, HaltReason, Outcome, StopReason
from agent_or_not.core.problem import Gather, Problem
from agent_or_not.core.runtime import ToolExecutor, ToolRuntime, execute
from agent_or_not.core.shaping import as_text
from agent_or_not.core.text import encodable, one_line
from agent_or_not.core.threads import invoke
from agent_or_not.core.tools import Context, Policy, ToolError

MAX_REPAIRS = 2
"""How often a rejected answer goes back to the model, in any arm that sends it back."""

ReadAhead: TypeAlias = Callable[[list[ToolResult], int], Awaitable[list[ToolResult]]]
ArmFunction: TypeAlias = Callable[["Harness"], Awaitable[Outcome]]
"""An arm: an async function that works on a harness's problem and returns the outcome."""


class Harness:
    """Everything that an arm may use in one trial.

    An arm is an async function from a harness to an `Outcome`. It reads the case from `problem`,
    calls the model only through `meter` and tools only through `tools`, and has its answer checked
    with `check`. It ends with `accept`, `reject` or `halt`. All of these write to `log`. No
    expected answer can be reached from a harness.

    A harness serves one trial, or one turn of a conversation. It holds no resource, so there is
    nothing to close. The caller opens and closes the model.

    Args:
        problem: The instructions, input, answer schema, tools and checks.
        model: The model that the meter calls.
        budget: The trial's limits on turns, tool calls, tokens, cost and time.
        log: Where events are written. The default is a new log in memory.
        policy: Which tools may run. The default allows reads and denies the rest.
        state: The case's own data, which only tools can see.
        executor: Runs each permitted tool call. Fault injection and replay replace it.
        cost_limit: The cost limit that all trials of the run share, if there is one.
        on_text: Is called with each piece of a streamed reply.
        strategy: What an agent does when its conversation outgrows the context window.
        share_request: Lets two arms that would send the same request share one reply.
        dialogue: The conversation so far, if the harness is for one turn of a conversation.

    Example:
        async def one_call(harness: Harness) -> Outcome:
            question = Message("user", await harness.read(harness.problem.gather))
            request = Request((question,), schema=harness.problem.answer_schema)
            reply = await harness.meter.ask(request)
            if isinstance(reply, Halt):
                return harness.halt(reply)
            parsed = read_answer(harness.problem.schema, answer_text(reply.message))
            checked = await harness.check(parsed)
            return harness.accept(checked) if checked.accepted else harness.reject(checked)

        outcome = await Harness(task.problem("The input."), model, Budget()).run(one_call)
    """

    def __init__(
        self,
        problem: Problem,
        model: Model,
        budget: Budget,
        *,
        log: Log | None = None,
        policy: Policy | None = None,
        state: Any = None,
        executor: ToolExecutor = execute,
        cost_limit: RunCostLimit | None = None,
        on_text: OnText | None = None,
        strategy: Strategy = "window",
        share_request: ShareRequest | None = None,
        dialogue: Dialogue | None = None,
    ) -> None:
        if dialogue:
            problem = replace(problem, input=dialogue.as_input, in_conversation=True)
        self.problem = problem
        self.dialogue = dialogue
        self.budget = budget
        self.strategy = strategy
        self.log = log or Log()
        self.undone: list[str] = []
        """Actions that the arm knows to be left undone. They are added to any outcome."""
        self.read_ahead: ReadAhead | None = None
        """Adds what the task's shortcuts read to an agent's results, within so many tokens."""
        self.returns_to_caller = False
        """Whether a hand-over ends the trial, because the caller has an agent of its own."""
        images = images_shown_to(model.info, problem.images)
        self.meter = Meter(model, budget, self.log, cost_limit, on_text, share_request, images)
        # Half the window leaves room for instructions and replies; a quarter of the token budget
        # lets the text be sent three times, as a repair may.
        room = min(model.info.context_window // 2, budget.max_tokens // 4)
        new_context = partial(
            Context,
            problem.input,
            room,
            self.log.total.results,
            has_images=bool(images),
            messages=dialogue.messages if dialogue else (),
        )
        for_tools = partial(new_context, state=state)
        self.tools = ToolRuntime(
            problem.tools, for_tools, self.log, policy or Policy(), budget.max_tool_calls, executor
        )
        self.context = new_context(self.tools.call)

    async def run(self, arm: ArmFunction) -> Outcome:
        """Do the `work` of a whole trial, and log its `Stop` event."""
        outcome = await self.work(arm)
        self.log.add(Stop(outcome))
        return outcome

    async def work(self, arm: ArmFunction) -> Outcome:
        """Run an arm under the budget's deadline, and return the outcome.

        A timeout, a tool failure in a task's own step or a bug in the arm becomes an outcome with
        the best answer so far. Only `SetupError` and `RunPaused`, which end the whole run, and a
        cancellation are raised.
        """
        deadline = None
        try:
            async with self.log.clock.deadline(self.budget.timeout_s) as deadline:
                outcome = await self._with_flags(await arm(self))
        except (SetupError, RunPaused):
            raise
        except ToolError as error:
            outcome = self.halt(Halt("tool_failure", one_line(str(error))))
        except Exception as error:
            if deadline and deadline.expired():
                outcome = self.halt(self.out_of_time)
            else:
                outcome = self.halt(Halt("crash", describe_crash(error)))
        return outcome

    @property
    def out_of_time(self) -> Halt:
        return Halt("timeout", f"{self.budget.timeout_s:g} s have passed")

    async def read(self, step: Gather | None) -> str:
        """Return the case's text from a gather or opening step, or the input if there is none."""
        text = await invoke(step, self.context) if step else self.problem.input
        return self.problem.with_marker(as_text(text))

    async def check(self, answer: answers.Parsed, *, act: bool = False) -> Validation:
        """Put a parsed answer through the task's checks, log the result and return it.

        The task's `validate` step runs first. If it has no complaint, and `act` is true, the task's
        `act` step carries the answer out. The `verify` step runs last. An answer that did not fit
        the schema is only logged.
        """
        if isinstance(answer, BaseModel):
            problem, found = self.problem, None
            if problem.validate:
                found = await invoke(problem.validate, answer, self.context)
            complaints = answers.as_complaints(found)
            if not complaints and act and problem.act:
                answer = await invoke(problem.act, answer, self.context) or answer
            if not complaints and problem.verify:
                complaints = answers.as_complaints(
                    await invoke(problem.verify, answer, self.context)
                )
            assert isinstance(answer, BaseModel), "act must return an answer or None"
            answer = Validation(answers.dump(answer), True, complaints)
        self.log.add(answer)
        return answer

    def accept(self, checked: Validation, forced_by: HaltReason | None = None) -> Outcome:
        """End with an answer that passed. `forced_by` is the limit that forced it, if any."""
        return replace(self._outcome("answered", checked, ""), forced_by=forced_by)

    def reject(self, checked: Validation) -> Outcome:
        """End with an answer that failed the schema or the task's checks."""
        reason: HaltReason = "unverified" if checked.fits_schema else "invalid_output"
        return self.halt(Halt(reason, answers.joined(checked.complaints)))

    def halt(self, halt: Halt) -> Outcome:
        """End early, with the best answer so far and the fields that it lacks."""
        return self._outcome(halt.reason, self.log.state.draft, halt.detail)

    def escalate(self, reason: str) -> Outcome | None:
        """Log a hand-over. Return the outcome if it goes to the caller, and not to our agent."""
        self.log.add(Transition("escalate", reason))
        if not self.returns_to_caller:
            return None
        return self._outcome("escalated", self.log.state.draft, reason)

    def cancel(self) -> Outcome:
        """End because the user cancelled the request in a chat."""
        return self._outcome("cancelled", self.log.state.draft, "")

    async def _with_flags(self, outcome: Outcome) -> Outcome:
        """Add the task's flags. This is done after the arm has ended, so it cannot react."""
        if not (self.problem.flag and outcome.stop == "answered" and outcome.answer):
            return outcome
        flagged = await invoke(self.problem.flag, outcome.answer, self.context)
        return replace(outcome, flagged=tuple(flagged))

    def _outcome(self, stop: StopReason, draft: Validation | None, detail: str) -> Outcome:
        answer = draft.answer if draft else None
        doubted = {complaint.field for complaint in draft.complaints} if draft else set()
        missing = (f for f in self.problem.fields if f not in (answer or {}) or f in doubted)
        return Outcome(stop, answer, tuple(missing), encodable(detail), not_done=self.not_done())

    def not_done(self) -> tuple[str, ...]:
        """List the actions that were denied, have an unknown outcome or were left undone."""
        latest = {
            (r.tool, one_line(as_text(r.arguments), 120)): r
            for r in self.log.total.results
            if r.risk != "read" or not r.ok
        }
        logged = (
            f"{tool} {arguments}: {result.error.code.replace('_', ' ')}"
            for (tool, arguments), result in latest.items()
            if result.error and result.error.code in ("denied", "outcome_unknown")
        )
        return (*(action for action in logged if action not in self.undone), *self.undone)


def describe_crash(error: BaseException) -> str:
    """Describe an error and the line that raised it, without this machine's folder names."""
    frames = traceback.extract_tb(error.__traceback__)
    where = ""
    if frames:
        file = frames[-1].filename.replace("\\", "/").rpartition("/")[2]
        where = f" ({file}, line {frames[-1].lineno})"
    return one_line(f"{type(error).__name__}: {error}", 400) + where
