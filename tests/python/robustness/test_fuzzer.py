import re
import subprocess
import sys
from pathlib import Path


def test_no_call_crashes_or_hangs():
    run = subprocess.run(
        [sys.executable, Path(__file__).with_name("fuzzer.py"), "--calls", "20000"],
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    # A fuzzer whose every call stops at the first check would prove nothing.
    assert int(re.search(r"'returned': (\d+)", run.stdout)[1]) > 4000
