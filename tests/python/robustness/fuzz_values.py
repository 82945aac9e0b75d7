"""The arguments that the fuzzer draws from."""

import contextlib
import math

import numpy as np

import xpsim as xp
from xpsim import sim

DEVICES = ["cpu", "device1", "device2", "no_x64", "mps_like", "cuda_like", "cupy_like", "jit_like", "hostile"]
SHAPES = [(), (0,), (1,), (3,), (4,), (3, 3), (2, 3), (3, 0), (2, 3, 3), (0, 2, 2), (1,) * 64, (0, 2**40)]
SMALL = [0, 1, 2, 3, -1, -2]
EXTREME = [64, 65, -65, 2**31 - 1, -(2**31), 2**32 + 5, 2**62, 2**63 - 1, -(2**63), 2**63, 2**64, 10**400]
REALS = [0.5, -0.0, 2.0, 1e308, 5e-324, math.inf, -math.inf, math.nan]
WORDS = [
    "left",
    "right",
    "xy",
    "ij",
    "fro",
    "nuc",
    "ortho",
    "forward",
    "complete",
    "numeric",
    "2023.12",
    "numpy",
]
TEXTS = [
    "",
    "\0",
    "\ud800",
    "%s%n",
    "<b>",
    "cuda:0",
    "cuda:-1",
    "cuda:99999999999",
    "64 MiB",
    "1e999 GB",
    "x" * 5000,
]


class Raises:
    def __index__(self):
        raise RuntimeError("hostile")

    __bool__ = __len__ = __iter__ = __float__ = __complex__ = __repr__ = __hash__ = __index__

    def __eq__(self, other):
        raise RuntimeError("hostile")


class Empties:
    """A number that empties the list it stands in while it is read."""

    def __init__(self, home):
        self.home = home

    def __index__(self):
        self.home.clear()
        return 1

    def __float__(self):
        return float(self.__index__())


class EmptyingInt(int):
    def __index__(self):
        self.home.clear()
        return 1

    __float__ = __int__ = __index__


class FalseLength(list):
    def __len__(self):
        return 2**40


class Liar:
    """A producer whose every protocol gives one fixed answer, right for it or not."""

    def __init__(self, answer, device):
        self.answer, self.device = answer, device

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, *arguments, **keywords):
        return self.answer

    __array__ = __arrow_c_array__ = __arrow_c_device_array__ = __arrow_c_stream__ = __dlpack__


class Values:
    keywords = (
        "syncs",
        "peak_bytes",
        "allocation",
        "launch",
        "like",
        "memory",
        "missing_ops",
        "immutable",
        "nonsense",
    )

    def __init__(self, random):
        self.random = random
        self.devices = [xp.Device(name) for name in DEVICES]
        self.info = xp.__array_namespace_info__()
        self.dtypes = list(self.info.dtypes().values())
        self.arrays, self.products = [], []

    def refill(self):
        """New arrays on one device. They are made here, outside the scopes that calls leave open."""
        self.device = self.random.choice(self.devices)
        self.products = [self.info, self.device, self.random.choice(self.dtypes), xp.finfo(xp.float32)]
        self.arrays = []
        while len(self.arrays) < 40:
            with contextlib.suppress(sim.DeviceError):
                self.arrays.append(self.new_array(self.device if len(self.arrays) > 1 else self.devices[0]))

    def new_array(self, device):
        choice = self.random.choice
        shape, dtype = (
            choice(SHAPES),
            choice([*self.dtypes, *[xp.float32, xp.complex64, xp.int32, xp.bool] * 3]),
        )
        if math.prod(shape) == 0:
            return xp.zeros(shape, dtype=dtype, device=device)
        pool = SMALL if self.random.random() < 0.6 else [*SMALL, *REALS, 2**31, -(2**63)]
        x = xp.reshape(xp.asarray([float(choice(pool)) for _ in range(math.prod(shape))]), shape)
        x = xp.astype(x, dtype, device=device)
        return choice([x, x, xp.flip(x), xp.permute_dims(x, tuple(reversed(range(x.ndim))))])

    def choose_theme(self):
        """Most operands of one call are alike, or few calls would get past their first check."""
        dtype = self.random.choice(self.arrays).dtype
        self.alike = [x for x in self.arrays if x.dtype == dtype]

    def keep(self, result):
        if isinstance(result, xp.Array):
            if result.size <= 256:
                self.arrays[self.random.randrange(2, len(self.arrays))] = result
        elif type(result).__module__.startswith("xpsim") or type(result).__name__ == "PyCapsule":
            self.products.append(result)

    def array(self):
        return self.random.choice(self.alike if self.random.random() < 0.7 else self.arrays)

    def product(self):
        return self.random.choice(self.products)

    def integer(self):
        return self.random.choice(SMALL if self.random.random() < 0.8 else EXTREME)

    def integers(self):
        return tuple(self.integer() for _ in range(self.random.choice([0, 1, 1, 2, 2, 3])))

    def number(self):
        return self.random.choice([self.integer(), self.integer(), self.random.choice(REALS), True, 1j])

    def key(self):
        choice = self.random.choice

        def entry():
            bounds = [choice([None, None, self.integer()]) for _ in range(3)]
            return choice(
                [self.integer, self.array, self.anything, lambda: choice([slice(*bounds), None, ...])] * 2
            )()

        return choice([entry(), (entry(), ...), tuple(entry() for _ in range(self.random.randrange(4)))])

    def nested(self):
        choice = self.random.choice
        shape = choice([1, 2, 3, 4, 5, 6])
        items = [self.number(), self.number()]
        if shape == 1:
            items.append(items)
        elif shape == 2:
            emptier = choice([Empties(items), EmptyingInt(1)])
            emptier.home = items
            items.insert(0, emptier)
        elif shape == 3:
            for _ in range(choice([2, 63, 64, 5000])):
                items = [items]
        elif shape == 4:
            items = [items, choice([[1], items, self.array(), None])]
        elif shape == 5:
            items = FalseLength(items)
        return items

    def foreign(self):
        base = np.arange(12.0)
        return self.random.choice(
            [
                base[::-2],
                base.astype(">f8"),
                base.astype("f2"),
                base.astype(object),
                np.float32(1),
                np.array(["a"]),
                np.frombuffer(bytes(17), "f8", offset=1),
                np.broadcast_to(base, (2, 12)),
                base.view(bool),
                np.lib.stride_tricks.as_strided(base, (3,), (3,)),
                bytearray(4),
                memoryview(bytes(8)).cast("i"),
            ]
        )

    def liar(self):
        choice = self.random.choice
        answer = choice(
            [np.arange(3).__dlpack__(), self.product(), (self.product(), self.product()), None, self.array()]
        )
        return Liar(
            answer, choice([(1, 0), (2, 0), (9, self.integer()), self.integers(), None, (Raises(), 0)])
        )

    def anything(self):
        choice = self.random.choice
        odd = [None, ..., Raises(), object(), {}, set(), len, float, range(3), (None,) * 100, (1,) * 65]
        return choice(
            [
                self.array,
                self.integer,
                self.integers,
                self.number,
                self.nested,
                self.foreign,
                self.liar,
                self.product,
                lambda: choice(odd),
                lambda: choice(TEXTS + WORDS + DEVICES),
                lambda: choice(self.dtypes),
            ]
        )()

    def for_name(self, name):
        """Mostly what a parameter of that name expects."""
        choice = self.random.choice
        if self.random.random() < 0.12:
            return self.anything()
        match name:
            case "dtype" | "type" | "to" | "from_":
                return choice(self.dtypes)
            case "device":
                return choice([self.device, self.device, choice(self.devices)])
            case "arrays":
                return [self.array() for _ in range(self.random.randrange(4))]
            case "shape" | "axes" | "repetitions" | "s" | "max_version" | "dl_device":
                return self.integers()
            case "axis" | "shift" | "source" | "destination":
                return choice([self.integer(), self.integer(), self.integers()])
            case (
                "n"
                | "k"
                | "num"
                | "offset"
                | "n_rows"
                | "n_cols"
                | "stream"
                | "syncs"
                | "allocation"
                | "launch"
            ):
                return self.integer()
            case "start" | "stop" | "step" | "fill_value" | "correction" | "d" | "ord" | "atol":
                return self.number()
            case "side" | "indexing" | "norm" | "mode" | "kind" | "api_version":
                return choice(WORDS)
            case "name" | "like":
                return choice([*DEVICES, f"fuzzed{self.random.randrange(20)}"])
            case (
                "copy"
                | "keepdims"
                | "descending"
                | "stable"
                | "endpoint"
                | "upper"
                | "include_initial"
                | "invert"
            ):
                return choice([True, False])
            case "function":
                return self.array().__abs__
            case "obj":
                return choice([self.array, self.nested, self.foreign, self.number])()
            case "x2" | "other" | "value" | "min" | "max" | "repeats" | "rtol":
                return choice([self.array, self.array, self.number])()
        return self.array()
