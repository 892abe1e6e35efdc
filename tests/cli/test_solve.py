"""`bench solve` and `solve()` on a task's file or a run's folder."""

import json
import re
import shlex
import shutil
import time

import pytest
from pydantic import BaseModel

from agent_or_not import BenchError, Task, solve
from tests.support.cli import bench
from tests.support.server import ChatServer, answer

TASK = "instructions: Name the city.\nfields: {city: text}\ncases: cases.csv\n"


def respond(body):
    """The single call invents a city where the input says `hard`."""
    text = json.dumps(body["messages"])
    if "refused" in text:
        return 400, {"error": {"message": "Not this one."}}
    if "slow" in text:
        time.sleep(0.3)
    wrong = "hard" in text and not body.get("tools")
    return answer(body, {"city": "Atlantis" if wrong else re.search(r"Town\d+", text)[0]})


@pytest.fixture(scope="module")
def server():
    with ChatServer(respond) as running:
        yield running


@pytest.fixture(scope="module")
def measured(tmp_path_factory, server):
    folder = tmp_path_factory.mktemp("measured")
    (folder / "task.yaml").write_text(TASK)
    rows = [f"c{n},A hard trip to Town{n}.,Town{n}" for n in range(12)]
    (folder / "cases.csv").write_text("\n".join(["id,input,city", *rows]))
    server.requests.clear()
    bench("run", "task.yaml", *server.flags, "--max-turns", 3, "--out", "run", cwd=folder)
    return folder, list(server.requests)


@pytest.fixture
def here(tmp_path):
    (tmp_path / "task.yaml").write_text(TASK)  # Its case file is not here.
    return tmp_path


def lines(*words, cwd, **options):
    done = bench("solve", *words, cwd=cwd, **options)
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def test_files_folders_and_tables_come_in_order_and_bad_ones_stop_nothing(here, server):
    (here / "in/deep").mkdir(parents=True)
    for name, text in {
        "first.txt": "A slow trip to Town1.",
        "in/b.txt": "A hard trip to Town2.",
        "in/broken.pdf": "no PDF",
        "in/deep/c.md": "To Town3.",
        "in/.env": "KEY=1",
        "rows.csv": "ID;Input;City\nr1;To Town4.;\nr2;;\nr3;To Town5.;not looked at\n",
        "rows.jsonl": '{"input": "To Town6."}\n{"input\n{"file": "in/deep/c.md"}\n',
    }.items():
        (here / name).write_text(text)
    given = ("first.txt", "in", "gone.txt", "rows.csv", "rows.jsonl")
    found, said = lines("task.yaml", *given, "--arm", "pipeline", *server.flags, cwd=here, code=2)
    assert [(line["id"], line["answer"], line["stop"]) for line in found] == [
        ("first.txt", {"city": "Town1"}, "answered"),
        ("in/b.txt", None, "unverified"),
        ("in/broken.pdf", None, "bad_input"),
        ("in/deep/c.md", {"city": "Town3"}, "answered"),
        ("gone.txt", None, "bad_input"),
        ("r1", {"city": "Town4"}, "answered"),
        ("r2", None, "bad_input"),
        ("r3", {"city": "Town5"}, "answered"),
        ("1", {"city": "Town6"}, "answered"),
        ("2", {"city": "Town3"}, "answered"),
        ("rows.jsonl", None, "bad_input"),
    ]
    assert found[1]["partial"] == {"city": "Atlantis"}
    assert "does not exist" in found[4]["detail"]
    assert found[6]["source"] == "rows.csv:3"
    assert "6 answered, 4 bad_input, 1 unverified." in said
    assert not (here / "results").exists()


@pytest.mark.parametrize("arm", [[], ["--arm", "pipeline"]])
def test_a_run_sends_the_very_requests_that_were_measured(measured, server, arm):
    folder, then = measured
    server.requests.clear()
    found, said = lines("run", "cases.csv", *arm, cwd=folder)
    wanted = [body for body in then if bool(body.get("tools")) != bool(arm)]
    assert len(found) == len(wanted) == 12
    assert sorted(map(json.dumps, server.requests)) == sorted(map(json.dumps, wanted))
    assert "Warning" not in said


def test_what_differs_from_the_run_is_said(measured):
    words = ("run", "cases.csv", "--max-turns", 5, "--model", "openai-chat:other")
    assert "with another model and budget" in lines(*words, cwd=measured[0])[1]
    assert "has no arm 'hybrid'" in lines(*words, "--arm", "hybrid", cwd=measured[0], code=2)[1]


def test_a_run_that_chose_nothing_or_whose_task_changed_is_refused(here, measured, server):
    shutil.copy(measured[0] / "cases.csv", here)
    bench("run", "task.yaml", *server.flags, "--limit", 2, "--out", "run", cwd=here)
    assert "--arm agent" in lines("run", "cases.csv", cwd=here, code=2)[1]
    (here / "task.yaml").write_text(TASK.replace("Name", "Guess"))
    found, said = lines("run", "cases.csv", "--arm", "agent", cwd=here, code=2)
    assert not found
    assert "has changed since run measured it" in said


def test_one_model_of_several_and_an_arm_of_ones_own(here, measured, server):
    shutil.copy(measured[0] / "cases.csv", here)
    (here / "mine.py").write_text('def solve(*_):\n    return {"city": "Town1"}\n')
    (here / "a.txt").write_text("To Town1.")
    arms = (
        "--arm",
        "mine=mine.py:solve",
        "--order",
        "pipeline@openai-chat:big,mine@openai-chat:test",
    )
    models = (*server.flags, "--model", "openai-chat:big")
    bench("run", "task.yaml", *models, *arms, "--limit", 1, "--out", "run", cwd=here)
    (own,), _ = lines("run", "a.txt", "--arm", "mine@openai-chat:test", cwd=here)
    assert own["answer"] == {"city": "Town1"}
    for name in ("mine.py", "cases.csv"):
        (here / name).unlink()
    server.requests.clear()
    lines("run", "a.txt", "--arm", "pipeline@openai-chat:big", cwd=here)
    assert [body["model"] for body in server.requests] == ["big"]


def test_a_provider_that_keeps_failing_ends_the_work(here, server):
    (here / "rows.csv").write_text("input\nTo Town1.\n" + "This is refused.\n" * 30)
    found, said = lines(
        "task.yaml", "rows.csv", *server.flags, "--concurrency", 1, cwd=here, code=3
    )
    assert [line["stop"] for line in found] == ["answered"] + ["provider_error"] * 10
    assert "20 not done" in said


def test_python_takes_a_file_or_a_run(here, measured, server):
    model = {"model": "openai-chat:test", "base_url": server.url}
    assert solve(here / "task.yaml", "To Town7.", arm="pipeline", **model).answer.city == "Town7"
    run = measured[0] / "run"
    found = solve(run, "A hard trip to Town8.").answer
    assert (found.model_dump(), repr(found)) == ({"city": "Town8"}, "Answer(city='Town8')")
    assert solve(run, "A hard trip to Town8.", arm="pipeline").stop == "unverified"
    with pytest.raises(BenchError, match="several arms"):
        solve(here / "task.yaml", "To Town7.", arm="both", **model)


def test_the_commands_of_a_decision_record_work(measured):
    folder = measured[0]
    record = bench("report", "run", "--incumbent", "pipeline", "--margin", 0.1, cwd=folder).stdout
    assert "**Switch from the pipeline to the agent.**" in record
    use = record.partition("## How to use it")[2].partition("## How to reproduce")[0]
    solving, gate, compare = re.findall("^bench (.*)", use.replace("INPUT...", "cases.csv"), re.M)
    assert bench(*shlex.split(solving), cwd=folder).stdout.count('"answered"') == 12
    assert "--margin 0.1 " in gate
    bench(*shlex.split(gate), cwd=folder)
    # Twelve cases cannot show that nothing was lost.
    said = bench(*shlex.split(compare), cwd=folder, code=1).stdout
    assert "not ruled out" in " ".join(said.split())


def test_a_hand_over_and_a_denied_action_are_said(here):
    (here / "acting.py").write_text(
        "from pydantic import BaseModel\nfrom agent_or_not import Task, tool\n"
        "class Answer(BaseModel):\n    city: str\n"
        "@tool(risk='write')\ndef book() -> str:\n    'Book it.'\n    return 'ok'\n"
        "steps = [{'call': 'book'}, {'when': 'contains(input, `\"odd\"`)', 'hand_over': 'agent'}]\n"
        "task = Task(instructions='Name it.', schema=Answer, tools=[book], workflow=steps)\n"
    )
    (here / "new.csv").write_text("input\nTo Town1.\nAn odd trip to Town2.\n")
    with ChatServer(lambda body: answer(body, {"city": "Town"})) as server:
        found, said = lines("acting.py", "new.csv", "--arm", "workflow", *server.flags, cwd=here)
    assert [line["escalated"] for line in found] == [False, True]
    assert "The agent took over for 1 input." in said
    assert "For 2 inputs, `not_done` lists actions." in said


def test_tools_that_only_replay_a_recording_are_refused(here, server):
    (here / "task.yaml").write_text(TASK + "recorded_tools: {look: read}\nrecording: r.jsonl\n")
    (here / "r.jsonl").write_text('{"case": "1", "calls": []}\n')
    assert "real tools" in lines("task.yaml", "a.txt", *server.flags, cwd=here, code=2)[1]


def test_no_model_is_opened_until_an_input_is_sound(here):
    (here / "broken.pdf").write_text("no PDF")
    (here / "sound.txt").write_text("To Town1.")
    (here / "empty.gguf").write_text("")
    words = ("--model", "local:empty.gguf", "task.yaml", "gone.txt", "broken.pdf")
    found, said = lines(*words, cwd=here, code=2)
    assert [line["stop"] for line in found] == ["bad_input"] * 2
    assert "2 inputs could not be used" in said
    found, said = lines(*words, "sound.txt", cwd=here, code=2)
    assert len(found) == 2
    assert "could not be used" not in said


def test_a_hybrid_can_hand_over_to_the_caller_and_starts_no_agent(here, server):
    (here / "new.csv").write_text("input\nTo Town1.\nA hard trip to Town2.\n")
    flags = ("--hand-over", "caller", *server.flags)
    found, _ = lines("task.yaml", "new.csv", "--arm", "hybrid", *flags, cwd=here)
    assert [(n["stop"], n["escalated"], n["answer"], n["model_calls"]) for n in found] == [
        ("answered", False, {"city": "Town1"}, 1),
        ("escalated", True, None, 1),
    ]
    lines("task.yaml", "new.csv", "--arm", "agent", *flags, cwd=here, code=2)


def test_a_workflow_returns_its_results_so_far_to_the_caller(server):
    class Place(BaseModel):
        city: str

    def find(key: str) -> dict:
        return {"blocked": True}

    steps = [
        {"name": "found", "call": "find", "with": {"key": "{input}"}},
        {"when": "found.blocked", "hand_over": "agent"},
    ]
    task = Task(instructions="Name the city.", schema=Place, tools=[find], workflow=steps)
    given = {"arm": "workflow", "model": "openai-chat:test", "base_url": server.url}
    back = solve(task, "Town1", hand_over="caller", **given)
    assert (back.stop, back.escalated, back.answer, back.model_calls) == (
        "escalated",
        True,
        None,
        0,
    )
    assert [(r["tool"], r["arguments"], json.loads(r["result"])) for r in back.results] == [
        ("find", {"key": "Town1"}, {"blocked": True})
    ]
    ours = solve(task, "Town1", **given)
    assert (ours.stop, ours.escalated, ours.results) == ("answered", True, ())
