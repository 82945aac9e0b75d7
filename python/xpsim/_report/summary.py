"""The report as data: what every test measured, summed by line of source."""

import linecache
import os
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from xpsim import _core
from xpsim._formats import heading

# The count that each kind of step raises.
COUNT_OF = {"sync": "syncs", "to_host": "to_host", "to_device": "to_device", "unplaced": "unplaced"}

Record = dict[str, Any]


def cost(counts: Record) -> int:
    """What lines and tests are ranked by."""
    return int(counts["syncs"] + counts["to_host"] + counts["to_device"])


def _short_path(file: str, root: Path) -> str:
    path = Path(file)
    installed = [Path(folder) for folder in sys.path if folder.endswith("-packages")]
    for folder in (*installed, root):
        if path.is_relative_to(folder):
            return path.relative_to(folder).as_posix()
    return file


def _place(place: tuple[str, int], root: Path) -> Record:
    file, line = place
    return {
        "file": _short_path(file, root),
        "line": line,
        "path": os.path.abspath(file) if os.path.exists(file) else file,
        "source": linecache.getline(file, line).strip(),
    }


def _totals_by(field: str, steps: list[Record], root: Path) -> list[Record]:
    """One record for each place that the steps have in `field`, the costliest first."""
    groups: dict[tuple[str, int], list[Record]] = defaultdict(list)
    for step in steps:
        if step[field]:
            groups[tuple(step[field])].append(step)
    records = []
    for place, group in groups.items():
        record = _place(place, root)
        for kind, name in COUNT_OF.items():
            record[name] = sum(step["count"] for step in group if step["kind"] == kind)
        looped = max(((step["count"], step["loop"]) for step in group if step["loop"]), default=None)
        record |= {
            "bytes": sum(step["bytes"] for step in group),
            "ops": sorted({step["op"] for step in group}),
            "in_loop": any(step["in_loop"] for step in group),
            "loop": looped and _place(looped[1], root),
        }
        if field == "place":
            record["callers"] = _totals_by("caller", group, root)
        records.append(record)
    return sorted(records, key=lambda r: (-cost(r), -r["unplaced"], r["file"], r["line"]))


def combined(counts: list[Record]) -> Record:
    """Counts add up; of peaks the highest stands."""
    return {
        name: (max if name == "peak_bytes" else sum)([0, *(each[name] for each in counts)])
        for name in _core.Recorder(False, {}).counts()
    }


def summarise(results: Iterable[Record], root: Path) -> Record:
    """The same results give the same report, in whatever order they came."""
    tests = sorted(results, key=lambda test: test["id"])
    return {
        **heading("xpsim-report"),
        "seed": _core.seed(),
        "totals": combined([test["counts"] for test in tests]),
        "lines": _totals_by("place", [step for test in tests for step in test["steps"]], root),
        "tests": [{key: test[key] for key in ("id", "outcome", "counts", "timeline")} for test in tests],
    }


def where(place: Record) -> str:
    return f"{place['file']}:{place['line']}"


def loop_note(place: Record, callee: Record | None = None) -> str:
    """Nothing for a caller whose loop is already named beside the line that it calls."""
    note = f"in a loop at {where(place['loop'])}" if place["loop"] else "in a loop" * place["in_loop"]
    return "" if callee and note == loop_note(callee) else note
