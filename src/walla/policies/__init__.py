"""Learned bots, which `[bot] policy` names. Playing one needs only NumPy.

A `reinforced` policy sees a dialogue as the counts in `situations`, and picks one of the `moves`.
A `supervised` policy copies the bot of a corpus, act by act. `saved` reads and writes both kinds.

>>> from walla.policies.moves import move_names
>>> move_names(["city"])[-4:]
['close', 'request(city)', 'echo and request(city)', 'confirm(city)']
"""
