"""The time of SciPy's own tests on xpsim, beside their time on array-api-strict."""

import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "downstream"))
from compare import run_suite

SUITES = ["scipy.signal", "scipy.spatial.transform"]


def timed(suite, *options):
    """The seconds of the whole pytest process, start and collection included, and how many passed."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        record = run_suite(suite, Path(folder, "outcomes.json"), "-qq", "--tb=no", *options)
        return time.perf_counter() - start, len(record["passed"])


def main():
    rows = [(suite, *timed(suite), *timed(suite, "--xpsim")) for suite in sys.argv[1:] or SUITES]
    print(f"{'':26}{'array-api-strict':>24}{'xpsim':>24}{'ratio':>8}")
    for suite, theirs, their_count, ours, our_count in rows:
        columns = f"{theirs:8.1f} s,{their_count:6} passed{ours:8.1f} s,{our_count:6} passed"
        print(f"{suite:26}{columns}{ours / theirs:8.2f}")


if __name__ == "__main__":
    main()
