"""Greedy decoding under a grammar, for several requests in each pass over the weights."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
from llguidance import LLMatcher, LLTokenizer
from numpy.typing import NDArray

from agent_or_not.models.local.x86.drafting import Drafter, remember
from agent_or_not.models.local.x86.network import Network, Span
from agent_or_not.models.local.x86.prefix_cache import Conversation, PrefixCache

Logits: TypeAlias = NDArray[np.float32]
Read: TypeAlias = tuple[Span, Logits]
"""What the model has read of a span, which may be only its start, and the logits."""
Writing: TypeAlias = Generator[Span, Read, None]
"""One reply being written. It yields what the model is to read, and is sent what was read."""

_BLOCK_TOKENS = 64
"""OpenVINO multiplies this many rows at a time, and 65 take nearly as long as 128."""
_PASS_TOKENS = 2 * _BLOCK_TOKENS
"""A request is dropped only between passes, so short ones let a timeout end a long prompt."""


@dataclass(eq=False)
class Completion:
    """One request, and its reply as far as it is written."""

    system_prompt: str
    prompt: list[int]
    max_tokens: int
    grammar: LLMatcher | None
    cached_tokens: int = 0
    reply: list[int] = field(default_factory=list)
    """The tokens written, with the one that ends the turn."""
    finish: str | None = None


class Decoder:
    def __init__(self, network: Network, tokenizer: LLTokenizer) -> None:
        self._network = network
        self._tokenizer = tokenizer
        self._cache = PrefixCache(network)
        self._open: dict[Completion, tuple[Writing, Span]] = {}

    def step(self, jobs: Sequence[Completion]) -> None:
        """Make one pass for all these requests. Any that is no longer among them is dropped."""
        for job in [job for job in self._open if job not in jobs]:
            self._open.pop(job)[0].close()
        for job in jobs:
            # A prompt that has to wait is begun later, when more of it may be cached.
            if not (job in self._open or job.finish) and self._unread() < _PASS_TOKENS:
                self._resume(job, self._writing(job), None)
        if spans := self._next_pass():
            results = self._network.read(list(spans.values()))
            for (job, span), logits in zip(spans.items(), results, strict=True):
                self._resume(job, self._open[job][0], (span, logits))

    def _next_pass(self) -> dict[Completion, Span]:
        """Take every reply's next tokens, and fill the pass up from the oldest prompts."""
        spans = {job: span for job, (_, span) in self._open.items() if not span.together}
        size = min(self._unread(), _PASS_TOKENS)
        size -= size % _BLOCK_TOKENS * (size > _BLOCK_TOKENS)
        room = size - sum(len(span.tokens) for span in spans.values())
        for job, (_, span) in self._open.items():
            if span.together and room > 0:
                spans[job] = replace(span, tokens=span.tokens[:room])
                room -= len(spans[job].tokens)
        return spans

    def _unread(self) -> int:
        return sum(len(span.tokens) for _, span in self._open.values())

    def _resume(self, job: Completion, writing: Writing, read: Read | None) -> None:
        try:
            self._open[job] = writing, next(writing) if read is None else writing.send(read)
        except StopIteration:
            self._open.pop(job, None)

    def _writing(self, job: Completion) -> Writing:
        conversation = self._cache.open(job.system_prompt, job.prompt)
        job.cached_tokens, drafter = len(conversation.tokens), Drafter(conversation.wording)
        try:
            while self._write_forced_tokens(job):
                known = job.prompt + job.reply
                unread, draft = known[len(conversation.tokens) :], []
                together = len(conversation.tokens) < len(job.prompt) or len(unread) > _PASS_TOKENS
                if not together:
                    draft = drafter.draft(known, job.grammar, job.max_tokens - len(job.reply) - 1)
                read, logits = yield self._span(conversation, unread, draft, together=together)
                conversation.tokens += unread[: len(read.tokens)]
                if len(read.tokens) < len(unread):
                    continue
                for row, guess in zip(logits, [*draft, None], strict=True):
                    token = self._write_likeliest(job, row)
                    if job.finish or token != guess:
                        break
                    conversation.tokens.append(token)
            remember(conversation.wording, job.prompt + job.reply, len(job.prompt))
        finally:
            self._cache.close(conversation)

    def _span(
        self, conversation: Conversation, tokens: list[int], draft: list[int], *, together: bool
    ) -> Span:
        position = len(conversation.tokens)
        self._cache.reserve(conversation, position + len(tokens) + len(draft))
        return Span(tokens + draft, position, conversation.pages, 1 + len(draft), together)

    def _write_forced_tokens(self, job: Completion) -> bool:
        """Write what the grammar leaves no choice about, and return whether the reply goes on."""
        while job.grammar and not job.finish and (forced := _forced(job.grammar, self._tokenizer)):
            self._write(job, forced[0])
        return not job.finish

    def _write_likeliest(self, job: Completion, logits: Logits) -> int:
        if job.grammar:
            allowed = np.frombuffer(job.grammar.compute_logit_bias(), np.uint8)[: len(logits)]
            logits = np.where(allowed, logits, -np.inf)
        self._write(job, token := int(logits.argmax()))
        return token

    def _write(self, job: Completion, token: int) -> None:
        job.reply.append(token)
        if job.grammar and job.grammar.is_error():
            # llguidance has given up on the schema. The reply ends, and is checked like any other.
            job.finish = "stop"
        elif token in self._tokenizer.eos_tokens:
            job.finish = "stop"
        elif len(job.reply) >= job.max_tokens:
            job.finish = "length"
        elif job.grammar:
            job.grammar.consume_token(token)


def _forced(grammar: LLMatcher, tokenizer: LLTokenizer) -> list[int]:
    return [tokenizer.eos_token] if grammar.is_stopped() else grammar.compute_ff_tokens()
