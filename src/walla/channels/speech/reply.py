"""What a speech bot may answer with, where WAV bytes or a string are not enough."""

import msgspec


class SpokenReply(msgspec.Struct, frozen=True):
    """`text` is what the bot says, and spares Walla from recognising `audio`.

    `transcript` is what the bot heard. Without it, no finding about a value can be a bug.
    """

    audio: bytes | None = None
    text: str | None = None
    transcript: str | None = None

    @classmethod
    def of(cls, given: object) -> "SpokenReply":
        """Whatever a speech bot returned, checked. Raises TypeError if it is no reply."""
        if isinstance(given, cls):
            audio, text, transcript = given.audio, given.text, given.transcript
            if isinstance(audio, bytes | None) and all(
                isinstance(words, str | None) for words in (text, transcript)
            ):
                return given
        elif isinstance(given, bytes | bytearray | memoryview):
            return cls(audio=bytes(given))
        elif isinstance(given, str | None):
            return cls(text=given)
        raise TypeError("a reply is WAV bytes, text, or a walla.SpokenReply of them.")
