"""The stored result of one case in one arm. Every reported figure is computed from these."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

from pydantic import Field

from agent_or_not.core.circumstances import Circumstances, Flaw
from agent_or_not.core.messages import Json
from agent_or_not.core.outcome import Failure, Outcome
from agent_or_not.core.usage import Bill, Usage


@dataclass(frozen=True)
class CellCounts:
    """The right, given and expected cells of a column. A partly right one counts by its score."""

    right: float = 0
    given: int = 0
    expected: int = 0

    def __add__(self, other: "CellCounts") -> "CellCounts":
        return CellCounts(
            self.right + other.right, self.given + other.given, self.expected + other.expected
        )


@dataclass(frozen=True)
class UnlabelledField:
    """One field of an answer to a case that has no label."""

    weight: float
    """The field's share of the score."""
    key: str
    """A key that values share if they would always score the same. It is empty for no value."""
    score: float | None = None
    own_key: str = ""
    """The value's own key, if `key` is wider: by a fuzzy match, or by the judge's finding."""


@dataclass(frozen=True, kw_only=True, slots=True)  # A report may hold 100,000 of these.
class Trial:
    """The stored result of one case in one arm.

    None means unknown. An imported trial may have nothing but a score.
    """

    case: str
    arm: str
    score: Annotated[float, Field(ge=0, le=1)] | None
    """The score of what was delivered, from 0 to 1, where 1 is success. An answer that `solve`
    would not return scores 0. None if the environment failed, or there is no label."""
    score_before_checks: Annotated[float, Field(ge=0, le=1)] | None = None
    """What an answer that was not delivered would have scored. None for any other trial."""
    awaiting: Literal["score", "snapshot"] | None = None
    """The step that failed after the arm had finished. Resuming repeats it, and not the calls."""
    repeat: int = 0
    failure: Failure | None = None
    fields: dict[str, float] = field(default_factory=dict)
    """The score of each field of the answer, whether or not the answer was delivered."""
    cells: dict[str, CellCounts] = field(default_factory=dict)
    """The cell counts of each column, for the fields that are scored by cell."""
    unlabelled: dict[str, UnlabelledField] = field(default_factory=dict)
    """The answer's fields, which stand in for a score if the case has no label."""
    writes: tuple[str, ...] | None = None
    """Its calls of tools that change something, sorted. None if they were not stored apart from
    the events, or if the task's scorer judges them through a snapshot."""
    writes_hash: str | None = None
    """A hash that tells whether two arms made the same writes. Reading a run fills it in."""
    writes_disputed: bool = False
    """Whether another arm made different writes, and nobody has said if these were right. Until
    then the verdict takes the score to be anything from 0 to that of the answer."""
    tags: tuple[str, ...] = ()
    group: str | None = None
    """The case's group. Cases in one group are not independent, and count as one."""

    model_calls: int | None = None
    reasoning_calls: int | None = None
    """The model calls for which the provider returned or counted reasoning."""
    retries: int = 0
    """Requests that the transport sent again. They are not in `model_calls`."""
    tool_calls: int | None = None
    usage: Usage = field(default_factory=Usage)
    usage_complete: bool = True
    """If false, the tokens and the cost are lower bounds."""
    cost_usd: float | None = None
    billed_usd: float | None = None
    """What the provider charged, if `cost_usd` holds the computed cost in production."""
    shared: Bill | None = None
    """The part of the calls, usage and cost that the run paid for in another arm's trial."""
    recalled: bool = False
    """Whether it was taken from an agent's traces, so that the run paid for none of it."""
    judge_usage: Usage | None = None
    judge_cost_usd: float | None = None
    user: Bill | None = None
    """The calls of the model that played the user. They are in none of the arm's figures."""
    user_s: float | None = None
    """How long those calls took. It is part of `wait_s`."""
    overshoot: dict[str, float] = field(default_factory=dict)
    """How far past a limit the trial went, by the budget's name for it."""

    latency_s: float | None = None
    """The working time of the whole trial."""
    turn_latencies_s: tuple[float, ...] = ()
    """In a conversation, the working time of each turn. The report's latency is of these."""
    includes_start_up: bool = False
    """Whether the latency is an upper bound, because a command did not say when it was ready."""
    may_have_queued: bool = False
    """Whether it is an upper bound, because an agent's server had other trials to serve too."""
    wait_s: float | None = None
    first_token_s: float | None = None
    lag_s: float = 0.0
    """The longest delay seen in the event loop while other trials shared it."""
    starved_s: float = 0.0
    """How long the embedded model was seen to wait for a core."""

    setbacks: int | None = None
    recoveries: int | None = None
    path: tuple[str, ...] | None = None
    """The tools that the model chose, in order, without `submit`."""
    escalated: bool | None = None
    """For the hybrid, whether its agent took over."""
    skills: dict[str, int] = field(default_factory=dict)
    """The skills that it was given or loaded, each with the input tokens it took, estimated."""
    faults: tuple[str, ...] = ()
    """The injected faults that the trial met."""
    flags: tuple[str, ...] = ()
    """What the trajectory checks found."""

    circumstances: Circumstances | None = None
    flaws: tuple[Flaw, ...] = ()
    """The reasons why the trial's run cannot support a verdict. Reading a run fills them in."""

    log_id: int | None = None
    """The trial's number in the run's event log."""
    input_hash: str | None = None
    """A hash that tells whether the case is still the one that the arm worked on."""
    accepted: bool | None = None
    """Whether the answer passed every check. Reading a run fills it in from the outcome."""
    answer_hash: str | None = None
    """A hash that tells whether two arms agree, or "" for no answer. Reading a run fills it in."""
    outcome: Outcome | None = None
    expected: Json | None = None
    snapshot: Any = None

    @property
    def warmed(self) -> bool:
        """Whether the provider had the case's own text cached, so that the latency is too low."""
        caching = self.circumstances and self.circumstances.caching
        return bool(caching and caching.warmed)

    @property
    def done(self) -> bool:
        """Whether the arm had its chance, so that there is no reason to run it again."""
        return self.score is not None or bool(self.unlabelled)

    @property
    def rejected(self) -> bool:
        """Whether the trial is known to have ended with no answer that `solve` would return."""
        return self.outcome.stop != "answered" if self.outcome else self.accepted is False

    def as_delivered(self) -> "Trial":
        """Return the trial with no credit for an answer that production would not get.

        It is applied when a trial is scored and again when it is read, so that stored and
        imported trials are judged by the same rule. A second application changes nothing.
        """
        if not (self.rejected and self.done) or self.score_before_checks is not None:
            return self
        stop = self.outcome.stop if self.outcome else "answered"
        assert stop != "escalated", "such a trial is never scored"
        return replace(
            self,
            score=None if self.score is None else 0.0,
            score_before_checks=self.score,
            failure=self.failure or ("unverified" if stop in ("answered", "cancelled") else stop),
            cells={name: CellCounts(expected=cells.expected) for name, cells in self.cells.items()},
            unlabelled={
                name: UnlabelledField(part.weight, "", 0.0)
                for name, part in self.unlabelled.items()
            },
        )
