"""Built-in bots, in plain Python. Copy one as a start for your own.

`flights` and `restaurants` speak in acts, and `text_flights` and `text_restaurants` in words.
`faulty` has the two faults of the 1997 paper, whose experiments `paper_1997` repeats. `tables` is a
restaurant's chat bot, and `faulty_tables` is the same with three bugs, which `walla demo` finds.

    >>> import walla
    >>> walla.run(FLIGHTS, n=25, jobs=1).bugs
    []
"""

from pathlib import Path

FLIGHTS = Path(__file__).with_name("flights.toml")
FAULTY = FLIGHTS.with_name("faulty.toml")
TABLES = FLIGHTS.with_name("tables.toml")  # What `walla demo` runs.
