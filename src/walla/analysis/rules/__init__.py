"""Rules that any sound bot keeps, judged on what it heard.

`ledger` and `hearing` follow what a bot has been told, and how firmly. `statements`, `entities`
and `conduct` hold its replies against that. `checker` applies them all, with the team's own.
"""
