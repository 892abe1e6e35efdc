"""From an audit to a task, and from that task to a verdict against the traced agent."""

import json
import random
import re
import shlex
from dataclasses import asdict, replace

import pytest
import yaml

import agent_or_not
from agent_or_not.audit import auditing
from agent_or_not.audit.answer_fields import AnswerReader
from agent_or_not.benchmarks.load_task import load_task
from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.benchmarks.store.spending import spent_in
from agent_or_not.core.errors import InputError
from agent_or_not.core.trace import Turn
from agent_or_not.core.usage import Usage
from agent_or_not.loading.task_file.spec import FieldSpec
from agent_or_not.replay.replaying import replay_run
from tests.support import traced_agents as agents
from tests.support.cli import bench, bench_json
from tests.support.exports import write_lines
from tests.support.scores import declared_scores
from tests.support.server import ChatServer, answer, call
from tests.support.traced_agents import as_chat, code, traces_of


def test_a_recorded_conversation_becomes_a_case_that_is_told_turn_by_turn(tmp_path):
    def chat(number):
        order, parcel = f"ORD-{1000 + 7 * number}", f"P{5000 + 13 * number}"

        def used(name, result, **arguments):
            result = {"role": "tool", "content": json.dumps(result)}
            return [{"role": "assistant", **call(name, **arguments)}, result]

        messages = [
            {"role": "user", "content": "Where is my order?"},
            {"role": "assistant", "content": "Which one?"},
            {"role": "user", "content": f"It is {order}."},
            *used("get_order", {"parcel": parcel}, order_id=order),
            *used("get_parcel", {"depot": "Oslo"}, parcel=parcel),
            {"role": "assistant", "content": "Oslo"},
            {"role": "user", "content": "Bye."},
        ]
        return {"id": order, "messages": messages}

    def assistant(body):
        said = json.dumps(body["messages"][1:])
        if "Oslo" in said or not (order := re.search(r"ORD-\d+", said)):
            return answer(body, {"answer": "Oslo" if "Oslo" in said else "Which one?"})
        if parcel := re.search(r"P\d+", said):
            return call("get_parcel", parcel=parcel[0])
        return call("get_order", order_id=order[0])

    agent_or_not.audit(
        write_lines(tmp_path / "t.jsonl", map(chat, range(24))), out=tmp_path / "run"
    )
    made = agent_or_not.distil(tmp_path / "run", tmp_path / "task")
    for case in load_task(made.task).cases:
        assert (case.input, case.user_turns) == ("Where is my order?", (f"It is {case.id}.",))
    with ChatServer(assistant) as server:
        words = [*shlex.split(made.command)[1:], *server.flags, "--limit", "2"]
        arms = bench_json(*words, cwd=tmp_path)["arms"]
    assert {name: arm["model_calls"] for name, arm in arms.items()} == {
        "agent": 8,
        "agent-shortcuts": 6,
    }


def locating(rng, call):
    order, parcel = code(rng, "ORD-"), code(rng, "P")
    call("get_order", {"parcel": parcel}, order_id=order)
    call("track", f"It is at depot {code(rng, 'D')}", parcel=parcel)
    return f"Where is my order {order}?"


def labelled(number=24, says="{}"):
    traces = traces_of(locating, number)
    depots = [trace.calls[-1].result.split()[-1] for trace in traces]
    return [
        replace(trace, expected=depot, answer=says.format(depot))
        for trace, depot in zip(traces, depots, strict=True)
    ]


def respond(body):
    """It can only be right if the workflow fetched the depot."""
    found = re.search(r"at depot (D\d+)", json.dumps(body["messages"]))
    return answer(body, {"answer": found[1] if found else "unknown"})


@pytest.fixture
def server():
    with ChatServer(respond) as served:
        yield served


def distilled(folder, traces, **options):
    source = write_lines(folder / "t.jsonl", map(as_chat, traces))
    agent_or_not.audit(source, out=folder / "run", **options)
    return agent_or_not.distil(folder / "run", folder / "task")


def compared(made, server, folder, mode="workflow,recorded", **more):
    model = {"model": "openai-chat:test", "base_url": server.url}
    return agent_or_not.compare(made.task, mode=mode, out=folder / "verdict", **model, **more)


def test_audit_distil_and_run_reach_a_verdict_with_one_model_call_a_case(tmp_path, server):
    traces = labelled(140)
    wrong = [replace(trace, answer="D0") for trace in traces[::10]]
    write_lines(
        tmp_path / "t.jsonl", map(as_chat, wrong + [t for n, t in enumerate(traces) if n % 10])
    )
    found = bench_json("audit", "t.jsonl", "--out", "run", "--seed", 3, cwd=tmp_path)
    made = bench_json("distill", "run", "--out", "my task", cwd=tmp_path)
    assert (found["finding"], found["model_arguments"], made["cases"]) == ("workflow", [], 70)
    assert made["held_out"] == found["held_out"]
    assert made["command"] == "bench run 'my task/task.yaml' --mode workflow,recorded"
    words = ["run", made["task"], "--mode", "workflow,recorded", "--out", "v", *server.flags]
    report = bench_json(*words, cwd=tmp_path)
    cases = (tmp_path / "my task/cases.jsonl").read_text().splitlines()
    misses = {json.loads(case)["id"] for case in cases} & {trace.id for trace in wrong}
    workflow, recorded = report["arms"]["workflow"], report["arms"]["recorded"]
    assert (workflow["accuracy"], recorded["accuracy"]) == (1, pytest.approx(1 - len(misses) / 70))
    assert misses
    assert (report["verdict"]["status"], report["verdict"]["choice"]) == ("decided", "workflow")
    assert len(server.requests) == report["paid"]["model_calls"] == 70
    assert (recorded["input_tokens"], recorded["latency_p50_s"]) == (None, None)
    said = " ".join(warning["message"] for warning in report["warnings"])
    assert "(recorded) come from its traces" in said
    assert "tools answered from a recording" in said


@pytest.mark.parametrize(("number", "differ"), [(120, False), (24, True)])
def test_traces_without_labels_reach_a_verdict_by_agreement(tmp_path, server, number, differ):
    traces = [replace(trace, expected=None) for trace in labelled(number)]
    traces = [replace(trace, answer="D0") if differ else trace for trace in traces]
    report = compared(distilled(tmp_path, traces), server, tmp_path)
    assert (report.arms["recorded"].accuracy, report.comparisons[0].agreement) == (None, 1 - differ)
    assert (report.verdict.status, report.verdict.to_label) == (
        ("undecided", 12) if differ else ("decided", 0)
    )
    assert agent_or_not.label(report.run, export=tmp_path / "sheet.csv").exported == 12 * differ


@pytest.mark.parametrize("extra", [False, True])
def test_the_traced_agents_writes_are_compared_as_actions(tmp_path, server, extra):
    def refunding(rng, call):
        order = code(rng, "ORD-")
        call("issue_refund", "done", order_id=order)
        return f"Refund my order {order}."

    made = distilled(tmp_path, [replace(t, answer="ok") for t in traces_of(refunding, 24)])
    if extra:
        task = yaml.safe_load((path := tmp_path / "task/task.yaml").read_text())
        task["workflow"].append({"call": "issue_refund", "with": {"order_id": "another"}})
        path.write_text(yaml.safe_dump(task))
    report = compared(made, server, tmp_path)
    actions = report.actions["workflow"]
    assert (actions.trials, actions.same) == (12, {"issue_refund": 12})
    assert (actions.alike, actions.extra) == ((0, actions.same) if extra else (12, {}))
    record = bench("report", report.run, "--format", "adr", cwd=tmp_path).stdout
    assert "traced agent" in record
    assert "The pipeline to write" not in record


def test_the_text_shows_the_workflow_and_the_next_command(tmp_path):
    write_lines(tmp_path / "t.jsonl", map(as_chat, labelled()))
    audited = bench("audit", "t.jsonl", "--out", "run", cwd=tmp_path)
    assert "76% to 100%" in " ".join(audited.stdout.split())
    assert "bench distil run --out" in audited.stdout
    said = bench("distil", "run", "--out", "task", cwd=tmp_path).stdout
    assert "track with parcel = {get_order.parcel}" in said
    assert said.endswith("bench run task/task.yaml --mode workflow,recorded\n")
    again = bench("distil", "run", "--out", "task", cwd=tmp_path, code=2)
    assert "not an empty folder" in again.stderr


async def test_recorded_figures_are_the_traces_and_the_run_pays_for_none(
    tmp_path, server, monkeypatch
):
    turn = Turn(usage=Usage(100, 10), cost_usd=0.25, duration_s=1.0)
    timed = [
        replace(t, calls=tuple(replace(c, duration_s=20) for c in t.calls), turns=(turn,) * 3)
        for t in labelled()
    ]
    given = [replace(trace, duration_s=43) for trace in timed]
    monkeypatch.setattr(auditing, "read_traces", lambda *_: given)
    made = distilled(tmp_path, [])
    model = {"model": "openai-chat:test", "base_url": server.url, "out": tmp_path / "verdict"}
    await agent_or_not.compare_async(made.task, mode="workflow,recorded", **model)
    run = StoredRun.open(tmp_path / "verdict")
    trials = {trial.arm: trial for trial in run.trials()}
    theirs, ours = trials["recorded"], trials["workflow"]
    assert (theirs.usage, theirs.cost_usd, theirs.latency_s) == (Usage(300, 30), 0.75, 43)
    assert (theirs.model_calls, theirs.path) == (3, ("get_order", "track"))
    assert ours.latency_s >= 40 > 1 == ours.model_calls
    assert spent_in([run]) == 0
    _, replay = await replay_run(run.path, tmp_path / "again")
    assert (replay.reproduced, replay.copied, replay.divergences) == (12, 12, ())


def test_a_call_with_no_recording_is_reported_and_not_made_up(tmp_path, server):
    made = distilled(tmp_path, labelled())
    task = tmp_path / "task/task.yaml"
    task.write_text(task.read_text().replace("parcel: '{get_order.parcel}'", "parcel: P1"))
    report = compared(made, server, tmp_path)
    assert report.arms["workflow"].accuracy == 0
    assert any("12 trials, workflow made a call that has no" in w.message for w in report.warnings)


@pytest.mark.parametrize("is_recorded", [True, False])
def test_a_shortcut_whose_read_was_never_recorded_has_only_a_lower_bound_on_its_tokens(
    tmp_path, is_recorded
):
    def assistant(body):
        said = json.dumps(body["messages"][1:])
        if depot := re.search(r"at depot (D\d+)", said):
            return answer(body, {"answer": depot[1]})
        if parcel := re.search(r"P\d\d+", said):
            return call("track", parcel=parcel[0])
        return call("get_order", order_id=re.search(r"ORD-\d+", said)[0])

    made = distilled(tmp_path, labelled(), reads="track")
    path = tmp_path / "task/task.yaml"
    task = yaml.safe_load(path.read_text())
    if not is_recorded:
        task["shortcuts"][0]["steps"].append({"call": "track", "with": {"parcel": "P1"}})
    path.write_text(yaml.safe_dump(task))
    with ChatServer(assistant) as server:
        arms = compared(made, server, tmp_path, mode="agent,agent-shortcuts").arms
    assert arms["agent"].accuracy == arms["agent-shortcuts"].accuracy == 1
    assert arms["agent-shortcuts"].model_calls < arms["agent"].model_calls
    assert arms["agent"].usage_complete
    assert arms["agent-shortcuts"].usage_complete == is_recorded


def test_an_agent_that_answers_in_sentences_is_not_failed_for_it(tmp_path, server):
    made = distilled(tmp_path, labelled(says="Your parcel is at {}."))
    assert "contains its label" in made.notes[-1]
    arms = compared(made, server, tmp_path).arms
    assert arms["recorded"].accuracy == arms["workflow"].accuracy == 1


@pytest.mark.parametrize(
    ("given", "score"),
    [
        ("It is 12.", 1),
        ("答案是12号", 1),
        ("A12", 0),
        ("12.5", 0),
        ("3.12", 0),
        ("12-B", 0),
        (None, 0),
    ],
)
def test_a_label_is_contained_only_as_a_whole(given, score):
    fields = {"a": FieldSpec(match="contains")}
    assert declared_scores(fields, {"a": given}, {"a": "12"}) == {"a": score}


@pytest.mark.parametrize(
    ("fields", "said", "read"),
    [
        ({"answer": {}}, '{"x": 1}', {"answer": '{"x": 1}'}),
        ({"answer": {"type": "number"}}, "It comes to $1,250.50.", {"answer": 1250.5}),
        ({"answer": {"type": "number"}}, "Either 3 or 4", {}),
        ({"answer": {"type": "boolean"}}, "No, it is not.", {"answer": False}),
        ({"answer": {"type": "list"}}, "1q22, 7q34", {"answer": ["1q22", "7q34"]}),
        ({"due_on": {}, "n": {"type": "integer"}}, '{"Due on": "x", "n": "?"}', {"due_on": "x"}),
    ],
)
def test_the_agents_answer_is_read_into_the_fields(fields, said, read):
    assert AnswerReader(fields).read(said) == read


def test_labels_reach_neither_the_task_file_nor_the_recording(tmp_path):
    traces = [replace(t, expected=f"LABEL {n % 3}") for n, t in enumerate(labelled())]
    distilled(tmp_path, traces)
    holders = [file.name for file in (tmp_path / "task").iterdir() if "LABEL" in file.read_text()]
    assert holders == ["cases.jsonl"]


def test_cases_without_labels_are_written_unlabelled_and_repeats_once(tmp_path):
    made = distilled(tmp_path, traces_of(agents.query_writing, 24) * 2)
    cases = list(map(json.loads, (tmp_path / "task/cases.jsonl").read_text().splitlines()))
    assert [list(case) for case in cases] == [["id", "verbatim_input"]] * 12
    assert (made.labelled, made.held_out.traces, made.model_arguments) == (0, 24, ("search.query",))
    assert json.dumps(asdict(made)).count("Connect the real tools") == 1


@pytest.mark.parametrize(
    ("number", "options", "why"), [(19, {}, "at least 20"), (24, {"redact": True}, "--redact")]
)
def test_what_cannot_be_distilled_says_why_and_writes_nothing(tmp_path, number, options, why):
    with pytest.raises(InputError, match=why):
        distilled(tmp_path, labelled(number), **options)
    assert not (tmp_path / "task").exists()


def test_the_recorded_arm_refuses_cases_that_have_no_recorded_answer(tmp_path, server):
    made = distilled(tmp_path, labelled())
    with (tmp_path / "task/cases.jsonl").open("a") as file:
        file.write('{"id": "new", "verbatim_input": "Where is ORD-1?", "expected": "D1"}\n')
    with pytest.raises(InputError, match="recorded for case new"):
        compared(made, server, tmp_path)
    assert not server.requests


@pytest.mark.parametrize(
    ("line", "why"),
    [('{"case": "x", "calls": 3}', "recording.jsonl:13: this is no recording"), (None, "twice")],
)
def test_a_damaged_recording_is_named_with_its_line(tmp_path, line, why):
    made, path = distilled(tmp_path, labelled()), tmp_path / "task/recording.jsonl"
    path.write_text(path.read_text() + (line or path.read_text()))
    with pytest.raises(InputError, match=why):
        load_task(made.task)


ODD = [
    "{input}",
    "{{ 7*7 }}",
    "${HOME}",
    "../../x",
    "!!python/name:os",
    ": ",
    " #",
    "\n- ",
    "'\"\\",
]
ODD += ["\u2028", "\x1b[2J", "“q”", "\u00a0", "null", "007", "\t"]


@pytest.mark.parametrize("seed", range(4))
def test_text_from_a_trace_stays_data_in_the_task_and_in_its_run(tmp_path, server, seed):
    pick = random.Random(seed)
    odd = ["".join(pick.sample(ODD, len(ODD))) for _ in range(5)]

    def agent(rng, call):
        order, parcel = code(rng), code(rng) + odd[0]
        fixed = {odd[1]: odd[2], "a": [pick_one, 1.0, None, True], "b": "1e3", "c": ""}
        call("get/../x", {odd[3]: parcel}, order_id=order, **fixed)
        call("track", f"It is at depot D{order}", parcel=parcel)
        return f"Find {odd[4]} {order} now"

    pick_one = pick.choice(ODD)
    traces = [
        replace(trace, id=f"../{odd[0]}", expected=f"D{trace.calls[0].arguments['order_id']}")
        for trace in traces_of(agent, 20)
    ]
    made = distilled(tmp_path, traces)
    written = sorted(path.name for path in (tmp_path / "task").rglob("*"))
    assert written == ["cases.jsonl", "recording.jsonl", "task.yaml"]
    assert yaml.safe_load((tmp_path / "task/task.yaml").read_text())["workflow"] == made.workflow
    assert compared(made, server, tmp_path).arms["workflow"].accuracy == 1
    assert len(server.requests) == 10


@pytest.mark.parametrize(
    "scheme", ["%s", "file://%s", '[{"role": "user", "content": "file://%s"}]']
)
def test_an_input_that_names_a_file_is_not_opened(tmp_path, scheme):
    names = [scheme % (tmp_path / f"{n}.txt") for n in range(20)]
    for n in range(20):
        (tmp_path / f"{n}.txt").write_text("SECRET")
    traces = [
        replace(t, id=n, input=n, expected="x") for t, n in zip(labelled(20), names, strict=True)
    ]
    cases = load_task(distilled(tmp_path, traces).task).cases
    assert {case.input for case in cases} < {*names}
