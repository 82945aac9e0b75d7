"""What holds of the CUDA backend on any machine. tests/gpu and tests/cpp/cuda have the rest."""

import subprocess
import sys

import pytest

import xpsim as xp


@pytest.mark.parametrize("name", ["cuda:", "cuda:x", "cuda:-1", "cuda:01", "cuda:0 ", "cuda:" + "9" * 30])
def test_a_malformed_gpu_name_is_refused(name):
    with pytest.raises(ValueError, match="names no GPU"):
        xp.Device(name)


def test_a_gpu_that_is_not_there_says_what_is_missing():
    with pytest.raises(ValueError, match=r"cuda:999 is not available\. .*(driver|cuInit)"):
        xp.Device("cuda:999")


def test_the_list_of_devices_has_a_line_for_the_first_gpu():
    listing = subprocess.check_output([sys.executable, "-m", "xpsim", "devices"], text=True)
    assert "\ncuda:0 is " in listing
