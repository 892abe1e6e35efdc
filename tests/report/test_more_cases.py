"""The report and `bench plan` give one number of further cases, and a command that adds them."""

import json
import shlex
from pathlib import Path

import pytest

from agent_or_not.benchmarks.store.reading import RECORDINGS
from tests.support import labelling
from tests.support.labelling import true
from tests.support.pages import command, next_steps, words_of
from tests.support.runs import arm, duel, passes, store


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def json_of(*words):
    return json.JSONDecoder().raw_decode(command(*words, "--json"))[0]


def follow(report, *more):
    return json_of(*shlex.split(report["next_step"]["command"])[1:], *more)


def write_task(cases):
    Path("task.yaml").write_text(labelling.TASK_YAML)
    rows = "".join(f"Item {n}.,true{n}\n" for n in range(cases))
    Path("cases.csv").write_text(f"input,word\n{rows}")


def write_ties(cases):
    rows = "".join(f"{t.case},{t.arm},{t.score}\n" for t in duel(0, 0, cases))
    Path("my trials.csv").write_text(f"case,arm,score\n{rows}")


def nine_arms(folder):
    trials = [t for n in range(9) for t in arm(f"arm{n}", passes(100 + 2 * n, 150))]
    return store(folder, trials, unranked=()).path


@pytest.mark.parametrize("name", ["published/kleister-nda", "published/humaneval", "nine arms"])
def test_every_output_gives_the_same_figure(name, tmp_path):
    run = nine_arms(tmp_path) if name == "nine arms" else RECORDINGS / name
    margin = ["--margin", 0.005] if "kleister" in name else []
    report, plan = json_of("report", run, *margin), json_of("plan", run, *margin)
    more = report["verdict"]["more_cases"]
    assert (plan["more_cases"], plan["cases"]["to_decide"]) == (more, report["cases"] + more)
    step = report["next_step"]
    assert plan["command"] == (None if step["prints_record"] else step["command"])
    pages = [command("report", run, *margin, "--format", form) for form in ("table", "adr", "html")]
    for page in (*pages, command("plan", run, *margin)):
        assert f"About {more:,} more cases" in words_of(page)
    for gain in (0.03, 0.1, 0.9):
        needs = json_of("plan", run, *margin, "--gain", gain)["cases"]
        assert min(filter(None, needs.values())) > report["cases"]


def test_resuming_as_advised_settles_it_and_one_case_fewer_does_not():
    write_task(100)
    with labelling.serving(true, true) as server:
        first = json_of("run", "task.yaml", *server.flags, "--limit", 30, "--out", "my run")
        total = 30 + first["verdict"]["more_cases"]
        page = command("report", "my run", "--format", "html")
        assert next_steps(page)[0] == ["resume", "my run", "--limit", str(total)]
        short = json_of("resume", "my run", "--limit", total - 1)["verdict"]
        assert (short["status"], short["more_cases"]) == ("undecided", 1)
        settled = follow(first)
    assert (settled["cases"], settled["verdict"]["status"]) == (total, "decided")


def test_a_task_that_runs_out_of_cases_is_given_more_and_run_again():
    write_task(12)
    with labelling.serving(true, true) as server:
        first = json_of("run", "task.yaml", *server.flags, "--limit", 5, "--out", "run")
        # Seven are far too few. The command may go into a shared record, so it has no full path.
        assert first["next_step"]["command"].startswith("bench run task.yaml ")
        total = first["cases"] + first["verdict"]["more_cases"]
        write_task(total)
        again = follow(first, "--out", "again")
    assert (again["cases"], again["verdict"]["status"]) == (total, "decided")


def test_the_cases_that_are_left_are_tried_if_they_may_be_enough():
    write_task(60)
    with labelling.serving(true, true) as server:
        first = json_of("run", "task.yaml", *server.flags, "--limit", 5, "--out", "run")
    assert 55 < first["verdict"]["more_cases"] < 110
    assert first["next_step"]["command"] == "bench resume run --all-cases"


def test_an_import_is_extended_under_the_bounds_that_were_forecast():
    write_ties(50)
    first = json_of("import", "my trials.csv", "--margin", 0.04, "--out", "first")
    for cases, status in ((49, "undecided"), (50, "decided")):
        write_ties(cases + first["verdict"]["more_cases"])
        assert follow(first, "--out", status)["verdict"]["status"] == status
