"""Work out what a trial would be charged in service, whatever the provider's cache held.

In a benchmark the cache is colder than in service for the first cases, and warmer for a second
arm, repeat or run of a case. In service a prompt's prefix is cached if other cases share it, or if
the same trial has sent it before. So the cached tokens are computed from the requests, and the
prompts are sent exactly as `solve` sends them.
"""

from bisect import bisect
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from pydantic_core import to_json

from agent_or_not.core.circumstances import CacheCharge, Caching
from agent_or_not.core.events import Entry, ModelCall
from agent_or_not.core.log import request_at
from agent_or_not.core.messages import Message, Reply, Request
from agent_or_not.core.trial import Trial
from agent_or_not.core.usage import Usage, add_known
from agent_or_not.models.endpoint import Endpoint
from agent_or_not.models.providers import EMBEDDED

_USUAL_MINIMUM_TOKENS = 1024
_WITHOUT_MINIMUM = (EMBEDDED, "llama.cpp", "ollama", "vllm", "deepseek")
_REMEMBERED_PROMPTS = 16
_WARMED_TOKENS = 256
"""More cached tokens than this beyond the shared prefix are not an error of the estimate."""


def shared_openings(inputs: Sequence[str]) -> list[int]:
    """Return how many characters of each input are common to all, or to an earlier input.

    So the first of several questions on one document pays for the document.
    """
    distinct = list(dict.fromkeys(inputs))
    of_all = _common_length(min(distinct), max(distinct)) if len(distinct) > 1 else 0
    earlier: list[str] = []
    shared = {}
    for text in distinct:
        place = bisect(earlier, text)
        neighbours = earlier[max(place - 1, 0) : place + 1]
        shared[text] = max([of_all, *(_common_length(text, other) for other in neighbours)])
        earlier.insert(place, text)
    return [shared[text] for text in inputs]


@dataclass(frozen=True)
class _Call:
    reply: Reply
    prompt: str
    """The request as one text, in the order in which a provider reads it."""
    instructions_chars: int
    """Where the tools, the schema and the system message end in `prompt`."""
    started_s: float
    ended_s: float


class ServiceCache:
    """Stands for the providers' prompt caches as they would be in service, for one run."""

    def __init__(self, endpoints: Mapping[str, Endpoint]) -> None:
        self._endpoints = endpoints
        self._recent: dict[str, deque[tuple[str, str]]] = defaultdict(
            lambda: deque(maxlen=_REMEMBERED_PROMPTS)
        )

    def charge(
        self, trial: Trial, entries: Sequence[Entry], model: str, text: str, shared_chars: int
    ) -> Caching | None:
        """`text` is the case's input, of which other cases share the first `shared_chars`."""
        endpoint, usage = self._endpoints[model], trial.usage
        if usage.cached_tokens is None and endpoint.prices is None:
            return None
        calls = list(_calls(entries))
        others = [prompt for other, prompt in self._recent[trial.arm] if other != text]
        reusable = []
        for call in calls:
            shared = _shared_with_others(call, others, text, shared_chars)
            if _caches_only_marked(endpoint):
                shared = call.instructions_chars if shared >= call.instructions_chars else 0
            prefix = call.prompt[: max(shared, _sent_before(call, calls))]
            # Reasoning that was sent back is in a later call's count, but not in its text.
            first = next(each for each in calls if each.prompt.startswith(prefix))
            reusable.append(min(_tokens_in(first, len(prefix)), call.reply.usage.input_tokens or 0))
        openings = {call.prompt[: call.instructions_chars]: call for call in reversed(calls)}
        self._recent[trial.arm].extend((text, call.prompt) for call in openings.values())
        billed = [call.reply.usage for call in calls]
        long_only = [tokens * (tokens >= _USUAL_MINIMUM_TOKENS) for tokens in reusable]
        # A server may also keep the trial's own replies in its cache.
        slack = _WARMED_TOKENS + sum(each.output_tokens or 0 for each in billed[:-1])
        return Caching(
            long_prefixes=_charge(trial, billed, long_only, endpoint),
            all_prefixes=_charge(trial, billed, reusable, endpoint),
            caches_short=endpoint.provider in _WITHOUT_MINIMUM
            or any(
                u.cached_tokens and (u.input_tokens or 0) < _USUAL_MINIMUM_TOKENS for u in billed
            ),
            warmed=any(
                (each.cached_tokens or 0) > 1.2 * tokens + slack
                for each, tokens in zip(billed, reusable, strict=True)
            ),
            is_cost_as_billed=endpoint.prices is None and trial.cost_usd is not None,
        )


def _caches_only_marked(endpoint: Endpoint) -> bool:
    """Whether the provider caches only up to a mark: the instructions, or an agent's last turn."""
    settings = endpoint.settings
    return settings.wire == "messages" or settings.cache_marks in ("cache_control", "breakpoint")


def _calls(entries: Sequence[Entry]) -> Iterator[_Call]:
    for entry in entries:
        if isinstance(call := entry.event, ModelCall) and call.reply and call.reply.usage.complete:
            request = request_at(entries, entry.seq)
            parts = [_offer(request), *map(_spelt, request.messages)]
            instructions = parts[: 1 + (request.messages[0].role == "system")]
            started_s = entry.at_s - call.duration_s
            yield _Call(
                call.reply, "".join(parts), sum(map(len, instructions)), started_s, entry.at_s
            )


def _offer(request: Request) -> str:
    offered = request.tools or request.schema
    return to_json(offered).decode() if offered and not request.tools_in_prompt else ""


def _spelt(message: Message) -> str:
    """An image stands as its digest, padded to the size of a text of as many tokens."""
    images = (image.digest.ljust(4 * image.tokens) for image in message.images)
    calls = (call.name + call.arguments for call in message.calls)
    return "".join([message.role, message.text, *images, *calls])


def _shared_with_others(call: _Call, others: Sequence[str], text: str, shared_chars: int) -> int:
    """How many characters of a prompt the same arm also sends for other cases."""
    prompt = call.prompt
    lengths = (_common_length(prompt, other) for other in others)
    shared = max(lengths, default=call.instructions_chars)
    # Where the input stands in the shared part, the inputs say where that ends. Unlike the recent
    # prompts, they do not depend on the order in which trials end.
    opening = text[: shared_chars + 200].strip()
    place = prompt.find(opening, call.instructions_chars)
    place = prompt.find(opening) if place < 0 else place
    return place + shared_chars if opening and 0 <= place <= shared + len("user") else shared


def _sent_before(call: _Call, calls: Sequence[_Call]) -> int:
    """How many characters of a prompt its own trial had sent before. Times are stored rounded."""
    ended = (c for c in calls[: calls.index(call)] if c.ended_s <= call.started_s + 0.001)
    return max((_common_length(c.prompt, call.prompt) for c in ended), default=0)


def _tokens_in(call: _Call, chars: int) -> int:
    """The tokens of a prompt's first characters, as their share of the provider's count."""
    start, whole = (len(t.encode("utf-8", "replace")) for t in (call.prompt[:chars], call.prompt))
    return (call.reply.usage.input_tokens or 0) * start // whole


def _charge(
    trial: Trial, billed: Sequence[Usage], reusable: Sequence[int], endpoint: Endpoint
) -> CacheCharge:
    total, cost_usd = Usage(), trial.cost_usd
    for usage, reads in zip(billed, reusable, strict=True):
        stored = (usage.cached_tokens or 0) + (usage.cache_write_tokens or 0)
        if _caches_only_marked(endpoint):
            reads = min(reads, stored)
        writes = None if usage.cache_write_tokens is None else max(stored - reads, 0)
        in_service = replace(usage, cached_tokens=reads, cache_write_tokens=writes)
        total += in_service
        if prices := endpoint.prices:
            change = (prices.cost_usd(in_service) or 0.0) - (prices.cost_usd(usage) or 0.0)
            cost_usd = add_known(cost_usd, change)
    return CacheCharge(total.cached_tokens or 0, total.cache_write_tokens, cost_usd)


def _common_length(first: str, second: str) -> int:
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        if first.startswith(second[low:middle], low):
            low = middle
        else:
            high = middle - 1
    return low
