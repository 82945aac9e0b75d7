"""``pytest --xpsim-report``."""

import json
import os
from collections.abc import Generator
from typing import Any

import pytest

from xpsim import _saving

from .body import observed
from .results import Results

_OPTION = "--xpsim-report"
_SUFFIXES = (".json", ".html")


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("xpsim").addoption(
        _OPTION,
        action="append",
        nargs="?",
        const="",
        metavar="FILE",
        help="print the lines that sync and transfer most; =FILE.json or =FILE.html also saves the report",
    )


def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    """In ``--xpsim-report tests/``, the last word is a path to test."""
    for position, word in enumerate(args[:-1]):
        following = args[position + 1]
        if word == _OPTION and not following.startswith("-") and not following.lower().endswith(_SUFFIXES):
            args[position] += "="
            early_config.known_args_namespace.file_or_dir.append(following)


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("xpsim_report") is not None:
        config.pluginmanager.register(Report(config), "xpsim_report")


class Report:
    def __init__(self, config: pytest.Config) -> None:
        names = filter(None, config.getoption("xpsim_report"))
        self.paths = [config.invocation_params.dir / os.path.expanduser(name) for name in names]
        for path in self.paths:
            if path.suffix.lower() not in _SUFFIXES:
                raise pytest.UsageError(f"{_OPTION}: the name of {path} must end in .json or .html")
            try:
                _saving.check_writable(path)
            except OSError as error:
                raise pytest.UsageError(f"{_OPTION}: cannot write {path}: {error.strerror}") from None
        self.results = Results(config, "xpsim_report")
        self.summary: list[str] = []

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        from xpsim._report.tracing import Trace

        trace = Trace()
        try:
            with observed(item, trace.recorder), observed(item, trace.watcher()):
                return (yield)
        finally:
            self.results.send(item, trace.result())

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        from xpsim._report import page, summary, terminal

        if not self.results.gathers:
            return
        report: dict[str, Any] = summary.summarise(self.results.by_test.values(), session.config.rootpath)
        self.summary = terminal.render(report)
        for path in self.paths:
            is_page = path.suffix.lower() == ".html"
            try:
                _saving.save(path, page.render(report) if is_page else json.dumps(report, indent=1) + "\n")
                self.summary.append(f"Saved {path}")
            except OSError as error:
                self.summary.append(f"Cannot write {path}: {error.strerror}")
                session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        terminalreporter.section("xpsim report")
        for line in self.summary:
            terminalreporter.write_line(line)
