"""Make a run of an agent's traces, and say what they show."""

import itertools
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import overload

from agent_or_not.audit.answer_fields import fields_for
from agent_or_not.audit.disk_list import DiskList
from agent_or_not.audit.effects import tool_names
from agent_or_not.audit.findings import (
    MAX_COMPARED,
    Audit,
    SkippedTrace,
    redact_audit,
    save_audit,
)
from agent_or_not.audit.learner.learning import LearnedWorkflow, finding_for_any_names, learn
from agent_or_not.audit.learner.split import TrainTestSplit, has_ended, select_task_cases
from agent_or_not.audit.partings import Parting
from agent_or_not.audit.readers.reading import Progress, find_sources, read_traces
from agent_or_not.audit.readers.scores import has_uncounted_score
from agent_or_not.audit.readers.trace_format import trace_formats
from agent_or_not.audit.savings.measuring import measure_savings
from agent_or_not.audit.scorer import TraceScorer
from agent_or_not.audit.shadow import ShadowTest, shadow_test, with_skipped
from agent_or_not.audit.totals import TraceTotals
from agent_or_not.benchmarks.load_task import load_task
from agent_or_not.benchmarks.store.manifest import Manifest
from agent_or_not.benchmarks.store.traces import ARM, FIELD, as_trial
from agent_or_not.benchmarks.store.writing import LOCK, RunWriter, refuse_used_folder, write_run
from agent_or_not.core.errors import InputError
from agent_or_not.core.hashing import seeded_bytes
from agent_or_not.core.run_files import AUDIT, EVENTS, MANIFEST, TRIALS
from agent_or_not.core.task import Task
from agent_or_not.core.text import count, encodable, one_line
from agent_or_not.core.threads import run_blocking
from agent_or_not.core.trace import Skipped, Trace
from agent_or_not.core.trial import Trial, UnlabelledField
from agent_or_not.pipelines.workflow.steps import as_data
from agent_or_not.report.pseudonyms import Pseudonyms
from agent_or_not.report.trials.redaction import REDACTED, TRACES, tool_name

_MAX_NAMED = 1000
_MAX_VOLUME = 10**12
_MAX_PARTING_CHARS = 5_000_000


@overload
def audit(
    traces: str | Path | Sequence[str | Path],
    *,
    out: str | Path | None = ...,
    seed: int = ...,
    redact: bool = ...,
    reads: str | Sequence[str] = ...,
    group_by: str | None = ...,
    volume: int | None = ...,
    progress: Progress = ...,
) -> Audit: ...
@overload
def audit(
    traces: str | Path | Sequence[str | Path],
    *,
    against: Task | str | Path,
    model: str | None = ...,
    base_url: str | None = ...,
    redact: bool = ...,
    reads: str | Sequence[str] = ...,
    progress: Progress = ...,
) -> ShadowTest: ...
def audit(
    traces: str | Path | Sequence[str | Path],
    *,
    out: str | Path | None = None,
    seed: int = 0,
    redact: bool = False,
    reads: str | Sequence[str] = (),
    group_by: str | None = None,
    volume: int | None = None,
    against: Task | str | Path | None = None,
    model: str | None = None,
    base_url: str | None = None,
    progress: Progress = lambda *_: None,
) -> Audit | ShadowTest:
    """Do what `bench audit` does with these files and folders, and return what it found.

    `reads` names tools that change nothing, where their names and results do not show it.
    `group_by` is the key under which each trace names its intent. Without it, intents are found.
    `volume` is the number of traces a month, for the saving in dollars a month.
    With `against`, that task's workflow is replayed on the traces, and `model` may route for it.
    """
    paths = [Path(traces)] if isinstance(traces, str | Path) else list(map(Path, traces))
    if (model or base_url) and not (against and model):
        raise InputError("An audit calls a model only as a router. Give --against and --model.")
    if against is None:
        return _audit(paths, out, seed, redact, reads, group_by, volume, progress)
    if out or seed or group_by or volume is not None:
        raise InputError(
            "--against learns and stores nothing. Drop --out, --seed, --group-by and --volume. To "
            "keep the result, give --json."
        )
    task = load_task(against if isinstance(against, Task) else str(against), with_cases=False).task
    skips = _SkipCounter()
    testing = shadow_test(
        skips.at_least_one(paths, read_traces(paths, progress)),
        task,
        reads=reads,
        model=model,
        base_url=base_url,
        pseudonym=Pseudonyms.of_user() if redact else None,
        progress=progress,
    )
    return with_skipped(run_blocking(testing), skips.skipped)


def _audit(
    paths: Sequence[Path],
    out: str | Path | None,
    seed: int,
    redact: bool,
    reads: str | Sequence[str],
    group_by: str | None,
    volume: int | None,
    progress: Progress,
) -> Audit:
    if volume is not None and not (type(volume) is int and 1 <= volume <= _MAX_VOLUME):
        raise InputError(
            f"--volume is the number of traces a month. Give one from 1 to {_MAX_VOLUME:,}."
        )
    flags = [*["--seed", str(seed)] * bool(seed), *["--redact"] * redact]
    if stated := tool_names(reads):
        flags += ["--reads", ",".join(stated)]
    flags += ["--group-by", group_by] if group_by else []
    flags += ["--volume", str(volume)] if volume else []
    folder = None if out is None else Path(out)
    if folder:
        refuse_used_folder(folder)
    skips = _SkipCounter()
    readable = skips.at_least_one(paths, read_traces(paths, progress, group_by))
    pseudonym = Pseudonyms.of_user() if redact else None
    task = one_line(paths[0].resolve().name.partition(".")[0]) or "traces"
    sources = [TRACES] if redact else map(str, paths)
    manifest = Manifest(
        origin="audit",
        task=pseudonym("task", task) if pseudonym else task,
        arms=(ARM,),
        command=encodable(shlex.join(["bench", "audit", *sources, *flags])),
        inputs=()
        if redact
        else tuple(encodable(str(each.resolve())) for each in find_sources(paths)),
    )
    with write_run(folder, manifest) as writer, closing(TrainTestSplit(seed, stated)) as split:
        try:
            totals, named = TraceTotals(), 0
            with closing(_TrialWriter(writer, pseudonym)) as trials:
                for trace in readable:
                    trace = replace(trace, id=encodable(trace.id))
                    named += trace.intent is not None
                    totals.add(trace)
                    split.add(trace)
                    trials.add(trace)
                if group_by and not named:
                    raise InputError(
                        f"No trace has a value under {one_line(group_by)!r}. Give --group-by a key "
                        "of the records, or of their metadata or attributes, or leave it out."
                    )
                split.effects.check_stated_reads()
                learned = learn(split, progress)
                trials.score_labelled(split, learned)
                writer.save(trials.completed(manifest))
            found = _result(writer.path, totals, skips, split, learned)
            savings, shortcuts = measure_savings(split, learned, volume, progress)
            found = replace(found, savings=savings, shortcuts=shortcuts)
            if (finding := finding_for_any_names(split, learned, progress)) != found.finding:
                assumed = tuple(sorted(split.effects.possible_reads))
                found = replace(found, finding=finding, possible_reads=assumed, other_splits=())
            found = redact_audit(found, pseudonym) if pseudonym else found
            save_audit(found, writer.path)
        except BaseException:
            _discard(writer)
            raise
    return replace(found, run=str(writer.path))  # The caller must be able to find the run.


class _SkipCounter:
    """Passes readable traces on, and counts those that were skipped."""

    def __init__(self) -> None:
        self.skipped = self.unrelated = 0
        self.named: list[SkippedTrace] = []

    def at_least_one(
        self, paths: Sequence[Path], read: Iterable[Trace | Skipped]
    ) -> Iterator[Trace]:
        """Return the readable traces, or raise `InputError` at once if there is none."""
        readable = self.readable(read)
        if (first := next(readable, None)) is None:
            raise InputError(self.why_no_traces(paths))
        return itertools.chain([first], readable)

    def readable(self, read: Iterable[Trace | Skipped]) -> Iterator[Trace]:
        for each in read:
            if isinstance(each, Trace):
                yield each
            elif not each.broken:
                self.unrelated += 1
            else:
                self.skipped += 1
                if len(self.named) < _MAX_NAMED:
                    self.named.append(SkippedTrace(one_line(each.where, 500), each.reason))

    def why_no_traces(self, paths: Sequence[Path]) -> str:
        lines = [f"No trace of an agent was found in {', '.join(map(str, paths[:3]))}."]
        lines += [f"  {each.where}: {each.reason}." for each in self.named[:5]]
        if self.unrelated:
            lines.append(f"  No span is of a model or a tool, in {count(self.unrelated, 'trace')}.")
        lines.append("Give a run of bench, or JSON in one of these shapes:")
        return "\n".join([*lines, *(f"  {each.name}: {each.shape}" for each in trace_formats())])


class _TrialWriter:
    """Writes traces as trials. A labelled one waits on disk until the scorer is known."""

    def __init__(self, writer: RunWriter, pseudonym: Pseudonyms | None) -> None:
        self._writer, self._pseudonym = writer, pseudonym
        self._labelled = DiskList[Trace]()
        self._repeats = Counter[str]()
        self._counts = Counter[str]()

    def add(self, trace: Trace) -> None:
        if trace.expected is None:
            self._write(trace)
        else:
            self._labelled.add(trace)

    def score_labelled(self, split: TrainTestSplit, learned: LearnedWorkflow) -> None:
        """Score by the fields that `bench distil` writes, or would write with more traces."""
        if not len(self._labelled):
            return
        cases, examples = split.cases(), list(split.training_traces())
        if not (learned.held_out and any(trace.expected is not None for trace in cases)):
            cases = examples = select_task_cases(self._labelled)
        scores: Iterable[float | None] = [None] * len(self._labelled)
        with suppress(InputError):  # The labels have no common shape.
            fields = fields_for(cases, examples)
            if not any("rubric" in spec for spec in fields.values()):
                scores = TraceScorer(fields).scores(self._labelled)
        for trace, score in zip(self._labelled, scores, strict=True):
            if score is not None and has_ended(trace):
                self._counts["scored"] += 1
                self._counts["overruled"] += trace.score not in (None, score)
                trace = replace(trace, score=score)
            self._write(trace)

    def _write(self, trace: Trace) -> None:
        if has_uncounted_score(trace):
            self._counts["other scale"] += 1
        elif trace.score is None:
            self._counts["unlabelled" if trace.expected is None else "not scorable"] += 1
        stored = _redacted(trace, self._pseudonym) if self._pseudonym else trace
        trial, entries = as_trial(stored, self._repeats[stored.id])
        self._writer.add_trial(_unlabelled(trial) if trial.score is None else trial, entries)
        self._repeats[stored.id] += 1

    def completed(self, manifest: Manifest) -> Manifest:
        repeats, notes = self._repeats, tuple(self._notes())
        return replace(manifest, cases=tuple(repeats), repeats=min(repeats.values()), notes=notes)

    def _notes(self) -> Iterator[str]:
        said = {
            "scored": "The agent's answer was compared with the `expected` answer in {}.",
            "overruled": "The result differs from the trace's own score in {}.",
            "not scorable": (
                "Accuracy leaves out {}, in which the agent's answer is missing, or the expected "
                "answer needs a judge model or has another shape than the rest."
            ),
            "other scale": (
                "Accuracy leaves out the scores of {}. Only one scorer counts, and only if all its "
                "scores are on a scale from 0 to 1."
            ),
            "unlabelled": (
                "There is no score and no expected answer in {}. Such traces count in spending "
                "and latency, and not in accuracy."
            ),
        }
        for kind, note in said.items():
            if self._counts[kind]:
                yield note.format(count(self._counts[kind], "trace"))
        if self._pseudonym:
            yield "The run is stored without its text, so no workflow can be distilled from it."

    def close(self) -> None:
        self._labelled.close()


def _unlabelled(trial: Trial) -> Trial:
    """Mark a trial as lacking a label, lest it pass for one that the environment spoilt."""
    answer = trial.outcome and trial.outcome.answer
    return replace(
        trial,
        unlabelled={FIELD: UnlabelledField(1.0, seeded_bytes(answer).hex() if answer else "")},
    )


def _redacted(trace: Trace, pseudonym: Pseudonyms) -> Trace:
    worked = {call.tool for call in trace.calls if not call.failed}
    return Trace(
        id=pseudonym("case", trace.id),
        calls=tuple(
            replace(c, tool=tool_name(c.tool, worked), arguments=None, result=c.result and REDACTED)
            for c in trace.calls
        ),
        turns=tuple(replace(turn, text=turn.text and REDACTED, heard=()) for turn in trace.turns),
        calls_missing=trace.calls_missing,
        score=trace.score,
        error=trace.error and REDACTED,
        duration_s=trace.duration_s,
        total=trace.total,
    )


def _result(
    run: Path,
    totals: TraceTotals,
    skips: _SkipCounter,
    split: TrainTestSplit,
    learned: LearnedWorkflow,
) -> Audit:
    paths, compared = totals.paths(), list(_compared(split, learned))
    calls = sum(len(path.tools) * path.traces for path in paths)
    return Audit(
        run=str(run),
        traces=totals.traces,
        skipped=skips.skipped,
        skipped_traces=tuple(skips.named),
        input_tokens=totals.input_tokens,
        output_tokens=totals.output_tokens,
        tool_calls=None if totals.with_unknown_calls else calls,
        traces_with_unknown_calls=totals.with_unknown_calls,
        failed_calls=totals.failed_calls,
        never_worked=totals.never_worked(),
        paths=paths,
        loops=totals.loops(),
        repeated_calls=totals.repeated_calls(),
        spent=totals.spent,
        choosing=totals.choosing,
        model=totals.usual_model(),
        seed=split.seed,
        held_out=learned.held_out,
        other_splits=learned.other_splits,
        intents=learned.intents,
        workflow=tuple(as_data(learned.workflow)),
        partings=tuple(each for each in compared if isinstance(each, Parting)),
        reproduced_traces=tuple(each for each in compared if isinstance(each, str)),
        model_arguments=learned.model_arguments,
        stated_reads=tuple(sorted(split.effects.stated_reads)),
        writes=split.effects.writes,
        finding=learned.finding,
        notes=(*split.effects.notes(), *learned.notes, *_notes(totals, skips)),
    )


def _compared(split: TrainTestSplit, learned: LearnedWorkflow) -> Iterator[Parting | str]:
    """Yield where each of the first held-out traces parts from the workflow, or else its id."""
    replayer, chars = learned.replayer, 0
    for trace in itertools.islice(itertools.chain.from_iterable(split.held_out()), MAX_COMPARED):
        if replayer is None or chars > _MAX_PARTING_CHARS:
            return
        found = replayer.parting(trace, replayer.replay(trace)) or trace.id
        chars += len(repr(found))
        yield found


def _notes(totals: TraceTotals, skips: _SkipCounter) -> Iterator[str]:
    if totals.list_priced:
        calls = count(totals.list_priced, "model call")
        yield f"The cost of {calls} was not recorded, and is estimated at today's list prices."
    for figure, lacking in totals.unrecorded.items():
        if 0 < lacking < totals.spent.model_calls:
            yield f"No {figure} is known for {count(lacking, 'model call')}: that sum is too low."
    if skips.unrelated:
        yield f"Left out, with no span of a model or a tool: {count(skips.unrelated, 'trace')}."


def _discard(writer: RunWriter) -> None:
    """Delete a half-written audit, which would otherwise pass for a whole one."""
    writer.close()
    with suppress(OSError):
        for name in (AUDIT, MANIFEST, TRIALS, EVENTS, LOCK):
            (writer.path / name).unlink(missing_ok=True)
        writer.path.rmdir()
