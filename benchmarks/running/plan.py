"""All that a run will do, with the most that it can spend and the manifest that describes it."""

import logging
import math
from collections.abc import Callable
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
from agent_or_not.benchmarks.arms.functions import with_absolute_path
from agent_or_not.benchmarks.arms.registry import ArmOnModel
from agent_or_not.benchmarks.arms.variants import budget_of
from agent_or_not.benchmarks.labels.keys import question_hashes
from agent_or_not.benchmarks.load_task import LoadedTask
from agent_or_not.benchmarks.running import embedded_load
from agent_or_not.benchmarks.running.fairness import skill_notes
from agent_or_not.benchmarks.running.judge_model import judging_notes
from agent_or_not.benchmarks.running.task_changes import arms_in_task_file, request_hash
from agent_or_not.benchmarks.running.user_model import (
    conversation_notes,
    most_turns,
)
from agent_or_not.benchmarks.settings.run import Settings
from agent_or_not.benchmarks.store.manifest import RECORDED_TOOLS, Manifest
from agent_or_not.core.budget import Budget, RunCostLimit
from agent_or_not.core.formatting import listing
from agent_or_not.core.model import ModelInfo
from agent_or_not.core.secrets import SECRET_NAME, environment, secrets_in_url
from agent_or_not.core.task import Case
from agent_or_not.models.endpoint import Endpoint
from agent_or_not.models.registry import resolve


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
        usual = 1 if may_queue(self.arms_on_models) else min(e.concurrency for e in self.endpoints)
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
            each.name: endpoint_for(each.name, self.settings, served=True, stored=stored[each.name])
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


def may_queue(arms: list[ArmOnModel]) -> bool:
    """Whether an arm is a server, whose queue would count as latency and towards the timeout."""
    return any(each.arm.user_code.at_url for each in arms)


def endpoint_for(
    spec: str | None, settings: Settings, *, served: bool, stored: ModelInfo | None = None
) -> Endpoint:
    """Return the named model with the run's settings. Only a `served` one gets `--base-url`."""
    return resolve(
        spec,
        base_url=settings.base_url if served else None,
        stream=settings.stream,
        without_keys=settings.cluster is not None,
        reasoning=settings.reasoning,
        stored=stored,
    )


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
