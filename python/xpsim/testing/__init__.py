"""For tests: comparing arrays on any device, and checking a DLPack or Arrow importer."""

from ._assertions import assert_close, assert_equal, to_numpy
from ._importers import (
    ImporterFinding,
    ImporterReport,
    check_arrow_importer,
    check_arrow_stream_importer,
    check_dlpack_importer,
)

__all__ = [
    "ImporterFinding",
    "ImporterReport",
    "assert_close",
    "assert_equal",
    "check_arrow_importer",
    "check_arrow_stream_importer",
    "check_dlpack_importer",
    "to_numpy",
]
