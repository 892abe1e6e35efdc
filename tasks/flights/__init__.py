"""Choosing a flight and holding a seat on it."""
