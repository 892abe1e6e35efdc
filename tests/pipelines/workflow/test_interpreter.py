"""Workflows as data, followed with plain functions in place of tools and a model."""

import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from agent_or_not.loading.case_files.json_trees import plain
from agent_or_not.loading.case_files.yaml_trees import read_yaml
from agent_or_not.pipelines.workflow import functions as transforms
from agent_or_not.pipelines.workflow.checks import call_bounds
from agent_or_not.pipelines.workflow.execution import StepsResult, advance
from agent_or_not.pipelines.workflow.expressions import constant, expression, literal, path
from agent_or_not.pipelines.workflow.interpreter import Interpreter
from agent_or_not.pipelines.workflow.requests import RequestFailed, ToolRequest
from agent_or_not.pipelines.workflow.steps import Step, as_data, as_yaml, read_steps

LOOKUPS = ("find", "get")


def steps_in(text):
    return read_steps(yaml.safe_load(text))


def walked(steps, text="", slot="filled", **tools):
    """The end, and the batches of calls. A tool that is not given echoes its arguments."""

    def answer(need):
        if not isinstance(need, ToolRequest):
            return slot
        result = tools.get(need.tool, lambda **given: given)(**need.arguments)
        return result if isinstance(result, str | RequestFailed) else json.dumps(result)

    steps = steps_in(steps) if isinstance(steps, str) else steps
    walk, batches = Interpreter(steps, LOOKUPS).start(text), []
    needs = advance(walk, None)
    while not isinstance(needs, StepsResult):
        batches.append(
            [(n.tool, *n.arguments.values()) if hasattr(n, "tool") else n for n in needs]
        )
        needs = advance(walk, [answer(need) for need in needs])
    return needs, batches


def test_a_span_and_a_path_feed_the_calls():
    steps = steps_in(r"""
    - {name: symbol, from: input, pattern: 'symbol of (\S+)\?'}
    - {name: found, call: find, with: {term: "{symbol}", top: 5}}
    - {call: get, with: {id: "{join(',', found.ids)}", all: "{found.ids}", tag: "g-{symbol}"}}
    """)
    made = []

    def call(need):
        made.append(need.arguments)
        return '{"ids": [7, "8"]}'

    Interpreter(steps, LOOKUPS).follow("The symbol of {LMP10}?", call, ask=None)
    assert made == [
        {"term": "{LMP10}", "top": 5},
        {"id": "7,8", "all": [7, "8"], "tag": "g-{LMP10}"},
    ]


def test_independent_steps_go_together_and_are_read_in_the_order_written():
    ended, batches = walked("""
    - {name: a, call: find, with: {x: 1}}
    - {call: get, with: {x: "{a.x}"}}
    - {each: "`[2, 3]`", call: find, with: {x: "{item}"}}
    - {call: write, with: {x: 4}}
    - {call: find, with: {x: 5}}
    """)
    first = [("find", 1), ("find", 2), ("find", 3)]
    assert batches == [first, [("get", 1)], [("write", 4)], [("find", 5)]]
    assert [json.loads(each.text)["x"] for each in ended.observations] == [1, 1, 2, 3, 4, 5]


def test_a_loop_keeps_its_cap_says_so_and_gives_lists():
    steps = """
    - each: "split(input, ' ')"
      as: word
      max: 2
      steps:
        - {name: a, call: find, with: {x: "{word}"}}
        - {name: b, from: "upper(a.x)"}
    """
    ended, batches = walked(steps, "p q r s")
    assert batches == [[("find", "p"), ("find", "q")]]
    assert ended.values["b"] == ["P", "Q"]
    assert "2 more items" in ended.observations[-1].text


BRANCH = """
- when: "input == 'a'"
  steps: [{name: got, call: find, with: {x: 1}}, {call: find, with: {x: 2}}]
  else: [{name: got, ask: Say.}, {each: got, max: 3, call: get, with: {x: "{item}"}}]
- {call: get, with: {x: "{got}"}}
"""


def test_one_branch_runs_and_the_larger_counts():
    assert walked(BRANCH, "a")[1][-1] == [("get", {"x": 1})]
    assert walked(BRANCH, "b")[1][1:] == [[("get", "filled")]] * 2
    assert (
        call_bounds(steps_in(BRANCH)).model_calls,
        call_bounds(steps_in(BRANCH)).tool_calls,
    ) == (2, 4)


@pytest.mark.parametrize("guard", ["!found.ids", "length(found.ids) > `1`"])
def test_a_guard_that_holds_or_cannot_be_worked_out_stops_all_later_steps(guard):
    steps = f"""
    - {{name: found, call: find}}
    - {{when: "{guard}", hand_over: agent}}
    - {{call: get}}
    """
    ended, batches = walked(steps, find=lambda: RequestFailed("down"))
    assert ended.handed_over
    assert batches == [[("find",)]]
    assert walked(steps, find=lambda: {"ids": [1]})[0].handed_over is None


@pytest.mark.parametrize("result", [{}, {"ids": []}, {"ids": [None]}, {"ids": 3}, "words"])
def test_no_call_is_made_with_a_missing_value(result):
    steps = """
    - {name: found, call: find}
    - {call: get, with: {id: "{join(',', found.ids)}"}}
    """
    ended, batches = walked(steps, find=lambda: result)
    assert batches == [[("find",)]]
    assert ended.observations[-1].title == "Not run: get"


def test_no_change_follows_one_that_did_not_go_through():
    ended, batches = walked(
        "[{call: pay}, {call: mail}, {call: find}]", pay=lambda: RequestFailed("no")
    )
    assert batches == [[("pay",)], [("find",)]]
    assert ended.halt.reason == "tool_failure"
    assert list(map(str, ended.undone)) == ["pay {}: tool error", "mail {}: not run"]


def cancels(guard, result, look_up=""):
    """Whether a write is made after a guard on this result."""
    steps = steps_in(f"- {{name: found, call: find, {look_up}}}")
    steps += (Step(when=guard, hand_over="agent"), Step(call="cancel"))
    ended, batches = walked(steps, find=lambda: result)
    assert bool(ended.handed_over) != ([("cancel",)] in batches)
    return not ended.handed_over


@pytest.mark.parametrize(
    ("guard", "sound", "unsound"),
    [
        ("found.until", {"until": None}, {}),
        ("found.until != `null`", {"until": None}, {"error": "busy"}),
        ("found != `null` && found.blocked", {"blocked": False}, RequestFailed("down")),
        ("found.blocked == `true`", {"blocked": False}, {"blocked": "true"}),
        ("found.blocked == `true`", {"blocked": False}, {"blocked": 1}),
        ("!found.active", {"active": True}, {"active": "False"}),
        ("found.holds[0]", {"holds": []}, {"holds": "many"}),
        ("to_number(found.debt) > `9`", {"debt": "3"}, {"debt": "1,200"}),
        ("contains(found.codes, '7')", {"codes": ["8"]}, {"codes": [7]}),
        ("where(found, 'kind', 'hold')", [{"kind": "note"}], [{"type": "hold"}]),
        ("json(found).blocked", 'It is {"blocked": false}.', "It is down."),
        ("match(found, 'status=(\\w+)') == 'frozen'", "status=open", "Bad Gateway"),
        ("contains(found, 'frozen')", "open", ""),
        ("contains(found, 'frozen')", '{"a": 1}\n{"a": 2}', '[{"a": 1}, {"a": 2}'),
        ("optional(found.blocked)", {}, RequestFailed("down")),
        ("optional(found.blocked)", {}, "Bad Gateway"),
    ],
)
def test_a_write_follows_a_guard_only_if_that_can_be_worked_out(guard, sound, unsound):
    assert cancels(guard, sound)
    assert not cancels(guard, unsound)


def test_a_look_up_that_may_fail_gives_a_plain_null_unless_it_was_refused():
    assert not cancels("found", RequestFailed("no such hold"))
    assert cancels("found", RequestFailed("no such hold"), "may_fail: true")
    assert not cancels("found", RequestFailed("refused", "denied"), "may_fail: true")


@pytest.mark.parametrize(
    "write",
    [
        "{call: cancel, with: {ids: '{found[?!blocked].id}'}}",
        "{each: 'found[?!blocked]', call: cancel, with: {id: '{item.id}'}}",
        "{each: found, steps: [{when: '!item.blocked', call: cancel}]}",
    ],
)
def test_a_filter_is_a_guard_too(write):
    steps = f"[{{name: found, call: find}}, {write}]"
    assert len(walked(steps, find=lambda: [{"id": 1, "blocked": False}])[1]) == 2
    ended, batches = walked(steps, find=lambda: [{"id": 1}])
    assert (len(batches), bool(ended.handed_over or ended.undone)) == (1, True)


def test_an_argument_may_state_a_default_for_a_missing_key_but_not_for_a_failure():
    steps = """[{name: found, call: find}, {call: note, with: {text: "{found.note || 'none'}"}}]"""
    assert walked(steps, find=dict)[1][-1] == [("note", "none")]
    assert walked(steps, find=lambda: RequestFailed("down"))[1] == [[("find",)]]


def test_no_guard_rests_on_a_slot_whose_evidence_is_missing_or_cut():
    steps = """
    - {call: find}
    - {name: blocked, ask: "Is it blocked?", type: boolean}
    - {when: blocked, hand_over: agent}
    - {call: cancel}
    """
    assert not walked(steps, slot=False, find=lambda: "open")[0].handed_over
    assert walked(steps, slot=False, find=lambda: RequestFailed("down"))[0].handed_over
    assert walked(steps, slot=False, find=lambda: "x" * 64_000)[0].handed_over


def test_a_loop_of_look_ups_takes_the_first_items_only_if_its_max_is_stated():
    loop = "{each: \"split(input, ' ')\", call: find, with: {x: '{item}'}"
    assert walked(f"[{loop}}}]", "a " * 10 + "a")[0].handed_over
    assert len(walked(f"[{loop}, max: 10}}]", "a " * 10 + "a")[1][0]) == 10


@pytest.mark.parametrize(
    ("start", "grow"),
    [
        ("input", "join('', [V, V])"),
        ("[input]", "[V, V]"),
        ("[input]", "[V, V][]"),
        ("input", "{a: V, b: V}"),
        ("input", "replace(V, 'a', V)"),
        ("input", "to_string([V, V])"),
        ("input", "join(V, split(V, 'a'))"),
    ],
)
def test_a_value_that_keeps_growing_meets_the_size_limit(start, grow):
    steps = [Step(name="v0", source=start)]
    steps += [Step(name=f"v{n + 1}", source=grow.replace("V", f"v{n}")) for n in range(40)]
    ended, batches = walked([*steps, Step(call="save", arguments={"x": "{v40}"})], "a" * 1000)
    assert (batches, len(ended.undone)) == ([], 1)
    assert any("10,000,000" in doubt.why for doubt in ended.doubts.values())


def test_many_values_under_the_size_limit_meet_the_limit_on_their_total():
    numbers, big = constant(list(range(100))), "a" * 1_000_000
    steps = [Step(name="copies", each=numbers, stated_max=100, source="upper(input)")]
    assert sum(map(len, filter(None, walked(steps, big)[0].values["copies"]))) == 50_000_000


def test_a_slot_sees_what_was_written_before_it_and_no_more():
    _, batches = walked("""
    - {call: find, with: {x: 1}}
    - {call: find, with: {x: 2}, show: false}
    - {name: a, ask: "First, for {input}."}
    - {name: b, ask: Second.}
    - {call: find, with: {x: 3}}
    """, "me")  # fmt: skip
    assert [ask.question for ask in batches[1]] == ["First, for me.", "Second."]
    assert [each.text for each in batches[1][1].observations] == ['{"x": 1}']


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("to_number(match(input, 'rs(\\d+)'))", 12),
        ("matches(input, '(?P<k>[a-z]+)(?P<n>\\d+)')[0]", {"k": "rs", "n": "12"}),
        ("json(input).a[1]", 2),
        ("json('ids: [1, 2].')", [1, 2]),
        ("unique(split(lower('A,a,b'), ','))", ["a", "b"]),
        ("trim(replace(' a-b ', '-', ''))", "ab"),
        ('get(`{"7": 1}`, `7`)', 1),
        ('where(`[{"k": 1}, {"k": 2}]`, \'k\', `2`)', [{"k": 2}]),
        ("upper(match(input, 'absent'))", None),
        ("to_string(input.__class__)", None),
    ],
)
def test_transforms(text, value):
    assert expression(text).value({"input": 'rs12 gave {"a": [1, 2]} today'}) == value


def test_a_pattern_that_would_take_for_ever_has_no_value(monkeypatch):
    monkeypatch.setattr(transforms, "MATCH_TIMEOUT_S", 0.01)
    steps = [Step(name="x", source="input", pattern=r"(a|aa)+$", show=True)]
    assert "took too long" in walked(steps, "a" * 200 + "!")[0].observations[0].text


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({"name": "a", "from": "__import__('os')"}, "no function __import__"),
        ({"name": "a", "from": "upper(a, b)"}, "takes 1"),
        ({"name": "a", "from": "match(input, input)"}, "write the pattern out"),
        ({"name": "a", "from": "(" * 3000 + "a" + ")" * 3000}, "nests too deeply"),
        ({"name": "a", "from": "input", "pattern": "((a{999}){999}){999}"}, "repeats more"),
        ({"name": "a", "from": "input", "pattern": "("}, "cannot be read"),
        ({"when": "count == 0", "hand_over": "agent"}, "a number as `3`"),
        ({"call": "a", "with": {"x": "{input"}}, "not closed"),
        ({"call": "a", "with": {"x": {"input": None}}}, "in quotes"),
        ({"call": "a", "ask": "b"}, "Split call and ask"),
        ({"call": "a", "max": 3}, "goes with each"),
        ({"ask": "b"}, "Give it a `name`"),
    ],
)
def test_a_wrong_step_is_refused_with_its_fix(step, words):
    with pytest.raises(ValidationError, match=words):
        read_steps([step])


TEXTS = st.text(max_size=8) | st.text("{}'\"`\\ #:\n\xa0<1e.-", max_size=6)
TEXTS |= st.sampled_from(["{input}", "1e3", "007", "tRue", "null", "no", "<<", "", "a\\'"])
DATA = st.recursive(
    TEXTS | st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=120, derandomize=True, deadline=None)
@given(data=DATA, key=TEXTS)
def test_any_data_stays_data_through_a_task_file(tmp_path_factory, data, key):
    steps = (
        Step(name="kept", source=constant({key: data})),
        Step(name="inside", source=path("kept", key)),
        Step(name="bare", source=constant(data)),
        Step(call="find", arguments={"x": literal(data)}),
    )
    file = tmp_path_factory.getbasetemp() / "workflow.yaml"
    file.write_text(as_yaml(as_data(steps)), "utf-8")
    ended, batches = walked(read_steps(plain(read_yaml(file)[0])))
    assert batches == [[("find", data)]]
    assert ended.values["inside"] == ended.values["bare"] == data
