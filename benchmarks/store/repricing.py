"""Read a stored run at today's prices. Its files are not changed.

A model's `prices` in `bench.toml` replace what was recorded. The price list only fills in costs
that were unknown, since a recorded cost may be the provider's own figure or that of a special tier.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.core.circumstances import CacheCharge
from agent_or_not.core.errors import InputError
from agent_or_not.core.events import Entry, ModelCall, Start, events_of
from agent_or_not.core.state import fold
from agent_or_not.core.trial import Trial
from agent_or_not.core.usage import Usage
from agent_or_not.models.prices import Prices, how_to_give_prices, prices_of
from agent_or_not.models.providers import EMBEDDED

_NOTE = "The costs were computed again, from bench.toml and the price list as they are now."


@dataclass(frozen=True)
class RepricedRun(StoredRun):
    """A stored run whose trials and events are read with new costs."""

    prices: dict[str, Prices]
    """The prices of those of the run's models that have any."""

    def logs(self, log_ids: Collection[int]) -> Iterator[tuple[int, list[Entry]]]:
        for log_id, entries in super().logs(log_ids):
            start = entries[0].event
            prices = self._prices_for(start.arm) if isinstance(start, Start) else None
            yield log_id, [_priced_entry(each, prices) for each in entries] if prices else entries

    def _records(self) -> Iterator[Trial]:
        return (self._repriced.get(place, trial) for place, trial in enumerate(super()._records()))

    @cached_property
    def _repriced(self) -> dict[int, Trial]:
        """The trials that made calls, by their place in the file."""
        trials = list(super()._records())
        places: dict[int | None, list[int]] = {}
        for place, trial in enumerate(trials):
            places.setdefault(trial.log_id, []).append(place)
        settings = self.manifest.settings
        judge = self.prices.get(settings.judge_model or "") if settings else None
        user = self.prices.get(settings.user_model or "") if settings else None
        repriced = {}
        for last, entries in self.with_logs(t for t in trials if not t.recalled):
            for place in places[last.log_id]:
                trial = trials[place]
                if prices := self._prices_for(trial.arm):
                    trial = _priced_trial(trial, entries, prices)
                if judge:
                    cost_usd = _cost_usd(trial.judge_usage, trial.judge_cost_usd, judge)
                    trial = replace(trial, judge_cost_usd=cost_usd)
                if user and (bill := trial.user) and bill.model_calls:
                    cost_usd = _cost_usd(bill.usage, bill.cost_usd, user)
                    trial = replace(trial, user=replace(bill, cost_usd=cost_usd))
                repriced[place] = trial
        if lost := [t for place, t in enumerate(trials) if _is_paid(t) and place not in repriced]:
            raise InputError(
                f"{self.path} has no events for case {lost[0].case!r}, so its calls cannot be "
                "priced again. Restore its events, or leave out --reprice."
            )
        return repriced

    def _prices_for(self, arm: str) -> Prices | None:
        return self.prices.get(self.manifest.model_of(arm) or "")


def repriced(run: StoredRun) -> RepricedRun:
    """Return the run at today's prices, or raise `InputError` if none of its models has any."""
    manifest, settings = run.manifest, run.manifest.settings
    if not (manifest.kind.is_metered and manifest.models):
        raise InputError(f"{run.path} was measured elsewhere, so its calls cannot be priced again.")
    names = [model.name for model in manifest.models]
    names += filter(None, (settings.judge_model, settings.user_model)) if settings else ()
    base_url = settings.base_url if settings else None
    prices = {name: found for name in names if (found := prices_of(name, base_url))}
    if not prices:
        served = next((name for name in names if not name.startswith(f"{EMBEDDED}:")), None)
        if served is None:
            raise InputError("The embedded model has no price. Leave out --reprice.")
        raise InputError(f"The price of {served} is unknown. {how_to_give_prices(served)}")
    return RepricedRun(run.path, replace(manifest, notes=(*manifest.notes, _NOTE)), prices)


def _is_paid(trial: Trial) -> bool:
    return bool(trial.model_calls) and not trial.recalled


def _cost_usd(usage: Usage | None, recorded_usd: float | None, prices: Prices) -> float | None:
    if usage is None or (recorded_usd is not None and not prices.is_custom):
        return recorded_usd
    return prices.cost_usd(usage)


def _priced_entry(entry: Entry, prices: Prices) -> Entry:
    if not isinstance(call := entry.event, ModelCall):
        return entry
    reply, error = call.reply, call.error
    reply = reply and replace(reply, cost_usd=_cost_usd(reply.usage, reply.cost_usd, prices))
    error = error and replace(error, cost_usd=_cost_usd(error.usage, error.cost_usd, prices))
    return replace(entry, event=replace(call, reply=reply, error=error))


def _priced_trial(trial: Trial, entries: Sequence[Entry], prices: Prices) -> Trial:
    if trial.cost_usd is not None and not prices.is_custom:
        return trial
    state, seen = fold(entries), trial.circumstances
    if seen and (caching := seen.caching):
        calls = (event.reply for event in events_of(entries, ModelCall))
        billed = [reply.usage for reply in calls if reply and reply.usage.complete]
        long_prefixes, all_prefixes = (
            replace(charge, cost_usd=_in_service_usd(state.cost_usd, billed, charge, prices))
            for charge in (caching.long_prefixes, caching.all_prefixes)
        )
        caching = replace(
            caching, long_prefixes=long_prefixes, all_prefixes=all_prefixes, is_cost_as_billed=False
        )
        seen = replace(seen, caching=caching)
    return replace(trial, cost_usd=state.cost_usd, shared=state.shared, circumstances=seen)


def _in_service_usd(
    cost_usd: float | None, billed: Sequence[Usage], charge: CacheCharge, prices: Prices
) -> float | None:
    """Only a trial's total of cached tokens is stored, so each call gets its share of them."""
    if cost_usd is None:
        return None
    inputs = sum(usage.input_tokens or 0 for usage in billed)
    reads, writes = charge.cached_tokens, charge.cache_write_tokens or 0
    for usage in (usage for usage in billed if usage.input_tokens):
        size = usage.input_tokens or 0
        own_reads, own_writes = reads * size // inputs, writes * size // inputs
        reads, writes, inputs = reads - own_reads, writes - own_writes, inputs - size
        in_service = replace(usage, cached_tokens=own_reads, cache_write_tokens=own_writes)
        cost_usd += (prices.cost_usd(in_service) or 0.0) - (prices.cost_usd(usage) or 0.0)
    return cost_usd
