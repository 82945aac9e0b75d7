"""Making a device fail on purpose, to test the code that must survive it."""

import gc
import itertools
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from xpsim import _core
from xpsim._core import Device, OutOfMemoryError

from ._devices import as_device, live_bytes
from ._ledger import LedgerEvent, event_from
from ._setting import Setting


class Failure:
    """What a `fail` block did."""

    def __init__(self, injector: Any) -> None:
        self._injector = injector

    @property
    def event(self) -> LedgerEvent | None:
        """The last step that was made to fail, or None if the work did not get that far."""
        row = self._injector.event()
        return None if row is None else event_from(row)


class Leak(NamedTuple):
    """When allocation number `allocation` (`event`) failed, `nbytes` stayed allocated."""

    allocation: int
    event: LedgerEvent
    nbytes: int


def fail(
    device: Device | str,
    *,
    allocation: int | None = None,
    transfer: int | None = None,
    launch: int | None = None,
) -> AbstractContextManager[Failure]:
    """Fail one of the block's allocations, transfers or launches on `device`, counting from 1.

    An allocation raises OutOfMemoryError, and the others DeviceLostError. Later ones succeed.
    """
    injector = _core.Injector(
        as_device(device), {"allocation": allocation, "transfer": transfer, "launch": launch}
    )
    return Setting(injector, Failure(injector))


def fail_each_allocation(device: Device | str, function: Callable[[], object]) -> list[Leak]:
    """Fail each of the allocations that ``function()`` makes on `device` in turn, and return the leaks.

    A first call, with no failure, lets caches fill. The function may handle the OutOfMemoryError, let it
    out, or raise another error from it. Any other error passes through.
    """
    function()
    gc.collect()
    leaks = []
    for allocation in itertools.count(1):
        before = live_bytes(device)
        with fail(device, allocation=allocation) as failure:
            try:
                function()
            except Exception as error:
                from_memory = isinstance(error, OutOfMemoryError) or isinstance(error.__cause__, MemoryError)
                if not (from_memory and failure.event):
                    raise
        if failure.event is None:
            break
        if live_bytes(device) > before:
            gc.collect()
        if (leaked := live_bytes(device) - before) > 0:
            leaks.append(Leak(allocation, failure.event, leaked))
    return leaks
