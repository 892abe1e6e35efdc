"""The report as an architecture decision record: the summary, one table, and what follows."""

import shlex
from collections.abc import Iterator

from agent_or_not.benchmarks.settings.arm_names import kind_of, short_names, subject, the
from agent_or_not.benchmarks.verdict.rule import CLEARLY_CHEAPER
from agent_or_not.benchmarks.verdict.wording import requirement
from agent_or_not.core import formatting as units
from agent_or_not.core.text import count
from agent_or_not.report import prose
from agent_or_not.report.incumbent import switch_effects
from agent_or_not.report.markdown import (
    bullets,
    code_block,
    document,
    escape,
    five_parts,
    markdown_table,
)
from agent_or_not.report.model import NextStep, Report
from agent_or_not.report.next_step import unused_folder
from agent_or_not.report.overview import (
    arms_to_show,
    explain_failures,
    explain_marks,
    explain_setbacks,
    failure_rows,
    overview,
    unused_tools,
)
from agent_or_not.report.summary import Summary, summarise

MAX_WORDS = 700
_MOST_ROWS, _MOST_FAILURE_KINDS = 12, 3
_STATUS = {"decided": "accepted", "undecided": "proposed", "withheld": "deferred"}


def render_adr(report: Report) -> str:
    """Return the fullest decision record, in Markdown, that keeps within `MAX_WORDS`."""
    summary, most = summarise(report), min(len(report.arms), _MOST_ROWS)
    notes = [warning.message for warning in report.warnings if warning.code == "note"]
    notes += filter(None, [prose.method(report)])
    forms = [(most, kept) for kept in range(len(notes), -1, -1)]
    for rows, kept in [*forms, *((rows, 0) for rows in range(most - 1, 1, -1))]:
        text = _record(report, summary, rows, notes[:kept])
        if len(text.split()) <= MAX_WORDS:
            break
    return text


def _record(report: Report, summary: Summary, rows: int, notes: list[str]) -> str:
    verdict, names = report.verdict, arms_to_show(report, summary, rows)
    status = _STATUS["withheld" if verdict.no_arm_is_fit else verdict.status]
    hidden = len(report.arms) - len(names)
    left_out = [f"The table leaves out {count(hidden, 'other arm')}."] * bool(hidden)
    kinds = {kind_of(name) for name in names}
    step = summary.next_step
    if step.prints_record:
        step = NextStep(step.by_hand or _after_review(report))
    consequences = prose.with_short_names(report, _consequences(report, summary))
    return document(
        f"# Architecture for the task {escape(report.task)}",
        bullets([f"Status: {status}", f"Date: {report.created[:10]}"]),
        "## Decision",
        *five_parts(summary, step),
        "## Context",
        escape(f"{summary.subject}. {_context(report)}"),
        bullets(f"{kind}: {what}." for kind, what in summary.glossary.items() if kind in kinds),
        "## Evidence",
        markdown_table(figures := overview(report, names)),
        escape(" ".join([*left_out, *explain_marks(figures)])),
        escape(" ".join(_behaviour(report, summary))),
        bullets(notes),
        "## Consequences",
        bullets(consequences),
        *_how_to_use(report),
        "## How to reproduce it",
        *_how_to_reproduce(report),
    )


def _behaviour(report: Report, summary: Summary) -> Iterator[str]:
    names = arms_to_show(report, summary, 2)
    yield from unused_tools(report, names)
    rows = [row for row in failure_rows(report, names)[: len(names)] if row.kinds]
    for row in rows:
        failed = count(sum(number for _, number in row.kinds), "trial")
        kinds = row.listed(_MOST_FAILURE_KINDS) if row.kinds[1:] else row.kinds[0][0]
        yield f"{subject(row.who)} failed in {failed} ({kinds})."
        if row.setbacks:
            yield f"It recovered from {row.recovered} on the way."
    yield from explain_setbacks(rows)
    yield from explain_failures(rows, _MOST_FAILURE_KINDS)


def _after_review(report: Report) -> str:
    if (arm := _adopted_arm(report)) is None:
        return "Review this record, and decide whether more evidence is worth its cost"
    verb = "keep" if report.incumbent and report.incumbent.action == "keep" else "adopt"
    for_now = " for now" * (report.verdict.status != "decided")
    return f"Review this record, and then {verb} {the(short_names(report.arms)[arm])}{for_now}"


def _adopted_arm(report: Report) -> str | None:
    if report.incumbent:
        return report.incumbent.use
    return None if report.verdict.no_arm_is_fit else report.verdict.choice


def _context(report: Report) -> str:
    limits = {c.name: c.limit for arm in report.arms.values() for c in arm.constraints}
    wanted = [requirement(name, limit) for name, limit in limits.items()]
    today = (
        f"We now use {the(report.incumbent.arm)}, and we switch only on a decided verdict. "
        if report.incumbent
        else ""
    )
    preferred = (
        "the cheapest arm that is shown to meet our limits."
        if report.criteria.goal == "cheapest"
        else "the simplest arm. A more complex one must be "
        f"{units.points(report.criteria.margin, 2)} more accurate, or else about as accurate "
        f"and over {1 - CLEARLY_CHEAPER:.0%} cheaper."
    )
    required = f" We require {units.listing(wanted)}." if wanted else ""
    return prose.with_short_names(report, [f"{today}We prefer {preferred}{required}"])[0]


def _consequences(report: Report, summary: Summary) -> Iterator[str]:
    """Yield what the choice gives up against its best rival, and what would change it."""
    choice, verdict, pair = _adopted_arm(report), report.verdict, {summary.arm, summary.rival}
    if choice is None:
        yield "No arm is adopted on this evidence."
    elif today := report.incumbent:
        for switch in (switch for switch in today.switches if switch.to in pair):
            yield " ".join(switch_effects(report, switch))
    elif (delivery := report.arms[choice].delivery) and delivery.wrong_accepted:
        share = units.percent(delivery.wrong_accepted)
        yield (
            f"In {share} of this run's trials, {the(choice)} returned a wrong answer with no sign "
            "of an error."
        )
    for comparison in report.comparisons if choice else ():
        if comparison.break_even and {comparison.arm, comparison.baseline} == pair:
            yield prose.break_even(comparison.break_even, report.criteria.error_cost_usd)
    if verdict.status == "decided" and verdict.settled_margin:
        gain = units.points(verdict.settled_margin)
        yield f"The verdict would be open if a difference of under {gain} mattered."
    yield "Compare the arms again if the model, the prompt, the tools or the kind of input changes."


def _how_to_use(report: Report) -> Iterator[str]:
    arm, command = _adopted_arm(report), report.command or ""
    if arm is None or not command.startswith("bench run "):
        return
    yield "## How to use it"
    if any(trial.recalled for trial in report.trials if trial.arm == arm):
        # Running the task again would only repeat the old traces, and so could not see a change.
        yield "Go on running the traced agent. If you change it, audit its new traces."
        return
    if report.recorded_tools:
        yield "First give the task its real tools, as the first lines of its file say."
    source = "TASK" if report.recorded_tools else report.run
    yield "To answer new inputs, put your own files in place of INPUT:"
    yield code_block(shlex.join(["bench", "solve", source, "INPUT...", "--arm", arm]))
    words, criteria = shlex.split(command), report.criteria.flags()
    for option, value in zip(criteria[::2], criteria[1::2], strict=True):
        place = words.index(option) if option in words else len(words)
        words[place : place + 2] = option, value
    again, margin = unused_folder(f"{report.run}-changed"), str(report.criteria.margin)
    gate = [*words, "--gate", "--out", again]
    compare = ["bench", "compare", report.run, again, "--strict", "--margin", margin]
    start = "Run" if report.verdict.status == "decided" else "Once the verdict is decided, run"
    yield (
        f"{start} these after each change to the prompt, the model or the tools. The first "
        "command fails if the verdict is no longer decided. The second fails if an arm may be "
        "worse than before:"
    )
    yield code_block(f"{shlex.join(gate)}\n{shlex.join(compare)}")


def _how_to_reproduce(report: Report) -> Iterator[str]:
    if report.command:
        beside = ["--out", unused_folder(report.run)] * bool(report.labels_given)
        reuses = " It reuses the labels that you gave." * bool(beside)
        yield f"This command repeats the run.{reuses}"
        yield code_block(f"{report.command} {shlex.join(beside)}".rstrip())
    today = ["--incumbent", report.incumbent.arm] if report.incumbent else []
    words = ["bench", "report", report.run, "--format", "adr", *report.criteria.flags(), *today]
    yield "This prints the record again, with no model call. `--format md` has every figure."
    yield code_block(shlex.join(words))
