"""Writing a file whole or not at all."""

import errno
import os
import shutil
from pathlib import Path


def _draft_of(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{os.getpid()}.tmp")


def _is_special(path: Path) -> bool:
    """A pipe or a device is written to, never replaced."""
    return path.exists() and not path.is_file()


def check_writable(path: Path) -> None:
    """Raises the OSError that `save` would."""
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
    if _is_special(path):
        return
    draft = _draft_of(path.resolve())
    draft.touch()
    draft.unlink()


def save(path: Path, text: str) -> None:
    if _is_special(path):
        path.write_text(text, encoding="utf-8", errors="backslashreplace")
        return
    path = path.resolve()
    draft = _draft_of(path)
    try:
        with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
