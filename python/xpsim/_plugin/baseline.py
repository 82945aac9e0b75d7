"""``pytest --xpsim-baseline``."""

import gc
import os
from collections.abc import Generator

import pytest

from xpsim import _alias, _core
from xpsim._report import baseline_file
from xpsim._report.terminal import NO_DEVICE_USED

from .body import observed
from .results import Results, stable_id


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("xpsim")
    group.addoption(
        "--xpsim-baseline",
        metavar="FILE",
        help="fail a test whose counts are above those in FILE, and add those of new tests to it",
    )
    group.addoption(
        "--xpsim-baseline-update",
        action="store_true",
        help="accept the counts of the tests that pass, whether they rose or fell",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("xpsim_baseline") is not None:
        config.pluginmanager.register(Baseline(config), "xpsim_baseline")
    elif config.getoption("xpsim_baseline_update"):
        raise pytest.UsageError("--xpsim-baseline-update needs --xpsim-baseline=FILE.")


class Baseline:
    def __init__(self, config: pytest.Config) -> None:
        self.path = config.invocation_params.dir / os.path.expanduser(config.getoption("xpsim_baseline"))
        self.updates = config.getoption("xpsim_baseline_update")
        try:
            self.recorded = baseline_file.read(self.path)
        except ValueError as error:
            raise pytest.UsageError(f"--xpsim-baseline: {error}") from None
        self.results = Results(config, "xpsim_baseline")
        self.summary: list[str] = []

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        # Arrays in reference cycles count toward the peak until they are collected. This makes the
        # moments of collection the same whichever tests ran before.
        gc.collect(1)
        recorder = _core.Recorder(False, {})
        with observed(item, recorder):
            yield
        counts = recorder.counts()
        self.results.send(item, {"counts": counts})
        before = self.recorded.get(stable_id(item), counts)
        grown = [f"{name} from {before[name]} to {n}" for name, n in counts.items() if n > before[name]]
        if grown and not self.updates:
            pytest.fail(
                f"Counts grew since {self.path.name} was recorded: {', '.join(grown)}.\n"
                "--xpsim-report shows the lines, and --xpsim-baseline-update accepts the change.",
                pytrace=False,
            )

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if not self.results.gathers:
            return
        if exitstatus not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            self.summary.append(f"The run did not finish, so {self.path} is as it was.")
            return
        passed = {test: r["counts"] for test, r in self.results.by_test.items() if r["outcome"] == "passed"}
        changed = {test: counts for test, counts in passed.items() if counts != self.recorded.get(test)}
        accepted = {test: c for test, c in changed.items() if self.updates or test not in self.recorded}
        fell = len(changed) - len(accepted)
        if passed and not _alias.is_active() and not any(any(c.values()) for c in passed.values()):
            self.summary.append(NO_DEVICE_USED)
            # Otherwise a job that lost --xpsim would pass for ever, or record nothing but zeros.
            if lost := sum(test in self.recorded for test in changed):
                self.summary.append(f"The run fails, because {lost} of the tests did in {self.path.name}.")
                session.exitstatus = pytest.ExitCode.TESTS_FAILED
                return
        elif fell:
            self.summary.append(f"Counts fell in {fell} of the tests. --xpsim-baseline-update records that.")
        if not accepted:
            return
        try:
            # Read again: another run may have added other tests since.
            baseline_file.write(self.path, baseline_file.read(self.path) | accepted)
            self.summary.append(f"Recorded {len(accepted)} of the tests in {self.path}")
        except (OSError, ValueError) as error:
            self.summary.append(f"Cannot write {self.path}: {error}")
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        for line in self.summary:
            terminalreporter.write_line(f"xpsim: {line}")
