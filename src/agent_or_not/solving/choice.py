"""Choosing the arm, model and budget for new inputs: those named, or those that a run chose."""

import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

from agent_or_not.benchmarks.arms.external.spec import is_function
from agent_or_not.benchmarks.arms.functions import option_for
from agent_or_not.benchmarks.load_task import built_in_names
from agent_or_not.benchmarks.running.plan import Plan
from agent_or_not.benchmarks.running.planning import make_plan
from agent_or_not.benchmarks.running.task_changes import with_missing_hashes
from agent_or_not.benchmarks.running.trust import require_trusted_run
from agent_or_not.benchmarks.settings.arm_names import kind_of, model_of
from agent_or_not.benchmarks.settings.run import Settings
from agent_or_not.benchmarks.store.manifest import Manifest
from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.core.errors import InputError
from agent_or_not.core.model import ModelInfo
from agent_or_not.core.run_files import MANIFEST
from agent_or_not.core.task import Task
from agent_or_not.core.text import one_line, suggest
from agent_or_not.loading.case_files.diagnostics import warn
from agent_or_not.pipelines.custom_arm import CustomArmFunction
from agent_or_not.report.build import build_report

HandOverTo: TypeAlias = Literal["agent", "caller"]

DEFAULT_ARM = "agent"
_FUNCTION = "given-function"
_MODEL_IDENTITY = (
    "weights",
    "context_window",
    "max_output_tokens",
    "prompted_tools",
    "settings_hash",
)


@dataclass(frozen=True)
class ChosenArm:
    """The one arm that will work on new inputs, with its task, model and budget."""

    plan: Plan
    """A plan with one arm and no cases."""
    measured: Manifest | None = None
    """The manifest of the run that measured the arm, if the user named a run."""
    hand_over: HandOverTo = "agent"
    """Who takes an input that the arm's fixed steps cannot finish."""

    def __post_init__(self) -> None:
        tools = self.plan.loaded.task.problem("").tools
        if self.plan.distinct_arms[0].is_recorded or any(tool.recorded_s for tool in tools):
            raise InputError(
                "A recording holds no answer for a new input. Give the task real tools in place "
                "of `recorded_tools`, as the first lines of a distilled task say. Then solve that "
                "task, with an arm such as --arm workflow."
            )
        if self.hand_over not in get_args(HandOverTo):
            raise InputError(f"`hand_over` is {self.hand_over!r}. Use agent or caller.")
        if self.hand_over == "caller" and not self.plan.distinct_arms[0].flow.escalates:
            raise InputError(
                f"The arm {self.plan.arms[0]} never hands over. Drop --hand-over, or give "
                "--arm workflow or --arm hybrid."
            )

    def warn_if_other(self, model: ModelInfo) -> None:
        """Warn if the opened model differs from the one that the run measured."""
        for old in self.measured.models if self.measured else ():
            changed = [key for key in _MODEL_IDENTITY if getattr(old, key) != getattr(model, key)]
            if old.name == model.name and changed:
                names = ", ".join(key.removesuffix("_hash").replace("_", " ") for key in changed)
                warn(f"{model.name} has changed since the run, in its {names}. Measure it again.")


def choose_arm(
    source: str | Task,
    arm: str | CustomArmFunction | None,
    model: str | None,
    options: Mapping[str, Any],
) -> ChosenArm:
    """Plan one arm for new inputs, from a task or from a run's folder.

    `arm`, `model` and `options`, which are fields of `Settings`, replace those of a run.
    """
    task, named = (source, source.name) if isinstance(source, Task) else (None, source)
    functions = {}
    if callable(arm):
        functions, arm = {_FUNCTION: arm}, _FUNCTION
    elif not task and named not in built_in_names() and Path(named, MANIFEST).is_file():
        return _from_run(StoredRun.open(Path(named)), arm, model, options)
    name, is_own, _ = (arm or DEFAULT_ARM).partition("=")
    settings = Settings(
        task=named,
        mode=name,
        models=(model,) if model else (),
        own_arms=(arm,) if arm and is_own else (),
        functions=tuple(option_for(*each) for each in functions.items()),
    )
    plan = make_plan(settings.updated(options), task, functions, with_cases=False)
    if len(plan.arms) > 1:
        raise InputError(f"--arm {one_line(name)} names several arms. Give one: {plan.arms[0]}.")
    return ChosenArm(plan)


def _from_run(
    run: StoredRun, arm: str | None, model: str | None, options: Mapping[str, Any]
) -> ChosenArm:
    old = run.manifest
    if old.settings is None or old.budget is None or not old.kind.can_solve:
        raise InputError(f"{run.path} was not made by `bench run`. Give such a run, or a task.")
    arm = arm or _chosen_arm(run)
    if arm not in old.arms:
        raise InputError(f"{run.path} has no arm {one_line(arm)!r}. {suggest(arm, old.arms)}")
    measured = replace(
        old.settings,
        order=arm,
        faults=None,
        cluster=None,
        max_run_cost_usd=None,
        **asdict(old.budget),
    )
    # Leave out the user's other arms, whose files may not be on this machine.
    prefix = old.variant_of.get(arm, kind_of(arm)) + "="
    measured = replace(
        measured,
        mode=kind_of(arm),
        own_arms=tuple(each for each in measured.own_arms if each.startswith(prefix)),
        functions=tuple(each for each in measured.functions if each.startswith(prefix)),
    )
    if not any(map(is_function, measured.own_arms)):
        measured = replace(measured, arm_python=None)
    was = model_of(arm) or measured.models[0]
    model = model or was
    start = measured
    if model != was:
        # One provider's address must not be sent another's key.
        same = model.partition(":")[0] == was.partition(":")[0]
        start = replace(measured, order=kind_of(arm), base_url=measured.base_url if same else None)
    settings = start.updated({**options, "models": None if model == was else (model,)})
    require_trusted_run(run, settings, options)
    plan = make_plan(settings, with_cases=False)
    _refuse_changed(run, plan)
    plan = plan.continuing(old)
    differences = {
        "model": plan.endpoints[0].name != was,
        "budget": plan.budget != old.budget,
        "context strategy": settings.context != measured.context,
        "effort of reasoning": settings.reasoning != measured.reasoning,
        "interpreter": settings.arm_python != measured.arm_python,
        "prompt": settings.prompt != measured.prompt,
    }
    if other := " and ".join(name for name, differs in differences.items() if differs):
        warn(f"{run.path} was measured with another {other}, so its figures may not hold.")
    return ChosenArm(plan, old)


def _chosen_arm(run: StoredRun) -> str:
    """Return the arm that the run's verdict chose, or raise `InputError` if it chose none."""
    if len(run.manifest.arms) == 1:
        return run.manifest.arms[0]
    verdict = build_report(run).verdict
    if verdict.flaws:
        raise InputError(
            f"{run.path} chose no arm. Name one with --arm, or mend it. {verdict.reason}"
        )
    if verdict.choice is None:
        raise InputError(
            f"{run.path} chose no arm: its verdict is {verdict.status}. Settle it, or name one, "
            f"as in --arm {shlex.quote(verdict.leaning or run.manifest.arms[0])}."
        )
    if verdict.status != "decided":
        warn(
            f"The verdict of {run.path} is {verdict.status}, so {verdict.choice} is only the "
            "choice for now. If you already run another arm, keep it by naming it with --arm."
        )
    return verdict.choice


def _refuse_changed(run: StoredRun, plan: Plan) -> None:
    assert run.manifest.settings
    same_prompt = plan.settings.prompt == run.manifest.settings.prompt
    for what in plan.changed_since(
        with_missing_hashes(run, plan.loaded).manifest, task=same_prompt
    ):
        raise InputError(
            f"{what} has changed since {run.path} measured it. Restore it or measure again. To use "
            f"it as it is now, give the task in place of the run: {shlex.quote(plan.settings.task)}"
        )
