import json
import random

import pytest

from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.benchmarks.trial.caching import shared_openings
from agent_or_not.benchmarks.verdict.evidence import gather
from tests.support.cli import bench, bench_json
from tests.support.prompt_cache import CachingServer
from tests.support.server import ChatServer, answer, call

PRICES = "[providers.openai-chat]\nprices = {input = 10, output = 10, cache_read = 1}\n"
TASK = """
from pydantic import BaseModel
from agent_or_not import Task

class Total(BaseModel):
    total: int

def rate() -> int:
    "Get the rate."
    return 1

task = Task(instructions=%r, schema=Total, cases="cases.jsonl", tools=[rate], gather=%s)
"""
CASES = 12


def prose(seed, words):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("abcdefgh", k=3)) for _ in range(words))


def write_task(folder, opening="", instructions="Add up.", gather="[]", own_words=1500):
    (folder / "bench.toml").write_text(PRICES)
    (folder / "task.py").write_text(TASK % (instructions, gather))
    for name, seeds in (("cases", range(CASES)), ("new", range(100, 100 + CASES))):
        rows = ({"id": f"c{n}", "input": opening + prose(n, own_words), "total": 1} for n in seeds)
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))


def two_turns(body, _):
    first_turn = body.get("tools") and len(body["messages"]) == 2
    return call("rate") if first_turn else answer(body, {"total": 1})


def run(folder, server, *words):
    return bench_json("run", "task.py", *server.flags, *words, cwd=folder)


def costs(report):
    return {name: arm["cost_usd"] for name, arm in report["arms"].items()}


@pytest.mark.parametrize("opening_words", [0, 300, 3000])
def test_the_same_command_costs_the_same_twice_and_in_each_repeat(tmp_path, opening_words):
    write_task(tmp_path, prose("opening", opening_words))
    with CachingServer(two_turns) as server:
        first, second = run(tmp_path, server), run(tmp_path, server)
        thrice = run(tmp_path, server, "--repeats", 3)
    assert costs(second) == pytest.approx(costs(first))
    assert costs(thrice) == pytest.approx({name: 3 * usd for name, usd in costs(first).items()})
    assert second["paid"]["cost_usd"] < 0.7 * first["paid"]["cost_usd"]


@pytest.mark.parametrize(
    "shared",
    [
        {"opening": prose("opening", 6000)},
        {"instructions": prose("instructions", 6000)},
        {"gather": f"lambda context: {prose('handbook', 6000)!r} + context.input"},
        {},
    ],
    ids=["opening", "instructions", "gathered", "nothing"],
)
def test_a_run_costs_what_new_inputs_cost_in_service(tmp_path, shared):
    write_task(tmp_path, **shared)
    with CachingServer(two_turns) as server:
        report = run(tmp_path, server, "--out", "run")
        measured = {json.dumps(body["messages"][:2]) for body in server.requests}
        for arm, cost_usd in costs(report).items():
            words = ["--arm", arm, "--base-url", server.url]
            lines = bench("solve", "run", "new.jsonl", *words, cwd=tmp_path).stdout.splitlines()
            in_service = sum(json.loads(line)["cost_usd"] for line in lines)
            # What a gather step puts first is known to be shared only from the second case on.
            assert cost_usd == pytest.approx(in_service, rel=0.25 if "gather" in shared else 0.05)
        server.requests.clear()
        bench("solve", "run", "cases.jsonl", *words, cwd=tmp_path)
    assert {json.dumps(body["messages"][:2]) for body in server.requests} <= measured


def test_a_cache_with_marks_and_a_price_for_writes_costs_the_same_twice(tmp_path):
    write_task(tmp_path, prose("opening", 1500), prose("instructions", 3000))
    (tmp_path / "bench.toml").write_text(
        "[providers.anthropic]\n"
        "prices = {input = 10, output = 10, cache_read = 1, cache_write = 13}"
    )
    stored = set()

    def respond(body):
        blocks = [*body["system"], *(b for message in body["messages"] for b in message["content"])]
        marks = [place + 1 for place, block in enumerate(blocks) if block.pop("cache_control", 0)]
        prefixes = [json.dumps(blocks[:end]) for end in marks]
        read = max((len(each) // 4 for each in prefixes if each in stored), default=0)
        stored.update(prefixes)
        usage = {
            "input_tokens": len(json.dumps(blocks)) // 4 - len(prefixes[-1]) // 4,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": len(prefixes[-1]) // 4 - read,
            "output_tokens": 10,
        }
        submit = {"type": "tool_use", "id": "a", "name": "submit", "input": {"total": 1}}
        content = submit if body.get("tools") else {"type": "text", "text": '{"total": 1}'}
        return 200, {"type": "message", "content": [content], "usage": usage}

    with ChatServer(respond) as server:
        words = ["--model", "anthropic:test", "--base-url", server.url, "--concurrency", 1]
        options = {"cwd": tmp_path, "env": {"ANTHROPIC_API_KEY": "not-a-key"}}
        first, second = (bench_json("run", "task.py", *words, **options) for _ in range(2))
    assert costs(second) == pytest.approx(costs(first))
    # Only the instructions are marked in a single call, so the inputs' opening is paid in full.
    assert first["arms"]["pipeline"]["cached_tokens"] == pytest.approx(CASES * 3000, rel=0.05)


def test_a_provider_that_never_caches_is_charged_in_full(tmp_path):
    write_task(tmp_path, prose("opening", 3000))

    def forgetting(body, kept):
        server.blocks.clear()
        return two_turns(body, kept)

    with CachingServer(forgetting) as server:
        report = run(tmp_path, server, "--concurrency", 1)
    tokens = sum(usage["prompt_tokens"] + 10 for usage in server.usages)
    assert sum(costs(report).values()) == pytest.approx(tokens * 10 / 1e6)


def test_latency_from_a_warm_cache_cannot_meet_a_limit(tmp_path):
    write_task(tmp_path)
    words = ["--mode", "pipeline", "--repeats", 2, "--concurrency", 1]
    with CachingServer(two_turns) as server:
        first, second = (
            run(tmp_path, server, *words, "--out", "a"),
            run(tmp_path, server, *words, "--out", "b"),
        )
    assert ["warm_cache" in str(report["warnings"]) for report in (first, second)] == [False, True]
    timings = [
        gather(StoredRun.open(tmp_path / name).trials(), ["pipeline"])[1][0].latency_s
        for name in "ab"
    ]
    assert [(len(each.by_trial), each.complete) for each in timings] == [
        (CASES, True),
        (2 * CASES, False),
    ]


def test_a_stated_cost_with_a_discount_that_only_a_benchmark_gets_is_a_lower_bound(tmp_path):
    write_task(tmp_path)
    (tmp_path / "bench.toml").unlink()
    with CachingServer(two_turns) as server:
        server.states_cost = True
        cold, warm = (run(tmp_path, server, "--out", name) for name in ("cold", "warm"))
    (tmp_path / "bench.toml").write_text(PRICES)
    repriced = bench_json("report", "warm", "--reprice", cwd=tmp_path)
    for report, is_complete in ((cold, True), (warm, False), (repriced, True)):
        assert {arm["cost_complete"] for arm in report["arms"].values()} == {is_complete}
    assert costs(warm)["pipeline"] < 0.5 * costs(cold)["pipeline"]
    assert "warm_cache" in str(warm["warnings"])
    assert costs(repriced) == pytest.approx(costs(cold), rel=0.05)


def test_the_first_question_on_a_document_pays_for_it():
    inputs = ["Q: lease, rent?", "Q: loan, rate?", "Q: lease, term?", "Q: loan, rate?"]
    assert shared_openings(inputs) == [4, 4, len("Q: lease, "), 4]
