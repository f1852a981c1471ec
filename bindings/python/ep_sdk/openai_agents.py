"""For the OpenAI Agents SDK.

@function_tool
@guard(ep, "payments.refund")
def refund(payment_id: str, amount: float) -> str: ...
"""

from typing import Any

from agents import RunContextWrapper
from agents.tool_context import ToolContext

from ._frameworks import Framework, is_a, state_in_attribute

__all__ = ["guard"]

guard = Framework(
    id_annotation=ToolContext[Any],
    is_id_parameter=lambda hint: is_a(hint, RunContextWrapper),
    call_id=lambda context: context.tool_call_id,
    context=lambda hint: state_in_attribute("context") if is_a(hint, RunContextWrapper) else None,
).guard
