"""Register this checkout with the running environment: its path, its command and its pytest plugin.

An editable install would do, but for the import hook that it adds, which pytest warns about in each run.
"""

import sys
import sysconfig
import tomllib
from pathlib import Path

root = Path(__file__).resolve().parents[1]
project = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))["project"]
packages = Path(sysconfig.get_path("purelib"))
metadata = packages / f"xpsim-{project['version']}.dist-info"
command = Path(sysconfig.get_path("scripts"), "xpsim")

files = {
    packages / "xpsim.pth": f"{root / 'python'}\n",
    metadata / "METADATA": f"Metadata-Version: 2.1\nName: xpsim\nVersion: {project['version']}\n",
    metadata / "entry_points.txt": f"[pytest11]\nxpsim = {project['entry-points']['pytest11']['xpsim']}\n",
    command: f'#!/bin/sh\nexec "{sys.executable}" -P -m xpsim "$@"\n',
}
# With this list, `pip uninstall xpsim` undoes it all.
files[metadata / "RECORD"] = "".join(f'"{path}",,\n' for path in [*files, metadata / "RECORD"])

metadata.mkdir(exist_ok=True)
for path, text in files.items():
    path.write_text(text, encoding="utf-8")
command.chmod(0o755)
