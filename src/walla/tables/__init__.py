"""Tables and JSON files as people save them: any common separator, a title row, dates in any style.

`reader` finds the header and yields each row with its place in the file. `cells` reads a column's
values. `spreadsheets`, `json_records` and `text_files` read workbooks, JSON and text.

    >>> from pathlib import Path
    >>> from walla.tables.reader import read_table
    >>> _ = Path("rooms.csv").write_text("Our rooms\\nRoom;Price (EUR)\\nAttic;80\\n")
    >>> read_table(Path("rooms.csv"), ["room", "price"])
    [('rooms.csv:3', {'room': 'Attic', 'price': '80'})]
"""
