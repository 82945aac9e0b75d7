"""Calls at the edge of the standard, which SciPy or scikit-learn make and real libraries agree on."""

import numpy as np
import pytest

import xpsim as xp
from xpsim.testing import to_numpy


@pytest.mark.parametrize("name", ["device1", "no_float64"])
@pytest.mark.parametrize(
    ("table", "values", "left", "right"),
    [([1, 2, 3], [0.5, 2.0, 2.5], [0, 1, 2], [0, 2, 2]), ([0.5, 2.0, 2.5], [0, 2, 3], [0, 1, 3], [0, 2, 3])],
)
def test_searchsorted_compares_integers_with_floats(name, table, values, left, right):
    table, values = (xp.asarray(x, device=xp.Device(name)) for x in (table, values))
    assert to_numpy(xp.searchsorted(table, values)).tolist() == left
    assert to_numpy(xp.searchsorted(table, values, side="right")).tolist() == right


def test_searchsorted_does_not_round_integers_to_the_float32_beside_them():
    assert int(xp.searchsorted(xp.asarray([2.0**24], dtype=xp.float32), xp.asarray(2**24 + 1))) == 1


@pytest.mark.parametrize("dtype", ["uint8", "int64"])
@pytest.mark.parametrize(
    ("start", "stop", "num", "endpoint"),
    [(0, 6, 4, True), (6.0, 0.0, 3, False), (5, 5, 3, True), (2, 9, 1, True), (2, 9, 0, True)],
)
def test_linspace_makes_integers_where_nothing_is_rounded(dtype, start, stop, num, endpoint):
    actual = xp.linspace(start, stop, num, dtype=getattr(xp, dtype), endpoint=endpoint)
    expected = np.linspace(start, stop, num, dtype=dtype, endpoint=endpoint)
    np.testing.assert_array_equal(to_numpy(actual), expected, strict=True)


@pytest.mark.parametrize("ends", [(0, -3), (0.5, 2.5), (0, 2**60), (0, 2j), (0, np.nan)], ids=str)
def test_linspace_refuses_integers_that_would_be_rounded(ends):
    with pytest.raises(TypeError, match="whole number"):
        xp.linspace(*ends, 3, dtype=xp.int64)


def test_linspace_refuses_an_end_that_does_not_fit():
    with pytest.raises(OverflowError):
        xp.linspace(0, 300, 4, dtype=xp.uint8)


@pytest.mark.parametrize("endpoint", [True, False])
@pytest.mark.parametrize("typed", [np.float32, lambda end: xp.asarray(end, dtype=xp.float32)])
def test_linspace_between_float32_ends_gives_numpys_edges(typed, endpoint):
    actual = xp.linspace(typed(0.13), typed(0.97), 50, dtype=xp.float32, endpoint=endpoint)
    expected = np.linspace(np.float32(0.13), np.float32(0.97), 50, endpoint=endpoint)
    np.testing.assert_array_equal(to_numpy(actual), expected, strict=True)


def test_inspection_answers_for_a_device_given_by_name():
    info = xp.__array_namespace_info__()
    assert list(info.dtypes(kind="real floating", device="no_float64")) == ["float32"]
    assert info.default_dtypes(device="no_x64")["indexing"] == xp.int32
    with pytest.raises(ValueError, match="devcie1"):
        info.dtypes(device="devcie1")


def test_result_types_refusal_of_scalars_can_serve_as_its_own_pattern():
    with pytest.raises(ValueError, match="array or dtype") as refusal:
        xp.result_type(1, 2.0)
    assert refusal.match(str(refusal.value))
