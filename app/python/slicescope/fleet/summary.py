"""What a fleet's data sets show at a glance."""

import re
from collections.abc import Iterator

import pandas as pd

from slicescope.fleet.data_sets import DataSets
from slicescope.fleet.reduce import ERRORS, TRACES

_MOST_LINES = 8
_LEAST_BOARDS = 3


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _read(sets: DataSets, name: str, columns: list[str]) -> pd.DataFrame:
    table: pd.DataFrame = sets.read(name, ["trace", "host", *columns]).to_pandas()
    return table


def _reach(rows: pd.DataFrame) -> str:
    boards = rows["host"].nunique()
    text = counted(rows["trace"].nunique(), "trace")
    if boards == 0:
        return text
    return f"{text} of {'at least ' if rows['host'].isna().any() else ''}{counted(boards, 'board')}"


def _slow_causes(causes: pd.DataFrame) -> Iterator[str]:
    # A rival has another pid on each board.
    subjects = [re.sub(r" \d+$", "", subject) for subject in causes["subject"].fillna("")]
    groups = causes.assign(subject=subjects).groupby(["cause", "subject"])
    for (cause, subject), rows in sorted(groups, key=lambda group: -len(group[1]))[:_MOST_LINES]:
        what = f"{cause}, {subject}" if subject else str(cause)
        yield f"{what}: {counted(len(rows), 'frame')} in {_reach(rows)}"


def _findings(findings: pd.DataFrame) -> Iterator[str]:
    for name, rows in sorted(findings.groupby("id"), key=lambda group: -group[1]["trace"].nunique())[
        :_MOST_LINES
    ]:
        yield f"{name}: in {_reach(rows)}"


def _outliers(by_host: "pd.Series[float]", least_factor: float) -> Iterator[tuple[str, float, float]]:
    """Each board that is far above the median board, both as a factor and against the boards' spread."""
    usual = float(by_host.median())
    spread = float((by_host - usual).abs().median())
    if len(by_host) >= _LEAST_BOARDS:
        for host, value in by_host.sort_values(ascending=False).items():
            if value > max(least_factor * usual, usual + 5 * spread):
                yield str(host), float(value), usual


def _boards(frames: pd.DataFrame, processes: pd.DataFrame, causes: pd.DataFrame) -> Iterator[str]:
    """Boards are compared only in the same loop of the same program."""
    programs = processes.drop_duplicates(["trace", "id"]).rename(columns={"id": "process", "name": "program"})
    slow = causes.groupby(["trace", "process", "name"], as_index=False).agg(frames=("cause", "size"))
    loops = frames.merge(programs.drop(columns="host"), on=["trace", "process"])
    loops = loops.merge(slow, on=["trace", "process", "name"], how="left").fillna({"frames": 0})
    for (program, name), rows in loops.groupby(["program", "name"]):
        boards = rows.groupby("host")
        for host, value, usual in _outliers(boards["p50_ns"].median(), 1.25):
            yield f'{host}: "{name}" of {program} takes {value / 1e6:.3g} ms, against {usual / 1e6:.3g} ms'
        # By their number and not their share, since `watch` saves a trace for each.
        for host, value, usual in _outliers(boards["frames"].sum(), 3):
            if value >= usual + 5:
                yield f'{host}: "{name}" of {program} has {value:,.0f} slow frames, against {usual:,.0f}'


def summarise(sets: DataSets) -> str:
    traces = _read(sets, TRACES, [])
    errors = sets.read(ERRORS, ["trace"]).num_rows
    causes = _read(sets, "slow_frames", ["process", "pid", "name", "start_ns", "cause", "subject"])
    # Stretches that were saved close together hold the same frames.
    causes = causes.drop_duplicates(["host", "pid", "name", "start_ns"])
    frames = _read(sets, "frames", ["process", "name", "p50_ns"])
    boards = list(_boards(frames, _read(sets, "processes", ["id", "name"]), causes))
    if len(boards) > _MOST_LINES:
        boards[_MOST_LINES:] = [f"and {len(boards) - _MOST_LINES} more"]
    lines = [f"The data sets hold {_reach(traces)}."]
    if errors:
        lines.append(f"{counted(errors, 'file')} could not be read; the data set {ERRORS} says why.")
    for title, entries, if_none in (
        ("The commonest causes of slow frames", list(_slow_causes(causes)), "No frame was slow."),
        ("The commonest findings", list(_findings(_read(sets, "findings", ["id"]))), "There are none."),
        (
            "Boards that stand out from the median board",
            boards,
            f"None does. It takes {_LEAST_BOARDS} that run one program.",
        ),
    ):
        lines += ["", title, *(f"  {entry}" for entry in entries or [if_none])]
    return "\n".join(lines)
