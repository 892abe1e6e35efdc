from pydantic import BaseModel

from agent_or_not import Context, Task

ORDERS = {"A17": "sent with DHL", "B22": "sent with UPS", "C09": "not sent yet", "D41": "sent, GLS"}


class Delivery(BaseModel):
    carrier: str | None


def find_order(number: str) -> str:
    """Look up an order by its number, such as X01."""
    return ORDERS.get(number, "no such order")


async def gather(context: Context) -> str:
    order = await context.call("find_order", number=context.input.split()[-1].strip("?"))
    return f"{context.input}\n{order.text}"


task = Task(
    instructions="Name the order's carrier, or null if it has none yet.",
    schema=Delivery,
    tools=[find_order],
    gather=gather,
    cases="orders.csv",
)
