"""Where a device's rules meet functions that are composed of others."""

import numpy as np
import pytest

import xpsim as xp
from xpsim import sim
from xpsim.testing import assert_close, assert_equal


@pytest.mark.parametrize(("name", "function"), [("cuda_like", xp.linalg.inv), ("mps_like", xp.linalg.svd)])
def test_a_solver_that_makes_the_host_wait_orders_the_streams(name, function):
    device = xp.Device(name)
    side, x = sim.Stream(device), xp.eye(2, device=device)
    with side, pytest.raises(sim.RaceError):
        x + 1
    function(x)
    with side:
        assert float(xp.sum(x + 1)) == 6


@pytest.mark.parametrize("listed", ["matmul", "linalg.matmul"])
def test_either_name_of_a_function_that_linalg_repeats_means_both(listed):
    x = xp.eye(2, device=sim.define_device("no_" + listed.replace(".", "_"), missing_ops=[listed]))
    for function in (xp.matmul, xp.linalg.matmul):
        with pytest.raises(sim.UnsupportedOperationError):
            function(x, x)
    assert_equal(xp.linalg.matrix_power(x, 2), x)


def test_importing_negative_strides_is_refused_where_slicing_with_them_is():
    backward, device = np.arange(3, dtype="f4")[::-1], xp.Device("cuda_like")
    with pytest.raises(sim.UnsupportedOperationError, match="negative strides"):
        xp.from_dlpack(backward, device=device)
    assert_equal(xp.from_dlpack(backward.copy(), device=device), backward)


def test_one_matrix_solves_a_batch_without_a_copy_for_each():
    device = xp.Device("device1")
    generator = np.random.default_rng(0)
    a, b = generator.normal(size=(1, 50, 50)) + 20 * np.eye(50), generator.normal(size=(4, 25, 50, 2))
    on_device = [xp.asarray(values, device=device) for values in (a, b)]
    with sim.budget(peak_bytes=4 * b.nbytes):
        solved = xp.linalg.solve(*on_device)
    assert_close(solved, np.linalg.solve(a, b))


def test_values_can_be_looked_at_on_a_full_device():
    x = xp.ones((10, 10), device=sim.define_device("nearly_full", memory=1000))
    assert_equal(x.T, np.ones((10, 10)))
    with pytest.raises(sim.OutOfMemoryError):
        x + 1
