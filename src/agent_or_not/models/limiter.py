"""The rate limiter that all trials on one provider's account share.

It keeps to the limits that the user states, and learns the others. Whenever the server refuses a
request, or its headers say that it would, all requests pause. The requests that got through between
two pauses, divided by the time between them, give a rate that the server sustains. Requests then go
on at that rate.

A burst of refusals looks like a very low limit until it is over. So a rate is held only briefly and
then raised, unless the server's headers or an earlier period confirm it.
"""

import asyncio
import logging
import math
import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from agent_or_not.core.errors import RunPaused
from agent_or_not.core.usage import Usage
from agent_or_not.models.rate_limit_headers import RateLimitStatus

LONGEST_WAIT_S = 300.0
"""A limit that lasts longer than this ends the run, which can be resumed."""

_MINUTE_S = 60.5  # With room for requests that take unequal times to arrive.
_SPACING_S = 0.004
"""Requests start this far apart while concurrency builds up, and whenever many are in flight.

So a refusal stops the requests behind it. Also, a call takes about 2 ms of our own CPU. If calls
started closer together, their replies would queue here and the wait would be recorded as latency.
"""
MANY_IN_FLIGHT = 16
_BUILD_UP = 250
"""The build-up ends after this many requests, since with instant replies it would never end."""
_MARGIN = 1.05
"""Requests are sent this much further apart than the server was seen to sustain."""
_FIRST_HOLD_S = 4.0
_HOLD_CYCLES, _HOLD_S_PER_REQUEST = 4, 8.0
"""A confirmed rate is held for this many periods, and at most this long for each request."""
_FEWEST_FOR_PACE, _FEWEST_FOR_WINDOW, _LONG_WINDOW_S = 4, 10, 8.0
_LONGEST_GAP_S = 30.0
_MOST_SLOWDOWNS = 3
_LONGEST_BACKOFF_S = 30.0
_WARN_AFTER_S, _WARN_EVERY_S = 1.5, 20.0
_REFUSED = "it has refused requests as too many"
_ANNOUNCED = "its replies say that the allowance is used up"
_STATED = "requests_per_minute or tokens_per_minute is reached"


@dataclass(slots=True)
class _Period:
    """The requests between two pauses."""

    began: float
    sent: int = 0
    refused: int = 0
    gap_s: float = 0.0
    """The time between requests at the start of the period."""
    hold_s: float = _FIRST_HOLD_S
    """How long that gap is kept. The longer it is kept, the more gently it then shrinks."""
    sent_faster: int = 0
    """How many requests were sent after the gap began to shrink."""

    @property
    def passed(self) -> int:
        return self.sent - self.refused


@dataclass(frozen=True, slots=True, order=True)
class _HeaderLimit:
    """A limit in a reply's headers, converted to requests of the usual size."""

    last_number: int
    """The number, within the current period, of the last request that the limit has room for."""
    until: float
    """When the limit resets, on the monotonic clock."""
    full_capacity: int
    """How many requests the limit has room for after a reset."""
    stated_by_number: int
    """The number of the request whose reply stated the limit."""


@dataclass(slots=True)
class Ticket:
    """The limiter's record of one request that was sent."""

    sent_at: float
    tokens: int
    period: _Period
    number: int


class Limiter:
    """Decides when each request may be sent.

    For each request call `admit`, `start_request` and `end_request`, and then `served` if it got a
    reply or `refused` if it was rate limited.
    """

    def __init__(
        self,
        requests_per_minute: int | None,
        tokens_per_minute: int | None,
        name: str = "the provider",
    ) -> None:
        self._name = name
        self._max_requests, self._max_tokens = requests_per_minute, tokens_per_minute
        self._last_minute: deque[Ticket] = deque()
        self._turn = asyncio.Lock()
        self._admitted_tokens = 0
        self._in_flight = self._peak = 0
        self._last_sent_at = self._gap_s = 0.0
        self._period = _Period(0.0)
        self._previous = _Period(0.0)
        self._failed_probes = self._slowdowns = 0
        self._refused_since = 0.0
        self._room_expected_at = 0.0
        self._cause = ""
        self._warned_at = -_WARN_EVERY_S
        self._typical_size: dict[str, float] = {"requests": 1.0}
        self._announced: _HeaderLimit | None = None

    async def admit(self, tokens: int) -> None:
        """Wait for this request's turn. Call `start_request` before awaiting anything else."""
        async with self._turn:
            while (delay_s := self._delay_s(tokens, time.monotonic())) > 0:
                self._warn_of_wait(delay_s, tokens)
                await asyncio.sleep(min(delay_s, 0.25))  # A reply may free some room meanwhile.
            self._admitted_tokens = tokens

    def _warn_of_wait(self, delay_s: float, tokens: int) -> None:
        """Warn now and then that the run is waiting for a rate limit, and why."""
        now = time.monotonic()
        slow = delay_s >= _WARN_AFTER_S or self._failed_probes
        if not slow or now < self._warned_at + _WARN_EVERY_S:
            return
        self._warned_at = now
        cause = _STATED if self._stated_room_at(tokens, now) > now else self._cause
        logging.getLogger(__name__).warning(
            f"Waiting {math.ceil(delay_s)} s for the rate limit of {self._name}: {cause}."
        )

    def start_request(self) -> Ticket:
        """Record that the admitted request is being sent."""
        now, period = time.monotonic(), self._period
        ticket = Ticket(now, self._admitted_tokens, period, period.sent)
        period.began = period.began if period.sent else now
        period.sent += 1
        self._last_sent_at = now
        self._in_flight += 1
        self._peak = max(self._peak, self._in_flight)
        if self._max_requests or self._max_tokens:
            self._last_minute.append(ticket)
        if period.sent > 1 and now >= period.began + period.hold_s:
            period.sent_faster += 1
            doubt = period.sent_faster * (_FIRST_HOLD_S / period.hold_s) ** 2
            self._gap_s *= 1 - min(1.0, doubt) / 2
            self._slowdowns = 0
        return ticket

    def end_request(self) -> None:
        """Record that a request is over, however it ended."""
        self._in_flight -= 1

    def served(self, ticket: Ticket, usage: Usage, allowances: Iterable[RateLimitStatus]) -> None:
        """Learn from a reply's usage and its rate-limit headers."""
        if usage.input_tokens is not None and usage.output_tokens is not None:
            ticket.tokens = usage.input_tokens + usage.output_tokens
            fresh = usage.input_tokens - (usage.cached_tokens or 0)
            sizes = (ticket.tokens, fresh, usage.output_tokens)
            for unit, size in zip(("tokens", "input-tokens", "output-tokens"), sizes, strict=True):
                self._typical_size[unit] = 0.8 * self._typical_size.get(unit, size) + 0.2 * size
        stale = self._announced is not None and self._announced.stated_by_number > ticket.number
        if ticket.period is self._period and not stale:
            self._announced = min(self._limits(ticket, allowances), default=self._announced)

    def _limits(
        self, ticket: Ticket, allowances: Iterable[RateLimitStatus]
    ) -> Iterator[_HeaderLimit]:
        now = time.monotonic()
        for each in allowances:
            if (
                each.unit in self._typical_size
                and now - ticket.sent_at < each.reset_s < LONGEST_WAIT_S
            ):
                size = max(1.0, self._typical_size[each.unit])
                room, whole = int(each.remaining / size), int((each.limit or 0) / size)
                yield _HeaderLimit(ticket.number + room, now + each.reset_s, whole, ticket.number)

    def refused(self, ticket: Ticket, retry_after_s: float | None) -> None:
        """Pause all requests after a rate-limit error. Raise `RunPaused` if it never lifts."""
        now = time.monotonic()
        ticket.tokens = 0
        ticket.period.refused += 1
        if ticket.period is not self._period:
            # It was under way before the pause began, so it is no new refusal.
            if ticket.period is self._previous and not self._period.sent:
                self._resume_at(max(self._period.began, now + (retry_after_s or 0.0)))
            return
        if ticket.number == 0 and self._previous.sent:
            self._failed_probes += 1
            if now - self._refused_since > LONGEST_WAIT_S:
                raise RunPaused("The provider's rate limit has let nothing pass for five minutes.")
        else:
            self._end_period(now)
        if retry_after_s is not None:
            self._resume_at(now + retry_after_s)
        else:
            backoff_s = min(_LONGEST_BACKOFF_S, 2.5 ** min(self._failed_probes, 4))
            self._resume_at(max(now + backoff_s, self._room_expected_at))

    def _end_period(self, now: float) -> None:
        ended, earlier = self._period, self._previous
        # As many got through as the time before: the window is likely to be as long, too.
        same = earlier.passed >= _FEWEST_FOR_WINDOW and _within_factor_of_two(
            ended.passed, earlier.passed
        )
        window_s = ended.began - earlier.began
        foreseen = same and window_s > _LONG_WINDOW_S
        self._room_expected_at = ended.began + window_s if foreseen else 0.0
        self._previous, self._refused_since, self._failed_probes = ended, now, 0
        self._slowdowns = self._slowdowns % (_MOST_SLOWDOWNS + 1) + 1

    def _resume_at(self, moment: float, *, announced: bool = False) -> None:
        """Start a new period at `moment`, at the rate that the last one sustained."""
        before, cycle_s = self._previous, moment - self._previous.began
        # If slowing down has not helped, the refusals do not depend on our pace.
        paced = before.passed > 0 and self._slowdowns <= _MOST_SLOWDOWNS
        gap_s = _MARGIN * cycle_s / before.passed if paced else 0.0
        if announced or (
            before.passed >= _FEWEST_FOR_PACE and _within_factor_of_two(gap_s, before.gap_s)
        ):
            hold_s = min(_HOLD_CYCLES * cycle_s, _HOLD_S_PER_REQUEST * before.passed)
        else:
            hold_s = before.hold_s / _HOLD_CYCLES
        if announced and not before.sent_faster:  # A sliding window frees its room bit by bit.
            gap_s, hold_s = max(gap_s, before.gap_s), max(hold_s, before.hold_s)
        hold_s = max(hold_s, _FIRST_HOLD_S)
        self._gap_s = min(gap_s, hold_s, _LONGEST_GAP_S)
        self._period = _Period(moment, gap_s=self._gap_s, hold_s=hold_s)
        self._announced, self._peak = None, 0
        self._cause = _ANNOUNCED if announced else _REFUSED

    def _delay_s(self, tokens: int, now: float) -> float:
        announced = self._announced
        if announced and self._period.sent > announced.last_number and now < announced.until:
            # A period that began on a nearly empty allowance would understate the rate.
            self._period.sent = max(self._period.sent, announced.full_capacity)
            self._end_period(now)
            self._resume_at(announced.until, announced=True)
        is_building_up = 0 < self._peak <= self._in_flight and self._period.sent < _BUILD_UP
        spaced = is_building_up or self._in_flight >= MANY_IN_FLIGHT
        paced = self._last_sent_at + max(self._gap_s, _SPACING_S if spaced else 0.0)
        return max(paced, self._period.began, self._stated_room_at(tokens, now)) - now

    def _stated_room_at(self, tokens: int, now: float) -> float:
        """Return when the limits in the user's settings next have room for a request."""
        recent = self._last_minute
        while recent and recent[0].sent_at + _MINUTE_S <= now:
            recent.popleft()
        if not recent:
            return now
        full = self._max_requests is not None and len(recent) >= self._max_requests
        if self._max_tokens is not None:
            # `tokens` includes the output cap, which alone may exceed a small allowance.
            full |= (
                sum(ticket.tokens for ticket in recent) + min(tokens, self._max_tokens // 2)
                > self._max_tokens
            )
        return recent[0].sent_at + _MINUTE_S if full else now


def _within_factor_of_two(one: float, other: float) -> bool:
    return max(one, other) < 2 * min(one, other)
