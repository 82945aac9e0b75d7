"""These tests run on the device that XPSIM_GPU names: cuda:0, or a simulated one for a rehearsal."""

import os

import pytest

import xpsim as xp


@pytest.fixture(scope="session")
def gpu():
    try:
        return xp.Device(os.environ.get("XPSIM_GPU", "cuda:0"))
    except ValueError as error:
        reason = str(error)
    if os.environ.get("XPSIM_REQUIRE_GPU") == "1":
        pytest.fail(f"XPSIM_REQUIRE_GPU is 1, but {reason}", pytrace=False)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def is_real(gpu):
    return gpu.name.startswith("cuda:")


@pytest.fixture(scope="session")
def real_gpu(gpu, is_real):
    if not is_real:
        pytest.skip(f"{gpu.name} is simulated")
    return gpu
