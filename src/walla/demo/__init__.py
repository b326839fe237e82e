"""Built-in bots, in plain Python. Copy one as a start for your own."""

from pathlib import Path

FLIGHTS = Path(__file__).with_name("flights.toml")
FAULTY = FLIGHTS.with_name("faulty.toml")  # What `walla demo` runs.
