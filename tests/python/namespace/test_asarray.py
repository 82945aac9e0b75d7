"""asarray of the host's data, and the way back."""

import array
import collections
import ctypes
import gc
import weakref

import numpy as np
import pytest
from catalogue import DTYPES

import xpsim as xp
from xpsim import sim
from xpsim.testing import assert_equal

GPU = xp.Device("device1")


class Convertible:
    def __array__(self, dtype=None, copy=None):
        return np.arange(3, dtype="int16")


def misaligned():
    return np.frombuffer(b"\0" + np.arange(3.0).tobytes(), offset=1)


SOURCES = {
    "bools": [True, False],
    "mixed kinds": [[True, 2], (3.5, 4j)],
    "a huge integer among reals": [2**70 * 1.0, 2**62],
    "empty rows": [[], []],
    "a range": range(3),
    "a deque of ranges": collections.deque([range(2), range(2)]),
    "NumPy scalars": [np.float32(1), np.float32(2)],
    "NumPy scalars and numbers": [np.int8(1), 2.5],
    "NumPy rows": [np.arange(3, dtype="uint8"), np.arange(6, dtype="uint8")[::2]],
    "a NumPy row and a list": [np.arange(2, dtype=">i4"), [1.5, 2]],
    "a NumPy scalar": np.complex64(1 + 2j),
    "a NumPy bool": np.True_,
    "reversed and transposed": np.arange(24).reshape(2, 3, 4)[::-1, :, ::2].T,
    "byte-swapped": np.asarray([1 + 2j, 3], ">c8"),
    "misaligned": misaligned(),
    "a field of records": np.ones(3, "i1, f8")["f1"],
    "empty": np.ones((0, 3), "uint16"),
    "array.array": array.array("h", [1, 2]),
    "a bytearray": bytearray(b"ab"),
    "ctypes": (ctypes.c_double * 2 * 3)(),
    "__array__": Convertible(),
}


@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.parametrize("device", [None, GPU], ids=["cpu", "device1"])
def test_it_reads_what_numpy_reads(kind, device):
    source = SOURCES[kind]
    assert_equal(xp.asarray(source, device=device), np.asarray(source))
    assert_equal(xp.asarray(source, dtype=xp.complex128, device=device), np.asarray(source, complex))


@pytest.mark.parametrize("name", DTYPES)
def test_the_cpu_shares_memory_with_numpy_both_ways(name):
    host = np.zeros((2, 3), name)[:, ::-1]
    x = xp.asarray(host, copy=False)
    back = np.asarray(x)
    assert (back.dtype.char, back.strides) == (host.dtype.char, host.strides)
    back[0, 0] = 1
    assert host[0, 0] == 1
    for copied in (xp.asarray(host, copy=True), xp.asarray(host, device=GPU)):
        copied[...] = xp.ones((), dtype=x.dtype, device=copied.device)
        assert np.count_nonzero(host) == 1


@pytest.mark.parametrize("default", [xp.Device("cpu"), GPU], ids=repr)
@pytest.mark.parametrize("options", [{}, {"copy": True}, {"dtype": xp.float32}], ids=str)
def test_each_way_in_counts_once_as_unplaced(default, options):
    for source in (1.0, [1.0], np.ones(1), np.float64(1), misaligned()):
        with sim.default_device(default), sim.record() as ledger:
            x = xp.asarray(source, **options)
        assert ledger.unplaced == 1
        with pytest.raises(sim.DeviceMismatchError, match=r"asarray\(\) without device="):
            x + xp.ones((), device=xp.Device("device2"))


def test_shared_memory_lives_as_long_as_the_array_and_no_longer():
    host = np.arange(3)
    alive = weakref.ref(host)
    view = xp.asarray(host)[1:]
    del host
    gc.collect()
    assert_equal(view, [1, 2])
    del view
    assert alive() is None


@pytest.mark.parametrize("through", ["asarray", "from_dlpack"])
def test_a_long_chain_of_shared_memory_is_freed_without_recursion(through):
    host = np.zeros(1)
    alive, x = weakref.ref(host), xp.asarray(host)
    for _ in range(100_000):
        x = getattr(xp, through)(getattr(np, through)(x))
    del host, x
    assert alive() is None


def test_read_only_memory_stays_read_only():
    x = xp.asarray(np.frombuffer(bytes(8)))
    with pytest.raises(ValueError, match="read-only"):
        x += 1
    assert not np.asarray(xp.broadcast_to(xp.zeros(1), (2,))).flags.writeable


def test_an_array_from_a_numpy_scalar_is_writable():
    scalar = np.float32(1)
    x = xp.asarray(scalar)
    x += 1
    assert (float(x), scalar) == (2, 1)


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (1, {}),
        ([1], {}),
        (misaligned(), {}),
        (np.ones(1), {"dtype": xp.float32}),
        (np.ones(1), {"device": GPU}),
        (xp.ones(1), {"device": GPU}),
    ],
)
def test_copy_false_is_refused_where_only_a_copy_would_do(source, options):
    with pytest.raises(sim.CopyRequiredError):
        xp.asarray(source, copy=False, **options)


@pytest.mark.parametrize(
    "source",
    [
        *("a duck", ["a"], [b"a"], None, [1, None], {1: 2}, {1}, iter([1]), np.ndarray),
        *(np.zeros(1, dtype) for dtype in ("float16", "O", "U1", "M8[s]", "i4, i4")),
        np.datetime64(0, "s"),
    ],
    ids=lambda source: type(source).__name__,
)
def test_what_is_not_numbers_is_unsupported(source):
    with pytest.raises(TypeError, match="Unsupported"):
        xp.asarray(source)


def test_numpys_other_numbers_convert_if_a_dtype_is_named():
    for dtype in ("float16", "longdouble", object):
        assert_equal(xp.asarray(np.ones(2, dtype), dtype=xp.float32), np.ones(2, "float32"))


def test_a_list_of_arrays_points_to_stack_unless_they_are_0d_on_the_cpu():
    x = xp.ones(2, dtype=xp.float32)
    assert_equal(xp.asarray([[x[0], x[1]]]), np.ones((1, 2), "float32"))
    with pytest.raises(TypeError, match=r"xp\.stack"):
        xp.asarray([x, x])
    with pytest.raises(sim.HostAccessError, match=r"device1.*xp\.stack"):
        xp.asarray([[1.0, x.to_device(GPU)[0]]], device=GPU)


HOST_READS = [np.asarray, np.array, np.sin, np.sum, np.mean, memoryview, lambda x: np.array([x, x])]
HOST_READS += [lambda x: np.ones(2) + x, lambda x: np.float64(2) * x, lambda x: np.concatenate([x, x])]


@pytest.mark.parametrize("read", HOST_READS)
def test_only_the_cpu_can_be_read_by_numpy(read):
    read(xp.ones(2))
    with pytest.raises(
        sim.HostAccessError, match=r"device1(.|\n)*ones\(\) at test_asarray.py(.|\n)*to_device"
    ):
        read(xp.ones(2, device=GPU))


def test_a_consumer_of_plain_bytes_gets_only_contiguous_ones():
    x = xp.arange(4, dtype=xp.uint8)
    assert np.frombuffer(x, "uint8").tolist() == [0, 1, 2, 3]
    with pytest.raises(BufferError, match="contiguous"):
        np.frombuffer(x[::2], "uint8")
