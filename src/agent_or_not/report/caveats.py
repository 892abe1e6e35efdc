"""The warnings that could change a reader's mind about the verdict, each in one short sentence."""

from collections.abc import Iterator

from agent_or_not.core.formatting import listing
from agent_or_not.core.text import count, one_line
from agent_or_not.report.model import Report, WarningCode

SHORT_WARNINGS: dict[WarningCode, str] = {
    "unfinished": "The run is unfinished.",
    "unpaired": "Some cases were not run in every arm.",
    "cut_prompts": "The server cut some prompts short, so those trials have no score.",
    "cut_replies": "The output cap cut some replies short, so those trials have no score.",
    "dev_cases": "The prompts were tuned on some of these cases, so accuracy may be too high.",
    "some_tags": "The run covers only the cases with certain tags.",
    "no_recording": "Some tool calls had no recorded result, so real tools may differ.",
    "stopped_early": "The run skipped the trials that the verdict did not need.",
    "replayed": "This is a replay, with the recorded timings.",
    "harness_lag": "The machine was busy, so times may be overstated.",
    "saturated_model": "The model's machine was busy, so times may be overstated.",
    "shared_model": "Several trials ran at once, so each took longer than it would alone.",
    "warm_cache": "The provider had some cases cached, so times may be understated.",
    "start_up": "Some latencies include starting a command.",
    "queued": "Trials may have queued at your agent's URL. Time it with --concurrency 1.",
    "mixed_hardware": "Latency was measured on different machines.",
}
"""The gravest comes first. The summary's own figures already show what the other warnings say."""
_GIVEN_WHOLE: tuple[WarningCode, ...] = ("no_reply", "guessed_encoding")
"""The warnings that are of no use without the error or the file that they name."""


def caveats(report: Report) -> Iterator[str]:
    """Yield what no summary of this run may leave out."""
    messages = {warning.code: warning.message for warning in report.warnings}
    yield from (one_line(messages[code], 240) for code in _GIVEN_WHOLE if code in messages)
    yield from (text for code, text in SHORT_WARNINGS.items() if code in messages)
    if "copies" in messages:
        yield (
            f"Copies and related cases count as one, so the {count(report.cases, 'case')} weigh as "
            f"much as {report.units:,}."
        )
    yield from _about_the_setup(report)


def _about_the_setup(report: Report) -> Iterator[str]:
    arms = report.arms.values()
    if any(trial.faults for trial in report.trials):
        yield "Faults were injected on purpose."
    if any(trial.judge_usage for trial in report.trials):
        yield "A model judged the free-text answers, and it can err."
    if report.recorded_tools:
        yield "The tools were not run: their results were replayed."
    if recalled := [*dict.fromkeys(trial.arm for trial in report.trials if trial.recalled)]:
        yield f"The traced agent ({listing(recalled)}) was not run again: we used its traces."
    if len({frozenset(arm.skills) for arm in arms}) > 1:
        yield "The arms did not all use the same skills."
