"""Answers kept from one fast run to the next."""

import sqlite3
import threading
from contextlib import suppress
from pathlib import Path

import msgspec

from pytest_vlm.core.exchange import Reply
from pytest_vlm.core.folders import make_private_folder


class Cached(msgspec.Struct, frozen=True):
    reply: Reply
    pictures: int


class AnswerCache:
    """A damaged, locked or full cache only misses: no run depends on it."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "answers.sqlite"
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None

    def get(self, key: str) -> Cached | None:
        with self._lock, suppress(sqlite3.Error, OSError, ValueError):
            found = self._open().execute("SELECT answer FROM answers WHERE key = ?", (key,))
            if row := found.fetchone():
                return msgspec.json.decode(row[0], type=Cached)
        return None

    def put(self, key: str, answer: Cached) -> None:
        with self._lock, suppress(sqlite3.Error, OSError):
            row = (key, msgspec.json.encode(answer))
            self._open().execute("INSERT OR REPLACE INTO answers VALUES (?, ?)", row)

    def close(self) -> None:
        with self._lock:
            if self._database:
                self._database.close()
            self._database = None

    def _open(self) -> sqlite3.Connection:
        if self._database is None:
            make_private_folder(self._path.parent)
            self._database = sqlite3.connect(
                self._path, isolation_level=None, check_same_thread=False
            )
            self._database.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, answer BLOB)"
            )
        return self._database
