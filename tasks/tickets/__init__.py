"""Support tickets: synthetic messages, or real banking queries from BANKING77."""
