"""The child process: runs the programs that it is sent, so that a crash ends only this process.

It is started by path and needs only the standard library, so it imports nothing but what the
programs do. Arguments: the file descriptor of its connection.
"""

import functools
import json
import signal
import sys
import warnings
from multiprocessing.connection import Connection
from types import CodeType
from typing import Any

_FILE_NAME = "<conformance>"


@functools.cache
def _compiled(source: str) -> CodeType:
    return compile(source, _FILE_NAME, "exec", optimize=0)  # the checks are assert statements


def _is_own_assertion(error: BaseException) -> bool:
    frame = error.__traceback__
    while frame is not None and frame.tb_next is not None:
        frame = frame.tb_next
    in_program = frame is not None and frame.tb_frame.f_code.co_filename == _FILE_NAME
    return type(error) is AssertionError and in_program


def _run(steps: list[str], scope: dict[str, Any]) -> dict[str, Any]:
    for index, step in enumerate(steps):
        try:
            exec(_compiled(step), scope)
        except BaseException as error:  # a library may even raise SystemExit
            return {
                "ending": "asserted" if _is_own_assertion(error) else "raised",
                "message": str(error),
                "classes": [cls.__name__ for cls in type(error).__mro__],
                "in_last_step": index == len(steps) - 1,
            }
    return {"ending": "finished", "answer": scope.get("answer")}


def _serve(connection: Connection) -> None:
    warnings.simplefilter("ignore")
    sys.path[:] = json.loads(connection.recv_bytes())
    shared: dict[str, Any] = {"__name__": "__main__"}
    while True:
        request = json.loads(connection.recv_bytes())
        for steps in request["programs"]:
            signal.alarm(request["alarm"])  # ends a hang even if the parent has been killed
            scope = shared if request["keep"] else dict(shared)
            result = _run(steps, scope)
            if scope is not shared:
                scope.clear()  # so that a crash in a destructor is laid at this program's door
            signal.alarm(0)
            connection.send_bytes(json.dumps(result, default=str).encode())


if __name__ == "__main__":
    try:
        _serve(Connection(int(sys.argv[1])))
    except (EOFError, ConnectionError):
        sys.exit()
