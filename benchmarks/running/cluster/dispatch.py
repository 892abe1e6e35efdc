"""Handing batches to a cluster's workers, and to others when one is lost."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from distributed import Client

from agent_or_not.benchmarks.running.cluster.connecting import (
    check_software,
    connect,
    worker_addresses,
)
from agent_or_not.benchmarks.running.cluster.link import WorkerLink, WorkerLost
from agent_or_not.benchmarks.running.cluster.shipping import pack, pack_plan, users_code_by_value
from agent_or_not.benchmarks.running.cluster.updates import Scored
from agent_or_not.benchmarks.running.executor import Batch, NewLog
from agent_or_not.benchmarks.running.plan import Plan
from agent_or_not.benchmarks.trial.job import Job
from agent_or_not.core.budget import RunCostLimit
from agent_or_not.core.errors import BenchError, RunPaused, SetupError
from agent_or_not.core.model import ModelInfo
from agent_or_not.core.trial import Trial

PATIENCE_S = 60.0
"""How long a run with no worker left waits for one."""
_MAX_LOST_WORKERS = 3
_POLL_S = 0.5


@asynccontextmanager
async def open_cluster_executor(
    address: str, plan: Plan, cost_limit: RunCostLimit | None
) -> AsyncIterator["ClusterExecutor"]:
    with users_code_by_value(plan):
        async with connect(address) as client:
            if not (workers := await worker_addresses(client)):
                raise SetupError(f"The cluster has no worker. Start one: dask worker {address}")
            executor = ClusterExecutor(client, plan, cost_limit, len(workers))
            try:
                await executor.open(workers)
                yield executor
            finally:
                await executor.close()


class ClusterExecutor:
    """Runs trials on Dask workers.

    It never uses more workers than it began with, since the rate limits were divided among those.
    """

    def __init__(
        self, client: Client, plan: Plan, cost_limit: RunCostLimit | None, size: int
    ) -> None:
        self.models: list[ModelInfo] = []
        self.concurrency = size * plan.concurrency
        self._client, self.cost_limit, self._size = client, cost_limit, size
        self._slots_per_worker = plan.concurrency
        self._plan = pack_plan(plan, size)
        self._links: list[WorkerLink] = []
        self._busy: dict[WorkerLink, int] = {}
        self._numbers = itertools.count()
        self._tasks: list[asyncio.Task[None]] = []
        self._failure: BenchError | None = None

    async def open(self, workers: Iterable[str]) -> None:
        adding = [asyncio.create_task(self._add_worker(address)) for address in sorted(workers)]
        self._tasks += adding
        await asyncio.gather(*adding)
        if not self.models:
            raise SetupError("Every worker was lost while it started. Look at the workers' logs.")
        self._tasks.append(asyncio.create_task(self._replace_lost_workers()))

    async def close(self) -> None:
        await asyncio.gather(*(link.close() for link in self._links))
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def batches(self, jobs: Iterable[Job]) -> Iterable[Batch]:
        """Keep the arms of a case and repeat on one worker, so that their latencies compare."""
        groups = itertools.groupby(jobs, lambda job: (job.case.id, job.repeat))
        return (tuple(group) for _, group in groups)

    async def attempt(self, batch: Batch, new_log: NewLog) -> AsyncIterator[Trial]:
        """Run a batch. If its worker is lost, run all of it again, and keep the earlier events."""
        for _ in range(_MAX_LOST_WORKERS):
            trials: list[Trial] = []
            failure = None
            try:
                await self._run_on_a_worker(batch, new_log, trials)
            except WorkerLost:
                continue
            except BenchError as error:
                failure = error
            for trial in trials:
                yield trial
            if failure:
                raise failure
            return
        raise RunPaused(
            f"{_MAX_LOST_WORKERS} workers were lost while they ran case {batch[0].case.id}. "
            "Look at the workers' logs: the case may need more memory than they have."
        )

    async def _run_on_a_worker(self, batch: Batch, new_log: NewLog, trials: list[Trial]) -> None:
        link, number = await self._least_busy(), next(self._numbers)
        self._busy[link] += 1
        try:
            await link.begin(number, pack(batch))
            while update := await link.next_update(number):
                if not isinstance(update, Scored):
                    if update.entry.seq == 0:
                        log_id, sink = new_log()
                    sink(update.entry)
                else:
                    trials.append(replace(update.trial, log_id=log_id))
                    self.models = list(map(ModelInfo.merged_with, self.models, update.models))
        finally:
            self._busy[link] -= 1

    async def _least_busy(self) -> WorkerLink:
        waited_s = 0.0
        while waited_s < PATIENCE_S:
            if self._failure:
                raise self._failure
            free = (
                link
                for link, n in self._busy.items()
                if n < self._slots_per_worker and not link.lost
            )
            if link := min(free, key=self._busy.__getitem__, default=None):
                return link
            await asyncio.sleep(_POLL_S)
            waited_s = 0.0 if self._alive else waited_s + _POLL_S
        raise RunPaused(f"The cluster has had no worker for {PATIENCE_S:g} s. Start them again.")

    @property
    def _alive(self) -> list[WorkerLink]:
        return [link for link in self._links if not link.lost]

    async def _add_worker(self, address: str) -> None:
        self._links.append(link := WorkerLink(self._client, address, self.cost_limit))
        try:
            await check_software(self._client, address)
            models = await link.open(self._plan)
        except (WorkerLost, OSError):
            link.lost = True
            return
        if self.models not in ([], models):
            raise SetupError(f"The worker {address} has another model than the others. Align them.")
        self.models = list(map(ModelInfo.merged_with, self.models, models)) or models
        self._busy[link] = 0
        self._tasks.append(asyncio.create_task(link.listen()))

    async def _replace_lost_workers(self) -> None:
        while not self._failure:
            await asyncio.sleep(_POLL_S)
            if len(self._alive) >= self._size:
                continue
            try:
                with suppress(OSError):  # Without a scheduler, the wait for a worker runs out.
                    known = {link.address for link in self._links}
                    if new := await worker_addresses(self._client) - known:
                        await self._add_worker(min(new))
            except BenchError as error:
                self._failure = error
