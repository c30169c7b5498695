"""The one engine, on which pytest, the Python API and Studio are fronts.

A `Project` makes a `Setup`, which is checked before anything is spent. A `Session` opens the run
folder for a `Plan`, and its `Engine` takes each job through its candidate's `Lane`. Every attempt
ends in the `Ledger`.
"""

from pytest_vlm.running.asker import Answer, Asker
from pytest_vlm.running.destination import Destination
from pytest_vlm.running.engine import Engine
from pytest_vlm.running.ledger import Stopped
from pytest_vlm.running.lookahead import Lookahead
from pytest_vlm.running.plan import Job, Plan, make_plan
from pytest_vlm.running.project import Project
from pytest_vlm.running.session import Session
from pytest_vlm.running.setup import Setup
from pytest_vlm.running.verdict import Finished, item_verdict

__all__ = [
    "Answer",
    "Asker",
    "Destination",
    "Engine",
    "Finished",
    "Job",
    "Lookahead",
    "Plan",
    "Project",
    "Session",
    "Setup",
    "Stopped",
    "item_verdict",
    "make_plan",
]
