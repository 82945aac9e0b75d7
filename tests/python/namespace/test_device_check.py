"""One check covers every array argument of every function, operator and key."""

import inspect
import operator
import re

import pytest
from catalogue import FIVE_DEVICES, FUNCTIONS, array_parameters, arrays_in, call, example

import xpsim as xp
from xpsim import sim
from xpsim.testing import assert_equal, to_numpy

CPU, GPU, OTHER = FIVE_DEVICES[:3]
PAIRS = [(GPU, CPU), (CPU, GPU), (GPU, OTHER)]


def with_one_stray(arguments, parameter, device):
    """Each way of moving just one array of a parameter."""
    value = arguments[parameter]
    if isinstance(value, list):
        moved = [
            [x.to_device(device) if i == k else x for i, x in enumerate(value)] for k in range(len(value))
        ]
    else:
        moved = [value.to_device(device)]
    return [{**arguments, parameter: choice} for choice in moved]


def takes_two_arrays(name):
    parameters = array_parameters(name)
    return len(parameters) > 1 or any(parameter.startswith("arrays") for parameter in parameters)


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if takes_two_arrays(name)])
def test_each_array_argument_on_another_device_is_refused(name):
    for home, away in PAIRS:
        arguments = example(name, home)
        call(name, arguments)
        for parameter in array_parameters(name):
            for mixed in with_one_stray(arguments, parameter, away):
                with pytest.raises(sim.DeviceMismatchError, match=rf"{name.rpartition('.')[2]}\(\)") as error:
                    call(name, mixed)
                assert re.search(rf"\b{parameter}(\[\d\])? is on {away.name}", str(error.value))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_parameter_that_the_stubs_call_no_array_takes_none(name):
    """So the test above, which goes by the stubs, misses none."""
    arguments = example(name, GPU)
    for parameter in inspect.signature(FUNCTIONS[name]).parameters.keys() - array_parameters(name):
        for stray in (xp.asarray([0, 1]), xp.ones((2, 2), dtype=xp.float32)):
            with pytest.raises((TypeError, ValueError)):
                call(name, {**arguments, parameter: [stray] if parameter == "shapes" else stray})


@pytest.mark.parametrize("name", FUNCTIONS)
def test_results_are_on_the_operands_device_or_the_named_one(name):
    takes_device = "device" in inspect.signature(FUNCTIONS[name]).parameters
    for device in FIVE_DEVICES:
        calls = [example(name, device)] if array_parameters(name) else []
        if takes_device:
            calls.append({**example(name, OTHER), "device": device})
        for arguments in calls:
            assert all(x.device == device for x in arrays_in(call(name, arguments)))


def is_operator(name):
    return name.startswith("__") and not {name, "__" + name.removeprefix("__r")}.isdisjoint(vars(operator))


UNARY = {"__abs__", "__index__", "__invert__", "__neg__", "__pos__"}
KEYED = {"__delitem__", "__getitem__", "__setitem__"}
OPERATORS = [name for name, value in vars(xp.Array).items() if callable(value) and is_operator(name)]


@pytest.mark.parametrize("name", sorted(set(OPERATORS) - UNARY - KEYED))
def test_an_operator_refuses_another_device_and_changes_nothing(name):
    dtype = xp.float32 if "truediv" in name else xp.int32
    for home, away in PAIRS:
        x, y = (xp.full((2, 2), 3, dtype=dtype, device=device) for device in (home, away))
        for stray in (y, y[0, 0]):
            with pytest.raises(sim.DeviceMismatchError):
                getattr(x, name)(stray)
        assert_equal(x, [[3, 3], [3, 3]])
        assert getattr(x, name)(x).device == home


def test_all_operators_were_found():
    assert len(set(OPERATORS) - UNARY - KEYED) == 13 * 3 + 6


KEYS = {
    "a mask": lambda on: xp.ones((2, 2), dtype=xp.bool, device=on),
    "a mask of rows": lambda on: (xp.ones(2, dtype=xp.bool, device=on),),
    "a 0-D mask": lambda on: xp.asarray(True, device=on),
    "a 0-D index": lambda on: (xp.asarray(0, device=on), slice(None)),
    "a 0-D index last": lambda on: (1, xp.asarray(0, device=on)),
    "an index array": lambda on: (xp.asarray([0, 1], device=on), 0),
    "an index array last": lambda on: (0, xp.asarray([0, 1], device=on)),
}


@pytest.mark.parametrize("kind", KEYS)
@pytest.mark.parametrize(("home", "away"), PAIRS, ids=repr)
def test_a_key_on_another_device_is_refused(kind, home, away):
    x = xp.zeros((2, 2), device=home)
    assert x[KEYS[kind](home)].device == home
    with pytest.raises(sim.DeviceMismatchError):
        x[KEYS[kind](away)]
    with pytest.raises(sim.DeviceMismatchError):
        x[KEYS[kind](away)] = 1
    assert not to_numpy(x).any()


@pytest.mark.parametrize(("home", "away"), PAIRS, ids=repr)
def test_a_value_on_another_device_is_refused_in_assignment(home, away):
    x = xp.zeros((2, 2), device=home)
    for key in (..., (0, 0), (slice(0, 0), ...), x == 0, x == 1):
        with pytest.raises(sim.DeviceMismatchError):
            x[key] = xp.asarray(1.0, dtype=x.dtype, device=away)
    assert not to_numpy(x).any()


def test_the_error_names_the_operation_the_line_and_the_fix():
    on_device = xp.ones(2, device=GPU)
    stray, line = xp.asarray([1.0, 2.0]), inspect.currentframe().f_lineno
    with pytest.raises(sim.DeviceMismatchError) as error:
        xp.where(on_device > 0, stray, on_device)
    assert str(error.value).splitlines() == [
        "where() got arrays on two devices.",
        f"  x1 is on cpu: made by asarray() without device= at test_device_check.py:{line}",
        "  condition is on device1",
        "Pass device=condition.device when you create x1, or move it with x1.to_device(condition.device).",
    ]


@pytest.mark.parametrize(
    ("module", "blamed"),
    [
        ("array_api_extra._lib", False),
        ("sklearn.externals.array_api_compat.common", False),
        ("array_api_extra.tests.test_funcs", True),
        ("my_array_api_extra", True),
    ],
)
def test_the_line_is_the_users_and_not_that_of_a_layer_between(module, blamed):
    layer = {"__name__": module, "xp": xp}
    exec(compile("def make():\n    return xp.zeros(2) + 1", "layer.py", "exec"), layer)
    stray, line = layer["make"](), inspect.currentframe().f_lineno
    site = "layer.py:2" if blamed else f"test_device_check.py:{line}"
    with pytest.raises(
        sim.DeviceMismatchError, match=rf"computed from .* zeros\(\) without device= at {site}\n"
    ):
        stray + xp.ones(2, device=GPU)


@pytest.mark.parametrize(
    ("path", "shown"), [("a/b/stats.py", "stats.py"), ("a/b/_base.py", "b/_base.py"), ("_x.py", "_x.py")]
)
def test_a_message_gives_the_folder_of_a_file_whose_name_says_little(path, shown):
    stray = eval(compile("xp.ones(1)", path, "eval"))
    with pytest.raises(ValueError, match=f" at {shown}:1\n"):
        stray + xp.ones(1, device=xp.Device("device1"))
