"""Grade how an array library treats devices.

Exits with 0 if there are no findings, 1 if there are some, and 2 if it could not run.
"""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("modules", nargs="*", metavar="MODULE", help="an array API namespace; several are set side by side")
    add("--pairs", action="store_true", help="instead, move data between the installed frameworks")
    add("--device", action="append", default=[], metavar="NAME", help="use this device, not all (repeatable)")
    add("--check", action="append", default=[], metavar="NAME", help="run this check, not all (repeatable)")
    add("--level", help="leave out stricter checks: required, recommended or strict (the default)")
    add("--known", type=Path, metavar="FILE", help="findings that do not fail the run")
    add("--update-known", action="store_true", help="rewrite that file from this run")
    add("--json", type=Path, metavar="FILE", help="write the results as data")
    add("--html", type=Path, metavar="FILE", help="write the results as one offline page")
    add("--timeout", type=float, metavar="SECONDS", help="when one case counts as a hang")


def main(arguments: argparse.Namespace) -> int:
    from xpsim.conformance._command import run  # here, so that the other commands start without it

    return run(arguments)
