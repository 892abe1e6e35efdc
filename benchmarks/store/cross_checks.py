"""Checks across the trials of a run, which find what no trial shows alone.

They leave unscored the trials whose prompts were cut, mark those that are flawed, and charge each
as it would be in service. Reading a run and the rule for stopping early both use them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from agent_or_not.benchmarks.settings.arm_names import kind_of, model_of
from agent_or_not.benchmarks.store import log_facts
from agent_or_not.benchmarks.store.manifest import Manifest
from agent_or_not.core.circumstances import Circumstances, Flaw
from agent_or_not.core.errors import InputError
from agent_or_not.core.events import Entry
from agent_or_not.core.trial import Trial
from agent_or_not.models.prompt_truncation import could_be_cut, is_ceiling, truncation_message

_SINGLE_CALLS = ("pipeline", "repair")
_NO_CIRCUMSTANCES = Circumstances()


def cross_checked(trials: Sequence[Trial]) -> list[Trial]:
    """Return the latest records of a run's trials, corrected by what they show together."""
    cut, flaws, caches = (
        _cut_at_token_ceiling(trials),
        tuple(_state_flaws(trials)),
        _models_with_cache(trials),
    )

    def review(trial: Trial) -> Trial:
        if (trial.case, trial.arm, trial.repeat) in cut:
            trial = as_prompt_cut(trial)
        if model_of(trial.arm) in caches:
            trial = _charged_as_in_service(trial, short=caches[model_of(trial.arm)])
        return replace(trial, flaws=flaws) if flaws else trial

    return [*map(review, trials)]


def as_prompt_cut(trial: Trial) -> Trial:
    """Return the trial as it would be stored if the cut had been seen during the call."""
    detail = truncation_message(_circumstances(trial).prompt_tokens)
    return replace(
        trial,
        score=None,
        score_before_checks=None,
        failure="prompt_cut",
        fields={},
        cells={},
        unlabelled={},
        answer_hash=None,
        outcome=trial.outcome and replace(trial.outcome, stop="prompt_cut", detail=detail),
    )


def with_circumstances(
    logs: Iterable[tuple[Trial, list[Entry]]], manifest: Manifest
) -> dict[int | None, Trial]:
    """Return, by log id, trials that were stored without circumstances, with those from the log."""
    found, opening_chars, gathered = {}, defaultdict[str, dict[str, int]](dict), False
    users_task = bool(manifest.settings and "." in manifest.settings.task)
    with suppress(InputError):  # The figures of a run do not need its logs to be readable.
        for trial, entries in logs:
            if len(entries) != entries[-1].seq + 1:
                continue
            single = manifest.variant_of.get(trial.arm, kind_of(trial.arm)) in _SINGLE_CALLS
            seen = log_facts.circumstances_from_log(entries, trial.case, single_call=single)
            seen = seen if users_task else replace(seen, stateful_calls=())
            gathered |= single and bool(seen.lookups)
            opening_chars[trial.case][trial.arm] = len(log_facts.opening_text(entries))
            trial = replace(trial, circumstances=seen)
            found[trial.log_id] = (
                as_prompt_cut(trial) if log_facts.has_cut_prompt(entries) else trial
            )
    # A single call had a gather step if it ever looked something up, or read more than a rival.
    for trial in found.values():
        chars = opening_chars[trial.case]
        gathered |= _circumstances(trial).no_gather and chars[trial.arm] > min(chars.values())
    if not gathered:
        return found
    return {
        log_id: replace(trial, circumstances=replace(_circumstances(trial), no_gather=False))
        for log_id, trial in found.items()
    }


def _circumstances(trial: Trial) -> Circumstances:
    return trial.circumstances or _NO_CIRCUMSTANCES


def _in_order(trials: Iterable[Trial]) -> list[Trial]:
    return sorted(trials, key=lambda trial: trial.log_id or 0)


def _cut_at_token_ceiling(trials: Sequence[Trial]) -> set[tuple[str, str, int]]:
    """Find prompts of different sizes that all got the server's highest count, and so were cut."""
    highest = defaultdict[str | None, int](int)
    peaks = defaultdict[tuple[str | None, int], list[Trial]](list)
    for trial in _in_order(trial for trial in trials if _circumstances(trial).prompt_tokens):
        seen, model = _circumstances(trial), model_of(trial.arm)
        highest[model] = max(highest[model], seen.prompt_tokens)
        if seen.prompt_tokens == highest[model]:
            peaks[model, seen.prompt_tokens].append(trial)
    cut = set[tuple[str, str, int]]()
    for (_, tokens), peak in peaks.items():
        peak = [trial for trial in peak if could_be_cut(_circumstances(trial).prompt_bytes, tokens)]
        # Arms differ in the tools that they are offered, which the sizes leave out.
        sizes = defaultdict[str, dict[str, int]](dict)
        for trial in peak:
            sizes[trial.arm][trial.case] = _circumstances(trial).prompt_bytes
        known = any(trial.failure == "prompt_cut" for trial in peak)
        if known or any(is_ceiling(tokens, own.values()) for own in sizes.values()):
            cut.update((trial.case, trial.arm, trial.repeat) for trial in peak)
    return cut


def _state_flaws(trials: Sequence[Trial]) -> Iterator[Flaw]:
    """Yield the first sign that trials shared tool state, which spoils the whole run."""
    earlier: dict[str, str] = {}
    written = False
    for trial in _in_order(trial for trial in trials if _circumstances(trial).stateful_calls):
        calls = _circumstances(trial).stateful_calls
        # Trials overlap, so this one's write may have changed what an earlier one got.
        written |= any(call.wrote for call in calls)
        for call in calls:
            if call.wrote and (call.shared or call.in_shared_folder):
                yield Flaw("shared_server" if call.shared else "shared_folder", call.tool)
                return
            if written and call.result and call.result != earlier.get(call.call, call.result):
                yield Flaw("leaked_state", call.tool)
                return
        earlier |= {call.call: call.result for call in calls if call.result}


def _models_with_cache(trials: Sequence[Trial]) -> dict[str | None, bool]:
    """Return the models seen to have a prompt cache, each with whether it takes short texts."""
    found: dict[str | None, bool] = {}
    for trial in trials:
        if (caching := _circumstances(trial).caching) and trial.usage.cached_tokens:
            model = model_of(trial.arm)
            found[model] = found.get(model, False) or caching.caches_short
    return found


def _charged_as_in_service(trial: Trial, *, short: bool) -> Trial:
    if (caching := _circumstances(trial).caching) is None:
        return trial
    charge = caching.all_prefixes if short else caching.long_prefixes
    usage = replace(
        trial.usage,
        cached_tokens=charge.cached_tokens,
        cache_write_tokens=charge.cache_write_tokens,
    )
    # Such a cost holds a discount that production would not get, so it is only a lower bound.
    is_discounted = caching.warmed and caching.is_cost_as_billed
    return replace(
        trial,
        usage=usage,
        usage_complete=trial.usage_complete and not is_discounted,
        cost_usd=charge.cost_usd,
        billed_usd=trial.cost_usd,
    )
