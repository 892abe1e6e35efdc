import asyncio
from dataclasses import replace

import pytest
from pydantic import BaseModel

from agent_or_not import BenchError, label
from agent_or_not.benchmarks.load_task import load_task
from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.label.queue import LabelQueue
from agent_or_not.replay.rescoring import rescore_run
from agent_or_not.report.build import build_report
from agent_or_not.report.formats import render
from agent_or_not.report.regression import compare_runs
from tests.support.labelling import make_task, run, true, truthful, write_task, wrong_on


def report_of(path):
    return build_report(StoredRun.open(path))


def answer_all(queue):
    for question in queue.waiting():
        queue.record(question.id, truthful(question.a.text, question.b.text))


def scores_of(queue):
    trials = StoredRun.open(queue.run.path).trials()
    return {trial.arm: trial.score for trial in trials}


def test_arms_that_always_agree_are_decided_with_no_label(tmp_path):
    report = run(make_task(60), tmp_path / "run", true, lambda n: {"word": f" TRUE{n}."})
    verdict = report.verdict
    assert (verdict.choice, verdict.status, verdict.to_label) == ("pipeline", "decided", 0)
    assert (report.comparisons[0].agreement, report.arms["agent"].accuracy) == (1, None)
    for name in ("table", "md", "adr", "html"):
        assert "may still be wrong" in " ".join(render(report, name).split())


def test_arms_that_give_no_answer_do_not_agree_their_way_to_a_verdict(tmp_path):
    report = run(make_task(60), tmp_path / "run", lambda n: {}, lambda n: {})
    assert report.verdict.status == "withheld"
    assert report.comparisons[0].agreement == 0
    assert sum(report.arms["pipeline"].failures.values()) == 60


def test_a_providers_failure_is_still_unscored(tmp_path):
    refusing = (400, {"error": {"message": "no"}})
    report = run(make_task(8), tmp_path / "run", true, lambda n: refusing if n < 2 else true(n))
    assert (report.arms["agent"].unscored, report.arms["agent"].unlabelled) == (2, 6)
    assert report.verdict.status == "withheld"


@pytest.mark.parametrize(
    "changes",
    [
        {"score": lambda given, wanted: float(given.get("word") == wanted["word"])},
        {"score": lambda given, wanted: float(given.get("word") == wanted["other shape"])},
        {"judge": {"word": "The same word."}},
    ],
)
def test_nothing_is_assumed_of_a_judge_or_of_a_users_scorer(tmp_path, changes):
    task = make_task(1, **changes)
    report = run(task, tmp_path / "run", lambda n: {"word": "TRUE0"}, true)
    assert report.verdict.to_label == 1
    answer_all(queue := LabelQueue(tmp_path / "run", task))
    assert scores_of(queue) == {"pipeline": 0, "agent": 1}


def test_equal_answers_that_left_different_things_behind_do_not_agree(tmp_path):
    left = iter(range(2))
    task = make_task(1, snapshot=lambda state, results: next(left), score=lambda a, e, s: 1.0)
    assert run(task, tmp_path / "run", true, true).verdict.to_label == 1
    (question,) = LabelQueue(tmp_path / "run", task).waiting()
    assert {question.a.value["left behind"], question.b.value["left behind"]} == {0, 1}


class Items(BaseModel):
    items: list[str]


def test_partly_right_answers_get_the_scorers_credit(tmp_path):
    task = make_task(1, schema=Items, match={"items": "cells"})
    run(task, tmp_path / "run", lambda n: {"items": ["x"]}, lambda n: {"items": ["y", "z", "w"]})
    queue = LabelQueue(tmp_path / "run", task)
    (question,) = queue.waiting()
    queue.record(question.id, "neither")
    assert [each.needs_truth for each in queue.waiting()] == [True]
    queue.record(question.id, None, "y; z; w; x")
    assert scores_of(queue) == pytest.approx({"pipeline": 2 / 5, "agent": 6 / 7})


def test_a_label_is_on_disk_at_once_and_can_be_undone(tmp_path):
    task = make_task(3)
    run(task, tmp_path / "run", wrong_on({0, 1}), true)
    first, second = LabelQueue(tmp_path / "run", task).waiting()
    recorded = LabelQueue(tmp_path / "run", task).record(first.id, "both")
    with (tmp_path / "run/labels.jsonl").open("a") as file:
        file.write('{"label":{"quest')  # As a kill leaves it.
    queue = LabelQueue(tmp_path / "run", task)
    assert queue.waiting() == [second]
    assert (queue.undo(recorded), queue.undo(recorded)) == (True, False)
    assert queue.waiting() == [first, second]
    with pytest.raises(BenchError, match="task=task"):
        LabelQueue(tmp_path / "run")


def test_accuracy_comes_from_a_finished_random_sample_alone(tmp_path):
    task, path = make_task(20), tmp_path / "run"
    run(task, path, wrong_on(range(10)), wrong_on(range(5)))
    answer_all(queue := LabelQueue(path, task))
    queue.ask_for_sample(8)
    assert report_of(path).arms["agent"].accuracy is None
    answer_all(queue)
    sampled = [int(q.case[1:]) for q in queue.questions.values()][:8]
    agent = report_of(path).arms["agent"]
    assert (agent.cases, agent.accuracy) == (8, sum(n >= 5 for n in sampled) / 8)
    assert agent.accuracy_ci[0] < agent.accuracy < agent.accuracy_ci[1]


def test_labelled_cases_count_beside_unlabelled_ones(tmp_path):
    task = make_task(24)
    cases = [replace(c, expected=true(n)) if n < 4 else c for n, c in enumerate(task.cases)]
    task = replace(task, cases=cases)
    report = run(task, tmp_path / "run", wrong_on(range(2, 16)), true)
    assert (report.arms["pipeline"].accuracy, report.verdict.to_label) == (0.5, 12)
    answer_all(LabelQueue(tmp_path / "run", task))
    cases = [replace(case, expected=true(n)) for n, case in enumerate(cases)]
    whole = run(replace(task, cases=cases), tmp_path / "whole", wrong_on(range(2, 16)), true)
    (ours,), (theirs,) = report_of(tmp_path / "run").comparisons, whole.comparisons
    assert (ours.gain_at_least, ours.gain_at_most) == (theirs.gain_at_least, theirs.gain_at_most)


def test_the_record_says_what_the_labels_found_and_how_to_keep_them(tmp_path):
    folder = tmp_path / "run"
    before = run(write_task(tmp_path, 9), folder, wrong_on({0, 1, 2}), wrong_on({3}))
    assert "--out" not in render(before, "adr").partition("How to reproduce")[2]
    answer_all(LabelQueue(folder))
    record = render(report_of(folder), "adr")
    (pair,) = report_of(folder).comparisons
    assert (pair.wins, pair.losses, pair.cases) == (3, 1, 9)
    assert f"--out {folder}-2" in record.partition("How to reproduce")[2]


def test_a_later_run_reuses_labels_and_asks_only_what_is_new(tmp_path):
    task = write_task(tmp_path, 6)
    run(task, tmp_path / "first", wrong_on({0, 1, 2}), true)
    answer_all(LabelQueue(tmp_path / "first"))
    task.write_text(f"{task.read_text()}# The question is the same.\n")

    def changed(number):
        return {"word": "unseen"} if number == 2 else wrong_on({0, 1, 5})(number)

    report = run(task, tmp_path / "second", true, changed, seed=3, mode="all")
    assert any("3 reused from" in warning.message for warning in report.warnings)
    assert {q.case for q in LabelQueue(tmp_path / "second").waiting()} == {"c2", "c5"}

    assert label(tmp_path / "first", cases=tmp_path / "true.jsonl").true_values == 3
    cases = load_task(str(task), tmp_path / "true.jsonl").cases
    assert [case.expected for case in cases] == [true(0), true(1), true(2), {}, {}, {}]


def test_a_rescore_keeps_the_labels_and_two_runs_compare_by_agreement(tmp_path):
    task, first = write_task(tmp_path, 60), tmp_path / "first"
    run(task, first, wrong_on(range(20)), true)
    run(task, tmp_path / "apart/second", true, true)

    def results():
        old, new = (StoredRun.open(path) for path in (first, tmp_path / "apart/second"))
        return [change.result for change in compare_runs(old, new).changes]

    assert results() == ["unknown", "no_clear_change"]
    answer_all(LabelQueue(first))
    label(tmp_path / "apart/second", read=first)
    assert results() == ["improved", "no_clear_change"]
    again, _ = asyncio.run(rescore_run(first, tmp_path / "elsewhere/again"))
    assert build_report(again).verdict == report_of(first).verdict


def test_a_verdict_is_not_settled_while_the_rest_could_change_the_choice(tmp_path):
    task = make_task(60)
    run(task, tmp_path / "run", wrong_on(range(20)), true, margin=0.25)
    queue = LabelQueue(tmp_path / "run", task)
    for question in queue.waiting():
        progress = queue.progress()
        assert progress.settled == (progress.labelled - progress.waiting >= 15)
        queue.record(question.id, truthful(question.a.text, question.b.text))
    assert queue.progress().choice == "agent"


def test_labels_do_not_follow_a_case_whose_input_changed(tmp_path):
    task = write_task(tmp_path, 1)
    run(task, tmp_path / "first", wrong_on({0}), true)
    answer_all(LabelQueue(tmp_path / "first"))
    (tmp_path / "cases.csv").write_text("id,input\nc0,Item 0. Amended.\n")
    assert run(task, tmp_path / "second", wrong_on({0}), true).verdict.to_label == 1
    with pytest.raises(BenchError, match="changed since the run: c0"):
        LabelQueue(tmp_path / "first")
