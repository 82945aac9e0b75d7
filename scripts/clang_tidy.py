"""Run clang-tidy in parallel, leaving out each source that passed and has not changed since.

usage: clang_tidy.py BUILD_FOLDER SOURCE...
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# The compile commands are GCC's, with warning options that clang does not know.
CLANG_TIDY = ["clang-tidy", "--quiet", "--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-Wno-error"]
# clang cannot read GCC's.
PRECOMPILED_HEADER = re.compile(r""" -include ("[^"]*cmake_pch\.hxx"|\S*cmake_pch\.hxx)""")


def fingerprint(entry: dict[str, str], settings: bytes) -> str:
    """A hash of the settings, the compile command, the source and the project's headers that it includes."""
    command = shlex.split(entry["command"])
    del command[command.index("-o") : command.index("-o") + 2]
    rule = subprocess.run([*command, "-MM"], cwd=entry["directory"], capture_output=True, text=True).stdout
    digest = hashlib.sha256(settings + entry["command"].encode())
    for name in shlex.split(rule.replace("\\\n", " "))[1:]:
        digest.update(Path(entry["directory"], name).read_bytes())
    return digest.hexdigest()


def main(build: Path, sources: list[str]) -> int:
    commands = json.loads((build / "compile_commands.json").read_text())
    for entry in commands:
        entry["command"] = PRECOMPILED_HEADER.sub("", entry["command"])
    entries = {Path(entry["file"]).resolve(): entry for entry in commands}
    # A source with no entry belongs to another project, or is meant not to compile.
    sources = [source for source in sources if Path(source).resolve() in entries]
    settings = Path(".clang-tidy").read_bytes() + subprocess.check_output(["clang-tidy", "--version"])
    passed = build / "clang-tidy-passed"
    passed.mkdir(exist_ok=True)
    (passed / "compile_commands.json").write_text(json.dumps(commands))

    def findings(source: str) -> str:
        stamp = passed / fingerprint(entries[Path(source).resolve()], settings)
        if not stamp.exists():
            run = subprocess.run([*CLANG_TIDY, "-p", passed, source], capture_output=True, text=True)
            if run.returncode != 0:
                return f"{run.stdout}{run.stderr}clang-tidy failed on {source}"
            stamp.touch()
        return ""

    failures = 0
    with ThreadPoolExecutor(int(os.environ["CMAKE_BUILD_PARALLEL_LEVEL"])) as pool:
        for done, text in enumerate(pool.map(findings, sources), start=1):
            if text:
                failures += 1
                print(text, flush=True)
            if done % 20 == 0 or done == len(sources):
                print(f"clang-tidy: {done} of {len(sources)} sources, {failures} with findings", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
