"""The pytest fixtures of `ep_sdk.testing`.

pytest imports this in every run. It is apart from `ep_sdk`, so that a run which does not use the
fixtures does not load that package.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ep_sdk.testing import Gate


@pytest.fixture
def ep_policy() -> str:
    """The TOML text of the policy of `ep_gate`. Override it, or parametrize a test with it."""
    return ""


@pytest.fixture
def ep_gate(ep_policy: str) -> Iterator[Gate]:
    """A temporary gate, which every ep client uses until the test ends."""
    from ep_sdk.testing import Gate

    with Gate(policy=ep_policy) as gate:
        yield gate
