"""json: the one JSON value in a response, against a schema, rules and the expected fields."""

from pytest_vlm.scoring.structured.scorer import Json

__all__ = ["Json"]
