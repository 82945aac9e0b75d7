"""Bad input gets a quick, clear error, and leaves the operands as they were."""

import contextlib
import inspect
import signal
import subprocess
import sys

import numpy as np
import pytest
from catalogue import FUNCTIONS, array_parameters, call, example

import xpsim as xp
from xpsim import sim
from xpsim.testing import assert_equal

GPU = xp.Device("device1")


def nested(depth):
    value = 1
    for _ in range(depth):
        value = [value]
    return value


def self_containing(*before):
    values = [*before]
    values.append(values)
    return values


@pytest.mark.parametrize(
    "source",
    [
        [[1, 2], [3]],
        [[1], 2],
        [1, [2]],
        [[], [1]],
        [np.ones(2), np.ones(3)],
        [np.ones(2), 1],
        self_containing(1),
    ],
    ids=range(7),
)
def test_a_ragged_sequence_is_refused(source):
    with pytest.raises(ValueError, match="ragged"):
        xp.asarray(source)


def test_more_than_64_dimensions_are_refused():
    x = xp.asarray(nested(64))
    assert x.ndim == 64
    ways = [
        lambda: xp.asarray(nested(65)),
        lambda: xp.asarray(self_containing()),
        lambda: xp.zeros((1,) * 65),
    ]
    ways += [lambda: xp.asarray([np.ones((1,) * 64)]), lambda: xp.zeros(range(10**12)), lambda: xp.stack([x])]
    ways += [lambda: xp.expand_dims(x, 0), lambda: x[None, ...], lambda: xp.reshape(x, (1,) * 65)]
    for way in ways:
        with pytest.raises((ValueError, IndexError), match="64"):
            way()


def test_a_size_that_overflows_or_cannot_be_allocated_is_refused():
    wide = [[[[0] * 10**4] * 10**4] * 10**4] * 10**4
    for way in (lambda: xp.zeros((2**40, 2**40)), lambda: xp.asarray([wide] * 10**4), lambda: xp.zeros(-1)):
        with pytest.raises(ValueError, match=r"too big|overflow|negative"):
            way()
    for way in (
        lambda: xp.zeros(2**55, device=GPU),
        lambda: xp.asarray(wide),
        lambda: xp.asarray(range(2**55)),
    ):
        with pytest.raises(MemoryError):
            way()
    with pytest.raises(OverflowError):
        xp.zeros(2**64)


def test_a_list_that_changes_while_it_is_read_is_refused():
    class Emptier:
        def __array__(self, dtype=None, copy=None):
            values.clear()
            return np.asarray(1.0)

    values = [1.0, Emptier(), *range(1000)]
    with pytest.raises(ValueError, match="ragged"):
        xp.asarray(values)


def test_a_bad_axis_is_numpys_error_which_is_a_value_error_and_an_index_error():
    for axis in (2, -3, (0, 2), 2**63 - 1, -(2**63)):
        with pytest.raises(np.exceptions.AxisError) as error:
            xp.sum(xp.ones((2, 2)), axis=axis)
        assert isinstance(error.value, ValueError)
        assert isinstance(error.value, IndexError)


def test_a_failed_factorisation_is_numpys_error():
    with pytest.raises(np.linalg.LinAlgError):
        xp.linalg.cholesky(xp.zeros((2, 2), device=GPU))


@pytest.mark.parametrize(
    "key",
    [3, -4, 2**63, -(10**30), 1.0, True, "a", [0], np.asarray([0]), (0, 0), ((0,),), slice(0, 10**30)],
    ids=repr,
)
def test_a_bad_key_is_an_index_error(key):
    x = xp.arange(3)
    with pytest.raises(IndexError):
        x[key]
    with pytest.raises(IndexError):
        x[key] = 7
    assert_equal(x, [0, 1, 2])


def test_one_element_takes_only_a_0d_array():
    x, row = xp.arange(3), xp.asarray([7])
    with pytest.raises(ValueError, match="one element"):
        x[0] = row
    x[1:2] = row
    assert_equal(x, [0, 7, 2])


@pytest.mark.parametrize("k", [2**63, -(2**63), 10**30, -(10**30)])
def test_a_diagonal_may_be_any_integer(k):
    ones, zeros = xp.ones((2, 2)), xp.zeros((2, 2))
    assert_equal(xp.eye(2, k=k), zeros)
    assert_equal(xp.tril(ones, k=k), ones if k > 0 else zeros)
    assert_equal(xp.triu(ones, k=k), zeros if k > 0 else ones)
    assert_equal(xp.linalg.diagonal(ones, offset=k), [])
    assert_equal(xp.linalg.trace(ones, offset=k), 0)


def test_extreme_steps_and_integer_arithmetic_are_defined():
    x = xp.arange(3)
    assert_equal(x[:: 10**30], [0])
    assert_equal(x[:: -(10**30)], [2])
    least = xp.asarray([-(2**63)])
    assert_equal(xp.concat([least // -1, least % -1, least // 0, least << 64]), [-(2**63), 0, 0, 0])


def test_an_assignment_whose_sides_overlap_gives_numpys_result():
    x = xp.arange(5, device=GPU)
    x[1:] = x[:-1]
    x += x[::-1]
    assert_equal(x, [3, 2, 2, 2, 3])


class Raises:
    def __index__(self):
        raise KeyError("from __index__")

    __float__ = __len__ = __bool__ = __repr__ = __index__


ODD_VALUES = [
    None,
    -1,
    0,
    2**63 - 1,
    -(2**63),
    10**400,
    float("nan"),
    1j,
    "\ud800",
    "",
    b"a",
    (),
    [],
    (None,),
]
ODD_VALUES += [
    (2**62, 2**62),
    ((0,), (0, 0)),
    [[]],
    Raises(),
    (Raises(),),
    np.ones(()),
    xp.float32,
    GPU,
    object,
]
ODD_VALUES += [xp.zeros((0, 0), device=GPU), xp.asarray(True, device=GPU), xp.zeros((0, 2**40), device=GPU)]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_any_argument_gives_a_result_or_an_ordinary_error(name):
    arguments = example(name, GPU)
    before = repr(arguments)
    expected = TypeError, ValueError, IndexError, OverflowError, MemoryError, KeyError, BufferError
    if name == "from_dlpack":
        expected += (AttributeError,)
    for parameter in inspect.signature(FUNCTIONS[name]).parameters.values():
        for value in ODD_VALUES:
            with contextlib.suppress(*expected):
                call(
                    name,
                    {
                        **arguments,
                        parameter.name: [value] if parameter.kind is parameter.VAR_POSITIONAL else value,
                    },
                )
    assert repr(arguments) == before


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if name not in ("asarray", "from_dlpack")])
def test_a_numpy_array_is_refused_wherever_an_array_goes(name):
    arguments = example(name, None)
    for parameter in array_parameters(name):
        value = arguments[parameter]
        host = [np.asarray(x) for x in value] if isinstance(value, list) else np.asarray(value)
        with pytest.raises(TypeError, match=rf"{parameter}, not numpy\.ndarray"):
            call(name, {**arguments, parameter: host})


def test_a_signal_stops_a_long_call():
    def interrupt(*_):
        raise KeyboardInterrupt

    previous = signal.signal(signal.SIGVTALRM, interrupt)
    endless = xp.broadcast_to(xp.ones(1), (10**7, 10**7))
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
        with pytest.raises(KeyboardInterrupt):
            xp.sum(endless)
    finally:
        signal.signal(signal.SIGVTALRM, previous)


def test_the_interpreter_exits_cleanly_beside_live_arrays_and_busy_threads():
    program = """
import array, threading, xpsim as xp
x = xp.asarray(array.array("d", range(100_000)))
working = threading.Event()
def work():
    while True:
        xp.exp(x); working.set()
threading.Thread(target=work, daemon=True).start()
working.wait()
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, "")


def test_the_errors_have_the_bases_that_real_libraries_raise():
    bases = {
        "DeviceMismatchError": [ValueError],
        "UnsupportedDTypeError": [ValueError, TypeError],
        "HostAccessError": [RuntimeError, TypeError],
        "CopyRequiredError": [BufferError, ValueError],
        "UnsupportedOperationError": [NotImplementedError, TypeError],
        "UndefinedBehaviorError": [RuntimeError],
        "RaceError": [RuntimeError],
        "OutOfMemoryError": [MemoryError, RuntimeError],
        "DeviceLostError": [RuntimeError],
        "BudgetError": [AssertionError],
    }
    for name, builtins in bases.items():
        assert getattr(sim, name).__bases__ == (sim.DeviceError, *builtins)
