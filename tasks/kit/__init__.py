"""Parts that tasks share: document tools, grounding checks and matching of values."""
