"""A run of every released format must open for ever. The fixtures are never rewritten."""

import pytest

from agent_or_not.benchmarks.manifest import FORMAT
from agent_or_not.benchmarks.report.build import build_report
from agent_or_not.benchmarks.store import StoredRun
from agent_or_not.core.state import fold
from tests.support.shared import ROOT

FIXTURES = ROOT / "tests" / "fixtures"


def test_the_current_format_has_a_fixture():
    assert StoredRun.open(FIXTURES / f"format-{FORMAT}").manifest.format == FORMAT


def test_format_1_opens_whole():
    run = StoredRun.open(FIXTURES / "format-1")
    arms = build_report(run).arms
    assert list(arms) == ["pipeline", "repair", "hybrid", "agent"]
    assert arms["agent"].accuracy == pytest.approx(0.7)
    assert (arms["agent"].input_tokens, arms["agent"].output_tokens) == (1626, 189)
    trials = list(run.whole_trials())
    assert len(trials) == 8
    for trial in trials:
        state = fold(run.log(trial))
        assert (state.usage, state.outcome) == (trial.usage, trial.outcome)
