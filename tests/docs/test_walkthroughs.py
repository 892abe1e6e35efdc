"""Every command of the three walk-throughs, on a scripted model."""

import json
import re

import pytest

from perf import walkthroughs
from tests.support.cli import bench
from tests.support.server import ChatServer, answer

INVOICE = {"vendor": "Heath Glass Ltd", "total": 310, "status": "open", "due": "2025-04-30"}


def respond(body):
    """It copies from what it is shown. On a lease, the agent leaves the rent out."""
    shown = "\n".join(message.get("content") or "" for message in body["messages"][1:])
    if city := re.search(r'now_in": ?"(\w+)', shown):
        return answer(body, {"answer": city[1]})
    if "Ash Row" in shown:
        return answer(body, {"tenant": "Emil Roth", "rent": 905, "start": "2025-09-01"})
    for lease in walkthroughs.LEASES.values():
        if lease["tenant"] in shown:
            return answer(body, lease | ({"rent": None} if body.get("tools") else {}))
    return answer(body, INVOICE)


def outputs(page):
    return {step["commands"]: step["output"] for step in walkthroughs.STEP.finditer(page)}


SOLVED = {
    "invoices": INVOICE,
    "leases": {"tenant": "Emil Roth", "rent": 905, "start": "2025-09-01"},
    "parcels": {"answer": "Lima"},
}


@pytest.mark.parametrize("example", walkthroughs.examples())
def test_a_walk_through_ends_in_a_record_and_an_answer(example, tmp_path):
    printed = {}

    def run(words, folder):
        printed[words[0]] = bench(*words, cwd=folder, env={"BROWSER": "true"}).stdout
        return printed[words[0]]

    with ChatServer(respond) as server:
        (tmp_path / "bench.toml").write_text(
            f'[defaults]\nmodel = "mine:test"\n[providers.mine]\nbase_url = "{server.url}"\n'
        )
        page = walkthroughs.followed(example, tmp_path, run)

    assert "## Decision" in (tmp_path / "decision.md").read_text("utf-8")
    assert json.loads(printed["solve"].splitlines()[0])["answer"] == SOLVED[example]
    if example == "invoices":
        assert "never called a tool" in " ".join(printed["run"].split())
        assert "never called a tool" in (tmp_path / "decision.md").read_text("utf-8")
    if example == "leases":
        assert "5 labelled, 0 waiting" in printed["label"]
    before = outputs(walkthroughs.PAGE.read_text("utf-8"))
    for commands, output in outputs(page).items():
        assert output != "\n", commands
        if "bench audit" in commands:  # It needs no model, so the page shows just this.
            assert output == before[commands], "run: python -m perf.walkthroughs parcels"
    assert tmp_path.name not in page
    if example == "parcels":  # A recording cannot solve, so no record may advise that.
        record = (tmp_path / "decision.md").read_text("utf-8")
        # Neither command could run the traced agent.
        assert "bench solve" not in record
        assert "bench compare" not in record
        assert "126 more requests" in record  # The verdict needs 63 more held-out cases.
        assert "--incumbent recorded" in printed["run"]
        record = bench("report", "third", "--format", "adr", cwd=tmp_path).stdout
        assert "bench solve TASK INPUT... --arm workflow" in record
