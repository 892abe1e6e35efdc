"""A trial's clock, which stands still while the trial waits."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager


class Clock:
    """Working time on a monotonic clock. Overlapping waits count once."""

    def __init__(self) -> None:
        self.waited_s = 0.0
        self._started = time.perf_counter()
        self._waits = 0
        self._paused_at = 0.0
        self._deadline: tuple[asyncio.Timeout, float] | None = None

    @property
    def working_s(self) -> float:
        now = self._paused_at if self._waits else time.perf_counter()
        return now - self._started - self.waited_s

    @asynccontextmanager
    async def deadline(self, limit_s: float) -> AsyncIterator[asyncio.Timeout]:
        """Start from zero, and raise `TimeoutError` after this much working time."""
        self._started, self.waited_s = time.perf_counter(), 0.0
        async with asyncio.timeout(limit_s) as timeout:
            self._deadline = (timeout, limit_s)
            try:
                yield timeout
            finally:
                self._deadline = None

    @contextmanager
    def waiting(self) -> Iterator[None]:
        if not self._waits:
            self._paused_at = time.perf_counter()
        self._waits += 1
        self._move_deadline()
        try:
            yield
        finally:
            self._waits -= 1
            if not self._waits:
                self.waited_s += time.perf_counter() - self._paused_at
            self._move_deadline()

    def refund(self, seconds: float) -> None:
        """Book time that has already passed as waiting, such as a request that was turned away."""
        self.waited_s += min(seconds, self.working_s)
        self._move_deadline()

    def _move_deadline(self) -> None:
        if self._deadline is None or self._deadline[0].expired():
            return
        timeout, limit_s = self._deadline
        due = asyncio.get_running_loop().time() + limit_s - self.working_s
        timeout.reschedule(None if self._waits else due)
