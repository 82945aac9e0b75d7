import pytest

pytest.register_assert_rewrite("oracle.comparison")
