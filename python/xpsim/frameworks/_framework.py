"""What a declaration states, with the array API standard's answer as each default."""

import importlib
import importlib.util
import numbers
import os
import re
import sys
from collections.abc import Mapping, Sequence
from types import MappingProxyType, ModuleType
from typing import Any

import array_api_compat

DTYPES = (
    "bool",
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    "float32",
    "float64",
    "complex64",
    "complex128",
)


class MissingFrameworkError(ImportError):
    """A framework is not installed. The message gives the command that installs it."""


def is_host(device_name: str) -> bool:
    """Whether the name is `cpu` or `cpu:N`."""
    return device_name.partition(":")[0] == "cpu"


def _without_zero_id(device_name: str) -> str:
    return device_name.removesuffix(":0")


class Framework:
    """One array library. A subclass sets `name` and `title`, and overrides what differs.

    Devices have names that mean the same in every framework: `cpu`, `cuda:1`.
    """

    name: str
    """The import name."""
    title: str
    """The name in prose."""
    aliases: tuple[str, ...] = ()
    """Other names that `get` accepts."""
    requirement: str = ""
    """What to `pip install`, if that is not `name`."""
    namespace_name: str = ""
    """The module that holds the standard's functions, if that is not `name`."""
    environment: Mapping[str, str] = MappingProxyType({})
    """Set before the first import, unless the user has set them."""
    # The same, but only in the conformance kit's own process.
    _grading_environment: Mapping[str, str] = MappingProxyType({})
    immutable: bool = False
    """No array can be written to."""
    negative_strides: bool = True
    """Memory with a negative stride can be imported."""

    def __repr__(self) -> str:
        return f"<framework {self.name}>"

    # Loading

    @property
    def _install_command(self) -> str:
        """The shell command that installs the framework."""
        return f"pip install {self.requirement or self.name}"

    def _is_loaded(self) -> bool:
        """Whether this process has imported the framework."""
        return sys.modules.get(self.name) is not None

    def is_installed(self) -> bool:
        """Whether the framework can be found. Imports nothing."""
        if self.name in sys.modules:
            return self._is_loaded()
        spec = importlib.util.find_spec(self.name)
        return spec is not None and spec.origin is not None  # a bare folder has no origin

    def _require(self) -> None:
        """Raise `MissingFrameworkError` unless the framework is installed."""
        if not self.is_installed():
            raise MissingFrameworkError(
                f"{self.title} is not installed. Install it with: {self._install_command}",
                name=self.name,
            )

    def module(self) -> ModuleType:
        """The framework's top module, imported after its environment defaults are set."""
        if not self._is_loaded():
            self._require()
            for variable, value in self.environment.items():
                os.environ.setdefault(variable, value)
        return importlib.import_module(self.name)

    def namespace(self) -> ModuleType:
        """The framework's array API namespace."""
        self.module()
        return importlib.import_module(self.namespace_name or self.name)

    def owns(self, x: object) -> bool:
        """Whether `x` is one of the framework's arrays. Imports nothing."""
        return array_api_compat.is_array_api_obj(x) and any(
            cls.__module__.partition(".")[0] == self.name for cls in type(x).__mro__
        )

    # Devices

    def list_devices(self) -> Sequence[Any]:
        """The device objects that can be used now."""
        return tuple(self.namespace().__array_namespace_info__().devices())

    def default_device(self) -> Any:
        """Where the framework puts an array when it is not told."""
        return array_api_compat.device(self.namespace().asarray(0))

    def device_name(self, device: Any) -> str:
        """The name of one of the framework's device objects."""
        return str(device)

    def devices(self) -> dict[str, Any]:
        """The devices that can be used now, by name."""
        return {self.device_name(device): device for device in self.list_devices()}

    def find_device(self, name: str) -> Any | None:
        """The device of that name, or None. An id of 0 may be left out."""
        for known, device in self.devices().items():
            if _without_zero_id(known) == _without_zero_id(name):
                return device
        return None

    def device(self, which: object = None) -> Any:
        """Pick a device by name, by CUDA id or by the framework's own object; None is the default.

        Raises ValueError for a device that is not there: there is no fallback to the CPU.
        """
        if isinstance(which, bool | float | list | tuple | set):
            raise TypeError(f"a device is one name, id or device object, not {which!r}")
        if which is None:
            if not self.list_devices():
                raise ValueError(f"{self.title} is installed, but has no device here")
            return self.default_device()
        if isinstance(which, numbers.Integral):
            name = f"cuda:{which}"
        elif isinstance(which, str):
            name = which
        else:
            name = self._name_of_object(which)
        if re.search(r":-\d+$", name):
            raise ValueError(f"a device id cannot be negative, got {which!r}")
        device = self.find_device(name)
        if device is None:
            available = ", ".join(self.devices()) or "none"
            raise ValueError(f"{self.title} has no device {name!r} here. Its devices: {available}")
        return device

    def _name_of_object(self, device: object) -> str:
        if not any(isinstance(device, type(own)) for own in self.list_devices()):
            raise TypeError(f"{device!r} is not a device of {self.title}; pass the device's name")
        return self.device_name(device)

    def device_of(self, x: Any) -> str:
        """The name of the device that `x` is on."""
        return self.device_name(array_api_compat.device(x))

    def move(self, x: Any, device: Any) -> Any:
        """`x` on another of the framework's devices."""
        return array_api_compat.to_device(x, device)

    # Data

    def is_writable(self, x: Any) -> bool:
        """Whether assignment to `x` works."""
        return not self.immutable and array_api_compat.is_writeable_array(x)

    def exportable(self, x: Any) -> Any:
        """`x` without whatever DLPack cannot describe, sharing its memory if possible."""
        return x

    def from_dlpack(self, x: Any) -> Any:
        """Another framework's array, on the device that it is on."""
        return self.namespace().from_dlpack(x)

    def to_numpy(self, x: Any) -> Any:
        """A NumPy view of `x` if it is on the host, and otherwise a copy."""
        import numpy as np

        if is_host(self.device_of(x)):
            return np.from_dlpack(self.exportable(x))
        return np.from_dlpack(self.exportable(x), device="cpu", copy=True)

    def from_numpy(self, array: Any, device: Any) -> Any:
        """`array` on `device`; on the host it may be a view."""
        copy = None if is_host(self.device_name(device)) else True
        return self.namespace().asarray(array, device=device, copy=copy)

    def copy(self, x: Any) -> Any:
        """`x` in new memory on the same device."""
        return self.namespace().asarray(x, copy=True)

    def dtype_name(self, dtype: Any) -> str:
        """The name of one of the framework's dtypes, such as `float32`."""
        xp = self.namespace()
        standard = (name for name in DTYPES if hasattr(xp, name) and getattr(xp, name) == dtype)
        return next(standard, str(dtype).rpartition(".")[2])

    def cast(self, x: Any, dtype: str) -> Any:
        """`x` with the named dtype. Values are cast, never rescaled."""
        xp = self.namespace()
        return xp.astype(x, getattr(xp, dtype), copy=False)

    def stack(self, arrays: Sequence[Any], axis: int) -> Any:
        """Arrays of one device and shape, joined along a new axis."""
        return self.namespace().stack(list(arrays), axis=axis)

    def unstack(self, x: Any, axis: int) -> tuple[Any, ...]:
        """The slices of `x` along an axis."""
        return tuple(self.namespace().unstack(x, axis=axis))

    # Streams and memory

    def stream(self, device: Any) -> Any | None:
        """The framework's current stream on `device`, or None if it shows none."""
        return None

    def synchronize(self, device: Any) -> None:
        """Wait for the work that this thread has queued on `device`."""
        stream = self.stream(device)
        if stream is not None:
            stream.synchronize()

    def release_memory(self) -> None:
        """Give cached device memory back. Called only once the framework is loaded."""

    def is_out_of_memory(self, error: BaseException) -> bool:
        """Whether `error` reports a full device. Called only once the framework is loaded."""
        return isinstance(error, MemoryError)
