"""The events of a trial's append-only log. Each stores only what earlier events do not hold."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, TypeVar

from agent_or_not.core.messages import Json, Message, Reply, ToolCall, ToolSpec
from agent_or_not.core.outcome import Outcome
from agent_or_not.core.usage import Bill, Usage

Risk: TypeAlias = Literal["read", "write", "exec", "network", "credential", "delete"]
LOOKUPS: tuple[Risk, ...] = ("read", "network")
"""The risk classes whose calls change nothing here, so that they can be made again."""
REPEATED = "repeated_call"
"""The error code of a tool call whose result the model already has."""
NO_RECORDING = "no_recording"
"""The error code of a call that a tool's recording does not contain."""
SHORTCUT = "shortcut_"
"""The start of the id of a call that a shortcut made."""
Caller: TypeAlias = Literal["model", "code"]
"""Who chose a tool call: the model, or a task's fixed gather or act step."""


@dataclass(frozen=True)
class Start:
    """The first event of a trial, which says what is being run."""

    case: str
    arm: str
    repeat: int = 0
    writes: tuple[str, ...] = ()
    """The tools that change something, for a task with a workflow and MCP servers. A workflow's
    steps depend on them even if it never calls them, and a replay starts no server that it could
    ask.
    """
    type: Literal["start"] = "start"


@dataclass(frozen=True)
class NewMessage:
    """A message that the model is about to see for the first time."""

    message: Message
    type: Literal["message"] = "message"


@dataclass(frozen=True)
class RequestOptions:
    """The tools and the reply schema of all model calls until the next such event."""

    tools: tuple[ToolSpec, ...] = ()
    tool_choice: Literal["auto", "required", "none"] = "auto"
    force_tool: str | None = None
    schema: Json | None = None
    tools_in_prompt: bool = False
    type: Literal["offer"] = "offer"


@dataclass(frozen=True)
class CallError:
    """Why one request to the model got no reply."""

    kind: str
    message: str
    retried: bool = False
    usage: Usage | None = None
    """As much of the usage as was reported, or None if nothing was generated."""
    cost_usd: float | None = None
    stalled: bool = False
    """Whether it was cut off after the provider had been silent for most of the trial's time."""


@dataclass(frozen=True, kw_only=True)
class ModelCall:
    """One request, with its reply or its error."""

    context: tuple[tuple[int, int], ...]
    """The messages that were sent, as ranges of the log's `seq`, with both ends included."""
    max_output_tokens: int
    duration_s: float
    reply: Reply | None = None
    error: CallError | None = None
    estimated_input_tokens: int = 0
    charged_tokens: int = 0
    """The tokens taken from the budget: those reported, or else a high estimate."""
    charged_usd: float = 0.0
    shared: bool = False
    """Whether another arm sent it. This trial is charged in full, and the run pays nothing."""
    type: Literal["model_call"] = "model_call"


@dataclass(frozen=True)
class ToolIntent:
    """A tool call that the model or the task's code has asked for, before it is checked."""

    call: ToolCall
    by: Caller
    type: Literal["tool_intent"] = "tool_intent"


@dataclass(frozen=True)
class PolicyDecision:
    """Whether a tool call was permitted, and by which rule."""

    call_id: str
    tool: str
    risk: Risk
    rule: Literal["allow", "ask", "deny"]
    allowed: bool
    answered: bool = False
    """Whether a person, or the case in their place, answered an `ask`."""
    type: Literal["policy_decision"] = "policy_decision"


@dataclass(frozen=True)
class ToolProblem:
    """Why a tool call failed, in the words that the model or the calling code is given."""

    code: str
    reason: str = ""
    next_step: str = ""
    retryable: bool | None = None
    """Whether making the same call again can help, or None if that is unknown."""

    def __str__(self) -> str:
        told = {"reason": self.reason, "next_step": self.next_step, "retryable": self.retryable}
        known = {key: value for key, value in told.items() if value not in ("", None)}
        return json.dumps({"error": self.code, **known}, ensure_ascii=False) if known else self.code


@dataclass(frozen=True, kw_only=True)
class ToolResult:
    """The result of a tool call. `text` is exactly what a model is shown."""

    call_id: str
    tool: str
    text: str
    by: Caller
    arguments: Json = field(default_factory=dict)
    risk: Risk = "read"
    error: ToolProblem | None = None
    hidden: str | None = None
    """Details of an error that were kept from the model."""
    cut_chars: int = 0
    """How many characters were left out of `text` to make it fit."""
    whole: str | None = None
    """The uncut result of a call by code, if `text` was cut and the result is not too long."""
    whole_hash: str | None = None
    """The SHA-256 of the uncut result, if `text` was cut."""
    duration_s: float = 0.0
    type: Literal["tool_result"] = "tool_result"

    @property
    def ok(self) -> bool:
        return self.error is None

    @property
    def message(self) -> Message:
        return Message("tool", self.text, call_id=self.call_id, failed=not self.ok)

    def json(self) -> Any:
        """Return the result as data, or None if the call failed or its text is not JSON."""
        try:
            return json.loads(self.whole or self.text) if self.ok else None
        except ValueError:
            return None


@dataclass(frozen=True)
class Complaint:
    """One reason why an answer was rejected. `field` is None if it is about the whole answer."""

    message: str
    field: str | None = None

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


@dataclass(frozen=True)
class Validation:
    """A proposed answer and its complaints. If it broke the schema, only valid fields are kept."""

    answer: Json | None
    fits_schema: bool
    complaints: tuple[Complaint, ...] = ()
    type: Literal["validation"] = "validation"

    @property
    def accepted(self) -> bool:
        return self.fits_schema and not self.complaints


@dataclass(frozen=True)
class Recovery:
    """The arm recovered from the setback whose `seq` is given."""

    setback: int
    type: Literal["recovery"] = "recovery"


@dataclass(frozen=True)
class Transition:
    """Why the arm took another step."""

    to: Literal["observe", "repair", "continue", "last_turn", "escalate", "compact"]
    reason: str = ""
    type: Literal["transition"] = "transition"


@dataclass(frozen=True)
class Fault:
    """A fault was injected into the call that is being made. The arm is not told."""

    name: str
    tool: str | None = None
    call_id: str | None = None
    type: Literal["fault"] = "fault"


@dataclass(frozen=True)
class UserTurn:
    """The user of a conversation has written. This starts a turn, with a new budget."""

    text: str
    type: Literal["user_turn"] = "user_turn"


@dataclass(frozen=True)
class TurnEnd:
    """The arm has finished its work on the user's latest message."""

    outcome: Outcome
    type: Literal["turn_end"] = "turn_end"


@dataclass(frozen=True, kw_only=True)
class UserCall:
    """The model that plays the user was asked what to say. No arm is charged for it."""

    bill: Bill
    """It is empty if another arm had said the same, and so had the reply already."""
    charged_usd: float
    """What falls on the run's cost limit."""
    duration_s: float
    is_done: bool
    """Whether the user ended the conversation."""
    type: Literal["user_call"] = "user_call"


@dataclass(frozen=True)
class Stop:
    """The last event of a trial."""

    outcome: Outcome
    type: Literal["stop"] = "stop"


Event: TypeAlias = (
    Start
    | NewMessage
    | RequestOptions
    | ModelCall
    | ToolIntent
    | PolicyDecision
    | ToolResult
    | Validation
    | Recovery
    | Transition
    | Fault
    | UserTurn
    | TurnEnd
    | UserCall
    | Stop
)


@dataclass(frozen=True)
class Entry:
    """An event, with its position in the log and its time."""

    seq: int
    at_s: float
    """The trial's working time when the event was logged."""
    event: Event


_Kind = TypeVar("_Kind", bound=Event)


def events_of(entries: Iterable[Entry], kind: type[_Kind]) -> list[_Kind]:
    """Return a log's events of one kind, in order."""
    return [entry.event for entry in entries if isinstance(entry.event, kind)]
