"""Providers, wire formats and the embedded model, behind one protocol."""
