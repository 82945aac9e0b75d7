"""The list of declarations, and the questions that are put to all of them."""

import gc
import sys

from ._declarations import BUILT_IN
from ._framework import Framework

_frameworks: list[Framework] = list(BUILT_IN)


def _spelling(name: str) -> str:
    return name.lower().replace("-", "_")


def _names(framework: Framework) -> set[str]:
    return {_spelling(name) for name in (framework.name, *framework.aliases)}


def find(name: str) -> Framework | None:
    """The declaration with that import name or alias, or None."""
    return next((each for each in _frameworks if _spelling(name) in _names(each)), None)


def declared() -> tuple[Framework, ...]:
    """Every declaration, installed or not."""
    return tuple(_frameworks)


def installed() -> tuple[Framework, ...]:
    """The declarations whose framework is installed. Imports none of them."""
    return tuple(each for each in _frameworks if each.is_installed())


def register(framework: Framework) -> None:
    """Add a declaration for this process. Raises ValueError if one of its names is taken."""
    if not isinstance(framework, Framework):
        raise TypeError(f"register() takes an instance of a Framework subclass, not {framework!r}")
    if not (hasattr(framework, "name") and hasattr(framework, "title")):
        raise TypeError(f"{type(framework).__name__} must set `name` and `title`")
    for name in sorted(_names(framework)):
        if (owner := find(name)) is not None:
            raise ValueError(f"the name {name!r} already belongs to {owner.title}")
    _frameworks.append(framework)


def get(which: object) -> Framework:
    """The declaration for an import name, an alias or an imported module."""
    if isinstance(which, Framework):
        return which
    for each in _frameworks:  # Under the alias, xpsim's module has another library's name.
        if which is not None and sys.modules.get(each.name) is which:
            return each
    name = which if isinstance(which, str) else getattr(which, "__name__", None)
    if not isinstance(name, str):
        raise TypeError(f"a framework is a name or a module, not {type(which).__name__}")
    framework = find(name) or find(name.removeprefix("array_api_compat."))
    if framework is None:
        known = ", ".join(each.name for each in _frameworks)
        raise ValueError(f"no framework is declared as {name!r}. Declared: {known}")
    return framework


def detect(x: object) -> Framework:
    """The framework that the array `x` belongs to. Raises TypeError if there is none."""
    for framework in _frameworks:
        if framework._is_loaded() and framework.owns(x):
            return framework
    known = ", ".join(each.title for each in _frameworks)
    raise TypeError(f"{type(x).__name__} is not an array of a declared framework ({known})")


def release_memory() -> None:
    """Collect garbage, then have each framework that is already loaded empty its caches."""
    gc.collect()
    for framework in _frameworks:
        if framework._is_loaded():
            framework.release_memory()


def is_out_of_memory(error: BaseException) -> bool:
    """Whether `error` is how Python, or a framework that is loaded, reports that memory ran out."""
    return isinstance(error, MemoryError) or any(
        framework._is_loaded() and framework.is_out_of_memory(error) for framework in _frameworks
    )
