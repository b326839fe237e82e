"""Made-up values for a slot whose source lists none, chosen by what its name says it holds."""

from walla.dialogue.acts import Value
from walla.state.tools import words

_EXAMPLES: dict[str, list[Value]] = {
    "email mail": ["guest1@example.com", "guest2@example.org", "guest3@example.net"],
    "phone telephone mobile tel": ["202 555 0143", "312 555 0178", "415 555 0112"],
    "zip zipcode postcode postal": ["10001", "60614", "94103"],
    "url uri website link": ["https://example.com/a", "https://example.org/b"],
    "id ids code reference ref handle username": ["A1001", "B2002", "C3003"],
    "city town origin destination location": ["Boston", "Denver", "Seattle"],
    "country": ["Canada", "France", "Japan"],
    "address street": ["12 Mill Road", "48 Park Avenue", "7 Station Street"],
    "title subject topic": ["Broken screen", "Late delivery", "Wrong invoice"],
    "description message comment comments note notes reason feedback summary problem issue": [
        "The screen stays black after starting", "The parcel came a week late",
        "The invoice shows the wrong total",
    ],
    "number": ["40012", "58230", "71945"],
}  # fmt: skip


def example_values(slot: str) -> list[Value]:
    """The first sort that fits counts, so an `email_address` is no street. Empty if none fits."""
    own = set(words(slot))
    return next((values for names, values in _EXAMPLES.items() if own & set(names.split())), [])
