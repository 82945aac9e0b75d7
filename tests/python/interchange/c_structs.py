"""DLPack's and Arrow's structs, as a consumer written in C sees them."""

import ctypes
from ctypes import CFUNCTYPE, POINTER, Structure, c_char_p, c_int32, c_int64, c_void_p, py_object

Callback = CFUNCTYPE(None, c_void_p)


def struct(**fields):
    return type("Struct", (Structure,), {"_fields_": list(fields.items())})


DLTensor = struct(
    data=c_void_p,
    device_type=c_int32,
    device_id=c_int32,
    ndim=c_int32,
    code=ctypes.c_uint8,
    bits=ctypes.c_uint8,
    lanes=ctypes.c_uint16,
    shape=POINTER(c_int64),
    strides=POINTER(c_int64),
    byte_offset=c_int64,
)
Versioned = struct(
    major=c_int32, minor=c_int32, context=c_void_p, deleter=Callback, flags=c_int64, tensor=DLTensor
)
ArrowArray = struct(
    length=c_int64,
    null_count=c_int64,
    offset=c_int64,
    n_buffers=c_int64,
    n_children=c_int64,
    buffers=POINTER(c_void_p),
    children=c_void_p,
    dictionary=c_void_p,
    release=c_void_p,
    private_data=c_void_p,
)
ArrowDeviceArray = struct(
    array=ArrowArray, device_id=c_int64, device_type=c_int32, sync_event=c_void_p, reserved=c_int64 * 3
)


def python_function(name, result, *arguments):
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))


name_of = python_function("PyCapsule_GetName", c_char_p, py_object)
new_capsule = python_function("PyCapsule_New", py_object, c_void_p, c_char_p, c_void_p)
_pointer_in = python_function("PyCapsule_GetPointer", c_void_p, py_object, c_char_p)
_rename = python_function("PyCapsule_SetName", ctypes.c_int, py_object, c_char_p)
VERSIONED, USED = b"dltensor_versioned", b"used_dltensor_versioned"


def inside(capsule, kind):
    """The struct in a capsule, which stays alive as long as the result does."""
    value = kind.from_address(_pointer_in(capsule, name_of(capsule)))
    value.capsule = capsule
    return value


def consume(capsule):
    """Take a DLPack capsule's tensor, whose deleter is then the caller's to run."""
    managed = inside(capsule, Versioned)
    _rename(capsule, USED)
    return managed


class Gives:
    """A producer that returns what it was made with."""

    def __init__(self, result, device=(1, 0)):
        self.result, self.device = result, device

    def __dlpack__(self, **keywords):
        return self.result

    def __dlpack_device__(self):
        return self.device

    def __arrow_c_device_array__(self, requested_schema=None):
        return self.result
