"""Every control of the simulator: devices, the ledger, budgets, injected failures and streams.

Its context managers nest, and hold for the current thread or task. Where a function takes a device, the
device's name will do.
"""

from xpsim._core import (
    BudgetError,
    CopyRequiredError,
    DeviceError,
    DeviceLostError,
    DeviceMismatchError,
    HostAccessError,
    OutOfMemoryError,
    RaceError,
    UndefinedBehaviorError,
    UnsupportedDTypeError,
    UnsupportedOperationError,
)

from ._devices import default_device, define_device, live_bytes, properties
from ._failures import Failure, Leak, fail, fail_each_allocation
from ._ledger import Ledger, LedgerEvent, budget, record

__all__ = [
    "BudgetError",
    "CopyRequiredError",
    "DeviceError",
    "DeviceLostError",
    "DeviceMismatchError",
    "Failure",
    "HostAccessError",
    "Leak",
    "Ledger",
    "LedgerEvent",
    "OutOfMemoryError",
    "RaceError",
    "UndefinedBehaviorError",
    "UnsupportedDTypeError",
    "UnsupportedOperationError",
    "budget",
    "default_device",
    "define_device",
    "fail",
    "fail_each_allocation",
    "live_bytes",
    "properties",
    "record",
]
