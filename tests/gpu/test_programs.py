"""The C++ programs that nvcc compiled."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import scipy_openblas32

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "bin" if (ROOT / "bin").is_dir() else ROOT / "build/dev/bin"


def run(*command):
    # Only the Python package knows where NVIDIA's pip packages are.
    folders = [str(folder) for entry in sys.path if entry for folder in Path(entry).glob("nvidia/*/lib")]
    search_path = os.pathsep.join(filter(None, [os.environ.get("LD_LIBRARY_PATH"), *folders]))
    done = subprocess.run(
        command, env=os.environ | {"LD_LIBRARY_PATH": search_path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_device_keeps_the_contract(gpu):
    blas = next(Path(scipy_openblas32.get_lib_dir()).glob("libscipy_openblas*.so"))
    assert "keeps the contract" in run(PROGRAMS / "gpu_contract", gpu.name, blas)


def test_the_example_with_a_functor_gives_the_right_results(gpu):
    assert "are right" in run(PROGRAMS / "gpu_scale", gpu.name)


@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "synccheck"])
def test_compute_sanitizer_finds_nothing_in_the_contract_suite(real_gpu, tool):
    folders = [os.environ["PATH"], os.environ.get("CUDA_HOME", "/usr/local/cuda") + "/bin"]
    sanitizer = shutil.which("compute-sanitizer", path=os.pathsep.join(folders))
    assert sanitizer, "compute-sanitizer is neither on PATH nor under CUDA_HOME"
    # The backend checks each status itself, and NVIDIA's libraries probe with calls that fail.
    options = ["--tool", tool, "--error-exitcode", "1", "--report-api-errors", "no"]
    if tool != "memcheck":
        options += ["--kernel-name", "kns=xpsim"]
    assert "keeps the contract" in run(sanitizer, *options, PROGRAMS / "gpu_contract", real_gpu.name)
