"""Conversions between the real frameworks that are installed."""

import numpy as np
import pytest

from xpsim import frameworks, sim
from xpsim.frameworks import convert

VALUES = np.arange(6, dtype="float32").reshape(2, 3)


def real(name):
    framework = frameworks.get(name)
    if not (framework.is_installed() and framework.find_device("cpu")):
        pytest.skip(f"{framework.title} is not installed")
    return framework


HOST_FRAMEWORKS = [framework.name for framework in frameworks.declared() if framework.name != "cupy"]


@pytest.fixture(params=HOST_FRAMEWORKS)
def source(request):
    return real(request.param)


@pytest.fixture(params=HOST_FRAMEWORKS)
def target(request):
    return real(request.param)


def on_host(framework, values=VALUES):
    return convert(values, to=framework, device="cpu", copy=True)


def assert_holds(x, values):
    np.testing.assert_array_equal(convert(x, to="numpy"), values, strict=True)


def test_an_array_is_detected_as_its_own_framework_alone(source):
    x = source.namespace().asarray([1.0])
    assert frameworks.detect(x) is source
    assert [framework for framework in frameworks.declared() if framework.owns(x)] == [source]


@pytest.mark.parametrize("thing", [[1.0], 1.0, None, "torch", np.dtype("float32"), np.ndarray])
def test_what_is_no_array_is_refused(thing):
    with pytest.raises(TypeError, match="is not an array of a declared framework"):
        convert(thing, to="numpy")


def test_every_dtype_survives_a_round_trip_through_every_device(source):
    for name, device in source.devices().items():
        for dtype in source.namespace().__array_namespace_info__().dtypes(device=device):
            x = convert(VALUES.astype(dtype), to=source, device=name)
            assert source.device_of(x) == name
            if name != "meta":
                assert_holds(x, VALUES.astype(dtype))
        source.synchronize(device)


@pytest.mark.parametrize(
    "values",
    [VALUES.T, VALUES[::-1, ::-2], VALUES[:0], np.asarray(VALUES[1, 1]), np.broadcast_to(VALUES[0], (2, 3))],
    ids=["transposed", "reversed", "empty", "0-D", "broadcast"],
)
def test_every_layout_crosses_every_pair(source, target, values):
    x = convert(values, to=source, device="cpu")
    y = convert(x, to=target)
    assert frameworks.detect(y) is target
    assert_holds(y, values)


def test_every_pair_exchanges_by_dlpack(source, target):
    y = target.from_dlpack(on_host(source))
    assert frameworks.detect(y) is target
    assert_holds(y, VALUES)


@pytest.mark.parametrize("copy", [None, True])
def test_a_write_shows_in_the_other_array_only_if_both_are_mutable_and_no_copy_is_asked(source, target, copy):
    x = on_host(source)
    y = convert(x, to=target, copy=copy)
    if source.immutable and target.immutable:
        assert not source.is_writable(x) and not target.is_writable(y)
        return
    written, other = (y, x) if source.immutable else (x, y)
    written[0, 0] = 9.0
    assert float(other[0, 0]) == (0 if copy or source.immutable or target.immutable else 9)


def test_a_read_only_array_is_copied_unless_sharing_is_demanded(target):
    frozen = np.broadcast_to(VALUES.copy(), VALUES.shape)
    if not (target.immutable or target.name == "numpy"):
        convert(frozen, to=target, device="cpu")[0, 0] = 9.0
    assert_holds(frozen, VALUES)
    assert np.shares_memory(convert(convert(frozen, to="strict", copy=False), to="numpy", copy=False), frozen)


def test_xpsim_arrays_are_immutable_where_their_device_is():
    x = convert(VALUES, to="xpsim", device="jax_like")
    assert not frameworks.detect(x).is_writable(x)
    assert frameworks.detect(x).is_writable(convert(x, device="device1"))


def test_xpsim_gives_the_current_stream_of_a_device():
    framework = frameworks.get("xpsim")
    gpu = framework.device("cuda_like")
    side = sim.Stream(gpu)
    with side:
        assert framework.stream(gpu).handle == side.handle
    assert framework.stream(gpu).handle != side.handle


def test_copy_false_raises_where_only_a_copy_would_do():
    x = convert(VALUES, to="xpsim", device="cpu", copy=False)
    for change in ({"device": "device1"}, {"dtype": "float64"}, {"to": "numpy", "dtype": "int32"}):
        with pytest.raises(ValueError, match=r"copy=False, .* only as a copy"):
            convert(x, copy=False, **change)
    with pytest.raises(ValueError, match="copy=False"):
        convert(convert(x, device="device1"), to="numpy", copy=False)


def test_a_dtype_is_a_cast_and_never_a_rescaling(source, target):
    pixels = on_host(source, np.array([0, 128, 255], dtype="uint8"))
    floats = convert(pixels, to=target, dtype="float32")
    assert_holds(floats, np.array([0, 128, 255], dtype="float32"))
    fractions = on_host(source, np.array([0.25, 1.0, 200.75], dtype="float32"))
    assert_holds(convert(fractions, to=target, dtype="uint8"), np.array([0, 1, 200], dtype="uint8"))


def test_a_dtype_that_the_device_lacks_is_refused_until_a_cast_is_named():
    wide = convert(np.ones(2), to="xpsim", device="device1")
    with pytest.raises(TypeError, match="float64"):
        convert(wide, device="no_float64")
    assert_holds(convert(wide, device="no_float64", dtype="float32"), np.ones(2, dtype="float32"))
    with pytest.raises(ValueError, match="dtype must be one of"):
        convert(wide, dtype="double")


def test_a_move_within_a_framework_reaches_each_device_and_staying_put_is_free(source):
    x = on_host(source)
    assert convert(x) is x
    for name in source.devices():
        assert source.device_of(convert(x, device=name)) == name


def test_without_device_an_array_keeps_the_name_of_its_device_where_it_can():
    x = convert(VALUES, to="strict", device="device2")
    assert frameworks.get("xpsim").device_of(convert(x, to="xpsim")) == "device2"
    convert(x, to="numpy")[0, 0] = 9  # a copy, though array-api-strict would give a view
    assert_holds(x, VALUES)


@pytest.mark.parametrize("count", [1, 2, 50])
@pytest.mark.parametrize("axis", [0, -1])
def test_slices_stack_and_unstack(source, count, axis):
    values = [VALUES + index for index in range(count)]
    whole = frameworks.stack(iter(values), to=source, axis=axis)
    assert frameworks.detect(whole) is source
    assert_holds(whole, np.stack(values, axis))
    for part, expected in zip(frameworks.unstack(whole, axis=axis), values, strict=True):
        assert_holds(part, expected)


def test_what_cannot_be_stacked_or_unstacked_is_refused():
    with pytest.raises(ValueError, match="at least one array"):
        frameworks.stack([])
    with pytest.raises(ValueError, match=r"array 1 \('float32', \(3, 2\)\)"):
        frameworks.stack([VALUES, VALUES.T])
    with pytest.raises(ValueError, match="axis 0 for an array of 0 dimensions"):
        frameworks.unstack(np.asarray(1.0))


def test_numpy_scalars_and_foreign_byte_orders_convert_and_masks_are_not_dropped(target):
    assert float(convert(np.float32(2), to=target)) == 2
    assert convert(convert(VALUES.astype(">f4"), to=target), to="numpy").tolist() == VALUES.tolist()
    if target.name != "numpy":
        with pytest.raises(TypeError, match="mask"):
            convert(np.ma.masked_less(VALUES, 2), to=target)


def test_a_tensor_with_a_gradient_or_a_lazy_conjugate_converts():
    torch = real("torch").module()
    assert_holds(torch.ones(2, requires_grad=True), np.ones(2, dtype="float32"))
    assert_holds(torch.tensor([1j]).conj(), np.array([-1j], dtype="complex64"))


def test_a_real_failure_to_allocate_is_recognised(source):
    with pytest.raises((MemoryError, RuntimeError, ValueError)) as failure:
        source.synchronize(source.namespace().ones(2**58, device=source.device("cpu")).device)
    assert frameworks.is_out_of_memory(failure.value)
    frameworks.release_memory()
