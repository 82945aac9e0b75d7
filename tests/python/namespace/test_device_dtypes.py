"""Results take their device's default dtypes, and a dtype that it lacks is refused on every way in."""

import inspect
import pickle

import numpy as np
import pytest
from catalogue import DTYPES, FIVE_DEVICES, FUNCTIONS, call, example

import xpsim as xp
from xpsim import sim
from xpsim.testing import assert_equal

NO_FLOAT64, NO_X64 = FIVE_DEVICES[3:]
INFO = xp.__array_namespace_info__()
DEFAULTS = {
    "cpu": (xp.float64, xp.complex128, xp.int64),
    "device1": (xp.float64, xp.complex128, xp.int64),
    "device2": (xp.float32, xp.complex64, xp.int64),
    "no_float64": (xp.float32, xp.complex64, xp.int64),
    "no_x64": (xp.float32, xp.complex64, xp.int32),
}
MISSING = [(NO_FLOAT64, "float64"), (NO_FLOAT64, "complex128")]
MISSING += [(NO_X64, name) for name in ("float64", "complex128", "int64", "uint64")]


@pytest.mark.parametrize("device", FIVE_DEVICES, ids=repr)
def test_results_take_the_devices_default_dtypes(device):
    real, complex_, integer = DEFAULTS[device.name]
    kinds = {"real floating": real, "complex floating": complex_, "integral": integer, "indexing": integer}
    assert INFO.default_dtypes(device=device) == kinds
    on = {"device": device}
    x = xp.asarray([2, 1, 2], dtype=xp.int8, **on)
    reals = [xp.asarray(1.5, **on), xp.asarray([1, 1.5], **on), xp.asarray([], **on), xp.full(1, 1.5, **on)]
    reals += [
        make(2, **on) for make in (xp.zeros, xp.ones, xp.empty, xp.eye, xp.fft.fftfreq, xp.fft.rfftfreq)
    ]
    reals += [xp.arange(2.0, **on), xp.linspace(0, 1, 2, **on)]
    complexes = [
        xp.asarray(1j, **on),
        xp.asarray([1, 1j], **on),
        xp.full(1, 1j, **on),
        xp.linspace(0, 1j, 2, **on),
    ]
    integers = [xp.asarray(1, **on), xp.asarray([True, 1], **on), xp.full(1, 1, **on), xp.arange(2, **on)]
    integers += [f(x) for f in (xp.sum, xp.prod, xp.cumulative_sum, xp.cumulative_prod, xp.count_nonzero)]
    integers += [xp.argsort(x), xp.argmax(x), xp.argmin(x), xp.searchsorted(x, x), *xp.nonzero(x)]
    integers += [*xp.unique_all(x)[1:], xp.linalg.matrix_rank(xp.eye(2, **on))]
    for dtype, results in ((real, reals), (complex_, complexes), (integer, integers)):
        assert [result.dtype for result in results] == [dtype] * len(results)


def test_inspection_lists_what_each_device_has():
    assert INFO.devices() == tuple(FIVE_DEVICES)
    for device in FIVE_DEVICES:
        assert {name for on, name in MISSING if on == device} == DTYPES.keys() - INFO.dtypes(device=device)
    assert INFO.dtypes(device=NO_X64, kind=("bool", "real floating")) == {
        "bool": xp.bool,
        "float32": xp.float32,
    }
    with pytest.raises(ValueError, match="floating"):
        INFO.dtypes(kind="float")


@pytest.mark.parametrize(("device", "name"), MISSING, ids=str)
def test_data_of_a_missing_dtype_cannot_get_in(device, name):
    host = np.ones(2, name)
    x = xp.asarray(host)
    ways = [lambda: x.to_device(device), lambda: xp.astype(x, x.dtype, device=device)]
    ways += [lambda: xp.asarray(x, device=device), lambda: xp.asarray(memoryview(host), device=device)]
    ways += [lambda: xp.asarray(host, device=device), lambda: xp.asarray(host[0], device=device)]
    ways += [lambda: xp.from_dlpack(host, device=device), lambda: xp.from_dlpack(x, device=device)]
    ways += [lambda: xp.zeros_like(x, device=device), lambda: xp.full_like(x, 1, device=device)]
    ways += [
        lambda: xp.asarray([1], dtype=x.dtype, device=device),
        lambda: xp.asarray(host[:0], device=device),
    ]
    for way in ways:
        with pytest.raises(sim.UnsupportedDTypeError, match=rf"{name}.*{device.name}.*Use \w+(32|64)"):
            way()


@pytest.mark.parametrize(
    "name", [n for n, f in FUNCTIONS.items() if "dtype" in inspect.signature(f).parameters and n != "isdtype"]
)
def test_no_dtype_argument_yields_a_missing_dtype(name):
    arguments = {**example(name, NO_FLOAT64), "dtype": xp.float64}
    if "device" in inspect.signature(FUNCTIONS[name]).parameters:
        arguments["device"] = NO_FLOAT64
    with pytest.raises(sim.UnsupportedDTypeError, match=r"float64.*no_float64.*float32"):
        call(name, arguments)


def test_no_promotion_yields_a_missing_dtype():
    signed, unsigned = (xp.ones(1, dtype=dtype, device=NO_X64) for dtype in (xp.int32, xp.uint32))
    for mix in (xp.add, xp.matmul, xp.result_type, lambda *both: xp.concat(both)):
        with pytest.raises(sim.UnsupportedDTypeError, match="int64"):
            mix(signed, unsigned)
    assert xp.can_cast(signed.dtype, xp.int64)
    assert not xp.can_cast(signed, xp.int64)


def test_a_cast_on_the_way_in_is_accepted():
    host = np.asarray([1.5, 2.5])
    for source in (host, xp.asarray(host), list(host)):
        x = xp.asarray(source, dtype=xp.float32, device=NO_X64)
        assert_equal(pickle.loads(pickle.dumps(x)), xp.asarray([1.5, 2.5], device=NO_X64))
    assert xp.asarray(list(host), device=NO_X64).dtype == xp.float32


def test_an_integer_that_does_not_fit_is_refused():
    x, large = xp.zeros(1, dtype=xp.int32, device=NO_X64), 2**32 + 5
    ways = [lambda: xp.asarray([large], device=NO_X64), lambda: xp.asarray(large, device=NO_X64)]
    ways += [lambda: xp.full(1, large, device=NO_X64), lambda: xp.full_like(x, large), lambda: x + large]
    ways += [lambda: x.__setitem__(0, large), lambda: xp.asarray([np.int64(large)], device=NO_X64)]
    ways += [
        lambda: xp.arange(large, large + 1, device=NO_X64),
        lambda: xp.asarray([2**64]),
        lambda: x * 10**400,
    ]
    for way in ways:
        with pytest.raises(OverflowError):
            way()


@pytest.mark.parametrize("rounding", [xp.ceil, xp.floor, xp.round, xp.trunc])
def test_a_large_integer_becomes_the_nearest_float32_which_rounding_keeps(rounding):
    x = xp.asarray(-147138023605.0, device=NO_FLOAT64)
    assert float(rounding(x)) == float(x) == -147138019328.0
