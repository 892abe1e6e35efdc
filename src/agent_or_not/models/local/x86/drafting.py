"""Guess a reply's next tokens, so that the model can check several in one pass over its weights.

A guess is kept only if the model would have written it, so drafts change no reply. They come from
the grammar, from the conversation, and from wording that recurs in replies to the same system
prompt. Wording that occurred only once is not used, since another arm's answer to the same case
would then flatter this arm's latency.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from llguidance import LLMatcher

Followers: TypeAlias = defaultdict[tuple[int, ...], Counter[int]]
"""How often each token came after each run of tokens."""

# For each length of run, a count that is added for the followers which have not been seen.
_UNSEEN = {12: 0.05, 6: 0.15, 3: 0.4, 2: 0.8, 1: 1.5}
_LEAST_CHANCE = 0.65
"""Checking one more token costs about this share of what a kept one saves."""
_MAX_TOKENS = 32
_MAX_RUNS = 100_000


def remember(wording: Followers, tokens: Sequence[int], reply_start: int) -> None:
    """Add a finished reply to the wording of the replies to its system prompt."""
    if len(wording) > _MAX_RUNS:
        wording.clear()
    for run, token in dict.fromkeys(_pairs(tokens, reply_start)):
        wording[run][token] += 1


class Drafter:
    """Drafts one reply."""

    def __init__(self, wording: Followers) -> None:
        self._in_replies = wording
        self._in_conversation: Followers = defaultdict(Counter)
        self._indexed = 0

    def draft(self, tokens: Sequence[int], grammar: LLMatcher | None, room: int) -> list[int]:
        """Return at most `room` tokens that are likely to follow the conversation so far."""
        for run, token in _pairs(tokens, self._indexed):
            self._in_conversation[run][token] += 1
        self._indexed = len(tokens)
        recent, chance, room = list(tokens[-max(_UNSEEN) :]), 1.0, min(room, _MAX_TOKENS)
        start, grammar = len(recent), grammar and grammar.deep_copy()
        while len(recent) - start < room and not (grammar and grammar.is_stopped()):
            forced = grammar.compute_ff_tokens() if grammar else []
            likelihood, token = (1.0, forced[0]) if forced else self._guess(recent, grammar)
            chance *= likelihood
            if chance < _LEAST_CHANCE or (grammar and not grammar.consume_token(token)):
                break
            recent.append(token)
        return recent[start:]

    def _guess(self, recent: list[int], grammar: LLMatcher | None) -> tuple[float, int]:
        """Return the chance of the likeliest next token that the grammar allows, and the token."""
        guesses = []
        for followers, least in ((self._in_conversation, 1), (self._in_replies, 2)):
            for length, unseen in _UNSEEN.items():
                counts = followers.get(tuple(recent[-length:])) or Counter()
                total = counts.total() + unseen
                guesses += [(n / total, token) for token, n in counts.most_common(2) if n >= least]
        guesses.sort(reverse=True)
        allowed = (each for each in guesses if not grammar or grammar.validate_tokens([each[1]]))
        return next(allowed, (0.0, 0))


def _pairs(tokens: Sequence[int], start: int) -> Iterator[tuple[tuple[int, ...], int]]:
    """Yield each token from `start` on, with each of the runs that it follows."""
    for place in range(start, len(tokens)):
        for length in _UNSEEN:
            if length <= place:
                yield tuple(tokens[place - length : place]), tokens[place]
