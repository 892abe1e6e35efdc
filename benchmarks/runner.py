"""Working through a run's trials with a number of them in flight, storing each as it ends."""

import asyncio
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace

from agent_or_not.benchmarks.schedule import Job
from agent_or_not.benchmarks.store import RunWriter
from agent_or_not.core.errors import BenchError, RunPaused
from agent_or_not.core.log import Sink
from agent_or_not.core.trial import Trial

Attempt = Callable[[Job, Sink], Awaitable[Trial]]
OUTAGE_TRIALS = 10
"""After this many environment failures in a row, the provider is taken to be down."""


class Runner:
    def __init__(
        self,
        jobs: Iterable[Job],
        attempt: Attempt,
        writer: RunWriter,
        on_trial: Callable[[Trial], None],
        enough: Callable[[set[str]], bool] | None = None,
    ) -> None:
        """`enough` is told which cases still have trials to come, and may end the run early."""
        self._jobs = deque(jobs)
        self._attempt = attempt
        self._writer = writer
        self._on_trial = on_trial
        self._enough = enough
        self._open = Counter(job.case.id for job in self._jobs)
        self._current_case: str | None = None
        self._winding_down = False
        self._error: BenchError | None = None
        self._failed_in_a_row = 0

    @property
    def finished(self) -> bool:
        return not self._jobs

    async def run(self, concurrency: int) -> None:
        # Trials that were in flight at the decision also count, and may undo it: then go on.
        while self._jobs and not (self._enough and self._enough(set(self._open))):
            self._winding_down = False
            async with asyncio.TaskGroup() as workers:
                for _ in range(min(concurrency, len(self._jobs))):
                    workers.create_task(self._work())
            if self._error:
                raise self._error

    async def _work(self) -> None:
        while job := self._next():
            try:
                log_id, sink = self._writer.new_log()
                trial = replace(await self._attempt(job, sink), log_id=log_id)
                self._writer.add_trial(trial)
                self._note(trial)
            except BenchError as error:
                # The other trials in flight are paid for, so they are left to end.
                self._error = self._error or error

    def _next(self) -> Job | None:
        if self._error or not self._jobs:
            return None
        if self._winding_down and self._jobs[0].case.id != self._current_case:
            return None
        self._current_case = self._jobs[0].case.id
        return self._jobs.popleft()

    def _note(self, trial: Trial) -> None:
        self._on_trial(trial)
        self._failed_in_a_row = (
            0 if trial.score is not None or trial.faults else self._failed_in_a_row + 1
        )
        if self._failed_in_a_row >= OUTAGE_TRIALS and self._jobs:
            raise outage(trial, f"{self._failed_in_a_row} trials in a row")
        self._open[trial.case] -= 1
        if not self._open[trial.case]:
            del self._open[trial.case]
            if self._enough and not self._winding_down:
                self._winding_down = self._enough(set(self._open))


def outage(trial: Trial, which: str) -> RunPaused:
    detail = trial.outcome.detail if trial.outcome else trial.failure
    return RunPaused(f"The provider failed {which}. The last error: {detail}")
