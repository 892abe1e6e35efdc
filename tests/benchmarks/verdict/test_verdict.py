"""Each row of the rule, and the ways in which data could mislead it."""

import random
from dataclasses import replace

import pytest

from agent_or_not.benchmarks.settings.criteria import Criteria
from agent_or_not.benchmarks.store.manifest import Manifest
from agent_or_not.benchmarks.verdict.stopping import arms_to_run
from agent_or_not.core.errors import InputError
from agent_or_not.core.usage import Usage
from tests.support.runs import arm, duel, passes, report_on

DEAR, CHEAP = {"usage": Usage(1000, 100)}, {"usage": Usage(300, 100)}


def outcome(report):
    return report.verdict.choice, report.verdict.status, report.verdict.leaning


@pytest.mark.parametrize(
    ("trials", "expected", "words"),
    [
        (duel(0, 0, 150), ("pipeline", "decided", "pipeline"), "at most 2 points"),
        (duel(0, 0, 59), ("pipeline", "decided", "pipeline"), "at most 4.95 points"),
        (duel(0, 0, 58), ("pipeline", "undecided", "pipeline"), "About 25 more cases like"),
        (duel(1, 15, 30), ("pipeline", "decided", "pipeline"), "less accurate"),
        (duel(20, 1, 30), ("agent", "decided", "agent"), "more accurate"),
        (duel(12, 2, 86), ("agent", "decided", "agent"), "under the 5 points"),
        (duel(3, 1, 16), (None, "undecided", "agent"), "rule out chance"),
        (duel(1, 0, 19), (None, "undecided", "agent"), "rule out chance"),
        (duel(2, 2, 16), ("pipeline", "undecided", "pipeline"), "could really be up to"),
        (duel(0, 0, 1), ("pipeline", "undecided", "pipeline"), "could really be up to"),
        (duel(1, 0, 0), (None, "undecided", "agent"), "rule out chance"),
        (duel(14, 0, 0, 286), (None, "withheld", None), "none does this task"),
        (duel(15, 0, 0, 285), ("agent", "decided", "agent"), "more accurate"),
        (arm("agent", [1.0] * 30), (None, "withheld", None), "only one arm"),
        (arm("a", [None] * 9) + arm("b", [1.0] * 9), (None, "withheld", None), "9 of 9"),
        (duel(0, 0, 150, 0, DEAR, CHEAP), ("agent", "decided", "agent"), "under 80%"),
    ],
)
def test_the_first_row_that_fits_applies(tmp_path, trials, expected, words):
    report = report_on(tmp_path, trials)
    assert outcome(report) == expected
    assert words in report.verdict.reason
    assert (report.verdict.more_cases is not None) == (expected[1] == "undecided")


@pytest.mark.parametrize(
    "agent",
    [
        {**CHEAP, "usage_complete": False},
        {"usage": Usage(300, None)},
        {"usage": [Usage()] + [Usage(300, 100)] * 149},
        {"usage": Usage(800, 100)},
        {**CHEAP, "cost_usd": 0.02},
        {**CHEAP, "cost_usd": [None] + [0.001] * 149},
        {},
    ],
)
def test_doubtful_usage_never_makes_an_arm_clearly_cheaper(tmp_path, agent):
    report = report_on(tmp_path, duel(0, 0, 150, 0, DEAR | {"cost_usd": 0.01}, agent))
    assert outcome(report) == ("pipeline", "decided", "pipeline")


def test_tokens_of_different_models_are_not_a_price(tmp_path):
    trials = arm("pipeline@small", [1.0] * 150, **DEAR) + arm("agent@big", [1.0] * 150, **CHEAP)
    assert report_on(tmp_path, trials).verdict.choice == "pipeline@small"


def test_free_is_cheaper_than_paid(tmp_path):
    trials = duel(0, 0, 150, 0, {"cost_usd": 0.01}, {"cost_usd": 0.0})
    assert report_on(tmp_path, trials).verdict.choice == "agent"


@pytest.mark.parametrize(
    ("unscored", "status"), [(0, "decided"), (20, "undecided"), (21, "withheld")]
)
def test_a_verdict_must_hold_whatever_the_unscored_trials_would_score(tmp_path, unscored, status):
    trials = arm("pipeline", passes(80, 100)) + arm(
        "agent", [None] * unscored + [1.0] * (100 - unscored)
    )
    report = report_on(tmp_path, trials)
    assert report.verdict.status == status
    assert report.verdict.choice == ("agent" if status == "decided" else None)
    assert ("unscored" in report.verdict.reason) == bool(unscored)
    assert (report.arms["agent"].accuracy, report.comparisons[0].cases) == (1, 100 - unscored)


def test_copies_of_a_trial_add_no_evidence(tmp_path):
    trials = duel(3, 1, 16)
    copies = [replace(trial, repeat=number) for trial in trials for number in range(10)]
    once, often = report_on(tmp_path, trials), report_on(tmp_path, copies)
    assert often.comparisons == once.comparisons
    assert often.arms["agent"].accuracy_ci == once.arms["agent"].accuracy_ci


def test_a_case_with_more_repeats_weighs_no_more(tmp_path):
    trials = arm("agent", [1.0, 0.0], fields=[{"x": 1.0}, {"x": 0.0}], cost_usd=[1.0, 3.0])
    trials += [replace(trials[0], repeat=number) for number in range(1, 9)]
    agent = report_on(tmp_path, trials).arms["agent"]
    assert agent.accuracy == agent.success_rate == agent.fields["x"].accuracy == 0.5
    assert (agent.cost_usd, agent.cost_per_case_usd, agent.cost_per_success_usd) == (12, 2, 4)


def test_arms_with_no_common_case_get_no_verdict(tmp_path):
    trials = arm("a", [1.0] * 5) + arm("b", [1.0] * 10)[5:]
    report = report_on(tmp_path, trials, {"origin": "import"})
    assert (report.verdict.status, report.comparisons[0].difference) == ("withheld", None)
    assert len(report.unpaired_cases) == 10


def ladder(cases=300, **successes):
    return [trial for name, n in successes.items() for trial in arm(name, passes(n, cases))]


def test_a_challenger_must_beat_the_best_simpler_arm(tmp_path):
    report = report_on(tmp_path, ladder(pipeline=150, repair=240, hybrid=240, agent=243))
    assert outcome(report) == ("repair", "decided", "repair")
    assert [pair.baseline for pair in report.comparisons] == ["pipeline", "repair", "repair"]


def test_one_open_challenger_leaves_the_verdict_open(tmp_path):
    report = report_on(tmp_path, ladder(pipeline=150, repair=240, agent=252))
    assert outcome(report) == ("repair", "undecided", "repair")


def test_beating_the_pipeline_is_not_enough_while_repair_may_be_as_good(tmp_path):
    report = report_on(tmp_path, ladder(pipeline=150, repair=162, agent=171))
    assert outcome(report) == ("repair", "undecided", "repair")
    assert report.verdict.ruled_out == ("pipeline",)


def test_an_arm_that_beats_all_settles_an_earlier_doubt(tmp_path):
    report = report_on(tmp_path, ladder(40, pipeline=10, repair=13, agent=38))
    assert outcome(report) == ("agent", "decided", "agent")


def test_more_challengers_need_more_evidence(tmp_path):
    two = duel(10, 2, 88)
    four = two[:100] + arm("x", [0.0] * 100) + arm("y", [0.0] * 100) + two[100:]
    assert report_on(tmp_path, two).verdict.status == "decided"
    report = report_on(tmp_path, four)
    assert outcome(report) == (None, "undecided", "agent")
    pair = next(c for c in report.comparisons if (c.arm, c.baseline) == ("agent", "pipeline"))
    assert (pair.confidence, pair.gain_at_least < 0) == (0.95, True)


def test_that_many_more_cases_do_settle_it(tmp_path):
    more = report_on(tmp_path, duel(2, 1, 7)).verdict.more_cases
    enough, too_few = -(-(10 + more) // 10), (10 + more) // 12
    for times, status in ((enough, "decided"), (too_few, "undecided")):
        extended = report_on(tmp_path, duel(2 * times, times, 7 * times), {"sequential": True})
        assert extended.verdict.status == status


FAST, SLOW = {"latency_s": 1.0, "cost_usd": 0.01}, {"latency_s": 9.0, "cost_usd": 0.1}


@pytest.mark.parametrize(
    ("criteria", "expected"),
    [
        ({"max_p95_s": 10}, ("agent", "decided", "agent")),
        ({"max_p95_s": 5}, ("pipeline", "decided", "pipeline")),
        ({"max_p95_s": 0.5}, (None, "withheld", None)),
        ({"max_cost_per_case_usd": 0.05}, ("pipeline", "decided", "pipeline")),
        ({"max_cost_per_case_usd": 0.099}, ("pipeline", "undecided", "pipeline")),
        ({"min_accuracy": 0.7, "margin": 0.9}, ("agent", "decided", "agent")),
        ({"min_accuracy": 0.55, "margin": 0.9}, (None, "undecided", "agent")),
        ({"min_accuracy": 0.88}, ("agent", "undecided", "agent")),
        ({"min_accuracy": 0.92}, (None, "undecided", "agent")),
        ({"min_accuracy": 0.99}, (None, "withheld", None)),
        ({"min_accuracy": 0.7, "max_p95_s": 5}, (None, "withheld", None)),
    ],
)
def test_constraints(tmp_path, criteria, expected):
    assert outcome(report_on(tmp_path, duel(40, 0, 50, 10, FAST, SLOW), **criteria)) == expected


@pytest.mark.parametrize(
    ("cases", "agent", "criteria"),
    [
        (58, FAST, {"max_p95_s": 100}),
        (99, {}, {"max_p95_s": 100}),
        (99, {"latency_s": [None] + [1.0] * 98}, {"max_p95_s": 100}),
        (99, {}, {"max_cost_per_case_usd": 100}),
        (99, FAST | {"usage_complete": False}, {"max_cost_per_case_usd": 100}),
    ],
)
def test_a_constraint_that_the_data_cannot_settle(tmp_path, cases, agent, criteria):
    verdict = report_on(tmp_path, duel(cases, 0, 0, 0, FAST, agent), **criteria).verdict
    assert verdict.status == "undecided"
    assert "cannot settle whether the agent" in verdict.reason
    assert (verdict.more_cases is not None) == (cases == 58)


@pytest.mark.parametrize(
    ("cases", "limit", "status"), [(60, 5, "unsettled"), (200, 5, "met"), (20, 0.5, "violated")]
)
def test_a_sequential_run_bounds_p95_at_any_look(tmp_path, cases, limit, status):
    trials = arm("agent", [1.0] * cases, **FAST)
    report = report_on(tmp_path, trials, {"sequential": True}, max_p95_s=limit)
    assert report.arms["agent"].constraints[0].status == status


@pytest.mark.parametrize("manifest", [{"sequential": True}, {"cases": tuple(map(str, range(400)))}])
def test_a_look_at_the_results_costs_evidence(tmp_path, manifest):
    fixed, looked = (report_on(tmp_path, duel(12, 2, 86), extra) for extra in ({}, manifest))
    assert (fixed.verdict.status, looked.verdict.status) == ("decided", "undecided")
    assert looked.anytime_valid
    assert looked.comparisons[0].p_value > 0.05 > fixed.comparisons[0].p_value


def test_stopping_agrees_with_the_report(tmp_path):
    trials, order = duel(30, 5, 65), list(range(100))
    random.Random(1).shuffle(order)
    played = [trials[side + case] for case in order for side in (0, 100)]
    manifest = Manifest(
        task="sums", arms=("pipeline", "agent"), cases=tuple(t.case for t in played[::2])
    )
    assert arms_to_run([], manifest) == {"pipeline", "agent"}
    stop = next(n for n in range(2, 201, 2) if not arms_to_run(played[:n], manifest))
    at, before = (report_on(tmp_path, played[:n], {"sequential": True}) for n in (stop, stop - 2))
    assert (outcome(at), before.verdict.status) == (("agent", "decided", "agent"), "undecided")


@pytest.mark.parametrize(
    ("criteria", "option"),
    [
        ({"margin": -0.1}, "--margin"),
        ({"margin": float("nan")}, "--margin"),
        ({"min_accuracy": 90}, "--min-accuracy"),
        ({"max_p95_s": 0}, "--max-p95"),
        ({"max_cost_per_case_usd": float("inf")}, "--max-cost-per-case"),
        ({"volume": 0}, "--volume"),
        ({"error_cost_usd": "3"}, "--error-cost"),
    ],
)
def test_bad_criteria_name_their_option(criteria, option):
    with pytest.raises(InputError, match=option):
        Criteria(**criteria)
