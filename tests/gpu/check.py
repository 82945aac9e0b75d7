"""Run every check that needs a GPU, from the folder that `./dev gpu-check` packed. It needs no network."""

import argparse
import os
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import time
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
PYTEST = ["-m", "pytest", "-q", "-p", "no:cacheprovider"]


def steps(device, out):
    """Each step's arguments to Python."""
    tests, kit = FOLDER / "tests", ["-m", "xpsim", "conformance", "--device", "cpu", "--device", device]
    programs = [*PYTEST, "-rs", tests / "gpu/test_programs.py", "-k"]
    on_device1 = ["-m", "xpsim", "run", "--device", device, "--", sys.executable, *PYTEST]
    sklearn = [
        "-c",
        os.devnull,
        "--rootdir",
        out,
        "--disable-warnings",
        "--assert=plain",
        "--pyargs",
        "sklearn",
    ]
    return {
        "contract": [*programs, "not sanitizer"],
        "arrays": [*PYTEST, "-rs", tests / "gpu/test_arrays.py"],
        "values": [*on_device1, tests / "python/oracle"],
        "dlpack": [*PYTEST, "-rs", tests / "gpu/test_exchange.py"],
        "benchmark": [tests / "gpu/benchmark.py", device],
        "conformance": [
            *kit,
            "xpsim",
            "--json",
            out / "conformance.json",
            "--html",
            out / "conformance.html",
        ],
        "pairs": [*kit, "--pairs", "--json", out / "pairs.json"],
        "sklearn": [*on_device1, *sklearn, "-k", "array_api_strict and device1"],
        "sanitizer": [*programs, "sanitizer"],
    }


def run_step(name, arguments, environment, out):
    start, log = time.monotonic(), out / f"{name}.log"
    with log.open("w") as file:
        command = [sys.executable, *arguments]
        status = subprocess.run(
            command, cwd=out, env=environment, stdout=file, stderr=subprocess.STDOUT
        ).returncode
    print(f"{name}: {'FAILED' if status else 'ok'} after {time.monotonic() - start:.0f} s")
    lines = log.read_text(errors="replace").splitlines()
    for line in lines[-(30 if status else 6 if name == "benchmark" else 1) :]:
        print(f"    {line}", flush=True)
    return status == 0


def main():
    names = list(steps("", FOLDER))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", metavar="STEP", help=f"run only these, of: {', '.join(names)}")
    parser.add_argument("--device", default="cuda:0", help="a GPU, or a simulated device for a rehearsal")
    parser.add_argument(
        "--out", type=Path, default=FOLDER / "results", help="the folder for logs and reports"
    )
    options = parser.parse_args()
    if unknown := set(options.steps) - set(names):
        parser.error(f"no step {unknown.pop()!r}. The steps: {', '.join(names)}")
    built = [path.name for path in FOLDER.glob("python/xpsim/_core*.so")]
    if "_core" + sysconfig.get_config_var("EXT_SUFFIX") not in built:
        parser.error(
            f"this Python cannot load {' or '.join(built) or 'xpsim from here: run ./dev gpu-check'}"
        )
    out = options.out.resolve()
    out.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory() as packages:
        with tarfile.open(FOLDER / "packages.tar.gz") as archive:
            archive.extractall(packages, filter="data")
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join([str(FOLDER / "python"), packages]),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "SCIPY_ARRAY_API": "1",
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
            "XPSIM_GPU": options.device,
            "XPSIM_REQUIRE_GPU": "1",
        }
        if not run_step("device", ["-m", "xpsim", "devices", options.device], environment, out):
            return 2
        chosen = {
            name: step
            for name, step in steps(options.device, out).items()
            if name in (options.steps or names)
        }
        failed = [name for name, step in chosen.items() if not run_step(name, step, environment, out)]

    print(f"Failed: {', '.join(failed)}." if failed else "No step failed.", f"The logs are in {out}.")
    if not options.device.startswith("cuda:"):
        print(f"This was a rehearsal on {options.device}: nothing ran on a GPU.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
