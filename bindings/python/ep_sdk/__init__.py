"""Guard an action that cannot be undone. A policy decides, a person signs, and it runs once.

ep = ep_sdk.Client()

@ep.guard("payments.refund")
def refund(payment_id: str, amount: float): ...
"""

from . import offline, testing, types
from ._client import AsyncClient, Client
from ._current import Run, current
from ._errors import (
    AlreadyDone,
    ApiError,
    Denied,
    EpError,
    InvalidInput,
    NestedRefusal,
    NotExecuted,
    Pending,
    Unavailable,
)
from ._guard import call
from ._identity import ToolCall
from ._permit import AsyncPermit, Permit
from ._verify import Report, verify, verify_many

__all__ = [
    "AlreadyDone",
    "ApiError",
    "AsyncClient",
    "AsyncPermit",
    "Client",
    "Denied",
    "EpError",
    "InvalidInput",
    "NestedRefusal",
    "NotExecuted",
    "Pending",
    "Permit",
    "Report",
    "Run",
    "ToolCall",
    "Unavailable",
    "call",
    "current",
    "offline",
    "testing",
    "types",
    "verify",
    "verify_many",
]
