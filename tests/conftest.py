import pytest

pytest.register_assert_rewrite("harness")

from harness import Gate  # noqa: E402


@pytest.fixture
def gate(tmp_path):
    gate = Gate(tmp_path)
    yield gate
    gate.close()
