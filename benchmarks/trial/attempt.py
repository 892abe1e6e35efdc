"""Run one trial: from a case and an arm to a scored record."""

import copy
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from agent_or_not.benchmarks.arms.external.counting import with_proxy_counts
from agent_or_not.benchmarks.arms.registry import ArmOnModel
from agent_or_not.benchmarks.arms.variants import with_variant
from agent_or_not.benchmarks.labels.keys import unlabelled_parts
from agent_or_not.benchmarks.settings.faults import FaultSpec
from agent_or_not.benchmarks.store.writes import writes_in
from agent_or_not.benchmarks.trial import scoring
from agent_or_not.benchmarks.trial.caching import ServiceCache
from agent_or_not.benchmarks.trial.circumstances import observe
from agent_or_not.benchmarks.trial.conversation import (
    ConversationCap,
    NextMessage,
    policy_for,
    run_arm,
    scripted_user,
)
from agent_or_not.benchmarks.trial.delays import DelayMonitor, Delays
from agent_or_not.benchmarks.trial.job import Job, faults_for
from agent_or_not.benchmarks.trial.model_faults import FaultyModel
from agent_or_not.benchmarks.trial.own_code import ScoringStopped, call_task_step, time_limit
from agent_or_not.benchmarks.trial.pairing import PairedModel, Pairing
from agent_or_not.benchmarks.trial.serving import RunningServer, with_fresh_servers
from agent_or_not.benchmarks.trial.simulated_user import UserModel
from agent_or_not.benchmarks.trial.skill_use import skill_tokens
from agent_or_not.benchmarks.trial.tool_faults import FaultyTools
from agent_or_not.benchmarks.trial.trajectory_flags import trajectory_flags
from agent_or_not.core.budget import Budget, RunCostLimit, Strategy
from agent_or_not.core.dialogue import Dialogue
from agent_or_not.core.errors import InputError
from agent_or_not.core.events import (
    LOOKUPS,
    NO_RECORDING,
    SHORTCUT,
    Entry,
    Start,
    ToolResult,
    UserCall,
    events_of,
)
from agent_or_not.core.harness import Harness
from agent_or_not.core.hashing import digest, fingerprint
from agent_or_not.core.log import Log, Sink, conversation_turns
from agent_or_not.core.model import Model
from agent_or_not.core.outcome import UNSCORED
from agent_or_not.core.shaping import as_text
from agent_or_not.core.state import State, fold
from agent_or_not.core.task import Case, Task
from agent_or_not.core.text import encodable
from agent_or_not.core.tools import Policy, Tool, as_tools
from agent_or_not.core.trace import has_reading_name
from agent_or_not.core.trial import Trial
from agent_or_not.core.usage import Usage
from agent_or_not.scoring.judge import Judge


@dataclass(frozen=True)
class TrialContext:
    """What all the trials of a run share."""

    task: Task
    arms_on_models: Mapping[str, ArmOnModel]
    models: Mapping[str, Model]
    budget: Budget
    seed: int = 0
    cost_limit: RunCostLimit | None = None
    faults: tuple[FaultSpec, ...] = ()
    judge: Judge | None = None
    strategy: Strategy = "window"
    monitor: DelayMonitor = field(default_factory=DelayMonitor)
    servers: Sequence[RunningServer] = ()
    cache: ServiceCache | None = None
    kept: bool = True
    """Whether the trials are stored. If not, a case's data is not hashed, and can be any object."""
    returns_to_caller: bool = False
    """Whether a hand-over ends the trial. Only `solve` sets it."""
    user_model: UserModel | None = None
    conversation_cap: ConversationCap = field(default_factory=ConversationCap)
    concurrent: bool = False
    """Whether several trials run at once, in this process or in others."""


async def run_trial(
    context: TrialContext, job: Job, sink: Sink | None = None, log_id: int | None = None
) -> Trial:
    """Run an arm on a case, and return the scored trial."""
    on_model = context.arms_on_models[job.arm]
    servers = () if on_model.arm.is_recorded else context.servers
    async with with_fresh_servers(context.task, job.case, servers) as task:
        own = context if task is context.task else replace(context, task=task)
        trial, log = await attempt(own, job, sink)
    seen = observe(log.entries, job.case, on_model.arm, task, servers)
    if context.cache and not on_model.arm.is_recorded:
        caching = context.cache.charge(
            trial, log.entries, on_model.model, job.case.input, job.shared_chars
        )
        seen = replace(seen, caching=caching)
    trial = replace(trial, circumstances=seen)
    if context.judge and job.pairing:
        for answer, scores in job.pairing.scored:
            context.judge.recall(context.task, job.case, answer, scores)
    timeout_s, judge = context.budget.timeout_s, context.judge
    return await scored(trial, context.task, job.case, log, timeout_s, judge, log_id=log_id)


def _with_risk(entry: Entry, task: Task) -> Entry:
    """Give a traced tool call the risk of the task's tool, since traces do not state it."""
    if isinstance(result := entry.event, ToolResult):
        risks = {each.name: each.risk for each in task.problem("").tools}
        served = (name for name in risks if name.endswith(f"_{result.tool}"))  # MCP adds a prefix.
        tool = result.tool if result.tool in risks or not task.mcp else next(served, result.tool)
        risk = risks.get(tool, "read" if has_reading_name(tool) else "write")
        return replace(entry, event=replace(result, tool=tool, risk=risk))
    return entry


async def attempt(
    context: TrialContext, job: Job, sink: Sink | None = None, policy: Policy | None = None
) -> tuple[Trial, Log]:
    """Run the arm without scoring it. `bench solve` takes this same path."""
    task, case, on_model = context.task, job.case, context.arms_on_models[job.arm]
    if load_recorded := on_model.arm.hooks.load_recorded:
        trial, entries = load_recorded(case, job.repeat)
        entries = [_with_risk(entry, task) for entry in entries]
        if sink:
            for entry in entries:
                sink(entry)
        return replace(trial, input_hash=input_hash(case)), Log.stored(entries)
    problem = task.problem(case.input, images=case.images)
    problem, budget, strategy = with_variant(
        on_model.arm, problem, context.budget, context.strategy
    )
    timeout_s = context.budget.timeout_s
    async with fresh_state(task, case, timeout_s) as state:
        _require_folder(problem.tools, state)
        log = Log(sink)
        writes = (tool.name for tool in problem.tools if tool.risk not in LOOKUPS)
        log.add(Start(*job.key, tuple(writes) if task.mcp and task.workflow else ()))
        model, faults = (
            context.models[on_model.model],
            faults_for(context.faults, job, context.seed),
        )
        claim = None
        if job.pairing:
            model = PairedModel(
                model, job.pairing, log.clock, real_time=on_model.arm.calls.concurrent
            )
            claim = model.claim
        model = FaultyModel(model, faults, log) if faults else model
        executor = FaultyTools(faults, log)

        def new_harness(budget: Budget, dialogue: Dialogue | None) -> Harness:
            harness = Harness(
                problem,
                model,
                budget,
                log=log,
                policy=policy or policy_for(task, case, problem.tools, dialogue),
                state=state,
                executor=executor,
                cost_limit=context.cost_limit,
                strategy=strategy,
                share_request=claim,
                dialogue=dialogue,
            )
            harness.returns_to_caller = context.returns_to_caller
            return harness

        user, cap = _user_of(context, job, log), context.conversation_cap
        with context.monitor.watching() as delays:
            await run_arm(on_model.arm.run, new_harness, log, budget, case, user, cap)
        trial = measure(job, log, budget, delays, kept=context.kept)
        if problem.skills:
            trial = replace(trial, skills=skill_tokens(problem.skills, log.entries))
        if on_model.arm.flow.escalates:
            trial = replace(trial, escalated=log.state.escalated)
        if on_model.arm.user_code.external:
            trial = with_proxy_counts(trial, log.entries, problem)
        if on_model.arm.user_code.at_url:
            trial = replace(trial, may_have_queued=context.concurrent)
        if task.snapshot:
            try:
                left = await call_task_step(
                    "snapshot", case, timeout_s, task.snapshot, state, log.state.results
                )
                trial = replace(trial, snapshot=to_jsonable_python(left, fallback=str))
            except Exception as error:
                kept = replace(trial, awaiting="snapshot", tags=case.tags, group=case.group)
                raise ScoringStopped(kept, error) from error
    return trial, log


def _require_folder(tools: Sequence[Tool], state: object) -> None:
    is_needed = any(tool.folder == "trial" for tool in tools)
    if is_needed and not (isinstance(state, str | Path) and Path(state).is_dir()):
        raise InputError(
            "A toolset with no folder works in the one that the task's `setup` yields, and it "
            "yields none. For an empty one, write `setup=lambda data: TemporaryDirectory()`."
        )


def _user_of(context: TrialContext, job: Job, log: Log) -> NextMessage:
    if context.user_model and (goal := job.case.user_goal):
        return partial(context.user_model.next_message, goal, job.pairing or Pairing(), log)
    return scripted_user(job.case.user_turns)


def measure(
    job: Job, log: Log, budget: Budget, delays: Delays | None = None, *, kept: bool = True
) -> Trial:
    """Return the unscored record of a trial that has just stopped, read from its log."""
    state, clock, turns = log.state, log.clock, conversation_turns(log.entries)
    turn_latencies_s = tuple(round(turn[-1].at_s - turn[0].at_s, 4) for turn in turns)
    latency_s = round(sum(turn_latencies_s), 4) if turns else log.entries[-1].at_s
    longest_s = max(turn_latencies_s, default=latency_s) - clock.start_up_s
    user_calls = events_of(log.entries, UserCall)
    # A trial that sent no request is known to have spent nothing.
    usage = state.usage if state.turns else Usage(0, 0)
    return Trial(
        case=job.case.id,
        arm=job.arm,
        repeat=job.repeat,
        score=None,
        model_calls=state.turns,
        reasoning_calls=state.reasoning_calls,
        retries=state.retries,
        tool_calls=state.tool_calls,
        usage=usage,
        usage_complete=state.usage_complete and not any(map(_is_unrecorded_read, state.results)),
        cost_usd=state.cost_usd,
        shared=state.shared,
        user=state.user,
        user_s=round(sum(call.duration_s for call in user_calls), 4) if user_calls else None,
        overshoot=_overshoot([*map(fold, turns)] or [state], longest_s, budget),
        latency_s=latency_s,
        turn_latencies_s=turn_latencies_s,
        includes_start_up=clock.start_up_s > 0,
        wait_s=round(clock.earlier_waited_s + clock.waited_s, 4),
        lag_s=delays.lag_s if delays else 0.0,
        starved_s=delays.starved_s if delays else 0.0,
        first_token_s=state.first_token_s,
        setbacks=state.setbacks,
        recoveries=state.recoveries,
        path=tuple(result.tool for result in state.results if result.by == "model"),
        faults=tuple(dict.fromkeys(state.faults)),
        input_hash=input_hash(job.case) if kept else None,
        outcome=state.outcome,
    )


def _is_unrecorded_read(result: ToolResult) -> bool:
    """Whether a shortcut's read found no recording. A real result would have cost tokens."""
    code = result.error and result.error.code
    return code == NO_RECORDING and result.call_id.startswith(SHORTCUT)


def input_hash(case: Case) -> str:
    """Return a hash of all that an arm can meet of a case: everything but its labels and tags."""
    later = [fingerprint(encodable(as_text(case.user_keys)))] if case.is_conversation else []
    return digest([fingerprint((encodable(case.input), case.data, dict(case.approvals))), *later])


async def scored(
    trial: Trial,
    task: Task,
    case: Case,
    log: Log,
    timeout_s: float,
    judge: Judge | None = None,
    verdicts: Mapping[str, float] | None = None,
    log_id: int | None = None,
) -> Trial:
    """Return the trial with its score. Pass stored `verdicts` to score without the judge."""
    outcome = trial.outcome
    assert outcome is not None
    flags = trajectory_flags(log.entries, as_tools(task.tools))
    labelled = partial(
        replace,
        tags=case.tags,
        group=case.group,
        expected=case.expected,
        flags=flags,
        writes=_writes(task, log),
        log_id=log_id,
        awaiting=None,
    )
    if outcome.stop != "answered" and outcome.stop in UNSCORED:
        return labelled(trial, failure=outcome.stop)
    if outcome.stop == "timeout" and log.state.stalled:
        detail = (
            "The provider stalled: one call got no reply in most of the trial's time. "
            "If the model is only slow, start a run with a larger --timeout."
        )
        return labelled(trial, failure="provider_error", outcome=replace(outcome, detail=detail))
    try:
        if case.unlabelled:
            stopped = scoring.halt_kind(outcome, log.entries)
            parts = unlabelled_parts(task, trial)
            if judge and not trial.rejected:
                alike = await judge.find_equivalents(task, case, outcome.answer or {})
                trial = replace(trial, judge_usage=alike.usage, judge_cost_usd=alike.cost_usd)
                parts = unlabelled_parts(task, trial, alike.fields)
            return labelled(trial, unlabelled=parts, failure=stopped).as_delivered()
        if judge:
            ruling = await judge.score(task, case, outcome.answer or {})
            trial = replace(trial, judge_usage=ruling.usage, judge_cost_usd=ruling.cost_usd)
            if ruling.failure:
                outcome = replace(outcome, detail=f"The judge failed: {ruling.failure.detail}")
                trial = replace(trial, fields=ruling.fields, outcome=outcome)
                return labelled(trial, failure="provider_error", awaiting="score")
            verdicts = ruling.fields
        async with time_limit("scorer", case, timeout_s) if task.score else nullcontext():
            score = await scoring.score(task, case, outcome, trial.snapshot, verdicts)
        failed = score.value < 1 or trial.rejected
        failure = scoring.failure_kind(case, log.state, log.entries) if failed else None
        return labelled(
            trial, score=score.value, fields=score.fields, cells=score.cells, failure=failure
        ).as_delivered()
    except Exception as error:
        kept = labelled(trial, awaiting="score", fields=dict(verdicts or {}))
        raise ScoringStopped(kept, error) from error


def _writes(task: Task, log: Log) -> tuple[str, ...] | None:
    """Return the writes that outlast the trial. None if a snapshot shows them to the scorer."""
    if task.snapshot:
        return None
    results = [result for result in log.state.results if result.risk not in LOOKUPS]
    scratch = {tool.name for tool in as_tools(task.tools) if tool.folder == "trial"}
    idempotent = {tool.name for tool in as_tools(task.tools) if tool.idempotent}
    return writes_in((result for result in results if result.tool not in scratch), idempotent)


def _overshoot(turns: Sequence[State], latency_s: float, budget: Budget) -> dict[str, float]:
    tokens = max(turn.usage.total_tokens or 0 for turn in turns)
    cost_usd = max(turn.cost_usd or 0 for turn in turns)
    past = {
        "max_tokens": tokens - budget.max_tokens,
        "max_cost_usd": cost_usd - budget.max_cost_usd if budget.max_cost_usd else 0,
        "timeout_s": round(latency_s - budget.timeout_s, 1),
    }
    return {name: amount for name, amount in past.items() if amount > 0}


@asynccontextmanager
async def fresh_state(task: Task, case: Case, timeout_s: float | None = None) -> AsyncIterator[Any]:
    """Return new tool state for one trial of the case."""
    data, timeout_s = case.data, timeout_s or task.budget.timeout_s
    if data is not None:
        data = await call_task_step("data", case, timeout_s, copy.deepcopy, data)
    if task.setup is None:
        yield data
        return
    setup = partial(call_task_step, "setup", case, timeout_s)
    manager = await setup(task.setup, data)
    state = await setup(lambda: manager.__enter__())
    try:
        yield state
    finally:
        await setup(manager.__exit__, None, None, None)
