"""The summary of an audit, which the terminal and the top of the page both give.

Its parts are what to do, how often that is right, what it saves, how sure that is, and the next
step.
"""

import itertools
import shlex
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from agent_or_not.audit.findings import (
    MOSTLY_FIXED,
    PARTLY_FIXED,
    Audit,
    AuditFinding,
    HeldOut,
    finding_at,
)
from agent_or_not.audit.saving_figures import Savings
from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.core import formatting as units
from agent_or_not.core.text import count, one_line
from agent_or_not.core.trace import MIN_INPUTS, MIN_TRACES
from agent_or_not.report.next_step import unused_folder
from agent_or_not.report.trials.failures import trace_command

Advice: TypeAlias = Literal["none", "workflow", "workflow_in_part", "shortcuts", "agent"]

FINDINGS: dict[AuditFinding, str] = {
    "calls_unknown": "The traces do not show all of the agent's tool calls.",
    "too_few": f"An audit needs at least {MIN_TRACES} traces, with {MIN_INPUTS} different inputs.",
    "paths_only": "The traces lack the inputs, or the tools' arguments and results.",
    "workflow": "This agent follows fixed steps on most requests.",
    "partly": "This agent follows fixed steps on only some requests.",
    "agent": "Fixed steps can do little of this agent's work.",
}
_HEADLINES: dict[Advice, str] = {
    "none": "These traces are not enough for a finding",
    "workflow": "Use a fixed workflow",
    "workflow_in_part": "Keep the agent, and move part of its work into a workflow",
    "shortcuts": "Keep the agent, and add shortcuts",
    "agent": "Keep the agent",
}
_MARKS: dict[AuditFinding, str] = {
    "workflow": f"{MOSTLY_FIXED:.0%} or more, which is enough to advise a workflow",
    "partly": f"at least {PARTLY_FIXED:.0%}, but a full workflow needs {MOSTLY_FIXED:.0%}",
    "agent": f"under {PARTLY_FIXED:.0%}, which is too little for even a partial workflow",
}
_LINE_CHARS = 90


@dataclass(frozen=True)
class AuditSummary:
    advice: Advice
    headline: str
    parts: dict[str, str]
    """Each paragraph under its heading, in the order in which they are read."""
    next_step: str
    command: str
    """The command that takes the next step."""


def summarise(audit: Audit, run: StoredRun) -> AuditSummary:
    advice = advice_for(audit)
    headline, parts = _HEADLINES[advice], {"What to do": _what_to_do(audit, advice)}
    if advice == "workflow" and audit.held_out and audit.held_out.coverage_ci[0] < MOSTLY_FIXED:
        headline += " for now"
    if _is_clear(audit.savings) and audit.savings.by and advice.startswith(audit.savings.by):
        headline += f": that saves {percent(audit.savings.model_calls_share or 0)} of model calls"
    if held := audit.held_out:
        parts |= {
            "How often it matches the agent": _how_often(audit, held, advice),
            "What it saves": _saving(audit.savings, held),
            "How sure that is": _how_sure(audit, held, advice),
        }
    texts = {heading: " ".join(sentences) for heading, sentences in parts.items()}
    return AuditSummary(advice, f"{headline}.", texts, *_next_step(audit, run, advice))


def advice_for(audit: Audit) -> Advice:
    """Advise the change that clearly saves most, and otherwise go by the finding."""
    savings = audit.savings
    if audit.held_out is None:
        return "none"
    finding = finding_at(audit.held_out.share_by_code) if audit.possible_reads else audit.finding
    if finding == "workflow":
        return "workflow"
    if _is_clear(savings):
        return "shortcuts" if savings.by == "shortcuts" else "workflow_in_part"
    may_save = savings.by == "workflow" or savings.model_calls_share is None
    return "workflow_in_part" if finding == "partly" and may_save else "agent"


def _is_clear(savings: Savings) -> bool:
    return bool(savings.model_calls_share_ci and savings.model_calls_share_ci[0] > 0)


def _what_to_do(audit: Audit, advice: Advice) -> Iterator[str]:
    yield FINDINGS[audit.finding]
    if audit.possible_reads:
        yield (
            f"But the traces do not show whether {_names(audit.possible_reads)} can change "
            "anything, so code must be wary and takes over less. If some of these only read, audit "
            "again and name them in --reads."
        )
    if advice == "shortcuts":
        yield (
            "Some of the agent's look-ups follow from an earlier result. A shortcut is code that "
            "makes such a look-up at once, so the model need not ask for it."
        )
        first = audit.shortcuts[0]
        yield f"The best one calls {_names(first.calls)} after {_names([first.after])}."
    elif advice == "agent" and not audit.possible_reads and len(audit.paths) > 1:
        yield (
            f"Its {count(audit.traces, 'trace')} called tools in {len(audit.paths):,} different "
            "sequences."
        )
    elif advice.startswith("workflow"):
        yield (
            "A workflow is plain code that makes the same tool calls, and leaves any request that "
            "it does not know to the agent."
        )
        if len(names := [each.name for each in audit.intents if each.coverage]) > 1:
            yield f"It has steps for {len(names):,} kinds of request: {_names(names)}."
    if audit.model_arguments and advice != "shortcuts":
        yield f"No rule explains {_names(audit.model_arguments)}, so a model must write that."


def _names(names: Sequence[str]) -> str:
    """List as many whole names as fit on a line, and count the rest."""
    shown = [one_line(name, _LINE_CHARS) for name in names]
    fitting = sum(chars <= _LINE_CHARS for chars in itertools.accumulate(map(len, shown)))
    return units.listing(shown, fitting)


def _how_often(audit: Audit, held: HeldOut, advice: Advice) -> Iterator[str]:
    if advice != "shortcuts":
        yield from replay_results(held, has_writes=audit.writes != ())
        return
    reads = sum(each.reads for each in audit.shortcuts)
    used = reads - sum(each.unused_reads for each in audit.shortcuts)
    yield (
        "The shortcuts were learned from some of the traces, and tested on others. "
        f"They made {count(reads, 'look-up')}, and the agent needed {used:,} of those "
        f"({percent(used / max(reads, 1))}). The rest only add tokens. A full workflow matched "
        f"the agent's calls in {held.reproduced:,} of {count(held.traces, 'trace')}."
    )


def replay_results(held: HeldOut, *, has_writes: bool) -> Iterator[str]:
    yield (
        f"The audit learned a workflow from some of the traces, and tested it on {held.traces:,} "
        f"others. It made the same tool calls as the agent in {held.reproduced:,} of those "
        f"({percent(held.coverage)}), and different calls in {held.diverged or 'none'}."
    )
    if held.handed_over:
        yield f"In {held.handed_over:,} it left the request to the agent."
    if held.model_written:
        yield (
            f"In {held.model_written:,} of the {held.reproduced:,}, a model still wrote arguments "
            "at every step, which saves nothing."
        )
    if held.wrong_writes:
        yield (
            f"In {count(held.wrong_writes, 'trace')} it would have changed something that the "
            "agent did not, so it now leaves those changes to the agent."
        )
    elif has_writes and held.wrong_writes == 0:
        yield "It never changed data that the agent left alone."


def _saving(savings: Savings, held: HeldOut) -> Iterator[str]:
    if savings.model_calls_share is None:
        yield "That is unknown, since the traces do not record each model call."
        return
    if savings.by is None:
        yield "Nothing. No workflow or shortcut that was found saves more than it adds."
        return
    change = "Shortcuts save" if savings.by == "shortcuts" else "The workflow saves"
    yield (
        f"{change} {savings.model_calls_saved:,} of the {savings.model_calls:,} model calls in the "
        f"test traces ({percent(savings.model_calls_share)})."
    )
    if savings.by == "workflow" and held.diverged:
        yield "No saving is counted where its calls differ from the agent's."
    shares = {"tokens": savings.tokens_share, "cost": savings.cost_share}
    if known := [f"{percent(s)} of the {name}" for name, s in shares.items() if s is not None]:
        yield f"After the tokens that the change adds, it saves {' and '.join(known)}."
    if unknown := [name for name, share in shares.items() if share is None]:
        yield f"The saving in {' and '.join(unknown)} is unknown, as the traces lack those figures."
    if savings.usd_per_month is not None:
        volume = count(savings.volume or 0, "trace")
        yield f"At {volume} a month, it saves {usd(savings.usd_per_month)} a month."
    elif savings.cost_share is not None:
        yield "To see dollars, give bench audit your number of requests a month as --volume."


def _how_sure(audit: Audit, held: HeldOut, advice: Advice) -> Iterator[str]:
    savings = audit.savings
    intervals: dict[str, tuple[tuple[float, float] | None, Callable[[float], str]]] = {
        "of the model calls": (savings.model_calls_share_ci, percent),
        "of the cost": (savings.cost_share_ci, percent),
        "a month": (savings.usd_per_month_ci, usd),
    }
    saved = [f"{units.span(ci, spell)} {of}" for of, (ci, spell) in intervals.items() if ci]
    claims = [f"the saving is {units.listing(saved)}"] if saved and savings.by else []
    if advice != "shortcuts":
        matched = units.span(held.coverage_ci, percent)
        claims.insert(0, f"the workflow matches the agent on {matched} of such requests")
    yield f"With 95% confidence, {', and '.join(claims)}."
    if savings.by and not _is_clear(savings):
        yield "So there may be no saving at all."
    if advice != "shortcuts":
        yield from doubts(held, audit.other_splits)
    yield "All this comes from replaying the traces. No model ran, and no answer was compared."
    is_routed = len(audit.intents) > 1 or any("route" in step for step in audit.workflow)
    if is_routed and advice.startswith("workflow"):
        yield "A simple text classifier stood in for the model that tells the kind of request."


def doubts(held: HeldOut, other_splits: Sequence[float]) -> Iterator[str]:
    if other_splits:
        shares = units.listing([percent(share) for share in sorted(other_splits)])
        yield (
            f"In {count(len(other_splits), 'more test')}, each with the traces split in two "
            f"at random again, a workflow matched the agent on {shares}."
        )
        found = finding_at(statistics.median_low(other_splits))
        is_unanimous = {*map(finding_at, other_splits)} == {found}
        which = "Each result is" if is_unanimous else "The middle result is"
        yield f"{which} {_MARKS[found]}."
    low, high = held.coverage_ci
    if finding_at(low) != finding_at(high):
        is_low = finding_at(low) != finding_at(held.coverage)
        end = f"as low as {percent(low)}" if is_low else f"as high as {percent(high)}"
        yield f"The true share of matches may be {end}, so more traces could change the advice."


def _next_step(audit: Audit, run: StoredRun, advice: Advice) -> tuple[str, str]:
    words = shlex.split(run.manifest.command or "")

    def audit_again(without: str = "") -> str:
        kept = (word for word in words if word != without)
        return shlex.join([*kept, "--out", unused_folder(f"{run.path}-again")])

    if audit.finding == "too_few":
        return "Add more traces, and audit again.", audit_again()
    if advice == "none":
        why = "Export the traces with their messages, tool spans and log records, and audit again."
        return why, audit_again()
    if advice == "agent":
        case = audit.partings[0].trace if audit.partings else run.trials()[0].case
        return "Read a trace, to see what the agent decides.", trace_command(run, case, 0)
    if "--redact" in words:
        why = "No code can be written from redacted traces. Audit them again without --redact."
        return why, audit_again(without="--redact")
    what = "shortcuts" if advice == "shortcuts" else "workflow"
    return (
        f"Write the {what} as a task, which you can compare with the agent or export as Python.",
        shlex.join(["bench", "distil", str(run.path), "--out", unused_folder(f"{run.path}-task")]),
    )


def percent(share: float) -> str:
    """Format a share, which is negative if a change adds more than it removes."""
    return "-" * (share <= -0.005) + units.percent(share if share > 0 else abs(round(share, 2)))


def usd(value: float) -> str:
    return "-" * (value < 0) + units.usd(abs(value))
