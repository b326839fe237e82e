"""What lies between a user and a bot: errors, and the medium that carries acts.

`medium` passes acts as they are, `text` puts them into words and reads replies back, and `speech`
does so through audio. `mapped` reads and answers a text bot by what probing found. `act_errors`,
`learned_errors` and `word_errors` alter what the bot hears, and `confidence` scores it.
`tool_calls` and `agent_replies` turn an agent's successful calls into commits.

    >>> from random import Random
    >>> from walla.channels.word_errors import WordErrors
    >>> said = "a table for two on Friday"
    >>> WordErrors(0.9, None).garble(said, Random(0)) == said
    False
"""
