"""The counts of one test, and the lines behind them."""

import contextlib
import sys
from collections import Counter
from collections.abc import Iterator
from types import FrameType
from typing import Any

from xpsim import _core
from xpsim.sim._setting import Setting

from .loops import enclosing_loop

# The file, line and instruction of each frame, innermost first.
Stack = tuple[tuple[str, int, int], ...]

_TEST_RUNNERS = frozenset({"_pytest", "hypothesis", "pluggy"})
_DEEPEST = 48
_MOST_STACKS = 10_000
# Compiled code and map() loop where no source shows it. One operation never makes this many steps.
_SURELY_A_LOOP = 10


def _stack_from(file: str, line: int) -> Stack:
    frame: FrameType | None = sys._getframe()
    while frame and (frame.f_code.co_filename != file or frame.f_lineno != line):
        frame = frame.f_back
    frames: list[tuple[str, int, int]] = []
    while frame and len(frames) < _DEEPEST:
        if str(frame.f_globals.get("__name__")).partition(".")[0] in _TEST_RUNNERS:
            break
        frames.append((frame.f_code.co_filename, frame.f_lineno or 0, frame.f_lasti))
        frame = frame.f_back
    return tuple(frames) or ((file, line, 0),)


def _loop_around(stack: Stack) -> tuple[str, int] | None:
    for file, line, _ in stack:
        if start := enclosing_loop(file, line):
            return file, start
    return None


class Trace:
    def __init__(self) -> None:
        self._recorder = _core.Recorder(False, {})
        self._counts: Counter[tuple[Stack, str, str]] = Counter()
        self._bytes: Counter[tuple[Stack, str, str]] = Counter()

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        with Setting(self._recorder, None), Setting(_core.watcher(self._note), None):
            yield

    def _note(self, kind: str, op: str, device: str, nbytes: int, file: str, line: int) -> None:
        key = (_stack_from(file, line), kind, op)
        # A recursion has no end of different stacks.
        if len(self._counts) >= _MOST_STACKS and key not in self._counts:
            key = (key[0][:1], kind, op)
        self._counts[key] += 1
        if kind in ("to_host", "to_device"):
            self._bytes[key] += nbytes

    def result(self) -> dict[str, Any]:
        """Plain data. A step is in a loop if the very same call stack reached it again."""
        counts: Counter[tuple[Any, ...]] = Counter()
        nbytes: Counter[tuple[Any, ...]] = Counter()
        for key, count in list(self._counts.items()):
            stack, kind, op = key
            loop = _loop_around(stack) if count > 1 else None
            caller = next((frame[:2] for frame in stack if frame[0] != stack[0][0]), None)
            step = (stack[0][:2], caller, loop, loop is not None or count >= _SURELY_A_LOOP, kind, op)
            counts[step] += count
            nbytes[step] += self._bytes[key]
        # An array that outlives the test keeps the watcher, and so this object, alive.
        self._counts.clear()
        self._bytes.clear()
        fields = ("place", "caller", "loop", "in_loop", "kind", "op", "count", "bytes")
        timeline = self._recorder.timeline()
        totals = self._recorder.counts()
        return {
            "counts": totals,
            "timeline": {name: [interval[name] for interval in timeline] for name in totals},
            "steps": [dict(zip(fields, (*step, counts[step], nbytes[step]), strict=True)) for step in counts],
        }
