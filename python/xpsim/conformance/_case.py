"""A check is a rule, and a case is a short program that fails when the rule is broken.

The program that runs is the program that a finding shows.
"""

import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from ._library import Device, Library

Level = Literal["required", "recommended", "strict"]
LEVELS: dict[Level, str] = {
    "required": "the standard requires it",
    "recommended": "the standard recommends it",
    "strict": "xpsim's stricter rule",
}
ONE_DEVICE = "one device only"
_STANDARD = "https://data-apis.org/array-api/2025.12/"

# The dtypes that stand for each kind, in order of preference.
KINDS = {
    "f": ("float32", "float64"),
    "c": ("complex64", "complex128"),
    "i": ("int32", "int64"),
    "s": ("int8", "int16"),
    "u": ("uint8", "uint16"),
    "b": ("bool",),
}


@dataclass(frozen=True)
class Case:
    """One program. Its devices are the variables `a` and `b`."""

    function: str
    devices: tuple[Device, ...]
    given: str  # makes the inputs; if this raises, the case is not run
    then: str  # if this raises, that is a finding
    skip: str | None = None  # why the case cannot run
    excused: tuple[str, ...] = ()  # exceptions by which the library may decline
    needs: tuple["Case", ...] = ()  # cases that must pass for this one to mean anything
    call: str = ""  # tells the case from others of its function

    @property
    def obstacle(self) -> str | None:
        if len(self.devices) == 2 and self.devices[0] is self.devices[1]:
            return ONE_DEVICE
        return self.skip

    @property
    def steps(self) -> tuple[str, str, str]:
        lines = [
            f"{name} = {device.source}  # {device.label}"
            for name, device in zip("ab", self.devices, strict=False)
        ]
        if any(device.source.startswith("import_module") for device in self.devices):
            lines.insert(0, "from importlib import import_module")
        return "\n".join(lines), self.given, self.then


@dataclass(frozen=True)
class Check:
    """One rule, with its authority and the generator of its cases."""

    name: str
    level: Level
    section: str
    rule: str
    cases: Callable[[Library], Iterator[Case]]

    @property
    def link(self) -> str:
        return self.section if self.section.startswith("https:") else _STANDARD + self.section


def dtype_of_kind(kind: str, *devices: Device) -> str:
    """The dtype of that kind that all the devices have, or else the one they should have had."""
    shared = (dtype for dtype in KINDS[kind] if all(device.has(dtype) for device in devices))
    return next(shared, KINDS[kind][0])


def lacking(dtype: str, *devices: Device) -> str | None:
    """The reason to skip a case, if one of the devices lacks the dtype."""
    return None if all(device.has(dtype) for device in devices) else f"a device lacks {dtype}"


def unreadable(device: Device) -> str | None:
    """The reason to skip a case, if it must read values on a device that shows none."""
    return None if device.readable else "values cannot be read on a device"


def make(name: str, dtype: str, device: str = "a", values: object = None) -> str:
    """Source that makes an array, by default of 1, 2 and 3."""
    if values is None:
        values = [True, False, True] if dtype == "bool" else [1, 2, 3]
    return f"{name} = xp.asarray({values}, dtype=xp.{dtype}, device={device})"


def expect(condition: str, fault: str, seen: str = "") -> str:
    """Source that asserts. `fault` becomes the cause, and the expression `seen` its detail."""
    return f'assert {condition}, f"{fault}: {{{seen}}}"' if seen else f'assert {condition}, "{fault}"'


def attempt(statement: str, otherwise: str, errors: str = "Exception") -> str:
    """Source that lets `statement` raise one of `errors`, and runs `otherwise` if it does not."""
    body, rest = (textwrap.indent(source, "    ") for source in (statement, otherwise))
    return f"try:\n{body}\nexcept {errors}:\n    pass\nelse:\n{rest}"


def refuse(statement: str, fault: str, errors: str = "Exception") -> str:
    """Source that fails unless `statement` raises one of `errors`."""
    return attempt(statement, f'raise AssertionError("{fault}")', errors)


def lines(*sources: str) -> str:
    return "\n".join(source for source in sources if source)
