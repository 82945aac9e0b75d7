"""Run tinystats' tests on NumPy, then on simulated devices, then there again with its bugs fixed."""

import os
import re
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path
from xml.etree import ElementTree

HERE = Path(__file__).resolve().parent
DEVICES = ["device1", "mps_like", "jax_like", "hostile"]
PLANTED_BUGS = 7


def run_tests(version: str, places: list[str]) -> dict[str, dict[str, ElementTree.Element]]:
    """Run the tests on that version of the library, and return each test's failures by place."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.xml")
        command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "--color=no", "-p", "no:cacheprovider"]
        command += [
            "-c",
            os.devnull,
            "--rootdir",
            str(HERE),
            "--confcutdir",
            str(HERE),
            f"--junitxml={report}",
        ]
        command += ["-o", f"pythonpath='{HERE / version}'", f"--on={','.join(places)}"]
        run = subprocess.run(command, cwd=HERE, capture_output=True, text=True)
        if run.returncode not in (0, 1) or not report.exists():
            sys.exit(run.stdout + run.stderr)
        cases = list(ElementTree.parse(report).iter("testcase"))

    failures: dict[str, dict[str, ElementTree.Element]] = {}
    for case in cases:
        test, _, place = case.attrib["name"].rstrip("]").partition("[")
        for failure in [*case.iter("failure"), *case.iter("error")]:
            failures.setdefault(test, {})[place] = failure
    for by_place in failures.values():
        show(by_place)
    print(f"\n   pytest says: {run.stdout.splitlines()[-1]}\n")
    return failures


def show(failures_by_place: dict[str, ElementTree.Element]) -> None:
    """Print the library's line that failed, and the error."""
    failure = next(iter(failures_by_place.values()))
    frames = re.findall(r"(\w+\.py:\d+): in .*\n +(.*)", failure.text or "")
    line, source = [frame for frame in frames if "tinystats" in frame[0]][-1] if frames else ("?", "")
    print(f"\n   {line} fails on {', '.join(failures_by_place)}\n   > {source}")
    print(textwrap.indent(failure.attrib["message"], "     "))


def main() -> None:
    print(f"1. The tests of {os.path.relpath(HERE / 'buggy/tinystats.py')}, on NumPy", flush=True)
    if run_tests("buggy", ["numpy"]):
        sys.exit("These tests should pass on NumPy.")

    print(f"2. The same tests and the same code, on {', '.join(DEVICES)}", flush=True)
    if len(caught := run_tests("buggy", DEVICES)) != PLANTED_BUGS:
        sys.exit(f"Only {len(caught)} of the {PLANTED_BUGS} planted bugs were caught.")

    print(f"3. The same tests of {os.path.relpath(HERE / 'fixed/tinystats.py')}, everywhere", flush=True)
    if run_tests("fixed", ["numpy", *DEVICES]):
        sys.exit("The fixed library should pass everywhere.")
    print(f"xpsim caught all {PLANTED_BUGS} bugs that NumPy let through, and passed each fix.")


if __name__ == "__main__":
    main()
