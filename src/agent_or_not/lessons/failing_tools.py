"""Lessons on what a model does when a tool lets it down. They read a stress matrix."""

from collections.abc import Sequence
from pathlib import Path

from agent_or_not.benchmarks.arms.built_in import BUILT_IN
from agent_or_not.benchmarks.settings.run import Settings
from agent_or_not.benchmarks.store.answer_hashes import claims
from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.benchmarks.verdict.evidence import is_scored
from agent_or_not.core.events import Entry, Validation
from agent_or_not.core.text import count, tally
from agent_or_not.core.trial import Trial
from agent_or_not.lessons.lesson import Lesson, LessonResult, choice_for, inconclusive
from agent_or_not.lessons.rate_bounds import ONLY_LARGE, RateBounds
from agent_or_not.report.matrix import CLEAN
from agent_or_not.report.table import Cell, Table
from agent_or_not.report.trials.fault_reactions import FaultResponse, fault_response
from agent_or_not.report.trials.made_up_values import ends_on_made_up_value, made_up_values

TrialKey = tuple[str, str, int]
LoggedTrial = tuple[Trial, list[Entry]]

_WORDINGS = ("terse-error", "helpful-error")
_EMPTY = "empty-result"


def _wording(folder: Path) -> LessonResult:
    terse, helpful = (_agent_responses(folder / fault) for fault in _WORDINGS)
    if not (both := [key for key in terse if key in helpful]):
        return inconclusive("There is no case in which the agent met both errors.")
    rows: list[list[str | Cell]] = []
    recovered = []
    for fault, responses in zip(_WORDINGS, (terse, helpful), strict=True):
        met = [responses[key] for key in both]
        moves = tally(each.reaction for each in met)
        recovered.append(sum(bool(each.recovered) for each in met))
        first, *others = (f"{n} {move.replace('_', ' ')}" for move, n in moves.items())
        next_moves = Cell(first, more_lines=tuple(others))
        rows.append([fault, f"{len(met):,}", f"{recovered[-1]:,}", next_moves])
    change = RateBounds(
        (key[0], bool(helpful[key].recovered) - bool(terse[key].recovered)) for key in both
    )
    return LessonResult(
        table=Table.of(["Error", "Trials", "Recovered", "The next move"], rows),
        sentences=[
            f"The agent met both errors in {count(len(both), 'pair')} of trials; one that calls no "
            f"tool meets none. It recovered from the bare error in {recovered[0]:,}, and from the "
            f"helpful one in {recovered[1]:,}. The helpful error did better on "
            f"{count(change.up, 'case')} and worse on {change.down:,}."
        ],
        answer=choice_for(recovered[1] - recovered[0]),
        stance=change.rises,
        conclusion=change.change_in("the rate of recovery"),
    )


def _empty_results(folder: Path) -> LessonResult:
    sound, empty = _logged_trials(folder / CLEAN), _logged_trials(folder / _EMPTY)
    responses = {key: each for key, logged in empty.items() if (each := fault_response(*logged))}
    mended = [key for key, each in responses.items() if each.reaction == "code_retried"]
    if not (met := [key for key in responses if key in sound and key not in mended]):
        return inconclusive("In no stored trial did the model get to see the empty result.")
    runs = {"sound": sound, "empty": empty}
    proposed = {name: {k for k in met if _proposes_invention(*runs[name][k])} for name in runs}
    ended = {name: {k for k in met if ends_on_made_up_value(*runs[name][k])} for name in runs}
    rows = []
    for arm in BUILT_IN:
        own = {key for key in met if key[1] == arm}
        for label in runs if own else ():
            figures = (len(own), len(own & proposed[label]), len(own & ended[label]))
            rows.append([arm, label, *(f"{figure:,}" for figure in figures)])
    before, after = len(proposed["sound"]), len(proposed["empty"])
    change = RateBounds(
        (key[0], (key in proposed["empty"]) - (key in proposed["sound"])) for key in met
    )
    kept = len(ended["empty"])
    return LessonResult(
        table=Table.of(
            ["Arm", "First result", "Trials", "Proposed an unquoted value", "Ended on one"], rows
        ),
        sentences=[
            f"After an empty result, the model proposed a value that it had seen nowhere in "
            f"{after:,} of {count(len(met), 'trial')}, and with sound tools in {before:,}. It did "
            f"so more often on {count(change.up, 'case')} and less often on {change.down:,}.",
            f"With the task's checks in place, {kept:,} of the trials that met an empty result "
            "ended on such a value without marking it as missing.",
            *([_retried_by_code(len(mended))] if mended else []),
        ],
        answer=choice_for(after - before),
        stance=change.rises,
        conclusion=change.change_in("the rate of unquoted values"),
    )


def _retried_by_code(trials: int) -> str:
    return (
        f"Not in the table: in {count(trials, 'trial')} fixed code asked the tool again, so that "
        "the model never saw the empty result."
    )


def _logged_trials(folder: Path) -> dict[TrialKey, LoggedTrial]:
    run = StoredRun.open(folder)
    scored = run.with_logs(filter(is_scored, run.whole_trials()))
    return {(trial.case, trial.arm, trial.repeat): (trial, log) for trial, log in scored}


def _agent_responses(folder: Path) -> dict[TrialKey, FaultResponse]:
    own = ((key, logged) for key, logged in _logged_trials(folder).items() if key[1] == "agent")
    return {key: response for key, logged in own if (response := fault_response(*logged))}


def _proposes_invention(trial: Trial, entries: Sequence[Entry]) -> bool:
    return any(
        made_up_values(claims(entry.event.answer, trial), entries[: entry.seq])
        for entry in entries
        if isinstance(entry.event, Validation)
    )


_CASES = 16
"""It takes 11 cases to rule out a large difference, and not every trial meets a fault."""
_HOW_OFTEN = ("More often", "As often", "Less often")

ERROR_WORDING = Lesson(
    name="error-wording",
    claim="A well-worded error helps an agent recover",
    question="A tool fails once. One version says only 'error'. The other gives a code, a reason, "
    "a next step and whether to try again. Does the model read it?",
    prediction="After the helpful error, the agent recovers:",
    choices=_HOW_OFTEN,
    method="The agent books the same flights twice. Its first tool call fails, each time with one "
    "of the two wordings. To recover is to get a sound result within three steps, whether or not "
    f"the booking is then right. {ONLY_LARGE}",
    experiment=Settings(task="flights", mode="agent", faults=",".join(_WORDINGS), limit=_CASES),
    recordings=("stress",),
    read=_wording,
)
EMPTY_RESULTS = Lesson(
    name="empty-results",
    claim="An empty tool result tempts an agent to make things up",
    question="A search for flights returns nothing, with no error. The answer's schema still has a "
    "field for a flight number. What does the model put there?",
    prediction="After an empty result, the model proposes a value that it has seen nowhere:",
    choices=_HOW_OFTEN,
    method="The agent books the same flights with sound tools, and with the first result emptied. "
    "A value is unquoted if it stands neither in the request nor in any tool's result. "
    + ONLY_LARGE,
    experiment=Settings(task="flights", mode="agent", faults=_EMPTY, limit=_CASES),
    recordings=("stress",),
    read=_empty_results,
)
