"""xpsim standing in for array_api_strict. The alias lasts for a process, so each test starts its own."""

import subprocess
import sys
import textwrap

import pytest

XPSIM_RUN = [sys.executable, "-m", "xpsim", "run", "--"]
PYTEST = [
    sys.executable,
    "-m",
    "pytest",
    "-p",
    "no:cacheprovider",
    "-p",
    "no:hypothesispytest",
    "-W",
    "error",
]

ALIASED_SUITE = {
    "conftest.py": "import array_api_strict",
    "test_suite.py": """
        import subprocess, sys
        import array_api_strict, xpsim

        def test_here_and_in_a_child():
            assert array_api_strict is xpsim
            subprocess.run([sys.executable, "-c", "import array_api_strict.sim"], check=True)
    """,
}


@pytest.fixture
def run(tmp_path):
    def run(command, files=(), status=0):
        for name in files:
            (tmp_path / name).write_text(textwrap.dedent(files[name]))
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout + result.stderr

    return run


@pytest.mark.parametrize("first", ["array_api_strict", "xpsim"])
def test_both_names_are_one_module_whichever_is_imported_first(run, first):
    script = f"""
        import {first}
        assert {first}.ones(1).__array_namespace__().__name__ == "array_api_strict"

        import sys
        import array_api_strict.linalg, array_api_strict.sim
        from xpsim import testing
        import xpsim
        from packaging.version import Version

        assert xpsim is array_api_strict
        for name in ["linalg", "sim", "testing"]:
            module = sys.modules["xpsim." + name]
            assert module is sys.modules["array_api_strict." + name] is getattr(xpsim, name)
            assert module.__name__ == "xpsim." + name
        assert Version(array_api_strict.__version__) >= Version("2.3")
        try:
            import array_api_strict.nothing
        except ModuleNotFoundError as error:
            print(error)
    """
    assert "array_api_strict.nothing" in run([*XPSIM_RUN, sys.executable, "main.py"], {"main.py": script})


@pytest.mark.parametrize("pool", ["multiprocessing.get_context('spawn').Pool(1)", "get_reusable_executor(1)"])
def test_a_worker_that_only_unpickles_an_array_has_the_alias(run, pool):
    script = f"""
        import multiprocessing

        def namespace_name(x):
            return x.__array_namespace__().__name__

        if __name__ == "__main__":
            from joblib.externals.loky import get_reusable_executor
            import array_api_strict as xp
            with {pool} as pool:
                print(*pool.map(namespace_name, [xp.ones(2, device=xp.Device("device1"))]))
    """
    assert run([*XPSIM_RUN, sys.executable, "main.py"], {"main.py": script}) == "array_api_strict\n"


@pytest.mark.parametrize(
    "options", [["--xpsim"], ["--xpsim", "-n", "1"], ["-o", "addopts=--xpsim"]], ids=" ".join
)
def test_the_pytest_option_acts_before_conftest_and_reaches_children(run, options):
    output = run([*PYTEST, *options], ALIASED_SUITE)
    assert "xpsim stands in for array_api_strict" in output
    assert "1 passed" in output


def test_without_the_option_the_plugin_changes_nothing(run):
    suite = """
        import os, sys

        def test_untouched():
            assert "numpy" not in sys.modules
            assert not [name for name in os.environ if "XPSIM_ALIAS" in name]
            import array_api_strict, xpsim
            assert array_api_strict is not xpsim and xpsim.__name__ == "xpsim"
    """
    output = run(PYTEST, {"test_suite.py": suite})
    assert "1 passed" in output
    assert "stands in" not in output


def test_the_option_refuses_when_the_real_library_is_already_imported(run):
    output = run([*PYTEST, "-p", "early", "--xpsim"], {"early.py": "import array_api_strict"}, status=4)
    assert "already imported" in output
    assert "xpsim run" in output


def test_run_passes_on_the_arguments_and_the_exit_status(run):
    program = "import sys; print(sys.argv[1:]); sys.exit(7)"
    output = run([*XPSIM_RUN, sys.executable, "-c", program, "--", "--device", "a b"], status=7)
    assert output == "['--', '--device', 'a b']\n"


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [([], 2, "give a command"), (["./absent"], 127, "'./absent'"), (["./main.py"], 126, "python ./main.py")],
)
def test_run_says_why_a_command_cannot_start(run, command, status, message):
    assert message in run([*XPSIM_RUN, *command], {"main.py": ""}, status=status)


def test_the_module_is_still_known_as_xpsim_among_the_frameworks(run):
    program = "import xpsim.frameworks as f, array_api_strict as xp; assert f.get(xp).name == 'xpsim'"
    run([*XPSIM_RUN, sys.executable, "-c", program])


def test_pytest_does_not_warn_when_xpsim_was_imported_before_it(run):
    program = "import sys, xpsim, pytest; sys.exit(pytest.main(['-W', 'error', '-p', 'xpsim']))"
    run([sys.executable, "-c", program], {"test_it.py": "def test_it(): pass"})
