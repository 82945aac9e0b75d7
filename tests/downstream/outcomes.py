"""A pytest plugin for compare.py: records which tests pass, and leaves out those that already have."""

import json
import sys
from pathlib import Path

FORMAT_VERSION = 1
passed = set()


def read(path):
    record = json.loads(Path(path).read_text(encoding="utf-8"))
    assert record["version"] == FORMAT_VERSION
    return record


def pytest_addoption(parser):
    parser.addoption("--write-outcomes")
    parser.addoption("--leave-out-passed")


def pytest_collection_modifyitems(config, items):
    if path := config.getoption("leave_out_passed"):
        done = set(read(path)["passed"])
        items[:] = [item for item in items if item.nodeid not in done]


def pytest_runtest_logreport(report):
    if report.when == "call" and report.passed:
        passed.add(report.nodeid)
    elif report.failed:
        passed.discard(report.nodeid)


def pytest_sessionfinish(session):
    if hasattr(session.config, "workerinput"):
        return
    on_xpsim = sys.modules.get("array_api_strict") is sys.modules["xpsim"]
    record = {"version": FORMAT_VERSION, "on_xpsim": on_xpsim, "passed": sorted(passed)}
    Path(session.config.getoption("write_outcomes")).write_text(json.dumps(record), encoding="utf-8")
