"""Decimal arithmetic on what the tools have shown. It decides nothing about the discrepancy."""

import re
from decimal import Decimal

from agent_or_not.core.tools import Context
from agent_or_not.tasks.kit.steps import shown

_AMOUNT = r"(\d{1,7}\.\d\d)"
_INVOICE = re.compile(rf"^(INV-\d+) .* [A-Z]{{3}} {_AMOUNT}(?: booked at (\d\.\d{{3}}))?$", re.M)
_ENTRY = re.compile(rf"^\S+ ((?:payment|credit note) \w+) (?:to )?(\S+) USD {_AMOUNT}$", re.M)
_RECEIVED = re.compile(rf"USD {_AMOUNT}")


def owed_usd(context: Context) -> dict[str, Decimal]:
    """What each invoice still owed before this payment. Empty until both lists have been read."""
    entries = set(_ENTRY.findall(shown(context, "list_ledger_entries")))
    if not entries:
        return {}
    return {
        number: round(Decimal(amount) * Decimal(rate or 1), 2)
        - sum(Decimal(usd) for _, invoice, usd in entries if invoice == number)
        for number, amount, rate in _INVOICE.findall(shown(context, "list_invoices"))
    }


def differences_usd(context: Context) -> dict[str, Decimal]:
    """For each invoice, the difference if this payment is meant for it."""
    received = _RECEIVED.search(context.input)
    if received is None:
        return {}
    return {number: Decimal(received[1]) - owed for number, owed in owed_usd(context).items()}
