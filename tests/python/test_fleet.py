import contextlib
import json
import os
import shutil
import subprocess
import sys
import time

import duckdb
import pytest
from distributed import Client

import slicescope


def fleet_command(folder, *options):
    return [
        sys.executable,
        "-m",
        "slicescope.fleet",
        f"{folder}/in/**/*.sscope",
        "-o",
        f"{folder}/out",
        *options,
    ]


def fleet(folder, *options):
    return subprocess.run(fleet_command(folder, *options), capture_output=True, text=True, timeout=120)


def ask(folder, table, columns, rest=""):
    return duckdb.sql(f"SELECT {columns} FROM '{folder}/out/{table}/*.parquet' {rest}").fetchall()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_second_run_does_only_what_is_new_and_a_bad_file_stops_nothing(copy_trace, tmp_path):
    for board in range(4):
        copy_trace(tmp_path / f"in/{board}/a.sscope", f"orin-{board}", stretch=2 if board == 3 else 1)
    bad = tmp_path / "in" / os.fsdecode(b"half \xff.sscope")
    bad.write_text("no trace")
    first = fleet(tmp_path)
    assert (first.returncode, first.stderr) == (0, "")
    assert "Read 5 new files" in first.stdout
    assert "host, load_batch (loader.py): 4 frames in 4 traces of 4 boards" in first.stdout
    assert "host_late: in 4 traces" in first.stdout
    assert [line.split(":")[0] for line in first.stdout.splitlines() if "against" in line] == ["  orin-3"]
    assert ask(tmp_path, "errors", "trace, error LIKE '%half%'") == [
        (f"{tmp_path}/in/half \\xff.sscope", True)
    ]
    truth = slicescope.report(tmp_path / "in/0/a.sscope")
    assert ask(tmp_path, "frames", "p50_ns, epoch_us(time)", "WHERE host = 'orin-0'") == [
        (truth["frames"]["p50_ns"][0], truth.trace["wall_start_ns"] // 1000)
    ]
    assert ask(tmp_path, "dla_jobs", "count(pid)") == [(0,)]

    copy_trace(bad, "mended")
    copy_trace(tmp_path / "in/3/a.sscope", "renamed")
    (tmp_path / "in/0/a.sscope").unlink()
    # As a run that was killed would leave it.
    part = next((tmp_path / "out/frames").glob("part-*"))
    shutil.copyfile(part, part.with_name("part-unfinished.parquet"))
    assert "Read 2 new files, and skipped 2 old" in fleet(tmp_path).stdout
    hosts = [host for (host,) in ask(tmp_path, "frames", "host", "ORDER BY host")]
    assert hosts == ["mended", "orin-0", "orin-1", "orin-2", "renamed"]
    assert ask(tmp_path, "errors", "count(*)") == [(0,)]
    assert "was made with no options" in fleet(tmp_path, "--deadline", "5ms").stderr


def test_overlapping_saves_count_a_frame_once_and_a_deadline_may_name_one_program(copy_trace, tmp_path):
    for name in ("deadline", "crash"):
        copy_trace(tmp_path / f"in/{name}.sscope", "orin")
    copy_trace(tmp_path / "in/other.sscope", "orin", example="modules.sscope")
    summary = fleet(tmp_path, "--deadline", "loader.py=1s").stdout
    assert "load_batch (loader.py): 1 frame in" in summary
    assert ask(tmp_path, "frames", "count(DISTINCT trace), count(deadline_ns)") == [(3, 2)]


@pytest.mark.parametrize(
    ("options", "cause"), [(["--deadline=soon"], "--deadline"), (["-o", "other"], "holds other files")]
)
def test_a_mistake_is_refused_and_puts_no_file_among_the_errors(
    copy_trace, tmp_path, monkeypatch, options, cause
):
    monkeypatch.chdir(tmp_path)
    copy_trace(tmp_path / "in/a.sscope", "a")
    (tmp_path / "other").mkdir()
    (tmp_path / "other/notes").touch()
    refused = fleet(tmp_path, *options)
    assert refused.returncode == 1
    assert cause in refused.stderr.splitlines()[-1]
    assert not list(tmp_path.glob("**/*.parquet"))


def test_a_scheduler_with_two_workers_loses_nothing_when_one_is_killed(copy_trace, tmp_path):
    count = 60
    for number in range(count):
        copy_trace(tmp_path / f"in/{number}.sscope", f"orin-{number % 6}")
    # Through this, the second worker says when it is amid a batch, and gets no further.
    held = tmp_path / "held"
    held.write_text(f"""#!/bin/sh
        case "$*" in *.sscope) touch {tmp_path}/busy; while kill -0 $PPID; do sleep 0.1; done;; esac
        exec {os.environ["SLICESCOPE"]} "$@"
        """)
    held.chmod(0o755)
    with contextlib.ExitStack() as stack:

        def start(*words, **variables):
            loopback = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
            command = [sys.executable, "-m", "dask", *words, *loopback, "--scheduler-file=scheduler.json"]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, env=os.environ | variables))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port=0")
        start("worker", "--nthreads=1", "--no-nanny")
        doomed = start("worker", "--nthreads=1", "--no-nanny", SLICESCOPE=str(held))
        wait_until((tmp_path / "scheduler.json").exists)
        wait_until(lambda: (tmp_path / "scheduler.json").read_text().endswith("}"))
        address = json.loads((tmp_path / "scheduler.json").read_text())["address"]
        with Client(address) as client:
            client.wait_for_workers(2, timeout=60)
        run = stack.enter_context(subprocess.Popen(fleet_command(tmp_path, "--scheduler", address)))
        stack.callback(run.kill)
        wait_until((tmp_path / "busy").exists)
        doomed.kill()
        doomed.wait()
        assert run.wait(120) == 0
    assert ask(tmp_path, "frames", "count(*), count(DISTINCT trace), count(DISTINCT host)") == [
        (count, count, 6)
    ]
    assert ask(tmp_path, "errors", "count(*)") == [(0,)]
