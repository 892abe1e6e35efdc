"""Which trials a run makes, and in what order. All of it follows from the seed, ids and tiers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from agent_or_not.benchmarks.settings.run import Settings
from agent_or_not.benchmarks.settings.tags import with_tags
from agent_or_not.benchmarks.trial.caching import shared_openings
from agent_or_not.benchmarks.trial.job import Job
from agent_or_not.benchmarks.trial.pairing import Pairing
from agent_or_not.core.errors import InputError
from agent_or_not.core.hashing import seeded_bytes
from agent_or_not.core.task import DEV, Case
from agent_or_not.core.text import count
from agent_or_not.core.tokens import estimate_text

SAMPLE_S = 300
"""How long the embedded model's default sample should take on two cores."""
MIN_SAMPLE = 5
TIME_LIMIT_S = SAMPLE_S - 30.0
"""The time for a first run's trials. The rest is for starting the model and for the report."""
TIERS = frozenset(("tier-easy", "tier-fixed", "tier-open"))


@dataclass(frozen=True)
class Selection:
    """The cases that a run takes, with notes for the user on how they were chosen."""

    cases: list[Case]
    limit: int | None
    notes: list[str]
    time_limit_s: float | None = None
    available: int = 0
    """How many cases the sample was drawn from."""


def select(
    cases: Sequence[Case],
    settings: Settings,
    *,
    arms: int,
    embedded: bool,
    first_run: bool = False,
    relative_time: float = 1,
) -> Selection:
    """Draw a seeded sample. A larger limit gives the same cases first, so a run can be extended.

    With `first_run`, the default sample also gets a time limit. `relative_time` is how many times
    as long the embedded model takes as the default one.
    """
    cases = with_tags(cases, settings.tags)
    pool = [
        c for c in cases if settings.split == "all" or (DEV in c.tags) == (settings.split == DEV)
    ]
    if not pool:
        which = ("No" if settings.split == DEV else "Every") + " chosen" * bool(settings.tags)
        raise InputError(
            f"{which} case is tagged {DEV}, so there is nothing to run. Add --split all."
        )
    pool = _interleave_tiers(sorted(pool, key=lambda case: seeded_bytes(settings.seed, case.id)))
    notes, limit = [], settings.limit
    per_case = arms * settings.repeats * relative_time
    sampled = embedded and leaves_size_open(settings)
    if sampled:
        # The size goes by the whole pool, so that long cases are as likely to be in it as any.
        size = max(MIN_SAMPLE, round(SAMPLE_S / (_estimated_trial_s(pool) * per_case)))
        limit = size if size < len(pool) else None
    timed = first_run and sampled
    if embedded:
        chosen = pool[:limit]
        seconds = _estimated_trial_s(chosen) * per_case * len(chosen)
        takes = f"takes the embedded model about {round(seconds / 60):,} minutes on 2 cores."
        if timed:
            notes.append(
                f"This run takes at most {len(chosen)} of the {len(pool):,} cases, picked at "
                f"random. It stops once the verdict is decided, or after {SAMPLE_S // 60} minutes. "
                "--all-cases runs them all."
            )
        elif sampled and limit:
            notes.append(
                f"This is a random sample of {limit} of {len(pool):,} cases, which {takes} "
                "--all-cases runs them all."
            )
        elif seconds > SAMPLE_S:
            notes.append(f"Running {count(len(chosen), 'case')} {takes}")
    if settings.split == "test" and len(pool) < len(cases):
        notes.append(
            f"The task has another {count(len(cases) - len(pool), 'case')}, which it keeps for "
            "tuning prompts (--split dev)."
        )
    return Selection(pool[:limit], limit, notes, TIME_LIMIT_S if timed else None, len(pool))


def leaves_size_open(settings: Settings) -> bool:
    return settings.limit is None and not (settings.all_cases or settings.until_decided)


def _interleave_tiers(cases: list[Case]) -> list[Case]:
    """Interleave the tiers of difficulty, so that the first few cases have the mix of them all."""
    tiers: dict[frozenset[str], list[Case]] = {}
    for case in cases:
        tiers.setdefault(TIERS.intersection(case.tags), []).append(case)
    placed = [
        ((rank + 0.5) / len(tier), case)
        for tier in tiers.values()
        for rank, case in enumerate(tier)
    ]
    return [case for _, case in sorted(placed, key=lambda each: each[0])]


def jobs(cases: Sequence[Case], arms: Sequence[str], repeats: int, seed: int) -> Iterator[Job]:
    """Yield the jobs case by case, with the arms shuffled, so a server's drift hits all alike."""
    openings = shared_openings([case.input for case in cases])
    for case, shared_chars in zip(cases, openings, strict=True):
        for repeat in range(repeats):
            pairing = Pairing() if len(arms) > 1 else None
            for _, arm in sorted((seeded_bytes(seed, case.id, repeat, arm), arm) for arm in arms):
                yield Job(case, arm, repeat, pairing, shared_chars)


def _estimated_trial_s(pool: Sequence[Case]) -> float:
    """Estimate a trial's time on the embedded model. A case with data takes several turns."""
    sizes = [min(estimate_text(case.input[:16_000]), 3_000) for case in pool]
    turns = fmean(1 + len(case.user_turns) for case in pool)
    return fmean(sizes) / 220 + turns * (5.5 if pool[0].data is not None else 2.5)
