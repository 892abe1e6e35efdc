"""From settings to a plan: the task, the models, the arms and the cases, all checked.

Nothing here calls a model or writes a file, so a mistake costs nothing.
"""

import logging
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from agent_or_not.benchmarks.arms.arm import Arm
from agent_or_not.benchmarks.arms.external.spec import (
    addresses_in,
    find_python,
    parse_specs,
    without_keys,
)
from agent_or_not.benchmarks.arms.functions import function_arms, with_absolute_path
from agent_or_not.benchmarks.arms.registry import ArmOnModel, arms_on_models
from agent_or_not.benchmarks.arms.variants import budget_of
from agent_or_not.benchmarks.labels.keys import question_hashes
from agent_or_not.benchmarks.load_task import LoadedTask, built_in_names, load_task
from agent_or_not.benchmarks.running import embedded_load, schedule
from agent_or_not.benchmarks.running.fairness import skill_notes, warn_if_no_gather
from agent_or_not.benchmarks.running.judge_model import choose_judge, judging_notes
from agent_or_not.benchmarks.running.task_changes import arms_in_task_file, request_hash
from agent_or_not.benchmarks.running.trust import require_trusted_variant
from agent_or_not.benchmarks.running.user_model import (
    choose_user_model,
    conversation_notes,
    most_turns,
)
from agent_or_not.benchmarks.settings.faults import check_tools, parse_faults
from agent_or_not.benchmarks.settings.run import Settings
from agent_or_not.benchmarks.store.manifest import RECORDED_TOOLS, Manifest
from agent_or_not.benchmarks.verdict.near_copies import with_near_copies_grouped
from agent_or_not.benchmarks.verdict.order import check_vouched
from agent_or_not.core.budget import Budget, RunCostLimit
from agent_or_not.core.errors import InputError
from agent_or_not.core.formatting import listing
from agent_or_not.core.model import ModelInfo
from agent_or_not.core.secrets import SECRET_NAME, environment, secrets_in_url
from agent_or_not.core.task import Case, Task
from agent_or_not.core.text import one_line
from agent_or_not.models.endpoint import Endpoint
from agent_or_not.models.local import DEFAULT_MODEL
from agent_or_not.models.providers import EMBEDDED
from agent_or_not.models.registry import resolve
from agent_or_not.pipelines.custom_arm import CustomArmFunction

MAX_REPEATS = 1000
_ONE_AT_A_TIME = (
    "Trials run one at a time, so that none waits in your agent's server. If it serves several "
    "requests at once, give that number as --concurrency."
)


@dataclass(frozen=True)
class Plan:
    """All that a run will do: its task, models, arms, cases and budget, loaded and checked."""

    settings: Settings
    loaded: LoadedTask
    endpoints: list[Endpoint]
    arms_on_models: list[ArmOnModel]
    cases: list[Case]
    budget: Budget
    notes: list[str]
    judge: Endpoint | None = None
    time_limit_s: float | None = None
    available_cases: int | None = None
    user: Endpoint | None = None
    """The model that plays the users who have a goal."""

    @property
    def all_endpoints(self) -> list[Endpoint]:
        """Each model once: those of the arms, the judge and the user."""
        every = filter(None, (*self.endpoints, self.judge, self.user))
        return list({each.name: each for each in every}.values())

    def with_endpoints(self, change: Callable[[Endpoint], Endpoint]) -> "Plan":
        """Return the plan with each of its models changed."""
        return replace(
            self,
            endpoints=list(map(change, self.endpoints)),
            judge=self.judge and change(self.judge),
            user=self.user and change(self.user),
        )

    @property
    def distinct_arms(self) -> list[Arm]:
        """Each arm once, however many models it runs on."""
        return list(dict.fromkeys(each.arm for each in self.arms_on_models))

    @property
    def arm_versions(self) -> dict[str, str]:
        """The hashes of the user's arms. That of an arm in the task's file omits the scorer."""
        in_task_file, versions = arms_in_task_file(self.loaded, self.settings), {}
        for arm in self.distinct_arms:
            if arm.name in in_task_file:
                versions[f"arm {arm.name} in the task's file"] = in_task_file[arm.name]
            elif arm.user_code.version:
                versions[f"arm {arm.name}"] = arm.user_code.version
        return versions

    @property
    def arms(self) -> tuple[str, ...]:
        """The names of the arms in this run, which include the model if there are several."""
        return tuple(each.name for each in self.arms_on_models)

    @property
    def trials(self) -> int:
        return len(self.cases) * len(self.arms_on_models) * self.settings.repeats

    @property
    def concurrency(self) -> int:
        if any(endpoint.embedded for endpoint in self.all_endpoints):
            return embedded_load.trials_in_flight(self.settings, self.all_endpoints)
        usual = 1 if _may_queue(self.arms_on_models) else min(e.concurrency for e in self.endpoints)
        return self.settings.concurrency or usual

    @property
    def max_tokens(self) -> int:
        """The most tokens that the trials can use if each uses its whole budget."""
        limits = (budget_of(each.arm, self.budget).max_tokens for each in self.arms_on_models)
        cap = self.settings.max_conversation_tokens
        return round(sum(self._over_all_turns(limit, limit, cap) for limit in limits))

    def _over_all_turns(self, first: float, later: float, cap: float | None) -> float:
        """Add up what one arm may spend in the first and the later turns of all its trials."""
        return self.settings.repeats * sum(
            min(first + later * (most_turns(case, self.settings) - 1), cap or math.inf)
            if case.is_conversation
            else first
            for case in self.cases
        )

    @property
    def max_cost_usd(self) -> float | None:
        """The most that the trials can cost if each uses its whole budget. None if unknown."""
        return self._max_cost_usd(paired=True)

    @property
    def max_cost_alone_usd(self) -> float | None:
        """The most that they can cost if arms share no request, as when a gather step varies."""
        return self._max_cost_usd(paired=False)

    def _max_cost_usd(self, *, paired: bool) -> float | None:
        endpoints = {endpoint.name: endpoint for endpoint in self.endpoints}
        budgets = {
            e: budget_of(e.arm, self.budget) for e in self.arms_on_models if not e.arm.is_recorded
        }
        most_calls = {
            each: min(each.arm.calls.max_calls or budget.max_turns, budget.max_turns)
            for each, budget in budgets.items()
        }
        total, paid_for = 0.0, set()
        # The arm with the most calls pays for a shared request, since its tokens may run out.
        for each in sorted(most_calls, key=most_calls.__getitem__, reverse=True):
            first_request = each.arm.calls.first_request, each.model
            calls = most_calls[each] - (first_request in paid_for)
            first = _max_trial_usd(calls, endpoints[each.model], budgets[each])
            later = _max_trial_usd(most_calls[each], endpoints[each.model], budgets[each])
            if first is None or later is None:
                return None
            total += self._over_all_turns(first, later, self.settings.max_conversation_cost_usd)
            if paired and each.arm.calls.first_request:
                paid_for.add(first_request)
        return min(total, self.settings.max_run_cost_usd or total)

    @property
    def request_hash(self) -> str:
        return request_hash(self.loaded, self.settings)

    def secrets(self) -> list[str]:
        """Return the keys and passwords of the models and agents, so that they can be masked.

        Other values in a header or a query are plain data, and are left out.
        """
        found, variables = secrets_in_url(self.settings.base_url or ""), set(environment().values())
        found += [key for each in addresses_in(self.settings.own_arms) for key in each.secrets()]
        for endpoint in self.all_endpoints:
            if access := endpoint.access:
                named = [v for k, v in access.headers.items() if SECRET_NAME.search(k)]
                found += secrets_in_url(access.url) + secrets_in_url(
                    endpoint.settings.base_url or ""
                )
                found += [s for s in access.secrets if s in variables or any(s in v for v in named)]
        return found

    def changed_since(self, old: Manifest, *, task: bool = True) -> list[str]:
        """Name what has changed since the `old` run. With `task=False`, ignore the task's hash."""
        followed = any(each.arm.follows_workflow for each in self.arms_on_models) and bool(
            old.workflow
        )
        changed = {
            "The workflow": followed and tuple(self.loaded.task.workflow) != old.workflow,
            "The task's code, prompt or schema": task and self.loaded.task_hash != old.task_hash,
            "The file of an own arm": any(
                old.versions.get(arm, now) != now for arm, now in self.arm_versions.items()
            ),
        }
        return [name for name, differs in changed.items() if differs]

    def continuing(self, old: Manifest) -> "Plan":
        """Return the plan with the defaults that its models had in the `old` run."""
        stored = {info.name: info for info in old.models}
        endpoints = {
            each.name: _endpoint(each.name, self.settings, served=True, stored=stored[each.name])
            for each in self.endpoints
            if each.name in stored and not each.embedded
        }
        return self.with_endpoints(lambda each: endpoints.get(each.name, each))

    def warn_of_unknown_prices(self, *, in_full: bool = False) -> None:
        """Say how to give the missing prices. For several models, only `in_full` does."""
        named = {each.name: each for each in (*self.endpoints, self.judge) if each}
        unpriced = {name: each for name, each in named.items() if each.lacks_price}
        if in_full or len(unpriced) < 2:
            for endpoint in unpriced.values():
                endpoint.warn_of_no_price()
        else:
            logging.getLogger(__name__).warning(
                f"No price is known for {listing([*unpriced], 2)}. --dry-run shows how to give "
                "their prices and context windows."
            )

    def cost_limit(self, spent_usd: float) -> RunCostLimit | None:
        cap_usd = self.settings.max_run_cost_usd
        return RunCostLimit(cap_usd, spent_usd) if cap_usd else None

    def manifest(self, models: list[ModelInfo]) -> Manifest:
        """Return the description of this run that is stored with it."""
        settings = replace(
            self.settings,
            base_url=_without_secrets(self.settings.base_url),
            own_arms=tuple(map(without_keys, self.settings.own_arms)),
        )
        notes = [arm.note for arm in self.distinct_arms if arm.note]
        if recorded_tools := any(tool.recorded_s for tool in self.loaded.task.problem("").tools):
            notes.append(RECORDED_TOOLS)
        following = tuple(each.name for each in self.arms_on_models if each.arm.follows_workflow)
        own = {option.partition("=")[0].strip() for option in settings.functions}
        manifest = Manifest(
            task=self.loaded.task.name,
            arms=self.arms,
            unranked=tuple(
                e.name for e in self.arms_on_models if not (e.arm.rank.is_stated or settings.order)
            ),
            models=tuple(models),
            criteria=settings.criteria,
            sequential=settings.until_decided or self.time_limit_s is not None,
            repeats=settings.repeats,
            concurrency=self.concurrency,
            settings=_with_absolute_paths(settings, self.loaded.file),
            budget=self.budget,
            recorded_tools=recorded_tools,
            judged=dict(self.loaded.task.judge),
            questions=question_hashes(self.loaded.task),
            workflow=tuple(self.loaded.task.workflow) if following else (),
            workflow_arms=following,
            described={
                e.name: e.arm.description
                for e in self.arms_on_models
                if e.arm.variant or e.arm.is_recorded or e.arm.name in own
            },
            variant_of={e.name: e.arm.variant.arm for e in self.arms_on_models if e.arm.variant},
            task_version=self.loaded.version,
            task_hash=self.loaded.task_hash,
            data_hash=self.loaded.data_hash,
            request_hash=self.request_hash,
            snapshot_hash=self.loaded.snapshot_hash,
            inputs=self.loaded.inputs,
            guessed_encodings=self.loaded.guessed_encodings,
            command=settings.command(),
            available_cases=self.available_cases,
            cases=tuple(case.id for case in self.cases),
            notes=(
                *notes,
                *skill_notes(self.loaded.task, self.endpoints),
                *conversation_notes(self.cases, settings),
                *judging_notes(self.loaded.task, settings),
            ),
        )
        return replace(manifest, versions=manifest.versions | self.arm_versions)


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
        endpoint = _endpoint(spec, settings, served=not _is_embedded(spec))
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
        if allow_time_limit and not (is_timed or _may_queue(arms)):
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
    chosen.notes.extend([_ONE_AT_A_TIME] * (_may_queue(arms) and not settings.concurrency))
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


def _may_queue(arms: list[ArmOnModel]) -> bool:
    """Whether an arm is a server, whose queue would count as latency and towards the timeout."""
    return any(each.arm.user_code.at_url for each in arms)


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
        _endpoint(spec, settings, served=all_embedded or not _is_embedded(spec or ""))
        for spec in settings.models or (None,)
    )
    return list({endpoint.name: endpoint for endpoint in named}.values())


def _endpoint(
    spec: str | None, settings: Settings, *, served: bool, stored: ModelInfo | None = None
) -> Endpoint:
    return resolve(
        spec,
        base_url=settings.base_url if served else None,
        stream=settings.stream,
        without_keys=settings.cluster is not None,
        reasoning=settings.reasoning,
        stored=stored,
    )


def _is_embedded(spec: str) -> bool:
    return spec.partition(":")[0].strip() == EMBEDDED


def _max_trial_usd(calls: int, endpoint: Endpoint, budget: Budget) -> float | None:
    tokens = min(budget.max_tokens, calls * endpoint.info.context_window)
    output = min(tokens, calls * endpoint.info.max_output_tokens)
    mostly_output = endpoint.max_cost_usd(tokens - output, output)
    all_input = endpoint.max_cost_usd(tokens, 0)
    if mostly_output is None or all_input is None:
        return None
    worst = max(mostly_output, all_input)
    return min(worst, budget.max_cost_usd or worst)


def _with_absolute_paths(settings: Settings, task_file: Path | None) -> Settings:
    """Return the settings with absolute paths, so that the run can be resumed from any folder."""
    return replace(
        settings,
        task=str(task_file or settings.task),
        data=str(Path(settings.data).resolve()) if settings.data else None,
        skills=str(Path(settings.skills).expanduser().resolve()) if settings.skills else None,
        functions=tuple(map(with_absolute_path, settings.functions)),
        arm_python=settings.arm_python and find_python(settings.arm_python),
        own_arms=tuple(spec.anchored() for spec in parse_specs(settings.own_arms)),
    )


def _without_secrets(url: str | None) -> str | None:
    if url is None:
        return None
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()
