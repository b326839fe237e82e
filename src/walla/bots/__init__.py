"""How the engine calls a bot: in Python, as a program, or at an address.

`connect` makes the `BotClient` that `[bot]` describes. For a `url`, the client gives each turn to
a `Connector` from `protocols`, which sends it through `HttpClient`. `hooks` runs the team's own
functions around a dialogue, and `messages` finds the words and buttons in a bot's JSON:

>>> from walla.bots.messages import read_messages
>>> read_messages({"text": "Which size?", "buttons": [{"title": "Small"}]}).text
'Which size?\\n[Small]'
"""
