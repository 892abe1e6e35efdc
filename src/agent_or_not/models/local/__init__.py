"""The embedded model: fetched, converted and served on this machine, with no key."""

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
MAX_WINDOW = 8192
