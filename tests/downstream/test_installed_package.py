"""What an installed xpsim must hold. `./dev test package` runs this in an environment with little else."""

import importlib.resources
import importlib.util
import subprocess
import sys
from pathlib import Path

import xpsim as xp


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def test_it_is_imported_from_the_environment():
    assert Path(xp.__file__).is_relative_to(sys.prefix)


def test_it_ships_its_types():
    package = importlib.resources.files("xpsim")
    assert package.joinpath("py.typed").is_file()
    assert any(file.name.endswith(".pyi") for file in package.iterdir())


def test_array_api_strict_exists_only_under_xpsim_run():
    assert importlib.util.find_spec("array_api_strict") is None
    program = "import array_api_strict as xp; print(int(xp.sum(xp.arange(4))))"
    assert output_of("xpsim", "run", "--", sys.executable, "-c", program) == "6\n"


def test_the_command_lists_the_devices():
    assert "no_float64" in output_of("xpsim", "devices")


def test_the_pytest_plugin_is_found(pytestconfig):
    assert pytestconfig.getoption("--xpsim") is False


def test_linear_algebra_uses_no_blas_of_the_machine():
    solution = xp.linalg.solve(2 * xp.eye(100), xp.ones(100))
    assert xp.all(solution == 0.5)
    mapped = {line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
    libraries = [Path(name) for name in mapped if "blas" in Path(name).name or "lapack" in Path(name).name]
    assert any("scipy_openblas32" in library.parts for library in libraries)
    assert all(library.is_relative_to(Path(sys.prefix).resolve()) for library in libraries)
