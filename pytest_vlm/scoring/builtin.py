"""The shipped scorers, which come in through the same hook as users' own."""

from collections.abc import Mapping

from pytest_vlm.scoring.attributes import Attributes
from pytest_vlm.scoring.base import Scorer
from pytest_vlm.scoring.exact import Exact
from pytest_vlm.scoring.keywords import Keywords
from pytest_vlm.scoring.numeric import Numeric

SHIPPED: Mapping[str, Scorer] = {
    "exact": Exact(),
    "numeric": Numeric(),
    "keywords": Keywords(),
    "attributes": Attributes(),
}


def pytest_vlm_scorers() -> Mapping[str, Scorer]:
    return SHIPPED
