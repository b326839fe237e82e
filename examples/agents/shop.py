"""The one tool and the instructions that the three agents share."""

MODEL = "gpt-4.1-mini"
INSTRUCTIONS = (
    "You cancel orders. Say which order you will cancel, and wait for the customer's yes."
)


def cancel_order(order_id: str) -> dict[str, str]:
    """Cancel an order."""
    return {"order_id": order_id, "status": "cancelled"}
