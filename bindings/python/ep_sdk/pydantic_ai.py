"""For Pydantic AI.

@agent.tool
@guard(ep, "payments.refund")
def refund(payment_id: str, amount: float) -> str: ...
"""

from typing import Any

from pydantic_ai import RunContext

from ._frameworks import Framework, is_a, state_in_attribute

__all__ = ["guard"]

guard = Framework(
    id_annotation=RunContext[Any],
    is_id_parameter=lambda hint: is_a(hint, RunContext),
    call_id=lambda context: context.tool_call_id,
    context=lambda hint: state_in_attribute("deps") if is_a(hint, RunContext) else None,
).guard
