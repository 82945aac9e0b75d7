"""Looking at arrays on any device from a test. No ledger or budget sees what these functions read."""

from typing import Any

import numpy as np
import numpy.typing as npt

from xpsim import _core, finfo
from xpsim._core import Array


def to_numpy(x: Array, /) -> npt.NDArray[Any]:
    """A NumPy copy of `x`, whatever its device."""
    if not isinstance(x, Array):
        raise TypeError(f"to_numpy() takes an xpsim array, not {type(x).__name__}.")
    return np.frombuffer(_core.peek_bytes(x), _core.dtype_name(x.dtype)).reshape(x.shape)


def _comparable(
    actual: Array, expected: Array | npt.ArrayLike, check_device: bool, check_dtype: bool
) -> tuple[npt.NDArray[Any], npt.NDArray[Any]]:
    """The values of both, once all else about them agrees."""
    __tracebackhide__ = True
    if not isinstance(actual, Array):
        raise AssertionError(f"The result is a {type(actual).__name__}, not an xpsim array.")
    values = to_numpy(actual)
    wanted = to_numpy(expected) if isinstance(expected, Array) else np.asarray(expected)
    facts: list[tuple[str, object, object]] = []
    if check_device and isinstance(expected, Array):
        facts.append(("device", actual.device, expected.device))
    if hasattr(expected, "dtype"):
        if check_dtype:
            facts.append(("dtype", values.dtype.name, wanted.dtype.name))
    elif values.dtype.kind in "fc" and np.can_cast(wanted.dtype, values.dtype, "same_kind"):
        wanted = wanted.astype(values.dtype)  # Python's 0.1 stands for float32's too.
    facts.append(("shape", values.shape, wanted.shape))
    differences = [f"The {name} is {got}, not {want}." for name, got, want in facts if got != want]
    if differences:
        raise AssertionError(" ".join(differences))
    return values, wanted


def assert_equal(
    actual: Array, expected: Array | npt.ArrayLike, *, check_device: bool = True, check_dtype: bool = True
) -> None:
    """Assert the same device, dtype, shape and values. NaN equals NaN, and nothing is broadcast.

    `expected` may also be a NumPy array, which has no device to compare, or Python numbers, which have no
    dtype either.
    """
    __tracebackhide__ = True
    np.testing.assert_array_equal(*_comparable(actual, expected, check_device, check_dtype))


def assert_close(
    actual: Array,
    expected: Array | npt.ArrayLike,
    *,
    rtol: float | None = None,
    atol: float = 0.0,
    check_device: bool = True,
    check_dtype: bool = True,
) -> None:
    """As `assert_equal`, but each value may be off by `atol + rtol * abs(expected)`.

    `rtol` defaults to the square root of the precision of `actual`'s dtype: 3.5e-4 for float32, 1.5e-8 for
    float64, and 0 for integers.
    """
    __tracebackhide__ = True
    values, wanted = _comparable(actual, expected, check_device, check_dtype)
    if rtol is None:
        rtol = finfo(actual.dtype).eps ** 0.5 if values.dtype.kind in "fc" else 0.0
    if rtol == atol == 0:
        np.testing.assert_array_equal(values, wanted)  # Exact even for integers beyond 2**53.
    else:
        np.testing.assert_allclose(values, wanted, rtol=rtol, atol=atol)
