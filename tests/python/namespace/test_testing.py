"""xpsim.testing."""

import numpy as np
import pytest

import xpsim as xp
from xpsim import sim
from xpsim.testing import assert_close, assert_equal, to_numpy

GPU = xp.Device("device1")


def test_to_numpy_is_a_copy_that_no_budget_sees():
    for device in (xp.Device("cpu"), GPU, xp.Device("jit_like")):
        x = xp.reshape(xp.arange(4, dtype=xp.int8, device=device), (2, 2)).T
        with sim.budget(syncs=0, to_host=0):
            to_numpy(x)[...] = 0
            np.testing.assert_array_equal(to_numpy(x), np.asarray([[0, 2], [1, 3]], "int8"), strict=True)


@pytest.mark.parametrize("check", [assert_equal, assert_close])
def test_device_dtype_shape_and_values_are_all_compared(check):
    x = xp.asarray([0.1, xp.nan], dtype=xp.float32, device=GPU)
    for same in (x, to_numpy(x), [0.1, xp.nan]):
        check(x, same)
    different = {
        "device is .*device1.*, not .*cpu": x.to_device(xp.Device("cpu")),
        "dtype is float32, not float64": xp.astype(x, xp.float64),
        r"shape is \(2,\), not \(1, 2\)": x[None, :],
        "Mismatched elements": x * 2,
    }
    for message, other in different.items():
        with pytest.raises(AssertionError, match=message):
            check(x, other)
    check(x, xp.astype(x, xp.float64, device=xp.Device("cpu")), check_device=False, check_dtype=False)
    with pytest.raises(AssertionError, match="not an xpsim array"):
        check(to_numpy(x), x)


def test_the_default_tolerance_follows_the_dtype():
    assert_close(xp.asarray(1.0001, dtype=xp.float32), 1)
    assert_close(xp.asarray(1.0001), 1, atol=1e-3)
    for actual, expected in ((xp.asarray(1.0001), 1), (xp.asarray(2**62), 2**62 + 1), (xp.asarray(1), 1.5)):
        with pytest.raises(AssertionError):
            assert_close(actual, expected)
