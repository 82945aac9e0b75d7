"""The checks as one parametrized pytest test."""

import atexit
import os
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

from ._case import Level
from ._grading import Grader, select_checks
from ._known import Known
from ._process import DEFAULT_TIMEOUT
from ._text import describe_findings


def pytest_test(
    module: str,
    *,
    devices: Sequence[str] = (),
    checks: Sequence[str] = (),
    level: Level = "strict",
    known: str | os.PathLike[str] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Callable[[str, str], None]:
    """Return a test with one item per check and function. Give it a name that starts with `test_`.

    What cannot run is skipped, and what the file `known` lists is an expected failure. The other
    arguments are those of `grade`.
    """
    import pytest

    selected = {check.name: check for check in select_checks(checks, level)}
    accepted = Known() if known is None else Known.read(Path(known))
    grader = Grader(module, devices, timeout)
    atexit.register(grader.close)
    cases = {name: grader.cases(check) for name, check in selected.items()}

    @pytest.mark.parametrize(("check", "function"), [(c, f) for c in cases for f in cases[c]])
    def test(check: str, function: str) -> None:
        tally = grader.run(selected[check], {function: cases[check][function]})
        is_known = accepted.lists(grader.library.name, check, function)
        if tally.findings and is_known:
            pytest.xfail(tally.findings[0].cause)
        if tally.findings:
            pytest.fail(describe_findings(tally.findings), pytrace=False)
        if tally.status == "not run":
            pytest.skip("not run: " + "; ".join(tally.not_run))
        if is_known:
            warnings.warn(f"{function} now passes {check}: remove it from {known}", stacklevel=1)

    return test
