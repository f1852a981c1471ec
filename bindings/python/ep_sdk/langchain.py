"""For LangChain and LangGraph. In a graph, a pending signoff is an `interrupt`.

@tool
@guard(ep, "payments.refund")
def refund(payment_id: str, amount: float) -> str: ...
"""

from collections.abc import Mapping
from typing import Annotated, Any, get_args

from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import InjectedToolArg, InjectedToolCallId
from langgraph.prebuilt import InjectedState, InjectedStore, ToolRuntime
from langgraph.types import interrupt

from ._arguments import StateOf
from ._errors import EpError, Pending
from ._frameworks import Framework, is_a, message_for_model, state_in_attribute

__all__ = ["guard"]

_BUILT_IN_STATE = (
    "messages",
    "remaining_steps",
    "is_last_step",
    "jump_to",
    "structured_response",
)
_BUILT_IN_CONFIG = ("__", "checkpoint_", "thread_id")


def _interrupt_if_pending(error: EpError) -> str | None:
    """Interrupts a resumable graph. The resume value is ignored, and the gate is asked again."""
    can_resume = "thread_id" in (ensure_config().get("configurable") or {})
    if not (
        isinstance(error, Pending)
        and can_resume
        and "langgraph_node" in ensure_config()["metadata"]
    ):
        return message_for_model(error)
    interrupt({"request_id": error.request_id, "url": error.url, "message": str(error)})
    return None


def _is_marked(hint: Any, kind: type) -> bool:
    return any(is_a(mark, kind) or isinstance(mark, kind) for mark in get_args(hint)[1:])


def _context(hint: Any) -> StateOf | None:
    is_one_field = any(isinstance(mark, InjectedState) and mark.field for mark in get_args(hint))
    if _is_marked(hint, InjectedState) and not is_one_field:
        return _data_in_state
    if _is_marked(hint, InjectedStore) or _is_marked(hint, InjectedToolCallId):
        return lambda _: []
    if hint is RunnableConfig:
        return _data_in_config
    return _data_in_runtime if is_a(hint, ToolRuntime) else None


def _data_in_state(state: Any) -> list[str]:
    fields = state if isinstance(state, Mapping) else getattr(state, "__dict__", {})
    return [name for name in fields if name not in _BUILT_IN_STATE]


def _data_in_config(config: RunnableConfig | None) -> list[str]:
    keys = (config or {}).get("configurable") or {}
    return [f"configurable.{key}" for key in keys if not key.startswith(_BUILT_IN_CONFIG)]


def _data_in_runtime(runtime: Any) -> list[str]:
    return [
        *state_in_attribute("context")(runtime),
        *(f"config.{path}" for path in _data_in_config(getattr(runtime, "config", None))),
        *(f"state.{path}" for path in _data_in_state(getattr(runtime, "state", None))),
    ]


guard = Framework(
    id_annotation=Annotated[str, InjectedToolCallId],
    is_id_parameter=lambda hint: _is_marked(hint, InjectedToolCallId),
    call_id=str,
    context=_context,
    is_injected=lambda hint: _is_marked(hint, InjectedToolArg),
    on_refusal=_interrupt_if_pending,
).guard
