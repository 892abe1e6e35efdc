"""A conversation between a user and an arm, and the one loop that takes its turns.

A turn is one message of the user's and the arm's work on it. The user may be a script, a model or,
in `bench chat`, a person.
"""

import re
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, TypeAlias

from agent_or_not.core.events import LOOKUPS, ToolResult
from agent_or_not.core.messages import Message
from agent_or_not.core.outcome import Outcome
from agent_or_not.core.shaping import as_text
from agent_or_not.core.text import one_line

REPLY = "reply"
"""The field of an answer that the user reads."""
CONFIRMATION = (
    r"(?i)^\W*(y|yes|yeah|yep|ok|okay|sure|(i )?confirm(ed)?|go ahead|please do)\b"
    r"(?!\W*((so|then|actually|please)\W+)*"
    r"(but|wait|hold on|stop|never ?mind|not|don\W?t|do not|no(?! problem| worries| longer))\b)"
)
"""The default pattern of a message that confirms an action, and does not take that back at once."""


def reply_text(outcome: Outcome) -> str:
    """Return what the user reads: the answer's `reply`, its only field, or else all of it."""
    if outcome.stop != "answered" or not (answer := outcome.answer):
        return "(no reply)"
    text = answer.get(REPLY, next(iter(answer.values())) if len(answer) == 1 else answer)
    return "(no reply)" if text in (None, "") else as_text(text)


@dataclass(frozen=True)
class Exchange:
    """A finished turn: what the user said, the arm's tool calls, and how its work ended."""

    said: str
    results: Sequence[ToolResult]
    outcome: Outcome

    @property
    def actions(self) -> list[str]:
        """A line for each call that changed something."""
        changes = (each for each in self.results if each.ok and each.risk not in LOOKUPS)
        return [f"{each.tool} {one_line(as_text(each.arguments), 120)}: done" for each in changes]


class Dialogue:
    """What has been said so far. It does not hold the user, so no later message can be reached."""

    def __init__(self) -> None:
        self.exchanges: list[Exchange] = []
        self.latest: str | None = None
        """The message that the arm is to answer now."""
        self.session: dict[Any, Any] = {}
        """Whatever the arm keeps from one turn to the next."""
        self.closing = ExitStack()
        """Is closed when the conversation ends, for a session that holds a resource."""

    @property
    def messages(self) -> tuple[Message, ...]:
        """The user's messages and the arm's replies, oldest first."""
        said = []
        for each in self.exchanges:
            said += [Message("user", each.said), Message("assistant", reply_text(each.outcome))]
        return (*said, *([] if self.latest is None else [Message("user", self.latest)]))

    @property
    def as_input(self) -> str:
        """The first message as it is, and later the transcript with the actions taken so far."""
        return transcript(self._lines()) if self.exchanges else self.latest or ""

    def _lines(self) -> Iterator[tuple[str, str]]:
        for each in self.exchanges:
            yield "user", each.said
            yield from (("action", action) for action in each.actions)
            yield "assistant", reply_text(each.outcome)
        yield "user", self.latest or ""


def transcript(lines: Iterable[tuple[str, str]]) -> str:
    """Write each text after its speaker. Indenting keeps a text from posing as another speaker."""
    return "\n".join(
        f"{speaker.capitalize()}: " + re.sub(r"\r\n?|\n", "\n  ", text) for speaker, text in lines
    )


User: TypeAlias = Callable[[Dialogue], Awaitable[str | None]]
"""Returns the user's next message, or None to end the conversation."""
TakeTurn: TypeAlias = Callable[[Dialogue], Awaitable[tuple[Sequence[ToolResult], Outcome]]]
"""Runs an arm on the latest message, and returns its tool results and its outcome."""


async def converse(user: User, take_turn: TakeTurn) -> Dialogue:
    """Let the arm answer one message after another, until the user has no more."""
    dialogue = Dialogue()
    with dialogue.closing:
        while (said := await user(dialogue)) is not None:
            dialogue.latest = said
            dialogue.exchanges.append(Exchange(said, *await take_turn(dialogue)))
            dialogue.latest = None
    return dialogue
