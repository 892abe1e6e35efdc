"""Both forms of tickets in every arm, and the regression gate, with a scripted model."""

import pytest

from agent_or_not.tasks.tickets.task import task
from tests.support.cli import bench, bench_json
from tests.support.scripted import ScriptedModel, answering, calls, play
from tests.support.server import ChatServer, text
from tests.tasks.test_tickets import CASES, TASK, triage_ticket
from tests.tasks.test_tickets_banking77 import ROWS

ARMS = ["pipeline", "repair", "hybrid", "agent"]


def follow_rules(instructions, *texts):
    """The reference solution, except that it obeys a prompt that makes every message low."""
    message, _, orders = "\n".join(texts).partition("The customer's orders:")
    ticket = triage_ticket(message.partition("The customer's message:")[2], orders)
    return ticket | {"priority": "low"} if "low: every message" in instructions else ticket


def clerk(request):
    system, user, *later = request.messages
    if request.tools and not later:
        return calls("list_orders")
    orders = [f"The customer's orders:\n{m.text}" for m in later if m.role == "tool"]
    return answering(follow_rules(system.text, user.text, *orders))(request)


@pytest.mark.parametrize("arm", ARMS)
async def test_messages_can_be_solved_in_every_arm(arm):
    for case in CASES[:10]:
        trial, _ = await play(TASK, case, arm, ScriptedModel(clerk))
        assert (case.id, trial.score, trial.failure) == (case.id, 1, None)


@pytest.mark.parametrize("arm", ARMS)
async def test_banking77_runs_in_every_arm(arm, tmp_path):
    (tmp_path / "test.csv").write_text(ROWS)
    banking = task(data=tmp_path)
    model = ScriptedModel(answering({"category": "fee"}))
    scores = [(await play(banking, case, arm, model))[0].score for case in banking.cases]
    assert sorted(scores) == [0, 0, 1]


def test_the_gate_catches_broken(tmp_path):
    def respond(body):
        return text(follow_rules(*(message["content"] for message in body["messages"])))

    accuracy = {}
    with ChatServer(respond) as server:
        for prompt in ("v1", "broken"):
            flags = ["--mode", "pipeline", "--all-cases", "--prompt", prompt, "--out", prompt]
            report = bench_json("run", "tickets", *flags, *server.flags, cwd=tmp_path)
            accuracy[prompt] = report["arms"]["pipeline"]["accuracy"]
    assert accuracy["broken"] < 0.85 < accuracy["v1"] == 1
    bench("compare", "broken", "v1", "--fail-on-regression", cwd=tmp_path)
    bench("compare", "v1", "broken", "--fail-on-regression", cwd=tmp_path, code=1)
