"""Run a command with xpsim standing in for array_api_strict."""

import argparse
import os
import signal
import sys
from pathlib import Path

from xpsim import _alias


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTION...] -- COMMAND [ARGUMENT...]"
    parser.add_argument("--device", metavar="NAME", help="make device1 behave as that device")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="COMMAND", help="the program to run")


def main(arguments: argparse.Namespace) -> int:
    command = arguments.command[1:] if arguments.command[:1] == ["--"] else arguments.command
    if not command or not command[0]:
        print("xpsim run: give a command, as in `xpsim run -- python train.py`", file=sys.stderr)
        return 2
    if arguments.device is not None:
        from xpsim.sim._substitute import substitute_device1

        try:
            substitute_device1(arguments.device, Path.cwd())
        except ValueError as error:
            print(f"xpsim run: {error}", file=sys.stderr)
            return 2
    environment = {**os.environ, **_alias.child_environment(os.environ)}
    # Python ignores this signal, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        hint = f" Did you mean `python {command[0]}`?" if command[0].endswith(".py") else ""
        print(f"xpsim run: cannot run {command[0]!r}: {error.strerror}.{hint}", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126
