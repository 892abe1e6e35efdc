"""What the rows of a report's tables mean, for the page and for the terminal's details."""

from collections.abc import Iterable

from agent_or_not.report.table import Table

_TERMS = {
    "Wrong and caught": "The arm was wrong or gave no answer, and nothing was delivered.",
    "Wrong and accepted": "The share of trials whose wrong answer passed every check unnoticed.",
    "Accuracy before checks": "What accuracy would be if rejected answers were scored too.",
    "pass^": "The share of cases that are right every time, in that many repeats.",
    "Precision": "Of the table cells and list items that were given, the share that is right.",
    "Recall": "Of the table cells and list items that were expected, the share that was given.",
    "Cost per success": "The cost of all trials, divided by the number that were wholly right.",
    "Judge's": "What the model that scores free text spent. It is in no other figure.",
    "P50": "The median time for a case. P95 is the time within which 95% of cases finish.",
    "Escalated": "The share of trials that fixed code handed over to the agent.",
    "Wrong, not escalated": "Trials in which fixed code went wrong, and did not hand over.",
    "Distinct tool paths": (
        "How many different sequences of tools the model chose. Using no tool counts as one."
    ),
    "Flagged repeated_reads": "Trials that read the same thing again.",
    "Flagged flailing": "Trials with three steps of failed tool calls.",
    "Flagged unverified_claim": "Trials that changed something, and answered without checking it.",
    "Flagged dangerous_action": "Trials that attempted an action that was not permitted.",
    "Flagged ungrounded_value": "Trials whose answer has a value that is not in the input.",
    "Flagged unanswered_turn": "Conversations in which one of the user's messages got no reply.",
    "Tool calls": "These include the look-ups that code makes before a single model call.",
}


def terms_in(tables: Iterable[Table]) -> list[tuple[str, str]]:
    """Return the labels of these tables that need explaining, each with its meaning."""
    labels = dict.fromkeys(row.cells[0].text for table in tables for row in table.rows)
    return [
        (label, text) for label in labels for term, text in _TERMS.items() if label.startswith(term)
    ]
