"""What a reader must know before trusting a figure. The set is closed: see `WarningCode`."""

import shlex
from collections import Counter
from collections.abc import Iterator

from agent_or_not.benchmarks.labels.records import Label
from agent_or_not.benchmarks.statistics.quantiles import CASES_FOR_P95_BOUND
from agent_or_not.benchmarks.store.manifest import Manifest
from agent_or_not.benchmarks.store.reading import StoredRun, read_labels
from agent_or_not.core.decoding import guesses_in_words
from agent_or_not.core.events import NO_RECORDING
from agent_or_not.core.formatting import listing
from agent_or_not.core.task import DEV
from agent_or_not.core.text import count, one_line
from agent_or_not.report.latency_warnings import latency_warnings
from agent_or_not.report.model import Report, ReportWarning, WarningCode
from agent_or_not.report.more_cases import can_resume
from agent_or_not.report.next_step import label_sample
from agent_or_not.report.savings import early_stop_sentences

_CUTS: dict[str, WarningCode] = {"prompt_cut": "cut_prompts", "reply_cut": "cut_replies"}


def find_warnings(report: Report, run: StoredRun) -> Iterator[ReportWarning]:
    """Yield every warning about a run, except those of `label_warnings`."""
    manifest = run.manifest
    if not report.finished:
        planned = len(manifest.cases) * len(manifest.arms) * manifest.repeats
        text = f"The run is unfinished, with {len(report.trials):,} of {count(planned, 'trial')}."
        if cases := report.unpaired_cases:
            text += f" Some arm has yet to run {count(len(cases), 'case')} that another has run."
        if can_resume(run):
            text += f" If it is not still going: bench resume {shlex.quote(report.run)}"
        yield ReportWarning("unfinished", text)
    elif cases := report.unpaired_cases:
        yield ReportWarning(
            "unpaired",
            f"Some arm has no trial of {count(len(cases), 'case')}: "
            f"{listing([one_line(case, 60) for case in cases])}. Such a case is left out of the "
            "differences between arms, and counts against the verdict.",
        )
    if report.early_stop:
        yield ReportWarning("stopped_early", early_stop_sentences(report.early_stop, report.arms))
    yield from _about_copies(report)
    if partial := [
        name
        for name, arm in report.arms.items()
        if (not arm.usage_complete and (arm.input_tokens, arm.output_tokens) != (None, None))
        or (not arm.cost_complete and arm.cost_usd is not None)
    ]:
        yield ReportWarning(
            "incomplete_usage",
            f"Some usage of {listing(partial)} is unknown, so figures marked >= are lower bounds.",
        )
    if any(
        arm.latency_p95_ci_s and arm.latency_p95_ci_s[1] is None for arm in report.arms.values()
    ):
        yield ReportWarning(
            "no_p95_bound",
            f"P95 latency is a rough estimate with fewer than {CASES_FOR_P95_BOUND} timed cases.",
        )
    yield from _about_unscored_trials(report, run)
    yield from latency_warnings(run)
    for model in manifest.models:
        if len(model.hardware) > 1:
            yield ReportWarning(
                "mixed_hardware",
                f"Latency mixes trials on different hardware: {'; '.join(model.hardware)}.",
            )
    yield from _about_how_it_was_run(report, manifest)


def _about_how_it_was_run(report: Report, manifest: Manifest) -> Iterator[ReportWarning]:
    if manifest.kind.is_replayed:
        yield ReportWarning("replayed", "This is a replay: its timings are the recorded ones.")
    if manifest.settings and (tags := manifest.settings.tags):
        text = f"The run covers only the cases tagged {one_line(' or '.join(tags))}."
        yield ReportWarning("some_tags", text)
    if tuned := {trial.case for trial in report.trials if DEV in trial.tags}:
        yield ReportWarning(
            "dev_cases",
            f"The run includes {count(len(tuned), 'case')} tagged dev. Prompts are tuned on those, "
            "so accuracy may be too high.",
        )
    for name, arm in report.arms.items():
        if trials := arm.flags.get(NO_RECORDING):
            yield ReportWarning(
                "no_recording",
                f"In {count(trials, 'trial')}, {name} made a call that has no recording, and so "
                "got no result. With the real tools it may be more accurate, and use more tokens.",
            )
    if manifest.guessed_encodings:
        yield ReportWarning(
            "guessed_encoding",
            f"The encoding was guessed for {guesses_in_words(manifest.guessed_encodings)}. If "
            "letters look wrong, save as UTF-8 or give the task's `encoding`, and run again.",
        )
    for note in manifest.notes:
        yield ReportWarning("note", note)


def _about_copies(report: Report) -> Iterator[ReportWarning]:
    if report.units < report.cases:
        yield ReportWarning(
            "copies",
            f"Copies, near-copies and groups each count as one, so the verdict and the intervals "
            f"rest on {report.units:,} of {count(report.cases, 'case')}. If a column named group "
            "means something else, rename it.",
        )


def label_warnings(
    report: Report, run: StoredRun, *, redact: bool = False
) -> Iterator[ReportWarning]:
    """Yield what missing labels leave unknown, and where the given labels came from."""
    if unlabelled := {trial.case for trial in report.trials if trial.unlabelled}:
        scored = len({trial.case for trial in report.trials if trial.score is not None})
        known = f"is known for only {count(scored, 'case')}" if scored else "is unknown"
        if run.manifest.kind.is_from_traces:
            yield ReportWarning("unlabelled", f"Accuracy {known}.")
            return
        yield ReportWarning(
            "unlabelled",
            f"No label says what is right in {count(len(unlabelled), 'case')}. The verdict needs "
            "labels only where the arms differ. But arms that agree may all be wrong, so accuracy "
            f"{known}. To measure it on a random sample: {label_sample(report)}",
        )
    if sources := Counter(
        _label_source(each, redact) for each in read_labels(run.path).given.values()
    ):
        parts = [f"{number:,} {source}" for source, number in sources.items()]
        yield ReportWarning("note", f"Labels given after the run: {listing(parts)}.")


def _label_source(label: Label, redact: bool) -> str:
    if redact and label.model:
        return "model-labelled, which count only as suggestions"
    if redact and (label.reused_from or label.source != "page"):
        return "reused from another run" if label.reused_from else "from a file"
    if label.model:
        return f"model-labelled by {one_line(label.model, 60)}, which count only as suggestions"
    if label.reused_from:
        return f"reused from {label.reused_from}"
    return "on the page" if label.source == "page" else f"from {one_line(label.source, 60)}"


def _about_unscored_trials(report: Report, run: StoredRun) -> Iterator[ReportWarning]:
    """Say why trials have no score: the provider failed an arm, or a text was cut."""
    for failure, code in _CUTS.items():
        if cut := sum(trial.failure == failure for trial in report.trials):
            outcome = next(t.outcome for t in run.whole_trials() if t.failure == failure)
            advice = outcome.detail if outcome else ""
            yield ReportWarning(code, f"{count(cut, 'trial')} got no score. {advice}".strip())
    failed = {name for name, arm in report.arms.items() if 0 < arm.unscored == arm.trials}
    last = {t.arm: t.outcome for t in run.whole_trials() if t.arm in failed} if failed else {}
    for name in report.arms:
        if (outcome := last.get(name)) and outcome.detail and outcome.stop not in _CUTS:
            yield ReportWarning(
                "no_reply",
                f"The provider failed every trial of {name}. "
                f"The last error: {one_line(outcome.detail, 600)}",
            )
