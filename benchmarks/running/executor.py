"""Where a run's trials are executed: in this process, or on the workers of a cluster."""

import gc
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from typing import Protocol, TypeAlias

from agent_or_not.benchmarks.arms.arm import prepared
from agent_or_not.benchmarks.running.plan import Plan
from agent_or_not.benchmarks.settings.faults import check_tools, parse_faults
from agent_or_not.benchmarks.trial.attempt import TrialContext, run_trial
from agent_or_not.benchmarks.trial.caching import ServiceCache
from agent_or_not.benchmarks.trial.conversation import ConversationCap
from agent_or_not.benchmarks.trial.delays import DelayMonitor
from agent_or_not.benchmarks.trial.job import Job
from agent_or_not.benchmarks.trial.own_code import ScoringStopped
from agent_or_not.benchmarks.trial.serving import open_servers
from agent_or_not.benchmarks.trial.simulated_user import UserModel
from agent_or_not.core.budget import RunCostLimit
from agent_or_not.core.log import Sink
from agent_or_not.core.model import ModelInfo
from agent_or_not.core.trial import Trial
from agent_or_not.models.limiter import MANY_IN_FLIGHT
from agent_or_not.models.registry import open_models
from agent_or_not.scoring.judge import Judge
from agent_or_not.tools import sandbox

Batch: TypeAlias = Sequence[Job]
"""The jobs of one case, to be run one after another in one place."""
NewLog: TypeAlias = Callable[[], tuple[int, Sink]]


class Executor(Protocol):
    """Runs jobs and yields their trials. `Runner` decides which jobs run, and stores the trials."""

    @property
    def models(self) -> list[ModelInfo]: ...

    @property
    def concurrency(self) -> int:
        """How many batches it works on at once."""

    @property
    def cost_limit(self) -> RunCostLimit | None: ...

    def batches(self, jobs: Iterable[Job]) -> Iterable[Batch]:
        """Group the jobs that must run together, keeping their order."""

    def attempt(self, batch: Batch, new_log: NewLog) -> AsyncIterator[Trial]:
        """Run a batch and yield its trials. Each trial's events go to a log from `new_log`."""


@dataclass(frozen=True)
class LocalExecutor:
    """Runs trials in this process, one job to a batch."""

    context: TrialContext
    concurrency: int

    @property
    def models(self) -> list[ModelInfo]:
        return [model.info for model in self.context.models.values()]

    @property
    def cost_limit(self) -> RunCostLimit | None:
        return self.context.cost_limit

    def batches(self, jobs: Iterable[Job]) -> Iterable[Batch]:
        return ((job,) for job in jobs)

    async def attempt(self, batch: Batch, new_log: NewLog) -> AsyncIterator[Trial]:
        for job in batch:
            log_id, sink = new_log()
            try:
                trial = await run_trial(self.context, job, sink, log_id)
            except ScoringStopped as stopped:
                yield replace(stopped.trial, log_id=log_id)
                raise stopped.error from stopped.error.__cause__
            yield trial


@asynccontextmanager
async def open_local_executor(
    plan: Plan, cost_limit: RunCostLimit | None
) -> AsyncIterator[LocalExecutor]:
    """Start the models and servers, and load all that is lazy, before any trial's clock starts."""
    sandbox.require_for(plan.loaded.task.problem("").tools)
    if plan.loaded.file:  # A Python task may hold its own labels.
        sandbox.hide(plan.loaded.file)
    async with AsyncExitStack() as stack:
        task = plan.loaded.task
        servers = await stack.enter_async_context(open_servers(task.mcp))
        task = replace(task, tools=(*task.tools, *(t for each in servers for t in each.tools)))
        faults = parse_faults(plan.settings.faults)
        check_tools(faults, [tool.name for tool in task.problem("").tools])
        wanted = {each.name: each for each in plan.all_endpoints}
        await stack.enter_async_context(
            prepared(plan.distinct_arms, task.schema, [*wanted.values()])
        )
        opened = await stack.enter_async_context(open_models([*wanted.values()]))
        models = dict(zip(wanted, opened, strict=True))
        if plan.concurrency > MANY_IN_FLIGHT:
            gc.collect()  # The imports have made a full collection due, which stalls every trial.
        context = TrialContext(
            task,
            {each.name: each for each in plan.arms_on_models},
            {each.name: models[each.name] for each in plan.endpoints},
            plan.budget,
            plan.settings.seed,
            cost_limit,
            judge=Judge(models[plan.judge.name], cost_limit) if plan.judge else None,
            strategy=plan.settings.context,
            faults=faults,
            servers=servers,
            user_model=UserModel(models[plan.user.name], plan.settings.max_user_turns, cost_limit)
            if plan.user
            else None,
            conversation_cap=ConversationCap.of(plan.settings),
            concurrent=plan.concurrency > 1 or bool(plan.settings.cluster),
            cache=ServiceCache({each.name: each for each in plan.endpoints}),
            monitor=DelayMonitor(
                shared_loop=plan.concurrency > 1,
                embedded=any(each.embedded for each in plan.endpoints),
            ),
        )
        yield LocalExecutor(context, plan.concurrency)
