"""Every check, in the order in which they run and are reported."""

from . import dlpack, inspection, operations, transfers

CHECKS = (*inspection.CHECKS, *operations.CHECKS, *transfers.CHECKS, *dlpack.CHECKS)
