import pytest

from agent_or_not.core.errors import InputError
from agent_or_not.core.usage import Usage
from agent_or_not.report.formats import render
from agent_or_not.report.incumbent import with_incumbent
from tests.support.runs import duel, report_on

CHEAP = {"cost_usd": 0.001, "usage": Usage(90, 10), "usage_complete": True}
DEAR = {"cost_usd": 0.004, "usage": Usage(390, 10), "usage_complete": True}


@pytest.mark.parametrize(
    ("counts", "today", "advice", "use"),
    [
        ((0, 0, 150), "agent", "Switch from the agent to the pipeline.", "pipeline"),
        ((0, 0, 150), "pipeline", "Keep the pipeline.", "pipeline"),
        ((50, 0, 100), "pipeline", "Switch from the pipeline to the agent.", "agent"),
        ((0, 0, 10), "agent", "Keep the agent for now", "agent"),
        ((2, 0, 8), "pipeline", "Keep the pipeline for now", "pipeline"),
    ],
)
def test_only_a_decided_verdict_says_switch(tmp_path, counts, today, advice, use):
    trials = duel(*counts, pipeline=CHEAP, agent=DEAR)
    report = with_incumbent(report_on(tmp_path, trials, {"command": "bench run demo"}), today)
    record = render(report, "adr")
    assert f"**{advice}" in record
    assert f"INPUT... --arm {use}\n" in record
    assert f"--incumbent {today}" in record


@pytest.mark.parametrize(
    ("today", "sign", "money", "errors"),
    [
        ("pipeline", 1, r"add about \$0.003 a case, or \$30.00 a month", "fewer"),
        ("agent", -1, r"save about \$0.003 a case, or \$30.00 a month", "more"),
    ],
)
def test_savings_and_losses_have_the_right_sign(tmp_path, today, sign, money, errors):
    trials = duel(50, 0, 50, pipeline=CHEAP, agent=DEAR)
    report = with_incumbent(report_on(tmp_path, trials, volume=10_000), today)
    (switch,) = report.incumbent.switches
    assert switch.saved_monthly_usd == pytest.approx(-30 * sign)
    assert switch.gain_at_least < switch.gain == 0.5 * sign < switch.gain_at_most
    record = render(report, "adr")
    assert record.count("rise by" if sign > 0 else "fall by") == 2
    assert money in record
    assert record.count(f"{errors} wrong answers") == 2
    assert "bench solve" not in record  # No command made this run.


def test_a_lower_bound_gives_no_saving(tmp_path):
    trials = duel(0, 0, 150, pipeline=CHEAP | {"usage_complete": False}, agent=DEAR)
    report = with_incumbent(report_on(tmp_path, trials, volume=100), "agent")
    assert report.incumbent.switches[0].saved_monthly_usd is None
    assert "by an unknown amount" in render(report, "adr")
    with pytest.raises(InputError, match="no arm of this run"):
        with_incumbent(report, "agnet")
