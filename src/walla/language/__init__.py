"""Acts to words and back: a `Speaker` phrases users' turns, and a `Listener` reads text.

    >>> from walla.dialogue.domain import Domain, Slot
    >>> from walla.language.context import Context
    >>> from walla.language.listener import Listener
    >>> listener, context = Listener(Domain(slots={"city": Slot(values=["Oslo"])})), Context()
    >>> reading = listener.bot("Hello! Which city would you like?", context)
    >>> [str(act) for act in reading.acts], reading.sure
    (['request(city)'], True)
    >>> [str(act) for act in listener.user("Oslo, please", context).acts]
    ['inform(city=Oslo)']

A reply is read in these steps:

    known        takes out the phrases whose meaning the configuration gives
    lexicon      finds values, with `ordered` for dates and numbers, and `codes` for phone numbers
    sentences    splits the rest, and has `classifier` give each sentence one of `sentence_types`
    topics       tells which slot a question or a value is about
    stated       compares each value with what the user gave
    bot_turns    puts these together as acts, with a confidence

`user_turns` does the last step for users' words. `leaks` finds placeholders and stack traces in a
reply, and `suggestions` writes known phrases for the replies that were unclear.
"""
