"""Arrays, dtypes and devices as Python objects."""

import copy
import operator
import pickle
import subprocess
import sys
import weakref

import numpy as np
import pytest
from catalogue import DTYPES

import xpsim as xp
from xpsim import sim
from xpsim.testing import assert_equal

GPU = xp.Device("device1")
DUPLICATORS = [copy.copy, copy.deepcopy] + [
    lambda value, protocol=protocol: pickle.loads(pickle.dumps(value, protocol)) for protocol in (2, 5)
]


@pytest.mark.parametrize("duplicate", DUPLICATORS)
def test_a_pickle_or_a_copy_of_an_array_is_equal_and_separate(duplicate):
    for dtype in DTYPES.values():
        matrix = xp.asarray([[1, 0, 1], [1, 1, 0]], dtype=dtype, device=GPU)
        for x in (matrix.T[::-1, :], matrix[0, 0], matrix[:0, :], matrix.to_device(xp.Device("cpu"))):
            twin = duplicate(x)
            assert_equal(twin, x)
            twin[...] = xp.zeros_like(x)
            assert x.size == 0 or xp.any(x)


@pytest.mark.parametrize("duplicate", DUPLICATORS)
def test_dtypes_devices_and_functions_keep_their_identity(duplicate):
    for value in (xp.bool, xp.float32, GPU, xp.Device("mps_like"), xp.sum, xp.linalg.matmul, xp.from_dlpack):
        assert duplicate(value) is value


def test_repr_shows_the_values_and_the_device_and_costs_nothing():
    x = xp.reshape(xp.arange(4, device=GPU), (2, 2))
    with sim.budget(syncs=0, to_host=0):
        assert repr(x.T) == "Array([[0, 2],\n       [1, 3]], dtype=int64, device='device1')"
    assert str(xp.asarray(1.5)) == "Array(1.5, dtype=float64, device='cpu')"
    assert repr(x[:0, :]) == "Array([], shape=(0, 2), dtype=int64, device='device1')"
    assert (repr(xp.bool), repr(GPU)) == ("xpsim.bool", "xpsim.Device('device1')")


@pytest.mark.parametrize("shape", [(2000,), (7, 8, 9, 2), (1, 6, 200)])
def test_repr_shortens_a_large_array_as_numpy_does(shape):
    host = np.arange(np.prod(shape)).reshape(shape)
    assert np.array2string(host, separator=", ", prefix="Array(") in repr(xp.asarray(host, device=GPU))


def test_repr_reads_only_what_it_shows():
    assert "..." in repr(xp.broadcast_to(xp.ones(1, device=GPU), (10**7, 10**7)))


def test_a_device_is_equal_and_hashes_by_identity():
    assert xp.Device() is xp.Device("CPU_DEVICE") is xp.Device("cpu") is xp.zeros(1).device
    assert {GPU: 1}[xp.Device("device1")] == 1
    assert GPU not in ("device1", None, xp.Device("device2"))
    with pytest.raises(ValueError, match="device1"):
        xp.Device("devise1")


def test_comparing_a_dtype_with_numpys_warns():
    for other in (np.float32, np.dtype("float32")):
        with pytest.warns(UserWarning, match="never equal"):
            assert xp.float32 != other


def test_an_array_is_small_unhashable_and_weakly_referable():
    x = xp.zeros(1)
    assert sys.getsizeof(x) <= 128
    with pytest.raises(TypeError):
        hash(x)
    reference = weakref.ref(x)
    assert reference() is x
    del x
    assert reference() is None


@pytest.mark.parametrize("kind", [xp.Array, xp.DType, xp.Device])
def test_the_types_cannot_be_forged_or_changed(kind):
    for way in (
        lambda: object.__new__(kind),
        lambda: type("Sub", (kind,), {}),
        lambda: setattr(kind, "a", 1),
    ):
        with pytest.raises(TypeError):
            way()


def test_only_a_1d_array_iterates():
    items = list(xp.arange(3, device=GPU))
    assert [(int(item), item.shape, item.device) for item in items] == [(i, (), GPU) for i in range(3)]
    with pytest.raises(TypeError, match="unstack"):
        iter(xp.zeros((2, 2)))
    with pytest.raises(TypeError):
        iter(xp.zeros(()))


def test_a_0d_array_converts_to_a_number():
    assert int(xp.asarray(2**64 - 1, dtype=xp.uint64)) == 2**64 - 1
    assert operator.index(xp.asarray(-(2**63))) == -(2**63)
    assert (int(xp.asarray(-2.9)), float(xp.asarray(True)), complex(xp.asarray(2))) == (-2, 1.0, 2 + 0j)
    assert [bool(xp.asarray(value)) for value in (1j, xp.nan, -0.0)] == [True, True, False]
    for convert, value in (
        (float, 1j),
        (int, 1j),
        (operator.index, 1.0),
        (operator.index, True),
        (bool, [1]),
    ):
        with pytest.raises(TypeError):
            convert(xp.asarray(value))


def test_an_in_place_operator_rebinds_only_on_an_immutable_device():
    for name, writes in (("device1", True), ("jax_like", False)):
        for update in (operator.iadd, operator.ipow, operator.imatmul):
            x = xp.full((1, 1), 2, device=xp.Device(name))
            result = update(x, x)
            assert (result is x, int(result[0, 0]), int(x[0, 0])) == (writes, 4, 4 if writes else 2)


def test_a_conversion_that_changes_nothing_gives_the_array_itself():
    x = xp.zeros(1, device=GPU)
    assert x is xp.asarray(x) is xp.astype(x, x.dtype, copy=False) is x.to_device(GPU)
    assert xp.astype(x, x.dtype) is not x


def test_results_with_parts_are_named_tuples():
    assert xp.linalg.svd(xp.eye(2))._fields == ("U", "S", "Vh")
    assert_equal(xp.unique_counts(xp.zeros(3)).counts, [3])
    assert (xp.finfo(xp.complex64).dtype, xp.iinfo(xp.uint64).max) == (xp.float32, 2**64 - 1)


def test_importing_xpsim_imports_neither_numpy_nor_blas():
    program = (
        "import sys, xpsim; xpsim.ones(2) + 1; assert not {'numpy', 'scipy_openblas32'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
