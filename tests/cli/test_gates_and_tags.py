"""Gates, tags, copies and rejected answers, from the command line."""

import json
import re

import pytest

from tests.support.cli import bench, bench_json
from tests.support.runs import duel, store
from tests.support.server import ChatServer, answer

TASK = """
from pydantic import BaseModel
from agent_or_not import Task

class Total(BaseModel):
    total: int

def lookup(key: str) -> str:
    "Look a key up."
    return key

def validate(answer, context):
    return {"total": "is odd"} if answer.total % 2 else {}

task = Task(instructions="Go.", schema=Total, tools=[lookup], validate=validate, cases="cases.csv")
"""


def write_task(folder, rows):
    (folder / "task.py").write_text(TASK)
    lines = [f"c{place},The number is {n},{n},{rest}\n" for place, (n, rest) in enumerate(rows)]
    (folder / "cases.csv").write_text("id,input,total,tags,group\n" + "".join(lines))


def pipeline_fails_from_100(body):
    number = int(re.search(r"The number is (\d+)", json.dumps(body["messages"]))[1])
    return answer(body, {"total": number + 2 * (number >= 100 and not body.get("tools"))})


def test_a_tag_selects_cases_and_gets_a_verdict_of_its_own(tmp_path):
    write_task(
        tmp_path, [(2 * n, "easy,") for n in range(4)] + [(100 + 2 * n, "hard,") for n in range(6)]
    )
    with ChatServer(pipeline_fails_from_100) as server:
        run = ("run", "task.py", *server.flags, "--gate")
        whole = bench_json(*run, "--out", "all", cwd=tmp_path)
        easy = bench_json(*run, "--tag", "easy", "--out", "easy", cwd=tmp_path, code=1)
        assert "Did you mean hard" in bench(*run, "--tag", "herd", cwd=tmp_path, code=2).stderr
        bench(*run, "--dry-run", cwd=tmp_path, code=2)
        assert bench_json("resume", "easy", "--all-cases", cwd=tmp_path)["cases"] == 4
    by_tag = {
        tag: (v["cases"], v["choice"], v["status"]) for tag, v in whole["verdict_by_tag"].items()
    }
    assert by_tag == {"hard": (6, "agent", "decided"), "easy": (4, "pipeline", "undecided")}
    assert (easy["cases"], easy["verdict"]["status"]) == (4, "undecided")
    assert "--tag easy" in easy["command"]
    assert [report["comparisons"][0]["agreement"] for report in (whole, easy)] == [0.4, 1]
    for format in ("table", "md"):
        words = ["report", "all", "--details", "--format", format]
        said = " ".join(bench(*words, cwd=tmp_path).stdout.split())
        assert "On hard (6 cases), the verdict is decided for the agent." in said
        assert "easy (4)" not in said  # An open verdict on so few cases means nothing.
        assert "same answer in 40%" in said
        assert "Wrong and accepted" in said
    assert len(bench_json("check", "task.py", "--tag", "hard", cwd=tmp_path)["cases"]) == 6
    assert "after 4 cases" in bench("plan", "all", "--tag", "easy", cwd=tmp_path).stdout


def test_rejected_answers_and_copies_are_told_and_survive_an_export(tmp_path):
    numbers = [
        (2, "a,"),
        (2, "a,"),
        (4, ",x"),
        (6, ",X"),
        (1, ",n/a"),
        (3, ",n/a"),
        (101, ","),
        (100, ","),
    ]
    write_task(tmp_path, numbers)
    assert "the verdict counts 6 units" in bench("check", "task.py", cwd=tmp_path).stdout
    assert bench_json("check", "task.py", cwd=tmp_path)["units"] == 6
    with ChatServer(pipeline_fails_from_100) as server:
        ran = bench_json(
            "run", "task.py", "--mode", "pipeline", *server.flags, "--out", "run", cwd=tmp_path
        )
    bench("report", "run", "-o", "trials.csv", cwd=tmp_path)
    for report in (ran, bench_json("import", "trials.csv", cwd=tmp_path)):
        pipeline = report["arms"]["pipeline"]
        assert (report["cases"], report["units"], pipeline["accuracy"]) == (8, 6, 0.5)
        assert pipeline["accuracy_before_checks"] == 0.75
        assert pipeline["delivery"] == {
            "right_accepted": 0.5,
            "right_rejected": 0.25,
            "wrong_caught": 0.125,
            "wrong_accepted": 0.125,
            "accuracy": 0.5,
        }
        assert pipeline["tags"]["a"]["cases"] == 2
        assert "copies" in {warning["code"] for warning in report["warnings"]}


@pytest.mark.parametrize(
    ("trials", "flags", "code"),
    [
        (duel(0, 0, 59), [], 0),
        (duel(0, 0, 58), [], 1),
        (duel(0, 0, 0, 99), [], 1),
        (duel(0, 0, 90, 10), ["--min-accuracy", 0.7], 0),
        (duel(0, 0, 90, 10), ["--min-accuracy", 0.89], 1),
        (duel(0, 0, 99), ["--max-cost-per-case", 1], 1),
    ],
)
def test_the_gate_needs_a_decision_and_every_constraint(tmp_path, trials, flags, code):
    done = bench("report", store(tmp_path, trials).path, "--gate", *flags, cwd=tmp_path, code=code)
    assert "Next step:" in done.stdout
    assert ("The gate failed" in done.stderr) == bool(code)


def test_only_the_strict_gate_stops_a_likely_regression(tmp_path):
    for name, lost, cost in (("old", 0, 0.01), ("new", 4, 0.1)):
        rows = (f"c{number},pipeline,{int(number >= lost)},{cost}\n" for number in range(20))
        (tmp_path / f"{name}.csv").write_text("case,arm,score,cost_usd\n" + "".join(rows))
        bench("import", f"{name}.csv", "--out", name, "--gate", cwd=tmp_path, code=1)
    bench("compare", "old", "new", "--fail-on-regression", cwd=tmp_path)
    done = bench("compare", "old", "new", "--strict", cwd=tmp_path, code=1)
    assert "a loss of 5 points is not ruled out for pipeline" in done.stderr
    bench("compare", "old", "new", "--strict", "--margin", 0.5, cwd=tmp_path)


def test_an_imported_column_of_tags_may_be_called_tag_as_in_a_case_file(tmp_path):
    rows = (f"{n},{arm},1,{'ab'[n % 2]}\n" for n in range(4) for arm in ("pipeline", "agent"))
    (tmp_path / "trials.csv").write_text("case,arm,score,Tag\n" + "".join(rows))
    assert set(bench_json("import", "trials.csv", cwd=tmp_path)["verdict_by_tag"]) == {"a", "b"}
