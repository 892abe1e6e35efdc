"""One question has one figure, on every page."""

import random
import re

import pytest

from agent_or_not import label
from agent_or_not.benchmarks.settings.criteria import Criteria
from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.core.formatting import signed_points
from agent_or_not.core.outcome import Outcome
from agent_or_not.report.build import build_report
from agent_or_not.report.formats import render
from agent_or_not.report.incumbent import with_incumbent
from tests.support import labelling
from tests.support.runs import arm, report_on


def test_each_pair_of_nine_arms_shows_only_the_bounds_of_the_verdict(tmp_path):
    draw = random.Random(3)
    scores = [[float(draw.random() < 0.5 + n / 40) for _ in range(200)] for n in range(9)]
    trials = [trial for n, own in enumerate(scores) for trial in arm(f"arm{n}", own)]
    report = report_on(tmp_path, trials, {"unranked": ()})
    text = " ".join(render(report, "table", details=True).split())
    for pair in report.comparisons:
        assert pair.difference_ci == (pair.gain_at_least, pair.gain_at_most)
        least, most = (re.escape(signed_points(bound)) for bound in pair.difference_ci)
        assert re.search(rf"at least {least}[^.]* at most {most}", text)
    assert len(report.comparisons) >= 8
    assert not re.search(r"\bp [=<]", text)


def label_all(folder, task, **options):
    label(folder / "run", export=folder / "sheet.csv", task=task, **options)
    rows = labelling.filled(labelling.rows_of(folder / "sheet.csv"))
    label(folder / "run", read=labelling.save(folder / "sheet.csv", rows), task=task)
    (folder / "sheet.csv").unlink()
    return build_report(StoredRun.open(folder / "run"), Criteria(volume=1000))


def test_labelling_every_disagreement_measures_the_gain_and_a_sample_leaves_it_alone(tmp_path):
    task = labelling.make_task(80)
    both_wrong = range(40, 80)
    arms = labelling.wrong_on([*range(5), *both_wrong]), labelling.wrong_on([5, 6, *both_wrong])
    labelling.run(task, tmp_path / "run", *arms)
    report = label_all(tmp_path, task)
    (pair,), pipeline = report.comparisons, report.arms["pipeline"]
    assert (pair.difference, pair.cases, pair.wins, pair.losses) == (
        pytest.approx(3 / 80),
        80,
        5,
        2,
    )
    assert (pipeline.unlabelled, pipeline.labelled_outside_sample) == (73, 7)

    sampled = label_all(tmp_path, task, sample=30)
    (again,), pipeline = sampled.comparisons, sampled.arms["pipeline"]
    assert again.difference == pytest.approx(pair.difference)
    assert again.difference_ci == pytest.approx((pair.gain_at_least, pair.gain_at_most))
    (switch,) = with_incumbent(sampled, "pipeline").incumbent.switches
    assert switch.errors_avoided_monthly == pytest.approx([1000 * x for x in again.difference_ci])
    wrong = pipeline.failures["wrong_answer"]
    assert wrong == round(30 * (1 - pipeline.accuracy))
    assert f"{wrong} of 30" in render(sampled, "table", details=True)


def test_an_error_is_a_case_that_is_not_wholly_right(tmp_path):
    trials = arm("pipeline", [1.0] * 63 + [0.75] * 37, cost_usd=0.01)
    trials += arm("agent", [1.0] * 83 + [0.75] * 17, cost_usd=0.03)
    report = report_on(tmp_path, trials, volume=20_000, error_cost_usd=2)
    monthly = report.arms["pipeline"].monthly
    assert (monthly.errors, monthly.errors_usd) == pytest.approx((7400, 14_800))
    assert report.comparisons[0].break_even.error_cost_usd == pytest.approx(0.02 / 0.2)
    low, high = with_incumbent(report, "pipeline").incumbent.switches[0].errors_avoided_monthly
    assert 2000 < low < 4000 < high < 6000


def test_the_page_counts_answers_that_differ_even_where_they_score_the_same(tmp_path):
    def answers(*words):
        return [Outcome("answered", {"word": word}) for word in words]

    trials = arm("pipeline", [1.0, 0.0, 0.0, 0.0], outcome=answers("a", "b", "c", "d"))
    trials += arm("agent", [1.0, 1.0, 0.0, 0.0], outcome=answers("a", "x", "y", "d"))
    report = report_on(tmp_path, trials)
    assert report.comparisons[0].agreement == 0.5
    assert "disagree on 2 of 4" in render(report, "html")
