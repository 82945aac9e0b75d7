import numpy as np

import xpsim as xp

from .comparison import TheDevice, Type, oracle
from .inputs import ALL, COMPLEX, FLOATING, INTEGRAL, NUMERIC, REAL_FLOATING, Input, promotable


def typed(draw, dtypes):
    """Keywords for `check`: a dtype, or none, so that the device's default applies."""
    if draw.flag():
        return {"dtype": Type(draw.choice(dtypes)), "device": TheDevice}
    return {"defaults": "ifc", "device": TheDevice}


@oracle("zeros", "ones", "empty")
def test_a_constant_array_has_the_shape_and_dtype_asked_for(subject, draw):
    shape = draw.shape() if draw.flag() else draw.side()
    unwritten = {"reference": np.zeros, "through": xp.zeros_like} if subject.name == "empty" else {}
    subject.check(shape, **typed(draw, ALL), **unwritten)


@oracle("zeros_like", "ones_like", "empty_like")
def test_a_like_function_follows_its_operand(subject, draw):
    unwritten = {"reference": np.zeros_like, "through": xp.zeros_like} if subject.name == "empty_like" else {}
    subject.check(draw.array(), dtype=Type(draw.choice(ALL)) if draw.flag() else None, **unwritten)


@oracle("full")
def test_full_takes_its_dtype_from_the_keyword_or_the_value(subject, draw):
    dtype = draw.choice(ALL)
    subject.check(draw.shape(), draw.scalar(dtype), dtype=Type(dtype), device=TheDevice)
    subject.check(draw.shape(), draw.scalar(dtype, "tame"), defaults="ifc", device=TheDevice)


@oracle("full_like")
def test_full_like_keeps_the_dtype(subject, draw):
    x = draw.array()
    subject.check(x, draw.scalar(x.dtype))


@oracle("arange", effort=2)
def test_arange_counts_as_numpy_does(subject, draw):
    unit = draw.choice((1, 0.25))
    start, stop, step = (
        unit * n for n in (draw.integer(-40, 40), draw.integer(-40, 40), draw.choice((1, 3, -1, -7)))
    )
    bounds = draw.choice([(stop,), (start, stop), (start, stop, step)])
    subject.check(
        *bounds, **typed(draw, ("int8", "int32", "int64", *REAL_FLOATING) if unit == 1 else REAL_FLOATING)
    )


@oracle("linspace")
def test_linspace_spaces_as_numpy_does(subject, draw):
    dtypes = draw.choice((REAL_FLOATING, COMPLEX))
    ends = [draw.scalar(dtypes[1], "tame") for _ in range(2)]
    within = {"ulps": 4, "scale": max(map(abs, ends))}
    subject.check(*ends, draw.integer(0, 20), endpoint=draw.flag(), within=within, **typed(draw, dtypes))


@oracle("eye")
def test_eye_has_ones_on_any_diagonal(subject, draw):
    subject.check(draw.side(), draw.choice((None, draw.side())), k=draw.integer(-6, 6), **typed(draw, ALL))


@oracle("tril", "triu")
def test_a_triangle_is_cut_at_any_diagonal(subject, draw):
    subject.check(draw.array(min_ndim=2), k=draw.integer(-6, 6))


@oracle("meshgrid")
def test_meshgrid_indexes_both_ways(subject, draw):
    dtype = draw.choice(NUMERIC)
    axes = [draw.array(dtype, (draw.side(),)) for _ in range(draw.integer(1, 3))]
    subject.check(*axes, indexing=draw.choice(("xy", "ij")))


@oracle("asarray")
def test_asarray_reads_arrays_and_nested_lists(subject, draw):
    x = draw.array(long=False, least=1)
    subject.check(x, copy=draw.choice((None, True, False)))
    subject.check(x.tolist(), dtype=Type(x.dtype.name), device=TheDevice)
    subject.check(draw.array(x.dtype.name, x.shape, "tame").tolist(), defaults="ifc", device=TheDevice)


@oracle("from_dlpack")
def test_from_dlpack_keeps_values_and_device(subject, draw):
    subject.check(draw.array(), copy=draw.choice((None, True)), reference=np.array)


@oracle("astype", effort=8)
def test_astype_converts_as_numpy_does(subject, draw):
    x = draw.array()
    target = draw.choice((*COMPLEX, "bool") if x.dtype.kind == "c" else ALL)
    if x.dtype.kind == "f" and target in INTEGRAL:
        wide, info = x.values.astype(np.longdouble), np.iinfo(target)
        fits = (wide > np.longdouble(info.min) - 1) & (wide < np.longdouble(info.max) + 1)
        x = Input(np.where(fits, x.values, x.dtype.type(0)), x.layout)
    subject.check(x, Type(target), copy=draw.flag())


@oracle("result_type", "can_cast", effort=4)
def test_promotion_is_numpys_within_a_kind(subject, draw):
    a = draw.choice(ALL)
    b = draw.choice([other for other in ALL if promotable(a, other)])
    expected = subject.numpys(a, b)
    assert subject.ours(getattr(xp, a), getattr(xp, b)) == (
        getattr(xp, expected.name) if subject.name == "result_type" else expected
    )


@oracle("isdtype", effort=3)
def test_isdtype_knows_each_kind(subject, draw):
    kinds = [
        "bool",
        "signed integer",
        "unsigned integer",
        "integral",
        "real floating",
        "complex floating",
        "numeric",
    ]
    dtype, kind = draw.choice(ALL), draw.choice([*kinds, ("bool", "real floating")])
    assert subject.ours(getattr(xp, dtype), kind) == np.isdtype(np.dtype(dtype), kind)


@oracle("finfo", "iinfo")
def test_the_limits_are_numpys(subject, draw):
    floating = subject.name == "finfo"
    dtype = draw.choice(FLOATING if floating else INTEGRAL)
    ours, theirs = subject.ours(getattr(xp, dtype)), subject.numpys(dtype)
    for field in ("bits", "min", "max", *(("eps", "smallest_normal") if floating else ())):
        assert getattr(ours, field) == getattr(theirs, field)
    assert ours.dtype == getattr(xp, theirs.dtype.name)
