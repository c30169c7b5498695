"""The shipped scorers, which come in through the same hook as users' own."""

from collections.abc import Mapping

from pytest_vlm.scoring.anls import Anls
from pytest_vlm.scoring.attributes import Attributes
from pytest_vlm.scoring.base import Scorer
from pytest_vlm.scoring.box import BoxScorer
from pytest_vlm.scoring.cer import Cer
from pytest_vlm.scoring.choice import Choice
from pytest_vlm.scoring.description import Description
from pytest_vlm.scoring.exact import Exact
from pytest_vlm.scoring.keywords import Keywords
from pytest_vlm.scoring.numeric import Numeric
from pytest_vlm.scoring.regex import Regex
from pytest_vlm.scoring.structured import Json
from pytest_vlm.scoring.vqa import Vqa

SHIPPED: Mapping[str, Scorer] = {
    "exact": Exact(),
    "numeric": Numeric(),
    "keywords": Keywords(),
    "attributes": Attributes(),
    "choice": Choice(),
    "anls": Anls(),
    "cer": Cer(),
    "vqa": Vqa(),
    "regex": Regex(),
    "json": Json(),
    "box": BoxScorer(),
    "description": Description(),
}


def pytest_vlm_scorers() -> Mapping[str, Scorer]:
    return SHIPPED
