"""Costs are worked out from rates, and must equal those of the price library."""

import random
from datetime import UTC, datetime
from itertools import product

import genai_prices
from genai_prices.data_snapshot import get_snapshot

from agent_or_not.core.usage import Usage
from agent_or_not.models.prices import Prices

PROMPT_SIZES = (0, 7, 31_999, 128_000, 128_001, 200_000, 200_001, 272_001, 900_000)


def test_every_listed_model_costs_what_the_library_says_in_every_tier():
    rng, compared = random.Random(0), 0
    for listing in (model for each in get_snapshot().providers for model in each.models):
        prices, tiers = Prices(listing), [{}, *(v.when for v in listing.price_variants or ())]
        sizes = PROMPT_SIZES if "Tiered" in repr(listing) else [rng.choice(PROMPT_SIZES)]
        for sent, tier in product(sizes, tiers):
            price = listing.get_prices(datetime.now(UTC), tier)
            reads, made = rng.randint(0, sent), rng.randrange(5000)
            writes, reasoning = rng.randint(0, sent - reads), rng.randint(0, made)
            counts = genai_prices.Usage(
                input_tokens=sent,
                cache_read_tokens=reads,
                cache_write_tokens=writes,
                cache_write_1h_tokens=writes // 3,
                output_tokens=made,
                output_reasoning_tokens=reasoning,
            )
            ours = prices.cost_usd(Usage(sent, made, reads, writes, reasoning), writes // 3, tier)
            assert ours == float(price.calc_price(counts)["total_price"]), (listing.id, sent)
            compared += 1
    assert compared > 500
