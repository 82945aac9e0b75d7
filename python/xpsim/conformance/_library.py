"""The library under test: how a program imports it, and what a survey finds on its devices."""

import itertools
import keyword
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from xpsim.frameworks import Framework, MissingFrameworkError
from xpsim.frameworks._declarations import BUILT_IN
from xpsim.frameworks._framework import DTYPES
from xpsim.frameworks._registry import find

from ._process import CannotRunError, Process, one_line

# DLPack's types for the CPU, and for pinned and managed memory.
HOST_READABLE = (1, 3, 11, 13)
_LATEST_VERSION = "2025.12"
_CONSTRUCTOR = re.compile(r"^[\w.]+\('([^']+)'\)$")  # Device('name')


@dataclass(frozen=True)
class Device:
    """One device, as the survey found it."""

    label: str
    source: str  # an expression that gives the device
    listed: tuple[str, ...]  # the dtypes that inspection names
    working: tuple[str, ...]  # the dtypes that an array can really have
    defaults: Mapping[str, str]
    readable: bool
    writable: bool
    tag: tuple[int, int] | None  # from __dlpack_device__
    host: bool = False

    def has(self, dtype: str) -> bool:
        return dtype in self.working and (dtype in self.listed or not self.listed)


@dataclass(frozen=True)
class Library:
    """A namespace and its devices."""

    name: str
    version: str
    api_version: str
    prelude: str  # defines xp, info and devices
    wrapped: bool  # graded through array-api-compat
    extensions: tuple[str, ...]
    capabilities: frozenset[str]  # the keys whose value is neither False nor None
    devices: tuple[Device, ...]

    def pairs(self) -> list[tuple[Device, Device]]:
        """Every ordered pair. A lone device is paired with itself, which makes a case not run."""
        return list(itertools.permutations(self.devices, 2)) or [(self.devices[0],) * 2]

    def move(self, array: str, device: str) -> str:
        """Source for the `to_device` method, which array-api-compat offers as a function."""
        return f"to_device({array}, {device})" if self.wrapped else f"{array}.to_device({device})"


def one(dtype: str) -> int:
    """The Python value for 1 that the standard lets an array of that dtype be made from."""
    return True if dtype == "bool" else 1


def declaration_source(framework: Framework) -> str:
    """An expression that gives the declaration in another process."""
    if framework in BUILT_IN:
        return f'import_module("xpsim.frameworks").get({framework.name!r})'
    cls = type(framework)
    if cls.__module__ == "__main__" or "<" in cls.__qualname__:
        raise CannotRunError(f"define {cls.__name__} at the top of a module that can be imported")
    return f"import_module({cls.__module__!r}).{cls.__qualname__}()"


def environment_source(frameworks: Sequence[Framework]) -> list[str]:
    """Lines that set the frameworks' environment defaults."""
    lines = [
        f"os.environ.setdefault({variable!r}, {value!r})"
        for framework in frameworks
        for variable, value in {**framework.environment, **framework._grading_environment}.items()
    ]
    return ["import os", *lines] if lines else []


def prelude_for(module: str) -> str:
    """The lines that every program for this module starts with."""
    framework = find(module)
    lines: list[str] = []
    if framework is not None:
        try:
            framework._require()
        except MissingFrameworkError as error:
            raise CannotRunError(str(error)) from None
        module = framework.namespace_name or framework.name
        lines = environment_source([framework])
    if not all(part.isidentifier() and not keyword.iskeyword(part) for part in module.split(".")):
        raise CannotRunError(f"{module!r} is not the import name of a module")
    lines.append(f"import {module} as xp")
    if module.startswith("array_api_compat."):
        lines.append("from array_api_compat import to_device")
    lines += ["info = xp.__array_namespace_info__()", "devices = list(info.devices())"]
    return "\n".join(lines)


def survey(module: str, prelude: str, process: Process, chosen: Sequence[str]) -> Library:
    """Ask the library about itself. What goes wrong on one device is left for the checks."""
    framework = find(module)
    name = framework.name if framework else module
    about = process.ask(
        "import sys\n"
        f"version = getattr(sys.modules[{name.partition('.')[0]!r}], '__version__', '')\n"
        f"api = getattr(xp, '__array_api_version__', {_LATEST_VERSION!r})\n"
        "answer = str(version), str(api), [e for e in ('linalg', 'fft') if hasattr(xp, e)]"
    )
    if about.ending != "finished":
        raise CannotRunError(about.describe())
    version, api_version, extensions = about.answer
    if framework is None:
        found = _inspected_devices(process, chosen)
    else:
        found = _declared_devices(process, framework, chosen)
    if not found:
        raise CannotRunError("it lists no device")
    devices = [_survey_device(process, label, source) for label, source in found.items()]
    claimed = process.ask("answer = [key for key, value in info.capabilities().items() if value]")
    return Library(
        name=name,
        version=one_line(version),
        api_version=one_line(api_version),
        prelude=prelude,
        wrapped="from array_api_compat import" in prelude,
        extensions=tuple(extensions),
        capabilities=frozenset(claimed.answer or ()),
        devices=_with_hosts_marked(devices),
    )


def _inspected_devices(process: Process, chosen: Sequence[str]) -> dict[str, str]:
    result = process.ask("answer = [None if d is None else str(d) for d in devices]")
    if result.ending != "finished":
        raise CannotRunError(result.describe())
    labels = [label and one_line(_CONSTRUCTOR.sub(r"\1", label)) for label in result.answer]
    found: dict[str, str] = {}
    for index, label in enumerate(labels):
        if label is not None or len(labels) == 1:  # None stands for the default device
            source = f"devices[{index}]"
            usable = label and " at 0x" not in label and labels.count(label) == 1
            found[label if usable else source] = source
    for label in chosen:
        if label not in found:
            raise CannotRunError(f"it has no device {label!r}. Its devices: {', '.join(found)}")
    return {label: found[label] for label in chosen or found}


def _declared_devices(process: Process, framework: Framework, chosen: Sequence[str]) -> dict[str, str]:
    declaration = declaration_source(framework)
    result = process.ask(
        "from importlib import import_module\n"
        f"framework = {declaration}\n"
        f"picked = [framework.device(name) for name in {list(chosen)!r} or framework.devices()]\n"
        "answer = [(framework.device_name(d), devices.index(d) if d in devices else None)"
        " for d in picked]",
        slow=True,
    )
    if result.ending != "finished":
        raise CannotRunError(one_line(result.message))
    return {
        one_line(name): f"{declaration}.device({name!r})" if index is None else f"devices[{index}]"
        for name, index in result.answer
    }


def _survey_device(process: Process, label: str, source: str) -> Device:
    start = f"from importlib import import_module\na = {source}\n"
    listed = process.ask(
        f"{start}answer = [name for name in {DTYPES} if name in info.dtypes(device=a)]", slow=True
    )
    working: list[str] = []
    for dtype in DTYPES:
        result = process.ask(
            f"{start}x = xp.asarray([{one(dtype)}], dtype=xp.{dtype}, device=a)\nassert x.dtype == xp.{dtype}"
        )
        if result.ending == "finished":
            working.append(dtype)
        elif result.fatal and not working:
            break  # the device is dead, and each further try would cost a restart
    defaults = process.ask(
        f"{start}answer = {{kind: name for kind, dtype in info.default_dtypes(device=a).items()"
        f" for name in {DTYPES} if hasattr(xp, name) and getattr(xp, name) == dtype}}"
    )
    readable, writable, tag = False, False, None
    if working:
        dtype = "float32" if "float32" in working else working[-1]
        start += f"x = xp.asarray({[one(dtype)] * 2}, dtype=xp.{dtype}, device=a)\n"
        readable = process.ask(f"{start}bool(x[0])").ending == "finished"
        # Only a refusal means immutable: the checks must meet a crash again to report it.
        writable = process.ask(f"{start}x[0] = x[1]").ending != "raised"
        tag = process.ask(f"{start}t, i = x.__dlpack_device__()\nanswer = int(t), int(i)").answer
    return Device(
        label=label,
        source=source,
        listed=tuple(listed.answer or ()),
        working=tuple(working),
        defaults=defaults.answer or {},
        readable=readable,
        writable=writable,
        tag=(tag[0], tag[1]) if tag else None,
    )


def _with_hosts_marked(devices: Sequence[Device]) -> tuple[Device, ...]:
    """A device is the host if its name says so, or if it is the first to claim its host tag.

    So a second device that copies the CPU's tag is held to the rules for device memory.
    """
    named = [device for device in devices if "cpu" in device.label.lower()]

    def is_host(device: Device) -> bool:
        if device in named:
            return True
        if device.tag is None:
            return not named and device is devices[0]
        first = next(other for other in (*named, *devices) if other.tag == device.tag)
        return device.tag[0] in HOST_READABLE and first is device

    return tuple(replace(device, host=is_host(device)) for device in devices)
