"""Gate expressions, such as `score[ocr]>=0.9` and `latency_p95<=2s`."""

import operator
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from math import isclose, isfinite

from pytest_vlm.analysis.metrics import METRICS, NUMBER, SHARE, Metric, user_metrics
from pytest_vlm.analysis.summary import Summary
from pytest_vlm.core.errors import UsageError, suggest
from pytest_vlm.core.hooks import Hooks
from pytest_vlm.core.task import tag_name

_EXPRESSION = re.compile(
    r"(?P<metric>[^\s\[\]<>=]+)\s*(?:\[(?P<argument>.+)\]\s*)?(?P<relation>[<>]=?|==)\s*"
    r"\$?(?P<number>[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)\s*(?P<unit>[A-Za-z%]*)"
)
LOAD_IT = 'name its file in the `plugins` setting, as in plugins = ["conftest.py"].'
_RELATIONS = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
    "==": operator.eq,
}


@dataclass(frozen=True)
class Gate:
    text: str
    name: str
    metric: Metric
    argument: str | None
    """A tag, unless the metric takes something else."""
    relation: str
    limit: float
    """In the metric's own unit."""

    @property
    def tag(self) -> str | None:
        return None if self.metric.takes else self.argument

    def holds(self, value: float) -> bool:
        # A mean that equals the limit must not miss it by binary rounding.
        on_the_limit = isclose(value, self.limit, rel_tol=1e-9, abs_tol=1e-15)
        return bool(_RELATIONS[self.relation](self.limit if on_the_limit else value, self.limit))


def parse_gate(expression: str) -> Gate:
    """A metric that isn't built in is taken to be a user's."""
    match = _EXPRESSION.fullmatch(expression.strip())
    if not match:
        quote = "" if re.search("[<>=]", expression) else " Quote it: a shell takes < and > itself."
        raise UsageError(
            f"Can't read the gate '{expression}'. Write METRIC>=NUMBER or METRIC<=NUMBER, "
            f"such as 'score[ocr]>=0.9' or 'latency_p95<=2s'.{quote}"
        )
    name, argument, relation, number, unit = match.groups()
    metric = METRICS.get(name) or Metric(NUMBER, lambda figures, _: figures.metrics.get(name))
    units = metric.quantity.units
    factor = next((units[known] for known in units if known.lower() == unit.lower()), None)
    if factor is None and name not in METRICS:
        hint = suggest(name, METRICS)
        raise UsageError(f"In the gate '{expression}', no metric '{name}' has a unit; {hint}")
    if factor is None:
        wanted = " or ".join(filter(None, units))
        remedy = f"give a unit, {wanted}" if "" not in units else f"leave out '{unit}'"
        raise UsageError(f"In the gate '{expression}', {remedy}.")
    limit = float(number) * factor
    if metric.quantity is SHARE and not 0 <= limit <= 1:
        raise UsageError(
            f"In the gate '{expression}', {name} runs from 0 to 1: write 0.8 or 80%, not 80."
        )
    if not isfinite(limit):
        raise UsageError(f"In the gate '{expression}', the number is too large.")
    if argument is not None:
        argument = argument.strip() if metric.takes else tag_name(argument)
    elif metric.takes:
        raise UsageError(f"In the gate '{expression}', name a {metric.takes}: {name}[...].")
    selector = "" if argument is None else f"[{argument}]"
    return Gate(
        f"{name}{selector}{relation}{number}{unit}", name, metric, argument, relation, limit
    )


def check_gates(
    expressions: Iterable[str], hooks: Hooks, known_tags: Collection[str] | None
) -> None:
    """Raise UsageError for a gate that no run of these tasks could judge. None allows any tag."""
    own = user_metrics(hooks)
    if taken := sorted(own.keys() & METRICS.keys()):
        raise UsageError(f"The metric '{taken[0]}' is built in: give yours another name.")
    for gate in map(parse_gate, expressions):
        if gate.name not in METRICS and gate.name not in own:
            problem = f"there is no metric '{gate.name}'; {suggest(gate.name, [*METRICS, *own])}"
        elif gate.tag is not None and known_tags is not None and gate.tag not in known_tags:
            problem = f"no task has the tag '{gate.tag}'; {suggest(gate.tag, known_tags)}"
        else:
            continue
        raise UsageError(f"In the gate '{gate.text}', {problem}")


def require_metrics(expressions: Iterable[str], summary: Summary) -> None:
    """Raise UsageError rather than fail a gate, which may have passed, for want of its code."""
    known = {*METRICS, *(name for its in summary.candidates.values() for name in its.metrics)}
    for gate in map(parse_gate, expressions):
        if gate.name not in known:
            raise UsageError(f"The gate '{gate.text}' needs the metric {gate.name}: {LOAD_IT}")


def judges_errors(expressions: Iterable[str]) -> bool:
    """There is an `error_rate` gate over all tasks, so an error doesn't fail its own item."""
    return any(gate.name == "error_rate" and not gate.tag for gate in map(parse_gate, expressions))
