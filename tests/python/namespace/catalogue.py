"""Every function of the namespace, and a valid call of each, so that a new one is tested unasked."""

import ast
import inspect
from functools import cache
from pathlib import Path

import xpsim as xp

MODULES = {"": xp, "linalg.": xp.linalg, "fft.": xp.fft}
FUNCTIONS = {
    prefix + name: getattr(module, name)
    for prefix, module in MODULES.items()
    for name in sorted(module.__all__)
    if inspect.isbuiltin(getattr(module, name))
}
DTYPES = xp.__array_namespace_info__().dtypes(device=xp.Device("cpu"))
FIVE_DEVICES = [xp.Device(name) for name in ("cpu", "device1", "device2", "no_float64", "no_x64")]


@cache
def stub(module):
    """The definitions in a stub file, by name."""
    tree = ast.parse(Path(xp.__file__).with_name(f"{module}.pyi").read_text())
    return {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}


@cache
def signature_of(name):
    return inspect.signature(FUNCTIONS[name])


def stub_of(name):
    module, _, short = name.rpartition(".")
    return stub(module or "__init__").get(short) or stub("__init__")[short]


@cache
def array_parameters(name):
    """The parameters that take an array, or several."""
    parameters = [node for node in ast.walk(stub_of(name).args) if isinstance(node, ast.arg)]
    return [
        p.arg for p in parameters if any(word in ast.unparse(p.annotation) for word in ("Array", "object"))
    ]


MATRIX, VECTOR = [[2, 1], [1, 2]], [0, 1]
# The values of an array parameter, and its dtype if that is not the operands'.
ARRAYS = {
    "condition": (MATRIX, xp.bool),
    "indices": (VECTOR, xp.int32),
    "repeats": (VECTOR, xp.int32),
    "rtol": (0, None),
    "sorter": (VECTOR, xp.int32),
    "linalg.cross": ([1, 2, 3], None),
    **dict.fromkeys(
        ["cumulative_prod", "cumulative_sum", "linalg.outer", "meshgrid", "repeat", "searchsorted"],
        (VECTOR, None),
    ),
    **dict.fromkeys(["take", "take_along_axis"], (VECTOR, None)),
    "squeeze": ([VECTOR], None),
}
# The other parameters that have no default.
REQUIRED = {
    "axes": (1, 0),
    "axis": 0,
    "destination": 1,
    "dtype": xp.float32,
    "fill_value": 1.5,
    "kind": "bool",
    "n": 2,
    "n_rows": 2,
    "num": 3,
    "repetitions": (2,),
    "shape": (2, 2),
    "shapes": [(2,)],
    "shift": 1,
    "source": 0,
    "start": 1,
    "stop": 3,
    "to": xp.float32,
}
SEVERAL = ("arrays", "arrays_and_dtypes")


def call(name, arguments):
    """Calls a function with arguments by name, passing each as its signature demands."""
    return call_with(FUNCTIONS[name], signature_of(name), arguments)


def call_with(function, signature, arguments):
    bound = inspect.BoundArguments(signature, arguments)
    return function(*bound.args, **bound.kwargs)


def _example(name, device, dtype):
    arguments = {}
    for parameter in signature_of(name).parameters.values():
        if parameter.name in array_parameters(name):
            values, own = ARRAYS.get(parameter.name) or ARRAYS.get(name, (MATRIX, None))
            array = xp.asarray(values, dtype=own or dtype, device=device)
            arguments[parameter.name] = [array] * 3 if parameter.name in SEVERAL else array
        elif parameter.default is parameter.empty:
            arguments[parameter.name] = REQUIRED[parameter.name]
    return arguments


@cache
def _accepted_dtype(name):
    for dtype in (xp.float32, xp.complex64, xp.int32, xp.bool):
        try:
            call(name, _example(name, None, dtype))
        except (TypeError, ValueError):
            continue
        return dtype
    raise AssertionError(f"catalogue.py cannot make a valid call of {name}: add its arguments there.")


def example(name, device):
    """Valid arguments, by name, with every array parameter given an array on `device`."""
    return _example(name, device, _accepted_dtype(name))


def arrays_in(result):
    parts = result if isinstance(result, tuple | list) else [result]
    return [part for part in parts if isinstance(part, xp.Array)]
