"""Carries what a test measured to the process that writes the files, which under xdist is another."""

import json
from collections.abc import Generator
from typing import Any

import pytest


def stable_id(item: pytest.Item) -> str:
    """The node id, less what depends on how pytest was started."""
    file, separator, name = item.nodeid.partition("::")
    # With no configuration file, any path on the command line moves the root folder.
    start = item.config.invocation_params.dir
    if item.config.inipath is None and item.path.is_relative_to(start):
        file = item.path.relative_to(start).as_posix()
    if getattr(item.config.option, "loadgroup", False) and item.get_closest_marker("xdist_group"):
        name = name.rpartition("@")[0]
    return file + separator + name


class Results:
    """A plugin that gathers one result a test. They ride on the reports, as JSON text."""

    def __init__(self, config: pytest.Config, name: str) -> None:
        self.by_test: dict[str, dict[str, Any]] = {}
        self.gathers = not hasattr(config, "workerinput")
        self._attribute = name
        self._key = pytest.StashKey[str]()
        config.pluginmanager.register(self, f"{name}_results")

    def send(self, item: pytest.Item, result: dict[str, Any]) -> None:
        item.stash[self._key] = json.dumps({"id": stable_id(item), **result})

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        if self._key in item.stash:
            setattr(report, self._attribute, item.stash[self._key])
            del item.stash[self._key]
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self.gathers and (text := getattr(report, self._attribute, None)):
            result = json.loads(text)
            self.by_test[result["id"]] = {**result, "outcome": report.outcome}
