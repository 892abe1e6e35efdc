"""Constrain the embedded model's reply to a JSON schema, with no tokens spent on whitespace."""

import json
from typing import Any

# This llama.cpp is built with llguidance. Pydantic writes tagged unions as oneOf, and `lenient`
# skips a keyword that llguidance lacks, where it would otherwise give up on the whole schema.
_OPTIONS = {"whitespace_flexible": False, "coerce_one_of": True, "lenient": True}


def compact_grammar(schema: dict[str, Any]) -> str:
    """The value of a request's `grammar` field, to send in place of `response_format`."""
    return "%llguidance {}\nstart: %json " + json.dumps({**schema, "x-guidance": _OPTIONS})
