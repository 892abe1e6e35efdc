"""From settings to a plan: the task, the models, the arms and the cases, all checked.

Nothing here calls a model or writes a file, so a mistake costs nothing.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from agent_or_not.benchmarks.arms.functions import function_arms
from agent_or_not.benchmarks.arms.registry import arms_on_models
from agent_or_not.benchmarks.arms.variants import budget_of
from agent_or_not.benchmarks.load_task import built_in_names, load_task
from agent_or_not.benchmarks.running import embedded_load, schedule
from agent_or_not.benchmarks.running.fairness import warn_if_no_gather
from agent_or_not.benchmarks.running.judge_model import choose_judge
from agent_or_not.benchmarks.running.plan import Plan, endpoint_for, may_queue
from agent_or_not.benchmarks.running.trust import require_trusted_variant
from agent_or_not.benchmarks.running.user_model import (
    choose_user_model,
)
from agent_or_not.benchmarks.settings.faults import check_tools, parse_faults
from agent_or_not.benchmarks.settings.run import Settings
from agent_or_not.benchmarks.verdict.near_copies import with_near_copies_grouped
from agent_or_not.benchmarks.verdict.order import check_vouched
from agent_or_not.core.errors import InputError
from agent_or_not.core.task import Task
from agent_or_not.core.text import one_line
from agent_or_not.models.endpoint import Endpoint
from agent_or_not.models.local import DEFAULT_MODEL
from agent_or_not.models.providers import EMBEDDED
from agent_or_not.pipelines.custom_arm import CustomArmFunction

MAX_REPEATS = 1000
_ONE_AT_A_TIME = (
    "Trials run one at a time, so that none waits in your agent's server. If it serves several "
    "requests at once, give that number as --concurrency."
)


def make_plan(
    settings: Settings,
    task: Task | None = None,
    functions: Mapping[str, CustomArmFunction] | None = None,
    *,
    with_cases: bool = True,
    allow_time_limit: bool = False,
) -> Plan:
    """Load and check all that the settings name, and choose the cases.

    A caller that holds the `task` or the arms' `functions` passes them, and they are not loaded.
    With `with_cases=False` the plan is for new inputs, and needs no case file and no judge.
    With `allow_time_limit`, the default run of a built-in task gets a time limit, and in other
    runs the trials may share the embedded model.
    """
    if settings.repeats > MAX_REPEATS:
        raise InputError(
            f"--repeats is {one_line(str(settings.repeats), 20)}, and the most is {MAX_REPEATS:,}. "
            "More cases tell more than more repeats."
        )
    data = Path(settings.data) if settings.data else None
    loaded = load_task(
        task or settings.task, data, settings.prompt, skills=settings.skills, with_cases=with_cases
    )
    faults = parse_faults(settings.faults)
    if not loaded.task.mcp:  # A server's tools are known only once it runs.
        check_tools(faults, [tool.name for tool in loaded.task.problem("").tools])
    endpoints = _endpoints(settings)
    named = {endpoint.name: endpoint for endpoint in endpoints}

    def full_name(spec: str) -> str:
        require_trusted_variant(loaded.file, spec, settings)
        endpoint = endpoint_for(spec, settings, served=not _is_embedded(spec))
        return named.setdefault(endpoint.name, endpoint).name

    own = function_arms(settings.functions, functions or {}, loaded.file)
    arms = arms_on_models(settings, [*named], loaded.task, own, full_name)
    check_vouched(
        settings.criteria, {each.arm.name for each in arms if each.arm.user_code.external}
    )
    used = [each for each in named.values() if any(arm.model == each.name for arm in arms)]
    _require_prices_for_goal(settings, used if with_cases else [])
    budget = settings.budget(loaded.task.budget)
    capped = settings.max_run_cost_usd or settings.max_conversation_cost_usd
    for each in arms:
        if budget_of(each.arm, budget).max_cost_usd or capped:
            named[each.model].require_price()
    judge = choose_judge(loaded.task, settings, endpoints) if with_cases else None
    warn_if_no_gather(loaded.task, [each.arm for each in arms])
    embedded = any(endpoint.embedded for endpoint in used)
    chosen, user = schedule.Selection([], None, []), None
    if with_cases:
        first_run = allow_time_limit and _is_first_run(settings, used)
        is_timed = first_run and schedule.leaves_size_open(settings)
        if allow_time_limit and not (is_timed or may_queue(arms)):
            budgets = [budget_of(each.arm, budget) for each in arms]
            models = [*used, judge] if judge and judge.embedded else used
            settings = embedded_load.with_shared_model(settings, models, budgets)
            budget = settings.budget(budget)
        chosen = schedule.select(
            with_near_copies_grouped(loaded.task, loaded.cases),
            settings,
            arms=len(arms),
            embedded=embedded,
            first_run=first_run,
            relative_time=embedded_load.relative_time(settings, used),
        )
        user = choose_user_model(loaded.cases, chosen.cases, settings, endpoints)
    for other in filter(None, (judge, user)) if settings.max_run_cost_usd else ():
        other.require_price()
    for load_recorded in filter(None, (each.arm.hooks.load_recorded for each in arms)):
        for case in chosen.cases:
            load_recorded(case, 0)  # This raises if the recording lacks the case.
    for endpoint in used:
        endpoint.require_vision([case.id for case in chosen.cases if case.needs_sight])
    chosen.notes.extend(embedded_load.concurrency_notes(settings, used))
    chosen.notes.extend([_ONE_AT_A_TIME] * (may_queue(arms) and not settings.concurrency))
    resolved = replace(
        settings,
        models=tuple(endpoint.name for endpoint in endpoints),
        judge_model=judge.name if judge else None,
        user_model=user.name if user else None,
        limit=chosen.limit,
    )
    return Plan(
        resolved,
        loaded,
        used,
        arms,
        chosen.cases,
        budget,
        chosen.notes,
        judge,
        chosen.time_limit_s,
        chosen.available,
        user,
    )


def _require_prices_for_goal(settings: Settings, used: list[Endpoint]) -> None:
    unpriced = [each.name for each in used if each.max_cost_usd(1, 1) is None]
    if settings.criteria.goal == "cheapest" and unpriced and len(used) > 1:
        raise InputError(
            f"--goal cheapest compares models by their cost, and the price of {unpriced[0]} is "
            "unknown. Give its prices in bench.toml, as 0 if it is free."
        )


def _is_first_run(settings: Settings, used: list[Endpoint]) -> bool:
    """Whether this runs a built-in task's own cases once each, here, on the default model."""
    chosen = settings.data or settings.tags or settings.split != "test" or settings.repeats > 1
    return (
        settings.task in built_in_names()
        and (settings.concurrency or 1) == 1
        and not (chosen or settings.faults or settings.cluster)
        and [(each.provider, each.model) for each in used] == [(EMBEDDED, DEFAULT_MODEL)]
    )


def _endpoints(settings: Settings) -> list[Endpoint]:
    """Return each model once. Among served models, `--base-url` skips the embedded one."""
    all_embedded = all(map(_is_embedded, settings.models))
    named = (
        endpoint_for(spec, settings, served=all_embedded or not _is_embedded(spec or ""))
        for spec in settings.models or (None,)
    )
    return list({endpoint.name: endpoint for endpoint in named}.values())


def _is_embedded(spec: str) -> bool:
    return spec.partition(":")[0].strip() == EMBEDDED
