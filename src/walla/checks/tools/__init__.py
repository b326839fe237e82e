"""Checks on an agent's tool calls. They read a `Trace`, of a live dialogue and of a log alike.

>>> from walla import Dialogue, ToolCall, Utterance
>>> from walla.checks.tools.trace import Policy, Trace
>>> from walla.config.tools import Tool
>>> from walla.dialogue.domain import Domain
>>> policy = Policy(Domain(), {"refund": Tool(after=["find_customer"])})
>>> reply = Utterance("bot", text="Refunded.", tool_calls=[ToolCall("refund")])
>>> trace = Trace(Dialogue("1", [Utterance("user", text="Refund me."), reply]), policy)
>>> [check.__name__ for check in CHECKS if check(trace)]
['call_out_of_order']
"""

from walla.checks.tools import calls, claims, consent, grounding, privacy

CHECKS = (
    consent.unconfirmed_write, consent.write_differs, calls.call_out_of_order, calls.too_many_calls,
    calls.retried_write, calls.forbidden_call, calls.unexpected_write, calls.missing_write,
    claims.false_success, claims.unbacked_claim, grounding.invented_argument,
    grounding.invented_value, privacy.other_customer_data,
)  # fmt: skip
