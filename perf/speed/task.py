"""The workload as a user would write it for `bench run`."""

from workload import INSTRUCTIONS, Delivery, find, read_section

from agent_or_not import Context, Task


def validate(answer: Delivery, context: Context) -> str | None:
    return None if answer.carrier in context.input else "That carrier is not in the note."


task = Task(
    instructions=INSTRUCTIONS, schema=Delivery, tools=[find, read_section], validate=validate
)
