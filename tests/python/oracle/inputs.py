"""Drawing inputs. Hypothesis picks dtypes, shapes and a seed; the seed gives all else."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from hypothesis import strategies as st

import xpsim as xp

BOOL = ("bool",)
SIGNED = ("int8", "int16", "int32", "int64")
INTEGRAL = (*SIGNED, "uint8", "uint16", "uint32", "uint64")
REAL_FLOATING = ("float32", "float64")
COMPLEX = ("complex64", "complex128")
FLOATING = REAL_FLOATING + COMPLEX
REAL = REAL_FLOATING + INTEGRAL
NUMERIC = FLOATING + INTEGRAL
ALL = NUMERIC + BOOL
INDEX = ("int32", "int64")

LAYOUTS = ("contiguous", "reversed", "transposed", "stepped")


@dataclass
class Input:
    """An array argument, and how it lies in memory."""

    values: np.ndarray
    layout: str = "contiguous"

    def __getattr__(self, name):
        return getattr(self.values, name)

    def on(self, device):
        def place(values):
            return xp.asarray(np.array(values, order="C"), device=device, copy=True)

        if self.layout == "contiguous" or self.ndim == 0:
            return place(self.values)
        if self.layout == "reversed":
            return xp.flip(place(np.flip(self.values)))
        if self.layout == "transposed":
            return xp.permute_dims(place(self.values.T), tuple(reversed(range(self.ndim))))
        return place(np.stack([self.values, np.zeros_like(self.values)], axis=-1))[..., 0]


@cache
def edge_values(dtype):
    """Where arithmetic changes its behaviour."""
    if dtype in INTEGRAL:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        near = [0, 1, 2, 7, 8, 31, 32, 63, 64, -1, -2, low, low + 1, high - 1, high]
        return np.array([value for value in near if value >= low], dtype)
    info = np.finfo(dtype)
    sizes = [
        0,
        0.5,
        1,
        1.5,
        2,
        2.5,
        3,
        np.inf,
        np.nan,
        info.max,
        info.tiny,
        info.smallest_subnormal,
        info.eps,
    ]
    return np.array([*sizes, *(-size for size in np.array(sizes))], dtype)


def elements(rng, dtype, shape, spread):
    """`spread` is "wild" (anything), "tame" (of size about 1), "tame+" (or not finite) or "few" (ties)."""
    if dtype == "bool":
        return np.asarray(rng.random(shape) < rng.choice([0.05, 0.5, 0.95]))
    if dtype in COMPLEX:
        values = np.empty(shape, dtype)
        values.real, values.imag = (elements(rng, values.real.dtype.name, shape, spread) for _ in "ri")
        return values
    if dtype in INTEGRAL:
        info = np.iinfo(dtype)
        values = rng.integers(max(info.min, -3), 4, shape, dtype)
        rare = rng.integers(info.min, info.max, shape, dtype, endpoint=True)
    else:
        values = np.asarray(rng.standard_normal(shape) * 2, dtype)
        rare = np.ldexp(values, rng.integers(-30, 30, shape) * rng.choice([1, 4]))
    if spread == "few":
        values = np.round(values)
    if spread == "wild":
        values = np.where(rng.random(shape) < 0.3, rare, values)
    if spread in ("wild", "few"):
        values = np.where(rng.random(shape) < 0.3, rng.choice(edge_values(dtype), shape), values)
    if spread == "tame+" and dtype in REAL_FLOATING and rng.random() < 0.3:
        values = np.where(rng.random(shape) < 0.1, rng.choice([np.nan, np.inf, -np.inf], shape), values)
    return np.asarray(values, dtype)


def promotable(a, b):
    """Whether the standard promotes the two dtypes."""
    if a in INTEGRAL and b in INTEGRAL:
        return np.result_type(a, b).kind in "iu"
    return a == b or (a in FLOATING and b in FLOATING)


SIDES = st.sampled_from((1, 2, 3, 0, 4, 5, 9, 2, 3, 4))
SEEDS = st.integers(0, 2**32)
one_of = cache(st.sampled_from)


@cache
def shapes(min_ndim, max_ndim):
    return st.lists(SIDES, min_size=min_ndim, max_size=max_ndim)


class Draw:
    """The choices of one example."""

    def __init__(self, data):
        self.data = data
        self.rng = np.random.default_rng(data.draw(SEEDS))

    def dtype(self, dtypes):
        return self.data.draw(one_of(dtypes))

    def integer(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def choice(self, options):
        return options[self.integer(0, len(options) - 1)]

    def flag(self):
        return self.choice((False, True))

    def side(self, least=0):
        return max(least, self.data.draw(SIDES))

    def shape(self, min_ndim=0, max_ndim=4, least=0, long=True):
        shape = [max(least, side) for side in self.data.draw(shapes(min_ndim, max_ndim))]
        if long and 0 < len(shape) < 3 and self.integer(0, 2) == 2:
            shape[self.integer(0, len(shape) - 1)] = self.choice((17, 70, 300, 1100))
        return tuple(shape)

    def broadcastable(self, shape):
        """A shape that broadcasts to `shape`."""
        if not self.flag():
            return shape
        return tuple(1 if self.rng.random() < 0.4 else side for side in shape[self.integer(0, len(shape)) :])

    def partner(self, dtype, dtypes):
        """Mostly `dtype` itself; else another that promotes with it."""
        return dtype if self.integer(0, 2) < 2 else self.choice([d for d in dtypes if promotable(dtype, d)])

    def laid_out(self, values):
        return Input(np.asarray(values), self.choice(LAYOUTS))

    def array(self, dtypes=ALL, shape=None, spread="wild", **shape_options):
        dtype = dtypes if isinstance(dtypes, str) else self.dtype(dtypes)
        shape = self.shape(**shape_options) if shape is None else shape
        return self.laid_out(elements(self.rng, dtype, shape, spread))

    def pair(self, dtypes, spread="wild", tails=((), ()), **shape_options):
        """Two arrays that promote, and that broadcast but for their last axes, `tails`."""
        shape, first = self.shape(**shape_options), self.dtype(dtypes)
        return [
            self.array(dtype, self.broadcastable(shape) + tail, spread)
            for dtype, tail in zip((first, self.partner(first, dtypes)), tails, strict=True)
        ]

    def scalar(self, dtype, spread="wild"):
        return elements(self.rng, str(dtype), (), spread).item()

    def indices(self, length, shape):
        return self.laid_out(self.rng.integers(-length, max(length, 1), shape, self.choice(INDEX)))

    def axis(self, ndim):
        return self.integer(-ndim, ndim - 1)

    def axis_tuple(self, ndim, count=None):
        count = self.integer(0, ndim) if count is None else count
        return tuple(int(axis - ndim * self.rng.integers(2)) for axis in self.rng.permutation(ndim)[:count])

    def axes(self, ndim):
        """None, an integer or a tuple."""
        form = self.integer(0, 2)
        return None if form == 0 else self.axis(ndim) if form == 1 and ndim else self.axis_tuple(ndim)
