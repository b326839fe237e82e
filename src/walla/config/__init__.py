"""`walla.toml`: a module for each group of sections, and `project`, which reads the file.

`schema` joins the sections into `Config`. `source` finds the line for an error, `secrets` keeps
keys out of what is stored, and `modules` loads the team's own code.

    >>> from walla.config.project import load_project
    >>> tables = {"bot": {"python": "mybot:Bot"}, "slots": {"city": {"values": ["Oslo", "Lyon"]}}}
    >>> load_project(tables).domain.tasks["main"].slots
    ['city']
"""
