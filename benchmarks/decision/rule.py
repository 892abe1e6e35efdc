"""The rule for two arms: is the more complex one worth it?"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from agent_or_not.benchmarks.decision.evidence import ArmEvidence, known, paired, spending
from agent_or_not.benchmarks.statistics.intervals import (
    Estimate,
    Method,
    bounded_mean,
    ratio_of_means,
)
from agent_or_not.benchmarks.statistics.paired import TIE

CLEARLY_CHEAPER = 0.8

Finding: TypeAlias = Literal["cheaper", "not_worth_it", "better", "promising", "unproven"]


@dataclass(frozen=True, slots=True)
class Ruling:
    arm: str
    baseline: str
    """The simpler of the two."""
    cases: int
    gain: Estimate | None
    """None if no case was scored in both."""
    finding: Finding

    @property
    def settled(self) -> bool:
        return self.finding in ("cheaper", "not_worth_it", "better")

    @property
    def winner(self) -> str:
        return self.arm if self.finding in ("cheaper", "better", "promising") else self.baseline

    @property
    def loser(self) -> str:
        return self.baseline if self.winner == self.arm else self.arm


def rule(arm: ArmEvidence, baseline: ArmEvidence, margin: float, method: Method) -> Ruling:
    differences = known(arm.scores - baseline.scores)
    if not len(differences):
        return Ruling(arm.name, baseline.name, 0, None, "unproven")
    gain = bounded_mean(differences, method, lowest=-1.0)
    finding: Finding
    if gain.low > -margin and _clearly_cheaper(arm, baseline, method):
        finding = "cheaper"
    elif gain.high < margin:
        finding = "not_worth_it"
    elif gain.value >= margin - TIE and gain.value > TIE:
        finding = "better" if gain.low > 0 else "promising"
    else:
        finding = "unproven"
    return Ruling(arm.name, baseline.name, len(differences), gain, finding)


def _clearly_cheaper(arm: ArmEvidence, baseline: ArmEvidence, method: Method) -> bool:
    if (measure := spending([arm, baseline])) is None:
        return False
    own, other = paired(*measure[1])
    if ratio := ratio_of_means(own, other, method):
        return ratio.high < CLEARLY_CHEAPER
    return measure[0] == "cost" and bool(other.any())  # Free against paid has no ratio.
