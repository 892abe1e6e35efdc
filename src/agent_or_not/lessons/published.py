"""Lessons and second tests on stronger models, in runs that other people have published."""

from collections.abc import Mapping
from pathlib import Path

from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.core import formatting as units
from agent_or_not.core.text import count
from agent_or_not.lessons.arm_pairs import ArmPair, arms_table, stance_on_all
from agent_or_not.lessons.lesson import Lesson, LessonResult, SecondTest, inconclusive
from agent_or_not.report.table import UNKNOWN, Table, figure


def _pairs(*folders: Path) -> dict[str, ArmPair]:
    """Compare each run's pipeline with its most complex arm."""
    runs = map(StoredRun.open, folders)
    return {run.path.name: ArmPair(run, "pipeline", run.manifest.arms[-1]) for run in runs}


def _table(pairs: Mapping[str, ArmPair]) -> Table:
    rows = []
    for name, pair in pairs.items():
        gain = pair.comparison
        ratios = {"": gain.cost_ratio, " tokens": gain.token_ratio}
        spent = (f"{ratio.value:.1f}x{unit}" for unit, ratio in ratios.items() if ratio)
        rows.append(
            [
                name,
                *(figure(accuracy, units.exact_percent) for accuracy in pair.accuracies),
                figure(gain.difference, units.signed_points),
                next(spent, UNKNOWN),
                pair.choice or "not decided",
            ]
        )
    return Table.of(["Run", "pipeline", gain.arm, "Its gain", "Its cost", "Verdict"], rows)


def _missing_fact(without: Path, given: Path) -> LessonResult:
    pairs = _pairs(without, given)
    before, after = (pair.comparison for pair in pairs.values())
    if before.difference is None or after.difference is None:
        return inconclusive("No case was scored in both the pipeline and the agent.")
    margin = StoredRun.open(given).manifest.criteria.margin
    shrinks = after.gain_at_most < before.gain_at_least / 2
    stays = after.gain_at_least > before.gain_at_most / 2
    return LessonResult(
        table=_table(pairs),
        answer=2 if after.difference < margin else int(after.difference < before.difference / 2),
        stance="for" if shrinks and before.gain_at_least > 0 else "against" if stays else "open",
        conclusion=f"Without the schema: {pairs[without.name].conclusion} "
        f"With it: {pairs[given.name].conclusion}",
    )


def _by_task(*folders: Path) -> LessonResult:
    pairs = _pairs(*folders)
    choices = [pair.choice for pair in pairs.values()]
    agent, pipeline = choices.count("agent"), choices.count("pipeline")
    everywhere = 0 if agent == len(pairs) else 2 if pipeline == len(pairs) else None
    return LessonResult(
        table=_table(pairs),
        answer=1 if agent and pipeline else everywhere,
        stance="for" if agent and pipeline else "open" if everywhere is None else "against",
        conclusion=f"Of {count(len(pairs), 'task')}, the rule decides for the agent in {agent} and "
        f"for the pipeline in {pipeline}. The caveats above say how far each verdict goes.",
    )


def _workflows(*folders: Path) -> LessonResult:
    pairs = _pairs(*folders)
    choices = [pair.choice for pair in pairs.values()]
    return LessonResult(
        table=_table(pairs),
        stance="for" if "workflow" in choices else "against" if all(choices) else "open",
        conclusion=f"Of {count(len(pairs), 'task')}, the rule decides for the workflow in "
        f"{choices.count('workflow')}. These runs have no agent, so they cannot tell whether one "
        "would do better still.",
    )


def _fixed_steps(*folders: Path) -> LessonResult:
    pairs = _pairs(*folders)
    return LessonResult(
        table=_table(pairs),
        stance=stance_on_all("pipeline", pairs.values()),
        conclusion=" ".join(f"In {name}: {pair.conclusion}" for name, pair in pairs.items()),
    )


def _lost_evidence(lossy: Path, good: Path) -> LessonResult:
    pairs = _pairs(lossy, good)
    lost, kept = pairs.values()
    return LessonResult(
        table=_table(pairs),
        stance=lost.stance_on("agent"),
        conclusion=f"With the lossy filter: {lost.conclusion} With the good one: {kept.conclusion}",
    )


def _retry(folder: Path) -> LessonResult:
    run = StoredRun.open(folder)
    step, whole = ArmPair(run, "pipeline", "repair"), ArmPair(run, "repair", "agent")
    return LessonResult(
        table=arms_table(run.trials(), run.manifest.arms),
        sentences=[whole.sentence],
        stance=whole.stance_on("repair"),
        conclusion=f"{whole.conclusion} Is even the retry worth the margin? {step.conclusion}",
    )


FIXED_STEPS = SecondTest(
    claim="A fixed sequence of steps does as well as an agent",
    method="To resolve a repository's issue, `pipeline` is Agentless, a fixed sequence of about 83 "
    "model calls. It meets two agents, SWE-agent and OpenHands.",
    recordings=("published/swe-effi-swe-agent", "published/swe-effi-openhands"),
    read=_fixed_steps,
)
LOST_EVIDENCE = SecondTest(
    claim="An agent pays where the fixed step has lost the evidence",
    method="A filter cuts the log of a failed build. One model call reads what is left, and an "
    "agent of at most five turns starts from the same text. One filter is lossy, and one good.",
    recordings=("published/logdx-lossy-filter", "published/logdx-good-filter"),
    read=_lost_evidence,
)
RETRY = SecondTest(
    claim="A whole agent adds less than the margin to a retry",
    method="To write a function, `repair` adds one step to the single call: it tries again, at a "
    "rising temperature, while the example tests fail. The agent is the LDB debugger.",
    recordings=("published/humaneval",),
    read=_retry,
)
MISSING_FACT = Lesson(
    name="missing-fact",
    claim="Most of an agent's gain can be one missing fact",
    question="An agent writes SQL far better than a single call does. But the agent can look at "
    "the database, and the call was never shown its schema. What if the prompt holds the schema?",
    prediction="With the schema in the prompt, the agent's gain:",
    choices=(
        "Stays at half or more of what it was",
        "Falls by more than half, but stays above the margin",
        "Falls below the margin",
    ),
    method="The same questions go through one query and through an agent, first without the "
    "schema and then with it. The claim holds if the bounds show that the gain more than halves.",
    recordings=tuple(f"published/intercode-sql-gpt35-{each}-schema" for each in ("no", "with")),
    read=_missing_fact,
)
WHICH_TASKS = Lesson(
    name="which-tasks",
    claim="Whether an agent is worth its cost depends on the task",
    question="One agent, which can run Python, is given six tasks: the Game of 24, sorting words, "
    "checkmate in one, arithmetic, maths problems in ten languages, and naming shapes. Is a good "
    "agent good for everything?",
    prediction="Against a single call, the agent is the one to use:",
    choices=("In every task", "In some tasks, and not in others", "In none"),
    method="The model, the agent and the kind of prompt are the same in every task. "
    "results/published/README.md compares these runs with those of other studies.",
    recordings=tuple(
        f"published/metaprompt-{task}"
        for task in ("game24", "word-sorting", "checkmate", "arithmetic", "mgsm", "shapes")
    ),
    read=_by_task,
    second=SecondTest(
        claim="Where one call falls short, steps that code chooses can pay",
        method="These are all the runs in results/published that have a workflow.",
        recordings=(
            "published/tot-game24",
            "published/mapcoder-xcodeeval",
            "published/mapcoder-apps",
            "published/medagents",
            "published/nist-rag",
        ),
        read=_workflows,
    ),
)
