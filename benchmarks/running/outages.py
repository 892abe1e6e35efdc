"""Telling when the provider fails so steadily that going on would only waste time and money."""

from collections.abc import Collection, Iterable

from agent_or_not.benchmarks.trial.job import Job
from agent_or_not.core.config import CONFIG_FILE
from agent_or_not.core.errors import RunPaused
from agent_or_not.core.trial import Trial

OUTAGE_TRIALS = 10
"""After this many environment failures in a row, the provider is taken to be down."""
FIRST_CASES = 5
"""The run stops if the provider serves other arms, and fails one on this many first cases."""


class OutageDetector:
    """Follows a run's trials, and says when the provider's failures should pause the run."""

    def __init__(
        self, jobs: Iterable[Job], earlier: Iterable[Trial], at_urls: Collection[str]
    ) -> None:
        """`earlier` are a resumed run's stored trials, and `at_urls` the arms that are servers."""
        self._at_urls = at_urls
        tried = {(trial.case, trial.arm): _is_served(trial) for trial in earlier}
        self._served = {arm for (_, arm), served in tried.items() if served}
        # Take each arm's first cases from the schedule, since refusals come back sooner than
        # replies. Skip those already tried, or a few bad cases would block every resume.
        self._first: dict[str, set[str]] = {}
        for job in jobs:
            first = self._first.setdefault(job.arm, set())
            if len(first) < FIRST_CASES and (job.case.id, job.arm) not in tried:
                first.add(job.case.id)
        self._failed: dict[str, set[str]] = {arm: set() for arm in self._first}
        self._in_a_row = 0
        self._last_failed: Trial | None = None

    def record(self, trial: Trial) -> RunPaused | None:
        """Note a finished trial, and return the reason to start no more, if there is one."""
        if _is_served(trial):
            self._served.add(trial.arm)
            self._in_a_row = 0
            return None
        self._last_failed = trial
        self._in_a_row += 1
        if self._in_a_row >= OUTAGE_TRIALS:
            return self._paused(trial, f"{self._in_a_row} trials in a row")
        failed = self._failed[trial.arm]
        failed.update(self._first[trial.arm] & {trial.case})
        if len(failed) < FIRST_CASES or trial.arm in self._served or not self._served:
            return None
        return self._paused(trial, f"the arm {trial.arm} on each of its first {FIRST_CASES} cases")

    def at_the_end(self) -> RunPaused | None:
        """Return a reason to call the run paused if the provider served none of its trials."""
        if self._last_failed and not self._served:
            return self._paused(self._last_failed, "every trial")
        return None

    def _paused(self, trial: Trial, which: str) -> RunPaused:
        detail = trial.outcome.detail if trial.outcome else trial.failure
        if trial.arm in self._at_urls:
            return RunPaused(
                f"The server of {trial.arm}, or its model, failed {which}. The last error: {detail}"
            )
        error = RunPaused(f"The provider failed {which}. The last error: {detail}")
        if trial.failure == "rate_limited":
            error.add_note(f"Lower --concurrency, or set requests_per_minute in {CONFIG_FILE}.")
        elif trial.outcome and trial.outcome.stop == "provider_error" and not trial.retries:
            error.add_note(
                f"If it refuses a part of the request, change that under [providers.NAME] in "
                f"{CONFIG_FILE} (tools, tool_choice, structured_output, max_output_tokens or "
                "body), and start a new run."
            )
        return error


def _is_served(trial: Trial) -> bool:
    """Whether the provider worked. An injected fault or a cut text is not an outage."""
    if trial.awaiting and not trial.failure:  # The task's own code failed.
        return True
    return trial.done or bool(trial.faults) or trial.failure in ("prompt_cut", "reply_cut")
