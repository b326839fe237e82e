"""Public functions that join several layers into one job. Each command calls one of them.

`running` is the main job. It calls `probing` and `experimenting` before the crowd, and `reporting`
after it. `exploring` drafts a configuration first.

    >>> from walla.demo import FAULTY
    >>> from walla.workflows.running import run
    >>> run(FAULTY, n=200, jobs=1).exit_code
    1
"""
