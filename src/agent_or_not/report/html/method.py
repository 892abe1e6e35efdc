"""How the run was made and judged, for a reader who has only the page."""

import shlex
from collections.abc import Iterator

from agent_or_not.benchmarks.store.manifest import Manifest
from agent_or_not.benchmarks.verdict.rule import CLEARLY_CHEAPER
from agent_or_not.core import formatting as units
from agent_or_not.core.text import count
from agent_or_not.report.matrix import Matrix
from agent_or_not.report.model import Report

_ACCURACY = (
    "Each trial gets a score from 0% to 100%, and accuracy is the mean score. If a case was run "
    "more than once, its repeats are averaged first. An answer that would not be delivered in "
    "production scores 0%. A trial in which the model's provider failed is left out, and every "
    "other failure counts."
)
_CHEAPEST = (
    "The choice is the cheapest arm that is shown to meet all of your requirements. The chance "
    "that any arm passes only by luck is at most 5%. The verdict is decided once every cheaper "
    "arm has either failed a requirement, or cannot be shown to pass with the cases in this run. "
    "An arm whose cost is not fully known never counts as the cheapest."
)
_UNKNOWNS = (
    "The verdict is stricter than the figures: it assumes that any trial which is missing, crashed "
    "or has no score went against it. Cases that are copies or near-copies of each other "
    "count as one case."
)


def paragraphs(report: Report, manifest: Manifest) -> Iterator[str]:
    """Yield the page's account of how accuracy is measured and how the verdict is reached."""
    yield (
        "Every arm is given the same cases. The arms take turns in a random order, so that a slow "
        "spell at the provider affects them alike. No arm can see an expected answer."
        if manifest.kind.is_metered
        else "These trials were run by another program, so this report cannot tell whether the "
        "arms were treated alike."
    )
    yield _ACCURACY
    if len(report.arms) == 1:
        return
    yield _CHEAPEST if report.criteria.goal == "cheapest" else _best(report)
    yield _UNKNOWNS
    if report.request_differences:
        yield " ".join(report.request_differences)
    if report.anytime_valid:
        yield (
            "This run is unfinished, or its length depended on the results so far. Its ranges are "
            "therefore wider than usual (anytime-valid confidence sequences), so that they hold "
            "whenever the run is stopped."
        )


def _best(report: Report) -> str:
    return (
        "The arms are compared case by case, and the simplest one that meets your requirements is "
        f"preferred. A more complex arm is chosen only if it is {report.criteria.margin * 100:g} "
        "percentage points more accurate, which is the margin, or else about as accurate and over "
        f"{1 - CLEARLY_CHEAPER:.0%} cheaper. The verdict is decided once every comparison and "
        "every requirement is settled with 95% confidence."
    ) + (
        " With several rivals, each needs stronger evidence to win, since any one of them could "
        "be lucky."
    ) * (len(report.arms) > 2)


def facts(report: Report, manifest: Manifest) -> Iterator[tuple[str, str]]:
    """Yield a label and a text for each model and setting of the run."""
    for model in manifest.models:
        weights = f" ({model.weights})" if model.weights else ""
        window = f", with a context window of {model.context_window:,} tokens"
        yield "Model", model.name + weights + ("" if manifest.kind.is_imported else window)
        if model.hardware:
            yield "Hardware", "; ".join(model.hardware)
    if settings := manifest.settings:
        size = f"{count(len(manifest.cases), 'case')} from the task's “{settings.split}” split"
        repeats = f", each run {manifest.repeats} times" * (manifest.repeats > 1)
        yield "Sample", f"{size}{repeats}, with seed {settings.seed}"
        if settings.tags:
            yield "Tags", ", ".join(settings.tags)
        if settings.faults:
            yield "Faults", settings.faults
    if budget := manifest.budget:
        limits = [
            count(budget.max_turns, "turn"),
            count(budget.max_tool_calls, "tool call"),
            count(budget.max_tokens, "token"),
            *([units.usd(budget.max_cost_usd)] if budget.max_cost_usd else []),
            units.seconds(budget.timeout_s),
        ]
        yield "Limits on each trial", units.listing(limits)
    if manifest.task_hash and manifest.data_hash:
        yield "Hashes", f"task {manifest.task_hash[:16]}, data {manifest.data_hash[:16]}"
    if versions := manifest.versions:
        yield "Versions", ", ".join(f"{name} {number}" for name, number in versions.items())


def page_command(report: Report, folder: str, *, redact: bool) -> str:
    options = [*report.criteria.flags(), *["--redact"] * redact]
    return shlex.join(["bench", "report", folder, "-o", "report.html", *options])


def stress_command(command: str, matrix: Matrix) -> str:
    """Return the command that makes a whole matrix, given that of its run without faults."""
    _, _, *words = shlex.split(command)
    repeats = [] if "--repeats" in words else ["--repeats", "1"]  # Their defaults differ.
    faults = ",".join(dict.fromkeys(cell.fault for cell in matrix.cells))
    return shlex.join(["bench", "stress", *words, *repeats, *["--faults", faults] * bool(faults)])
