"""An agent that is already running behind a URL, as a real server on loopback."""

import asyncio
import json
import socket
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import aiohttp
import pytest
from aiohttp import web

from agent_or_not import compare_async, solve_async
from agent_or_not.benchmarks.arms.external.address import Address
from agent_or_not.benchmarks.running.runs import resume_run, start_run
from agent_or_not.benchmarks.settings.criteria import Criteria
from agent_or_not.core.errors import InputError, RunPaused, SetupError
from agent_or_not.report.build import build_report
from tests.benchmarks.arms.external.test_running import TASK_FILE, plan_for, task_of

EXTERNAL = "agent_or_not.benchmarks.arms.external"


async def right(_):
    return web.json_response({"price": 4217})


@asynccontextmanager
async def agent(solve=right, port=0, options=right):
    app = web.Application()
    app.router.add_post("/solve", solve)
    app.router.add_options("/solve", options)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", port).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/solve", runner
    finally:
        await runner.cleanup()


async def run(server, url, *inputs, task=None, **given):
    own = {"mode": "mine", "own_arms": (f"mine={url}",)}
    return await start_run(plan_for(server, task or task_of(*inputs), **own, **given))


async def test_each_kind_of_reply_has_its_kind_of_failure(server):
    async def solve(request):
        what = (await request.json())["input"].split()[-1]
        if what == "hangs":
            await asyncio.sleep(600)
        if what == "drops":
            request.transport.abort()
        if what.isdigit():
            return web.json_response({"price": 4217}, status=int(what))
        return web.Response(text={"html": "<p>Hi</p>", "huge": "x" * (9 << 20)}.get(what, ""))

    expected = {
        "200": None,
        "html": "invalid_output",
        "empty": "invalid_output",
        "hangs": "timeout",
        "504": "timeout",
        **dict.fromkeys(("drops", "huge", "422", "500"), "crash"),
        "429": "rate_limited",
        "503": "provider_error",
    }
    async with agent(solve) as (url, _):
        stored = await run(server, url, *expected, timeout_s=1.5, concurrency=len(expected))
    assert {t.case.removeprefix("id-"): t.failure for t in stored.trials()} == expected
    assert {t.case for t in stored.trials() if t.score is None} == {"id-429", "id-503"}
    mine = build_report(stored).arms["mine"]
    assert (mine.model_calls, mine.input_tokens, mine.cost_usd) == (None, None, None)


@pytest.mark.parametrize("is_local", [True, False])
async def test_only_an_agent_on_this_machine_gets_the_model_and_tools(
    server, monkeypatch, is_local
):
    monkeypatch.setattr(f"{EXTERNAL}.host.is_loopback", lambda _: is_local)
    seen = []

    def price() -> int:
        """Look the price up."""
        return 4217

    async def solve(request):
        seen.append(problem := await request.json())
        if not problem["base_url"]:
            return await right(request)
        async with aiohttp.ClientSession(headers={"x-api-key": problem["api_key"]}) as client:
            chat = {"messages": [{"role": "user", "content": "hi"}]}
            await client.post(problem["base_url"] + "/chat/completions", json=chat)
            result = await (await client.post(problem["tools"][0]["url"], json={})).json()
        return web.json_response({"price": int(result["text"])})

    async with agent(solve) as (url, _):
        stored = await run(server, url, task=replace(task_of(), tools=[price], gather=[]))
    mine = build_report(stored).arms["mine"]
    assert (mine.accuracy, mine.usage_complete) == (1, False)
    assert (mine.model_calls, mine.tool_calls) == ((1, 1) if is_local else (None, None))
    assert bool(seen[0]["api_key"]) == bool(seen[0]["tools"]) == is_local


async def test_a_server_that_is_still_starting_is_waited_for_off_the_clock(server):
    up = asyncio.ensure_future(asyncio.sleep(1.2))

    async def once_up(request):
        await up
        return await right(request)

    async with agent(once_up, options=once_up) as (url, _):
        assert (await run(server, url, timeout_s=0.5)).trials()[0].score == 1


async def test_a_server_that_is_down_or_misaddressed_scores_nothing(server, monkeypatch):
    monkeypatch.setattr(f"{EXTERNAL}.service.LISTEN_TIMEOUT_S", 0.1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(SetupError, match="cannot be reached"):
            await run(server, f"http://127.0.0.1:{closed.getsockname()[1]}/solve")
    assert not Path("results").exists()
    async with agent() as (url, _):
        with pytest.raises(SetupError, match="404"):
            await run(server, url + "r")


async def test_trials_that_met_a_server_that_was_down_are_run_on_resuming(server):
    async def last_answer(request):
        await next(iter(runner.sites)).stop()
        return await right(request)

    Path("task.py").write_text(TASK_FILE)
    async with agent(last_answer) as (url, runner):
        port = runner.addresses[0][1]
        given = {"model": "openai-chat:test", "base_url": server.url, "concurrency": 1}
        report = await compare_async("task.py", mode="mine", arms={"mine": url}, out="r", **given)
    assert (report.arms["mine"].accuracy, report.arms["mine"].unscored) == (1, 1)
    async with agent(port=port):
        assert [trial.score for trial in (await resume_run(Path("r"))).trials()] == [1, 1]


async def test_an_outage_of_the_agents_server_is_not_blamed_on_the_provider(server):
    async def unavailable(request):
        return web.Response(status=503)

    async with agent(unavailable) as (url, _):
        with pytest.raises(RunPaused, match="server of mine") as paused:
            await run(server, url)
    assert not hasattr(paused.value, "__notes__")  # No setting in bench.toml would help.


async def test_keys_in_the_address_are_sent_and_never_stored(server, monkeypatch, tmp_path):
    sent = set()

    async def solve(request):
        login = aiohttp.BasicAuth.decode(request.headers["authorization"])
        sent.add((login.password, request.query["code"], request.query["v"]))
        if (await request.json())["input"].endswith("b"):
            return web.Response(status=500, text=f"{request.url} {login.password}")
        return await right(request)

    Path("task.py").write_text(TASK_FILE)
    async with agent(solve) as (url, _):
        arms = {"mine": url.replace("//", "//joanna:p%40ssw@") + "?v=2&code=sesame"}
        given = {"model": "openai-chat:test", "base_url": server.url}
        report = await compare_async("task.py", mode="mine", arms=arms, out="r", **given)
        monkeypatch.delenv("AGENT_OR_NOT_TRUST", raising=False)
        with pytest.raises(InputError, match="ARM_MINE_CODE"):
            await resume_run(Path("r"), repeats=2)
        for name, value in {"USER": "joanna", "PASSWORD": "p@ssw", "CODE": "sesame"}.items():
            monkeypatch.setenv(f"ARM_MINE_{name}", value)
        assert len((await resume_run(Path("r"), repeats=2)).trials()) == 4
        assert (await solve_async("r", "a")).answer.price == 4217
        monkeypatch.setenv("AGENT_OR_NOT_DATA", str(tmp_path / "someone-else"))
        with pytest.raises(InputError, match="send your inputs"):
            await solve_async("r", "a")
    assert sent == {("p@ssw", "sesame", "2")}
    stored = repr(report) + json.dumps([file.read_text() for file in Path("r").glob("*.*")])
    assert [key for key in ("joanna", "p@ssw", "p%40ssw", "sesame") if key in stored] == []


@pytest.mark.parametrize(
    ("rest", "stored"),
    [
        ("/invoice-extraction-v2/solve?api-version=2026-01-01", None),
        ("/solve?key=${MY_KEY}", None),
        ("/solve?API_KEY=a&API_KEY=b", "/solve?API_KEY=${ARM_A_API_KEY}&API_KEY=${ARM_A_API_KEY_}"),
        ("/hook/3f2a9c1e-0b7d-4e21-9a55-c0ffee123456", "/hook/${ARM_A_PATH}"),
        ("/solve?k=Zx81Qp0aLm44Tt", "/solve?k=${ARM_A_K}"),
    ],
)
def test_what_is_stored_of_an_address_reads_back_as_itself(rest, stored):
    template = Address.parse("a", f"https://agent.test{rest}").template
    assert template == f"https://agent.test{stored or rest}"
    assert Address.parse("a", template).template == template


@pytest.mark.parametrize("url", ["http://", "http://${HOST}/x", "http://me:hunter/2@agent.test"])
def test_an_address_with_no_plain_host_is_refused_and_not_quoted(server, url):
    with pytest.raises(InputError, match="no valid host") as refusal:
        plan_for(server, task_of(), own_arms=(f"mine={url}",))
    assert "hunter" not in str(refusal.value)


@pytest.mark.parametrize(("concurrency", "status"), [(8, "unsettled"), (None, "violated")])
async def test_only_an_agent_that_was_timed_alone_is_too_slow(server, concurrency, status):
    limit = Criteria(max_p95_s=1e-6)
    async with agent() as (url, _):
        stored = await run(server, url, *"abcdefgh", concurrency=concurrency, criteria=limit)
    report = build_report(stored)
    mine, is_bound = report.arms["mine"], concurrency is not None
    assert (mine.constraints[0].status, mine.latency_is_upper_bound) == (status, is_bound)
    assert ("queued" in {warning.code for warning in report.warnings}) == is_bound


async def test_by_default_no_trial_waits_in_the_agents_server(server):
    waiting, most = [], []

    async def solve(request):
        waiting.append(request)
        most.append(len(waiting))
        await asyncio.sleep(0.05)
        return await right(waiting.pop())

    async with agent(solve) as (url, _):
        await run(server, url, *"abcd")
    assert most == [1] * 4
