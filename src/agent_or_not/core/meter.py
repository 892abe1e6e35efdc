"""The meter: every model call is budgeted before it is sent, and logged however it ends.

The input is estimated on the high side, the output cap is lowered to what is left, and the deadline
cuts off a reply that drips. A call with no reported usage is charged at a high estimate, and
reported as unknown. A call that was silent for three quarters of the timeout is the provider's
stall, and not the arm's timeout. A reply that our own output cap cut off is not the model's
failure: it ends the trial at once in every arm, as `reply_cut`, which is unscored.
"""

import asyncio
import random
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import TypeAlias

from agent_or_not.core.budget import Budget, RunCostLimit
from agent_or_not.core.config import CONFIG_FILE
from agent_or_not.core.errors import BenchError, RunPaused
from agent_or_not.core.events import CallError, Fault, ModelCall
from agent_or_not.core.images import with_images
from agent_or_not.core.log import Log
from agent_or_not.core.messages import Image, Message, Reply, Request
from agent_or_not.core.model import PLAIN_OUTPUT_TOKENS, Model, ModelError, ModelInfo, OnText
from agent_or_not.core.outcome import Halt, HaltReason
from agent_or_not.core.tokens import estimate_message, estimate_request
from agent_or_not.core.usage import Usage

MIN_OUTPUT_TOKENS = 16
"""A call with less room than this for its reply is not worth sending."""
RATE_LIMIT_RETRY_FACTOR = 3
"""A rate limit is retried this many times as often as any other error."""
_TURN_TOKENS = 300
"""A guess at one reply, and at what one turn adds to the context, when looking ahead."""
STALL_SHARE = 0.75
"""A call that is cut off after this share of the trial's time in silence has stalled."""
_LARGE_WINDOW = 32_768
_REPETITION_CHARS, _REPETITIONS = 100, 3
"""A reply loops if its last characters recur, and it ends with one stretch so many times over."""

ShareRequest: TypeAlias = Callable[[Request], AbstractAsyncContextManager[bool]]
"""Is entered around each attempt, and yields whether another trial has paid for the reply."""


@dataclass(frozen=True)
class _BudgetedCall:
    """A request that fits the budget, and the most that it can take from it."""

    request: Request
    input_tokens: int
    output_tokens: int
    max_usd: float
    clamped_by: HaltReason | None
    has_own_cap: bool
    """Whether the arm itself asked for a short reply."""
    lowered_for_run: bool
    """Whether the output cap was lowered to fit under the run's cost limit."""


class _OverRunLimit(Exception):
    """The run's cost limit does not cover a call at its worst. Nothing was sent."""

    def __init__(self, pause: RunPaused) -> None:
        self.pause = pause


class Meter:
    """The only way from an arm to the model. It budgets, sends, retries and logs each call.

    A limit that is reached, or an error that retries do not mend, is returned as a `Halt`. The
    case's images are added here, so that every arm shows the model the same ones.
    """

    def __init__(
        self,
        model: Model,
        budget: Budget,
        log: Log,
        cost_limit: RunCostLimit | None = None,
        on_text: OnText | None = None,
        share_request: ShareRequest | None = None,
        images: tuple[Image, ...] = (),
    ) -> None:
        self.info = model.info
        self._model = model
        self._budget = budget
        self._log = log
        self._cost_limit = cost_limit
        self._on_text = on_text
        self._share_request = share_request
        self.images = images
        self._underestimate = 0
        self._reply_tokens = _TURN_TOKENS
        self._overestimates: dict[Message, int] = {}
        self._durations_s: list[float] = []
        self._in_flight: list[_BudgetedCall] = []
        self._call_ended = asyncio.Event()
        self._settled_usd = log.state.paid_usd

    def estimate_input_tokens(self, request: Request) -> int:
        """Return a high estimate of the request's input tokens."""
        return self._size(self._prepared(request))

    def estimate_message_tokens(self, message: Message) -> int:
        """Return how much one message adds to that estimate."""
        return estimate_message(message) - self._overestimates.get(message, 0)

    def imminent_limit(self, request: Request) -> HaltReason | None:
        """Return the limit, if any, that leaves no room for another call after this one."""
        budget, state = self._budget, self._log.state
        if state.turns + 1 >= budget.max_turns:
            return "turn_limit"
        both_inputs = 2 * self.estimate_input_tokens(request) + self._reply_tokens
        if state.charged_tokens + both_inputs + 2 * self._reply_tokens > budget.max_tokens:
            return "token_limit"
        if budget.max_cost_usd is not None:
            usd = self._model.max_cost_usd(both_inputs, 2 * self._reply_tokens) or 0.0
            if state.charged_usd + usd > budget.max_cost_usd:
                return "cost_limit"
        # The first call may have loaded the model, and had nothing in the prompt cache.
        pace_s = max(self._durations_s[1:][-2:] or self._durations_s, default=0.0)
        if self._log.clock.working_s + 2 * pace_s > budget.timeout_s:
            return "timeout"
        return None

    def log_messages(self, request: Request) -> None:
        """Log a request's messages now, so that their order does not depend on any wait."""
        self._log.add_request(self._model.prepare(request))

    async def ask(self, request: Request) -> Reply | Halt:
        """Make one model call. Retries are logged too, and their time counts as waiting."""
        request = self._prepared(request)
        failures, caps = 0.0, self.output_caps()
        while True:
            plan = self._plan(request, caps[0])
            if isinstance(plan, Halt):
                return plan
            if not self._fits_with_calls_in_flight(plan):
                self._call_ended.clear()
                await self._call_ended.wait()
                continue
            self._in_flight.append(plan)
            try:
                result = await self._attempt(plan, may_retry=failures + 0.01 < self.info.retries)
            except _OverRunLimit as refused:
                if not (caps := [cap for cap in caps if cap < plan.output_tokens]):
                    raise refused.pause from None
                continue
            finally:
                self._in_flight.remove(plan)
                self._call_ended.set()
            if not isinstance(result, ModelError):
                return result
            with self._log.clock.waiting():
                await asyncio.sleep(_backoff_s(result, failures))
            failures += 1 / RATE_LIMIT_RETRY_FACTOR if result.kind == "rate_limited" else 1

    def output_caps(self) -> list[int]:
        """Return the model's cap, and lower ones for when the run's cost limit cannot cover it.

        Few replies use the room for reasoning, so it alone is no reason to pause a run.
        """
        caps = [self.info.max_output_tokens]
        while self.info.may_reason and caps[-1] > PLAIN_OUTPUT_TOKENS:
            caps.append(max(caps[-1] * 3 // 4, PLAIN_OUTPUT_TOKENS))
        return caps

    def _prepared(self, request: Request) -> Request:
        return self._model.prepare(with_images(request, self.images))

    def _size(self, request: Request) -> int:
        excess = sum(self._overestimates.get(each, 0) for each in request.messages if each.echo)
        return estimate_request(request) + self._underestimate - excess

    def _note_reasoning(self, message: Message, output_tokens: int) -> None:
        """Expect later replies to be as long, and count this one by what it took to write.

        Encrypted reasoning is much longer than its tokens. Not every server counts all of it.
        """
        self._reply_tokens = max(self._reply_tokens, output_tokens)
        estimate, visible = map(estimate_message, (message, replace(message, echo=None)))
        if message.echo and output_tokens:
            likely = max(output_tokens + visible, estimate // 2)
            self._overestimates[message] = max(0, estimate - likely)

    def _plan(self, request: Request, cap: int) -> _BudgetedCall | Halt:
        """Lower the request's output cap to what the budget and the window leave, or halt."""
        budget, state = self._budget, self._log.state
        if state.turns >= budget.max_turns:
            return Halt("turn_limit", f"all {budget.max_turns} turns are used")
        size = self._size(request)
        room: dict[HaltReason, int] = {
            "context_overflow": self.info.context_window - size,
            "token_limit": budget.max_tokens - state.charged_tokens - size,
        }
        if budget.max_cost_usd is not None:
            room["cost_limit"] = self.affordable_output_tokens(
                size, budget.max_cost_usd - state.charged_usd
            )
        tightest = min(room, key=room.__getitem__)
        if room[tightest] < MIN_OUTPUT_TOKENS:
            return Halt(tightest, f"a request of up to {size:,} tokens leaves no room to reply")
        most = self.info.max_output_tokens
        wanted = request.max_output_tokens or most
        output = min(wanted, room[tightest])
        if lowered_for_run := cap < min(output, most):
            output = cap
        capped = self._cost_limit is not None or budget.max_cost_usd is not None
        max_usd = self._model.max_cost_usd(size, output) if capped else None
        return _BudgetedCall(
            replace(request, max_output_tokens=output),
            size,
            output,
            max_usd or 0.0,
            clamped_by=tightest if output < wanted else None,
            has_own_cap=output == wanted < most,
            lowered_for_run=lowered_for_run,
        )

    def _fits_with_calls_in_flight(self, plan: _BudgetedCall) -> bool:
        """Return whether the budget covers this call and those in flight at their worst."""
        budget, state, plans = self._budget, self._log.state, (*self._in_flight, plan)
        tokens = sum(each.input_tokens + each.output_tokens for each in plans)
        usd = sum(each.max_usd for each in plans)
        return not self._in_flight or (
            state.turns + len(plans) <= budget.max_turns
            and state.charged_tokens + tokens <= budget.max_tokens
            and (budget.max_cost_usd is None or state.charged_usd + usd <= budget.max_cost_usd)
        )

    def affordable_output_tokens(self, input_tokens: int, usd: float) -> int:
        """Return how many output tokens `usd` buys after the input is paid for."""
        most = self.info.max_output_tokens
        for_input = self._model.max_cost_usd(input_tokens, 0) or 0.0
        for_both = self._model.max_cost_usd(input_tokens, most) or 0.0
        if for_both <= usd:
            return most
        return 0 if for_input >= usd else int(most * (usd - for_input) / (for_both - for_input))

    async def _attempt(self, plan: _BudgetedCall, *, may_retry: bool) -> Reply | Halt | ModelError:
        """Send once. A `ModelError` is returned only if it is to be retried."""
        async with (
            self._share_request(plan.request)
            if self._share_request
            else nullcontext(False) as shared
        ):
            if shared:
                return await self._send(plan, may_retry, shared=True)
            return await self._pay_and_send(plan, may_retry)

    async def _pay_and_send(
        self, plan: _BudgetedCall, may_retry: bool
    ) -> Reply | Halt | ModelError:
        clock, state = self._log.clock, self._log.state
        if self._cost_limit:
            try:
                with clock.waiting():
                    await self._cost_limit.reserve(plan.max_usd)
            except RunPaused as pause:
                raise _OverRunLimit(pause) from None
        try:
            with clock.waiting():
                await self._model.admit(plan.input_tokens + plan.output_tokens)
            return await self._send(plan, may_retry, shared=False)
        finally:
            if self._cost_limit:
                self._cost_limit.settle(plan.max_usd, state.paid_usd - self._settled_usd)
                self._settled_usd = state.paid_usd

    async def _send(
        self, plan: _BudgetedCall, may_retry: bool, *, shared: bool
    ) -> Reply | Halt | ModelError:
        context, now = self._log.add_request(plan.request), self._log.clock.now
        started = heard_at = now()

        def hear(text: str) -> None:
            nonlocal heard_at
            heard_at = now()
            if text and self._on_text:
                self._on_text(text)

        def record(ending: Reply | CallError) -> float:
            duration_s = now() - started
            self._log.add(_model_call_event(plan, context, duration_s, ending, shared))
            return duration_s

        try:
            reply = await self._model.send(plan.request, hear)
        except ModelError as error:
            retry = error.retryable and may_retry
            took_s = record(CallError(error.kind, str(error), retry, error.usage, error.cost_usd))
            if not retry:
                return Halt(error.kind, str(error))
            self._log.clock.refund(took_s)
            return error
        except BenchError as error:
            record(CallError("provider_error", str(error)))
            raise
        except asyncio.CancelledError:
            stalled = not shared and now() - heard_at >= STALL_SHARE * self._budget.timeout_s
            said = "cut off before the reply was complete"
            record(CallError("timeout", said, usage=Usage(), stalled=stalled))
            raise
        self._durations_s.append(record(reply))
        self._underestimate += max(0, (reply.usage.input_tokens or 0) - plan.input_tokens)
        injected = isinstance(self._log.entries[-2].event, Fault)  # Logged just before the call.
        if reply.reasoned:
            self._note_reasoning(reply.message, reply.usage.output_tokens or 0)
        if reply.finish == "length" and not injected:
            return self._halt_after_cut(plan, reply) or reply
        return reply

    def _halt_after_cut(self, plan: _BudgetedCall, reply: Reply) -> Halt | None:
        """Return the limit of ours that cut a reply off, or None if the arm is to deal with it."""
        cap, info = plan.output_tokens, self.info
        if plan.lowered_for_run:
            raise RunPaused(
                f"A reply was cut off at {cap:,} tokens, because the run's cost limit could not "
                "cover a longer one. Raise --max-run-cost to go on."
            )
        # A prompt that leaves less than the usual room has overflowed, whatever the model did.
        small_window = plan.clamped_by == "context_overflow" and cap >= reply_room(info)
        if plan.clamped_by and not (info.may_reason and small_window):
            return Halt(plan.clamped_by, f"only {cap} tokens were left for the reply")
        filled = (reply.usage.output_tokens or 0) >= 0.95 * cap and not _repeats_itself(reply)
        is_ours = (info.weights and filled) or (info.may_reason and (reply.reasoned or filled))
        if plan.has_own_cap or not is_ours:
            return None
        return Halt("reply_cut", f"{_why_cut(info, cap, small_window)}, and start a new run.")


def _why_cut(info: ModelInfo, cap: int, small_window: bool) -> str:
    """Say which cap cut a reply off, and how to give the model more room."""
    if info.weights:
        return (
            f"A reply was cut off at {cap:,} tokens, the most that the embedded model writes. "
            "Ask for a shorter answer or give another --model"
        )
    setting = "max_output_tokens"
    if small_window or 2 * info.max_output_tokens > info.context_window:
        setting = "the server's window and context_window"
    return (
        f"A reply was cut off with an output cap of {cap:,} tokens, which reasoning counts "
        f"against. Raise {setting} for {info.name} in {CONFIG_FILE}, or lower --reasoning"
    )


def reply_room(info: ModelInfo) -> int:
    """Return how many tokens of the window a long conversation must leave for the reply."""
    thinks_at_length = info.may_reason and info.context_window >= _LARGE_WINDOW
    return min(info.max_output_tokens, info.context_window // (4 if thinks_at_length else 8))


def _repeats_itself(reply: Reply) -> bool:
    """Return whether a reply ends in a loop, which no output cap would have been enough for."""
    text = reply.message.text + "".join(call.arguments for call in reply.message.calls)
    earlier = text.rfind(text[-_REPETITION_CHARS:], 0, -1)
    period = len(text) - _REPETITION_CHARS - earlier
    return earlier >= 0 and period > 0 and text.endswith(text[-period:] * _REPETITIONS)


def _model_call_event(
    plan: _BudgetedCall,
    context: tuple[tuple[int, int], ...],
    duration_s: float,
    ending: Reply | CallError,
    shared: bool,
) -> ModelCall:
    usage, tokens, usd = ending.usage, 0, 0.0
    retried = isinstance(ending, CallError) and ending.retried
    if usage is not None:
        # What was not reported is charged at a high estimate, or a silent server would be free.
        tokens = plan.input_tokens if usage.input_tokens is None else usage.input_tokens
        if usage.output_tokens is not None:
            tokens += usage.output_tokens
        elif isinstance(ending, Reply):
            tokens += min(plan.output_tokens, estimate_request(Request((ending.message,))))
        elif not retried:
            tokens += plan.output_tokens
        usd = ending.cost_usd if usage.complete and ending.cost_usd is not None else plan.max_usd
    return ModelCall(
        context=context,
        max_output_tokens=plan.output_tokens,
        duration_s=round(duration_s, 4),
        reply=ending if isinstance(ending, Reply) else None,
        error=ending if isinstance(ending, CallError) else None,
        estimated_input_tokens=plan.input_tokens,
        charged_tokens=tokens,
        charged_usd=usd,
        shared=shared,
    )


def _backoff_s(error: ModelError, failures: float) -> float:
    """Return how long to wait before a retry, with jitter so that trials do not retry at once."""
    if error.retry_after_s is not None:
        return error.retry_after_s * random.uniform(1.0, 1.1)
    return min(30.0, 0.5 * 2.0**failures) * random.uniform(0.5, 1.0)
