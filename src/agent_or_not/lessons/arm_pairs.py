"""Comparing two arms for a lesson, with the report's own figures and the verdict's own rule."""

from collections.abc import Iterable, Sequence

from agent_or_not.benchmarks.settings.arm_names import the
from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.benchmarks.verdict import wording
from agent_or_not.benchmarks.verdict.constraints import latency_quantile
from agent_or_not.benchmarks.verdict.decision import decide
from agent_or_not.benchmarks.verdict.evidence import gather, is_scored, mean_known, paired
from agent_or_not.benchmarks.verdict.outlook import outlook
from agent_or_not.benchmarks.verdict.rule import Gain
from agent_or_not.core import formatting as units
from agent_or_not.core.trial import Trial
from agent_or_not.lessons.lesson import Stance
from agent_or_not.report import prose
from agent_or_not.report.build import method_for
from agent_or_not.report.comparisons import compare_arms
from agent_or_not.report.model import Comparison
from agent_or_not.report.table import Table, figure


class ArmPair:
    """A simple and a complex arm, compared on `trials` or else on the whole run."""

    def __init__(
        self, run: StoredRun, simple: str, complex_: str, trials: Sequence[Trial] | None = None
    ) -> None:
        self._method, self._criteria = method_for(run), run.manifest.criteria
        names, trials = (simple, complex_), run.trials() if trials is None else trials
        _, self._arms = gather([trial for trial in trials if trial.arm in names], names)
        first, second = self._arms
        self.comparison: Comparison = compare_arms(Gain(second, first, self._method))
        self.accuracies = [mean_known(each) for each in paired(first.scores, second.scores)]
        self._decision = decide(self._arms, self._criteria, self._method)

    @property
    def sentence(self) -> str:
        return prose.difference(self.comparison)

    @property
    def conclusion(self) -> str:
        """The bounds on the gain, and what the verdict's rule concludes from them."""
        gain, decision = self.comparison, self._decision
        bounds = (
            f"The likely gain of {the(gain.arm)} over {the(gain.baseline)} is from "
            f"{units.span((gain.gain_at_least, gain.gain_at_most), units.signed_points)}"
        )
        if decision.status == "decided":
            return f"{bounds}, so the verdict is decided for {the(decision.choice or '')}."
        if decision.status == "undecided":
            return f"{bounds}, so either arm could still be the right choice."
        known = outlook(decision, self._arms, self._criteria, self._method)
        return " ".join(
            [f"{bounds}.", *wording.explanation(decision, known, self._arms, self._criteria.margin)]
        )

    @property
    def choice(self) -> str | None:
        """The arm that the rule decides for, if it decides."""
        return self._decision.choice if self._decision.status == "decided" else None

    def stance_on(self, arm: str) -> Stance:
        """Return how the comparison bears on the claim that this arm is the one to use."""
        return "open" if self.choice is None else "for" if self.choice == arm else "against"


def stance_on_all(arm: str, pairs: Iterable[ArmPair]) -> Stance:
    """Return how the comparisons bear on the claim that this arm wins every one of them."""
    stances = {pair.stance_on(arm) for pair in pairs}
    return "against" if "against" in stances else "open" if "open" in stances else "for"


def on_shared_cases(trials: Sequence[Trial], names: Sequence[str]) -> list[Trial]:
    """Keep the cases that every arm was scored on, so that a table agrees with its comparison."""
    scored = [trial for trial in trials if is_scored(trial)]
    shared = set.intersection(*({t.case for t in scored if t.arm == name} for name in names))
    return [trial for trial in trials if trial.case in shared]


def arms_table(trials: Sequence[Trial], names: Sequence[str]) -> Table:
    rows = []
    for arm in gather(trials, names)[1]:
        tokens = arm.tokens.mean if arm.tokens and arm.tokens.complete else None
        median = latency_quantile(arm, 0.5)
        rows.append(
            [
                arm.name,
                figure(arm.accuracy, units.exact_percent),
                figure(tokens, units.amount),
                figure(median.value if median else None, units.seconds),
            ]
        )
    return Table.of(["Arm", "Accuracy", "Tokens a case", "Median latency"], rows)
