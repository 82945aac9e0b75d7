import math

import numpy as np
import tinystats

from xpsim import sim


def values_of(array):
    return np.from_dlpack(array, device="cpu").tolist()


def test_add_intercept(asarray):
    assert values_of(tinystats.add_intercept(asarray([[2.0], [3.0]]))) == [[1, 2], [1, 3]]


def test_share_of_total(asarray):
    assert values_of(tinystats.share_of_total(asarray([1, 3]))) == [0.25, 0.75]


def test_largest(asarray):
    assert values_of(tinystats.largest(asarray([2.0, 9.0, 4.0]), 2)) == [9, 4]


def test_fill_missing(asarray):
    assert values_of(tinystats.fill_missing(asarray([1.0, math.nan]), 0.0)) == [1, 0]


def test_count_above(asarray):
    values = asarray(list(range(100)))
    with sim.budget(syncs=1):
        assert tinystats.count_above(values, 89) == 10


def test_is_covariance(asarray):
    accepted = tinystats.is_covariance(asarray([[1.0, 2.0], [2.0, 1.0]]))
    assert not accepted, "a failed cholesky() gave NaN and raised nothing"


def test_smallest_label(asarray):
    smallest = tinystats.smallest_label(asarray([7, 3, 7, 5]))
    assert smallest == 3, "the standard does not sort the results of unique_counts()"
