"""An audit's summary fits one screen, and its next step works as printed."""

import shlex
from dataclasses import replace

import pytest

from agent_or_not import audit
from agent_or_not.audit.step_words import condition_in_words
from agent_or_not.audit.summary import advice_for, doubts
from tests.support import traced_agents as agents
from tests.support.exports import otlp, write_lines
from tests.support.pages import command
from tests.support.traced_agents import as_chat, traces_of


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def summary_of(*words):
    """What is printed, without the progress that a slow machine adds on stderr."""
    return command(*words).partition("--details\n")[0]


def next_step(printed):
    lines = printed.partition("Next step:")[2].splitlines()
    return shlex.split(next(line for line in lines if line.startswith("  bench ")))[1:]


@pytest.mark.parametrize(
    ("agent", "number", "step"),
    [
        (agents.branching, 40, "distil"),
        (agents.erratic, 24, "trace"),
        (agents.straight, 3, "audit"),
    ],
)
def test_it_fits_a_screen_and_its_step_can_be_taken_twice(tmp_path, agent, number, step):
    broken = [{"nothing": n} for n in range(9)]
    write_lines(tmp_path / "t.jsonl", [*map(as_chat, traces_of(agent, number)), *broken])
    printed = summary_of("audit", "t.jsonl", "--out", "my run")
    assert len(printed.splitlines()) <= 35
    assert "t.jsonl:" in printed
    assert summary_of("report", "my run") == printed
    assert next_step(printed)[0] == step
    command(*next_step(printed))
    command(*next_step(command("report", "my run")))
    assert len(command("report", "my run", "--details")) > len(printed)


def test_two_audits_advise_different_folders_before_either_is_distilled(tmp_path):
    write_lines(tmp_path / "t.jsonl", map(as_chat, traces_of(agents.straight, 20)))
    steps = [next_step(summary_of("audit", "t.jsonl", "--out", name)) for name in ("a", "b")]
    for step in steps:
        command(*step)
    assert len([*tmp_path.glob("*/task.yaml")]) == 2


def test_notes_give_way_when_the_screen_is_full(tmp_path):
    traces = map(as_chat, traces_of(agents.branching, 40))
    write_lines(source := tmp_path / f"{'long' * 50}.jsonl", [*traces, *[{"a": 1}] * 9])
    assert len(summary_of("audit", source, "--out", "run").splitlines()) <= 35
    assert command("report", "run", "--details").count(".jsonl:") == 5


def mailbox(rng, call):
    """Its second tool follows from a word in a text, which may lead to a read and to no write."""
    kind, mail = rng.choice(["parcel", "thanks"]), agents.code(rng)
    call("get_mail", f"{agents.words(rng, 3)} {kind} {agents.words(rng, 3)}", id=mail)
    if kind == "parcel":
        call("get_parcel", {"city": rng.choice(agents.CITIES)}, mail=mail)
    return f"See to {mail}"


def test_renaming_tools_keeps_the_finding_and_frees_no_write(tmp_path):
    named = traces_of(mailbox, 40)
    renamed = [
        replace(t, calls=tuple(replace(c, tool=f"tool_{len(c.tool)}") for c in t.calls))
        for t in named
    ]
    first, second = (
        audit(write_lines(tmp_path / "t.jsonl", map(as_chat, traces)), out=out)
        for traces, out in ((named, "named"), (renamed, "renamed"))
    )
    assert first.finding == second.finding == advice_for(first) == "workflow"
    assert second.writes == second.possible_reads == ("tool_10", "tool_8")
    assert "tool_10" not in str(second.workflow)
    assert advice_for(second) != "workflow"
    assert audit("t.jsonl", out="told", reads=second.possible_reads).held_out == first.held_out


@pytest.mark.parametrize(
    ("model", "flag"), [("gpt-4.1", ["--model", "openai:gpt-4.1"]), ("gpt-4; ls", [])]
)
def test_the_run_that_distil_advises_is_on_the_traced_model(tmp_path, model, flag):
    records = [as_chat(trace) | {"model": model} for trace in traces_of(agents.straight, 24)]
    for record in records:
        record["messages"][-1]["usage"] = {"prompt_tokens": 9, "completion_tokens": 1}
    audit(write_lines(tmp_path / "t.jsonl", records), out="run")
    assert next_step(command("distil", "run", "--out", "task"))[4:] == flag


def test_a_page_that_shows_tokens_does_not_say_that_it_has_none(tmp_path):
    audit(write_lines(tmp_path / "t.jsonl", otlp(1)), out="run")
    assert "cost or tokens" not in command("report", "run", "--format", "html")


@pytest.mark.parametrize(("number", "is_open"), [(20, True), (120, False)])
def test_a_workflow_is_advised_only_for_now_if_more_traces_could_overturn_it(
    tmp_path, number, is_open
):
    write_lines(tmp_path / "t.jsonl", map(as_chat, traces_of(agents.straight, number)))
    found = audit("t.jsonl", out="run")
    assert (found.finding, found.held_out.coverage_ci[0] < 0.8) == ("workflow", is_open)
    assert ("for now" in summary_of("report", "run").splitlines()[0]) == is_open
    assert bool([*doubts(found.held_out, ())]) == is_open
    agreeing, split = ([*doubts(found.held_out, s)][1] for s in ([0.9] * 3, [0.5, 0.9, 0.9]))
    assert ("middle" in agreeing, "middle" in split) == (False, True)


@pytest.mark.parametrize(
    ("pattern", "shown"),
    [
        ("(?is)where is.*now|track it", ["“where is … now”", "“track it”"]),
        ("(?is)track it", ["“track it”"]),
        ("(?is)track (it|them)", ["“(?is)track (it|them)”"]),
        ("track it", ["regular expression"]),
    ],
)
def test_a_pattern_is_told_as_phrases_only_if_it_is_no_more_than_that(pattern, shown):
    said = condition_in_words(f"!match(input, '{pattern}')")
    assert all(part in said for part in shown)
