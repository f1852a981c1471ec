"""Tests that the log's filters find the requests of a store of format 1."""

from pathlib import Path

import pytest
from test_kept_stores import put_in_place


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_each_filter_finds_the_requests_from_before_the_upgrade(request, gate, database):
    put_in_place(request, gate, Path(__file__).parent / "format-1", database)
    everything = gate.lines("log")
    filters = {
        "--action": lambda each: [each["action"]],
        "--status": lambda each: [each["status"]],
        "--signer": lambda each: [approval["approver"] for approval in each["approvals"]],
    }
    for option, values_of in filters.items():
        values = {value for each in everything for value in values_of(each)}
        assert values
        for value in values:
            expected = [each for each in everything if value in values_of(each)]
            assert gate.lines("log", option, value) == expected
