"""Which pages of the key-value cache hold which conversation."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import takewhile
from operator import eq

from agent_or_not.models.local.x86.drafting import Followers
from agent_or_not.models.local.x86.network import PAGE_TOKENS, Network, pages_for

_MAX_IDLE = 12


@dataclass(eq=False)
class Conversation:
    system_prompt: str
    wording: Followers
    """The wording of earlier replies, which the conversations with one system prompt share."""
    tokens: list[int] = field(default_factory=list)
    """The tokens whose keys and values are in the pages."""
    pages: list[int] = field(default_factory=list)
    prompt_tokens: int = 0
    """How long its latest prompt was."""


class PrefixCache:
    """Lets a request start from the longest prefix that was read under the same system prompt.

    A full page never changes, so conversations that start alike share it.
    """

    def __init__(self, network: Network) -> None:
        self._network = network
        self._busy: list[Conversation] = []
        self._idle: list[Conversation] = []  # least recently used first
        # The lowest pages are used first, so the others take no memory until they are needed.
        self._free_pages = list(reversed(range(network.pages)))
        self._holders = Counter[int]()

    def open(self, system_prompt: str, prompt: list[int]) -> Conversation:
        """Branch off the closest conversation, and replace it if this prompt carries it on."""
        # The prompt's last token is read in any case, since its logits are needed.
        shared = {
            each: sum(takewhile(bool, map(eq, each.tokens, prompt[:-1])))
            for each in (*self._idle, *self._busy)
            if each.system_prompt == system_prompt
        }
        closest = max(shared, key=shared.__getitem__, default=None)
        if closest is None:
            found = Conversation(system_prompt, defaultdict(Counter))
        else:
            full, rest = divmod(shared[closest], PAGE_TOKENS)
            found = Conversation(
                system_prompt, closest.wording, prompt[: shared[closest]], closest.pages[:full]
            )
            self._holders.update(found.pages)
            if closest in self._idle and shared[closest] >= closest.prompt_tokens - 1:
                self._drop(closest)
            if rest:
                self.reserve(found, len(found.tokens))  # This may hand over the very same page.
                self._network.copy_page(closest.pages[full], found.pages[full])
        found.prompt_tokens = len(prompt)
        self._busy.append(found)
        return found

    def close(self, conversation: Conversation) -> None:
        self._busy.remove(conversation)
        self._idle.append(conversation)
        if len(self._idle) > _MAX_IDLE:
            self._evict()

    def reserve(self, conversation: Conversation, tokens: int) -> None:
        """Give a conversation the pages for this many tokens. The busy ones always fit."""
        while len(conversation.pages) < pages_for(tokens):
            while not self._free_pages:
                self._evict()
            conversation.pages.append(page := self._free_pages.pop())
            self._holders[page] += 1

    def _evict(self) -> None:
        """Drop the oldest idle conversation, sparing the last one with its system prompt."""
        alike = Counter(each.system_prompt for each in (*self._idle, *self._busy))
        older_half = self._idle[: len(self._idle) // 2 + 1]
        self._drop(min(older_half, key=lambda each: alike[each.system_prompt] == 1))

    def _drop(self, idle: Conversation) -> None:
        self._idle.remove(idle)
        self._holders.subtract(idle.pages)
        self._free_pages += (page for page in idle.pages if not self._holders[page])
