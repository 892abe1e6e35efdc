"""Watching for time on a trial's clock that was neither the arm's nor the model's."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

_TICK_S = 0.02
_EMBEDDED_TICK_S = 0.2
"""Each tick takes a core from the embedded model, whose trials last seconds in any case."""
_NOTICEABLE_S = 0.005


@dataclass(slots=True, eq=False)
class Delays:
    """`Trial` explains the two figures."""

    began: float
    lag_s: float = 0.0
    starved_s: float = 0.0


class DelayMonitor:
    def __init__(self, *, shared_loop: bool = False, embedded: bool = False) -> None:
        """A trial that has the event loop to itself can be held up only by its own work."""
        self._shared_loop = shared_loop
        self._embedded = embedded
        self._open: set[Delays] = set()
        self._tick: asyncio.TimerHandle | None = None

    @contextmanager
    def watching(self) -> Iterator[Delays]:
        delays = Delays(asyncio.get_running_loop().time())
        before = _waits_for_a_core() if self._embedded else {}
        self._open.add(delays)
        if self._shared_loop and self._tick is None:
            self._beat()
        try:
            yield delays
        finally:
            self._note_lateness(delays)
            self._open.remove(delays)
            if before:
                now = _waits_for_a_core()
                waits = (now[thread] - before[thread] for thread in before.keys() & now.keys())
                delays.starved_s = round(max(waits, default=0.0), 3)

    def _beat(self) -> None:
        self._note_lateness(*self._open)
        loop, tick_s = asyncio.get_running_loop(), _EMBEDDED_TICK_S if self._embedded else _TICK_S
        self._tick = loop.call_later(tick_s, self._beat) if self._open else None

    def _note_lateness(self, *trials: Delays) -> None:
        now = asyncio.get_running_loop().time()
        if self._tick and (late_s := now - self._tick.when()) > _NOTICEABLE_S:
            for each in trials:
                each.lag_s = max(each.lag_s, round(min(late_s, now - each.began), 3))


def _waits_for_a_core() -> dict[Path, float]:
    """How long each thread of our child processes has been ready to run and had no core.

    Only Linux tells. Elsewhere the answer is empty.
    """
    import psutil

    waits = {}
    for child in psutil.Process().children():
        with suppress(OSError, IndexError, ValueError):
            for thread in Path(f"/proc/{child.pid}/task").iterdir():
                waits[thread] = int((thread / "schedstat").read_text().split()[1]) / 1e9
    return waits
