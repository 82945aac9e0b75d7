"""Arrow arrays, record batches and streams on any device, through the Arrow PyCapsule interface."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self, final

from . import _core
from ._core import Array, Device

__all__ = ["DeviceArray", "DeviceStream", "asarray", "to_device"]


class _Exporter:
    def __init__(self) -> None:
        raise TypeError(f"A {type(self).__name__} is made by xpsim.arrow.to_device().")

    _handle: object

    @contextmanager
    def _borrow(self) -> Iterator[object]:
        yield self._handle

    def __arrow_c_schema__(self) -> object:
        with self._borrow() as handle:
            return _core.arrow_export_schema(handle)

    def _export(self, requested_schema: object, on_device: bool, keywords: dict[str, object]) -> object:
        unknown = [name for name, value in keywords.items() if value is not None]
        if unknown:
            raise NotImplementedError(f"xpsim does not know the keywords {unknown}. Leave them None.")
        with self._borrow() as handle:
            if requested_schema is not None:
                _core.arrow_check_request(handle, requested_schema)
            return _core.arrow_export(handle, on_device)


@final
class DeviceArray(_Exporter):
    """An immutable Arrow array or record batch on one device. It can be exported any number of times."""

    @classmethod
    def _holding(cls, handle: object) -> Self:
        self = cls.__new__(cls)
        self._handle = handle
        return self

    @property
    def device(self) -> Device:
        device: Device = _core.arrow_describe(self._handle)[0]
        return device

    def __len__(self) -> int:
        return int(_core.arrow_describe(self._handle)[1])

    def __repr__(self) -> str:
        device, length, format_ = _core.arrow_describe(self._handle)
        return f"<xpsim.arrow.DeviceArray of {length} {format_.decode(errors='replace')!r} on {device.name}>"

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        """Raises HostAccessError unless the data is on the CPU."""
        return self.__arrow_c_schema__(), self._export(requested_schema, False, {})

    def __arrow_c_device_array__(
        self, requested_schema: object = None, **kwargs: object
    ) -> tuple[object, object]:
        return self.__arrow_c_schema__(), self._export(requested_schema, True, kwargs)


@final
class DeviceStream(_Exporter):
    """Arrow chunks that go to one device as they are read. Iterate over it, or export it, once."""

    _device: Device
    _in_use: threading.Lock

    @classmethod
    def _holding(cls, handle: object, device: Device) -> Self:
        self = cls.__new__(cls)
        self._handle, self._device, self._in_use = handle, device, threading.Lock()
        return self

    @contextmanager
    def _borrow(self) -> Iterator[object]:
        # Waiting would hang a producer that reads its own stream.
        if not self._in_use.acquire(blocking=False):
            raise RuntimeError("This Arrow stream is being read. It serves one reader at a time.")
        try:
            yield self._handle
        finally:
            self._in_use.release()

    @property
    def device(self) -> Device:
        return self._device

    def __repr__(self) -> str:
        return f"<xpsim.arrow.DeviceStream on {self._device.name}>"

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> DeviceArray:
        with self._borrow() as handle:
            chunk = _core.arrow_next(handle)
        if chunk is None:
            raise StopIteration
        return DeviceArray._holding(chunk)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Raises HostAccessError, and keeps the chunks, unless they are on the CPU."""
        return self._export(requested_schema, False, {})

    def __arrow_c_device_stream__(self, requested_schema: object = None, **kwargs: object) -> object:
        return self._export(requested_schema, True, kwargs)


def _import(function: str, data: Any) -> tuple[object, bool]:
    """A handle, and whether it is a stream's."""
    if isinstance(data, Array):
        return _core.arrow_from_array(data), False
    if hasattr(data, "__arrow_c_device_array__"):
        return _core.arrow_import_array(data.__arrow_c_device_array__(), True), False
    if hasattr(data, "__arrow_c_device_stream__"):
        return _core.arrow_import_stream(data.__arrow_c_device_stream__(), True), True
    if hasattr(data, "__arrow_c_array__"):
        try:
            capsules = data.__arrow_c_array__()
        except ValueError:  # As from a nanoarrow.Array of several chunks.
            if not hasattr(data, "__arrow_c_stream__"):
                raise
        else:
            return _core.arrow_import_array(capsules, False), False
    if hasattr(data, "__arrow_c_stream__"):
        return _core.arrow_import_stream(data.__arrow_c_stream__(), False), True
    raise TypeError(
        f"arrow.{function}() needs an xpsim array, or an object with __arrow_c_array__, "
        f"__arrow_c_stream__ or their device forms, not {type(data).__name__}."
    )


@contextmanager
def _opened(function: str, data: object, device: object) -> Iterator[tuple[object, bool]]:
    # Importing consumes a stream, so a bad device is refused first.
    if not isinstance(device, Device) and (device is not None or function == "to_device"):
        raise ValueError(f'arrow.{function}() needs a device such as xp.Device("device1"), not {device!r}.')
    if isinstance(data, _Exporter):
        with data._borrow() as handle:
            yield handle, isinstance(data, DeviceStream)
    else:
        yield _import(function, data)


def to_device(data: object, /, device: Device) -> DeviceArray | DeviceStream:
    """Arrow data, or an xpsim array as Arrow data, on `device`. Nothing is copied if it is there already.

    An array or a record batch gives a DeviceArray. A table, a chunked array or a reader gives a DeviceStream.
    An xpsim array of several dimensions becomes a column of fixed-shape tensors.
    """
    with _opened("to_device", data, device) as (handle, is_stream):
        moved = _core.arrow_to_device(handle, device)
    return DeviceStream._holding(moved, device) if is_stream else DeviceArray._holding(moved)


def asarray(data: object, /, *, device: Device | None = None, copy: bool | None = None) -> Array:
    """The values of an Arrow column of numbers or bools, or of fixed-size lists or tensors of them.

    The result is a read-only view where the layout allows, on the data's device unless `device` names
    another. A null raises ValueError.
    """
    with _opened("asarray", data, device) as (handle, _):
        array: Array = _core.arrow_asarray(handle, device, copy)
    return array
