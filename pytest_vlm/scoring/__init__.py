"""(Task, Reply) -> Score. Pure, with one scorer a file."""

from pytest_vlm.scoring.answers import strip_reasoning
from pytest_vlm.scoring.base import Scorer
from pytest_vlm.scoring.registry import Scorers

__all__ = ["Scorer", "Scorers", "strip_reasoning"]
