"""Each state of a page ends with a command, and that command moves the run on."""

import json
from pathlib import Path

import pytest

from agent_or_not.report.formats import render
from agent_or_not.report.html import charts
from agent_or_not.report.html import strip_charts as strips
from tests.support import labelling, traced_agents
from tests.support.exports import otlp, without_content, write_lines
from tests.support.labelling import true, wrong_on
from tests.support.pages import command, data_in, next_steps, words_of
from tests.support.runs import arm, duel, passes, report_on


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for module, name in (
        (strips, "latency"),
        (charts, "cost_and_accuracy"),
        (charts, "input_tokens"),
    ):
        monkeypatch.setattr(module, name, lambda *_: None)  # Drawing takes most of the time.


def page_of(run, *flags):
    return command("report", run, "--format", "html", *flags)


def follow(page, *more):
    """The commands' names, after running each."""
    steps = next_steps(page)
    for words in steps:
        # A redacted page has a placeholder where the name of the file would be.
        command(*("t.jsonl" if word == "TRACES" else word for word in words), *more)
    return [words[0] for words in steps]


def test_a_run_is_led_from_one_arm_to_its_decision():
    Path("task.yaml").write_text(labelling.TASK_YAML)
    rows = "".join(f"Item {n}.,true{n}\n" for n in range(12))
    Path("cases.csv").write_text(f"input,word\n{rows}")
    with labelling.serving(wrong_on(range(1, 12)), true) as server:
        command("run", "task.yaml", *server.flags, "--mode", "agent", "--limit", 2, "--out", "one")
        assert follow(page_of("one"), "--out", "my run") == ["run"]
        assert next_steps(page_of("my run"))[0] == ["resume", "my run", "--limit", "6"]
        trials = Path("my run/trials.jsonl")
        trials.write_text("".join(trials.read_text().splitlines(keepends=True)[:-1]))
        assert "run unfinished" in words_of(unfinished := page_of("my run"))
        assert follow(unfinished) == ["resume"]
        assert follow(page_of("my run")) == ["resume"]
    assert 'class="status decided"' in (decided := page_of("my run"))
    assert follow(decided) == ["report"]


def test_a_looser_limit_is_offered_if_every_arm_is_too_slow(tmp_path):
    slow = {"latency_s": 5.0}
    report = report_on(tmp_path, duel(0, 0, 80, 0, slow, slow), max_p95_s=1)
    [words] = next_steps(render(report, "html"))
    assert json.loads(command(*words, "--json"))["verdict"]["choice"] == "pipeline"


def test_a_run_that_waits_for_labels_counts_where_the_answers_differ():
    report = labelling.run(labelling.write_task(Path(), 12), "run", wrong_on(range(5)), true)
    page = render(report, "html")
    assert next_steps(page) == [["label", "run"]]
    for said in ("waiting for labels", "in 5 cases", "disagree on 5 of 12 cases"):
        assert said in words_of(page)
    kinds = [case["kinds"] + case["results"][0][3] for case in data_in(page)["cases"]]
    assert kinds == [["disputed", "unlabelled"]] * 5 + [["unlabelled"]] * 7

    command("label", "run", "--export", "sheet.csv")
    labelling.save(Path("sheet.csv"), labelling.filled(labelling.rows_of(Path("sheet.csv"))))
    command("label", "run", "--from", "sheet.csv")
    traces = data_in(page_of("run"))["cases"][0]["rounds"][0]["arms"]
    assert [trace["fields"][0][3][0] for trace in traces] == ["wrong", "right"]


@pytest.mark.parametrize(
    ("trials", "commands"),
    [
        (duel(20, 0, 10), ["report"]),
        (duel(2, 1, 5), ["import"]),
        (duel(0, 0, 0, 9), ["failures"]),
        (arm("agent", passes(2, 3)), ["import"]),
        (arm("pipeline", [1.0]) + arm("agent", passes(2, 3)), ["import"]),
    ],
)
def test_an_import_is_never_told_to_resume_or_solve(trials, commands):
    rows = "".join(f"{t.case},{t.arm},{t.score}\n" for t in trials)
    Path("t.csv").write_text(f"case,arm,score\n{rows}")
    command("import", "t.csv", "--out", "theirs")
    assert follow(page_of("theirs")) == commands


def test_a_run_with_no_trial_yet_has_a_page(tmp_path):
    report = report_on(tmp_path, [], {"arms": ("pipeline", "agent"), "cases": ("a",)})
    assert next_steps(render(report, "html"))


@pytest.mark.parametrize(
    ("agent", "number", "flags", "headline", "step"),
    [
        (traced_agents.straight, 3, [], "These traces are not enough", "audit"),
        (None, 20, [], "These traces are not enough", "audit"),
        (traced_agents.straight, 24, [], "Use a fixed workflow", "distil"),
        (traced_agents.straight, 24, ["--redact"], "Use a fixed workflow", "audit"),
        (traced_agents.wanders_half_the_time, 60, [], "Keep the agent, and", "distil"),
        (traced_agents.erratic, 24, [], "Keep the agent.", "trace"),
    ],
)
def test_each_finding_of_an_audit_has_its_step(agent, number, flags, headline, step):
    if agent:
        records = map(traced_agents.as_chat, traced_agents.traces_of(agent, number))
    else:
        records = (span for n in range(number) for span in otlp(n, without_content))
    command("audit", write_lines(Path("t.jsonl"), records), "--out", "audited", *flags)
    page = page_of("audited")
    assert f">{headline}" in page
    assert (follow(page), "--redact" in next_steps(page)[0]) == ([step], False)
