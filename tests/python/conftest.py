import os
import shutil
import sqlite3
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
os.environ.setdefault("SLICESCOPE", str(ROOT / "build/release/bin/slicescope"))


@pytest.fixture
def examples():
    return ROOT / "resources/examples"


@pytest.fixture
def copy_trace(examples):
    """Copies an example, as if that board had recorded it, and so many times as slowly."""

    def copy(path, host, example="slow-loader.sscope", stretch=1):
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(examples / example, path)
        database = sqlite3.connect(path)
        with database:
            database.execute("DELETE FROM facts WHERE key = 'host'")
            database.execute("INSERT INTO facts VALUES (NULL, 'host', ?)", [host])
            tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE '%events'"
            for (table,) in database.execute(tables).fetchall():
                for column in {row[1] for row in database.execute(f"PRAGMA table_info({table})")}:
                    if column in ("start", "duration", "time"):
                        database.execute(f"UPDATE {table} SET {column} = {column} * ?", [stretch])
        database.close()
        return path

    return copy
