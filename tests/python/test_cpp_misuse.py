"""Each misuse of buffers, slices and launch() is one compile error, which says what is wrong."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SOURCE = ROOT / "tests/cpp/double/misuse.cpp"
TERSE = {"g++": ["-fno-diagnostics-show-caret"], "clang++": ["-fno-caret-diagnostics", "-ferror-limit=0"]}


def errors(compiler):
    """Each error's text, with the lines that lead to it and its notes."""
    command = [compiler, *TERSE[compiler], "-std=c++20", "-fsyntax-only", "-w", "-DXPSIM_MISTAKES"]
    result = subprocess.run(
        [*command, f"-I{ROOT}/core/include", SOURCE], capture_output=True, text=True, check=False
    )
    found, before = [], ""
    for line in result.stderr.splitlines(keepends=True):
        if " error: " in line:
            found.append(before + line)
            before = ""
        elif " note: " in line and found:
            found[-1] += line
        else:
            before += line
    return found


@pytest.mark.parametrize("compiler", TERSE)
def test_each_mistake_is_one_readable_error(compiler):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    expected = {
        number: mistake[1]
        for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
        if (mistake := re.search("// error: (.*)", line))
    }
    found = errors(compiler)
    assert expected
    for number, words in expected.items():
        at_line = [error for error in found if f"{SOURCE.name}:{number}:" in error]
        assert len(at_line) == 1, (number, at_line)
        assert words in at_line[0]
