"""Results for people and other programs.

A report is a list of `blocks` and `charts`, which `page`, `terminal` and `markdown` each draw in
their own way. `assessment`, `comparison`, `models`, `quality` and `sweep` make those lists.
"""
