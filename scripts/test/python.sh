build _core
XPSIM_REQUIRE_PARTNERS=1 python -m pytest -q
