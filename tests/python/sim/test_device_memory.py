"""The host touches a device address, in a process of its own."""

import subprocess
import sys

import pytest

PRELUDE = """
import ctypes, faulthandler, resource
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
import xpsim as xp

def address_of(x):
    get = ctypes.pythonapi.PyCapsule_GetPointer
    get.restype, get.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]
    capsule = x.__dlpack__()
    return ctypes.c_void_p.from_address(get(capsule, b"dltensor")).value

x = xp.ones(4, device=xp.Device("device1"))
"""
MADE = f"made by ones() at {{}}:{len(PRELUDE.splitlines())}"
TOUCH = "ctypes.string_at(address_of(x) + 8, 1)"


def run(folder, code, *options):
    script = folder / "test_script.py"
    script.write_text(PRELUDE + code)
    result = subprocess.run(
        [sys.executable, *options, script], cwd=folder, capture_output=True, text=True, check=False
    )
    return result, MADE.format(script)


@pytest.mark.parametrize(
    ("options", "setup"),
    [((), ""), (("-X", "faulthandler"), ""), ((), "faulthandler.enable()")],
    ids=["alone", "in front of faulthandler", "behind faulthandler"],
)
def test_a_fault_is_reported_once(tmp_path, options, setup):
    result, made = run(tmp_path, f"{setup}\n{TOUCH}", *options)
    assert result.returncode != 0
    assert result.stderr.count("the host touched memory on device1") == 1
    assert f"offset 8 of an allocation of 32 bytes, {made}" in result.stderr
    assert ("most recent call first" in result.stderr) == bool(options or setup)


def test_the_report_survives_pytests_capture(tmp_path):
    result, made = run(tmp_path, f"def test_it():\n    {TOUCH}", "-m", "pytest", "-p", "no:hypothesispytest")
    assert made in result.stderr


def test_another_fault_goes_to_the_previous_handler(tmp_path):
    result, _ = run(tmp_path, "ctypes.string_at(64, 1)", "-X", "faulthandler")
    assert result.returncode != 0
    assert "most recent call first" in result.stderr
    assert "xpsim: " not in result.stderr
