"""Grades how any array API library treats devices: placement, mixing, transfers and DLPack.

`xpsim conformance MODULE` is the command, `grade` the function, and `pytest_test` the same checks
as a test for a project's own suite.
"""

from xpsim.frameworks._capsule import Capsule, read_capsule

from ._grading import Finding, Grade, Tally, grade
from ._process import CannotRunError
from ._pytest import pytest_test

__all__ = ["CannotRunError", "Capsule", "Finding", "Grade", "Tally", "grade", "pytest_test", "read_capsule"]
