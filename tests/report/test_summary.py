"""Every kind of run and verdict has one short summary, whose next step works as printed."""

import gzip
import json
import re
import shlex
from dataclasses import replace
from pathlib import Path
from typing import get_args

import pytest

from agent_or_not.benchmarks.store.reading import RECORDINGS, StoredRun
from agent_or_not.core.formatting import exact_percent, points, signed_points
from agent_or_not.core.usage import Usage
from agent_or_not.report.build import build_report
from agent_or_not.report.caveats import SHORT_WARNINGS
from agent_or_not.report.formats import render
from agent_or_not.report.incumbent import with_incumbent
from agent_or_not.report.markdown import escape
from agent_or_not.report.model import ReportWarning, WarningCode
from agent_or_not.report.summary import summarise
from agent_or_not.report.terminal import screen_lines
from tests.support import labelling
from tests.support.cli import bench
from tests.support.labelling import true, wrong_on
from tests.support.pages import command
from tests.support.runs import arm, duel, passes, report_on

CHEAP = {"cost_usd": 0.001, "latency_s": 2.0, "usage": Usage(900, 100), "model_calls": 1}
DEAR = {"cost_usd": 0.004, "latency_s": 9.0, "usage": Usage(3600, 400), "model_calls": 4}
RECORDED = ("budget", "research", "published/logdx-raw-log", "published/swe-effi-openhands")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def grid(models=3, cases=60):
    """Three designs on each model. Later designs and models are better, slower and dearer."""
    trials = []
    for k, kind in enumerate(("pipeline", "repair", "agent")):
        for m in range(models):
            right = cases // 2 + 3 * k + 15 * m // models
            kinds = ["wrong_answer", "unverified", "loop", "turn_limit", "invalid_output"] * cases
            trials += arm(
                f"{kind}@openai-chat:vendor/model-{m}b",
                passes(right, cases),
                failure=[None] * right + kinds[right:cases],
                cost_usd=0.001 * (1 + 2 * k) * (1 + m),
                latency_s=1.0 + 3 * k + m,
                usage=Usage(1000 * (1 + k), 100),
                setbacks=k,
                recoveries=k // 2,
            )
    return trials


def flat(text):
    return " ".join(text.split())


def table_lines(record):
    return [number for number, line in enumerate(record.splitlines()) if line.startswith("|")]


def assert_short_and_complete(report):
    summary, screen, record = summarise(report), render(report, "table"), render(report, "adr")
    assert screen_lines(screen.rstrip("\n")) <= 35
    assert all(len(line) <= 80 or "bench " in line for line in screen.splitlines())
    assert len(record.split()) <= 700
    rows = table_lines(record)
    assert rows == list(range(rows[0], rows[-1] + 1))
    parts = [summary.headline, *(text for _, text in summary.points), *summary.warnings]
    for text, spell in ((flat(screen), str), (record, escape), (render(report, "md"), escape)):
        places = [text.index(spell(part)) for part in parts]
        assert places == sorted(places)
        assert "openai-chat:" not in re.sub(r"(?s)bench .*", "", text)
    assert f"\n  {summary.next_step.command}\n" in screen
    assert not re.search(r"(?<![$\d.])0\.\d\d\d", " ".join(parts))


@pytest.mark.parametrize(
    ("trials", "criteria", "status", "pair"),
    [
        (duel(0, 0, 90, 10, CHEAP, DEAR), {}, "decided", ("pipeline", "agent")),
        (duel(30, 0, 60, 10, CHEAP, DEAR), {"volume": 5000}, "decided", ("agent", "pipeline")),
        (duel(3, 1, 6, 0, CHEAP, DEAR), {}, "undecided", ("agent", "pipeline")),
        (duel(0, 0, 0, 9), {}, "withheld", ("pipeline", "agent")),
        (duel(30, 0, 60, 10, CHEAP, DEAR), {"max_p95_s": 1}, "withheld", ("pipeline", "agent")),
        (grid(), {"volume": 1000, "error_cost_usd": 2}, "undecided", None),
        (grid(), {"goal": "cheapest", "min_accuracy": 0.5}, "decided", None),
        (grid(), {"max_p95_s": 0.5, "min_accuracy": 0.99}, "withheld", None),
        (grid(models=12, cases=40), {}, "undecided", None),
    ],
)
def test_each_format_gives_the_same_five_things(tmp_path, trials, criteria, status, pair):
    report = report_on(tmp_path, trials, **criteria)
    summary = summarise(report)
    assert report.verdict.status == status
    assert pair in (None, (summary.arm, summary.rival))
    for name in (summary.arm, summary.rival):
        assert f"{report.arms[name].accuracy:.0%}" in summary.accuracy
    assert_short_and_complete(report)
    assert_short_and_complete(with_incumbent(report, list(report.arms)[-1]))


def test_nine_arms_all_have_a_row_and_their_failures_are_counted(tmp_path):
    report = report_on(tmp_path, grid())
    screen = render(report, "table")
    assert len(re.findall(r"(?m)^\w+@model-\db +\d+% +[\d,]+ +\$[\d.]+ +\d+ s", screen)) == 9
    assert re.search(r"\b180 of 540 setbacks", flat(screen))
    assert re.search(r"\d+ invalid_output", screen)


def test_the_rival_is_the_arm_that_keeps_the_verdict_open():
    report = build_report(StoredRun.open(RECORDINGS / "published/humaneval"))
    assert (summarise(report).rival, report.verdict.ruled_out) == ("repair", ("agent",))
    about_the_agent = [text for text in report.verdict.explanation if "agent" in text]
    assert len(about_the_agent) == 1


def test_the_incumbent_is_the_rival_of_a_switch_and_the_subject_while_it_stays(tmp_path):
    trials = duel(0, 0, 140, 10, CHEAP, DEAR) + arm("repair", passes(140, 150), **CHEAP)
    order = {"arms": ("pipeline", "repair", "agent")}
    switch = summarise(with_incumbent(report_on(tmp_path, trials, order), "agent"))
    assert (switch.arm, switch.rival) == ("pipeline", "agent")
    assert "--incumbent agent" in switch.next_step.command
    stay = summarise(with_incumbent(report_on(tmp_path, trials, order, margin=0.001), "agent"))
    assert (stay.arm, stay.rival) == ("agent", "pipeline")


def test_an_arm_that_is_seldom_wholly_right_is_not_called_enough(tmp_path):
    scores = [1.0] * 30 + [0.8] * 70
    report = report_on(tmp_path, arm("pipeline", scores) + arm("agent", scores))
    summary = summarise(report)
    assert summary.headline.startswith(report.verdict.caution)
    assert "enough" not in summary.headline
    assert "30%" in summary.headline
    assert "86%" not in summary.headline


@pytest.mark.parametrize(
    ("won", "lost", "standing"),
    [
        (0, 2, "10 points behind"),
        (0, 0, "ties"),
        (4, 0, "20 points ahead of"),
    ],
)
def test_an_open_verdict_says_how_the_arms_stand(tmp_path, won, lost, standing):
    trials = duel(won, lost, 20 - won - lost)
    assert standing in summarise(report_on(tmp_path, trials)).certainty
    unscored = trials + [replace(each, case="late") for each in duel(0, 0, 1)[:1]]
    assert standing not in summarise(report_on(tmp_path, unscored)).certainty


def test_model_calls_are_compared_where_an_arms_tokens_are_unknown(tmp_path):
    traced = summarise(report_on(tmp_path, duel(0, 0, 20, 0, CHEAP, {"model_calls": 7})))
    assert re.search(r"1 model call .* 7 for the agent", traced.cost)
    assert "model call" not in summarise(report_on(tmp_path, duel(0, 0, 20, 0, CHEAP, DEAR))).cost


def test_another_harnesss_pipeline_is_not_called_one_model_call(tmp_path):
    summary = summarise(report_on(tmp_path, duel(0, 0, 100), {"origin": "import"}))
    assert "call" not in summary.headline
    assert summary.glossary == {}


def test_no_warning_that_undermines_the_verdict_is_cut(tmp_path):
    shown_by_the_figures = {"incomplete_usage", "no_p95_bound", "unlabelled", "note"}
    codes = get_args(WarningCode)
    with_particulars = {"no_reply", "guessed_encoding", "copies"}
    assert set(codes) - set(SHORT_WARNINGS) == with_particulars | shown_by_the_figures
    report = report_on(tmp_path, [replace(t, faults=("slow-tool",)) for t in grid()])
    every = tuple(ReportWarning(code, "Something went wrong.") for code in codes)
    report = replace(report, warnings=every)
    warnings = summarise(report).warnings
    assert len(warnings) == len(SHORT_WARNINGS) + 4
    for format in ("table", "adr"):
        assert all(warning in flat(render(report, format)) for warning in warnings)
    assert_short_and_complete(replace(report, warnings=every[:4]))


@pytest.mark.parametrize(
    ("spell", "share", "text"),
    [
        (points, 0.0491, "4.9 points"),
        (points, 0.01, "1 point"),
        (points, 0.0002, "0.02 points"),
        (points, -1e-17, "0 points"),
        (signed_points, 0.1, "+10 points"),
        (signed_points, -0.036, "-3.6 points"),
        (exact_percent, 0.9, "90%"),
        (exact_percent, 0.99999, "99.9%"),
    ],
)
def test_shares_are_spelled_in_percent_and_points(spell, share, text):
    assert spell(share) == text


def json_of(*words):
    return json.JSONDecoder().raw_decode(command(*words, "--json"))[0]


def follow(screen):
    """Run the command under "Next step", and return its name and what it prints."""
    words = shlex.split(re.search(r"(?ms)^Next step:.*?^  bench (.*?)$", screen)[1])
    # Without --json, labelling would wait for a person.
    return words[0], command(*words, *["--json"] * (words[0] == "label"))


def write_table(trials):
    columns = ("case", "arm", "score", "failure", "cost_usd", "latency_s")
    rows = ([getattr(trial, name) for name in columns] for trial in trials)
    lines = (
        ",".join("" if cell is None else str(cell) for cell in row) for row in (columns, *rows)
    )
    Path("my trials.csv").write_text("\n".join(lines))


@pytest.mark.parametrize(
    ("trials", "flags", "step"),
    [
        (duel(20, 0, 10), [], "report"),
        (duel(2, 1, 5), [], "import"),
        (duel(0, 0, 0, 9), [], "failures"),
        (arm("agent", passes(2, 3)), [], "import"),
        (arm("pipeline", [1.0, None, None]) + arm("agent", passes(2, 3)), [], "import"),
        (arm("a", passes(90, 100)) + arm("b", passes(90, 100)), [], "report"),
    ],
)
def test_the_next_step_of_an_import_works(trials, flags, step):
    write_table(trials)
    screen = command("import", "my trials.csv", "--out", "theirs", *flags)
    assert screen_lines(screen.rstrip("\n")) <= 35
    assert [follow(screen)[0], follow(command("report", "theirs"))[0]] == [step, step]


@pytest.mark.parametrize(
    "limits",
    [
        ["--max-p95", 0.5],
        ["--min-accuracy", 0.99, "--goal", "cheapest"],
        ["--max-cost-per-case", 0.0001, "--max-p95", 1, "--margin", 0.02],
    ],
)
def test_limits_that_no_arm_meets_are_loosened_until_one_does(limits):
    write_table(duel(10, 0, 70, 20, CHEAP, DEAR))
    command("import", "my trials.csv", "--out", "theirs")
    first = json_of("report", "theirs", *limits)
    assert first["verdict"]["obstacle"] == "constraints"
    looser = json_of(*shlex.split(first["next_step"]["command"])[1:])
    assert looser["verdict"]["status"] != "withheld"
    assert first["verdict"]["nearest"] not in looser["verdict"]["ruled_out"]
    assert looser["criteria"]["margin"] == first["criteria"]["margin"]


def write_task(cases, labels=True):
    Path("task.yaml").write_text(labelling.TASK_YAML)
    rows = "".join(f"Item {n}.,{f'true{n}' * labels}\n" for n in range(cases))
    Path("cases.csv").write_text(f"input,word\n{rows}")


def test_the_next_steps_lead_from_one_arm_to_a_decision_record():
    write_task(12)
    with labelling.serving(wrong_on(range(1, 12)), true) as server:
        screen = command("run", "task.yaml", *server.flags, "--mode", "agent", "--limit", 2)
        steps = []
        while steps[-1:] != ["report"] and len(steps) < 5:
            assert screen_lines(screen.rstrip("\n")) <= 35
            step, screen = follow(screen)
            steps.append(step)
    assert (steps[:2], steps[-1]) == (["run", "resume"], "report")
    assert "Status: accepted" in screen


@pytest.mark.parametrize(("gzipped", "step"), [(False, "resume"), (True, "run")])
def test_an_unfinished_run_is_resumed_only_if_it_can_be(gzipped, step):
    write_task(4)
    with labelling.serving(true, true) as server:
        command("run", "task.yaml", *server.flags, "--out", "my run")
        trials = Path("my run/trials.jsonl")
        trials.write_text("".join(trials.read_text().splitlines(keepends=True)[:-1]))
        if gzipped:
            events = Path("my run/events.jsonl")
            Path(f"{events}.gz").write_bytes(gzip.compress(events.read_bytes()))
            events.unlink()
        followed, screen = follow(command("report", "my run"))
    assert followed == step
    assert SHORT_WARNINGS["unfinished"] not in flat(screen)


def test_unscored_trials_are_run_again():
    write_task(4)
    refusals = [(400, {"error": {"message": "Not now."}})] * 2

    def agent(number):
        return refusals.pop() if number and refusals else true(number)

    with labelling.serving(true, agent) as server:
        bench("run", "task.yaml", *server.flags, "--out", "run", cwd=Path.cwd(), code=(0, 3))
        assert json_of("report", "run")["verdict"]["obstacle"] == "missing"
        assert follow(command("report", "run"))[0] == "resume"
    assert json_of("report", "run")["verdict"]["status"] == "undecided"


@pytest.mark.parametrize("name", RECORDED)
def test_each_recorded_run_is_summed_up_and_not_told_to_resume_a_packed_file(name):
    report = build_report(StoredRun.open(RECORDINGS / name))
    assert_short_and_complete(report)
    assert not report.next_step.command.startswith("bench resume")


@pytest.mark.parametrize(("differing", "asks_for_a_sample"), [(5, False), (0, True)])
def test_an_unlabelled_run_asks_for_the_labels_that_it_lacks(differing, asks_for_a_sample):
    task = labelling.write_task(Path(), 12)
    report = labelling.run(task, "run", wrong_on(range(differing)), true)
    assert "%" not in summarise(report).accuracy
    assert ("--sample" in report.next_step.command) == asks_for_a_sample
    step, printed = follow(command("report", "run"))
    assert (step, json.JSONDecoder().raw_decode(printed)[0]["waiting"]) == (
        "label",
        differing or 12,
    )


def test_a_run_of_nine_arms_fits_the_screen_with_all_that_the_command_prints():
    write_task(5)
    with labelling.serving(wrong_on(range(2)), true) as server:
        models = ["--model", "openai-chat:medium", "--model", "openai-chat:big"]
        words = ["run", "task.yaml", *server.flags, *models, "--mode", "pipeline,repair,agent"]
        done = bench(*words, cwd=Path.cwd())
    assert screen_lines((done.stderr + done.stdout).rstrip("\n")) <= 35
    assert len(re.findall(r"(?m)^\w+@\w+ +\d+% ", done.stdout)) == 9


def test_the_details_have_the_rest_without_rows_that_say_nothing(tmp_path):
    tags = [("rare",), *[("common",)] * 20, *[()] * 9]
    own = {"setbacks": 0, "recoveries": 0, "tags": tags, **CHEAP}
    report = report_on(tmp_path, duel(3, 1, 26, 0, own, own))
    details = render(report, "table", details=True)
    assert set(report.verdict_by_tag) == {"rare", "common"}
    assert [word in details for word in ("Model calls", "On common")] == [True] * 2
    assert details.count("P50") == 2  # The row, and what it means.
    assert [word in details for word in ("Setbacks", "Wholly right", "rare")] == [False] * 3
