"""Results for people and other programs.

A report is a list of `blocks` and `charts`, which `page`, `terminal` and `markdown` each draw in
their own way. `assessment`, `comparison`, `models`, `quality` and `sweep` make those lists, and
`junit` writes results for CI services.

    >>> from walla.report.blocks import Note, Table
    >>> from walla.report.page import Page
    >>> blocks = [Note("<b> stays text"), Table(["Outcome", "Dialogues"], [["success", 97]])]
    >>> "&lt;b&gt; stays text" in Page("My bot", "Run 1", blocks).html()
    True
"""
