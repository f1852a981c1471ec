"""Tests that a dispute that was open in a store of format 1 still holds decisions back."""

from pathlib import Path

import pytest
from harness import write
from test_kept_stores import put_in_place


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_a_decision_that_rests_on_a_receipt_disputed_in_format_1_is_a_review(
    request, gate, database
):
    put_in_place(request, gate, Path(__file__).parent / "format-1", database)
    write(gate, {"one.json": {"min_receipts": 1, "min_confidence": "pending"}})
    evaluate = ["registry", "evaluate", "acme", "--policy", "@one.json"]
    assert gate.json(*evaluate, expect=3)["decision"] == "review"
    (dispute,) = gate.json("registry", "queue")["disputes"]
    gate.run("registry", "--agent", "acme", "dispute", "withdraw", dispute["dispute_id"])
    assert gate.json(*evaluate)["decision"] == "allow"
