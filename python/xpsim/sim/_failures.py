"""Making a device fail on purpose, to test the code that must survive it."""

import gc
import itertools
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

from xpsim import _core
from xpsim._core import Device
from xpsim._handle import Handle

from ._devices import as_device, live_bytes
from ._ledger import LedgerEvent, event_from
from ._setting import Setting


class Failure(Handle):
    """What a `fail` block did."""

    _made_by = "sim.fail()"

    @property
    def event(self) -> LedgerEvent | None:
        """The last step that was made to fail, or None if the work did not get that far."""
        row = self._handle.event()
        return None if row is None else event_from(row)


@dataclass(frozen=True)
class Leak:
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
    return Setting(injector, Failure._holding(injector))


def _comes_from_full_memory(error: BaseException | None) -> bool:
    seen = set()  # `raise error from error` makes a circle.
    while error is not None and id(error) not in seen:
        if isinstance(error, MemoryError):
            return True
        seen.add(id(error))
        error = error.__cause__
    return False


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
                if not (failure.event and _comes_from_full_memory(error)):
                    raise
        if failure.event is None:
            break
        if live_bytes(device) > before:
            gc.collect()
        if (leaked := live_bytes(device) - before) > 0:
            leaks.append(Leak(allocation, failure.event, leaked))
    return leaks
