"""How arrays and devices are pickled. Pickles name the two `restore_` functions, so those stay for ever."""

from collections.abc import Callable
from pickle import UnpicklingError
from typing import Any

import numpy as np

from . import _core, asarray
from ._core import Array, Device
from ._formats import VERSIONS, check_version

_FORMAT = VERSIONS["xpsim-pickle"]

Reduced = tuple[Callable[..., Any], tuple[Any, ...]]


def _check_format(version: int) -> None:
    try:
        check_version("xpsim-pickle", version, "The pickle")
    except ValueError as error:
        raise UnpicklingError(error) from None


def reduce_device(device: Device) -> Reduced:
    # A defined device takes its definition along, since the process that loads it may not have one.
    properties = None if device.name in _core.built_in_summaries() else _core.properties_of(device)
    return restore_device, (_FORMAT, device.name, properties)


def restore_device(version: int, *fields: Any) -> Device:
    _check_format(version)
    name, properties = fields
    return Device(name) if properties is None else _core.define_device(name, properties)


def reduce_array(x: Array) -> Reduced:
    # NumPy's code for the dtype, such as "<f4", records the byte order too.
    code = np.dtype(_core.dtype_name(x.dtype)).str
    return restore_array, (_FORMAT, code, x.shape, x.device, _core.pickled_bytes(x))


def restore_array(version: int, *fields: Any) -> Array:
    _check_format(version)
    code, shape, device, data = fields
    return asarray(np.frombuffer(data, code).reshape(shape), device=device, copy=True)
