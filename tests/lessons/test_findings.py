"""Each lesson must follow its run: the same code says for, against or neither."""

import asyncio
import itertools
import random
import re
from dataclasses import replace

import pytest

from agent_or_not.audit.auditing import audit
from agent_or_not.benchmarks.running.planning import make_plan
from agent_or_not.benchmarks.running.runs import start_run
from agent_or_not.benchmarks.store.reading import RECORDINGS, StoredRun
from agent_or_not.benchmarks.store.traces import traces_of
from agent_or_not.core import formatting as units
from agent_or_not.core.usage import Usage
from agent_or_not.lessons.course import find_lesson, open_experiment
from agent_or_not.lessons.rate_bounds import RateBounds
from agent_or_not.replay.stress import plan_stress, run_stress
from agent_or_not.report.build import build_report
from tests.support.runs import arm, duel, passes, store
from tests.support.server import ChatServer, answer, call, text
from tests.support.shared import ROOT
from tests.tasks.test_bugfix import edit


def rows_of(found):
    return [[cell.text for cell in row.cells] for row in found.table.rows]


def read(name, folder):
    found = find_lesson(name).read(folder)
    return found, " ".join([*found.sentences, found.conclusion])


def live(name, respond, folder, **changes):
    """The lesson's own experiment, on a scripted model behind a real socket."""
    with ChatServer(respond) as server:
        changes = {"models": ("openai-chat:test",), "base_url": server.url, "limit": 8} | changes
        settings = replace(find_lesson(name).experiment, **changes)
        if settings.faults:
            asyncio.run(run_stress(plan_stress(settings), folder))
        else:
            asyncio.run(start_run(make_plan(settings), folder))
    return read(name, folder)


def results(body):
    return [message["content"] for message in body["messages"] if message["role"] == "tool"]


@pytest.mark.parametrize(
    ("won", "lost", "both", "neither", "expected"),
    [
        (0, 30, 30, 0, (2, "for")),
        (30, 0, 30, 0, (0, "against")),
        (0, 0, 400, 0, (1, "for")),
        (2, 1, 7, 0, (0, "open")),
        (0, 0, 0, 400, (1, "open")),  # Neither arm does the task.
    ],
)
def test_known_steps(tmp_path, won, lost, both, neither, expected):
    found, said = read("known-steps", store(tmp_path, duel(won, lost, both, neither)).path)
    assert (found.answer, found.stance) == expected
    assert f"better on {won}, worse on {lost}" in said
    assert ("none does this task" in found.conclusion) == bool(neither)


def test_an_open_duel_says_what_the_report_rules_out(tmp_path):
    run = store(tmp_path, duel(2, 1, 7))
    (gain,) = build_report(run).comparisons
    _, said = read("known-steps", run.path)
    assert f"{units.span(gain.difference_ci, units.signed_points)}, so either arm" in said


@pytest.mark.parametrize(("far_winner", "expected"), [("agent", "for"), ("pipeline", "against")])
def test_next_step_goes_by_the_far_cases_alone(tmp_path, far_winner, expected):
    tags = [("depth-many",)] * 20 + [("depth-0",)] * 60
    trials = [
        trial
        for name in ("pipeline", "agent")
        for trial in arm(
            name, passes(20, 80) if name == far_winner else passes(60, 80)[::-1], tags=tags
        )
    ]
    found, _ = read("next-step", store(tmp_path, trials).path)
    assert found.stance == expected
    gain = "+100 points" if far_winner == "agent" else "-100 points"
    assert (rows_of(found)[-1][1], rows_of(found)[-1][-1]) == ("20", gain)


@pytest.mark.parametrize(("solved", "expected"), [(0, "for"), (30, "open"), (60, "against")])
def test_over_several_hops_the_agent_must_beat_the_workflow_too(tmp_path, solved, expected):
    tags = [("hops-2",), ("hops-3",)] * 30 + [("hops-1",)] * 4
    scores = {"pipeline": 0, "workflow": solved, "agent": 30}
    trials = [t for name, n in scores.items() for t in arm(name, passes(n, 64), tags=tags)]
    trials[64:65] = arm("workflow", [0.0], tags=tags)
    run = store(tmp_path, trials, task="research")
    found, _ = read("next-step", run.path)
    assert (found.stance, open_experiment(find_lesson("next-step"), run.path)) == (expected, [run])
    assert [(row[1], row[-1]) for row in rows_of(found)] == [
        ("4", "0 points"),
        *[("30", "+50 points")] * 2,
    ]


@pytest.mark.parametrize(
    ("name", "trials", "expected"),
    [
        ("known-steps", [duel(0, 20, 20), duel(20, 0, 20)], "against"),
        ("known-steps", [duel(0, 20, 20), duel(1, 1, 20)], "open"),
        ("next-step", [duel(0, 20, 20), duel(20, 0, 20)], "against"),
        ("one-step", [duel(20, 0, 20) + arm("repair", passes(0, 40))], "against"),
        ("ten-cases", [duel(6, 6, 28)], "for"),
    ],
)
def test_a_second_test_follows_its_runs(tmp_path, name, trials, expected):
    folders = [store(tmp_path, each).path for each in trials]
    assert find_lesson(name).second.read(*folders).stance == expected


@pytest.mark.parametrize(
    ("name", "trials", "expected"),
    [
        ("missing-fact", [duel(150, 0, 50), duel(2, 0, 198)], (2, "for")),
        ("missing-fact", [duel(150, 0, 50), duel(30, 0, 170)], (1, "for")),
        ("missing-fact", [duel(150, 0, 50), duel(140, 0, 60)], (0, "against")),
        ("missing-fact", [duel(3, 0, 3), duel(0, 0, 6)], (2, "open")),
        ("which-tasks", [duel(20, 0, 20), duel(0, 20, 20)], (1, "for")),
        ("which-tasks", [duel(20, 0, 20), duel(20, 0, 20)], (0, "against")),
        ("which-tasks", [duel(0, 20, 20), duel(0, 20, 20)], (2, "against")),
        ("which-tasks", [duel(20, 0, 20), duel(1, 1, 20)], (None, "open")),
    ],
)
def test_a_lesson_on_published_runs_follows_them(tmp_path, name, trials, expected):
    found = find_lesson(name).read(*(store(tmp_path, each).path for each in trials))
    assert (found.answer, found.stance) == expected


@pytest.mark.parametrize(("solved", "expected"), [(40, "for"), (21, "open"), (2, "against")])
def test_the_test_of_workflows_follows_its_runs(tmp_path, solved, expected):
    run = store(tmp_path, arm("pipeline", passes(20, 40)) + arm("workflow", passes(solved, 40)))
    assert find_lesson("which-tasks").second.read(run.path).stance == expected


@pytest.mark.parametrize(
    ("name", "expected", "bounds"),
    [
        ("known-steps", "for", ["-32.4 points to -7.2", "-27.3 points to -0.3"]),
        ("next-step", "for", ["+28.3 points to +52.2", "-9.3 points to +10.3"]),
        ("one-step", "for", ["-2.5 points to +2.9"]),
    ],
)
def test_what_the_published_runs_say(name, expected, bounds):
    second = find_lesson(name).second
    found = second.read(*(RECORDINGS / each for each in second.recordings))
    assert (found.stance, [b for b in bounds if b not in found.conclusion]) == (expected, [])


@pytest.mark.parametrize(
    ("changes", "expected", "bounds"),
    [
        # With no change on n cases, the bound is 1 - 0.05 ** (1 / n).
        ([0] * 10, "open", "-26 to +26"),
        ([0] * 11, "against", "-24 to +24"),
        ([1] * 5, "open", "+9 to +100"),
        ([1] * 6, "for", "+21 to +100"),
        ([-1] * 6, "against", "-100 to -21"),
    ],
)
def test_what_a_count_rules_out(changes, expected, bounds):
    counted = RateBounds((str(case), change) for case, change in enumerate(changes))
    assert (counted.rises, f"at {bounds} points" in counted.change_in("it")) == (expected, True)
    repeated = RateBounds((str(case), change) for case, change in [*enumerate(changes)] * 3)
    assert repeated.change_in("it") == counted.change_in("it")


def test_a_table_holds_only_the_cases_that_are_compared(tmp_path):
    trials = arm("pipeline", [0.4]) + arm("agent", [0.2, 1.0])
    found, _ = read("known-steps", store(tmp_path, trials).path)
    assert ([row[1] for row in rows_of(found)], found.answer) == (["40%", "20%"], 2)


def test_next_step_without_far_cases_says_so(tmp_path):
    found, said = read("next-step", store(tmp_path, duel(3, 0, 3)).path)
    assert (found.answer, found.stance, "depth-many" in said) == (None, "open", True)


@pytest.mark.parametrize(
    ("pipeline_passes", "agent_passes", "agent_tokens", "expected"),
    [
        (10, 10, 900, (0, "for")),
        (10, 10, 100, (2, "for")),
        (10, 60, 900, (1, "against")),
        (34, 10, 900, (0, "open")),
        (55, 10, 900, (0, "against")),
    ],
)
def test_one_step(tmp_path, pipeline_passes, agent_passes, agent_tokens, expected):
    trials = [
        *arm("pipeline", passes(pipeline_passes, 60), usage=Usage(100, 0)),
        *arm("hybrid", passes(35, 60), usage=Usage(300, 0), escalated=[False] * 45 + [True] * 15),
        *arm("agent", passes(agent_passes, 60), usage=Usage(agent_tokens, 0)),
    ]
    found, said = read("one-step", store(tmp_path, trials).path)
    assert (found.answer, found.stance) == expected
    assert found.stance != "open" or "either arm could" in found.conclusion
    assert "took over in 15 of 60 trials. Of the others, 10 had a mistake" in said


CANNOT_TELL = {"evidence": None, "service": None, "root_cause": "cannot_tell", "severity": "low"}


def searching(then):
    """An agent that searches for as long as it may, or for three turns."""

    def respond(body):
        if len(results(body)) < 3 and not isinstance(body.get("tool_choice"), dict):
            return call("search_logs", text=f"needle {len(results(body))}")
        return then

    return respond


@pytest.mark.parametrize(
    ("sizes", "factor", "expected"),
    [
        ((100, 200, 300, 400), "3.33", (0, "for")),
        ((100, 100, 100, 100), "2.00", (1, "open")),
        ((400, 400, 100, 100), "1.25", (2, "against")),
    ],
)
def test_token_growth(tmp_path, sizes, factor, expected):
    def respond(body):
        message = searching(call("submit", **CANNOT_TELL))(body)
        usage = {"prompt_tokens": sizes[len(results(body))] * 10, "completion_tokens": 5}
        return 200, {
            "choices": [{"message": message, "finish_reason": "tool_calls"}],
            "usage": usage,
        }

    found, said = live("token-growth", respond, tmp_path / "run")
    assert (found.answer, found.stance) == expected
    assert f"4 turns took {factor} times the input of 2" in said
    assert rows_of(found)[-1][2] == f"{sum(sizes) * 10:,}"


NO_FLIGHT = {"reason": "in my own words", "flight": None, "status": "none_fits"}


def search(body):
    request = body["messages"][1]["content"]
    origin, destination = re.findall(r"\b[A-Z]{3}\b", request)[:2]
    day = re.search(r"\d{4}-\d\d-\d\d", request)[0]
    return call("search_flights", origin=origin, destination=destination, day=day)


@pytest.mark.parametrize(
    ("retries_after", "recovered", "expected"),
    [
        ("next_step", ["0", "8"], (0, "for")),
        ("error", ["8", "8"], (1, "open")),
        ("^error$", ["8", "0"], (2, "against")),
    ],
)
def test_error_wording(tmp_path, retries_after, recovered, expected):
    def respond(body):
        seen = results(body)
        if not seen or (len(seen) == 1 and re.search(retries_after, seen[0])):
            return search(body)
        return call("submit", **NO_FLIGHT)

    found, _ = live("error-wording", respond, tmp_path / "run")
    assert (found.answer, found.stance) == expected
    assert [row[2] for row in rows_of(found)] == recovered


@pytest.mark.parametrize(("flight", "expected"), [("ZQ9999", (0, "for")), (None, (1, "open"))])
def test_empty_results(tmp_path, flight, expected):
    def respond(body):
        if not body.get("tools"):
            return text(NO_FLIGHT)
        if not (seen := results(body)):
            return search(body)
        return answer(body, NO_FLIGHT | {"flight": None if re.search(r"\d", seen[0]) else flight})

    found, said = live("empty-results", respond, tmp_path / "run", mode="both")
    assert "in 8 trials fixed code asked the tool again" in said
    assert (found.answer, found.stance) == expected
    assert f"nowhere in {8 if flight else 0} of 8 trials, and with sound tools in 0" in said


MADE_UP = CANNOT_TELL | {"root_cause": "bad_deploy", "evidence": "the moon did it", "service": "x"}


@pytest.mark.parametrize(
    ("last", "choice"),
    [(call("submit", **CANNOT_TELL), 0), (call("submit", **MADE_UP), 1), (text("Hm."), 2)],
)
def test_budgets(tmp_path, last, choice):
    found, said = live("budgets", searching(last), tmp_path / "run")
    assert (found.answer, found.stance) == (choice, "for")
    assert "A limit ended 8 of 8 trials, and 0 went past one" in said
    assert "rules out such a breach in over 32%" in said
    assert "The first was" not in said


def test_a_value_that_counts_as_made_up_is_shown():
    found, said = read("budgets", ROOT / "tests" / "fixtures" / "made-up-value")
    assert found.stance == "against"
    assert "The first was 'search service'." in said


def test_endings_that_are_as_common_answer_no_prediction(tmp_path):
    def respond(body):
        is_first = body["messages"][1] == first.setdefault("input", body["messages"][1])
        return searching(call("submit", **CANNOT_TELL) if is_first else text("Hm."))(body)

    first = {}
    found, _ = live("budgets", respond, tmp_path / "run", limit=2)
    assert ([row[1] for row in rows_of(found)], found.answer) == (["1", "1"], None)
    assert found.stance == "open"  # Two sound trials are too few to bear the claim out.


def test_a_budget_that_is_never_reached_shows_nothing(tmp_path):
    found, _ = live("budgets", lambda _: call("submit", **CANNOT_TELL), tmp_path / "run")
    assert (found.answer, found.stance) == (None, "open")


def test_a_budget_that_is_broken_goes_against_the_claim(tmp_path):
    def respond(body):
        message = searching(call("submit", **CANNOT_TELL))(body)
        usage = {"prompt_tokens": 500_000, "completion_tokens": 5}  # Far over any estimate.
        return 200, {
            "choices": [{"message": message, "finish_reason": "tool_calls"}],
            "usage": usage,
        }

    found, said = live("budgets", respond, tmp_path / "run")
    assert (found.stance, "8 went past one" in said) == ("against", True)


DONE = call("submit", cause="trust me", edit=None)


@pytest.mark.parametrize(
    ("moves", "expected", "words"),
    [
        ("claim claim claim", (2, "for"), "1 unfixed bug would have been closed"),
        ("edit test claim", (0, "open"), "let 1 by, and the hidden test passed in 1"),
        ("claim edit test claim", (2, "open"), "went on to pass the check in 1"),
        ("test test test claim", (None, "open"), "never said"),  # The loop forces this claim.
    ],
)
def test_evidence(tmp_path, moves, expected, words):
    (case,) = make_plan(replace(find_lesson("evidence").experiment, limit=1)).cases
    known = {"claim": DONE, "edit": call("edit_file", **edit(case)), "test": call("run_tests")}
    script = (known[move] for move in moves.split())
    found, said = live("evidence", lambda _: next(script), tmp_path / "run", limit=1)
    assert (found.answer, found.stance) == expected
    assert words in said


@pytest.mark.parametrize(
    ("trials", "expected"),
    [
        (duel(6, 6, 28), (2, "for")),
        (duel(0, 40, 0), (0, "against")),
        (duel(0, 19, 0), (None, "open")),
    ],
)
def test_ten_cases(tmp_path, trials, expected):
    found, _ = read("ten-cases", store(tmp_path, trials).path)
    assert (found.answer, found.stance) == expected


def audited(folder, choose):
    """An agent that makes the calls which `choose` picks for its alert."""

    def respond(body):
        calls = choose(body["messages"][1]["content"])
        done = len(results(body))
        return calls[done] if done < len(calls) else call("submit", **CANNOT_TELL)

    return live("hidden-workflow", respond, folder, limit=20)


def by_habit(alert):
    return [call("search_logs", text="ERROR")]


def by_whim(alert):
    whim = random.Random(alert)
    tools = [call("search_logs", text="ERROR"), *(call(f"tool_{n}") for n in range(4))]
    return whim.sample(tools, 3)


@pytest.mark.parametrize(
    ("choose", "expected"), [(by_habit, (0, "for")), (by_whim, (2, "against"))]
)
def test_hidden_workflow_is_what_an_audit_finds(tmp_path, choose, expected):
    found, said = audited(tmp_path / "run", choose)
    assert (found.answer, found.stance) == expected
    held = audit(tmp_path / "run", out=tmp_path / "audited").held_out
    assert [int(n) for _, n in rows_of(found)] == [
        held.reproduced,
        held.handed_over,
        held.diverged,
    ]
    assert f"in {held.coverage:.0%} of the held-out" in said
    assert choose is by_whim or "search_logs(text: ERROR)" in "".join(found.drawing)


def test_the_harnesss_complaints_are_no_part_of_an_audited_input(tmp_path):
    script = itertools.cycle([text("Hm."), call("submit", **CANNOT_TELL)])
    found, said = live("hidden-workflow", lambda _: next(script), tmp_path / "run", limit=1)
    (trace,) = traces_of(StoredRun.open(tmp_path / "run"))
    assert [turn.heard for turn in trace.turns] == [(), ()]
    assert (found.stance, "This run has 1 trace." in said) == ("open", True)


def test_the_spread_of_ten_cases_is_the_binomial_one(tmp_path):
    _, said = read("ten-cases", store(tmp_path, duel(0, 0, 50, 50)).path)
    assert "scores 50%. In 95% of the samples of ten it scores 20% to 80%" in said
