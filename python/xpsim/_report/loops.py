"""Which loop a line of source is in."""

import ast
import functools
import linecache
import warnings

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


@functools.lru_cache(maxsize=512)
def _loop_of_each_line(file: str) -> dict[int, int]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError, RecursionError):
        return {}
    loops: dict[int, int] = {}
    # Outer nodes come first, so the innermost has the last word.
    for node in ast.walk(tree):
        if isinstance(node, _FUNCTIONS):
            for line in range(node.lineno, (node.end_lineno or 0) + 1):
                loops.pop(line, None)
        elif isinstance(node, (ast.For, ast.AsyncFor, ast.While, *_COMPREHENSIONS)):
            last = node if isinstance(node, _COMPREHENSIONS) else node.body[-1]
            loops.update(dict.fromkeys(range(node.lineno, (last.end_lineno or 0) + 1), node.lineno))
    return loops


def enclosing_loop(file: str, line: int) -> int | None:
    """The first line of the innermost loop around that line, within its function."""
    return _loop_of_each_line(file).get(line)
