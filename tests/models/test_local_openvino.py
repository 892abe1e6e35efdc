"""The OpenVINO engine, on tiny generated checkpoints."""

import json
import random
from collections import Counter, defaultdict
from contextlib import closing
from importlib.util import find_spec

import gguf
import httpx
import numpy as np
import pytest

if not find_spec("openvino"):  # To import it here would send its usage event.
    pytest.skip("OpenVINO is not installed on this platform.", allow_module_level=True)

from llguidance import LLMatcher

from agent_or_not.models.local.checkpoint import read_checkpoint
from agent_or_not.models.local.convert import convert
from agent_or_not.models.local.gguf_file import read_gguf
from agent_or_not.models.local.progress import Reporter
from agent_or_not.models.local.request_fields import compact_grammar
from agent_or_not.models.local.server import serve
from agent_or_not.models.local.x86.decoding import Completion, Decoder
from agent_or_not.models.local.x86.drafting import Drafter, remember
from agent_or_not.models.local.x86.network import Network, Span
from agent_or_not.models.local.x86.vocabulary import Vocabulary
from tests.support import checkpoints


def converted(folder, quantisation="Q8_0", smollm3=True):
    model = checkpoints.write_checkpoint(folder / "tiny")
    if smollm3:
        checkpoints.as_smollm3(model)
    with closing(Reporter()) as reporter:
        convert(read_checkpoint(model), quantisation, folder / "tiny.gguf", reporter)
    return read_gguf(folder / "tiny.gguf")


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return converted(tmp_path_factory.mktemp("engine"))


@pytest.fixture(scope="module")
def network(file):
    return Network(file, 1, 12)


@pytest.fixture(scope="module")
def tokenizer(file):
    return Vocabulary(file).tokenizer


def completed(decoder, system, prompt, max_tokens=1, grammar=None):
    job = Completion(system, list(prompt), max_tokens, grammar)
    passes = 0
    while not job.finish:
        decoder.step([job])
        passes += 1
    return job, passes


@pytest.mark.parametrize(
    ("quantisation", "rotated"), [("Q4_0", [1]), ("Q8_0", [1, 1, 1, 0])], ids=["Llama", "SmolLM3"]
)
def test_computes_what_the_checkpoint_defines(tmp_path, monkeypatch, quantisation, rotated):
    kind = gguf.GGMLQuantizationType[quantisation]
    for name, values in list(checkpoints.WEIGHTS.items()):
        if name.endswith("_proj") and values.shape[1] % 32 == 0:
            rounded = gguf.dequantize(gguf.quantize(values, kind), kind)
            monkeypatch.setitem(checkpoints.WEIGHTS, name, rounded)
    network = Network(converted(tmp_path, quantisation, len(rotated) > 1), 1, 4)
    prompt, pages = list(b"The quick brown fox jumps over the lazy dog"), [3, 1]
    network.read([Span(prompt[:28], 0, pages)])
    logits = network.read([Span(prompt[28:], 28, pages, together=False)])[0][0]
    got = logits - np.log(np.exp(logits).sum())
    assert np.abs(got - checkpoints.reference_log_probabilities(prompt, rotated)).mean() < 0.04
    assert np.abs(got - checkpoints.reference_log_probabilities(prompt, [1] * 4)).mean() > 0.05


@pytest.mark.parametrize("schema", [None, {"type": "array", "items": {"enum": ["abc", "xyz", 1]}}])
def test_drafts_save_passes_and_change_no_reply(network, tokenizer, monkeypatch, schema):
    def written_with(draft):
        monkeypatch.setattr(Drafter, "draft", draft)
        grammar = schema and LLMatcher(tokenizer, compact_grammar(schema | {"minItems": 99}))
        job, passes = completed(Decoder(network, tokenizer), "", b"Hello", 80, grammar)
        return job.reply, passes

    def right_for_a_while(_, tokens, grammar, room):
        return [*plain[len(tokens) - 5 :][: draws.randrange(9)], 7, 7][:room]

    draws, real = random.Random(0), Drafter.draft
    plain, passes = written_with(lambda *_: [])
    drafted, fewer = written_with(right_for_a_while)
    assert len(plain) == 80
    assert plain == drafted == written_with(real)[0]
    assert fewer < 0.8 * passes


def test_drafts_come_from_the_prompt_and_from_wording_that_recurs():
    wording, answer = defaultdict(Counter), list(range(20))
    assert Drafter(wording).draft([*answer, *answer[:12]], None, 4) == answer[12:16]
    for replies_before, expected in enumerate([[], [], answer[12:16]]):
        assert Drafter(wording).draft(answer[:12], None, 4) == expected, replies_before
        remember(wording, answer, 0)


def letters(count, seed):
    return random.Random(seed).choices(range(97, 123), k=count)


def test_replies_are_the_same_from_a_cache_that_is_branched_and_overflows(network, tokenizer):
    prompts = [[*letters(70, 0), 65 + case, *letters(100, case)] for case in (1, 2, 3, 1)]
    prompts.append([*prompts[-1], 90])
    alone = [completed(Decoder(network, tokenizer), "", each, 4)[0].reply for each in prompts]
    decoder = Decoder(network, tokenizer)
    jobs = [completed(decoder, "", each, 4)[0] for each in prompts]
    assert [job.cached_tokens for job in jobs] == [0, 70, 70, 70, 171]
    assert [job.reply for job in jobs] == alone
    assert completed(decoder, "another arm's", prompts[-1])[0].cached_tokens == 0


def test_requests_that_share_passes_get_their_own_replies_though_one_is_dropped(network, tokenizer):
    prompts = [letters(size, size) for size in (5, 140, 33)]
    alone = [completed(Decoder(network, tokenizer), "", each, 20)[0].reply for each in prompts]
    decoder, jobs = Decoder(network, tokenizer), [Completion("", p, 20, None) for p in prompts]
    for _ in range(3):
        decoder.step(jobs)
    for _ in range(18):
        decoder.step(jobs[:2])
    assert [job.reply for job in jobs[:2]] == alone[:2]
    assert len(jobs[2].reply) < 20
    again = completed(decoder, "", prompts[2], 20)[0]
    assert (again.cached_tokens, again.reply) == (32, alone[2])


def test_a_model_neither_thinks_aloud_nor_is_told_the_date(file, tokenizer):
    prompt = Vocabulary(file).prompt([{"role": "user", "content": "Hello"}])
    assert tokenizer.decode_str(prompt) == "Hello<think></think>"


WATCH = """
import json, sys

def note(event, details):
    if event.startswith(("socket.", "subprocess.", "os.fork", "urllib.", "exec")):
        with open({log!r}, "a") as log:
            print(json.dumps([event, repr(details)]), file=log)
    if event in ("socket.connect", "socket.getaddrinfo", "os.fork", "subprocess.Popen"):
        raise OSError("The test allows no connection.")

sys.addaudithook(note)
"""


async def test_the_server_sends_no_usage_event_and_opens_no_connection(tmp_path, monkeypatch):
    log, home = tmp_path / "events", tmp_path / "home"
    home.mkdir()
    (tmp_path / "sitecustomize.py").write_text(WATCH.format(log=str(log)))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("AGENT_OR_NOT_CACHE", str(tmp_path / "cache"))
    model = checkpoints.write_checkpoint(tmp_path / "tiny")
    async with serve(str(model)) as server, httpx.AsyncClient(trust_env=False) as client:
        reply = await client.post(
            f"{server.base_url}/chat/completions",
            json={"messages": [{"role": "user", "content": "Hello"}], "max_tokens": 2},
            headers={"Authorization": f"Bearer {server.key}"},
        )
    assert reply.json()["usage"]["completion_tokens"] == 2
    events = [json.loads(line) for line in log.read_text().splitlines()]
    modules = " ".join(details for event, details in events if event == "exec")
    assert "openvino" in modules
    assert "telemetry" not in modules
    assert {event for event, _ in events} == {"exec", "socket.__new__", "socket.bind"}
    assert list(home.iterdir()) == []


def test_a_long_pass_is_made_of_whole_blocks_and_no_reply_waits_for_a_prompt(network, tokenizer):
    passes, decoder = [], Decoder(network, tokenizer)
    writing, reading = (Completion("", letters(size, size), 9, None) for size in (3, 230))

    def read(spans):
        passes.append(sum(len(span.tokens) for span in spans))
        return Network.read(network, spans)

    decoder.step([writing])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(network, "read", read)
        while not reading.reply:
            decoder.step([writing, reading])
    assert passes[:2] == [128, 64]
    assert len(writing.reply) > len(passes) == 3


def test_a_conversation_that_goes_on_does_not_change_the_pages_of_its_branch(network, tokenizer):
    first, decoder = letters(20, 1), Decoder(network, tokenizer)
    branch = [*first, *completed(decoder, "", first, 50)[0].reply[:-1], 65]
    alone = completed(Decoder(network, tokenizer), "", branch, 9)[0].reply
    decoder = Decoder(network, tokenizer)
    completed(decoder, "", first, 50)
    jobs = [Completion("", prompt, 9, None) for prompt in (branch, [*first, *letters(60, 2)])]
    while not all(job.finish for job in jobs):
        decoder.step(jobs)
    assert (jobs[0].cached_tokens, jobs[0].reply) == (len(branch) - 1, alone)
