"""Rules that any sound bot keeps, judged on what it heard.

`ledger` and `hearing` follow what a bot has been told, and how firmly. `statements`, `commits`,
`entities` and `conduct` hold its replies against that, in the one pass of `audit`. `checker` adds
crashes, and the rules that are functions over a whole dialogue.
"""
