"""The base of the public types that only xpsim makes."""

from typing import Any, ClassVar, Self


class Handle:
    """Holds one of the core's objects, which no public constructor may take."""

    _made_by: ClassVar[str]
    _handle: Any

    def __init__(self) -> None:
        raise TypeError(f"{type(self).__name__} has no constructor: {self._made_by} makes one.")

    @classmethod
    def _holding(cls, handle: object) -> Self:
        self = cls.__new__(cls)
        self._handle = handle
        return self
