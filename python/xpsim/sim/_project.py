"""The devices of a project: ``[tool.xpsim.devices.NAME]`` in its pyproject.toml."""

import difflib
import os
import re
import threading
import tomllib
from pathlib import Path
from typing import Any

from xpsim import _core
from xpsim._formats import check_version

# The file to read where the working directory leads to none, as in a test that has left the project.
VARIABLE = "XPSIM_PYPROJECT"

_KEYS = ("devices", "version")

_lock = threading.RLock()
_seen: set[Path] = set()


class _ProjectFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.text = path.read_text(encoding="utf-8-sig")
            settings = tomllib.loads(self.text).get("tool", {}).get("xpsim", {})
        except UnicodeDecodeError:
            raise ValueError(f"{path} is not UTF-8, as TOML must be. Save it as UTF-8.") from None
        except (OSError, tomllib.TOMLDecodeError) as error:
            raise ValueError(f"{path}: {error}") from None
        version = self.table(settings, "tool.xpsim").get("version", 1)
        try:
            check_version("xpsim-settings", version, "[tool.xpsim]")
        except ValueError as error:
            raise self.error(str(error), "version") from None
        for key in settings:
            if key not in _KEYS:
                (nearest,) = difflib.get_close_matches(key.lower(), _KEYS, n=1, cutoff=0)
                raise self.error(f'There is no key "{key}" in [tool.xpsim]. Did you mean "{nearest}"?', key)
        self.devices = self.table(settings.get("devices", {}), "tool.xpsim.devices", "devices")

    def table(self, value: object, title: str, *words: str) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise self.error(
                f"{title} must be a table. Begin each device with [tool.xpsim.devices.NAME].", *words
            )
        return value

    def error(self, message: str, *words: str) -> ValueError:
        """The error, at the line reached by finding each word in turn: tomllib keeps no positions."""
        text = re.sub(r"(?m)^\s*#.*", lambda comment: "\n" * comment[0].count("\n"), self.text)
        patterns = [r"tool\W+xpsim"]
        for word in words:
            name = re.escape(word).replace("_", "[-_]")
            patterns.append(rf"(?<![\w-]){name}(?![\w-])")
        position = 0
        for pattern in patterns:
            if found := re.compile(pattern, re.IGNORECASE).search(text, position):
                position = found.start()
        line = text.count("\n", 0, position) + 1
        return ValueError(f"{self.path}:{line}: {message}")

    def define(self, name: str, waiting: tuple[str, ...] = ()) -> None:
        """Define one device, after the one that it is like."""
        title = f"tool.xpsim.devices.{name}"
        properties = {}
        for key, value in self.table(self.devices[name], title, name).items():
            spelling = key.lower().replace("-", "_")
            if spelling in properties:
                raise self.error(f"[{title}] sets {spelling} twice.", name, key)
            properties[spelling] = value
        like = properties.get("like")
        if isinstance(like, str) and like in self.devices and like not in _core.built_in_summaries():
            chain = (*waiting, name)
            if like in chain:
                circle = " is like ".join((*chain, like))
                raise self.error(f"[{title}] like: This goes in a circle: {circle}.", name, "like")
            self.define(like, chain)
        try:
            _core.define_device(name, properties)
        except (TypeError, ValueError) as error:
            # The message starts with the key, and may quote the value at fault.
            culprit = re.match(r'(\w+): (?:There is no \w+ "([^"]+)")?', str(error))
            words = filter(None, culprit.groups()) if culprit else ()
            raise self.error(f"[{title}] {error}", name, *words) from None


def find_file(start: Path) -> Path | None:
    """The nearest pyproject.toml at or above `start` that has settings for xpsim."""
    for folder in (start, *start.parents):
        try:
            # With no zero bytes, a UTF-16 file is found too, and then refused with its reason.
            content = (folder / "pyproject.toml").read_bytes().replace(b"\0", b"")
        except OSError:
            continue
        if re.search(rb"(?m)^[^#\n]*\btool\W+xpsim\b", content):
            return folder / "pyproject.toml"
    return None


def share_file(start: Path) -> None:
    """Keep the devices of the project at `start` in reach from any folder, and from child processes."""
    if path := find_file(start):
        os.environ[VARIABLE] = str(path)


def load_devices() -> None:
    """Define the project's devices. The registry calls this when it meets a name that it does not know."""
    try:
        path = find_file(Path.cwd())
    except FileNotFoundError:
        path = None
    if path is None and os.environ.get(VARIABLE):
        path = Path(os.environ[VARIABLE])
    with _lock:
        # A file is seen from the start of its loading, since an unknown `like` leads back here.
        if path is None or path in _seen:
            return
        _seen.add(path)
        try:
            project = _ProjectFile(path)
            for name in project.devices:
                project.define(name)
        except BaseException:
            _seen.remove(path)
            raise
