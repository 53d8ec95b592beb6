import os
import subprocess
import sys

import psutil

from mclp.grids import workers
from tests.processes import has_ended, wait_until


def made(count):
    runs = {str(k): lambda k=k: {"number": k, "process": os.getpid()} for k in range(count)}
    return list(workers.in_workers(runs, None, None))


def test_a_small_job_stays_in_this_process():
    assert {row["process"] for row in made(20)} == {os.getpid()}


def test_workers_take_over_a_long_job_and_keep_its_order(monkeypatch):
    monkeypatch.setattr(workers, "_WARM_UP_SECONDS", -60)  # as if the first run took a minute
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")
    rows = made(6)
    assert [(row["key"], row["number"]) for row in rows] == [(str(k), k) for k in range(6)]
    here = sum(row["process"] == os.getpid() for row in rows)
    assert here == (1 if workers.joblib.cpu_count() > 1 else 6)


def test_workers_die_with_a_program_that_is_killed(tmp_path):
    script = """
import os, pathlib, time
from mclp.grids.workers import in_workers

def stuck():
    pathlib.Path(f"started-{os.getpid()}").touch()
    time.sleep(600)

list(in_workers({"a": stuck, "b": stuck}, 2, None))
"""
    command = [sys.executable, "-c", script]
    with psutil.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as caller:
        wait_until(lambda: len(list(tmp_path.glob("started-*"))) == 2)
        started = caller.children(recursive=True)
        caller.kill()
        wait_until(lambda: all(map(has_ended, started)), 20)
