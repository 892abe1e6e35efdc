"""Two arms' figures on the same cases."""

from agent_or_not.benchmarks.decision.economics import break_even
from agent_or_not.benchmarks.decision.evidence import Amounts, ArmEvidence, known, paired
from agent_or_not.benchmarks.report.model import Comparison, Ratio
from agent_or_not.benchmarks.statistics.intervals import Method, bounded_mean, ratio_of_means
from agent_or_not.benchmarks.statistics.paired import p_value, standard_error, wins_and_losses


def compare_arms(arm: ArmEvidence, baseline: ArmEvidence, method: Method) -> Comparison:
    differences = known(arm.scores - baseline.scores)
    gain = bounded_mean(differences, method, lowest=-1.0) if len(differences) else None
    wins, losses = wins_and_losses(differences)
    return Comparison(
        arm=arm.name,
        baseline=baseline.name,
        cases=len(differences),
        difference=gain.value if gain else None,
        difference_ci=(gain.low, gain.high) if gain else None,
        confidence=1 - method.alpha,
        standard_error=standard_error(differences),
        p_value=p_value(differences, anytime=method.anytime) if gain else None,
        wins=wins,
        losses=losses,
        token_ratio=_ratio(arm.tokens, baseline.tokens, method),
        cost_ratio=_ratio(arm.cost_usd, baseline.cost_usd, method),
        latency_ratio=_ratio(arm.latency_s, baseline.latency_s, method),
        break_even=break_even(arm, baseline, gain) if gain else None,
    )


def _ratio(own: Amounts | None, other: Amounts | None, method: Method) -> Ratio | None:
    if not (own and other and own.complete and other.complete):
        return None
    ratio = ratio_of_means(*paired(own.by_case, other.by_case), method)
    return Ratio(ratio.value, (ratio.low, ratio.high)) if ratio else None
