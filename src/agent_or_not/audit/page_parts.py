"""What the audit's page says of the intents, and of the traces that the workflow leaves."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from agent_or_not.audit.findings import Audit, IntentFinding
from agent_or_not.audit.partings import Parting
from agent_or_not.audit.step_words import shortcuts_in_words, steps_in_words
from agent_or_not.core.shaping import as_text
from agent_or_not.core.text import count, one_line
from agent_or_not.pipelines.workflow.outline import OutlineLine
from agent_or_not.pipelines.workflow.steps import Steps, read_steps

MAX_INTENTS = 100
_MAX_REASONS = 8


@dataclass(frozen=True)
class IntentView:
    finding: IntentFinding
    steps: list[OutlineLine]
    """Empty if the intent is left to the agent, or if the audit was stored without its steps."""
    remarks: list[str]


@dataclass(frozen=True)
class CallView:
    who: str
    text: str
    is_write: bool
    is_first_apart: bool
    """Whether the workflow and the agent part at this call."""


def intent_views(stored: Audit, shown: Audit, *, redact: bool) -> list[IntentView]:
    """Return the most common intents with their steps. `shown` is `stored`, perhaps redacted."""
    steps, writes = read_steps(stored.workflow), stored.writes or ()
    routed = {intent.name: intent.steps for step in steps for intent in step.route or ()}
    views = []
    for own, finding in zip(stored.intents[:MAX_INTENTS], shown.intents, strict=False):
        block: Steps = routed.get(own.name, ()) if routed else steps
        lines = list(steps_in_words(block, writes, redact=redact))
        has_work = any(line.by != "agent" for line in lines)
        remarks = _remarks(finding, has_write=any(line.by == "write" for line in lines))
        views.append(IntentView(finding, lines if has_work else [], list(remarks)))
    return views


def shortcut_lines(stored: Audit, *, redact: bool) -> list[OutlineLine]:
    shortcuts = ((each.after, read_steps(each.steps)) for each in stored.shortcuts if each.steps)
    return list(shortcuts_in_words(shortcuts, redact=redact))


def _remarks(intent: IntentFinding, *, has_write: bool) -> Iterator[str]:
    for each in intent.open_ranges:
        if each.stated is not None:
            advice = f"The steps use {as_text(each.stated)}, which the agent's instructions state."
        elif has_write:
            advice = "The agent gets any value in between, until you put your own limit there."
        else:
            advice = "The steps use a round number in between. Put your own limit in its place."
        yield (
            f"The traces put a limit on {one_line(each.expression)} somewhere between "
            f"{as_text(each.low)} and {as_text(each.high)}. {advice}"
        )
    if intent.withheld_writes:
        names = one_line(", ".join(intent.withheld_writes))
        yield f"It hands over in the place of {names}, since its checks let a wrong write through."


def cause(parting: Parting) -> str:
    """Say why the workflow did not reproduce a trace, in words that many traces share."""
    own, rest = (
        next((one_line(c.tool, 80) for c in parting.calls if c.made_by == side), None)
        for side in ("workflow_only", "agent_only")
    )
    shared = [one_line(call.tool, 80) for call in parting.calls if call.made_by == "both"]
    if own:
        return f"The steps call {own} where the agent did something else."
    if parting.result == "handed_over":
        if shared:
            return f"A check after {shared[-1]} found a case that the steps do not cover."
        if parting.intent is None:
            return "No learned procedure fits the request."
        return "The request lacks a value that the steps need, or they cannot be trusted with it."
    if rest:
        return f"The agent went on to call {rest} after the steps had ended."
    return "The steps make the same calls in another order, or cannot finish."


def why_an_agent(audit: Audit) -> Iterator[str]:
    """Yield the reasons why code cannot take the rest, the most common first."""
    causes = Counter(map(cause, audit.partings))
    for reason, traces in causes.most_common(_MAX_REASONS):
        yield f"{count(traces, 'trace')}: {reason}"
    if rest := sum(traces for _, traces in causes.most_common()[_MAX_REASONS:]):
        yield f"{count(rest, 'trace')}: Other causes, which the list below gives."
    if audit.model_arguments:
        names = one_line(", ".join(audit.model_arguments), 400)
        yield f"No rule explains {names}, so a model must write that."
    if audit.finding == "agent" and len(audit.paths) > 1:
        yield (
            f"The agent chooses its steps case by case: {count(audit.traces, 'trace')} took "
            f"{len(audit.paths):,} different paths."
        )


def call_views(parting: Parting) -> Iterator[CallView]:
    who = {"both": "both", "workflow_only": "workflow only", "agent_only": "agent only"}
    first = next((call for call in parting.calls if call.made_by != "both"), None)
    for call in parting.calls:
        arguments = "" if call.arguments is None else one_line(as_text(call.arguments), 300)
        text = f"{one_line(call.tool)} {arguments}".strip()
        yield CallView(who[call.made_by], text, call.is_write, call is first)
