"""The baseline: JSON with one line a test, in the order of their names."""

import json
from pathlib import Path

from xpsim import _core
from xpsim._formats import VERSIONS, check_version
from xpsim._saving import save

_FORMAT = "xpsim-baseline"

Counts = dict[str, int]


def read(path: Path) -> dict[str, Counts]:
    """A missing or empty file holds no tests. Raises ValueError for any other that is no baseline."""
    try:
        content = path.read_bytes()
        if not content.strip():
            return {}
        baseline = json.loads(content)
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(
            f"{path} is not valid JSON: {error}. Mend it, or delete it to record again."
        ) from None
    if not isinstance(baseline, dict) or baseline.get("format") != _FORMAT:
        raise ValueError(f"{path} is not an xpsim baseline. Name another file.")
    check_version(_FORMAT, baseline.get("version"), str(path))
    tests = baseline.get("tests")
    if not isinstance(tests, dict):
        raise ValueError(f'{path} has no "tests".')
    names = list(_core.Recorder(False, {}).counts())
    for test, counts in tests.items():
        for name in names:
            if not isinstance(counts, dict) or type(counts.get(name)) is not int or counts[name] < 0:
                raise ValueError(f'{path}: {test} needs a whole number for "{name}".')
    return tests


def write(path: Path, tests: dict[str, Counts]) -> None:
    rows = ",\n".join(f"    {json.dumps(test)}: {json.dumps(tests[test])}" for test in sorted(tests))
    heading = f'  "format": "{_FORMAT}",\n  "version": {VERSIONS[_FORMAT]},'
    save(path, f'{{\n{heading}\n  "tests": {{\n{rows}\n  }}\n}}\n')
