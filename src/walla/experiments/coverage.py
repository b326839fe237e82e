"""What experiments tried, and what no dialogue of a run reached."""

import msgspec


class Tried(msgspec.Struct):
    """One experiment at one question."""

    experiment: str
    question: str
    tried: int  # Changes.
    planned: int


class Coverage(msgspec.Struct, kw_only=True):
    tried: list[Tried] = []
    complete: bool = True  # False if the calls ran out, or the bot hung or was lost too often.
    skipped: list[str] = []  # What could not be experimented on, each with the reason.
    unchecked: list[str] = []  # Values that the bot neither says back nor is seen to save.
    unreached_tools: list[str] = []
    unreached_responses: list[str] = []
