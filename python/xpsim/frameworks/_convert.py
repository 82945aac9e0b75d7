"""Moves arrays between frameworks and devices."""

from collections.abc import Iterable
from typing import Any

import array_api_compat

from ._capsule import export
from ._framework import DTYPES, Framework, is_host
from ._registry import detect, get


def convert(
    x: Any,
    to: object = None,
    *,
    device: object = None,
    dtype: str | None = None,
    copy: bool | None = None,
) -> Any:
    """Return the array `x` in the framework `to` (by default its own), on `device`.

    Without `device` the result is on the device of the same name if `to` has one, and otherwise on
    the default device of `to`. The dtype is kept, or else the call raises; `dtype` names another
    to cast to. Memory is shared when that is possible and safe. `copy=True` always copies, and
    `copy=False` raises ValueError instead of copying.
    """
    source = detect(x)
    target = source if to is None else get(to)
    if dtype is not None and not (isinstance(dtype, str) and dtype in DTYPES):
        raise ValueError(f"dtype must be one of {', '.join(DTYPES)}; got {dtype!r}")
    origin = source.device_of(x)
    place = _destination(target, origin, device)
    destination = target.device_name(place)
    own_dtype = source.dtype_name(x.dtype)
    wanted = dtype or own_dtype

    if source is target and origin == destination:
        result = x if wanted == own_dtype else source.cast(x, wanted)
        if copy and result is x:
            result = source.copy(x)
    elif source is target and wanted == own_dtype:
        result = source.move(x, place)
        if copy and is_host(origin) and is_host(destination):
            result = source.copy(result)
    elif origin == destination and origin.startswith("cuda:") and wanted == own_dtype:
        result = _within_gpu(x, source, target, copy)
    else:
        result = _through_numpy(x, source, target, place, dtype, copy)

    if (got := target.dtype_name(result.dtype)) != wanted:
        raise TypeError(
            f"{target.title} would turn {wanted} into {got} on {destination}. "
            f"Pass dtype={got!r} to accept that."
        )
    if copy is False and result is not x and not shares_memory(x, result):
        raise ValueError(
            f"copy=False, but this {own_dtype} array of {source.title} on {origin} reaches "
            f"{target.title} as {wanted} on {destination} only as a copy"
        )
    return result


def stack(arrays: Iterable[Any], to: object = None, *, device: object = None, axis: int = 0) -> Any:
    """Join arrays of any frameworks and devices along a new axis.

    The result is where `convert` puts the first array. Shapes and dtypes must agree.
    """
    slices = list(arrays)
    if not slices:
        raise ValueError("stack() needs at least one array")
    kinds = [(detect(x).dtype_name(x.dtype), tuple(x.shape)) for x in slices]
    for index, kind in enumerate(kinds):
        if kind != kinds[0]:
            raise ValueError(
                f"stack() needs one dtype and shape: array 0 has {kinds[0]}, array {index} {kind}"
            )
    source = detect(slices[0])
    target = source if to is None else get(to)
    place = _destination(target, source.device_of(slices[0]), device)
    return target.stack([convert(x, target, device=place) for x in slices], axis)


def unstack(x: Any, to: object = None, *, device: object = None, axis: int = 0) -> tuple[Any, ...]:
    """Convert `x` in one piece, and return its slices along `axis`."""
    whole = convert(x, to, device=device)
    if not -whole.ndim <= axis < whole.ndim:
        raise ValueError(f"unstack() got axis {axis} for an array of {whole.ndim} dimensions")
    return (detect(x) if to is None else get(to)).unstack(whole, axis)


def shares_memory(x: Any, y: Any) -> bool:
    """Whether two arrays start at the same address. Empty arrays have nothing to copy."""
    if array_api_compat.size(x) == 0:
        return True
    return _address(x) == _address(y)


def _address(x: Any) -> int:
    framework = detect(x)
    if is_host(framework.device_of(x)):  # NumPy also reads dtypes and layouts that DLPack refuses
        return int(framework.to_numpy(x).ctypes.data)
    return export(framework.exportable(x)).address


def _destination(target: Framework, origin: str, device: object) -> Any:
    if device is None:
        for name in (origin, "cpu") if is_host(origin) else (origin,):
            if (same := target.find_device(name)) is not None:
                return same
    return target.device(device)


def _needs_copy(x: Any, source: Framework, target: Framework, copy: bool | None) -> bool:
    """Unasked, memory is never shared between an array that can change and one that must not."""
    return source.is_writable(x) == target.immutable if copy is None else copy


def _within_gpu(x: Any, source: Framework, target: Framework, copy: bool | None) -> Any:
    shared = source.exportable(x)
    if not target.negative_strides and any(s < 0 for s in export(shared).strides or ()):
        return target.from_dlpack(source.copy(shared))
    result = target.from_dlpack(shared)
    return target.copy(result) if _needs_copy(x, source, target, copy) else result


def _through_numpy(
    x: Any, source: Framework, target: Framework, place: Any, dtype: str | None, copy: bool | None
) -> Any:
    array = source.to_numpy(x)
    if dtype is not None:
        array = array.astype(dtype, copy=False)
    backwards = not target.negative_strides and any(stride < 0 for stride in array.strides)
    stays_on_host = is_host(source.device_of(x)) and is_host(target.device_name(place))
    frozen = copy is not False and not array.flags.writeable and not target.immutable
    if backwards or frozen or (stays_on_host and _needs_copy(x, source, target, copy)):
        array = array.copy()
    return target.from_numpy(array, place)
