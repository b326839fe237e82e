"""The types that every other package uses: acts, utterances, dialogues, goals and domains.

A `Dialogue` is a list of `Utterance`s. Each holds the `Act`s that it means, and its words if any:

    >>> from walla import Act, Dialogue, Goal, Utterance
    >>> turns = [
    ...     Utterance("bot", [Act("request", "city")], "Which city?"),
    ...     Utterance("user", [Act("inform", "city", "Oslo")], "Oslo, please"),
    ... ]
    >>> dialogue = Dialogue("1", turns, Goal({"city": "Oslo"}))
    >>> print(*dialogue.turns[1].acts)
    inform(city=Oslo)

A `Domain` lists a bot's slots and tasks. `kinds` reads numbers, amounts, dates and times.
"""
