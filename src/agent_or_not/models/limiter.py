"""One gate for all trials that share a provider's rate limits.

It keeps to the limits that the user states, and learns the others. Whenever the server refuses a
request, or its headers say that it would, everyone pauses. What got through between two pauses,
over the time between them, is a rate that the server sustains, and requests go on at that pace.
"""

import asyncio
import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from agent_or_not.core.errors import RunPaused
from agent_or_not.core.usage import Usage
from agent_or_not.models.hints import Allowance

LONGEST_WAIT_S = 300.0
"""A limit that lasts longer than this ends the run, which can be resumed."""

_MINUTE_S = 60.5  # With room for requests that take unequal times to arrive.
_RAMP_S, _PROVEN_RAMP_S = 0.004, 0.001
_MARGIN = 1.05
_LONGEST_GAP_S = 30.0
_MOST_SLOWDOWNS = 3


@dataclass(slots=True)
class _Stretch:
    """The requests between two pauses."""

    began: float
    sent: int = 0
    refused: int = 0
    served: bool = False


@dataclass(frozen=True, slots=True, order=True)
class _Announced:
    """A limit in a reply's headers, converted to requests of the usual size."""

    last_place: int
    """In this stretch, of the last request that fits."""
    until: float
    when_whole: int
    heard_at_place: int


@dataclass(slots=True)
class Ticket:
    """One request that was sent."""

    sent_at: float
    tokens: int
    stretch: _Stretch
    place: int


class Limiter:
    def __init__(self, requests_per_minute: int | None, tokens_per_minute: int | None) -> None:
        self._max_requests, self._max_tokens = requests_per_minute, tokens_per_minute
        self._last_minute: deque[Ticket] = deque()
        self._turn = asyncio.Lock()
        self._admitted_tokens = 0
        self._in_flight = self._peak = 0
        self._last_sent_at = self._gap_s = 0.0
        self._now = _Stretch(0.0)
        self._before = _Stretch(0.0)
        self._failed_probes = self._slowdowns = 0
        self._refused_since = 0.0
        self._typical: dict[str, float] = {"requests": 1.0}
        self._announced: _Announced | None = None

    async def admit(self, tokens: int) -> None:
        """Wait for this request's turn. `depart` must follow before anything else is awaited."""
        async with self._turn:
            while (delay_s := self._delay_s(tokens, time.monotonic())) > 0:
                await asyncio.sleep(min(delay_s, 0.25))  # A reply may free some room meanwhile.
            self._admitted_tokens = tokens

    def depart(self) -> Ticket:
        now, stretch = time.monotonic(), self._now
        ticket = Ticket(now, self._admitted_tokens, stretch, stretch.sent)
        stretch.began = stretch.began if stretch.sent else now
        stretch.sent += 1
        self._last_sent_at = now
        self._in_flight += 1
        self._peak = max(self._peak, self._in_flight)
        if self._max_requests or self._max_tokens:
            self._last_minute.append(ticket)
        # A pace that has held for a while may be needlessly slow.
        proof = min(100, 4 * max(1, self._before.sent - self._before.refused))
        if stretch.sent > proof:
            self._gap_s *= 1 - 1 / proof
            self._slowdowns = 0
        return ticket

    def arrive(self) -> None:
        """The request is over, however it ended."""
        self._in_flight -= 1

    def served(self, ticket: Ticket, usage: Usage, allowances: Iterable[Allowance]) -> None:
        ticket.stretch.served = True
        if usage.input_tokens is not None and usage.output_tokens is not None:
            ticket.tokens = usage.input_tokens + usage.output_tokens
            fresh = usage.input_tokens - (usage.cached_tokens or 0)
            sizes = (ticket.tokens, fresh, usage.output_tokens)
            for unit, size in zip(("tokens", "input-tokens", "output-tokens"), sizes, strict=True):
                self._typical[unit] = 0.8 * self._typical.get(unit, size) + 0.2 * size
        stale = self._announced is not None and self._announced.heard_at_place > ticket.place
        if ticket.stretch is self._now and not stale:
            self._announced = min(self._limits(ticket, allowances), default=self._announced)

    def _limits(self, ticket: Ticket, allowances: Iterable[Allowance]) -> Iterator[_Announced]:
        now = time.monotonic()
        for each in allowances:
            if each.unit in self._typical and now - ticket.sent_at < each.reset_s < LONGEST_WAIT_S:
                size = max(1.0, self._typical[each.unit])
                room, whole = int(each.remaining / size), int((each.limit or 0) / size)
                yield _Announced(ticket.place + room, now + each.reset_s, whole, ticket.place)

    def refused(self, ticket: Ticket, retry_after_s: float | None) -> None:
        now = time.monotonic()
        ticket.tokens = 0
        ticket.stretch.refused += 1
        if ticket.stretch is not self._now:
            # It was under way before the pause began, so it is no new refusal.
            if ticket.stretch is self._before and not self._now.sent:
                self._resume_at(max(self._now.began, now + (retry_after_s or 0.0)))
            return
        if ticket.place == 0 and self._before.sent:
            self._failed_probes += 1
            if now - self._refused_since > LONGEST_WAIT_S:
                raise RunPaused("The provider's rate limit has let nothing pass for five minutes.")
        else:
            self._end_stretch(now)
        backoff_s = min(30.0, 2.5 ** min(self._failed_probes, 4))
        self._resume_at(now + (backoff_s if retry_after_s is None else retry_after_s))

    def _end_stretch(self, now: float) -> None:
        self._before, self._refused_since, self._failed_probes = self._now, now, 0
        self._slowdowns = self._slowdowns % (_MOST_SLOWDOWNS + 1) + 1

    def _resume_at(self, moment: float) -> None:
        passed = self._before.sent - self._before.refused
        # If slowing down has not helped, the refusals do not depend on our pace.
        paced = passed > 0 and self._slowdowns <= _MOST_SLOWDOWNS
        gap_s = _MARGIN * (moment - self._before.began) / passed if paced else 0.0
        self._gap_s = min(gap_s, _LONGEST_GAP_S)
        self._now, self._announced, self._peak = _Stretch(moment), None, 0

    def _delay_s(self, tokens: int, now: float) -> float:
        announced = self._announced
        if announced and self._now.sent > announced.last_place and now < announced.until:
            # A stretch that began on a nearly empty allowance would understate the rate.
            self._now.sent = max(self._now.sent, announced.when_whole)
            self._end_stretch(now)
            self._resume_at(announced.until)
        # Concurrency builds up one request at a time, so that a refusal stops the rest.
        step_s = _PROVEN_RAMP_S if self._now.served else _RAMP_S
        ramp_s = step_s if 0 < self._peak <= self._in_flight else 0.0
        paced = self._last_sent_at + max(self._gap_s, ramp_s)
        return max(paced, self._now.began, self._stated_room_at(tokens, now)) - now

    def _stated_room_at(self, tokens: int, now: float) -> float:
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
