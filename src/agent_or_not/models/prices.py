"""What a call costs, by the user's own prices or by the list prices in genai-prices.

Cache reads, cache writes and long-prompt tiers are priced apart. Behind a gateway, a hosted
provider's model has that provider's list price.
"""

import json
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from operator import mul

import genai_prices
from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ClauseEquals, ModelPrice, TieredPrices
from genai_prices.types import ModelInfo as Listing

from agent_or_not.core.config import CONFIG_FILE, read_config
from agent_or_not.core.usage import Usage
from agent_or_not.models.providers import PRICE_LISTS, CustomPrices, settings_for

_COUNTS = (
    *("input_tokens", "cache_read_tokens", "cache_write_tokens", "cache_write_1h_tokens"),
    *("output_tokens", "output_reasoning_tokens"),
)
"""Each count comes after those that contain it."""


class Prices:
    """One model's prices. A `tier` holds the request fields that select a price, if any do."""

    def __init__(self, source: CustomPrices | Listing) -> None:
        self.is_custom = isinstance(source, CustomPrices)
        self._listing = _as_listing(source) if isinstance(source, CustomPrices) else source
        # Some prices change with the hour, and a ceiling has to hold for all of a run.
        times = (datetime.now(UTC) + timedelta(minutes=30 * step) for step in range(48))
        time_by_price = {id(self._listing.get_prices(time)): time for time in times}
        self._one_time_per_price = list(time_by_price.values())
        self._rates: dict[tuple[object, ...], tuple[Decimal, list[Decimal]]] = {}

    def cost_usd(
        self, usage: Usage, long_cache_write_tokens: int = 0, tier: Mapping[str, str] | None = None
    ) -> float | None:
        """Return the cost, a lower bound if part of the usage is unknown, or None if all is."""
        if usage.total_tokens is None:
            return None
        reads, writes = usage.cached_tokens or 0, usage.cache_write_tokens or 0
        reasoning = usage.reasoning_tokens or 0
        # A gateway may report a part that is larger than its total.
        sent, made = (
            max(usage.input_tokens or 0, reads + writes),
            max(usage.output_tokens or 0, reasoning),
        )
        counts = sent, reads, writes, min(writes, long_cache_write_tokens), made, reasoning
        price = self._listing.get_prices(datetime.now(UTC), dict(tier or {}))
        tiered = (each for each in vars(price).values() if isinstance(each, TieredPrices))
        starts = (step.start for each in tiered for step in each.tiers)
        start = max((each for each in starts if each < sent), default=0)
        # The library may build the price anew for each call, but from the same parts.
        if (key := (start, *vars(price), *map(id, vars(price).values()))) not in self._rates:
            self._rates[key] = _rates(price, start)
        fixed, rates = self._rates[key]
        return float(fixed + sum(map(mul, rates, counts)))

    def max_cost_usd(
        self, input_tokens: int, output_tokens: int, tier: Mapping[str, str] | None = None
    ) -> float:
        """Return the cost if every token is of the dearest kind, at the dearest hour."""
        totals = {"input_tokens": input_tokens, "output_tokens": output_tokens}
        kinds: list[dict[str, int]] = [
            {},
            {"cache_read_tokens": input_tokens},
            {"cache_write_tokens": input_tokens, "output_reasoning_tokens": output_tokens},
        ]
        ceilings = []
        for time in self._one_time_per_price:
            price = self._listing.get_prices(time, dict(tier or {}))
            costs = [price.calc_price(genai_prices.Usage(**totals, **kind)) for kind in kinds]
            all_but_output = max(cost["total_price"] - cost["output_price"] for cost in costs)
            ceilings.append(all_but_output + max(cost["output_price"] for cost in costs))
        return float(max(ceilings))


def _rates(price: ModelPrice, tier_start: int) -> tuple[Decimal, list[Decimal]]:
    """Return a call's fixed cost, and what one more of each count adds, in a long-prompt tier.

    The library is too slow to price every call of a month's traces. Within a tier its price is
    linear in the counts, so a few calls give its rates exactly.
    """
    counts = dict.fromkeys(_COUNTS, 0) | {"input_tokens": tier_start + len(_COUNTS)}
    cost, rates = price.calc_price(genai_prices.Usage(**counts))["total_price"], []
    for kind in _COUNTS:
        counts[kind] += 1
        before, cost = cost, price.calc_price(genai_prices.Usage(**counts))["total_price"]
        rates.append(cost - before)
    return cost - sum(map(mul, rates, counts.values())), rates


def _as_listing(custom: CustomPrices) -> Listing:
    per_million = custom.model_dump(exclude_none=True).items()
    price = ModelPrice(**{f"{kind}_mtok": Decimal(str(usd)) for kind, usd in per_million})
    return Listing(id="custom", match=ClauseEquals("custom"), prices=price)


def prices_of(spec: str, base_url: str | None) -> Prices | None:
    """Return today's prices of a model such as a stored run names. It needs no key and no trust."""
    name, _, model = spec.partition(":")
    settings = settings_for(read_config(), name, model)
    url = base_url or settings.base_url
    source = settings.prices or find_listing(model, url, PRICE_LISTS.get(name))
    return Prices(source) if source else None


def how_to_give_prices(spec: str) -> str:
    """Return the advice for a model whose price is unknown."""
    name, _, model = spec.partition(":")
    provider, key = (json.dumps(part, ensure_ascii=False) for part in (name, model))
    return (
        f"Give it in {CONFIG_FILE}, in dollars per million tokens:\n"
        f"  [providers.{provider}.models.{key}]\n  prices = {{ input = 1.0, output = 4.0 }}"
    )


def find_listing(model: str, url: str | None, price_list: str | None) -> Listing | None:
    """Find the model's prices by the vendor's address, or else in the named price list."""
    if url is None and price_list is None:
        return None
    snapshot = get_snapshot()
    for list_id, address in ((None, url), (price_list, None)):
        try:
            vendor = snapshot.find_provider(None, list_id, address)
        except LookupError:
            continue
        name = model.lower().removeprefix("google/") if vendor.id == "google" else model.lower()
        return vendor.find_model(name, all_providers=snapshot.providers)
    return None
