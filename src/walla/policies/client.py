"""`PolicyClient`: a learned bot, which answers all the dialogues of a round at once."""

from collections.abc import Iterator, Sequence
from typing import Any, Generic, Protocol, TypeVar

from walla.bots.client import BotClient
from walla.bots.conversation import Conversation
from walla.dialogue.acts import Act


class Memory(Protocol):
    """What a policy keeps for one dialogue."""

    def hear(self, acts: list[Act], confidence: float) -> None: ...

    def say(self, acts: list[Act]) -> None: ...


M = TypeVar("M", bound=Memory)


class PolicyClient(BotClient, Generic[M]):
    """A subclass writes `begin` and `turns`. It is told only what the bot heard."""

    capacity = 256

    def begin(self, key: int) -> M:
        """`key` is the dialogue's source of chance."""
        raise NotImplementedError

    def turns(self, memories: list[M]) -> list[list[Act]]:
        """The bot's next turn in each dialogue. None may depend on the other dialogues."""
        raise NotImplementedError

    def respond(self, conversation: Conversation, message: Any) -> Any:
        return next(self.respond_to_all([(conversation, message)]))

    def respond_to_all(self, calls: Sequence[tuple[Conversation, Any]]) -> Iterator[Any]:
        for conversation, heard in calls:
            if conversation.bot is None:
                conversation.bot = self.begin(conversation.dialogue_state.key)
            if heard:  # The opening is empty.
                conversation.bot.hear(heard, heard.confidence)
        memories = [conversation.bot for conversation, _ in calls]
        turns = self.turns(memories) if calls else []
        for memory, acts in zip(memories, turns, strict=True):
            memory.say(acts)
        return iter(turns)
