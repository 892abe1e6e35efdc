"""The request fields that only the embedded model's server gets: `grammar` and `id_slot`.

The grammar holds a reply to a JSON schema, on one line. One space follows each colon and comma. It
is mostly part of the next token, so it costs little, and without it the model is forced off the
tokens that it knows and writes nulls and wrong years. Patterns with look-arounds, word boundaries
or back-references, and keywords that llguidance lacks, are checked only after the reply.

As in the hosted providers' strict mode, an answer has to state each field that can say "no value".
If it may leave them out, a small model answers `{}` without trying.

The slot keeps each arm's prompt prefix cached although the arms take turns. Left to itself,
llama.cpp gives a request the slot whose text is most like it. Arms share their opening words, so
they would keep evicting one another. Our OpenVINO engine goes by the system prompt itself.
"""

import json
import re
from typing import Any

from agent_or_not.core.messages import Json
from agent_or_not.core.schemas import allows_null, map_schemas, types_of
from agent_or_not.models.prompted_tools import map_answer_schemas

# This llama.cpp is built with llguidance. Pydantic writes tagged unions as oneOf, and `lenient`
# skips a keyword that llguidance lacks, where it would otherwise give up on the whole schema.
_OPTIONS = {
    "whitespace_flexible": False,
    "item_separator": ", ",
    "key_separator": ": ",
    "coerce_one_of": True,
    "lenient": True,
}
# Look-arounds, word boundaries and back-references. Given one, the server would drop the whole
# grammar without telling the client.
_UNSUPPORTED_REGEX = re.compile(r"\(\?(<?[=!]|P=)|\\[bBZ1-9]")


def reply_grammar(schema: Json, *, tools_in_prompt: bool) -> str:
    """Return the grammar of an answer or, with `tools_in_prompt`, of a call of any one tool."""
    # Unless the object is closed, a small model goes on to invent fields.
    closed = {"additionalProperties": False} if "properties" in schema else {}
    each_part = map_answer_schemas if tools_in_prompt else map_schemas
    return compact_grammar(closed | each_part(schema, _with_every_field))


def _with_every_field(node: Json) -> Json:
    required = [
        name
        for name, field in node.get("properties", {}).items()
        if name in node.get("required", ())
        or (isinstance(field, dict) and (allows_null(field) or "array" in types_of(field)))
    ]
    return node | {"required": required} if required else node


def compact_grammar(schema: dict[str, Any]) -> str:
    """Return a request's `grammar` field, which is sent in place of `response_format`."""
    usable = map_schemas(schema, _without_unsupported_pattern)
    return "%llguidance {}\nstart: %json " + json.dumps(usable | {"x-guidance": _OPTIONS})


def _without_unsupported_pattern(node: dict[str, Any]) -> dict[str, Any]:
    """Leave out a pattern that llguidance cannot compile. Validation still enforces it."""
    if _UNSUPPORTED_REGEX.search(str(node.get("pattern", ""))):
        return {key: value for key, value in node.items() if key != "pattern"}
    return node


SLOTS = 2
"""The built-in arms have two system prompts. A slot takes 1.6 GB with the default model."""


class SlotPicker:
    """Gives each system prompt a slot of its own; one too many takes the least recently used."""

    def __init__(self) -> None:
        self._slot_by_prompt: dict[str, int] = {}  # oldest first

    def slot_for(self, system_prompt: str) -> int:
        """Return a request's `id_slot` field."""
        slots = self._slot_by_prompt
        if system_prompt in slots:
            slot = slots.pop(system_prompt)
        elif len(slots) < SLOTS:
            slot = len(slots)
        else:
            slot = slots.pop(next(iter(slots)))
        slots[system_prompt] = slot
        return slot
