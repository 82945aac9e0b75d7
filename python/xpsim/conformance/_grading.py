"""Runs the checks on one library, and gathers the failures into findings."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

from xpsim.frameworks._framework import DTYPES

from ._case import LEVELS, Case, Check, Level, lines
from ._checks import CHECKS
from ._library import prelude_for, survey
from ._process import DEFAULT_TIMEOUT, CannotRunError, Process, Result

Status = Literal["passed", "failed", "not run"]


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One function that breaks one check for one cause."""

    library: str
    check: str
    level: Level
    link: str
    function: str
    cause: str
    message: str
    """What the first failing case saw."""
    devices: tuple[tuple[str, ...], ...]
    """The device, or the pair of devices, of each failing case."""
    calls: tuple[str, ...]
    """The failing calls, for the checks that are generated from the table of calls."""
    reproduce: str
    """A program that fails for as long as the fault stands."""


@dataclass(kw_only=True)
class Tally:
    """How the cases of one check ended."""

    passed: int = 0
    failed: int = 0
    not_run: Counter[str] = field(default_factory=Counter)
    """The number of cases for each reason."""
    findings: list[Finding] = field(default_factory=list)
    # The functions that passed a case and failed none.
    _cleared: set[str] = field(default_factory=set, init=False, repr=False)

    @property
    def status(self) -> Status:
        return "failed" if self.failed else "passed" if self.passed else "not run"


@dataclass(frozen=True, kw_only=True)
class Grade:
    """The result for one library."""

    library: str
    version: str
    api_version: str
    devices: tuple[str, ...]
    checks: dict[str, Tally]

    @property
    def findings(self) -> list[Finding]:
        return [finding for tally in self.checks.values() for finding in tally.findings]


@dataclass(frozen=True)
class _Verdict:
    status: Status
    text: str = ""  # why it did not run, or what it saw
    result: Result | None = None


def select_checks(names: Sequence[str] = (), level: Level = "strict") -> list[Check]:
    """The named checks (by default all) that are no stricter than `level`."""
    names = [names] if isinstance(names, str) else names
    known = [check.name for check in CHECKS]
    for name in names:
        if name not in known:
            raise CannotRunError(f"there is no check {name!r}. The checks: {', '.join(known)}")
    if level not in LEVELS:
        raise CannotRunError(f"the level must be one of {', '.join(LEVELS)}, got {level!r}")
    levels = list(LEVELS)[: list(LEVELS).index(level) + 1]
    checks = [each for each in CHECKS if each.level in levels and each.name in (names or known)]
    if not checks:
        raise CannotRunError(f"none of the named checks is within the level {level!r}")
    return checks


class Grader:
    """One library, loaded in a child process. Each case runs at most once."""

    def __init__(self, module: str, devices: Sequence[str], timeout: float) -> None:
        if not isinstance(module, str):
            raise CannotRunError(f"give the import name of a module as a string, not {module!r}")
        devices = [devices] if isinstance(devices, str) else devices
        prelude = prelude_for(module)
        self._process = Process(prelude, timeout)
        self._verdicts: dict[tuple[str, ...], _Verdict] = {}
        try:
            self.library = survey(module, prelude, self._process, devices)
        except CannotRunError as error:
            self.close()
            hint = ""
            if "__array_namespace_info__" in str(error):
                hint = " (the kit needs the inspection API, from version 2023.12 of the standard)"
            raise CannotRunError(f"cannot grade {module}: {error}{hint}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the child. It starts again if more cases are run."""
        self._process.close()

    def cases(self, check: Check) -> dict[str, list[Case]]:
        """The cases of a check, by function."""
        by_function: dict[str, list[Case]] = {}
        for case in check.cases(self.library):
            by_function.setdefault(case.function, []).append(case)
        return by_function

    def run(self, check: Check, by_function: dict[str, list[Case]] | None = None) -> Tally:
        """Run a check, or just those of its cases."""
        tally = Tally()
        for function, cases in (by_function or self.cases(check)).items():
            failures: dict[str, list[tuple[Case, _Verdict]]] = {}
            passed_before = tally.passed
            for case, verdict in zip(cases, self._judge(cases), strict=True):
                if verdict.status == "passed":
                    tally.passed += 1
                elif verdict.status == "not run":
                    tally.not_run[verdict.text] += 1
                else:
                    tally.failed += 1
                    failures.setdefault(self._cause(case, verdict), []).append((case, verdict))
            tally.findings += [self._finding(check, *item) for item in failures.items()]
            if tally.passed > passed_before and not failures:
                tally._cleared.add(function)
        return tally

    def grade(self, tallies: dict[str, Tally]) -> Grade:
        library = self.library
        return Grade(
            library=library.name,
            version=library.version,
            api_version=library.api_version,
            devices=tuple(device.label for device in library.devices),
            checks=tallies,
        )

    def _judge(self, cases: Sequence[Case]) -> list[_Verdict]:
        runnable = {case.steps: case for case in cases if case.obstacle is None}
        needs = [need for case in runnable.values() for need in case.needs]
        unmet = {
            need.steps
            for need, verdict in zip(needs, self._judge(needs) if needs else (), strict=True)
            if verdict.status != "passed"
        }
        waiting = []
        for steps, case in runnable.items():
            if unmet and any(need.steps in unmet for need in case.needs):
                self._verdicts[steps] = _Verdict("not run", "a simpler case does not pass")
            elif steps not in self._verdicts:
                waiting.append(steps)
        results = self._process.run(waiting)
        for steps, result in zip(waiting, results, strict=False):
            self._verdicts[steps] = _verdict(runnable[steps], result)
        # Each repeat of a crash or a hang would cost a restart, and tell nothing new.
        for steps in waiting[len(results) :]:
            self._verdicts[steps] = _Verdict("not run", "the function crashed or hung before")
        return [
            _Verdict("not run", case.obstacle) if case.obstacle else self._verdicts[case.steps]
            for case in cases
        ]

    def _cause(self, case: Case, verdict: _Verdict) -> str:
        """What the case saw, less the particulars, so that failures of one kind fall together."""
        assert verdict.result is not None
        if verdict.result.ending != "raised":
            return verdict.text.partition(": ")[0]
        name, _, message = verdict.text.partition(": ")
        words = [case.function.rpartition(".")[2], case.function.strip("_"), *DTYPES]
        words += [device.label for device in self.library.devices]
        particulars = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
        sentence = re.split(r"(?<=\w)\. ", message)[0]
        general = re.sub(rf"(?<!\w)({particulars}|0x[0-9a-f]+|\d+)(?!\w)", "*", sentence)
        return f"it raises {name}" + (f": {general}" if general else "")

    def _finding(self, check: Check, cause: str, failures: list[tuple[Case, _Verdict]]) -> Finding:
        first, verdict = failures[0]
        places = (tuple(device.label for device in case.devices) for case, _ in failures)
        return Finding(
            library=self.library.name,
            check=check.name,
            level=check.level,
            link=check.link,
            function=first.function,
            cause=cause,
            message=verdict.text,
            devices=tuple(dict.fromkeys(place for place in places if place)),
            calls=tuple(dict.fromkeys(case.call for case, _ in failures if case.call)),
            reproduce=lines(self.library.prelude, *first.steps) + "\n",
        )


def _verdict(case: Case, result: Result) -> _Verdict:
    if result.ending == "finished":
        return _Verdict("passed")
    if not result.in_last_step:
        return _Verdict("not run", f"its inputs cannot be made ({result.classes[0]})")
    if result.ending == "raised" and set(case.excused) & set(result.classes):
        return _Verdict("not run", f"declined as the standard allows ({result.classes[0]})")
    return _Verdict("failed", result.describe(), result)


def grade(
    module: str,
    *,
    devices: Sequence[str] = (),
    checks: Sequence[str] = (),
    level: Level = "strict",
    timeout: float = DEFAULT_TIMEOUT,
) -> Grade:
    """Run the checks on the module of that import name, in a child process.

    `devices` and `checks` name some instead of all, `level` leaves out the stricter checks, and
    `timeout` is the seconds after which one case counts as a hang. Raises `CannotRunError`.
    """
    selected = select_checks(checks, level)
    with Grader(module, devices, timeout) as grader:
        return grader.grade({check.name: grader.run(check) for check in selected})
