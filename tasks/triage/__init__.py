"""Incident triage: synthetic incidents, or real CI failures from LogDx-CI."""
