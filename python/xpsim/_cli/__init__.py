"""The ``xpsim`` command.

Each module here is the subcommand of its name. The first line of its docstring is its help, and it defines
``add_arguments(parser)`` and ``main(arguments)``, which returns the exit status.
"""

import argparse
import pkgutil
from collections.abc import Sequence
from importlib import import_module

import xpsim


def make_parser() -> argparse.ArgumentParser:
    # An abbreviation that works today would stop working when an option is added.
    parser = argparse.ArgumentParser(
        prog="xpsim", description="A strict array library with simulated devices.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"xpsim {xpsim.__version__}")
    subcommands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for found in pkgutil.iter_modules(__path__):
        module = import_module(f"{__name__}.{found.name}")
        summary = (module.__doc__ or "").partition("\n")[0]
        subparser = subcommands.add_parser(
            found.name, help=summary, description=module.__doc__, allow_abbrev=False
        )
        module.add_arguments(subparser)
        subparser.set_defaults(subcommand_main=module.main)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = make_parser().parse_args(argv)
    try:
        return int(arguments.subcommand_main(arguments))
    except KeyboardInterrupt:
        return 130
