import os
from pathlib import Path

import pytest

STAND_INS = Path(__file__).with_name("stand_ins")


@pytest.fixture
def toy(monkeypatch):
    """Puts the toy library on the path of this process and its children. Call it to break it."""
    monkeypatch.syspath_prepend(STAND_INS)
    monkeypatch.setenv("PYTHONPATH", str(STAND_INS), prepend=os.pathsep)
    return lambda fault: monkeypatch.setenv("TOY_FAULT", fault)


@pytest.fixture
def command(capsys):
    """Runs `xpsim conformance ARGUMENT...`, and gives its exit status and all that it printed."""
    from xpsim._cli import main

    def run(*arguments):
        status = main(["conformance", *map(str, arguments)])
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return run
