"""Task files -> Tasks, and back."""

from pytest_vlm.tasks.discovery import find_task_files, jsonl_files
from pytest_vlm.tasks.lines import parse_task
from pytest_vlm.tasks.loader import TaskFile, load_tasks, read_tasks
from pytest_vlm.tasks.writer import write_tasks

__all__ = [
    "TaskFile",
    "find_task_files",
    "jsonl_files",
    "load_tasks",
    "parse_task",
    "read_tasks",
    "write_tasks",
]
