"""Stand-ins for PyTorch, JAX and CuPy with any number of GPUs: just what their declarations call.

They keep the traits that the declarations guard against: PyTorch cannot import negative strides, JAX
narrows float64, and CuPy computes on its current device.
"""

from dataclasses import dataclass
from types import ModuleType, SimpleNamespace

import numpy as np
from toy import tensor_of

CALLS = []
CURRENT = [0]


@dataclass(frozen=True)
class Device:
    type: str
    id: int = 0

    platform = property(lambda self: "gpu" if self.type == "cuda" else self.type)

    def __str__(self):
        return f"cuda:{self.id}" if self.type == "cuda" else self.type

    def __enter__(self):
        CURRENT.append(self.id)

    def __exit__(self, *_):
        CURRENT.pop()


CPU = Device("cpu")


class Array:
    def __init__(self, data, device):
        self.data, self.device = data, device
        self.dtype, self.shape, self.ndim = data.dtype, data.shape, data.ndim

    def made(self, data):
        return type(self)(data, self.device)

    def to(self, device, stream=None):
        return self if device == self.device else type(self)(self.data.copy(), device)

    def copy(self):
        return self.made(self.data.copy())

    def __dlpack__(self, **keywords):
        capsule = self.data.__dlpack__(**keywords)
        tensor_of(capsule).device_type = 2 if self.device.type == "cuda" else 1
        return capsule


def module(name, **attributes):
    made = ModuleType(name)
    vars(made).update(attributes)
    return {name: made}


def logged(name):
    return lambda: CALLS.append((name, CURRENT[-1]))


def namespace(name, cls, default, *, negative_strides):
    def from_dlpack(x):
        assert negative_strides or min(x.data.strides) >= 0, "the real one aborts or raises here"
        return cls(x.data, x.device)

    return module(
        name,
        float32=np.dtype("float32"),
        float64=np.dtype("float64"),
        asarray=lambda x, copy=None: x.copy() if copy else cls(np.asarray(x), default()),
        astype=lambda x, dtype, copy: x.made(x.data.astype(dtype)),
        stack=lambda arrays, axis: arrays[0].made(np.stack([x.data for x in arrays], axis)),
        from_dlpack=from_dlpack,
    )


def torch(gpus):
    class Tensor(Array):
        detach = resolve_conj = resolve_neg = lambda self: self
        clone = Array.copy

        def cpu(self):
            return self.to(CPU)

        def numpy(self):
            return self.data

    def device(name):
        kind, _, index = name.partition(":")
        return Device(kind, int(index or 0))

    cuda = SimpleNamespace(
        device_count=lambda: gpus,
        is_initialized=lambda: gpus > 0,
        empty_cache=logged("torch.empty_cache"),
        current_stream=lambda device: SimpleNamespace(synchronize=logged(f"torch waits for {device}")),
        OutOfMemoryError=type("OutOfMemoryError", (RuntimeError,), {}),
    )
    return module(
        "torch",
        Tensor=Tensor,
        device=device,
        cuda=cuda,
        backends=SimpleNamespace(mps=SimpleNamespace(is_available=lambda: False)),
        from_numpy=lambda array: Tensor(array, CPU),
    ) | namespace("array_api_compat.torch", Tensor, lambda: CPU, negative_strides=False)


def jax(gpus):
    class JaxArray(Array):
        to_device = Array.to
        __array_namespace__ = None

        def __array__(self, dtype=None, copy=None):
            return np.broadcast_to(self.data, self.shape)  # read-only

        def block_until_ready(self):
            return self

    def device_put(array, device):
        return JaxArray(array.astype("float32") if array.dtype == "float64" else array, CPU).to(device)

    devices = [Device("cuda", index) for index in range(gpus)] or [CPU]
    return module(
        "jax",
        Array=JaxArray,
        local_devices=lambda backend=None: [CPU] if backend == "cpu" else devices,
        device_put=device_put,
        clear_caches=logged("jax.clear_caches"),
        errors=SimpleNamespace(JaxRuntimeError=type("JaxRuntimeError", (RuntimeError,), {})),
    ) | namespace("jax.numpy", JaxArray, lambda: devices[0], negative_strides=False)


def cupy(gpus):
    def current():
        return Device("cuda", CURRENT[-1])

    class CupyArray(Array):
        def made(self, data):
            return CupyArray(data, current())

        def get(self):
            return self.data.copy()

    class CUDARuntimeError(RuntimeError):
        pass

    class CupyDevice(Device):
        def __init__(self, index):
            super().__init__("cuda", index)

    def count():
        if not gpus:
            raise CUDARuntimeError("cudaErrorInsufficientDriver")
        return gpus

    def pool(name):
        return lambda: SimpleNamespace(free_all_blocks=logged(name))

    cuda = SimpleNamespace(
        Device=CupyDevice,
        runtime=SimpleNamespace(getDeviceCount=count, CUDARuntimeError=CUDARuntimeError),
        get_current_stream=lambda: SimpleNamespace(synchronize=logged(f"cupy waits for {current()}")),
    )
    return module(
        "cupy",
        ndarray=CupyArray,
        cuda=cuda,
        array=lambda array, blocking: CupyArray(array.copy(), current()),
        asarray=lambda x: x.to(current()),
        get_default_memory_pool=pool("cupy.free"),
        get_default_pinned_memory_pool=pool("cupy.free_pinned"),
    ) | namespace("array_api_compat.cupy", CupyArray, current, negative_strides=True)
