"""What a report says, and that every format says it safely."""

import csv
import io
import json
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from agent_or_not.benchmarks.settings.criteria import Criteria
from agent_or_not.core.usage import Usage
from agent_or_not.importing.imported_run import import_run
from agent_or_not.report.build import build_report
from agent_or_not.report.formats import render
from tests.support.runs import arm, duel, passes, report_on

FORMATS = ("table", "md", "json", "csv", "adr")


def row(report, label):
    lines = (line.strip() for line in render(report, "table", details=True).splitlines())
    return next(line[len(label) :].split() for line in lines if line.startswith(f"{label}  "))


def words(report, format="table"):
    return " ".join(render(report, format, details=True).split())


def test_totals_count_every_trial_and_means_only_scored_ones(tmp_path):
    trials = arm(
        "agent",
        [1.0, 0.5, 0.0, None],
        failure=[None, "wrong_answer", "timeout", "provider_error"],
        usage=Usage(100, 10, 40),
        cost_usd=[0.1, 0.2, 0.3, 4.0],
        latency_s=[1.0, 2.0, 300.0, 0.01],
        first_token_s=0.25,
        model_calls=2,
        retries=[0, 1, 0, 4],
        setbacks=[2, 2, 1, 0],
        recoveries=[2, 1, 0, 0],
        judge_usage=Usage(7, 1),
        judge_cost_usd=0.5,
        overshoot=[{}, {}, {"timeout_s": 0.2}, {}],
        faults=[(), ("slow",), ("slow",), ()],
        flags=[("ungrounded",), (), (), ()],
        tags=[("long",), ("long",), (), ()],
    )
    report = report_on(tmp_path, trials)
    agent = report.arms["agent"]
    assert (agent.trials, agent.unscored, agent.accuracy) == (4, 1, 0.5)
    assert (agent.model_calls, agent.input_tokens, agent.cached_tokens) == (8, 400, 160)
    costs = agent.cost_usd, agent.cost_per_case_usd, agent.cost_per_success_usd
    assert costs == pytest.approx((4.6, 0.2, 0.6))
    assert (agent.latency_p50_s, agent.latency_p95_s) == pytest.approx((2, 270.2))
    assert (agent.with_fault.accuracy, agent.without_fault.accuracy) == (0.25, 1)
    assert agent.tags["long"].accuracy == 0.75
    for label, cells in {
        "Unscored": "1",
        "timeout": "1",
        "Setbacks": "5",
        "Recoveries": "3",
        "that ended in success": "2",
        "Transport retries": "5",
        "Judge's cost, apart": "$2.00",
        "Overshot timeout_s": "1",
        "Flagged ungrounded": "1",
        "First token, P50": "0.25 s",
    }.items():
        assert row(report, label) == cells.split()


def test_unknown_is_null_and_has_no_row(tmp_path):
    report = report_on(tmp_path, duel(3, 1, 6))
    agent = json.loads(render(report, "json"))["arms"]["agent"]
    unknown = ["model_calls", "input_tokens", "cost_usd", "latency_p95_s", "setbacks", "recoveries"]
    assert [agent[key] for key in unknown] == [None] * 6
    assert (agent["usage_complete"], agent["pass_k"]) == (False, {"1": 0.9})
    assert "Spending" not in words(report)
    assert report.warnings == ()


def test_a_lower_bound_is_marked_and_gives_no_ratio(tmp_path):
    whole = {"usage": Usage(100, 10), "cost_usd": 0.5}
    report = report_on(tmp_path, duel(1, 1, 8, 0, whole, whole | {"usage_complete": False}))
    assert row(report, "Input tokens") == ["1,000", ">=1,000"]
    assert row(report, "Cost") == ["$5.00", ">=$5.00"]
    pair = report.comparisons[0]
    assert pair.token_ratio is pair.cost_ratio is pair.break_even is report.frontier is None
    assert [warning.code for warning in report.warnings] == ["incomplete_usage"]


def test_warnings(tmp_path):
    trials = arm("agent", [1.0] * 3, latency_s=1.0, tags=("dev",))
    manifest = {"origin": "replay", "repeats": 2, "notes": ("Faults were injected.",)}
    report = report_on(tmp_path, trials, manifest)
    codes = ["unfinished", "no_p95_bound", "replayed", "dev_cases", "note"]
    assert [warning.code for warning in report.warnings] == codes
    assert "3 of 6 trials" in words(report)
    assert "Faults were injected." in words(report, "adr")


def test_monthly_bills_and_the_cost_of_an_error_that_pays_for_the_agent(tmp_path):
    trials = duel(25, 5, 60, 10, {"cost_usd": 0.01}, {"cost_usd": 0.11})
    report = report_on(tmp_path, trials, volume=1000, error_cost_usd=0.5)
    pipeline, agent = (arm.monthly for arm in report.arms.values())
    assert (pipeline.model_usd, agent.model_usd, agent.errors) == pytest.approx((10, 110, 150))
    assert pipeline.total_usd == pytest.approx(agent.total_usd)
    pair = report.comparisons[0]
    assert (pair.break_even.dearer, pair.break_even.error_cost_usd) == ("agent", pytest.approx(0.5))
    low, high = pair.difference_ci
    assert pair.break_even.error_cost_range_usd == pytest.approx((0.1 / high, 0.1 / low))
    assert "is not settled." in words(report)
    assert "it pays." in words(report_on(tmp_path, trials, error_cost_usd=5))


def test_a_dearer_pipeline_that_is_worse_never_pays(tmp_path):
    trials = duel(40, 0, 60, 0, {"cost_usd": 0.11}, {"cost_usd": 0.01})
    report = report_on(tmp_path, trials, volume=10)
    assert "$0.10 a case more than the agent and makes no fewer errors" in words(report)
    assert report.frontier == ("agent",)


def test_the_hybrid_is_set_against_a_random_mix_at_its_cost(tmp_path):
    escalated = [50 <= case < 80 for case in range(100)]
    trials = (
        arm("pipeline", passes(50, 100), cost_usd=1.0)
        + arm(
            "hybrid",
            passes(80, 100),
            cost_usd=[1.0 + 10 * e for e in escalated],
            escalated=escalated,
        )
        + arm("agent", passes(90, 100), cost_usd=11.0)
    )
    report = report_on(tmp_path, trials)
    hybrid = report.arms["hybrid"].escalation
    assert (hybrid.rate, hybrid.wrong_not_escalated) == (0.3, 20)
    mix = hybrid.random_mix
    assert (mix.agent_share, mix.accuracy, mix.difference) == pytest.approx((0.3, 0.62, 0.18))
    assert "hybrid beats picking the pipeline or the agent at random, at the same" in words(report)


@pytest.mark.parametrize(
    ("paths", "advice"),
    [
        ([("search", "read")] * 8 + [("read",), ()], "search -> read -> one model call."),
        ([()] * 10, "it used no tool in 10 of its 10 trials"),
        ([("search", "read")] * 7 + [("read", "search")] * 3, None),
        ([("search",)] * 2, None),
    ],
)
def test_a_pipeline_in_disguise(tmp_path, paths, advice):
    report = report_on(tmp_path, duel(0, 0, len(paths), 0, {"path": ()}, {"path": paths}))
    assert report.arms["pipeline"].paths is None
    assert ("in disguise" in words(report)) == bool(advice)
    assert (advice or "Distinct tool paths") in words(report)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    "trials", [[], arm("pipeline", [1.0]), duel(0, 0, 1), arm("agent", [None])]
)
def test_a_run_that_has_just_begun_can_be_shown(tmp_path, trials, format):
    manifest = {"arms": ("pipeline", "agent"), "cases": ("c0000", "c0001")}
    limits = {"min_accuracy": 0.5, "max_p95_s": 1, "max_cost_per_case_usd": 1, "volume": 5}
    report = report_on(tmp_path, trials, manifest, **limits)
    assert report.verdict.status != "decided"
    assert ("case,arm" if format == "csv" else "unfinished") in render(report, format)


def test_many_long_arms_fit_the_width(tmp_path):
    names = [f"{kind}@openai-chat:vendor/a-long-model-name-{n}" for kind in "ab" for n in range(4)]
    trials = [
        t for name in names for t in arm(name, [1.0, 0.0], fields={"f" * 99: 1}, latency_s=9e4)
    ]
    text = render(report_on(tmp_path, trials, {"unranked": ()}), "table", details=True)
    assert max(len(line) for line in text.splitlines() if "bench " not in line) <= 100
    figures = text.partition("Quality")[2]
    assert figures.count("50%") == 2 * 8  # In the figures, and in the grid of models.


HOSTILE = [
    "<img src=x>|[a](http://x.test) **b** `c` &amp; ~~d~~ _e_",
    "\x1b[2J\u202e\n# heading",
    "1. item",
    "- ![i](u) \\",
]


@pytest.mark.parametrize("text", HOSTILE)
def test_other_peoples_text_stays_text(tmp_path, text):
    own = {"fields": {text: 1.0}, "tags": (text,), "flags": (text,), "path": (text,)}
    trials = arm(text, [1.0] * 6, **own) + arm("agent", [0.0] * 6)
    report = report_on(tmp_path, trials, {"task": text, "notes": (text,), "command": "```\n# x"})
    for format in FORMATS:
        assert not {"\x1b", "\u202e"} & set(render(report, format))
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tame = arm("a", [1.0] * 6, fields={"f": 1.0}) + arm("agent", [0.0] * 6)
    plain = report_on(tmp_path, tame, {"notes": ("A note.",), "command": "x"})

    def markup(report, format):
        blocks = parser.parse(render(report, format))
        kinds = {token.type for block in blocks for token in (block, *(block.children or ()))}
        counted = ("heading_open", "bullet_list_open", "th_open", "fence")
        return kinds, [sum(block.type == kind for block in blocks) for kind in counted]

    for format in ("md", "adr"):
        assert markup(report, format) == markup(plain, format)
        assert "<strong>b" not in parser.render(render(report, format))


def test_the_decision_record_has_its_parts(tmp_path):
    report = report_on(tmp_path, duel(30, 0, 70), {"command": "bench run demo"}, min_accuracy=0.9)
    text = render(report, "adr")
    assert [line[3:] for line in text.splitlines() if line.startswith("## ")] == [
        "Decision",
        "Context",
        "Evidence",
        "Consequences",
        "How to use it",
        "How to reproduce it",
    ]
    for part in ("Status: accepted", "Use the agent", "bench run demo", "--min-accuracy 0.9"):
        assert part in text


def test_the_csv_holds_no_formula_and_comes_back_the_same(tmp_path):
    ids = ["=1+1", "+1", "-1", "@x", "'=y", "'z", "\t=2", '="007"', 'a,"b"\nc', "007", "合同", "NA"]
    usage = {"usage": Usage(1234, 5), "cost_usd": 1.234e-05, "latency_s": 1.234, "model_calls": 3}
    trials = arm("pipeline", [1 / 3] * 11 + [None], **usage)
    trials += arm("=agent", [0.125] * 12, usage_complete=False, failure="loop", **usage)
    trials = [replace(trial, case=ids[int(trial.case[1:])]) for trial in trials]
    report = report_on(tmp_path, trials, {"sequential": True, "unranked": ()})
    text = render(report, "csv")
    cells = [cell for line in csv.reader(io.StringIO(text)) for cell in line]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    again = build_report(
        import_run(
            tmp_path / "t.csv", tmp_path / "again", order=list(report.arms), criteria=Criteria()
        )
    )
    assert {trial.case for trial in again.trials} == set(ids)
    assert (again.arms, again.comparisons) == (report.arms, report.comparisons)
    assert again.verdict == report.verdict
