"""A new arm is one function and one record."""

import ast
from dataclasses import replace

import pytest

from agent_or_not import compare, solve
from agent_or_not.benchmarks.arms.arm import Arm, Rank
from agent_or_not.benchmarks.arms.built_in import BUILT_IN
from agent_or_not.core.threads import run_blocking
from agent_or_not.pipelines.pipeline import ask_and_check, conclude
from agent_or_not.replay.replaying import replay_run
from agent_or_not.report.formats import render
from tests.support import depot
from tests.support.server import ChatServer
from tests.support.shared import ROOT


async def second_opinion(harness):
    text = await harness.read(harness.problem.gather)
    await ask_and_check(harness, text, repairs=0)
    return conclude(harness, await ask_and_check(harness, f"{text}\nLook again.", repairs=0))


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ChatServer(depot.respond) as server:
        yield {"model": "openai-chat:x", "base_url": server.url}


def test_a_record_is_all_that_an_arm_needs(model, monkeypatch, tmp_path):
    record = Arm(name="twice", rank=Rank(15), description="asks twice", run=second_opinion)
    monkeypatch.setitem(BUILT_IN, record.name, record)
    report = compare(depot.__file__, mode="all", limit=2, out="run", **model)
    assert list(report.arms) == ["pipeline", "twice", "repair", "hybrid", "agent"]
    assert report.arms["twice"].model_calls == 4
    assert "twice: asks twice." in render(report, "adr")
    assert "asks twice" in render(report, "html")
    assert run_blocking(replay_run(tmp_path / "run"))[1].reproduced == 10
    case = depot.task.cases[0]
    assert solve(depot.task, case.input, arm="twice", data=case.data, **model).model_calls == 2


def test_an_arm_under_another_name_is_reported_alike(model, monkeypatch):
    for name in ("hybrid", "agent"):
        monkeypatch.setitem(BUILT_IN, name[::-1], replace(BUILT_IN[name], name=name[::-1]))
    arms = compare(depot.__file__, mode="all", limit=3, **model).arms
    assert arms["dirbyh"].escalation.rate == arms["hybrid"].escalation.rate
    assert arms["tnega"].paths == arms["agent"].paths is not None


def test_no_code_outside_the_registry_tests_for_the_name_of_an_arm():
    """Lessons are left out: each is an experiment on arms that it names. So is the audit,
    in which "agent" means the user's own.
    """
    folders = ("benchmarks", "bounded_agent", "pipelines", "src", "tasks")
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.py")]
    deciding = (ast.Compare, ast.Dict, ast.Subscript, ast.MatchValue, ast.Tuple, ast.Set)
    homonyms = {"repair", "workflow"}  # Also a kind of event, and a key of a task.
    found = {
        file.relative_to(ROOT).as_posix()
        for file in files
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, deciding) and {"lessons", "audit"}.isdisjoint(file.parts)
        for part in ast.iter_child_nodes(node)
        if isinstance(part, ast.Constant) and part.value in BUILT_IN.keys() - homonyms
    }
    deciders = (file for file in files if file.parent.name == "verdict")
    assert not any("workflow" in file.read_text("utf-8") for file in deciders)
    records = {
        "benchmarks/arms/registry.py",
        "benchmarks/arms/built_in.py",
        "benchmarks/running/task_changes.py",
        "benchmarks/settings/arm_names.py",  # It only puts the names into words.
        "benchmarks/store/manifest.py",
        "benchmarks/store/cross_checks.py",
    }
    spell_hand_over = {
        "pipelines/workflow/steps.py",
        "src/agent_or_not/cli/solve.py",
        "src/agent_or_not/solving/choice.py",
    }
    assert found == records | spell_hand_over
