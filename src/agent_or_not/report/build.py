"""Building the report of a stored run. It makes no model call."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from agent_or_not.benchmarks.arms.registry import find_arm
from agent_or_not.benchmarks.settings.arm_names import arm_name, model_of
from agent_or_not.benchmarks.settings.criteria import Criteria
from agent_or_not.benchmarks.statistics.intervals import Method
from agent_or_not.benchmarks.store.manifest import Manifest
from agent_or_not.benchmarks.store.reading import StoredRun, read_labels
from agent_or_not.benchmarks.store.traces import ARM
from agent_or_not.benchmarks.verdict import economics
from agent_or_not.benchmarks.verdict.cheapest import NO_COSTS
from agent_or_not.benchmarks.verdict.decision import decide
from agent_or_not.benchmarks.verdict.economics import frontier
from agent_or_not.benchmarks.verdict.evidence import ArmEvidence, spending
from agent_or_not.benchmarks.verdict.order import ranked_evidence
from agent_or_not.benchmarks.verdict.outlook import outlook
from agent_or_not.benchmarks.verdict.rule import Gain
from agent_or_not.core.errors import InputError
from agent_or_not.pipelines.workflow.checks import call_bounds
from agent_or_not.pipelines.workflow.outline import outline
from agent_or_not.pipelines.workflow.steps import read_steps
from agent_or_not.report.actions import compare_actions
from agent_or_not.report.arm_figures import arm_report
from agent_or_not.report.comparisons import compare_arms, pairs_to_compare
from agent_or_not.report.model import Report, WorkflowDrawing
from agent_or_not.report.next_step import next_step
from agent_or_not.report.run_cost import run_cost
from agent_or_not.report.savings import early_stop
from agent_or_not.report.verdicts import verdict_of, verdicts_by_tag, with_caution
from agent_or_not.report.warnings import find_warnings, label_warnings

FRONTIER_CASES = 20
"""An arm that was dropped after fewer cases is left off the frontier."""


def build_report(run: StoredRun, criteria: Criteria | None = None) -> Report:
    """Compute a run's figures and verdict, by `criteria` or else by those stored with the run."""
    manifest = run.manifest
    criteria = criteria or manifest.criteria
    method = method_for(run)
    cases, evidence = ranked_evidence(run.trials(), manifest, criteria)
    named = {arm.name: arm for arm in evidence}
    decision = decide(evidence, criteria, method)
    if decision.obstacle == "no_costs" and manifest.criteria.goal != criteria.goal:
        raise InputError(NO_COSTS)
    known = outlook(decision, evidence, criteria, method)
    priced = criteria.volume is not None or any(arm.cost_usd for arm in evidence)
    whole = economics.wholly_right(evidence) if priced else named
    labelled = {
        t.case
        for t in run.trials()
        if any(p.key and p.score is not None for p in t.unlabelled.values())
    }
    arms = {
        name: arm_report(
            own,
            method,
            labelled=labelled,
            constraints=decision.constraints[name],
            monthly=economics.monthly(whole[name], criteria),
            random_mix=_random_mix(name, named, method),
            description=manifest.described.get(name),
            variant_of=manifest.variant_of.get(name),
        )
        for name, own in named.items()
    }
    report = Report(
        run=str(run.path),
        task=manifest.task,
        model=", ".join(model.name for model in manifest.models) or None,
        created=manifest.created,
        command=manifest.command,
        criteria=criteria,
        cases=len(cases),
        units=evidence[0].units.count,
        finished=is_finished(run),
        is_imported=manifest.kind.is_imported,
        labels_given=len(read_labels(run.path).given),
        recorded_tools=manifest.recorded_tools,
        anytime_valid=method.anytime,
        arms=arms,
        comparisons=tuple(
            compare_arms(gain, _gain_between(gain, whole) if priced else None)
            for gain in pairs_to_compare(evidence, decision, known, method)
        ),
        frontier=_frontier(evidence),
        unpaired_cases=_unpaired(cases, evidence),
        superseded=run.superseded if run.superseded.attempts else None,
        paid=(paid := run_cost(run)),
        early_stop=early_stop(manifest, evidence, paid),
        verdict=with_caution(verdict_of(decision, known, evidence, criteria, run, method), arms),
        verdict_by_tag=verdicts_by_tag(cases, evidence, criteria, method),
        reasoning_effort=manifest.settings.reasoning if manifest.settings else None,
        request_differences=_request_differences(manifest),
        workflow=draw_workflow(manifest),
        actions=compare_actions(run),
        warnings=(),
        trials=tuple(trial for arm in evidence for trial in arm.records),
    )
    warnings = (*label_warnings(report, run), *find_warnings(report, run))
    return replace(report, warnings=warnings, next_step=next_step(report, run))


def _gain_between(gain: Gain, arms: Mapping[str, ArmEvidence]) -> Gain:
    """Return the same comparison, made on other evidence for the same two arms."""
    return replace(gain, arm=arms[gain.arm.name], baseline=arms[gain.baseline.name])


def _request_differences(manifest: Manifest) -> tuple[str, ...]:
    several = len(manifest.models) > 1
    return tuple(
        f"On {model.name}: {difference}" if several else difference
        for model in (manifest.models if len({*manifest.arms} - {ARM}) > 1 else ())
        for difference in model.differences
    )


def is_finished(run: StoredRun) -> bool:
    """Whether the run has every trial that it planned, or was stopped early on purpose."""
    return has_all_trials(run.manifest, len(run.trials()))


def has_all_trials(manifest: Manifest, trials: int) -> bool:
    """Whether a run with this many stored trials is finished."""
    if not manifest.kind.has_planned_trials or manifest.stopped_early:
        return True
    return trials >= len(manifest.cases) * len(manifest.arms) * manifest.repeats


def method_for(run: StoredRun) -> Method:
    """Return the kind of bounds to use for a run.

    A user may stop an unfinished run after seeing its report, so it gets anytime-valid bounds.
    """
    manifest = run.manifest
    return Method(anytime=manifest.sequential or manifest.stopped_early or not is_finished(run))


def _random_mix(
    name: str, arms: Mapping[str, ArmEvidence], method: Method
) -> economics.RandomMix | None:
    record = find_arm(name)
    if not (record and record.flow.escalates):
        return None
    simple, complex_ = (arms.get(arm_name(kind, model_of(name))) for kind in record.flow.escalates)
    if not (simple and complex_):
        return None
    return economics.random_mix(arms[name], simple, complex_, method)


def _frontier(arms: Sequence[ArmEvidence]) -> tuple[str, ...] | None:
    """Return the cost-accuracy frontier, judged on the cases that every arm was scored on.

    A dropped arm is judged on those of them that it had.
    """
    if len(arms) < 2 or (measure := spending(arms)) is None:
        return None
    common = ~np.any([np.isnan(arm.scores) & arm.due for arm in arms], axis=0)
    cases = [common & arm.due for arm in arms]
    if not all(own.any() for own in cases):
        return None
    points = {
        arm.name: (round(amounts[own].mean(), 12), round(arm.scores[own].mean(), 12))
        for arm, amounts, own in zip(arms, measure[1], cases, strict=True)
        if arm.due.all() or own.sum() >= FRONTIER_CASES
    }
    return tuple(frontier(points))


def _unpaired(cases: Sequence[str], arms: Sequence[ArmEvidence]) -> tuple[str, ...]:
    """Return the cases that some arm has no trial of, unless it had been dropped by then."""
    lacking = np.any([arm.due & (arm.tally[0] == 0) for arm in arms], axis=0)
    return tuple(compress(cases, lacking))


def draw_workflow(manifest: Manifest, *, bare: bool = False) -> WorkflowDrawing | None:
    """Return the outline of the steps that a run followed. `bare` leaves out their values."""
    if not manifest.workflow:
        return None
    steps = read_steps(manifest.workflow)
    lines = tuple(outline(steps, bare=bare))
    return WorkflowDrawing(
        arms=manifest.workflow_arms, outline=lines, calls=str(call_bounds(steps))
    )
