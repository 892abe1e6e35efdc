"""Write a learned workflow as a task: its file, the held-out cases, and their recordings.

The files' names are fixed, and all that comes from a trace is written as JSON or YAML data.
"""

import re
import shlex
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count as numbers
from pathlib import Path

from agent_or_not.audit.answer_fields import AnswerReader, fields_for, write_lines
from agent_or_not.audit.effects import tool_names
from agent_or_not.audit.findings import AuditFinding, HeldOut, read_audit
from agent_or_not.audit.learner.examples import input_of
from agent_or_not.audit.learner.learning import LearnedWorkflow, learn
from agent_or_not.audit.learner.split import (
    MAX_CASE_CHARS,
    MAX_CASES,
    TrainTestSplit,
    has_ended,
)
from agent_or_not.audit.readers.reading import Progress
from agent_or_not.audit.savings.selection import as_shortcuts, learn_rules
from agent_or_not.audit.summary import FINDINGS, advice_for
from agent_or_not.benchmarks.load_task import load_task
from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.benchmarks.store.traces import ARM, traces_of
from agent_or_not.core.budget import Budget
from agent_or_not.core.errors import InputError
from agent_or_not.core.messages import Json
from agent_or_not.core.saving import save_new_files
from agent_or_not.core.shaping import as_text
from agent_or_not.core.text import count, one_line
from agent_or_not.core.trace import Trace
from agent_or_not.loading.case_files.records import VERBATIM
from agent_or_not.loading.limits import MB
from agent_or_not.loading.task_file.recording import RECORDING, Recording
from agent_or_not.pipelines.workflow.checks import call_bounds
from agent_or_not.pipelines.workflow.shortcuts import MAX_READS, Shortcut, shortcuts_as_data
from agent_or_not.pipelines.workflow.steps import as_data, as_yaml, every_step

TASK, CASES, RECORDINGS = "task.yaml", "cases.jsonl", "recording.jsonl"
_WITH_SHORTCUTS = "agent-shortcuts"
_FAMILIES = {
    "openai": r"(gpt-|o)\d[\w.-]*",
    "anthropic": r"claude-[\w.-]+",
    "gemini": r"gemini-[\w.-]+",
}
_ANY_TASK = "Do what the input asks."
_HEADER = """\
# `bench distil` wrote this task. Read the steps under `workflow`, and edit them as you see fit.
# The manual's page "Workflows" explains their syntax.
#
# The tools under `recorded_tools` do not run. They return the results that your traces recorded.
# Each is marked `read` if it only looks something up, or `write` if it may change something. If a
# tool is wrongly marked `write`, run `bench distil` again with `--reads TOOL`.
#
# To use your real tools, delete `recorded_tools`, and then connect them in one of two ways.
#
# 1. Through an MCP (Model Context Protocol) server. Give the server a name, such as shop, and
#    list the tools that may run. Each tool's name then starts with the server's, so change a step
#    such as `call: find` to `call: shop_find`.
#      mcp: {shop: {command: python, args: [server.py]}}
#      allow: [shop_find]
#
# 2. In Python, by passing these steps and your functions to `Task`. A function that changes
#    something needs the decorator @tool(risk="write"), and an entry in `permissions`.
#      Task(..., workflow=steps, tools=[find, refund], permissions={"refund": "allow"})
"""
_COMMENTS = {
    "shortcuts": "# Look-ups that code makes for an agent, as soon as an earlier result allows.\n",
    "variants": (
        "# Further arms that you can name in --mode. Each is an ordinary arm with the shortcuts\n"
        "# turned on. In a workflow, shortcuts help only the agent that it hands over to.\n"
    ),
}


@dataclass(frozen=True, kw_only=True)
class Distilled:
    """The result of `bench distil`: what was written, and how the workflow did when held out."""

    format: int = 1
    task: str
    cases: int
    labelled: int
    held_out: HeldOut
    model_arguments: tuple[str, ...]
    finding: AuditFinding
    writes: tuple[str, ...]
    """The tools that were taken to change something."""
    workflow: list[Json]
    shortcuts: list[Json]
    other_splits: tuple[float, ...]
    notes: tuple[str, ...]
    command: str
    """The command that gives the verdict."""


def distil(
    run: str | Path,
    out: str | Path,
    *,
    reads: str | Sequence[str] = (),
    progress: Progress = lambda *_: None,
) -> Distilled:
    """Do what `bench distil` does with an audited run, and return what it wrote.

    `reads` names tools that change nothing, besides those that the audit was told of.
    """
    stored, folder = StoredRun.open(Path(run)), Path(out)
    audit = read_audit(stored.path)
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder. Choose another --out.")
    stated = [*tool_names(reads), *(audit.stated_reads if audit else ())]
    with closing(TrainTestSplit(audit.seed if audit else 0, stated)) as split:
        for done, trace in enumerate(traces_of(stored), 1):
            split.add(trace)
            progress("traces", done, audit.traces if audit else 0)
        split.effects.check_stated_reads()
        learned = learn(split, progress)
        if learned.held_out is None:
            why = FINDINGS[learned.finding]
            if audit and audit.held_out:
                why = "It was stored with --redact. Audit the traces again without it."
            raise InputError(f"No workflow can be distilled from {stored.path}. {why}")
        examples = list(split.training_traces())
        cases = split.cases()
        shortcuts = as_shortcuts(learn_rules(split))
    try:
        with tempfile.TemporaryDirectory() as draft:
            notes = _write(Path(draft), learned, shortcuts, examples, cases, split.effects.reads)
            names = (CASES, RECORDINGS, TASK)
            save_new_files({folder / name: Path(draft, name).read_bytes() for name in names})
    except OSError as error:
        raise InputError(
            f"{folder} cannot be written ({error.strerror or error}). Choose another --out."
        ) from error
    labelled = sum(map(_is_labelled, cases))
    keeps_agent = learned.finding == "agent" or any(map(_is_conversation, cases))
    if shortcuts and (keeps_agent or (audit and not reads and advice_for(audit) == "shortcuts")):
        command = _shortcuts_command(folder / TASK, cases)
    else:
        command = _command(folder / TASK, learned, cases)
    return Distilled(
        task=str(folder / TASK),
        cases=len(cases),
        labelled=labelled,
        held_out=learned.held_out,
        model_arguments=learned.model_arguments,
        finding=learned.finding,
        writes=split.effects.writes,
        workflow=as_data(learned.workflow),
        shortcuts=shortcuts_as_data(shortcuts),
        other_splits=learned.other_splits,
        notes=(
            *split.effects.notes(),
            *learned.notes,
            *_cautions(learned, cases, split.inputs - split.inputs // 2),
            *notes,
            *_load_errors(folder / TASK),
        ),
        command=command + _model_flag(audit.model if audit else None),
    )


def _model_flag(model: str | None) -> str:
    """Return ` --model` with the traced agent's model, if its name shows who serves it."""
    served = (name for name, family in _FAMILIES.items() if re.fullmatch(family, model or ""))
    return next((f" --model {provider}:{model}" for provider in served), "")


def _command(task: Path, learned: LearnedWorkflow, cases: Sequence[Trace]) -> str:
    """Return the command that runs the task, with a budget for all the steps of the workflow."""
    rival = ARM if any(map(has_ended, cases)) else "agent"
    words, usual = ["bench", "run", str(task), "--mode", f"workflow,{rival}"], Budget()
    if (calls := max(len(trace.calls) for trace in cases)) > usual.max_tool_calls:
        words += ["--max-tool-calls", str(calls)]
    if (turns := call_bounds(learned.workflow).model_calls) > usual.max_turns:
        words += ["--max-turns", str(turns)]
    return shlex.join(words)


def _shortcuts_command(task: Path, cases: Sequence[Trace]) -> str:
    """Return the command that runs the agent with and without shortcuts, on an ample budget."""
    usual = Budget()
    calls = max(usual.max_tool_calls, MAX_READS + max(len(trace.calls) for trace in cases))
    turns = max(usual.max_turns, *(len(trace.turns) + 1 for trace in cases))
    budget = "--max-turns", str(turns), "--max-tool-calls", str(calls)
    return shlex.join(["bench", "run", str(task), "--mode", f"agent,{_WITH_SHORTCUTS}", *budget])


def _user_messages(trace: Trace) -> Json:
    """Return a case's input and, for a conversation, the later messages that the agent answered."""
    first = replace(trace, turns=trace.turns[:1])
    later = [text for turn in trace.turns[1:] if (text := "\n\n".join(turn.heard).strip())]
    if not (later and input_of(first)):
        return {VERBATIM: input_of(trace)}
    return {VERBATIM: input_of(first), "user_turns": later}


def _is_conversation(trace: Trace) -> bool:
    return "user_turns" in _user_messages(trace)


def _is_labelled(trace: Trace) -> bool:
    return trace.expected is not None


def _write(
    folder: Path,
    learned: LearnedWorkflow,
    shortcuts: Sequence[Shortcut],
    examples: Sequence[Trace],
    traces: Sequence[Trace],
    reads: frozenset[str],
) -> list[str]:
    cases = dict(zip(_ids(traces), traces, strict=True))
    rows = [
        {"id": name}
        | _user_messages(trace)
        | ({"expected": trace.expected} if _is_labelled(trace) else {})
        for name, trace in cases.items()
    ]
    fields = fields_for(traces, examples)
    write_lines(folder / CASES, rows)
    reader = AnswerReader(fields)
    recordings = [_recording(name, trace, reader) for name, trace in cases.items()]
    write_lines(
        folder / RECORDINGS,
        (RECORDING.dump_python(each, exclude_defaults=True) for each in recordings),
    )
    tools = {call.tool for trace in (*examples, *traces) for call in trace.calls if not call.failed}
    tools |= {step.call for step in every_step(learned.workflow) if step.call}
    tools |= {name for s in shortcuts for name in (s.after, *(t.call for t in s.steps)) if name}
    task = {
        "instructions": _instructions(examples),
        "fields": fields,
        "cases": CASES,
        "recording": RECORDINGS,
        "recorded_tools": {name: "read" if name in reads else "write" for name in sorted(tools)},
        # With no step to take, the single call reads the input.
        "workflow": as_data(learned.workflow) or [{"gather": True}],
    }
    if shortcuts:
        variants = {_WITH_SHORTCUTS: {"arm": "agent", "shortcuts": True}}
        if call_bounds(learned.workflow).hands_over and learned.finding != "agent":
            variants["workflow-shortcuts"] = {"arm": "workflow", "shortcuts": True}
        task |= {"shortcuts": shortcuts_as_data(shortcuts), "variants": variants}
    parts = [_HEADER, *(_COMMENTS.get(k, "") + as_yaml({k: value}) for k, value in task.items())]
    (folder / TASK).write_text(as_text("\n".join(parts)), "utf-8")
    notes = []
    if any(spec.get("match") == "contains" for spec in fields.values()):
        notes.append("The agent answers in sentences, so an answer that contains its label counts.")
    if any("rubric" in spec for spec in fields.values()):
        notes.append(
            "The answers are free text, so a model judges them by the task's `rubric`. It is the "
            "run's first model, unless you give --judge-model."
        )
    if unfit := sum(each.answer == {} for each in recordings):
        notes.append(
            f"The agent's answer fits no field in {count(unfit, 'case')}, where it will score 0. "
            f"To be fair to it, fill in `answer` in {RECORDINGS}."
        )
    return notes


def _ids(traces: Sequence[Trace]) -> Iterator[str]:
    taken = set()
    for stem in (one_line(trace.id, 200).strip() or "trace" for trace in traces):
        names = (stem if number == 1 else f"{stem}-{number}" for number in numbers(1))
        taken.add(name := next(name for name in names if name not in taken))
        yield name


def _recording(name: str, trace: Trace, reader: AnswerReader) -> Recording:
    return Recording(
        case=name,
        calls=trace.calls,
        turns=(*(replace(turn, heard=()) for turn in trace.turns[:1]), *trace.turns[1:]),
        answer=None if trace.answer is None else reader.read(trace.answer),
        error=trace.error,
        usage=trace.usage,
        duration_s=trace.duration_s,
    )


def _instructions(examples: Sequence[Trace]) -> str:
    """Return the lines that most system prompts share. Others may be about one customer."""
    prompts = [trace.instructions.splitlines() for trace in examples if trace.instructions]
    seen = Counter(line for lines in prompts for line in set(lines))
    shared = Counter(
        "\n".join(line for line in lines if seen[line] * 2 > len(prompts)) for lines in prompts
    )
    return max(shared, key=shared.__getitem__, default="").strip() or _ANY_TASK


def _cautions(learned: LearnedWorkflow, cases: Sequence[Trace], held_out: int) -> Iterator[str]:
    if len(cases) < held_out:
        yield (
            f"The cases are {len(cases):,} of {held_out:,} held-out inputs: a seeded sample of at "
            f"most {MAX_CASES:,} or {MAX_CASE_CHARS // MB} MB, less those with no recorded answer."
        )
    if not any(map(has_ended, cases)):
        yield f"The traces hold no answers, so the arm {ARM} cannot be used."
    if conversations := sum(map(_is_conversation, cases)):
        yield (
            f"In {count(conversations, 'conversation')} the user says what was recorded, whatever "
            "an arm replies. For a user who reacts, add a `user_goal` and give --user-model. The "
            "workflow runs its steps for every message, so guard its writes before you run it."
        )
    if learned.model_arguments:
        yield (
            "A model will seldom write an argument exactly as the agent did, and any other call "
            "has no recording. Connect the real tools before you trust a verdict."
        )
    if unlabelled := len(cases) - sum(map(_is_labelled, cases)):
        yield (
            f"No label is known for {count(unlabelled, 'case')}, so the verdict will rest on "
            "agreement, and on `bench label` where the arms differ."
        )


def _load_errors(task: Path) -> Iterator[str]:
    try:
        load_task(str(task))
    except InputError as error:
        yield f"The task needs mending before it can run. {one_line(str(error), 600)}"
