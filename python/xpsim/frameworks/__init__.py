"""Arrays of NumPy, array-api-strict, PyTorch, JAX, CuPy and xpsim: tell them apart and move them.

Everything here is generated from one `Framework` declaration per library. No library is imported
until a call needs it.
"""

from ._convert import convert, stack, unstack
from ._framework import Framework, MissingFrameworkError
from ._registry import (
    declared,
    detect,
    get,
    installed,
    is_out_of_memory,
    register,
    release_memory,
)

__all__ = [
    "Framework",
    "MissingFrameworkError",
    "convert",
    "declared",
    "detect",
    "get",
    "installed",
    "is_out_of_memory",
    "register",
    "release_memory",
    "stack",
    "unstack",
]
