"""The agent arm: its loop, its context and the toolsets that it can be given."""
