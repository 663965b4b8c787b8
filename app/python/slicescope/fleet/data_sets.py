"""The folder of Parquet data sets. Only the process that was started writes to it, never a worker."""

import fcntl
import json
import uuid
from collections.abc import Collection, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from slicescope._program import SlicescopeError
from slicescope.fleet.reduce import ERRORS, TRACES, Tables

_PARTS = "part-*.parquet"
_SETTINGS = ".slicescope-fleet"


def _write(table: pa.Table, path: Path) -> None:
    """Whole or not at all."""
    draft = path.with_name(".draft")
    pq.write_table(table, draft, compression="zstd")
    draft.replace(path)


class DataSets:
    """A batch of traces has a part of the same name in each data set for which it has rows.

    Its part in `traces` is written last, and vouches for the others. So a run may be killed at any time.
    """

    def __init__(self, folder: Path, options: Sequence[str], empty: Tables) -> None:
        self._folder = folder
        self._empty = empty
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / _SETTINGS).exists() and any(folder.iterdir()):
            raise SlicescopeError(f"{folder} holds other files. Name an empty or a new folder with -o.")
        self._settings = (folder / _SETTINGS).open("a+")
        try:
            self._claim(list(options))
        except BaseException:
            self.close()
            raise
        finished = {part.name for part in (folder / TRACES).glob(_PARTS)}
        for name, table in empty.items():
            (folder / name).mkdir(exist_ok=True)
            # So that a data set with no rows can still be read.
            _write(table, folder / name / "columns.parquet")
            for part in (folder / name).glob(_PARTS):
                if part.name not in finished:
                    part.unlink()

    def _claim(self, options: list[str]) -> None:
        try:
            fcntl.flock(self._settings, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SlicescopeError(f"another run is writing to {self._folder}. Wait for its end.") from None
        wanted = {
            "options": options,
            "columns": {name: table.column_names for name, table in self._empty.items()},
        }
        self._settings.seek(0)
        earlier = json.loads(self._settings.read() or "null")
        if earlier is None:
            json.dump(wanted, self._settings)
            self._settings.flush()
        elif earlier["options"] != options:
            made = " ".join(earlier["options"]) or "no options"
            raise SlicescopeError(f"{self._folder} was made with {made}. Give the same, or another folder.")
        elif earlier != wanted:
            raise SlicescopeError(f"{self._folder} has the columns of another Slicescope. Name a new folder.")

    def close(self) -> None:
        self._settings.close()

    def read(self, name: str, columns: list[str]) -> pa.Table:
        parts = [pq.ParquetFile(part).read(columns) for part in (self._folder / name).glob(_PARTS)]
        return pa.concat_tables([self._empty[name].select(columns), *parts], promote_options="permissive")

    def stamps(self, name: str) -> dict[str, tuple[int, int]]:
        """Those of the files in `traces` or in `errors`, as they were when they were read."""
        rows = self.read(name, ["trace", "file_bytes", "file_modified_ns"]).to_pylist()
        return {row["trace"]: (row["file_bytes"], row["file_modified_ns"]) for row in rows}

    def add(self, tables: Tables) -> None:
        part = f"part-{uuid.uuid4().hex}.parquet"
        for name in self._in_order_of_writing():
            if name in tables or name == TRACES:
                _write(tables.get(name, self._empty[name]), self._folder / name / part)

    def remove(self, traces: Collection[str]) -> None:
        """The rows of files that are to be read again."""
        unwanted = pa.array(list(traces), pa.string())

        def is_unwanted(table: pa.Table) -> pa.Array:
            return pc.is_in(table["trace"], unwanted)

        touched = {
            part.name
            for name in ((TRACES, ERRORS) if traces else ())
            for part in (self._folder / name).glob(_PARTS)
            if pc.any(is_unwanted(pq.ParquetFile(part).read(["trace"]))).as_py()
        }
        for name in self._in_order_of_writing():
            for part in (self._folder / name / part_name for part_name in touched):
                if part.exists():
                    table = pq.ParquetFile(part).read()
                    _write(table.filter(pc.invert(is_unwanted(table))), part)

    def _in_order_of_writing(self) -> list[str]:
        return sorted(self._empty, key=lambda name: name == TRACES)
