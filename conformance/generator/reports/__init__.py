"""Vectors for what a verifier reports beyond its verdict, in an extended runner protocol."""

from .. import approvals as a
from ..primitives import Json
from .attestations import displays, executions
from .cases import PINS
from .formats import each_format, expectations, repackaging
from .gates import gates
from .remedies import remedies


def suite() -> Json:
    groups = (each_format, expectations, repackaging, gates, remedies, displays, executions)
    vectors = [vector for group in groups for vector in group()]
    return {"suite": "ep-reports-v1", "common": {"pins": PINS, "now": a.NOW}, "vectors": vectors}
