import json
import os
import shutil
import sqlite3
import subprocess

import pytest

import slicescope


def test_a_report_has_the_programs_own_figures(examples):
    path = examples / "train-beside-infer.sscope"
    command = [os.environ["SLICESCOPE"], "report", "--format=json", "--deadline=5ms", path]
    plain = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    report = slicescope.report(path, deadline="5ms", tables=["frame_times"])
    assert report.answer == plain["answer"]
    assert list(report["frames"]["deadline_misses"]) == [row["deadline_misses"] for row in plain["frames"]]
    assert list(report["frames"]["mean_lost_ns"]) == [row["mean"]["lost_ns"] for row in plain["frames"]]
    assert len(report["frame_times"]) == report["frames"]["count"].sum()
    slow = report["slow_frames"].iloc[0]
    assert sum(part["ns"] for part in slow["parts"]) == slow["extra_ns"]
    assert report["dla_jobs"].empty
    assert report["dla_jobs"]["pid"].dtype == "Int64"


def test_a_query_keeps_long_integers_beside_nulls_and_the_columns_of_no_rows(examples):
    path = examples / "slow-loader.sscope"
    table = slicescope.query(
        path, "-- two rows\nSELECT 1798718893201805283 AS t, '007' AS s UNION SELECT NULL, NULL"
    )
    assert table["t"].max() == 1798718893201805283
    assert list(table["s"].dropna()) == ["007"]
    assert list(slicescope.query(path, "SELECT name, pid FROM kernels WHERE 0").columns) == ["name", "pid"]


def test_a_files_name_stays_text(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("--help", "a b;$(touch x) größe", "[a,b]"):
        shutil.copyfile(examples / "slow-loader.sscope", name)
        assert len(slicescope.report(name)["frames"]) == 1


def test_an_incomplete_trace_warns(copy_trace, tmp_path):
    path = copy_trace(tmp_path / "cut.sscope", "a")
    with sqlite3.connect(path) as database:
        database.execute("UPDATE trace SET complete = 0")
    with pytest.warns(slicescope.TraceWarning):
        slicescope.report(path)
    with pytest.warns(slicescope.TraceWarning):
        slicescope.query(path, "SELECT 1")


def test_errors_name_their_cause(examples, monkeypatch):
    with pytest.raises(slicescope.SlicescopeError, match="missing.sscope"):
        slicescope.report("missing.sscope")
    with pytest.raises(slicescope.SlicescopeError, match="nonsense"):
        slicescope.query(examples / "slow-loader.sscope", "SELECT nonsense FROM kernels")
    monkeypatch.setenv("SLICESCOPE", "/no/such/program")
    with pytest.raises(slicescope.SlicescopeError, match="set the variable SLICESCOPE"):
        slicescope.report(examples / "slow-loader.sscope")
