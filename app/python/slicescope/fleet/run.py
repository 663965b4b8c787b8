"""Shares the traces that are new among the workers of a Dask cluster."""

import contextlib
import glob
import logging
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from dask.system import CPU_COUNT
from distributed import Client, KilledWorker, LocalCluster, as_completed

from slicescope._program import SlicescopeError
from slicescope.fleet.data_sets import DataSets
from slicescope.fleet.reduce import ERRORS, TRACES, TraceFile, empty_tables, reduce_traces
from slicescope.fleet.summary import counted, summarise

_MOST_IN_A_BATCH = 100
_THREADS_OF_A_WORKER = 8


def find_files(patterns: Iterable[str], folder: Path) -> list[TraceFile]:
    files = {}
    for pattern in patterns:
        # A shell may have expanded it to names that have brackets.
        for match in (
            [pattern] if os.path.isfile(pattern) else glob.iglob(os.path.expanduser(pattern), recursive=True)
        ):
            path = os.path.realpath(match)
            # A sync may be replacing it.
            with contextlib.suppress(FileNotFoundError):
                if os.path.isfile(path) and not Path(path).is_relative_to(folder):
                    status = os.stat(path)
                    files[path] = TraceFile(path, (status.st_size, status.st_mtime_ns))
    if not files:
        raise SlicescopeError("no file matches. Give a pattern such as 'robots/**/*.sscope'.")
    return [files[path] for path in sorted(files)]


def connect(stack: contextlib.ExitStack, scheduler: str | None, jobs: int | None) -> Client:
    if scheduler:
        client: Client = stack.enter_context(Client(scheduler))
        if not client.nthreads():
            print(f"slicescope: waiting for a worker to join {scheduler}.", file=sys.stderr)
            client.wait_for_workers(1)
        return client
    # The work is in other programs, so threads are enough, but for reading their JSON.
    threads = jobs or CPU_COUNT
    workers = -(-threads // _THREADS_OF_A_WORKER)
    cluster = LocalCluster(
        n_workers=workers,
        threads_per_worker=-(-threads // workers),
        processes=workers > 1,
        host="127.0.0.1" if workers > 1 else None,
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        memory_limit=None,
        silence_logs=logging.ERROR,
    )
    client = stack.enter_context(Client(stack.enter_context(cluster)))
    return client


def batches_of(files: list[TraceFile], threads: int) -> list[list[TraceFile]]:
    """Large, for few Parquet files, but ever smaller, so that the workers end together."""
    batches, done = [], 0
    while done < len(files):
        size = min(_MOST_IN_A_BATCH, (len(files) - done) // (3 * threads) + 1)
        batches.append(files[done : done + size])
        done += size
    return batches


def reduce_all(
    client: Client, files: list[TraceFile], options: Sequence[str], timeout: float, sets: DataSets
) -> int:
    """Returns how many files are left for the next run, because their workers kept dying."""
    batches = batches_of(files, max(1, sum(client.nthreads().values())))
    sizes = {
        client.submit(reduce_traces, batch, options, timeout, pure=False, priority=-index): len(batch)
        for index, batch in enumerate(batches)
    }
    done = lost = 0
    for future in as_completed(list(sizes)):
        try:
            sets.add(future.result())
        except KilledWorker:
            lost += sizes[future]
        done += sizes.pop(future)
        future.release()
        if sys.stderr.isatty():
            print(f"{done:,} of {len(files):,}", end="\r" if sizes else "\n", file=sys.stderr)
    return lost


def update(
    patterns: Iterable[str],
    folder: Path,
    options: Sequence[str],
    *,
    scheduler: str | None,
    jobs: int | None,
    timeout: float,
    retries_errors: bool,
) -> str:
    """Brings the folder up to date with the files, and returns the summary."""
    files = find_files(patterns, folder.resolve())
    with contextlib.ExitStack() as stack:
        client = connect(stack, scheduler, jobs)
        empty = client.submit(empty_tables, options, pure=False).result()
        sets = stack.enter_context(contextlib.closing(DataSets(folder, options, empty)))
        failed = sets.stamps(ERRORS)
        known = sets.stamps(TRACES) | failed
        new = [
            file
            for file in files
            if known.get(file.name) != file.stamp or (retries_errors and file.name in failed)
        ]
        sets.remove([file.name for file in new if file.name in known])
        lost = reduce_all(client, new, options, timeout, sets)
        lines = [
            f"Read {counted(len(new) - lost, 'new file')}, and skipped {len(files) - len(new):,} old ones."
        ]
        if lost:
            lines.append(
                f"{counted(lost, 'file')} lost their workers again and again. The next run tries them."
            )
        return "\n".join([*lines, summarise(sets)])
