"""Finding out how a text bot works by trying answers at each of its prompts.

`map_bot` holds probe dialogues within a budget of calls, and returns a `BotMap`: which slot each
prompt asks for and in what form, which replies are rejections, where values are said back, and
where a task ends. A run reads and answers the bot by that map.

    >>> import walla
    >>> from walla.demo import FLIGHTS
    >>> from walla.engine.context import RunContext
    >>> from walla.engine.supervisor import Supervisor
    >>> from walla.explore.mapping import map_bot
    >>> bot = {"bot.python": "walla.demo.text_flights:TextFlightBot", "bot.level": "text"}
    >>> with Supervisor(RunContext(walla.load_project(FLIGHTS, bot))) as supervisor:
    ...     bot_map, probes = map_bot(supervisor, calls=600)
    >>> sorted({prompt.slot for prompt in bot_map.prompts if prompt.slot})
    ['day', 'destination', 'origin', 'time']

`answers` lists what can be tried, and `prober` chooses among them. `graph` works out from the
transcripts which answers led where, and `endings` where tasks end. `slots`, `prompts` and
`templates` turn that into the map. `drafting` writes a configuration where there is none.
"""
