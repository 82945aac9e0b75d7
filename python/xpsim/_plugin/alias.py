"""``pytest --xpsim``."""

import pytest

from xpsim import _alias


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("xpsim").addoption(
        "--xpsim",
        action="store_true",
        help="make xpsim stand in for array_api_strict, in child processes too",
    )


def activate_alias() -> None:
    try:
        _alias.activate()
    except ImportError as error:
        raise pytest.UsageError(str(error)) from None


# A conftest.py may import array_api_strict, so this cannot wait for pytest_configure.
@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    if early_config.known_args_namespace.xpsim:
        activate_alias()


# Reached alone where a conftest.py loads the plugin, or sets the option.
@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("xpsim"):
        activate_alias()


def pytest_report_header() -> list[str]:
    return [f"xpsim stands in for {_alias.ALIAS}"] if _alias.is_active() else []
