"""The parts of a JSON Schema that a server won't hold its model to."""

from collections.abc import Iterator
from typing import Any

from pytest_vlm.backends.endpoint.kinds import LLAMA_CPP, OPENAI, Kind

Schema = dict[str, Any]

CONDITIONALS = ("not", "if", "then", "else", "dependentRequired", "dependentSchemas")
BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
HOLD_NAMED_SCHEMAS = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
HOLD_SCHEMAS = (
    *("items", "prefixItems", "contains", "additionalProperties", "propertyNames"),
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
)


def unenforced(schema: Schema, kind: Kind) -> list[str]:
    """Each thing in the schema that this kind of server is known to refuse or to drop."""
    if kind is OPENAI:
        return list(_beyond_strict_mode(schema))
    if kind is LLAMA_CPP:
        return list(_beyond_grammars(schema))
    return []


def _beyond_strict_mode(schema: Schema) -> Iterator[str]:
    if schema.get("type") != "object":
        yield "a root that is not an object"
    parts = list(_parts(schema))
    for path, part in parts:
        yield from _uses(part, path, ("allOf", *CONDITIONALS))
        if "object" in _types(part) or "properties" in part:
            if part.get("additionalProperties") is not False:
                yield f"an object without `additionalProperties: false` at {path}"
            if optional := set(part.get("properties", ())) - set(part.get("required", ())):
                yield f"fields missing from `required` at {path} ({', '.join(sorted(optional))})"
    if sum(len(part.get("properties", ())) for _, part in parts) > 5000:
        yield "more than 5,000 properties"
    if sum(len(part.get("enum", ())) for _, part in parts) > 1000:
        yield "more than 1,000 enum values"
    if any(path.count("/properties/") > 10 for path, _ in parts):
        yield "more than 10 levels of objects"


def _beyond_grammars(schema: Schema) -> Iterator[str]:
    for path, part in _parts(schema):
        yield from _uses(part, path, ("uniqueItems", "prefixItems", *CONDITIONALS))
        if "integer" not in _types(part):
            yield from _uses(part, path, BOUNDS)


def _uses(part: Schema, path: str, keywords: tuple[str, ...]) -> Iterator[str]:
    return (f"`{keyword}` at {path}" for keyword in keywords if keyword in part)


def _types(part: Schema) -> list[str]:
    types = part.get("type", [])
    return [types] if isinstance(types, str) else list(types)


def _parts(schema: object, path: str = "#") -> Iterator[tuple[str, Schema]]:
    """The schema and those inside it. A property that is named like a keyword is not one."""
    if isinstance(schema, list):
        for index, item in enumerate(schema):
            yield from _parts(item, f"{path}/{index}")
    elif isinstance(schema, dict):
        yield path, schema
        for keyword in HOLD_SCHEMAS:
            yield from _parts(schema.get(keyword), f"{path}/{keyword}")
        for keyword in HOLD_NAMED_SCHEMAS:
            for name, item in schema.get(keyword, {}).items():
                yield from _parts(item, f"{path}/{keyword}/{name}")
