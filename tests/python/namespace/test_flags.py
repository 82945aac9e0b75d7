"""Revisions of the standard, and its optional parts."""

import ast
import inspect
import os
import subprocess
import sys
from pathlib import Path

import pytest
from catalogue import FUNCTIONS, call, example

import xpsim as xp

REVISIONS = ["2021.12", "2022.12", "2023.12", "2024.12", "2025.12"]
DEFAULTS = {
    "api_version": "2025.12",
    "boolean_indexing": True,
    "data_dependent_shapes": True,
    "enabled_extensions": ("linalg", "fft"),
}


@pytest.fixture(autouse=True)
def restored_flags():
    yield
    xp.reset_array_api_strict_flags()


def is_refused(name, arguments, **flags):
    with xp.ArrayAPIStrictFlags(**flags):
        try:
            call(name, arguments)
        except (RuntimeError, TypeError) as error:
            assert "flag" in str(error)
            return True
    return False


def test_each_revision_adds_functions():
    examples = {name: example(name, None) for name in FUNCTIONS}
    refused = [{n for n in FUNCTIONS if is_refused(n, examples[n], api_version=r)} for r in REVISIONS]
    assert [len(names) for names in refused] == [41, 22, 10, 4, 0]
    assert refused[3] == {"broadcast_shapes", "isin", "linalg.eig", "linalg.eigvals"}


@pytest.mark.skipif(
    "ARRAY_API_SPEC" not in os.environ, reason="set ARRAY_API_SPEC to a data-apis/array-api checkout"
)
@pytest.mark.parametrize("revision", REVISIONS)
def test_a_revision_offers_just_what_the_standards_own_stubs_have(revision):
    standard = {}
    for path in Path(os.environ["ARRAY_API_SPEC"], "src/array_api_stubs", f"_{revision[:4]}_12").glob(
        "[a-z]*.py"
    ):
        prefix = f"{path.stem}." if path.stem in ("linalg", "fft") else ""
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.FunctionDef) and path.stem not in ("info", "data_types"):
                standard[prefix + node.name] = {a.arg for a in ast.walk(node.args) if isinstance(a, ast.arg)}
    assert standard.keys() <= FUNCTIONS.keys()
    for name, function in FUNCTIONS.items():
        arguments = example(name, None)
        assert is_refused(name, arguments, api_version=revision) == (name not in standard), name
        if name in standard:
            parameters = inspect.signature(function).parameters.keys()
            assert standard[name] <= parameters, name
            for parameter in parameters - arguments.keys():
                value = {"device": xp.Device(), "dtype": xp.float32, "copy": True}.get(parameter)
                refused = value is not None and is_refused(
                    name, {**arguments, parameter: value}, api_version=revision
                )
                assert refused == (parameter not in standard[name]), (name, parameter)


@pytest.mark.parametrize(
    ("source", "revision"),
    [
        ("xp.linalg.trace(x, dtype=xp.float32)", "2022.12"),
        ("xp.astype(x, xp.float32, device=x.device)", "2023.12"),
        ("xp.from_dlpack(x, copy=True)", "2023.12"),
        ("x.__dlpack__(max_version=(1, 0))", "2023.12"),
        ("xp.__array_namespace_info__()", "2023.12"),
        ("xp.fft.fftfreq(2, dtype=xp.float32)", "2024.12"),
        ("xp.add(x, 1)", "2024.12"),
        ("xp.where(x > 0, 1, x)", "2024.12"),
        ("xp.result_type(x, 1)", "2024.12"),
        ("xp.mean(x * 1j)", "2024.12"),
        ("xp.searchsorted(x[0, :], 1)", "2025.12"),
    ],
)
def test_an_argument_is_refused_before_its_revision(source, revision):
    names = {"xp": xp, "x": xp.eye(2)}
    xp.set_array_api_strict_flags(api_version=revision)
    eval(source, names)
    xp.set_array_api_strict_flags(api_version=REVISIONS[REVISIONS.index(revision) - 1])
    with pytest.raises((TypeError, RuntimeError), match=f"needs revision {revision}"):
        eval(source, names)


def test_earlier_revisions_keep_their_meanings():
    x = xp.ones((2, 3), dtype=xp.float32)
    with xp.ArrayAPIStrictFlags(api_version="2022.12"):
        assert xp.sum(x).dtype == xp.prod(x).dtype == xp.linalg.trace(x).dtype == xp.float64
        assert xp.sum(x.to_device(xp.Device("no_x64"))).dtype == xp.float32
        assert xp.vecdot(x, x, axis=0).shape == (3,)
    with xp.ArrayAPIStrictFlags(api_version="2023.12"):
        info = xp.__array_namespace_info__()
        assert xp.sum(x).dtype == xp.float32
        assert type(xp.broadcast_arrays(x)) is type(xp.meshgrid()) is type(info.devices()) is list
        assert "max dimensions" not in info.capabilities()
    assert type(xp.broadcast_arrays(x)) is type(xp.meshgrid()) is type(info.devices()) is tuple


def test_data_dependent_shapes_can_be_disabled():
    refused = {n for n in FUNCTIONS if is_refused(n, example(n, None), data_dependent_shapes=False)}
    assert refused == {"nonzero", "repeat", "unique_all", "unique_counts", "unique_inverse", "unique_values"}
    xp.set_array_api_strict_flags(data_dependent_shapes=False)
    x = xp.ones(2)
    assert xp.repeat(x[x > 0], 2).shape == (4,)
    capabilities = xp.__array_namespace_info__().capabilities()
    assert capabilities == {"boolean indexing": True, "data-dependent shapes": False, "max dimensions": 64}


@pytest.mark.parametrize("capability", ["boolean indexing", "data-dependent shapes"])
def test_a_refusal_names_the_capability_and_its_flag(capability):
    flag = capability.replace(" ", "_").replace("-", "_")
    x = xp.ones(2)
    with xp.ArrayAPIStrictFlags(**{flag: False}), pytest.raises(RuntimeError, match=f"{capability}.*{flag}"):
        xp.unique_values(x[x > 0])


def test_boolean_indexing_can_be_disabled():
    xp.set_array_api_strict_flags(boolean_indexing=False)
    x = xp.ones(2)
    with pytest.raises(RuntimeError, match="boolean_indexing"):
        x[x > 0]
    with pytest.raises(RuntimeError, match="boolean_indexing"):
        x[x > 0] = 2
    assert xp.nonzero(x)[0].shape == (2,)


def test_an_extension_can_be_disabled():
    matmul, x = xp.linalg.matmul, xp.eye(2)
    with xp.ArrayAPIStrictFlags(enabled_extensions=["fft"]):
        assert (hasattr(xp, "linalg"), "linalg" in xp.__all__, hasattr(xp, "fft")) == (False, False, True)
        with pytest.raises(RuntimeError, match="linalg extension"):
            matmul(x, x)
        xp.matmul(x, x)
    assert xp.linalg.matmul is matmul
    assert xp.__all__.count("linalg") == 1


def test_managers_nest_and_restore():
    manager = xp.ArrayAPIStrictFlags(api_version="2021.12")
    with xp.ArrayAPIStrictFlags(boolean_indexing=False):
        with manager, manager:
            assert (xp.__array_api_version__, hasattr(xp, "fft")) == ("2021.12", False)
        assert xp.get_array_api_strict_flags() == {**DEFAULTS, "boolean_indexing": False}
    assert xp.get_array_api_strict_flags() == DEFAULTS


def test_asking_an_array_for_a_revision_sets_the_flag():
    assert xp.ones(1).__array_namespace__(api_version="2023.12") is xp
    assert xp.__array_api_version__ == "2023.12"


@pytest.mark.parametrize(
    "flags",
    [
        {"api_version": "2020.10"},
        {"enabled_extensions": ["signal"]},
        {"api_version": "2021.12", "enabled_extensions": ["fft"]},
    ],
)
def test_a_bad_flag_changes_nothing(flags):
    with pytest.raises(ValueError, match=r"Unsupported|needs revision"):
        xp.set_array_api_strict_flags(boolean_indexing=False, **flags)
    assert xp.get_array_api_strict_flags() == DEFAULTS


def run_with(program, **variables):
    environment = {**os.environ, **{f"ARRAY_API_STRICT_{name}": value for name, value in variables.items()}}
    command = [sys.executable, "-c", f"import xpsim as xp; {program}"]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_the_environment_sets_the_flags():
    result = run_with(
        "print(*xp.get_array_api_strict_flags().values())",
        API_VERSION="2023.12",
        BOOLEAN_INDEXING="False",
        DATA_DEPENDENT_SHAPES="true",
        ENABLED_EXTENSIONS="",
    )
    assert result.stdout == "2023.12 False True ()\n"


def test_a_bad_variable_is_reported_on_first_use_and_not_on_import():
    result = run_with("print('imported'); xp.zeros(1)", BOOLEAN_INDEXING="yes")
    assert result.stdout == "imported\n"
    assert "ValueError: ARRAY_API_STRICT_BOOLEAN_INDEXING: 'yes'" in result.stderr
