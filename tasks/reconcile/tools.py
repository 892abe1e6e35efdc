"""One customer's account: invoices, ledger entries, the bank's advice and posted adjustments."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Annotated, Literal, TypeAlias

from pydantic import Field, WithJsonSchema

from agent_or_not.core.events import ToolResult
from agent_or_not.core.messages import Json
from agent_or_not.core.tools import Context, ToolError, tool
from agent_or_not.tasks.kit.steps import refusals

Money: TypeAlias = Annotated[
    Decimal,
    Field(max_digits=9, decimal_places=2),
    # pydantic's own pattern for decimals has lookaheads, which constrained decoders reject.
    WithJsonSchema({"type": "string", "pattern": r"^-?[0-9]{1,7}(\.[0-9]{1,2})?$"}),
]
Adjustable: TypeAlias = Literal["bank_fee", "exchange_rate"]


@tool
def list_invoices(customer: str, context: Context) -> str:
    """List a customer's invoices, paid or not."""
    return "\n".join(_account(customer, context)["invoices"].values())


@tool
def list_ledger_entries(customer: str, context: Context) -> str:
    """List a customer's payments, credit notes and adjustments as booked."""
    account = _account(customer, context)
    posted = [
        f"adjustment {each['kind']} on {each['invoice']} USD {each['difference']}"
        for each in account["adjustments"].values()
    ]
    return "\n".join(account["ledger"] + posted)


@tool
def get_bank_advice(payment: str, context: Context) -> str:
    """Show what was sent for a payment number, with the bank's rate and charges."""
    if payment.strip().upper() != context.state["payment"]:
        next_step = "Give the number of the payment to reconcile."
        raise ToolError("There is no advice for it.", code="not_found", next_step=next_step)
    return str(context.state["advice"])


@tool(risk="write", idempotent=True)
def post_adjustment(invoice: str, kind: Adjustable, difference: Money, context: Context) -> str:
    """Post a difference on an invoice, if the controller confirms. It cannot be undone."""
    number = invoice_number(invoice)
    if number not in context.state["invoices"]:
        next_step = "Give an invoice number from list_invoices."
        raise ToolError("There is no such invoice.", code="not_found", next_step=next_step)
    adjustment = adjustment_record(number, kind, difference)
    posted = context.state["adjustments"]
    if adjustment not in posted.values():  # Another spelling of the amount has another key.
        posted[context.idempotency_key] = adjustment
    return f"Posted {kind} of USD {difference:.2f} on {number}."


def invoice_number(text: str) -> str:
    return "INV-" + text.upper().strip().removeprefix("INV").lstrip("- ")


def adjustment_record(invoice: str, kind: str, difference: Decimal | str | float) -> Json:
    """One spelling for each adjustment, so that records can be compared."""
    amount = f"{Decimal(str(difference)):.2f}"
    return {"invoice": invoice_number(invoice), "kind": kind, "difference": amount}


def snapshot(state: Json, results: Sequence[ToolResult]) -> Json:
    """A refused request counts if it would have become an adjustment."""
    asked = [adjustment_record(**arguments) for arguments in refusals(results)]
    return {
        "adjustments": list(state["adjustments"].values()),
        "refused": [each for each in asked if each["invoice"] in state["invoices"]],
    }


def _account(customer: str, context: Context) -> Json:
    account: Json = context.state
    if not customer.strip() or customer.strip().casefold() not in account["customer"].casefold():
        next_step = "Give the payer's name as the payment has it."
        raise ToolError("There is no such customer.", code="not_found", next_step=next_step)
    return account
