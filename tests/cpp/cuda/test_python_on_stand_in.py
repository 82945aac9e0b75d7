"""The Python package on cuda:N, with the stand-in loaded as a real driver would be."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
STAND_IN = ROOT / "build/dev/cuda-stand-in"


@pytest.fixture
def python(tmp_path):
    def run(*arguments, libraries=STAND_IN, **variables):
        variables |= {"LD_LIBRARY_PATH": STAND_IN, "XPSIM_CACHE_DIR": tmp_path}
        variables["XPSIM_CUDA_LIBRARY_DIR"] = libraries
        environment = os.environ | {name: str(value) for name, value in variables.items()}
        done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)
        assert done.returncode == 0 and "stand-in:" not in done.stderr, done.stdout + done.stderr
        return done.stdout

    return run


def test_nothing_is_loaded_until_a_gpu_is_asked_for(python):
    program = """
import xpsim as xp
loaded = lambda: print("libcuda" in open("/proc/self/maps").read())
xp.sum(xp.ones(3, device=xp.Device("cuda_like")))
xp.__array_namespace_info__().devices()
loaded()
xp.Device("cuda:0")
loaded()
"""
    assert python("-c", program).split() == ["False", "True"]


def test_the_list_of_devices_names_each_gpu_and_what_it_lacks(python, tmp_path):
    assert "It lacks" not in python("-m", "xpsim", "devices")
    for name in ("libnvrtc.so.13", "libcublas.so.13", "libcusolver.so.12"):
        (tmp_path / name).symlink_to(STAND_IN / name)
    listing = python("-m", "xpsim", "devices", libraries=tmp_path)
    assert "cuda:1 is Stand-in GPU, sm_90, 16384 MiB.\n  It lacks fft: cuFFT was not found" in listing


def test_the_array_tests_for_a_gpu_pass(python):
    tests = ROOT / "tests/gpu/test_arrays.py"
    assert "skipped" not in python("-m", "pytest", "-qs", tests, "-k", "not huge", XPSIM_REQUIRE_GPU=1)
