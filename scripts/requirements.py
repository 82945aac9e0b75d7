"""Print every requirement in pyproject.toml, one a line."""

import tomllib
from pathlib import Path

pyproject = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))
for requirements in (
    pyproject["build-system"]["requires"],
    pyproject["project"]["dependencies"],
    *pyproject["dependency-groups"].values(),
):
    print(*requirements, sep="\n")
