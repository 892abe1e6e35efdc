import asyncio
from itertools import count
from typing import get_args

import pytest

from agent_or_not import Budget, ToolError, tool
from agent_or_not.core.events import Stop
from agent_or_not.core.messages import Reply
from agent_or_not.core.model import ModelError
from agent_or_not.core.outcome import LAYERS, Failure, StopReason
from agent_or_not.core.state import fold
from agent_or_not.core.usage import Usage
from tests.support.scripted import ScriptedModel, answering, calls, play, says
from tests.support.sums import CASE, RIGHT, make_task


def endless(name="echo"):
    numbers = count()
    return lambda request: calls(name, text=str(next(numbers)))


def dear(request):
    reply = endless()(request)
    return Reply(reply.message, usage=Usage(300, 10), cost_usd=0.31)


async def echo(text: str) -> str:
    return text


async def broken(text: str) -> str:
    raise OSError("secret path")


@tool(risk="write")
async def save(text: str) -> str:
    return "saved"


async def hang(request):
    await asyncio.sleep(60)


def refuse_to_gather(context):
    raise ToolError("the archive is closed")


TOOLS = {"tools": [echo, broken, save]}
BOTH = ("pipeline", "agent")
LIKE_ROWS = "".join(f"Row {n}: {'nothing to add, ' * 3}{'and so on. ' * 9}" for n in range(9))[:-99]
SCENES = [
    # stop reason, arms, the model's step, model info, budget, changes to the task
    ("answered", BOTH, answering(RIGHT), {}, {}, {}),
    ("invalid_output", BOTH, says("forty-two"), {}, {}, {}),
    ("unverified", BOTH, answering({"total": -1, "unit": "m"}), {}, {}, {}),
    ("refusal", BOTH, says("", "refusal"), {}, {}, {}),
    ("truncated", BOTH, says('{"tot', "length"), {}, {}, {}),
    ("reply_cut", BOTH, says("", "length", Usage(9, 8192)), {"may_reason": True}, {}, {}),
    ("truncated", BOTH, says("a, " * 8192, "length", Usage(9, 8192)), {"may_reason": True}, {}, {}),
    ("reply_cut", BOTH, says(LIKE_ROWS, "length", Usage(9, 8192)), {"weights": "w"}, {}, {}),
    ("truncated", BOTH, says("1." + "0" * 400, "length", Usage(9, 8192)), {"weights": "w"}, {}, {}),
    ("bad_tool_call", ["agent"], endless("no_such_tool"), {}, {}, TOOLS),
    ("loop", ["agent"], lambda _: calls("echo", text="a"), {}, {}, TOOLS),
    ("turn_limit", ["agent"], endless(), {}, {}, TOOLS),
    ("tool_call_limit", ["agent"], endless(), {}, {"max_tool_calls": 2}, TOOLS),
    ("token_limit", BOTH, answering(RIGHT), {}, {"max_tokens": 50}, {}),
    ("token_limit", BOTH, says('{"tot', "length"), {}, {"max_tokens": 900}, {}),
    ("token_limit", ["agent"], endless(), {}, {"max_tokens": 1800}, TOOLS),
    ("cost_limit", BOTH, answering(RIGHT), {"usd_per_token": 1}, {"max_cost_usd": 1}, {}),
    ("cost_limit", ["agent"], dear, {"usd_per_token": 0.001}, {"max_cost_usd": 2}, TOOLS),
    ("timeout", BOTH, hang, {}, {"timeout_s": 0.05}, {}),
    ("context_overflow", BOTH, answering(RIGHT), {"context_window": 60}, {}, {}),
    ("context_overflow", BOTH, ModelError("context_overflow", "too long"), {}, {}, {}),
    ("tool_failure", ["agent"], endless("broken"), {}, {}, TOOLS),
    ("tool_failure", ["pipeline"], answering(RIGHT), {}, {}, {"gather": refuse_to_gather}),
    ("denied", ["agent"], endless("save"), {}, {}, TOOLS),
    ("provider_error", BOTH, ModelError("provider_error", "500"), {}, {}, {}),
    ("prompt_cut", BOTH, ModelError("prompt_cut", "cut"), {}, {}, {}),
    (
        "rate_limited",
        BOTH,
        ModelError("rate_limited", "429", retryable=True, retry_after_s=0),
        {},
        {},
        {},
    ),
    ("crash", BOTH, answering(RIGHT), {}, {}, {"validate": lambda answer, context: 1 / 0}),
    ("crash", BOTH, TimeoutError("not the trial's own deadline"), {}, {}, {}),
]


@pytest.mark.parametrize(
    ("reason", "arm", "step", "info", "limits", "changes"),
    [pytest.param(r, arm, *rest, id=f"{r}-{arm}") for r, arms, *rest in SCENES for arm in arms],
)
async def test_stop_reason(reason, arm, step, info, limits, changes):
    budget = Budget(**limits)
    trial, entries = await play(
        make_task(**changes), CASE, arm, ScriptedModel(step, **info), budget
    )

    assert trial.outcome.stop == reason
    failure = {"answered": None, "timeout": "provider_error"}.get(reason, reason)  # It stalled.
    assert trial.failure == failure
    assert (trial.score is None) == (failure in LAYERS["environment"])
    assert [entry.event for entry in entries if isinstance(entry.event, Stop)] == [
        entries[-1].event
    ]
    assert trial.model_calls <= budget.max_turns
    assert trial.tool_calls <= budget.max_tool_calls
    assert fold(entries).charged_tokens <= budget.max_tokens
    assert (trial.cost_usd or 0) <= (budget.max_cost_usd or 0)


def test_every_stop_reason_has_a_scene_and_a_layer():
    def names(union):
        return {name for part in get_args(union) for name in get_args(part)}

    # These belong to a chat, to `solve` and to a conversation, whose own tests bring them about.
    elsewhere = {"cancelled", "escalated", "user_error"}
    assert {scene[0] for scene in SCENES} == names(StopReason) - elsewhere
    assert {kind for kinds in LAYERS.values() for kind in kinds} == names(Failure)
