"""Making ``device1`` behave as another device, here and in child processes."""

import os
from pathlib import Path

from xpsim import _core

from . import _project

VARIABLE = "XPSIM_DEVICE1"


def substitute_device1(name: str, project: Path) -> None:
    """Raises ValueError if neither xpsim nor the project in that folder has such a device."""
    _project.share_file(project)
    _core.Device(name)
    os.environ[VARIABLE] = name
    _core.reread_device_environment()
