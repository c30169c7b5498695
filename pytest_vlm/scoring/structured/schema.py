"""JSON Schema, Draft 2020-12: formats checked, decimals exact, nothing fetched.

Importing jsonschema is slow, so only a task with a schema imports this module.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any
from urllib.parse import quote

import msgspec
from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from pytest_vlm.core.errors import TaskError
from pytest_vlm.scoring.patterns import compiled, search
from pytest_vlm.scoring.structured.values import exact, identity
from pytest_vlm.scoring.text import quoted

_LISTED = 10
_LONGEST_PARSED = 4096
_PROBES: tuple[Any, ...] = (None, {}, [])


def check_schema(schema: dict[str, Any]) -> None:
    _validator(schema)


def violations(schema: dict[str, Any], value: Any) -> list[str]:
    """The first few ways in which the value breaks the schema."""
    errors = islice(_validator(schema).iter_errors(value), _LISTED)
    return [_described(best_match([error])) for error in errors]


def _validator(schema: dict[str, Any]) -> Any:
    result = _compiled(msgspec.json.encode(schema))
    if isinstance(result, str):
        raise TaskError(result)
    return result


@lru_cache(maxsize=1024)
def _compiled(encoded: bytes) -> Any:
    """The validator, or what is wrong with the schema. Equal schemas share the work."""
    schema = msgspec.json.decode(encoded)
    try:
        if error := best_match(_META.iter_errors(schema)):
            return f"the schema is not valid Draft 2020-12: mend it at {_described(error)}"
        resource = DRAFT202012.create_resource(schema)
        _check_parts(resource, Registry().resolver_with_root(resource), set())
        validator = _Validator(schema, registry=Registry(), format_checker=_FORMATS)
        for probe in _PROBES:
            list(validator.iter_errors(probe))
    except TaskError as error:
        return f"in the schema, {error}"
    except RecursionError:
        return "the schema's $ref leads only back to itself: point it at a definition"
    return validator


def _check_parts(resource: Resource[Any], resolver: Any, seen: set[int]) -> None:
    schema = resource.contents
    if not isinstance(schema, dict) or id(schema) in seen:
        return
    seen.add(id(schema))
    schema.pop("$schema", None)  # or jsonschema would go back to its own validator here
    if "pattern" in schema:
        compiled(schema["pattern"])
    for pattern in schema.get("patternProperties", ()):
        try:
            re.compile(pattern)
        except re.error as error:
            raise TaskError(f"the pattern {quoted(pattern)} is not valid: {error}") from None
    for reference in filter(None, map(schema.get, ("$ref", "$dynamicRef"))):
        try:
            target = resolver.lookup(reference)
        except (Unresolvable, ValueError, TypeError):
            raise TaskError(
                f"$ref {quoted(reference)} is not within it, and nothing remote or in another "
                "file is read: put that part under $defs"
            ) from None
        if id(target.contents) not in seen and not _META.is_valid(target.contents):
            raise TaskError(f"$ref {quoted(reference)} is not a valid schema: mend that part")
        _check_parts(DRAFT202012.create_resource(target.contents), target.resolver, seen)
    for part in resource.subresources():
        _check_parts(part, resolver.in_subresource(part), seen)


def _described(error: ValidationError) -> str:
    message = error.message
    if len(message) > 200:  # it starts with the value, and ends with what is wrong
        message = f"{message[:80]}…{message[-119:]}"
    return f"{error.json_path[:200]}: {message}"


def _multiple_of(validator: Any, step: float, value: Any, _: Any) -> Iterator[ValidationError]:
    if validator.is_type(value, "number") and exact(value) % exact(step):
        yield ValidationError(f"{value!r} is not a multiple of {step}")


def _pattern(validator: Any, pattern: str, value: Any, _: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and search(pattern, value) is None:
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _unique_items(validator: Any, unique: bool, value: Any, _: Any) -> Iterator[ValidationError]:
    """jsonschema's own compares every pair of objects."""
    if unique and isinstance(value, list) and len(set(map(identity, value))) < len(value):
        yield ValidationError("the list has repeated items")


def _formats() -> FormatChecker:
    formats = FormatChecker(())
    formats.checkers.update(Draft202012Validator.FORMAT_CHECKER.checkers)
    # jsonschema's own check of IRIs takes seconds to import. An IRI is a URI once quoted.
    for suffix in ("", "-reference"):

        def is_iri(value: object, uri: str = f"uri{suffix}") -> bool:
            quoted_value = quote(value, safe=bytes(range(128))) if isinstance(value, str) else None
            return formats.conforms(quoted_value, uri)

        formats.checks(f"iri{suffix}")(is_iri)

    for name in ("regex", "uri-template"):  # their parsers overflow or crawl on a runaway text

        def is_short_and_valid(value: object, name: str = name) -> bool:
            short = not isinstance(value, str) or len(value) <= _LONGEST_PARSED
            return short and Draft202012Validator.FORMAT_CHECKER.conforms(value, name)

        formats.checks(name, (RecursionError, OverflowError))(is_short_and_valid)

    @formats.checks("email")
    @formats.checks("idn-email")
    def is_email(value: object) -> bool:  # jsonschema's own passes any text with an @
        return not isinstance(value, str) or bool(_EMAIL.fullmatch(value))

    return formats


_EMAIL = re.compile(r'(?:"[^"]*+"|[^\s@.]++(?:\.[^\s@.]++)*+)@[^\s@.]++(?:\.[^\s@.]++)*+')
_FORMATS = _formats()
_META = Draft202012Validator(Draft202012Validator.META_SCHEMA)
_Validator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator,
    {"multipleOf": _multiple_of, "pattern": _pattern, "uniqueItems": _unique_items},
)
