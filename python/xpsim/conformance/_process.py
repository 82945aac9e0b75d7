"""Runs programs in a child process, and turns its crashes and hangs into results."""

import json
import math
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Literal

DEFAULT_TIMEOUT = 30.0
_IMPORT_TIMEOUT = 120.0
_LONGEST_TIMEOUT = 86400.0
_LONGEST_MESSAGE = 300


class CannotRunError(Exception):
    """The kit could not grade at all: the library does not import, or an argument is wrong."""


def one_line(text: str) -> str:
    """A library's text, made short and safe for a terminal or a comment in source code."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return line if len(line) <= _LONGEST_MESSAGE else line[:_LONGEST_MESSAGE] + "..."


@dataclass(frozen=True)
class Result:
    """How one program ended."""

    ending: Literal["finished", "asserted", "raised", "crashed", "hung"]
    message: str = ""
    classes: Sequence[str] = ()  # of the exception, the most derived first
    in_last_step: bool = True
    answer: Any = None  # the program's variable of that name

    @property
    def fatal(self) -> bool:
        return self.ending in ("crashed", "hung")

    def describe(self) -> str:
        prefix = f"{self.classes[0]}: " if self.ending == "raised" else ""
        return one_line(prefix + self.message)


class Process:
    """A child that has run `prelude`, started on demand and again after each crash or hang."""

    def __init__(self, prelude: str, timeout: float) -> None:
        if not 0 < timeout <= _LONGEST_TIMEOUT:
            raise CannotRunError(
                f"the timeout must be above 0 and at most {_LONGEST_TIMEOUT:g} s, got {timeout}"
            )
        self._prelude = prelude
        self._timeout = timeout
        self._resources = ExitStack()
        self._connection: Connection | None = None

    def run(self, programs: Sequence[Sequence[str]], *, slow: bool = False) -> list[Result]:
        """Run each program's steps in a scope of its own, stopping after a crash or a hang.

        `slow` allows the time that importing a framework takes.
        """
        if not programs:
            return []
        patient = max(self._timeout, _IMPORT_TIMEOUT)
        if self._connection is None:
            self._start()
            (result,) = self._exchange([[self._prelude]], patient, keep=True)
            if result.ending != "finished":
                self.close()
                raise CannotRunError(result.describe())
        return self._exchange(programs, patient if slow else self._timeout, keep=False)

    def ask(self, source: str, *, slow: bool = False) -> Result:
        """Run one program of one step."""
        return self.run([[source]], slow=slow)[0]

    def close(self) -> None:
        self._resources.close()
        self._connection = None

    def _start(self) -> None:
        self._connection, theirs = multiprocessing.Pipe()
        self._resources.enter_context(self._connection)
        self._output = self._resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with theirs:
            worker = Path(__file__).with_name("_worker.py")
            self._child = subprocess.Popen(
                [sys.executable, "-P", str(worker), str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=self._output,
                pass_fds=[theirs.fileno()],
            )
        self._resources.callback(self._child.wait)
        self._resources.callback(self._child.kill)
        self._connection.send_bytes(json.dumps([*map(str, sys.path), os.getcwd()]).encode())

    def _exchange(self, programs: Sequence[Sequence[str]], timeout: float, *, keep: bool) -> list[Result]:
        assert self._connection is not None
        results: list[Result] = []
        printed_before = os.fstat(self._output.fileno()).st_size
        request = {"programs": programs, "keep": keep, "alarm": math.ceil(timeout) + 60}
        try:
            self._connection.send_bytes(json.dumps(request).encode())
            while len(results) < len(programs):
                if not self._connection.poll(timeout):
                    self.close()
                    return [*results, Result("hung", f"it hangs: no answer in {timeout:g} s")]
                results.append(Result(**json.loads(self._connection.recv_bytes())))
        except (EOFError, ConnectionError):
            results.append(Result("crashed", self._last_words(printed_before)))
            self.close()
        except BaseException:  # interrupted: answers still on their way would go to the next caller
            self.close()
            raise
        return results

    def _last_words(self, printed_before: int) -> str:
        try:
            status = self._child.wait(self._timeout)
        except subprocess.TimeoutExpired:
            return "it closes the connection to the kit"
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        size = os.fstat(self._output.fileno()).st_size
        self._output.seek(max(printed_before, size - _LONGEST_MESSAGE // 2))
        printed = self._output.read().decode(errors="replace").strip()
        return f"it crashes ({how})" + (f": {printed}" if printed else "")
