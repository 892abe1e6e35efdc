"""What the report says as a page. `test_page_in_chromium.py` has how it behaves."""

import re
import shlex
import shutil
from html import unescape

import pytest

from agent_or_not.core.outcome import LAYERS
from agent_or_not.core.usage import Usage
from agent_or_not.report.formats import render
from agent_or_not.report.html.failures import MEANINGS
from tests.support import depot
from tests.support.pages import command, data_in, next_steps, words_of
from tests.support.runs import arm, duel, passes, report_on
from tests.support.server import ChatServer


@pytest.fixture(scope="module")
def matrix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stress") / "m"
    with ChatServer(depot.respond) as server:
        flags = ["--limit", 4, "--repeats", 1, "--faults", "empty-result@0.5,persistent-error"]
        command("stress", depot.__file__, *server.flags, *flags, "--out", folder)
    return folder


def spending(usd, seconds, **more):
    return {"cost_usd": usd, "latency_s": seconds, "usage": Usage(100, 10), **more}


def test_the_pages_command_makes_the_same_matrix(matrix):
    page = command("report", matrix, "--format", "html")
    _, *again = shlex.split(unescape(re.search("<pre>(bench stress.*?)</pre>", page)[1]))
    before = command("stress", matrix, "--json")
    # A matrix refuses a command of other trials, and would grow with another fault.
    assert command(*again, "--out", matrix, "--json").startswith(before)
    assert "run without faults" in command("report", matrix)


def test_a_matrix_says_what_each_fault_cost_and_where_to_look(matrix):
    page = command("report", matrix, "--format", "html")
    words = words_of(page)
    stuck = words.partition("Fault matrix")[2].partition("persistent-error")[2]
    assert "Accuracy lost: 100 points" in stuck
    assert re.match(r" Met: 4/4 [^:]*:[^:]* Recovered: 0/4 ", stuck)
    assert "Turn 2 was measured in 4 trials" in words
    assert next_steps(page) == [["failures", str(matrix / "persistent-error")]]


def test_an_unfinished_matrix_says_how_to_finish_it(matrix, tmp_path):
    copy = shutil.copytree(matrix, tmp_path / "m")
    (copy / "persistent-error" / "trials.jsonl").write_text("")
    [words] = next_steps(command("report", copy, "--format", "html"))
    assert (words[0], words[-3:]) == (
        "stress",
        ["empty-result@0.5,persistent-error", "--out", str(copy)],
    )


def test_a_run_with_faults_shows_the_split_and_says_what_is_left_out(matrix, monkeypatch):
    whole = command("report", matrix / "empty-result@0.5", "--format", "html")
    monkeypatch.setattr("agent_or_not.report.html.traces.MAX_TRIALS", 3)
    monkeypatch.setattr("agent_or_not.report.html.page.MAX_CASES", 3)
    page = command("report", matrix / "empty-result@0.5", "--format", "html")
    words = words_of(page)
    assert re.search(r"with a fault 0% \(\d trials?\) 100% .* without one 100%", words)
    for notice in ("Faults were injected", "first 3 cases are listed", "the last 2 cases are left"):
        assert notice in words
    charts = re.findall("(?s)<figure>.*?</figure>", page)
    assert (len(charts), all(chart in whole for chart in charts)) == (4, True)
    cases = data_in(page)["cases"]
    assert ["rounds" in case for case in cases] == [True, False, False]
    assert "disputed" in cases[0]["kinds"]


@pytest.mark.parametrize(
    ("trials", "said"),
    [
        (arm("agent", passes(1, 3)), "no figures to chart for cost or tokens, or for time"),
        (
            arm("pipeline", [None] * 3) + arm("agent", [1.0] * 3, **spending(0, 0)),
            "no case has a score",
        ),
        (
            duel(1, 0, 2, 0, spending(0.1, 0.01), spending(9, 90, usage_complete=False)),
            "The true spending of agent may be higher.",
        ),
        (
            [t for n in range(9) for t in arm(f"agent@m{n}", [1.0, 0.5], **spending(None, 1))],
            "not known well enough to compare",
        ),
    ],
)
def test_a_run_with_gaps_says_so(tmp_path, trials, said):
    assert said in words_of(render(report_on(tmp_path, trials), "html"))


def test_a_part_is_there_only_if_the_run_has_it(tmp_path):
    plain = duel(3, 3, 20, pipeline={"accepted": False}, agent={"accepted": False})
    rich = (
        arm("pipeline", passes(50, 60), accepted=[True] * 55 + [False] * 5, tags=("rush",))
        + arm("repair", passes(51, 60))
        + arm("agent", passes(45, 60))
    )
    bare, full = (render(report_on(tmp_path, trials), "html") for trials in (plain, rich))
    for part in ('chip">ruled out<', ">Silent errors<", 'id="by-tag"'):
        assert (part in bare, part in full) == (False, True)
    for part in ("waiting for labels", 'id="workflow"', 'class="paths"'):
        assert part not in full
    assert re.search(r"pipeline use for now 83% \S+ to \S+ 8% repair", words_of(full))
    silent = [case["id"] for case in data_in(full)["cases"] if "silent" in case["results"][0][3]]
    assert sorted(silent) == [f"c{n:04}" for n in range(50, 55)]


def test_every_kind_of_failure_is_defined():
    assert set(MEANINGS) == {kind for kinds in LAYERS.values() for kind in kinds}


def test_the_same_task_on_other_data_has_another_heading(tmp_path):
    def heading(page):
        title, subject = re.search(r"(?s)<title>(.*?)</title>.*?<header>(.*?)</p>", page).groups()
        return title, words_of(subject)

    def of_run(**manifest):
        return heading(render(report_on(tmp_path, duel(1, 1, 1), manifest), "html"))

    def of_import(name, score):
        table = tmp_path / name / "trials.csv"
        table.parent.mkdir(exist_ok=True)
        table.write_text(f"case,arm,score\na,pipeline,1\na,agent,{score}\n")
        command("import", table, "--out", run := tmp_path / f"{name}{score}")
        return heading(command("report", run, "--format", "html"))

    headings = [
        of_run(command="bench run demo", data_hash="a" * 16),
        of_run(command="bench run demo", data_hash="b" * 16),  # Its file of cases was edited.
        of_run(command="bench run demo --data sets/CUAD_v1"),  # As published, with no settings.
        of_import("may", 1),
        of_import("may", 0),
        of_import("june", 0),
    ]
    assert [len(set(texts)) for texts in zip(*headings, strict=True)] == [6, 6]
    assert headings[2][1].startswith("demo on CUAD_v1 ")
    assert headings[5][1].startswith("trials from june/trials.csv ")
