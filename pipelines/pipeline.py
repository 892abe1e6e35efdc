"""The `pipeline` and `repair` arms: a fixed gather step, then the schema call."""

from agent_or_not.core import answers
from agent_or_not.core.events import Transition, Validation
from agent_or_not.core.harness import MAX_REPAIRS, Harness
from agent_or_not.core.messages import Message
from agent_or_not.core.outcome import Halt, Outcome
from agent_or_not.pipelines.schema_call import ask_for_answer

GUIDE = "Reply with one JSON object that has these fields."


async def pipeline(harness: Harness) -> Outcome:
    """Exactly one model call."""
    text = await harness.read(harness.problem.gather)
    return conclude(harness, await draft(harness, text, repairs=0))


async def repair(harness: Harness) -> Outcome:
    """The pipeline, asked again with the complaints about its answer."""
    text = await harness.read(harness.problem.gather)
    return conclude(harness, await draft(harness, text, repairs=MAX_REPAIRS))


async def draft(harness: Harness, text: str, *, repairs: int) -> Validation | Halt:
    system = Message("system", f"{harness.problem.brief}\n\n{GUIDE}")
    messages: tuple[Message, ...] = (system, Message("user", text))
    while True:
        asked = await ask_for_answer(harness, messages)
        if isinstance(asked, Halt):
            if asked.reason != "truncated":
                return asked
            harness.log.add(checked := answers.rejected("Your reply was cut off. Be brief."))
            if not repairs:
                return asked
            said = Message("assistant", "(cut off)")
        else:
            said, parsed = asked
            checked = await harness.check(parsed, act=True)
        if checked.accepted or not repairs:
            return checked
        repairs -= 1
        harness.log.add(Transition("repair", "the answer was sent back"))
        said = said if said.text.strip() else Message("assistant", "(no reply)")
        messages += (said, Message("user", answers.feedback(checked)))


def conclude(harness: Harness, result: Validation | Halt) -> Outcome:
    if isinstance(result, Halt):
        return harness.halt(result)
    return harness.accept(result) if result.accepted else harness.reject(result)
