"""Bots that run as programs of their own.

`command` tests any program that prints and reads lines. It runs on a `terminal`, and `activity`
tells when it is waiting for the user. `interpreter` runs a Python bot in its own environment.

>>> from walla.bots.programs.command import words_shown
>>> words_shown("Oslo\\r\\n\\x1b[1mWhich day?\\x1b[0m\\r\\n> ", typed="Oslo")
'Which day?'
"""
