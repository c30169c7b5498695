"""Users' own data -> a task file.

Every kind of source is read as a table. Its columns are then given roles, and its rows become
task lines.
"""

from pytest_vlm.tasks.importers.importing import Imported, import_tasks
from pytest_vlm.tasks.importers.options import ImportOptions

__all__ = ["ImportOptions", "Imported", "import_tasks"]
