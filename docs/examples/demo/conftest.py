"""Runs each test on every place that --on names: numpy, or one of xpsim's devices."""

import functools

import numpy as np
import pytest

import xpsim


def pytest_addoption(parser):
    parser.addoption("--on", default="numpy", help="numpy or xpsim's devices, with commas between")


def pytest_generate_tests(metafunc):
    metafunc.parametrize("asarray", metafunc.config.getoption("on").split(","), indirect=True)


@pytest.fixture
def asarray(request):
    if request.param == "numpy":
        return np.asarray
    return functools.partial(xpsim.asarray, device=xpsim.Device(request.param))
