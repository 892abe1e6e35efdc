"""The server process, with each engine, on the real 135M model."""

import asyncio
import datetime
import json
import os
import subprocess
import sys
import time
from contextlib import closing, suppress
from importlib.util import find_spec
from typing import Annotated, Literal

import httpx
import psutil
import pytest
from llguidance import LLMatcher, LLTokenizer
from pydantic import BaseModel, ConfigDict, Field

from agent_or_not.core.errors import InputError, SetupError
from agent_or_not.core.messages import SUBMIT, Message, Request, ToolSpec
from agent_or_not.core.schemas import json_schema
from agent_or_not.models.local.cache import prepare
from agent_or_not.models.local.progress import Reporter
from agent_or_not.models.local.request_fields import (
    SLOTS,
    SlotPicker,
    compact_grammar,
    reply_grammar,
)
from agent_or_not.models.local.server import serve, thread_count
from agent_or_not.models.local.source import parse_source
from agent_or_not.models.prompted_tools import describe_tools

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def weights():
    try:
        with closing(Reporter()) as reporter:
            return prepare(parse_source(MODEL), reporter)
    except SetupError as error:
        pytest.skip(f"{MODEL} cannot be fetched: {error}")


@pytest.fixture(scope="module", params=["OpenVINO", "llama.cpp"])
def name(request, weights):
    """The same weights for each engine: a GGUF file that is named as such goes to llama.cpp."""
    if request.param == "OpenVINO" and not find_spec("openvino"):
        pytest.skip("OpenVINO is not installed on this platform.")
    return MODEL if request.param == "OpenVINO" else str(weights)


@pytest.fixture(scope="module")
def server(name):
    with pytest.MonkeyPatch.context() as patch, closing(asyncio.new_event_loop()) as loop:
        patch.setenv("OPENAI_API_KEY", "not-for-the-child")
        patch.setenv("AGENT_OR_NOT_THREADS", "1")
        serving = serve(name)
        yield loop.run_until_complete(serving.__aenter__())
        child = server_process(os.getpid())
        loop.run_until_complete(serving.__aexit__(None, None, None))
        assert not child.is_running()


def server_process(parent_id):
    return next(p for p in psutil.Process(parent_id).children() if "child.py" in str(p.cmdline()))


def request(server, text, system="Be brief.", **fields):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": text}]
    return {
        "url": f"{server.base_url}/chat/completions",
        "json": {"messages": messages, **fields},
        "headers": {"Authorization": f"Bearer {server.key}"},
    }


def ask(*args, **fields):
    return httpx.post(**request(*args, **fields), timeout=120, trust_env=False).json()


def content(reply):
    return reply["choices"][0]["message"]["content"]


def cpu_seconds_in(process, wall_s):
    before = sum(process.cpu_times()[:2])
    time.sleep(wall_s)
    return sum(process.cpu_times()[:2]) - before


def test_answers_greedily_and_names_no_path(server, name, weights):
    assert server.context_window == 8192
    assert server.weights == ("SmolLM2-135M-Instruct Q8_0" if name == MODEL else "model.gguf")
    assert server.hardware.endswith("OpenVINO" if name == MODEL else "llama.cpp")
    reply = ask(server, "What is the capital of France?", max_tokens=10)
    assert "Paris" in content(reply)
    assert weights.parent.name not in json.dumps(reply)
    assert len({content(ask(server, "Invent a poem.", max_tokens=6, seed=n)) for n in (1, 2)}) == 1


def test_counts_tokens_alike_whether_streamed_or_not(server):
    text, grammar = "Zürich  上海 1,024\n\n🙂 it's", compact_grammar({"const": "龘 🙂"})
    whole = ask(server, text, grammar=grammar)
    options = {"stream": True, "stream_options": {"include_usage": True}}
    lines = httpx.post(**request(server, text, grammar=grammar, **options), trust_env=False).text
    events = [json.loads(line[6:]) for line in lines.split("\n") if line.startswith("data: {")]
    pieces = [each["delta"].get("content") or "" for event in events for each in event["choices"]]
    assert "".join(pieces) == content(whole) == '"龘 🙂"'
    for usage in (whole["usage"], events[-1]["usage"]):
        assert (usage["prompt_tokens"], usage["completion_tokens"]) == (37, 7)
    cut = ask(server, text, grammar=grammar, max_tokens=2)
    assert (cut["choices"][0]["finish_reason"], cut["usage"]["completion_tokens"]) == ("length", 2)


def test_a_prompt_beyond_the_window_is_refused(server):
    assert "exceeds the available context" in ask(server, "1" * 8192)["error"]["message"]


def test_needs_its_key_and_holds_no_other(server):
    unsigned = request(server, "Hello", max_tokens=1) | {"headers": {}}
    assert httpx.post(**unsigned, trust_env=False).status_code == 401
    child = server_process(os.getpid())
    assert "OPENAI_API_KEY" not in child.environ()
    assert server.key not in str((child.cmdline(), child.environ()))
    assert {connection.laddr.ip for connection in child.net_connections()} == {"127.0.0.1"}


class Search(BaseModel):
    model_config = ConfigDict(extra="forbid")
    tool: Literal["search"]
    query: str = Field(max_length=4)


class Stop(BaseModel):
    model_config = ConfigDict(extra="forbid")
    tool: Literal["stop"]


class Reply(BaseModel):
    model_config = ConfigDict(extra="forbid")
    zone: Literal["上海", "Zürich"]
    name: str = Field(max_length=3)
    day: datetime.date
    code: str = Field(pattern=r"^[A-Z]{2}-\d$")
    action: Annotated[Search | Stop, Field(discriminator="tool")]
    count: Annotated[int, Field(ge=3, le=7)] | None
    tags: set[Literal["x"]] = Field(max_length=1)


def test_grammar_gives_valid_json_in_order_on_one_line(server):
    grammar = compact_grammar(Reply.model_json_schema())
    text = content(ask(server, "Describe a trip as JSON.", grammar=grammar, max_tokens=120))
    Reply.model_validate_json(text)
    assert list(json.loads(text)) == list(Reply.model_fields)
    assert text == json.dumps(json.loads(text), ensure_ascii=False)


class Party(BaseModel):
    name: str | None = None


class Lease(BaseModel):
    rent: int | None = None
    tenant: Party
    rooms: list[int] = Field([], max_length=1)
    floor: int = 0


@pytest.mark.parametrize("as_tool", [False, True])
def test_an_answer_states_each_field_that_can_be_empty(server, as_tool):
    schema = json_schema(Lease)
    if as_tool:
        tools = ToolSpec("find", "", json_schema(Party)), ToolSpec(SUBMIT, "", schema)
        schema = describe_tools(Request((Message("user", "Hi"),), tools, "required")).schema
    grammar = reply_grammar(schema, tools_in_prompt=as_tool)
    tokenizer = LLTokenizer("byte")

    def allows(arguments, tool=SUBMIT):
        reply = {"thought": "", "tool": tool, "arguments": arguments} if as_tool else arguments
        return LLMatcher(tokenizer, grammar).consume_tokens([*json.dumps(reply).encode()])

    whole = {"rent": None, "tenant": {"name": None}, "rooms": []}
    assert allows(whole)
    assert not allows(whole | {"tenant": {}})
    for field in ("rent", "rooms"):
        assert not allows({name: value for name, value in whole.items() if name != field})
    assert allows({}, "find") == as_tool  # Another tool's arguments stay optional.
    said = content(ask(server, "Reply with {}", grammar=grammar, max_tokens=4))
    assert said.startswith('{"thought' if as_tool else '{"rent')


@pytest.mark.parametrize("pattern", [r"^(?!a)b+$", r"\bx\b", r"(a)\1"])
def test_a_pattern_beyond_the_grammar_does_not_switch_it_off(server, pattern):
    field = {"anyOf": [{"type": "string", "pattern": pattern}]}
    schema = {"type": "object", "properties": {"pattern": field}, "required": ["pattern"]}
    reply = ask(server, "Say hello.", grammar=compact_grammar(schema), max_tokens=4)
    assert content(reply).startswith('{"pattern":')


def test_interleaved_prefixes_stay_cached_and_case_text_does_not(server):
    picker = SlotPicker()
    systems = [f"You read contracts with care. Arm {n} has rules of its own." for n in range(SLOTS)]

    def usage(system, text):
        return ask(server, text, system, max_tokens=1, id_slot=picker.slot_for(system))["usage"]

    for system in systems:
        usage(system, "First")
    for system in systems:
        used = usage(system, "Second")
        # Only the one word and the six tokens that open the reply are read again.
        assert used["prompt_tokens"] - used["prompt_tokens_details"]["cached_tokens"] == 7


def test_one_prompt_too_many_takes_the_least_recently_used_slot():
    assert list(map(SlotPicker().slot_for, "abacab")) == [0, 1, 0, 1, 0, 1]


@pytest.mark.parametrize("stream", [False, True])
def test_disconnecting_stops_generation(server, stream):
    child = server_process(os.getpid())
    grammar = compact_grammar({"type": "array", "items": {"type": "integer"}, "minItems": 4000})
    endless = request(server, "Count.", max_tokens=8000, grammar=grammar, stream=stream)

    async def ask_and_leave():
        async with httpx.AsyncClient(trust_env=False, timeout=None) as client:
            asking = asyncio.create_task(client.post(**endless))
            while await asyncio.to_thread(cpu_seconds_in, child, 0.4) < 0.03:
                assert not asking.done()
            assert not asking.done()
            asking.cancel()
            with suppress(asyncio.CancelledError):
                await asking

    asyncio.run(ask_and_leave())
    assert any(cpu_seconds_in(child, 0.4) < 0.01 for _ in range(25))
    assert "Paris" in content(ask(server, "What is the capital of France?", max_tokens=10))


def test_server_dies_with_a_killed_parent_and_prints_nothing(name):
    code = (
        "import asyncio, sys\n"
        "from agent_or_not.models.local.server import serve\n"
        "async def main():\n"
        "    async with serve(sys.argv[1]):\n"
        "        print('up', flush=True)\n"
        "        await asyncio.sleep(120)\n"
        "asyncio.run(main())"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, name], text=True, **pipes) as parent:
        assert parent.stdout.readline() == "up\n"
        child = server_process(parent.pid)
        shares_ctrl_c = os.name == "posix" and os.getpgid(child.pid) == os.getpgid(parent.pid)
        parent.kill()
        assert parent.communicate(timeout=30) == ("", "")
    assert not shares_ctrl_c
    deadline = time.monotonic() + 30
    with suppress(psutil.NoSuchProcess):
        while child.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.02)


@pytest.mark.parametrize("value", ["0", "-1", "two", "1.5", "9999"])
def test_bad_thread_count(monkeypatch, value):
    monkeypatch.setenv("AGENT_OR_NOT_THREADS", value)
    with pytest.raises(InputError, match="AGENT_OR_NOT_THREADS"):
        thread_count()
