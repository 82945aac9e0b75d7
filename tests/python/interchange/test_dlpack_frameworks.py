"""Round trips with the CPU builds of PyTorch and JAX, where they are installed."""

import os
import subprocess
import sys

import numpy as np
import pytest
from partners import partner

import xpsim as xp
from xpsim.testing import assert_equal, check_dlpack_importer

CPU, GPU = xp.Device("cpu"), xp.Device("device1")
DTYPES = list(xp.__array_namespace_info__().dtypes(device=CPU))


def matrix(dtype):
    return (np.arange(12).reshape(3, 4) % 5).astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_pytorch_shares_memory_both_ways(dtype):
    torch = partner("torch")
    whole = torch.from_numpy(matrix(dtype))
    for source in (whole, whole.T, whole[1:, ::2], whole[1, 2], whole[:0]):
        x = xp.from_dlpack(source, copy=False)
        assert_equal(x, source.numpy())
        assert_equal(xp.from_dlpack(source, device=GPU), x.to_device(GPU))
        back = torch.from_dlpack(x)
        assert (back.dtype, back.shape, back.data_ptr()) == (source.dtype, source.shape, source.data_ptr())
        assert back.tolist() == source.tolist()


@pytest.mark.parametrize("dtype", list(xp.__array_namespace_info__().dtypes(device=xp.Device("no_x64"))))
def test_jax_gives_and_takes_arrays(dtype):
    jnp = partner("jax.numpy")
    for source in (matrix(dtype), matrix(dtype)[1, 2, ...], matrix(dtype)[:0]):
        assert_equal(xp.from_dlpack(jnp.asarray(source), device=GPU), source)
        np.testing.assert_array_equal(jnp.from_dlpack(xp.asarray(source, device=CPU)), source, strict=True)


def test_both_refuse_a_simulated_device_cleanly():
    x = xp.ones(3, device=GPU)
    with pytest.raises(BufferError):
        partner("torch").from_dlpack(x, device="cpu")
    with pytest.raises(TypeError):
        partner("jax.numpy").from_dlpack(x)


def test_the_check_raises_no_alarm_on_pytorch():
    # PyTorch 2.10 aborts on negative strides.
    assert check_dlpack_importer(partner("torch").from_dlpack, skip=["negative strides"])


def test_scikit_learn_moves_data_between_pytorch_and_device1():
    partner("torch"), partner("sklearn")
    under_alias = [sys.executable, "-m", "xpsim", "run", "--"]
    command = [sys.executable, "-m", "pytest", "-q", "--pyargs", "sklearn.utils.tests.test_array_api"]
    run = subprocess.run(
        [*under_alias, *command, "-p", "no:cacheprovider", "-k", "torch and strict"],
        env={**os.environ, "SCIPY_ARRAY_API": "1"},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0 and " passed" in run.stdout, run.stdout
