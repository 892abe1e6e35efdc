"""The facts about a trial that tell whether its result can be compared with another's."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

FlawKind: TypeAlias = Literal["unseen_data", "shared_server", "shared_folder", "leaked_state"]

WRITE_GATHER = (
    "Write `gather`, so that the single call gets its look-ups, and run again. If a call with no "
    "look-ups is the intended rival, write `gather: []`, or `gather=[]` in Python."
)


@dataclass(frozen=True)
class Flaw:
    """A reason why a run cannot support a verdict.

    `unseen_data`: another arm got data from a tool, and a single call had no step to fetch it.
    `shared_server`: a trial wrote to an MCP server that all trials use.
    `shared_folder`: a trial wrote, or ran a command, in a folder that all trials use.
    `leaked_state`: the same call got another result after another trial's write.
    """

    kind: FlawKind
    tool: str
    """The tool whose calls show it."""


@dataclass(frozen=True)
class StatefulCall:
    """A call whose result could depend on what other trials wrote."""

    tool: str
    call: str
    """A hash of the arguments and of the writes that the trial made before the call."""
    result: str
    """A hash of the result, without its times and generated ids."""
    wrote: bool = False
    """Whether the call itself changed something."""
    shared: bool = False
    """Whether it went to a server that is not started afresh for each trial."""
    in_shared_folder: bool = False
    """Whether it worked in a folder that all trials use."""


@dataclass(frozen=True)
class CacheCharge:
    """The part of a trial's tokens and cost that depends on the prompt cache."""

    cached_tokens: int
    cache_write_tokens: int | None
    cost_usd: float | None


@dataclass(frozen=True, kw_only=True)
class Caching:
    """What a trial would be charged in production. The whole run decides which figure applies."""

    long_prefixes: CacheCharge
    """The charge if the provider caches only prefixes of 1,024 tokens or more."""
    all_prefixes: CacheCharge
    """The charge if the provider caches prefixes of any length."""
    caches_short: bool = False
    """Whether the provider is known, or was seen in this trial, to cache shorter prefixes."""
    warmed: bool = False
    """Whether the provider had the case's own text cached, so that the latency may be too low."""
    is_cost_as_billed: bool = False
    """Whether the provider gave a cost but no prices, so that the charges could not correct it."""


@dataclass(frozen=True, kw_only=True)
class Circumstances:
    """The facts about one trial from which a run's flaws and its cache costs are worked out."""

    no_gather: bool = False
    """Whether it is a single call in a task that does not say what to look up for it."""
    lookups: tuple[str, ...] = ()
    """In such a task, the tools that gave the trial data which is not in the input."""
    stateful_calls: tuple[StatefulCall, ...] = ()
    prompt_tokens: int = 0
    """The provider's count for the trial's largest prompt, or 0 if it could not show a cut."""
    prompt_bytes: int = 0
    """The size of that prompt's text."""
    caching: Caching | None = None
