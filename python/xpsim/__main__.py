"""``python -m xpsim`` is the ``xpsim`` command."""

import sys

from xpsim._cli import main

if __name__ == "__main__":
    sys.exit(main())
