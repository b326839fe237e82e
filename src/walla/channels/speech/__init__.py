"""Users who talk aloud. The libraries of the `speech` extra are imported on use.

`pipeline` takes one phrase through a voice, noise and a recogniser. `media` puts that between
users and a bot, and `playback` makes a stored dialogue's audio again. A speech bot may answer
with its words, which spares Walla from recognising them:

>>> from walla.channels.speech.reply import SpokenReply
>>> SpokenReply.of("Which city?")
SpokenReply(audio=None, text='Which city?', transcript=None)
"""
