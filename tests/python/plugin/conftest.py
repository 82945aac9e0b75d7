import os
import subprocess
import sys
import textwrap

import pytest

HEADER = "import pytest\nimport xpsim as xp\nx = xp.ones(4, device=xp.Device('device1'))\n"


class Project:
    """A folder of tests, run by pytest in a process of its own."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, source, name="test_it.py", header=HEADER):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(header + textwrap.dedent(source), encoding="utf-8")

    def run(self, *options, status=0, **variables):
        plugins = [
            "-p",
            "xpsim._plugin",
            "-p",
            "no:cacheprovider",
            *(["-p", "xdist"] if "-n2" in options else []),
        ]
        # Other plugins would take most of the time, and bytecode could outlive a quick edit.
        quiet = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": "1", "COLUMNS": "200"}
        run = subprocess.run(
            [sys.executable, "-m", "pytest", "--strict-markers", "--color=no", *plugins, *options],
            cwd=self.folder,
            env=os.environ | quiet | variables,
            capture_output=True,
            text=True,
        )
        assert run.returncode == status, run.stdout + run.stderr
        return run.stdout + run.stderr


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return Project(tmp_path / "project")
