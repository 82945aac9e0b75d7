"""The public surface changes only on purpose. Run this file as a script to print today's."""

import importlib
import inspect
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
MODULES = ["", ".linalg", ".fft", ".sim", ".testing", ".arrow", ".frameworks", ".conformance"]


def with_parameters(name, value):
    try:
        parameters = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return name
    bare = [parameter.replace(annotation=parameter.empty) for parameter in parameters]
    return name + re.sub(r"<[^>]*>+", "...", str(inspect.Signature(bare)))


def python_names():
    for suffix in MODULES:
        module = importlib.import_module("xpsim" + suffix)
        for name in module.__all__ + (["Array", "DType"] if not suffix else []):
            value, full_name = getattr(module, name), f"xpsim{suffix}.{name}"
            yield with_parameters(full_name, value)
            if isinstance(value, type):
                for member, kind in vars(value).items():
                    if not member.startswith("_"):
                        yield with_parameters(f"{full_name}.{member}", kind)


def option_names():
    for source in (ROOT / "python/xpsim").glob("_[pc]l*/*.py"):
        for option in re.findall(r'"(--[a-z-]+)"', source.read_text(encoding="utf-8")):
            yield f"{'pytest' if source.parent.name == '_plugin' else 'xpsim ' + source.stem} {option}"


def surface():
    return sorted({*python_names(), *option_names()})


def test_no_public_name_goes_or_comes_unlisted():
    listed = set(Path(__file__).with_name("public_names.txt").read_text(encoding="utf-8").splitlines())
    today = set(surface())
    assert sorted(listed - today) == [], "Programs may rely on these."
    assert sorted(today - listed) == [], "Make these private, or list them and keep them for ever."


if __name__ == "__main__":
    print(*surface(), sep="\n")
