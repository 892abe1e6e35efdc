"""The commands in real processes, with other people's published results."""

import json

import pytest

from tests.support.cli import bench, bench_json
from tests.support.runs import arm, duel, passes, store
from tests.support.shared import shared_path


@pytest.fixture
def published(tmp_path):
    def load(name):
        table = shared_path(f"data/published/{name}.csv")
        report = bench_json("import", table, "--out", "run", cwd=tmp_path)
        verdict = report["verdict"]["choice"], report["verdict"]["status"]
        return list(report["arms"].values()), next(iter(report["comparisons"]), None), verdict

    return load


def rounded(records, key, digits):
    return [round(record[key], digits) for record in records]


def test_swe_agent_loses_to_agentless(published):
    arms, pair, verdict = published("swe-effi-swe-agent")
    assert rounded(arms, "accuracy", 2) == [0.48, 0.28]
    assert (pair["losses"], pair["wins"], round(pair["p_value"], 4)) == (11, 1, 0.0063)
    assert rounded(arms, "input_tokens_per_case", 0) == [25_965, 440_184]
    assert verdict == ("pipeline", "decided")


def test_openhands_is_not_chosen(published):
    arms, pair, verdict = published("swe-effi-openhands")
    assert rounded(arms, "accuracy", 2) == [0.48, 0.34]
    assert (pair["losses"], pair["wins"], round(pair["p_value"], 3)) == (10, 3, 0.092)
    assert verdict[0] == "pipeline"


@pytest.mark.parametrize(
    ("name", "accuracies", "difference", "expected"),
    [
        ("logdx-lossy-filter", [0.262, 0.689], [0.428, 0.048], ("agent", "decided")),
        ("logdx-good-filter", [0.730, 0.735], [0.005, 0.031], ("pipeline", "undecided")),
    ],
)
def test_the_agent_wins_only_behind_a_lossy_filter(
    published, name, accuracies, difference, expected
):
    arms, pair, verdict = published(name)
    assert rounded(arms, "accuracy", 3) == accuracies
    assert [round(pair[key], 3) for key in ("difference", "standard_error")] == difference
    assert verdict == expected


def test_provider_errors_withhold_the_verdict(published):
    arms, _, verdict = published("logdx-raw-log")
    assert (arms[0]["unscored"], arms[0]["trials"], verdict) == (17, 35, (None, "withheld"))


def test_tau_bench_pass_k(published):
    (agent,), pair, verdict = published("tau-bench-airline")
    expected = {"1": 0.420, "2": 0.273, "3": 0.220, "4": 0.200}
    assert agent["pass_k"] == pytest.approx(expected, abs=0.0005)
    assert (pair, verdict) == (None, (None, "withheld"))


def test_report_decides_again_and_leaves_the_run_alone(tmp_path):
    run = store(tmp_path, duel(20, 0, 80)).path
    before = {path: path.read_bytes() for path in run.iterdir()}
    assert bench_json("report", run, cwd=tmp_path)["verdict"]["choice"] == "agent"
    assert not bench("report", run, "--margin", 0.4, "-o", "new/r.json", cwd=tmp_path).stdout
    assert json.loads((tmp_path / "new/r.json").read_text())["verdict"]["choice"] == "pipeline"
    refused = bench("report", run, "-o", run / "manifest.json", cwd=tmp_path, code=2)
    assert "is part of a run" in refused.stderr
    assert {path: path.read_bytes() for path in run.iterdir()} == before


def test_compare_is_a_gate_only_when_asked(tmp_path):
    old, new = (store(tmp_path, arm("agent", passes(n, 60))).path for n in (50, 25))
    assert len(bench_json("compare", old, new, cwd=tmp_path)["changes"][0]["flips"]) == 25
    failed = bench("compare", old, new, "--fail-on-regression", cwd=tmp_path, code=1)
    assert "agent: regressed. Its accuracy was 83.3%, and is now 41.7%." in failed.stdout
    assert "c0025" in failed.stdout


def test_a_pilot_plans_as_its_disagreement_does(tmp_path):
    pilot = store(tmp_path, duel(20, 0, 80, 0, {"cost_usd": 0.25}, {"cost_usd": 0.75})).path
    cases = bench_json("plan", "--disagreement", 0.2, cwd=tmp_path)["cases"]["to_decide"]
    assert f"{cases} cases (about ${cases}.00" in bench("plan", pilot, cwd=tmp_path).stdout
    assert "--gain must be" in bench("plan", "--gain", 10, cwd=tmp_path, code=2).stderr
