import operator

import numpy as np
import pytest

from .comparison import compare, drawn, oracle
from .inputs import ALL, BOOL, REAL, Input


def basic_entry(draw, length):
    if length and draw.integer(0, 2) == 2:
        return draw.axis(length)
    step = draw.choice((None, 1, 2, -1, -3))
    if length == 0:
        return slice(None, None, step)
    start, stop = (draw.choice((None, draw.axis(length))) for _ in range(2))
    return slice(start, stop, step)


def basic_key(draw, shape):
    key = [basic_entry(draw, length) for length in shape]
    if draw.flag():
        start, stop = sorted(draw.integer(0, len(key)) for _ in range(2))
        key[start:stop] = [...]
    if draw.flag():
        key.insert(draw.integer(0, len(key)), None)
    return key[0] if len(key) == 1 and draw.flag() else tuple(key)


def mask(draw, shape):
    return draw.array(BOOL, shape[: draw.integer(0, len(shape))])


def integer_arrays(draw, shape):
    result = draw.shape(max_ndim=2)
    key = [draw.indices(length, draw.broadcastable(result)) for length in shape]
    if len(key) > 1 and draw.flag():
        key[0] = draw.axis(shape[0])
    return tuple(key)


def assigned(x, key, value):
    x[key] = value
    return x


def key_for_numpy(key):
    return key.values if isinstance(key, Input) else key


@pytest.mark.parametrize("subject", [basic_key, mask, integer_arrays])
@drawn
def test_a_key_reads_what_it_reads_in_numpy(subject, draw):
    x = draw.array(min_ndim=1, least=1) if subject is integer_arrays else draw.array()
    compare(operator.getitem, operator.getitem, (x, subject(draw, x.shape)), {})


@pytest.mark.parametrize("subject", [basic_key, mask])
@drawn
def test_an_assignment_broadcasts_its_value(subject, draw):
    x = draw.array()
    key = subject(draw, x.shape)
    value = draw.array(x.dtype.name, draw.broadcastable(x.values[key_for_numpy(key)].shape))
    for source in (value, draw.scalar(x.dtype)):
        compare(assigned, assigned, (x, key, source), {})


@pytest.mark.parametrize("subject", ["assign", "add"])
@drawn
def test_a_write_that_overlaps_its_source_acts_as_if_that_were_copied(subject, draw):
    x = draw.array(REAL, spread="tame", min_ndim=1, max_ndim=2, least=2)
    counts = [draw.integer(1, length) for length in x.shape]

    def window(count, length):
        step = draw.integer(1, min(3, (length - 1) // max(count - 1, 1)))
        start = draw.integer(0, length - 1 - step * (count - 1))
        last = start + step * (count - 1)
        return (
            slice(last, start - 1 if start else None, -step) if draw.flag() else slice(start, last + 1, step)
        )

    target, source = (tuple(map(window, counts, x.shape)) for _ in range(2))

    def write(x, copied=lambda view: view):
        if subject == "assign":
            x[target] = copied(x[source])
        else:
            x[target] += copied(x[source])
        return x

    compare(write, lambda x: write(x, np.copy), (x,), {})


@pytest.mark.parametrize("subject", ["T", "mT"])
@drawn
def test_the_transposes_match_numpys(subject, draw):
    x = draw.array(min_ndim=2, max_ndim=2 if subject == "T" else 4)
    compare(operator.attrgetter(subject), operator.attrgetter(subject), (x,), {})


@oracle("take", effort=2)
def test_take_counts_negative_indices_from_the_end(subject, draw):
    x = draw.array(ALL, min_ndim=1)
    axis = draw.axis(x.ndim)
    indices = draw.indices(x.shape[axis], draw.shape(1, 1) if x.shape[axis] else (0,))
    subject.check(x, indices, axis=None if x.ndim == 1 and draw.flag() else axis)


@oracle("take_along_axis", effort=2)
def test_take_along_axis_broadcasts_the_other_axes(subject, draw):
    x = draw.array(ALL, min_ndim=1)
    axis = draw.axis(x.ndim)
    shape = [draw.choice((length, length, 1)) for length in x.shape]
    shape[axis] = draw.side() if x.shape[axis] else 0
    subject.check(x, draw.indices(x.shape[axis], shape), axis=axis)
