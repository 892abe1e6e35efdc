"""Matching a payment against invoices and the ledger."""
