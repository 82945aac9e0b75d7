"""Checks of moves between devices, of `copy=`, and of the host's access to device memory."""

from collections.abc import Iterator

from .._case import (
    Case,
    Check,
    attempt,
    dtype_of_kind,
    expect,
    lacking,
    lines,
    make,
    refuse,
    unreadable,
)
from .._library import Device, Library

_COPY_KEYWORD = "design_topics/copies_views_and_mutation.html#copy-keyword-argument-behavior"
_TO_DEVICE = "API_specification/generated/array_api.array.to_device.html"


def routes(library: Library) -> dict[str, str]:
    """Each call that takes `x` to the device `b`."""
    return {
        "to_device": library.move("x", "b"),
        "asarray": "xp.asarray(x, device=b)",
        "astype": "xp.astype(x, x.dtype, device=b)",
        "from_dlpack": "xp.from_dlpack(x, device=b)",
    }


def _excused(function: str) -> tuple[str, ...]:
    """DLPack lets a library decline any exchange."""
    return ("BufferError",) if function == "from_dlpack" else ()


def _with_copy(call: str, copy: bool) -> str:
    return f"out = {call.removesuffix(')')}, copy={copy})"


def _transfer(function: str, call: str, dtype: str, a: Device, b: Device) -> Case:
    values = "values = [float(out[i]) for i in range(3)]"
    then = lines(
        f"out = {call}",
        expect("out.device == b", "the result is on another device", "out.device"),
        expect("out.dtype == x.dtype", "the dtype changes", "out.dtype"),
        lines(values, expect("values == [1, 2, 3]", "the values change", "values")) if b.readable else "",
    )
    return Case(function, (a, b), make("x", dtype), then, lacking(dtype, a, b), _excused(function))


def _transfers(library: Library) -> Iterator[Case]:
    for function, call in routes(library).items():
        for a, b in library.pairs():
            for dtype in ("float32", "float64", "int32"):
                yield _transfer(function, call, dtype, a, b)


def _sharing(a: Device, b: Device, *, shared: bool, fault: str) -> tuple[str, str | None]:
    """Source that tells by a write whether `x` and `out` share memory, or why none can."""
    written, read = ("x", "out") if a.writable else ("out", "x")
    source = lines(f"{written}[0] = 9.0", expect(f"float({read}[0]) == {9 if shared else 1}", fault))
    if not (a.writable or b.writable):
        return source, "arrays are immutable"
    return source, unreadable(a) or unreadable(b)


def _transfers_copy(library: Library) -> Iterator[Case]:
    fault = "arrays on two devices share memory"
    for function, call in routes(library).items():
        for a, b in library.pairs():
            case = _transfer(function, call, dtype_of_kind("f", a, b), a, b)
            assertion, skip = _sharing(a, b, shared=False, fault=fault)
            if a.host and b.host:
                skip = "both devices are the host"
            then = lines(f"out = {call}", assertion)
            yield Case(function, (a, b), case.given, then, case.skip or skip, needs=(case,))


_SAME_DEVICE = {
    "asarray": "xp.asarray(x)",
    "astype": "xp.astype(x, x.dtype)",
    "from_dlpack": "xp.from_dlpack(x)",
    "reshape": "xp.reshape(x, (3,))",
}


def _on_one_device(library: Library, *, copy: bool, fault: str) -> Iterator[Case]:
    for function, call in _SAME_DEVICE.items():
        for a in library.devices:
            dtype = dtype_of_kind("f", a)
            assertion, skip = _sharing(a, a, shared=not copy, fault=fault)
            then = lines(_with_copy(call, copy), assertion)
            skip = lacking(dtype, a) or skip
            yield Case(function, (a,), make("x", dtype), then, skip, _excused(function))


def _copy_true(library: Library) -> Iterator[Case]:
    fault = "copy=True shares memory"
    yield from _on_one_device(library, copy=True, fault=fault)
    for function, call in routes(library).items():
        for a, b in library.pairs() if function != "to_device" else ():
            case = _transfer(function, call, dtype_of_kind("f", a, b), a, b)
            assertion, skip = _sharing(a, b, shared=False, fault=fault)
            then = lines(_with_copy(call, True), assertion)
            yield Case(function, (a, b), case.given, then, case.skip or skip, needs=(case,))


def _copy_false(library: Library) -> Iterator[Case]:
    fault = "copy=False copies"
    yield from _on_one_device(library, copy=False, fault=fault)
    for a in library.devices:
        dtype = dtype_of_kind("f", a)
        assertion, skip = _sharing(a, a, shared=True, fault="copy=None copies without need")
        then = lines("out = xp.asarray(x, device=a)", assertion)
        yield Case("asarray", (a,), make("x", dtype), then, lacking(dtype, a) or skip)
    # The standard names both errors for from_dlpack.
    for function, errors in {
        "asarray": "ValueError",
        "from_dlpack": "(BufferError, ValueError)",
    }.items():
        call = routes(library)[function]
        for a, b in library.pairs():
            case = _transfer(function, call, dtype_of_kind("f", a, b), a, b)
            assertion, skip = _sharing(a, b, shared=True, fault=fault)
            then = attempt(_with_copy(call, False), assertion, errors)
            yield Case(function, (a, b), case.given, then, case.skip or skip, needs=(case,))


def _host_access(library: Library) -> Iterator[Case]:
    readers = {
        "__array__": "np.asarray(x)",
        "__buffer__": "memoryview(x)",
        "__dlpack__": "np.from_dlpack(x)",
    }
    for function, call in readers.items():
        for a in library.devices:
            dtype = dtype_of_kind("f", a)
            given = lines("import numpy as np", make("x", dtype))
            then = refuse(call, "the host is given a device array without asking for a transfer")
            skip = "a device is the host" if a.host else lacking(dtype, a)
            yield Case(function, (a,), given, then, skip)


CHECKS = (
    Check(
        "transfers",
        "required",
        _TO_DEVICE,
        "A transfer arrives on its device with the same dtype and values.",
        _transfers,
    ),
    Check(
        "transfers-copy",
        "strict",
        _TO_DEVICE,
        "After a transfer, a write to one array does not show in the other.",
        _transfers_copy,
    ),
    Check("copy-true", "required", _COPY_KEYWORD, "copy=True never shares memory.", _copy_true),
    Check(
        "copy-false",
        "required",
        "API_specification/generated/array_api.asarray.html",
        "copy=False shares memory or raises the standard's error; copy=None shares where it can.",
        _copy_false,
    ),
    Check(
        "host-access",
        "strict",
        "design_topics/data_interchange.html",
        "NumPy and the buffer protocol cannot read device memory by accident.",
        _host_access,
    ),
)
