"""For LangChain and LangGraph. In a graph, a pending signoff is an `interrupt`.

@tool
@guard(ep, "payments.refund")
def refund(payment_id: str, amount: float) -> str: ...
"""

from typing import Annotated, Any, get_args

from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import InjectedToolCallId
from langgraph.prebuilt import ToolRuntime
from langgraph.types import interrupt

from ._adapting import Framework, is_a, tell_the_model
from ._errors import EpError, Pending

__all__ = ["guard"]


def _hold(error: EpError) -> str | None:
    """Whatever the graph is resumed with, the gate is asked again."""
    can_resume = "thread_id" in (ensure_config().get("configurable") or {})
    if not (
        isinstance(error, Pending)
        and can_resume
        and "langgraph_node" in ensure_config()["metadata"]
    ):
        return tell_the_model(error)
    interrupt({"request_id": error.request_id, "url": error.url, "message": str(error)})
    return None


def _is_call_id(hint: Any) -> bool:
    return any(
        mark is InjectedToolCallId or isinstance(mark, InjectedToolCallId)
        for mark in get_args(hint)
    )


guard = Framework(
    carrier=Annotated[str, InjectedToolCallId],
    is_carrier=_is_call_id,
    call_id=str,
    is_context=lambda hint: hint is RunnableConfig or is_a(hint, ToolRuntime),
    on_refusal=_hold,
).guard
