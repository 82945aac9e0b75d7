import math

import numpy as np

from .comparison import oracle
from .inputs import ALL, Input


@oracle("broadcast_arrays")
def test_broadcast_arrays_gives_each_the_common_shape(subject, draw):
    shape = draw.shape()
    subject.check(*(draw.array(shape=draw.broadcastable(shape)) for _ in range(draw.integer(1, 3))))


@oracle("broadcast_shapes")
def test_broadcast_shapes_finds_the_common_shape(subject, draw):
    shape = draw.shape()
    shapes = [draw.broadcastable(shape) for _ in range(draw.integer(0, 3))]
    assert subject.ours(*shapes) == np.broadcast_shapes(*shapes)


@oracle("broadcast_to")
def test_broadcast_to_repeats_elements(subject, draw):
    shape = draw.shape()
    subject.check(draw.array(shape=draw.broadcastable(shape)), shape)


@oracle("concat", "stack", effort=2)
def test_joined_arrays_are_promoted(subject, draw):
    shape, dtype = draw.shape(min_ndim=1), draw.choice(ALL)
    stacks = subject.name == "stack"
    axis = draw.axis(len(shape) + stacks)
    arrays = []
    for part_dtype in (dtype, draw.partner(dtype, ALL), dtype)[: draw.integer(1, 3)]:
        part_shape = list(shape)
        if not stacks:
            part_shape[axis] = draw.side()
        arrays.append(draw.array(part_dtype, tuple(part_shape)))
    subject.check(arrays, axis=axis if stacks or draw.integer(0, 3) < 3 else None)


@oracle("unstack")
def test_unstack_gives_each_slice(subject, draw):
    x = draw.array(min_ndim=1, long=False)
    subject.check(x, axis=draw.axis(x.ndim))


@oracle("expand_dims")
def test_expand_dims_takes_one_axis_or_several(subject, draw):
    x, count = draw.array(), draw.integer(0, 2)
    subject.check(x, axis=draw.axis_tuple(x.ndim + count, count) if draw.flag() else draw.axis(x.ndim + 1))


@oracle("squeeze")
def test_squeeze_removes_the_named_axes(subject, draw):
    x, count = draw.array(), draw.integer(1, 2)
    axes = draw.axis_tuple(x.ndim + count, count)
    subject.check(Input(np.expand_dims(x.values, axes), x.layout), axis=axes[0] if draw.flag() else axes)


@oracle("flip")
def test_flip_reverses_the_named_axes(subject, draw):
    x = draw.array()
    subject.check(x, axis=draw.axes(x.ndim))


@oracle("moveaxis")
def test_moveaxis_keeps_the_other_axes_in_order(subject, draw):
    x = draw.array(min_ndim=1)
    count = draw.integer(0, x.ndim)
    subject.check(x, draw.axis(x.ndim), draw.axis(x.ndim))
    subject.check(x, draw.axis_tuple(x.ndim, count), draw.axis_tuple(x.ndim, count))


@oracle("permute_dims")
def test_permute_dims_reorders_all_axes(subject, draw):
    x = draw.array()
    subject.check(x, draw.axis_tuple(x.ndim, x.ndim))


@oracle("repeat", effort=2)
def test_repeat_takes_a_number_or_an_array(subject, draw):
    x = draw.array(min_ndim=1)
    axis = draw.choice((None, draw.axis(x.ndim)))
    length = draw.choice((x.size if axis is None else x.shape[axis], 1))
    counts = draw.laid_out(draw.rng.integers(0, 4, length, draw.choice(("int32", "int64", "uint8"))))
    subject.check(x, counts if draw.flag() else draw.integer(0, 3), axis=axis)


@oracle("reshape", effort=3)
def test_reshape_keeps_row_major_order_from_any_layout(subject, draw):
    x = draw.array()
    sides = [int(side) for side in draw.rng.permutation(x.shape)] if draw.flag() else list(x.shape)
    start, stop = sorted(draw.integer(0, x.ndim) for _ in range(2))
    merged = -1 if x.size and draw.flag() else math.prod(sides[start:stop])
    shape = (*sides[:start], merged, *sides[stop:])
    subject.check(x, shape, copy=draw.choice((None, True)), reference=lambda x, shape, copy: x.reshape(shape))


@oracle("roll", effort=2)
def test_roll_wraps_around(subject, draw):
    x = draw.array(min_ndim=1)
    axis = draw.axes(x.ndim) or None
    paired = isinstance(axis, tuple) and draw.flag()
    subject.check(
        x, tuple(draw.integer(-12, 12) for _ in axis) if paired else draw.integer(-12, 12), axis=axis
    )


@oracle("tile")
def test_tile_pads_the_shorter_of_shape_and_repetitions(subject, draw):
    subject.check(draw.array(max_ndim=3), tuple(draw.integer(0, 3) for _ in range(draw.integer(0, 4))))
