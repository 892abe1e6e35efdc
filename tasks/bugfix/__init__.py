"""Mending a small project whose test fails."""
