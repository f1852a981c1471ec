"""For LangChain and LangGraph. In a graph, a pending signoff is an `interrupt`.

@tool
@guard(ep, "payments.refund")
def refund(payment_id: str, amount: float) -> str: ...
"""

from typing import Annotated, Any, get_args

from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import InjectedToolArg, InjectedToolCallId
from langgraph.prebuilt import InjectedState, InjectedStore, ToolRuntime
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


def _is_marked(hint: Any, kind: type) -> bool:
    return any(is_a(mark, kind) or isinstance(mark, kind) for mark in get_args(hint)[1:])


def _is_context(hint: Any) -> bool:
    is_one_field = any(isinstance(mark, InjectedState) and mark.field for mark in get_args(hint))
    is_state = _is_marked(hint, InjectedState) and not is_one_field
    is_the_graphs = is_state or _is_marked(hint, InjectedStore)
    return is_the_graphs or hint is RunnableConfig or is_a(hint, ToolRuntime)


guard = Framework(
    carrier=Annotated[str, InjectedToolCallId],
    is_carrier=lambda hint: _is_marked(hint, InjectedToolCallId),
    call_id=str,
    is_context=_is_context,
    is_injected=lambda hint: _is_marked(hint, InjectedToolArg),
    on_refusal=_hold,
).guard
