import pytest
from form_bots import config

from walla.config.project import load_project
from walla.demo import FLIGHTS

VENUES = "name,food,area,phone\n" + "".join(
    f"Venue {k},{['thai', 'greek', 'polish'][k % 3]},{['north', 'south'][k // 3 % 2]},555 01{k}\n"
    for k in range(11)
    if k % 6 != 5
)


@pytest.fixture
def domains(tmp_path):
    """One of each shape, with no channel errors."""
    (tmp_path / "venues.csv").write_text(VENUES, encoding="utf-8")
    table = {"entities": {"file": "venues.csv"}, "channel": {"error_rate": 0}}
    optional = {"optional": True}
    return {
        "form": config(),
        "flights": load_project(FLIGHTS, {"channel.error_rate": 0}),
        "search": {
            "slots": {"food": optional, "area": optional, "phone": {"requestable": True}},
            **table,
        },
        "tasks": {
            "slots": {
                "food": {"dontcare": 0.2},
                "area": {},
                "phone": {},
                "people": {"values": [2, 4, 6]},
                "day": {"kind": "date"},
                "forecast": {"values": ["sun", "rain"]},
            },
            "tasks": {
                "book": {"slots": ["food", "people"], "optional": ["area"]},
                "find": {"slots": ["area"], "requestable": ["phone"], "ends": "offer"},
                "weather": {"slots": ["day"], "requestable": ["forecast"], "ends": "offer"},
                "taxi": {"slots": ["day", "people"]},
                "unsubscribe": {},
            },
            **table,
        },
        "wide": {
            "slots": {f"slot{k}": {"values": ["a", "b", "c"]} for k in range(30)},
            "users": {"populations": ["patient"]},
            "channel": {"error_rate": 0},
        },
    }
