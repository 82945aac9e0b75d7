import numpy as np

from .comparison import Type, oracle
from .inputs import ALL, COMPLEX, FLOATING, INTEGRAL, NUMERIC, REAL, REAL_FLOATING


def summand(draw, dtypes, **shape_options):
    dtype = draw.choice(dtypes)
    spread = "wild" if dtype in INTEGRAL else "tame" if dtype in COMPLEX else "tame+"
    return draw.array(dtype, spread=spread, **shape_options)


def totalling(subject, draw, **shape_options):
    """An operand, and the keywords of `check` for its sums or products."""
    x = summand(draw, NUMERIC, **shape_options)
    within = {"ulps": 8 + x.size**0.5, "scale": 2 * x.size**0.5, "zero_signs": False}
    if "prod" in subject.name and x.dtype.kind in "fc":
        with np.errstate(invalid="ignore"):  # Factors of size about 1 neither overflow nor vanish.
            x.values = np.where(np.isfinite(x.values), x.values / abs(x.values) ** 0.99, x.values)
        within = {"ulps": 8 + x.size, "zero_signs": False}
    if draw.integer(0, 2) < 2:
        return x, {"defaults": "iu", "within": within}
    kind = next(dtypes for dtypes in (INTEGRAL, REAL_FLOATING, COMPLEX) if x.dtype.name in dtypes)
    return x, {"dtype": Type(draw.choice(kind)), "within": within}


@oracle("sum", "prod", effort=5)
def test_a_total_over_any_axes_has_numpys_value_and_dtype(subject, draw):
    x, options = totalling(subject, draw)
    subject.check(x, axis=draw.axes(x.ndim), keepdims=draw.flag(), **options)


@oracle("cumulative_sum", "cumulative_prod", effort=3)
def test_a_running_total_may_start_from_the_identity(subject, draw):
    x, options = totalling(subject, draw, min_ndim=1)
    axis = None if x.ndim == 1 and draw.flag() else draw.axis(x.ndim)
    subject.check(x, axis=axis, include_initial=draw.flag(), **options)


@oracle("max", "min", effort=4)
def test_an_extreme_is_nan_if_any_element_is(subject, draw):
    x = draw.array(REAL, spread=draw.choice(("wild", "tame+")), least=1)
    subject.check(x, axis=draw.axes(x.ndim), keepdims=draw.flag(), within={"zero_signs": False})


@oracle("mean", "var", "std", effort=3)
def test_a_moment_matches_numpys(subject, draw):
    x = summand(draw, FLOATING if subject.name == "mean" else REAL_FLOATING)
    axis = draw.axes(x.ndim)
    correction = {} if subject.name == "mean" else {"correction": draw.choice((0, 1, 0.5, 3))}

    def reference(x, **options):
        # With no degree of freedom left the standard gives NaN, where NumPy divides by zero.
        result = np.asarray(subject.numpys(x, **options))
        return (
            np.full_like(result, np.nan) if x.size <= result.size * options.get("correction", -1) else result
        )

    within = {"ulps": 8 + x.size**0.5, "scale": 4.0, "zero_signs": False}
    subject.check(x, axis=axis, keepdims=draw.flag(), reference=reference, within=within, **correction)


@oracle("all", "any", "count_nonzero", effort=3)
def test_truth_is_reduced_for_every_dtype(subject, draw):
    x = draw.array(ALL + ("bool",) * 5, spread="few")
    subject.check(x, axis=draw.axes(x.ndim), keepdims=draw.flag(), defaults="i")


@oracle("diff", effort=2)
def test_diff_joins_its_ends_first(subject, draw):
    x = draw.array(NUMERIC, min_ndim=1)
    axis = draw.axis(x.ndim)
    ends = {}
    for end in ("prepend", "append"):
        if draw.flag():
            shape = list(x.shape)
            shape[axis] = draw.side()
            ends[end] = draw.array(x.dtype.name, tuple(shape))
    subject.check(x, axis=axis, n=draw.integer(1, 3), **ends)
