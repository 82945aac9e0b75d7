"""The frameworks that xpsim knows: one class each."""

from collections.abc import Sequence
from types import MappingProxyType
from typing import Any

import array_api_compat

from ._capsule import export
from ._framework import Framework


class NumPy(Framework):
    name = "numpy"
    title = "NumPy"
    aliases = ("np",)

    def owns(self, x: object) -> bool:
        return array_api_compat.is_numpy_array(x)

    def exportable(self, x: Any) -> Any:
        np = self.module()
        if hasattr(x, "mask") and np.ma.is_masked(x):
            raise TypeError("converting a masked array would drop its mask; call filled() first")
        array = np.asarray(x)
        if array.dtype.isnative and not any(s % (array.itemsize or 1) for s in array.strides):
            return array
        return array.astype(array.dtype.newbyteorder("="), order="C")

    def to_numpy(self, x: Any) -> Any:
        return self.exportable(x)

    def dtype_name(self, dtype: Any) -> str:
        return str(dtype.name)  # the same in either byte order


class ArrayApiStrict(Framework):
    name = "array_api_strict"
    title = "array-api-strict"
    aliases = ("strict",)
    requirement = "array-api-strict"

    def owns(self, x: object) -> bool:
        return self._is_loaded() and isinstance(x, type(self.module().asarray(0)))

    def device_name(self, device: Any) -> str:
        name = repr(device).split("'")[1]  # its devices show their name nowhere else
        return "cpu" if name == "CPU_DEVICE" else name


class PyTorch(Framework):
    name = "torch"
    title = "PyTorch"
    aliases = ("pytorch", "array_api_compat.torch")
    namespace_name = "array_api_compat.torch"
    negative_strides = False  # importing one aborts the process

    def owns(self, x: object) -> bool:
        return array_api_compat.is_torch_array(x)

    def list_devices(self) -> Sequence[Any]:
        torch = self.module()
        names = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
        if torch.backends.mps.is_available():
            names.append("mps:0")
        return [torch.device(name) for name in (*names, "meta")]

    def exportable(self, x: Any) -> Any:
        return x.detach().resolve_conj().resolve_neg()

    def to_numpy(self, x: Any) -> Any:
        return self.exportable(x).cpu().numpy()

    def from_numpy(self, array: Any, device: Any) -> Any:
        # PyTorch warns about read-only memory, even when it only copies from it.
        writable = array if array.flags.writeable else array.copy()
        return self.module().from_numpy(writable).to(device)

    def copy(self, x: Any) -> Any:
        return x.clone()

    def stream(self, device: Any) -> Any | None:
        return self.module().cuda.current_stream(device) if device.type == "cuda" else None

    def synchronize(self, device: Any) -> None:
        if device.type == "mps":
            self.module().mps.synchronize()
        super().synchronize(device)

    def release_memory(self) -> None:
        torch = self.module()
        if torch.cuda.is_initialized():
            torch.cuda.empty_cache()
        if torch.backends.mps.is_available():
            torch.mps.empty_cache()

    def is_out_of_memory(self, error: BaseException) -> bool:
        # Only the CUDA allocator has an error class of its own.
        phrases = ("can't allocate memory", "out of memory")
        return isinstance(error, self.module().cuda.OutOfMemoryError) or (
            isinstance(error, RuntimeError) and any(phrase in str(error) for phrase in phrases)
        )


class Jax(Framework):
    name = "jax"
    title = "JAX"
    aliases = ("jax.numpy", "jnp")
    namespace_name = "jax.numpy"
    # Otherwise JAX takes most of a GPU's memory at once, and leaves the others none.
    environment = MappingProxyType({"XLA_PYTHON_CLIENT_PREALLOCATE": "false"})
    _grading_environment = MappingProxyType({"JAX_NUM_CPU_DEVICES": "2"})
    immutable = True
    negative_strides = False

    def owns(self, x: object) -> bool:
        return array_api_compat.is_jax_array(x)

    def list_devices(self) -> Sequence[Any]:
        jax = self.module()
        devices = list(jax.local_devices())
        try:
            hosts = jax.local_devices(backend="cpu")
        except RuntimeError:  # JAX_PLATFORMS leaves the CPU out
            return devices
        return [*hosts, *(device for device in devices if device not in hosts)]

    def device_name(self, device: Any) -> str:
        if not hasattr(device, "platform"):
            raise ValueError("a sharded or traced JAX array is not on one device")
        return f"{'cuda' if device.platform == 'gpu' else device.platform}:{device.id}"

    def to_numpy(self, x: Any) -> Any:
        import numpy as np

        return np.asarray(x)

    def from_numpy(self, array: Any, device: Any) -> Any:
        # The transfer is asynchronous, and the caller may write to `array` as soon as we return.
        return self.module().device_put(array, device).block_until_ready()

    def synchronize(self, device: Any) -> None:
        for array in self.module().live_arrays(device.platform):
            array.block_until_ready()

    def release_memory(self) -> None:
        self.module().clear_caches()

    def is_out_of_memory(self, error: BaseException) -> bool:
        classes = (self.module().errors.JaxRuntimeError, ValueError)
        phrases = ("RESOURCE_EXHAUSTED", "Out of memory")
        return isinstance(error, classes) and any(phrase in str(error) for phrase in phrases)


class CuPy(Framework):
    name = "cupy"
    title = "CuPy"
    aliases = ("cp", "array_api_compat.cupy")
    requirement = "cupy-cuda13x"
    namespace_name = "array_api_compat.cupy"

    # CuPy computes on its current device, not on the operands', hence each `with` below.

    def owns(self, x: object) -> bool:
        return array_api_compat.is_cupy_array(x)

    def list_devices(self) -> Sequence[Any]:
        cuda = self.module().cuda
        try:
            count = cuda.runtime.getDeviceCount()
        except cuda.runtime.CUDARuntimeError:  # no driver, or no GPU
            return ()
        return [cuda.Device(index) for index in range(count)]

    def device_name(self, device: Any) -> str:
        return f"cuda:{device.id}"

    def to_numpy(self, x: Any) -> Any:
        return x.get()

    def from_numpy(self, array: Any, device: Any) -> Any:
        with device:
            return self.module().array(array, blocking=True)

    def copy(self, x: Any) -> Any:
        with x.device:
            return x.copy()

    def cast(self, x: Any, dtype: str) -> Any:
        with x.device:
            return super().cast(x, dtype)

    def stack(self, arrays: Sequence[Any], axis: int) -> Any:
        with arrays[0].device:
            return super().stack(arrays, axis)

    def stream(self, device: Any) -> Any | None:
        with device:
            return self.module().cuda.get_current_stream()

    def release_memory(self) -> None:
        cupy = self.module()
        for device in self.list_devices():
            with device:
                cupy.get_default_memory_pool().free_all_blocks()
        cupy.get_default_pinned_memory_pool().free_all_blocks()


class Xpsim(Framework):
    name = "xpsim"
    title = "xpsim"

    def device_name(self, device: Any) -> str:
        return str(device.name)

    def find_device(self, name: str) -> Any | None:
        # Profiles and GPUs are reached by name, though devices() does not list them.
        try:
            return self.module().Device({"cpu:0": "cpu", "cuda": "cuda:0"}.get(name, name))
        except (ValueError, RuntimeError):
            return None

    def is_writable(self, x: Any) -> bool:
        return not export(x).read_only  # it depends on the device

    def stream(self, device: Any) -> Any | None:
        from xpsim import sim

        return sim.current_stream(device)


# xpsim precedes array-api-strict, because under the alias both own the same arrays.
BUILT_IN = (NumPy(), Xpsim(), ArrayApiStrict(), PyTorch(), Jax(), CuPy())
