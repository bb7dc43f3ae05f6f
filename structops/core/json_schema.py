"""JSON Schema (draft 2020-12) for the data that `to_dict` gives. Each kind describes itself with these."""

from collections.abc import Mapping
from typing import Any

JsonSchema = dict[str, Any]
# The schema of each declared class by its name, and the class, since two may have one name.
Definitions = dict[str, tuple[type, JsonSchema]]


def object_of(properties: Mapping[str, JsonSchema]) -> JsonSchema:
    return {"type": "object", "properties": dict(properties), "additionalProperties": False}


def array_of(items: JsonSchema) -> JsonSchema:
    return {"type": "array", "items": items}


def or_null(schema: JsonSchema) -> JsonSchema:
    return {"anyOf": [schema, {"type": "null"}]}
