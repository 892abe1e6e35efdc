"""The report as typed records. The JSON has the same names, and every format is made from it.

None is unknown, or does not apply. Intervals are (low, high).
"""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from agent_or_not.benchmarks.settings.criteria import Criteria
from agent_or_not.benchmarks.store.reading import Superseded
from agent_or_not.benchmarks.verdict.constraints import Constraint
from agent_or_not.benchmarks.verdict.decision import Obstacle, Status
from agent_or_not.benchmarks.verdict.economics import BreakEven, Monthly, RandomMix
from agent_or_not.core import formatting
from agent_or_not.core.circumstances import Flaw
from agent_or_not.core.trial import Trial
from agent_or_not.pipelines.workflow.outline import OutlineLine
from agent_or_not.report.actions import ActionComparison
from agent_or_not.report.run_cost import RunCost
from agent_or_not.report.savings import EarlyStop, Premium

Interval: TypeAlias = tuple[float, float]
OpenInterval: TypeAlias = tuple[float | None, float | None]
WarningCode: TypeAlias = Literal[
    "unfinished",
    "unpaired",
    "stopped_early",
    "copies",
    "incomplete_usage",
    "no_p95_bound",
    "guessed_encoding",
    "replayed",
    "dev_cases",
    "harness_lag",
    "saturated_model",
    "mixed_hardware",
    "shared_model",
    "no_reply",
    "cut_prompts",
    "cut_replies",
    "warm_cache",
    "start_up",
    "queued",
    "unlabelled",
    "some_tags",
    "no_recording",
    "note",
]


@dataclass(frozen=True)
class Slice:
    """Part of an arm's results. It is exploratory: the verdict does not rest on it."""

    cases: int
    trials: int
    accuracy: float


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """How answers fared under the checks, as four shares that add up to 1.

    An answer is right if it scores 1, and accepted if `solve` would return it.
    """

    right_accepted: float
    right_rejected: float
    wrong_caught: float
    wrong_accepted: float
    accuracy: float
    """The same figure as the arm's `accuracy`."""


@dataclass(frozen=True, kw_only=True)
class Escalation:
    """How often a hybrid handed a case to its agent."""

    escalated: int
    rate: float
    wrong_not_escalated: int | None
    """Trials that did not succeed, and that the hybrid never handed to its agent."""
    random_mix: RandomMix | None


@dataclass(frozen=True, kw_only=True)
class Paths:
    """The sequences of tools that the model chose."""

    trials: int
    distinct: int
    no_tool_share: float
    commonest: tuple[str, ...]
    commonest_share: float
    commonest_accuracy: float | None
    dominant: bool
    """Whether one path is so common that fixed steps could replace the model's choice."""


@dataclass(frozen=True, kw_only=True)
class CellFigures:
    """Precision and recall of the fields that are scored cell by cell.

    Cells are pooled over the scored trials and not weighted, so a long list counts for more.
    """

    given: int
    expected: int
    precision: float | None
    """The share of the given cells that are right."""
    recall: float | None
    """The share of the expected cells that were given right."""
    f1: float


@dataclass(frozen=True)
class SkillUse:
    """How much an arm used one skill."""

    trials: int
    """The trials that were given the skill, or loaded it."""
    tokens_per_trial: float
    """The input tokens that it took, estimated, as a mean over all of the arm's trials."""


@dataclass(frozen=True, kw_only=True)
class ArmReport:
    """One arm's figures.

    Calls, tokens and costs are totals over all trials. The `per_case` figures leave out the
    unscored trials.
    """

    trials: int
    unscored: int
    unlabelled: int = 0
    """Trials of the cases that have no label at all."""
    labelled_outside_sample: int = 0
    """Trials whose labels count in the verdict but, being no random sample, not in accuracy."""
    cases: int
    """The number of cases that have a scored trial."""
    accuracy: float | None
    """The mean score of what was delivered, with each case's repeats averaged first."""
    accuracy_ci: Interval | None
    accuracy_before_checks: float | None
    """Accuracy with credit for answers that were not delivered. The verdict does not use it."""
    success_rate: float | None
    delivery: Delivery | None
    pass_k: dict[int, float]
    fields: dict[str, Slice]
    cells: CellFigures | None
    columns: dict[str, CellFigures]
    """The figures of each column of the fields that are scored by cell, the worst first."""
    tags: dict[str, Slice]

    model_calls: int | None
    reasoning_calls: int | None
    """The model calls for which the provider returned or counted reasoning."""
    tool_calls: int | None
    retries: int
    input_tokens: int | None
    cached_tokens: int | None
    output_tokens: int | None
    reasoning_tokens: int | None
    """The part of the output tokens that the provider counted as reasoning."""
    usage_complete: bool
    """If false, tokens and costs are unknown or lower bounds."""
    tokens_per_case: float | None
    input_tokens_per_case: float | None
    cost_usd: float | None
    cost_complete: bool
    cost_per_case_usd: float | None
    cost_per_success_usd: float | None
    judge_tokens: int | None
    judge_cost_usd: float | None
    """The judge's bill is in none of the other figures."""
    monthly: Monthly | None

    conversation_turns: int | None = None
    """How many messages it was sent in conversations. Each counts once in the latency."""
    latency_p50_s: float | None
    latency_p50_ci_s: OpenInterval | None
    latency_p95_s: float | None
    latency_p95_ci_s: OpenInterval | None
    latency_is_upper_bound: bool
    """Whether the latencies may include starting a command, or a queue that the run made."""
    first_token_p50_s: float | None

    failures: dict[str, int]
    setbacks: int | None
    recoveries: int | None
    successful_recoveries: int | None
    """Recoveries in trials that ended in success."""
    overshoots: dict[str, int]
    """Trials that went past a limit, by the limit's name."""
    with_fault: Slice | None
    without_fault: Slice | None
    flags: dict[str, int]
    skills: dict[str, SkillUse]
    description: str | None
    """What the arm is, if it is a variant or the user's function."""
    variant_of: str | None
    paths: Paths | None
    escalation: Escalation | None
    constraints: tuple[Constraint, ...]

    @property
    def calls_per_case(self) -> float | None:
        """The mean number of model calls in a trial."""
        return self.model_calls and self.model_calls / self.trials

    def spell_latency(self, seconds: float) -> str:
        """Return one of the arm's latencies as text, marked if it is an upper bound."""
        return ("<=" if self.latency_is_upper_bound else "") + formatting.seconds(seconds)

    def trials_checked_for(self, failure: str) -> int:
        """Return how many trials could have shown this kind of failure. Some kinds need a label."""
        without_score = self.unlabelled + self.labelled_outside_sample
        return self.trials - without_score * (failure in ("wrong_answer", "evidence_missed"))


@dataclass(frozen=True)
class Ratio:
    """An arm's mean over its baseline's, on the same cases."""

    value: float
    ci: Interval


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """One arm against a simpler baseline, paired by case. A positive difference favours `arm`."""

    arm: str
    baseline: str
    cases: int
    """The number of cases on which the difference is known."""
    difference: float | None
    difference_ci: Interval | None
    """The same as `gain_at_least` and `gain_at_most`, if there is a measured difference."""
    confidence: float
    """The level of each of those bounds, and of the two-sided intervals of the ratios."""
    gain_at_least: float
    gain_at_most: float
    """The one-sided bounds that the verdict used. Unknown scores count against each."""
    errors_avoided: Interval | None
    """The same bounds on the gain in the share of wholly right answers, if money is at stake."""
    agreement: float | None
    """The share of cases on which both gave the same answer, in the fields that have labels."""
    standard_error: float | None
    p_value: float | None
    """A two-sided p-value, not corrected for the number of arms. The verdict does not use it."""
    wins: int
    losses: int
    partly_labelled_wins: int
    partly_labelled_losses: int
    """Cases with no score, whose labels so far show which arm did better."""
    token_ratio: Ratio | None
    cost_ratio: Ratio | None
    latency_ratio: Ratio | None
    """A ratio is None where either side is unknown or only a lower bound."""
    break_even: BreakEven | None


@dataclass(frozen=True)
class NextStep:
    """A sentence without its full stop, and the command that it leads to, if there is one."""

    why: str
    command: str | None = None
    prints_record: bool = False
    """Whether the command prints the decision record, which that record need not advise."""
    by_hand: str | None = None
    """What the verdict needs and no command can do, if the record is to be printed meanwhile."""

    @property
    def sentence(self) -> str:
        return self.why + (":" if self.command else ".")


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """Which arm to use, how sure that is, and why."""

    choice: str | None
    """The arm to use: for good if the status is `decided`, and otherwise for now."""
    status: Status
    leaning: str | None
    """The arm that the measured figures favour, without allowing for chance."""
    nearest: str | None = None
    """`leaning` or, if the verdict is withheld, the arm that comes nearest to being usable."""
    rival: str | None = None
    """The best other arm. One that keeps the verdict open goes before a more accurate one."""
    obstacle: Obstacle | None = None
    """Why the verdict is withheld."""
    cheapest: str | None = None
    """The cheapest arm that surely meets every constraint, under either goal."""
    may_pass_too: tuple[str, ...] = ()
    """The arms that may cost less than `cheapest`, and have neither passed nor failed."""
    premium: Premium | None = None
    """What the best arm costs on top of `cheapest`, if it costs more."""
    ruled_out: tuple[str, ...]
    """The arms that are settled as not worth it, even while the verdict is open."""
    settled_margin: float | None
    """The smallest margin at which `choice` would be decided."""
    more_cases: int | None
    """About how many more cases would settle an undecided verdict."""
    to_label: int = 0
    """How many cases wait for a label that could change the verdict."""
    flaws: tuple[Flaw, ...] = ()
    """What makes the run unfair or spoiled, if that is why the verdict is withheld."""
    explanation: tuple[str, ...]
    """The sentences that give the grounds, against every rival."""
    main_reasons: tuple[str, ...] = ()
    """The few sentences that the summary gives."""
    advice: NextStep | None = None
    """How to give the verdict what it waits for, if that is labels, look-ups or an order."""
    command: str | None = field(init=False)
    """The command of that advice."""
    reason: str = field(init=False)
    """The explanation and the advice as one text."""
    caution: str | None = None
    """What the headline says first, if the chosen arm is seldom wholly right."""
    no_arm_is_fit: bool = False

    def __post_init__(self) -> None:
        advice = (self.advice.sentence, self.advice.command) if self.advice else (None, None)
        object.__setattr__(self, "command", advice[1])
        object.__setattr__(self, "reason", " ".join(filter(None, (*self.explanation, *advice))))


@dataclass(frozen=True, kw_only=True)
class TagVerdict:
    """The verdict on one tag's cases alone. Of many tags, some will be decided by chance."""

    cases: int
    choice: str | None
    status: Status
    leaning: str | None
    exploratory: bool = True


@dataclass(frozen=True, kw_only=True)
class Switch:
    """What changes if the incumbent is replaced by another arm. A negative figure is a loss."""

    to: str
    gain: float | None
    gain_at_least: float | None
    gain_at_most: float | None
    errors_avoided_monthly: Interval | None = None
    """The fewest and the most wrong answers that are avoided in a month."""
    saved_per_case_usd: float | None
    saved_monthly_usd: float | None
    saved_tokens_per_case: float | None


@dataclass(frozen=True)
class Incumbent:
    """The arm that runs today, and whether to keep it."""

    arm: str
    action: Literal["keep", "switch"]
    use: str
    switches: tuple[Switch, ...]
    """The switch that is advised or, if none is, every possible switch."""


@dataclass(frozen=True, kw_only=True)
class WorkflowDrawing:
    """The declared steps that a run followed, as the reports draw them."""

    arms: tuple[str, ...]
    """The arms that followed the steps."""
    outline: tuple[OutlineLine, ...]
    calls: str
    """The most calls that a case can take, in words."""


@dataclass(frozen=True)
class ReportWarning:
    """Something that a reader must know before trusting the figures."""

    code: WarningCode
    message: str


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Report:
    """Everything that a stored run shows: each arm's figures, the comparisons and the verdict."""

    format: int = 1
    run: str
    task: str
    model: str | None
    created: str
    command: str | None
    criteria: Criteria
    cases: int
    units: int
    """The number of independent cases. Cases that share an input or a group count as one."""
    finished: bool
    is_imported: bool
    """Whether another harness ran the trials, so that its arms need not be ours."""
    labels_given: int
    """How many labels were given after the run, by people or by a model."""
    recorded_tools: bool
    """Whether the tools answered from a recording, so that the task cannot solve new inputs."""
    anytime_valid: bool
    """Whether the intervals of scores hold however often the run was looked at."""
    arms: dict[str, ArmReport]
    """Each arm's figures, from the simplest arm to the most complex."""
    comparisons: tuple[Comparison, ...]
    frontier: tuple[str, ...] | None
    """The arms that no other beats on both spending and accuracy, cheapest first."""
    unpaired_cases: tuple[str, ...]
    """The cases that some arm has no trial of."""
    superseded: Superseded | None
    paid: RunCost | None = None
    early_stop: EarlyStop | None = None
    workflow: WorkflowDrawing | None = None
    actions: dict[str, ActionComparison] = field(default_factory=dict)
    """Each arm's actions against the baseline's. Empty if no tool changed anything."""
    verdict: Verdict
    next_step: NextStep | None = None
    """The one thing to do next. It is None only while the report is being built."""
    incumbent: Incumbent | None = None
    verdict_by_tag: dict[str, TagVerdict]
    reasoning_effort: str | None
    """The effort that `--reasoning` asked for in every arm. None if it was left to the model."""
    request_differences: tuple[str, ...]
    """How the arms' requests differed with this provider, beyond the arms' own designs."""
    warnings: tuple[ReportWarning, ...]
    trials: tuple[Trial, ...]
    """The samples behind the figures. The CSV holds them; the JSON does not."""

    def __repr__(self) -> str:
        return f"Report(run={self.run!r}, arms={list(self.arms)}, verdict={self.verdict})"
