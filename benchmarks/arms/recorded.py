"""The arm that is a traced agent: its trials are read from the task's recording."""

from dataclasses import replace

from agent_or_not.benchmarks.arms.arm import Arm, Hooks, Rank
from agent_or_not.benchmarks.store.traces import ARM, as_trial
from agent_or_not.core.errors import InputError
from agent_or_not.core.events import Entry, Stop
from agent_or_not.core.harness import Harness
from agent_or_not.core.outcome import Outcome
from agent_or_not.core.task import Case
from agent_or_not.core.text import one_line
from agent_or_not.core.trace import Trace
from agent_or_not.core.trial import Trial
from agent_or_not.loading.task_file.recording import Recording


def _load_trial(case: Case, repeat: int) -> tuple[Trial, list[Entry]]:
    recording = case.data
    if not isinstance(recording, Recording) or not (
        recording.error or recording.answer is not None
    ):
        raise InputError(
            f"No answer of an agent is recorded for case {one_line(case.id, 60)}. The arm {ARM} "
            "needs a task that `bench distil` wrote, from traces that hold the answers."
        )
    trace = Trace(
        id=case.id,
        input=case.input,
        calls=recording.calls,
        turns=recording.turns,
        duration_s=recording.duration_s,
        total=recording.usage,
    )
    trial, (*entries, last) = as_trial(trace, repeat)
    if recording.error:
        outcome = Outcome("crash", recording.answer, detail=recording.error)
    elif recording.answer:
        outcome = Outcome("answered", recording.answer)
    else:
        outcome = Outcome("invalid_output", detail="Its answer does not fit the task's fields.")
    trial = replace(trial, outcome=outcome, recalled=True)
    if case.is_conversation:  # The trace's own duration includes the time that the user took.
        latencies_s = _turn_latencies_s(recording)
        trial = replace(trial, latency_s=sum(latencies_s) or None, turn_latencies_s=latencies_s)
    return trial, [*entries, replace(last, event=Stop(outcome))]


def _turn_latencies_s(recording: Recording) -> tuple[float, ...]:
    """Return the time of the calls after each message of the user's, if the trace records it."""
    latencies_s: list[float] = []
    for number, turn in enumerate(recording.turns):
        if not turn.duration_s:
            return ()
        if turn.heard or not latencies_s:
            latencies_s.append(0.0)
        tools_s = (call.duration_s or 0.0 for call in recording.calls if call.turn == number)
        latencies_s[-1] += turn.duration_s + max(tools_s, default=0.0)
    return tuple(latencies_s)


async def _never_run(harness: Harness) -> Outcome:
    raise AssertionError("a recorded arm is not run")


RECORDED = Arm(
    name=ARM,
    rank=Rank(90, is_stated=False),
    description="the traced agent, as it was recorded",
    run=_never_run,
    hooks=Hooks(load_recorded=_load_trial),
    note=(
        f"The figures of the traced agent ({ARM}) come from its traces. It ran elsewhere, on its "
        "own model, and without this run's limits on calls, tokens and time."
    ),
)
