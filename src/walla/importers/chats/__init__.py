"""Chats with a language model, in each provider's or framework's shape.

`messages` reads a message of any shape as `events`, with a module for each shape that needs one.
`turns` makes a dialogue's utterances from those events.

>>> from walla.importers.chats.messages import read_message
>>> read_message({"role": "model", "parts": [{"text": "Which city?"}]})
[Said(speaker='bot', text='Which city?')]
"""
