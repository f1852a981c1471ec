"""Decodes the native module's JSON without rounding any number."""

from __future__ import annotations

import json
from decimal import Decimal
from typing import Any


def _fraction(text: str) -> float | Decimal:
    """A float if one prints as exactly this number, and otherwise a `Decimal`."""
    nearest, exact = float(text), Decimal(text)
    return nearest if Decimal(repr(nearest)) == exact else exact


def _integer(text: str) -> int:
    """`int` refuses text of over 4,300 digits, so long numbers go through `Decimal`."""
    return int(text) if len(text) < 100 else int(Decimal(text))


_decoder = json.JSONDecoder(parse_float=_fraction, parse_int=_integer)


def decode(text: str) -> Any:
    return _decoder.decode(text)
