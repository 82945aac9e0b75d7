import numpy as np

from .comparison import oracle
from .inputs import ALL, INTEGRAL, REAL


@oracle("argmax", "argmin", effort=3)
def test_the_first_extreme_or_nan_is_found(subject, draw):
    x = draw.array(REAL, spread=draw.choice(("few", "tame+")), least=1)
    axis = draw.axis(x.ndim) if x.ndim and draw.flag() else None
    subject.check(x, axis=axis, keepdims=draw.flag(), defaults="i")


@oracle("nonzero")
def test_nonzero_lists_coordinates_in_row_major_order(subject, draw):
    subject.check(draw.array(spread="few", min_ndim=1), defaults="i")


def stable_order(x, axis, descending):
    if not descending:
        return np.argsort(x, axis, kind="stable")
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, kind="stable"), axis)


def stably_sorted(x, axis, descending):
    return np.take_along_axis(x, stable_order(x, axis, descending), axis)


@oracle("sort", "argsort", effort=5)
def test_a_sort_keeps_ties_in_order_and_nan_on_top(subject, draw):
    x = draw.array(REAL, spread=draw.choice(("few", "wild", "tame")), min_ndim=1)
    options = (
        {"reference": stably_sorted}
        if subject.name == "sort"
        else {"reference": stable_order, "defaults": "i"}
    )
    subject.check(x, axis=draw.axis(x.ndim), descending=draw.flag(), **options)


@oracle("searchsorted", effort=3)
def test_searchsorted_finds_either_side(subject, draw):
    x1 = draw.array(REAL, spread="few", min_ndim=1, max_ndim=1)
    x2 = draw.array(x1.dtype.name, spread="few") if draw.integer(0, 3) < 3 else draw.scalar(x1.dtype, "few")
    sorter = draw.laid_out(np.argsort(x1.values).astype("int32")) if draw.flag() else None
    if sorter is None:
        x1.values = np.sort(x1.values)
    subject.check(x1, x2, side=draw.choice(("left", "right")), sorter=sorter, defaults="i")


@oracle("isin", effort=2)
def test_isin_compares_promoted_integers(subject, draw):
    x1 = draw.array(INTEGRAL, spread="few")
    x2 = draw.array(x1.dtype.name, spread="few") if draw.flag() else draw.scalar(x1.dtype, "few")
    subject.check(*draw.choice([(x1, x2), (x2, x1)]), invert=draw.flag())


@oracle("unique_all", "unique_counts", "unique_inverse", "unique_values", effort=2)
def test_unique_values_are_sorted_and_each_nan_is_its_own(subject, draw):
    x = draw.array(ALL, spread="few")
    if x.dtype.kind == "c":  # The order of complex NaNs is anyone's choice.
        x.values = np.where(np.isnan(x.values), x.dtype.type(1j), x.values)
    fields = {
        "unique_all": [0, 1, 2, 3],
        "unique_counts": [0, 3],
        "unique_inverse": [0, 2],
        "unique_values": [0],
    }

    def reference(x):
        values, indices, inverse, counts = np.unique(x.ravel(), True, True, True, equal_nan=False)
        return [(values, indices, inverse.reshape(x.shape), counts)[field] for field in fields[subject.name]]

    subject.check(x, reference=reference, defaults="i")
