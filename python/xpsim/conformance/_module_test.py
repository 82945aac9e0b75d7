"""The checks for `pytest --pyargs xpsim.conformance`, on the module that XPSIM_CONFORMANCE_MODULE names."""

import os

from xpsim.conformance import pytest_test

test_conformance = pytest_test(os.environ.get("XPSIM_CONFORMANCE_MODULE") or "xpsim")
