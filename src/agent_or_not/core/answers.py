"""Reading a proposed answer against its schema, by one rule for every arm."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Annotated, Any, TypeAlias

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import from_json, to_json

from agent_or_not.core.events import Complaint, Validation
from agent_or_not.core.messages import Json
from agent_or_not.core.text import one_line

Complaints: TypeAlias = Mapping[str, str] | Iterable[str] | str | None
"""What a validator returns: messages by field, messages about the whole, or nothing."""
Parsed: TypeAlias = BaseModel | Validation
"""An answer that fits the schema, or the record of one that does not."""

_MAX_COMPLAINTS = 10


def parse(schema: type[BaseModel], text: str, settled: Json | None = None) -> Parsed:
    """The answer in `text`, or why there is none. `settled` fields cannot be changed by it."""
    try:
        given = from_json(text, allow_inf_nan=False)
    except (ValueError, TypeError) as error:
        return rejected(f"The answer is not valid JSON: {error}.")
    if not isinstance(given, dict):
        return rejected("The answer must be a JSON object.")
    given |= settled or {}
    try:
        return schema.model_validate_json(to_json(given))
    except ValidationError as error:
        return Validation(_sound_fields(schema, given, error) or None, False, explain(error))


def rejected(why: str) -> Validation:
    return Validation(None, False, (Complaint(why),))


def feedback(checked: Validation) -> str:
    """What the model is told of a rejected answer."""
    points = "\n".join(f"- {complaint}" for complaint in checked.complaints)
    return f"The answer was not accepted:\n{points}\nCorrect this and answer again."


def dump(answer: BaseModel) -> Json:
    return answer.model_dump(mode="json", by_alias=True)


def as_typed(schema: type[BaseModel], field: str, value: Any) -> Any:
    """A JSON value as the field's type reads it, so that "1.50" and 1.5 are one decimal."""
    adapter = _field_adapters(schema)[field]
    try:
        return adapter.dump_python(adapter.validate_python(value))
    except ValidationError:
        return value


def explain(error: Exception) -> tuple[Complaint, ...]:
    if not isinstance(error, ValidationError):
        return (Complaint(one_line(str(error), 300)),)
    complaints = []
    for each in error.errors()[:_MAX_COMPLAINTS]:
        field, *inside = map(str, each["loc"]) if each["loc"] else [""]
        where = f" (at {'.'.join(inside)})" if inside else ""
        complaints.append(Complaint(one_line(each["msg"] + where), one_line(field, 80) or None))
    return tuple(complaints)


def as_complaints(found: Complaints) -> tuple[Complaint, ...]:
    if isinstance(found, Mapping):
        return tuple(Complaint(message, field) for field, message in found.items() if message)
    return tuple(Complaint(m) for m in ([found] if isinstance(found, str) else found or ()) if m)


def _sound_fields(schema: type[BaseModel], given: Json, error: ValidationError) -> Json:
    broken = {each["loc"][0] for each in error.errors() if each["loc"]}
    sound = {}
    for name, adapter in _field_adapters(schema).items():
        if name in given and name not in broken:
            try:
                sound[name] = adapter.dump_python(adapter.validate_python(given[name]), mode="json")
            except ValidationError:
                continue  # Only the model's own validators could read it.
    return sound


@cache
def _field_adapters(schema: type[BaseModel]) -> dict[str, TypeAdapter[Any]]:
    types: dict[str, Any] = {
        field.alias or name: Annotated[field.annotation, None, *field.metadata]
        for name, field in schema.model_fields.items()
    }
    return {name: TypeAdapter(each) for name, each in types.items()}
