"""On the path only under ``pytest --xpsim`` or ``xpsim run``. Importing it puts xpsim in its place."""

from xpsim._alias import activate

activate()
