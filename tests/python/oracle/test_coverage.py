import importlib
import pkgutil
from pathlib import Path

import xpsim as xp

from .comparison import COVERED


def public_functions(module, prefix=""):
    members = {name: getattr(module, name) for name in dir(module) if not name.startswith("_")}
    return {
        prefix + name
        for name, member in members.items()
        if callable(member) and not isinstance(member, type) and not name.endswith("_flags")
    }


def test_every_function_has_an_oracle():
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        importlib.import_module(f"{__package__}.{module.name}")
    functions = (
        public_functions(xp) | public_functions(xp.linalg, "linalg.") | public_functions(xp.fft, "fft.")
    )
    assert functions == COVERED
