"""Counting and limiting what costs time or memory on a real device."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from xpsim import _core
from xpsim._core import Device
from xpsim._handle import Handle

from ._setting import Setting


@dataclass(frozen=True, slots=True)
class LedgerEvent:
    """One step: `kind` is "sync", "to_host", "to_device", "launch", "unplaced" or "allocate"."""

    kind: str
    op: str
    device: Device
    nbytes: int
    file: str
    line: int


def event_from(row: tuple[Any, ...]) -> LedgerEvent:
    kind, op, device, nbytes, file, line = row
    return LedgerEvent(kind, op, Device(device), nbytes, file, line)


class _Count:
    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, ledger: "Ledger | None", owner: type) -> int:
        return self if ledger is None else ledger._handle.counts()[self._name]  # type: ignore[return-value]


class Ledger(Handle):
    """What happened inside a `record` or `budget` block. Work and memory on ``cpu`` are not counted."""

    _made_by = "sim.record() or sim.budget()"
    _converted: tuple[int, list[LedgerEvent]] = (0, [])

    syncs = _Count()
    """The times that the host waited: a scalar read, a shape from data, a copy to the host."""
    to_host = _Count()
    """The arrays copied from a device to the host."""
    to_device = _Count()
    """The arrays copied to a device."""
    launches = _Count()
    """The kernels queued on a device."""
    unplaced = _Count()
    """The arrays that took the default device for want of ``device=``."""
    peak_bytes = _Count()
    """The most device memory held at one time, of that allocated inside the block."""

    @property
    def events(self) -> list[LedgerEvent]:
        """The syncs, transfers, launches and unplaced arrays in order: the first 50,000 of each kind."""
        # A loop may ask again and again. A new list each time it grows leaves earlier answers as they were.
        count, events = self._converted
        if rows := self._handle.events(count):
            events = events + [event_from(row) for row in rows]
            self._converted = count + len(rows), events
        return events or []  # Never the class's own empty list.

    @property
    def peak_event(self) -> LedgerEvent | None:
        """The allocation that reached `peak_bytes`."""
        row = self._handle.peak_event()
        return None if row is None else event_from(row)

    def __repr__(self) -> str:
        return f"Ledger({', '.join(f'{name}={count}' for name, count in self._handle.counts().items())})"


def record() -> AbstractContextManager[Ledger]:
    """Count each sync, transfer, launch and unplaced array inside the block, and the memory peak."""
    return budget()


def budget(
    *,
    syncs: int | None = None,
    to_host: int | None = None,
    to_device: int | None = None,
    launches: int | None = None,
    unplaced: int | None = None,
    peak_bytes: int | str | None = None,
) -> AbstractContextManager[Ledger]:
    """As `record`, but the operation that would go over a limit raises BudgetError.

    `peak_bytes` may be text such as "8 MB".
    """
    recorder = _core.Recorder(True, dict(locals()))
    return Setting(recorder, Ledger._holding(recorder))
