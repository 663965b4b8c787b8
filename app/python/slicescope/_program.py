"""Runs the program, never through a shell."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Sequence

Path = str | os.PathLike[str]
Values = str | Iterable[str]


class SlicescopeError(Exception):
    """The program could not be run, or refused. The message has its cause and its remedy."""


class TraceWarning(UserWarning):
    """The trace lacks something, so a result may be too low."""


def find_program() -> str:
    name = os.environ.get("SLICESCOPE", "slicescope")
    found = shutil.which(name)
    if found is None:
        raise SlicescopeError(
            f"there is no program {name!r}. Install Slicescope, or set the variable SLICESCOPE to its path."
        )
    return found


def file_arguments(paths: Path | Iterable[Path]) -> list[str]:
    """Absolute, so that no name passes for an option."""
    return [os.path.abspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def frame_options(deadline: Values, frame: Values) -> list[str]:
    return [
        f"{option}={value}"
        for option, values in (("--deadline", deadline), ("--frame", frame))
        for value in ([values] if isinstance(values, str) else values)
    ]


def run(arguments: Sequence[str], timeout: float | None = None) -> tuple[str, list[str]]:
    """Returns its output, and the lines of its warnings."""
    try:
        done = subprocess.run(
            [find_program(), *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise SlicescopeError(f"slicescope took over {timeout:g} s. Allow it more time.") from None
    lines = [line.removeprefix("slicescope: ") for line in done.stderr.splitlines()]
    if done.returncode != 0:
        raise SlicescopeError(" ".join(lines) or f"slicescope ended with status {done.returncode}.")
    return done.stdout, lines
