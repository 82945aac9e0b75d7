"""Reads a DLPack capsule without consuming it.

This is kept apart from xpsim's own importer, so that the conformance kit can grade that too.
"""

import ctypes
import itertools
import math
from dataclasses import dataclass, field
from typing import Any

_READ_ONLY, _IS_COPIED = 1, 2
_CPU = 1
_KINDS = {0: "int", 1: "uint", 2: "float", 5: "complex", 6: "bool"}


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


class VersionedTensor(ctypes.Structure):
    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("manager_ctx", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", Tensor),
    )


# Prototypes of our own: setting argtypes on ctypes.pythonapi would change them for everyone.
capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@dataclass(frozen=True, kw_only=True)
class Capsule:
    """What a DLPack capsule holds. It keeps the capsule, and so the memory, alive."""

    version: tuple[int, int] | None
    """None for the legacy struct, which also has no flags."""
    device: tuple[int, int]
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None
    address: int
    """Of the first element."""
    read_only: bool
    copied: bool
    _capsule: object = field(init=False, repr=False, compare=False)

    def values(self) -> list[float]:
        """The elements in row-major order, for float32 or float64 on the CPU."""
        ctype = {"float32": ctypes.c_float, "float64": ctypes.c_double}.get(self.dtype)
        if ctype is None or self.device[0] != _CPU:
            raise ValueError(f"cannot read {self.dtype} on DLPack device {self.device}")
        strides = self.strides or [math.prod(self.shape[i + 1 :]) for i in range(len(self.shape))]
        offsets = (
            sum(i * stride for i, stride in zip(index, strides, strict=True))
            for index in itertools.product(*map(range, self.shape))
        )
        size = ctypes.sizeof(ctype)
        return [ctype.from_address(self.address + offset * size).value for offset in offsets]


def read_capsule(capsule: object) -> Capsule:
    """Describe an unconsumed DLPack capsule. Raises TypeError or ValueError for anything else."""
    if type(capsule).__name__ != "PyCapsule":
        raise TypeError(f"expected a DLPack capsule, got {type(capsule).__name__}")
    name = capsule_name(capsule)
    if name not in (b"dltensor", b"dltensor_versioned"):
        raise ValueError(f"expected an unconsumed DLPack capsule, got one named {name!r}")
    pointer = capsule_pointer(capsule, name)
    version, flags = None, 0
    if name == b"dltensor":
        tensor = Tensor.from_address(pointer)
    else:
        managed = VersionedTensor.from_address(pointer)
        if managed.major != 1:
            raise ValueError(f"the capsule claims DLPack major version {managed.major}, not 1")
        version, flags, tensor = (managed.major, managed.minor), managed.flags, managed.tensor
    if tensor.ndim < 0 or (tensor.ndim and not tensor.shape):
        raise ValueError(f"the capsule has no shape for its {tensor.ndim} dimensions")
    dtype = f"{_KINDS.get(tensor.code, f'code{tensor.code}_')}{tensor.bits}"
    if tensor.lanes != 1:
        dtype += f"x{tensor.lanes}"
    description = Capsule(
        version=version,
        device=(tensor.device_type, tensor.device_id),
        dtype="bool" if dtype == "bool8" else dtype,
        shape=tuple(tensor.shape[: tensor.ndim]),
        strides=tuple(tensor.strides[: tensor.ndim]) if tensor.strides else None,
        address=(tensor.data or 0) + tensor.byte_offset,
        read_only=bool(flags & _READ_ONLY),
        copied=bool(flags & _IS_COPIED),
    )
    object.__setattr__(description, "_capsule", capsule)
    return description


def export(x: Any) -> Capsule:
    """Describe the memory of an array, through the newest struct that it can export."""
    try:
        return read_capsule(x.__dlpack__(max_version=(1, 0)))
    except TypeError:
        return read_capsule(x.__dlpack__())
