"""Arrow arrays, record batches and streams on any device, through the Arrow PyCapsule interface."""

from ._exporters import DeviceArray, DeviceStream
from ._functions import asarray, to_device

__all__ = ["DeviceArray", "DeviceStream", "asarray", "to_device"]
