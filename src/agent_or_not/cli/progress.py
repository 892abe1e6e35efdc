"""Showing a run's progress on stderr, and saying how to go on if it is cut short."""

import math
import shlex
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from datetime import timedelta
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from agent_or_not.benchmarks.store.manifest import Manifest
from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.benchmarks.verdict.stopping import decision_so_far
from agent_or_not.cli.output import tell
from agent_or_not.core.errors import BenchError, SetupError
from agent_or_not.core.formatting import percent
from agent_or_not.core.text import count, one_line
from agent_or_not.core.trial import Trial
from agent_or_not.report.terminal import SCREEN_COLUMNS, screen_lines

_LINE_EVERY_S, _LONGEST_SILENCE_S = 15.0, 300.0
_READING_EVERY_S = 3.0
_FIRST_CASES, _FIRST_CASES_IN_DETAIL = 3, 20


class ProgressBar:
    """Shows a live bar on a terminal. In a log it prints a line now and then, ever less often."""

    def __init__(self, unit: str = "trials", limit_s: float | None = None) -> None:
        self._unit = unit
        self._step = 1
        self._standing = ""
        self._limit_s = limit_s or math.inf
        self.path: Path | None = None
        self.done = 0
        self.lines = 0
        """How many lines it has left on the screen."""
        self._silence_s = _LINE_EVERY_S
        self._total = self._done_before = 0
        self._started = self._last_line = 0.0
        self._bar: Progress | None = None

    def begin(self, path: Path, done: Sequence[Trial], total: int) -> None:
        self.path = path
        self.tell(f"Running {count(total - len(done), 'trial')} into {path}")
        self.start(len(done), total)

    def tell(self, *texts: str) -> None:
        self.lines += screen_lines(*texts)
        tell(*texts)

    def start(self, done: int, total: int, *, live: bool = True) -> None:
        """Start counting. Pass `live=False` if results are printed to the same terminal."""
        self.done, self._done_before, self._total = done, done, total
        self._started = self._last_line = time.monotonic()
        if live and sys.stderr.isatty():
            self._bar = self._bar or _live_bar(self._unit)
            self._bar.update(self._bar.task_ids[0], completed=done, total=total)
            self._bar.start()

    def advance(self, trial: Trial | None = None) -> None:
        self.done += 1
        now = time.monotonic()
        pace_s = (now - self._started) / (self.done - self._done_before)
        left_s = min(pace_s * (self._total - self.done), self._limit_s - (now - self._started))
        left = f"about {timedelta(seconds=round(max(left_s, 0)))} left{self._standing}"
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=self.done, description=left)
        elif self.done % self._step == 0 and self._ends_silence(now):
            self.tell(f"{self.done:,}/{self._total:,} {self._unit}, {left}")

    def _ends_silence(self, now: float) -> bool:
        """Return whether a line is due and, if so, make the next one wait longer."""
        if is_due := now - self._last_line >= self._silence_s:
            self._last_line, self._silence_s = now, min(4 * self._silence_s, _LONGEST_SILENCE_S)
        return is_due

    def close(self) -> None:
        if self._bar:
            self._bar.stop()

    def how_to_resume(self) -> str | None:
        if self.path is None or not self.path.exists():
            return None
        return (
            f"{self.done:,} of {self._total:,} trials are stored. "
            f"To go on: bench resume {shlex.quote(str(self.path))}"
        )


class CaseResults(ProgressBar):
    """A progress bar that also prints the scores of the first cases. With `details`, of more.

    In the default sample, which is small, it also shows the verdict so far.
    """

    def __init__(self, limit_s: float | None = None, *, details: bool = False) -> None:
        super().__init__(limit_s=limit_s)
        self._details = details

    def begin(self, path: Path, done: Sequence[Trial], total: int) -> None:
        super().begin(path, done, total)
        self._manifest = StoredRun.open(path).manifest
        self._arms = self._manifest.arms
        self._ended: list[Trial] = []
        self._step = len(self._arms)  # Estimate the pace only from whole cases.
        self._open: dict[tuple[str, int], dict[str, Trial]] = {}
        self._shown, self._last_shown = 0, 0.0
        for trial in done:
            self._complete(trial)

    def advance(self, trial: Trial | None = None) -> None:
        if trial and (trials := self._complete(trial)):
            now, repeat = time.monotonic(), f", repeat {trial.repeat + 1}" if trial.repeat else ""
            results = (_result(each, details=self._details) for each in trials)
            line = f"{one_line(trial.case, 40)}{repeat}: {' | '.join(results)}"
            if self._details:
                due = (
                    self._shown < _FIRST_CASES_IN_DETAIL or now - self._last_shown >= _LINE_EVERY_S
                )
            else:
                due = self._shown < _FIRST_CASES and len(trials) <= 3
                line = one_line(line, SCREEN_COLUMNS)
            if due:
                self._shown, self._last_shown = self._shown + 1, now
                self.tell(line)
                if not self._details:
                    self._ends_silence(now)  # This line stands in for the count.
            if self._limit_s < math.inf:
                self._ended += trials
                self._standing = _standing(self._ended, self._manifest)
        super().advance(trial)

    def _complete(self, trial: Trial) -> list[Trial]:
        """Note a trial, and return all those of its case and repeat if it was the last of them."""
        key = trial.case, trial.repeat
        self._open.setdefault(key, {})[trial.arm] = trial
        if len(self._open[key]) < len(self._arms):
            return []
        return list(map(self._open.pop(key).__getitem__, self._arms))


def _standing(trials: Sequence[Trial], manifest: Manifest) -> str:
    decision = decision_so_far(trials, manifest)
    if decision.status == "decided":
        return f". Decided: use {decision.choice}"
    return f". So far undecided, leaning to {decision.leaning}" if decision.leaning else ""


def _result(trial: Trial, *, details: bool) -> str:
    score = "unlabelled" if trial.unlabelled else "unscored"
    if trial.score is not None:
        score = percent(trial.score)
    took = f" in {trial.latency_s:.1f} s" if trial.latency_s is not None else ""
    is_told = trial.failure and (details or trial.score is None)  # The summary explains the kinds.
    return f"{trial.arm} {score}{took}" + (f" ({trial.failure})" if is_told else "")


class ReadingProgress:
    """Prints a line now and then while traces are read. The total may be an underestimate."""

    def __init__(self) -> None:
        self._last_line = time.monotonic()

    def __call__(self, unit: str, done: int, total: int) -> None:
        if time.monotonic() - self._last_line >= _READING_EVERY_S:
            self._last_line = time.monotonic()
            tell(f"Read {done:,} of {total:,} {unit}" if done <= total else f"Read {done:,} {unit}")


def _live_bar(unit: str) -> Progress:
    bar = Progress(
        BarColumn(bar_width=10),
        MofNCompleteColumn(),
        TextColumn(unit + ", {task.description}"),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=2,
        redirect_stdout=False,
    )
    bar.add_task("measuring the pace")
    return bar


@contextmanager
def showing_progress(bar: ProgressBar | None = None) -> Iterator[ProgressBar]:
    """Close the bar at the end, and say how to resume if the run is cut short.

    Whatever a task's code prints meanwhile goes to stderr, since stdout is for results.
    """
    bar = bar or ProgressBar()
    try:
        try:
            with redirect_stdout(sys.stderr):
                yield bar
        finally:
            bar.close()
    except KeyboardInterrupt:
        tell(f"Interrupted. {bar.how_to_resume() or 'No trial was run.'}")
        raise
    except BenchError as error:
        if hint := bar.how_to_resume():
            error.add_note(hint)
            if isinstance(error, SetupError):
                error.add_note("If the fix changes the requests, start a new run instead.")
        raise
