"""What a planned run is likely to cost. Nothing here calls a model or a tool.

An arm that has a pilot, which is a stored run of the same task on the same model, is taken to make
the calls that it made there. For any other arm the calls are worked out from the prompts.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from agent_or_not.benchmarks.arms.registry import ArmOnModel
from agent_or_not.benchmarks.arms.variants import with_variant
from agent_or_not.benchmarks.running.plan import Plan
from agent_or_not.benchmarks.running.user_model import is_simulated, most_turns
from agent_or_not.benchmarks.settings.arm_names import kind_of
from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.benchmarks.trial.simulated_user import user_request
from agent_or_not.core.errors import InputError
from agent_or_not.core.events import ModelCall, events_of
from agent_or_not.core.harness import MAX_REPAIRS
from agent_or_not.core.images import images_shown_to
from agent_or_not.core.messages import Message, Request
from agent_or_not.core.task import Case
from agent_or_not.core.tokens import estimate_request, estimate_text
from agent_or_not.core.usage import Usage
from agent_or_not.models.endpoint import Endpoint

THINKING_TOKENS = 1000
_SAMPLE = 200
"""The most cases or pilot trials that are looked at. Both are in a random order."""

# These are round figures from the runs in results/.
_REAL_SHARE = 0.6
"""The real count of tokens, as a share of the meter's high estimate."""
_LOOKUP_TOKENS = 130
"""What a gather step adds to a prompt, and what each turn adds to the next."""
_REPLY_TOKENS = 60
_MOST_CALLS = 8
_SIMULATED_TURNS = 4
"""A guess at the messages that a simulated user needs."""


@dataclass(frozen=True)
class Estimate:
    """The likely spending of a run's arms, and apart from it that of the user model."""

    tokens: int
    cost_usd: float | None
    """None if a price is unknown."""
    thinking_usd: float | None
    """What `THINKING_TOKENS` in each call would add for the arms without a pilot."""
    pilots: dict[str, str | None]
    """The folder of each arm's pilot, or None if it has none."""
    user_tokens: int = 0
    user_cost_usd: float | None = None


@dataclass(frozen=True)
class _Call:
    """A call that a share of an arm's trials make."""

    share: float
    usage: Usage
    is_first: bool


def estimate(plan: Plan, stored: Iterable[Path] = ()) -> Estimate:
    """Estimate the run's spending. The pilots are chosen from the `stored` runs, latest first."""
    runs, trials = list(_comparable(plan, stored)), len(plan.cases) * plan.settings.repeats
    endpoints = {endpoint.name: endpoint for endpoint in plan.endpoints}
    tokens, costs, thinking = 0.0, list[float | None](), list[float | None]()
    pilots, sent = dict[str, str | None](), set[object]()
    for each in (each for each in plan.arms_on_models if not each.arm.is_recorded):
        endpoint = endpoints[each.model]
        measured = ((str(run.path), _pilot_calls(plan, each, endpoint, run)) for run in runs)
        pilot, calls = next((pair for pair in measured if pair[1]), (None, []))
        calls, pilots[each.name] = calls or _assumed_calls(plan, each, endpoint), pilot
        if (first_request := (each.arm.calls.first_request, each.model)) in sent:
            calls = [call for call in calls if not call.is_first]
        elif each.arm.calls.first_request:
            sent.add(first_request)
        tokens += sum(call.share * (call.usage.total_tokens or 0) for call in calls)
        costs.append(_cost_usd(calls, endpoint))
        thoughts = [replace(call, usage=Usage(0, THINKING_TOKENS)) for call in calls if not pilot]
        thinking.append(_cost_usd(thoughts, endpoint))
    cost_usd, thinking_usd = (
        None if None in parts else trials * sum(filter(None, parts)) for parts in (costs, thinking)
    )
    if cost_usd and not plan.settings.max_run_cost_usd:  # That limit pauses a run, unfinished.
        cost_usd = min(cost_usd, plan.max_cost_usd or cost_usd)
    arms_tokens, user_calls = min(round(trials * tokens), plan.max_tokens), _user_calls(plan)
    user_tokens = round(sum(call.share * (call.usage.total_tokens or 0) for call in user_calls))
    user_usd = _cost_usd(user_calls, plan.user) if plan.user else None
    return Estimate(arms_tokens, cost_usd, thinking_usd, pilots, user_tokens, user_usd)


def _likely_turns(case: Case, plan: Plan) -> int:
    most = most_turns(case, plan.settings)
    return min(most, _SIMULATED_TURNS) if is_simulated(case, plan.settings) else most


def _user_calls(plan: Plan) -> list[_Call]:
    """Return the user model's calls in the whole run, if no two arms ever say the same."""
    trials = plan.settings.repeats * sum(not each.arm.is_recorded for each in plan.arms_on_models)
    calls = []
    for case in (case for case in plan.cases if is_simulated(case, plan.settings)):
        request = user_request(case.user_goal or "", (Message("user", case.input),))
        first = round(_REAL_SHARE * estimate_request(request))
        for turn in range(min(_likely_turns(case, plan), plan.settings.max_user_turns - 1)):
            usage = Usage(first + (2 * turn + 1) * _REPLY_TOKENS, _REPLY_TOKENS)
            calls.append(_Call(trials, usage, is_first=False))
    return calls


def _cost_usd(calls: Sequence[_Call], endpoint: Endpoint) -> float | None:
    if (prices := endpoint.prices) is None:
        return 0.0 if endpoint.embedded else None
    return sum(c.share * (prices.cost_usd(c.usage, tier=endpoint.tier) or 0.0) for c in calls)


def _comparable(plan: Plan, stored: Iterable[Path]) -> Iterator[StoredRun]:
    """Yield the runs of this task whose arms could work as long, and think as hard, as now."""
    wanted = plan.loaded.task_hash, replace(plan.budget, timeout_s=1), plan.settings.reasoning
    for path in stored:
        with suppress(InputError):  # A damaged run is no reason to give no estimate.
            run = StoredRun.open(path)
            old, settings, budget = run.manifest, run.manifest.settings, run.manifest.budget
            if not (old.kind.is_original and settings and budget and not settings.faults):
                continue
            found = old.task_hash, replace(budget, timeout_s=1), settings.reasoning
            if found == wanted and run.measured:
                yield run


def _pilot_calls(plan: Plan, each: ArmOnModel, endpoint: Endpoint, run: StoredRun) -> list[_Call]:
    """Return the arm's calls in the pilot, adjusted to the mean length of the planned inputs."""
    names = {
        arm
        for arm in run.manifest.arms
        if kind_of(arm) == each.arm.name and run.manifest.model_of(arm) == each.model
    }
    trials = [t for t in run.measured if t.arm in names and t.done and t.usage_complete][:_SAMPLE]
    logs = {}
    with suppress(InputError):
        logs = {trial.log_id: entries for trial, entries in run.with_logs(trials)}
    ran = {trial.case for trial in trials}
    known = [case for case in plan.loaded.cases if case.id in ran]
    longer = _input_tokens(plan.cases, endpoint) - _input_tokens(known, endpoint) if known else 0
    calls = []
    for entries in logs.values():
        replies = (event.reply for event in events_of(entries, ModelCall))
        for place, usage in enumerate(reply.usage for reply in replies if reply):
            adjusted = replace(usage, input_tokens=max(0, (usage.input_tokens or 0) + longer))
            calls.append(_Call(1 / len(logs), adjusted, place == 0))
    return calls


def _assumed_calls(plan: Plan, each: ArmOnModel, endpoint: Endpoint) -> list[_Call]:
    """Assume that an agent makes half of the further calls that it may, and others a quarter."""
    arm = each.arm
    problem, budget, _ = with_variant(arm, plan.loaded.task.problem(""), plan.budget, "window")
    has_tools = bool(problem.tools or plan.loaded.task.mcp)
    is_agent = has_tools and (arm.flow.model_picks_tools or arm.user_code.external)
    most = arm.calls.max_calls or (_MOST_CALLS if has_tools else 1 + MAX_REPAIRS)
    count = 1 + (min(most, budget.max_turns, _MOST_CALLS) - 1) / (2 if is_agent else 4)
    system = problem.agent_system_prompt if is_agent else problem.system_prompt
    tools = tuple(tool.spec for tool in problem.tools) if is_agent else ()
    request = Request((Message("system", system),), tools, schema=problem.answer_schema)
    first = round(_REAL_SHARE * estimate_request(request)) + _input_tokens(plan.cases, endpoint)
    first += _LOOKUP_TOKENS if (problem.opening if is_agent else problem.gather) else 0
    # Each turn of a conversation adds a message and a reply, and an agent keeps its results too.
    growth = 2 * _REPLY_TOKENS + (round((count - 1) * _LOOKUP_TOKENS) if is_agent else 0)
    lengths = [_likely_turns(case, plan) for case in plan.cases]
    return [
        _Call(
            min(1, count - step) * fmean(length > turn for length in lengths),
            Usage(first + turn * growth + step * _LOOKUP_TOKENS, _REPLY_TOKENS),
            turn == step == 0,
        )
        for turn in range(max(lengths, default=0))
        for step in range(math.ceil(count))
    ]


def _input_tokens(cases: Sequence[Case], endpoint: Endpoint) -> int:
    """Return the likely tokens of a case's input and images, on average."""
    sizes = [
        estimate_text(case.input)
        + sum(image.tokens for image in images_shown_to(endpoint.info, case.images))
        for case in cases[:_SAMPLE]
    ]
    return round(_REAL_SHARE * fmean(sizes)) if sizes else 0
