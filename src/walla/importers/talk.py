"""A dialogue put together from messages that nobody labelled."""

from walla.dialogue.acts import Speaker
from walla.tables.reader import heading
from walla.dialogue.transcript import Utterance

AUTOMATIC = "automatic"  # The note on an utterance whose acts Walla worked out.
PENDING = "pending"  # That note until then.
NO_USER = "conversations in which no user spoke"

USERS = ("user", "customer", "caller", "client", "visitor", "human", "guest", "usr")
BOTS = ("bot", "assistant", "agent", "system", "chatbot", "ai", "sys")
_SPEAKERS: dict[str, Speaker] = {
    **dict.fromkeys([*USERS, "u", "in", "inbound", "incoming", "enduser"], "user"),
    **dict.fromkeys(
        [*BOTS, "b", "out", "outbound", "outgoing", "virtualagent", "model", "gpt"], "bot"
    ),
}


def speaker_of(name: object) -> Speaker | None:
    return _SPEAKERS.get(heading(str(name)).rstrip(":."))


class Talk:
    """Utterances to be labelled. Acts put in them beforehand are taken as certain."""

    def __init__(self) -> None:
        self.turns: list[Utterance] = []

    def add(self, speaker: Speaker, text: str | None = None) -> Utterance:
        """The utterance that a message joins: a bot's messages in a row are one reply."""
        if speaker == "user" or not self.turns or self.turns[-1].speaker == "user":
            self.turns.append(Utterance(speaker, notes={AUTOMATIC: PENDING}))
        last = self.turns[-1]
        if text:
            last.text = text if last.text is None else f"{last.text}\n{text}"
        return last

    @property
    def has_user(self) -> bool:
        return any(turn.speaker == "user" for turn in self.turns)
