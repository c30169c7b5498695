"""OpenMultimodalLab's task lines, as ours."""

from collections.abc import Mapping
from typing import Any

from pytest_vlm.core.errors import TaskError

_VERSIONS = ("1.0", "1.1", "1.2")
_TYPES = {
    "normalized_exact_match": "exact",
    "keyword_coverage": "keywords",
    "attribute_groups": "attributes",
    "numeric_tolerance": "numeric",
}


def from_oml(line: Mapping[str, Any]) -> dict[str, Any]:
    fields = dict(line)
    version = str(fields.pop("schema_version"))
    if version not in _VERSIONS:
        raise TaskError(
            f"unknown OpenMultimodalLab `schema_version` {version!r}: "
            f"use one of {', '.join(_VERSIONS)}, or leave it out of a line of ours"
        )
    if keywords := fields.pop("expected_keywords", None):
        fields["expected"] = keywords
    metadata = fields.get("metadata")
    if isinstance(metadata, dict) and metadata.get("category"):
        fields.setdefault("tags", [str(metadata["category"])])

    scoring = fields.get("scoring") or {}
    if not isinstance(scoring, dict):
        return fields
    kind = str(scoring.get("type", "keyword_coverage"))
    scoring = fields["scoring"] = {**scoring, "type": _TYPES.get(kind, kind)}
    if kind == "keyword_coverage" and "expected" not in fields:
        del fields["scoring"]
    elif kind == "numeric_tolerance":
        if "target" not in scoring:
            raise TaskError("numeric_tolerance needs a `target`: add the expected number")
        fields["expected"] = scoring.pop("target")
        scoring.update(abs_tol=scoring.pop("absolute_tolerance", 0), strict=True)
    return fields
