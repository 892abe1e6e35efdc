"""Lessons that compare arms: when fixed steps will do, and when an agent pays."""

from itertools import pairwise
from pathlib import Path

from agent_or_not.benchmarks.settings.run import Settings
from agent_or_not.benchmarks.statistics.paired import TIE
from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.benchmarks.verdict.evidence import gather, is_scored
from agent_or_not.core import formatting as units
from agent_or_not.core.text import count
from agent_or_not.lessons import published
from agent_or_not.lessons.arm_pairs import ArmPair, arms_table, on_shared_cases, stance_on_all
from agent_or_not.lessons.lesson import Lesson, LessonResult, choice_for, inconclusive
from agent_or_not.report.table import Table, figure

_NEAR = {
    "depth-0": "in the alerting service",
    "depth-1": "one call away",
    "hops-1": "one search away",
}
_FAR = {
    "depth-many": "further away",
    "hops-2": "two searches away",
    "hops-3": "three searches away",
    "hops-4": "four searches away",
}


def _known_steps(folder: Path) -> LessonResult:
    run, names = StoredRun.open(folder), ("pipeline", "agent")
    trials = on_shared_cases(run.trials(), names)
    pair = ArmPair(run, *names)
    if (gain := pair.comparison.difference) is None:
        return inconclusive("No case was scored in both the pipeline and the agent.")
    sentences = [pair.sentence]
    if paths := [t.path for t in trials if t.arm == "agent" and t.path is not None]:
        sentences.append(
            f"The agent took {count(len(set(paths)), 'path')} through its tools, and used no tool "
            f"in {paths.count(()):,} of {count(len(paths), 'trial')}."
        )
    return LessonResult(
        table=arms_table(trials, names),
        sentences=sentences,
        answer=choice_for(gain, run.manifest.criteria.margin - TIE),
        stance=pair.stance_on("pipeline"),
        conclusion=pair.conclusion,
    )


def _next_step(folder: Path) -> LessonResult:
    """The agent must beat a workflow too: fixed steps can also use what the last one found."""
    run = StoredRun.open(folder)
    fixed = [arm for arm in ("pipeline", "workflow") if arm in run.manifest.arms]
    far = [trial for trial in run.trials() if any(tag in _FAR for tag in trial.tags)]
    pairs = [ArmPair(run, arm, "agent", far) for arm in fixed]
    if (gain := pairs[0].comparison.difference) is None:
        return inconclusive(
            "No case tagged depth-many, or with two hops or more, was scored in both the pipeline "
            "and the agent. Run more cases."
        )
    names = [*fixed, "agent"]
    rows = []
    for tag, where in (_NEAR | _FAR).items():
        if trials := on_shared_cases([t for t in run.trials() if tag in t.tags], names):
            cases, arms = gather(trials, names)
            lead = float((arms[-1].scores - arms[0].scores).mean())
            accuracies = (figure(arm.accuracy, units.exact_percent) for arm in arms)
            rows.append([where, f"{len(cases):,}", *accuracies, units.signed_points(lead)])
    agent = [trial for trial in far if trial.arm == "agent" and is_scored(trial)]
    looped = sum(trial.failure == "loop" for trial in agent)
    return LessonResult(
        table=Table.of(["The evidence is", "Cases", *names, "Agent less pipeline"], rows),
        sentences=[
            f"Two or more steps away: {pairs[0].sentence}",
            f"In the agent's {count(len(agent), 'trial')} there, it got every field right in "
            f"{sum(trial.score == 1 for trial in agent):,}, and failed by repeating itself in "
            f"{looped:,}.",
        ],
        answer=choice_for(gain, run.manifest.criteria.margin - TIE),
        stance=stance_on_all("agent", pairs),
        conclusion=" ".join(["Two or more steps away:", *(pair.conclusion for pair in pairs)]),
    )


def _one_step(folder: Path) -> LessonResult:
    run, names = StoredRun.open(folder), ("pipeline", "hybrid", "agent")
    trials = on_shared_cases(run.trials(), names)
    step, whole = (ArmPair(run, *pair) for pair in pairwise(names))
    gain, ratio = whole.comparison.difference, whole.comparison.token_ratio
    if gain is None or ratio is None:
        return inconclusive("No case has a score and a token count in all three arms.")
    hybrid = [trial for trial in trials if trial.arm == "hybrid"]
    kept = [trial for trial in hybrid if not trial.escalated]
    return LessonResult(
        table=arms_table(trials, names),
        sentences=[
            f"The hybrid's agent took over in {len(hybrid) - len(kept):,} of "
            f"{count(len(hybrid), 'trial')}. Of the others, "
            f"{sum(trial.score != 1 for trial in kept):,} had a mistake that no check saw.",
            whole.sentence,
            step.sentence,
        ],
        answer=2 if ratio.value <= 1 else 1 if gain >= run.manifest.criteria.margin - TIE else 0,
        stance=stance_on_all("hybrid", (step, whole)),
        conclusion=f"{whole.conclusion} Is even the one step worth the margin? {step.conclusion}",
    )


_ON_TRIAGE = Settings(task="triage")
_ON_RESEARCH = Settings(task="research", mode="pipeline,workflow,agent")
_AHEAD = ("The agent, by the margin or more", "They are within the margin", "The pipeline")

KNOWN_STEPS = Lesson(
    name="known-steps",
    claim="Known steps need no agent",
    question="To extract the terms of a contract, you find the passages and read them. Those "
    "steps are the same for every contract. Does it help to let the model choose them?",
    prediction="Which arm is more accurate?",
    choices=_AHEAD,
    method="Each contract goes through one model call, and through an agent that has tools. Both "
    "use the same model.",
    experiment=Settings(task="contracts"),
    recordings=("published/kleister-nda",),
    read=_known_steps,
    second=published.FIXED_STEPS,
)
NEXT_STEP = Lesson(
    name="next-step",
    claim="An agent helps when the next step depends on the last finding",
    question="One service's log blames another, whose log names a batch job. One passage names a "
    "person, and another says where she works. Code can fetch all that is near the question, while "
    "an agent can follow the trail. Which finds more?",
    prediction="Where the evidence is two or more steps away, which arm is more accurate?",
    choices=_AHEAD,
    method="Each case goes through fixed steps, and through an agent with the same tools. The "
    "cases are tagged by how far away their evidence is. If the run has a workflow, the agent must "
    "beat that as well as the pipeline.",
    experiment=_ON_RESEARCH,
    also_reads=(_ON_TRIAGE, _ON_RESEARCH),
    recordings=("research",),
    read=_next_step,
    second=published.LOST_EVIDENCE,
)
ONE_STEP = Lesson(
    name="one-step",
    claim="Give the agent only the part that one call cannot do",
    question="A pipeline gets some fields wrong. You can replace it with an agent, or keep it and "
    "call an agent only for the fields that fail a check. What does the whole agent add?",
    prediction="Against the whole agent, the hybrid is:",
    choices=(
        "Cheaper in tokens, and loses less than the margin",
        "Cheaper, but less accurate by the margin or more",
        "No cheaper",
    ),
    method="Each contract goes through the pipeline, the hybrid and the agent. The hybrid's checks "
    "see the contract and the answer, never the label.",
    experiment=Settings(task="contracts", mode="pipeline,hybrid,agent"),
    recordings=("contracts",),
    read=_one_step,
    second=published.RETRY,
)
