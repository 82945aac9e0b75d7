"""The type stubs say what the extension does."""

import ast
import inspect
from pathlib import Path

import pytest
from catalogue import FUNCTIONS, MODULES, stub, stub_of

import xpsim as xp


def signature_in(definition):
    """A stub's signature, without its annotations."""
    bare = ast.parse(ast.unparse(definition)).body[0]
    for node in ast.walk(bare):
        if isinstance(node, ast.arg):
            node.annotation = None
    return inspect.signature(eval(f"lambda {ast.unparse(bare.args)}: None"))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_has_its_stubs_signature_and_a_docstring(name):
    assert inspect.signature(FUNCTIONS[name]) == signature_in(stub_of(name))
    assert FUNCTIONS[name].__doc__.endswith(".")


@pytest.mark.parametrize("module", MODULES.values(), ids=lambda module: module.__name__)
def test_a_stub_declares_the_public_names_and_no_others(module):
    declared = set()
    for node in ast.parse(Path(module.__file__).with_suffix(".pyi").read_text()).body:
        if isinstance(node, ast.FunctionDef):
            declared.add(node.name)
        elif isinstance(node, ast.AnnAssign) and ast.unparse(node.annotation) != "TypeAlias":
            declared.add(node.target.id)
        elif isinstance(node, ast.ImportFrom):
            declared.update(alias.name for alias in node.names if alias.asname == alias.name)
    assert declared == {*module.__all__, *(["Array", "DType"] if module is xp else [])}


def test_the_arrays_stub_has_its_methods():
    methods = [node for node in stub("_core")["Array"].body if isinstance(node, ast.FunctionDef)]
    for method in methods:
        actual = vars(xp.Array).get(method.name)
        assert actual is not None or method.name == "__buffer__"  # Which Python 3.11 does not show.
        if inspect.ismethoddescriptor(actual) and not isinstance(actual, type(object.__init__)):
            actual, declared = (
                [*s.parameters.values()] for s in (inspect.signature(actual), signature_in(method))
            )
            assert actual[1:] == declared[1:]
    assert {name for name in vars(xp.Array) if name[0] != "_"} <= {method.name for method in methods}
