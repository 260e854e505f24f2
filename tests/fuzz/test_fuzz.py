"""Every damaged file gives a result or our own error. docs/formats.md says how to run more."""

import os
import subprocess
import sys

ROUNDS = os.environ.get("VOCALTRACT_FUZZ_ROUNDS", "2")
SEED = os.environ.get("VOCALTRACT_FUZZ_SEED", "0")


def test_damaged_files_give_a_result_or_one_message(tmp_path, pytestconfig):
    command = [sys.executable, "-m", "tests.fuzz.campaign", tmp_path, ROUNDS, SEED]
    # Each thread's stack and buffers would count against the cap on memory.
    threads = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "POLARS_MAX_THREADS"], "1")
    done = subprocess.run(
        command, cwd=pytestconfig.rootpath, env=os.environ | threads, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, ""), f"in {tmp_path}: {done.stdout}{done.stderr}"
