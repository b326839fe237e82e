"""The medium of words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, TypeAlias

import msgspec

from walla.chance import generator
from walla.channels.agent_replies import AgentReplies
from walla.channels.mapped import MappedBot, Position
from walla.channels.medium import ActMedium, malformed
from walla.channels.tool_calls import ToolCommits, storable_calls
from walla.channels.word_errors import Confusions, WordErrors
from walla.config.project import Project
from walla.dialogue.acts import Act
from walla.dialogue.transcript import Utterance
from walla.language.bot_map import BotMap
from walla.language.buttons import Buttons
from walla.language.certain import merged
from walla.language.context import Context, Reading, slots_in
from walla.language.listener import Listener
from walla.language.reply import Button, Reply
from walla.language.reply_parts import split_reply
from walla.language.speaker import Speaker
from walla.state.dialogue_state import DialogueState
from walla.state.ontology import Ontology
from walla.users.populations import population_named

MAX_REPLY = 16 << 20  # Characters.

_PLAIN_EVERY = 3  # Users.


@dataclass(slots=True)
class TextMemory:
    """What the medium keeps for one dialogue."""

    state: DialogueState
    rng: Random
    replay: bool
    indirect: float  # How often this user puts a turn in a harder way.
    varied: bool  # This user's words may come from a corpus or a language model.
    context: Context = field(default_factory=Context)
    buttons: Sequence[Button] = ()  # In the bot's last reply.
    position: Position | None = None  # In the bot's map, if there is one.
    task: int = 0  # The one that `context` is about.


Spoken: TypeAlias = list[tuple[TextMemory, Utterance]]
Hearing: TypeAlias = Callable[[Spoken], list[str]]  # The words that the bot gets for each turn.


class TextMedium:
    """Phrases what users say, and reads what bots answer."""

    def __init__(self, project: Project, ontology: Ontology) -> None:
        config, self.domain = project.config, ontology.domain
        self.explore, self.listener = config.explore, Listener.of(project)
        self.speaker = Speaker(self.listener)
        self.chooser = Buttons(self.listener)
        self.acts, self.agent = ActMedium(ontology), AgentReplies(project)
        self.commits = ToolCommits(project)
        bot_map = msgspec.convert(project.bot_map, BotMap | None)
        self.mapped = MappedBot(bot_map, self.domain) if bot_map and bot_map.prompts else None
        self.hearing = _word_errors(project)
        self.indirect = {n: population_named(project, n).indirect for n in config.population_names}
        self.model = None
        self.borrowed = None
        if config.language.corpus:
            from walla.language.borrowed import BorrowedPhrases
            from walla.store.store import Store

            corpus = Store(project.path(config.language.corpus))
            roles = corpus.manifest.roles
            self.borrowed = BorrowedPhrases(corpus, roles, self.listener, self.speaker)
        if config.language.model:
            from walla.language.model import LanguageModel

            self.model = LanguageModel(project, config.language.model, self.listener)

    def begin(self, state: DialogueState, *, replay: bool) -> TextMemory:
        # Only Walla's own plain words can show a bug, so replays and some users keep to them.
        varied = bool(self.borrowed or self.model) and state.key % _PLAIN_EVERY > 0
        indirect = 0.0 if replay else self.indirect.get(state.dialogue.population or "", 0.0)
        rng = generator(state.key, "wording")
        self.commits.begin(state)
        memory = TextMemory(state, rng, replay, indirect, varied and not replay)
        if self.mapped:
            memory.position = self.mapped.begin()
            state.limits = self.mapped.limits(memory.position)
        return memory

    def opening(self) -> Any:
        return ""

    def rephrasings(self, acts: Sequence[Act]) -> list[str]:
        """Distinct plain wordings of a turn, the plainest first."""
        return self.speaker.rephrasings(acts)

    def encode(self, turns: Sequence[tuple[TextMemory, Utterance]]) -> list[Any]:
        fresh = [(memory, turn) for memory, turn in turns if turn.text is None]
        spoken = [(memory, turn) for memory, turn in turns if self._word(memory, turn)]
        if self.model and (varied := [(memory, turn) for memory, turn in spoken if memory.varied]):
            asked = [
                (turn.text or "", tuple(turn.received.acts), memory.rng.getrandbits(63))
                for memory, turn in varied
            ]
            for (_, turn), text in zip(varied, self.model.reword(asked), strict=True):
                turn.text, turn.sure = text, turn.sure and text == turn.text
        for memory, turn in spoken:
            goal, so_far = memory.state.task.goal, memory.state.dialogue.turns
            if self.model and not memory.replay and (words := self.model.answer(goal, so_far)):
                turn.text, turn.sure = words, False
        if self.hearing and (live := [each for each in fresh if _may_be_misheard(*each)]):
            for (_, turn), heard in zip(live, self.hearing(live), strict=True):
                turn.heard_text = None if heard == turn.text else heard
        return [turn.text if turn.heard_text is None else turn.heard_text for _, turn in turns]

    def decode(self, memory: TextMemory, reply: Any) -> Utterance:
        if type(reply) is str and len(reply) < MAX_REPLY and reply.isascii():
            checked, text, wording = _NOTHING_CERTAIN, reply, reply
        else:
            checked = self.commits.follow(memory.state, self._checked(reply))
            text, wording = checked.text, checked.wording
        reading = self.listener.words(wording, memory.context)
        if self.model:
            [reading] = self.model.reread([text], [reading], memory.state.dialogue.turns)
        if self.mapped and memory.position:
            reading = self._by_map(memory, text, checked.buttons, reading)
        turn = Utterance("bot", text=text, token_use=checked.token_use)
        has_tool = bool(self.domain.tasks[str(memory.state.task.spec.name.spelled)].tool)
        if has_tool or checked.tool_calls or memory.state.task.goal.writes:
            reading = self.agent.corrected(reading, memory.state.task, text, checked.tool_calls)
        if has_tool or checked is not _NOTHING_CERTAIN:
            reading = self._with_certain_acts(reading, checked, turn, has_tool)
        turn.acts, turn.sure, memory.buttons = list(reading.acts), reading.sure, checked.buttons
        memory.context.bot_said(reading.acts, text)
        return turn

    def _by_map(
        self, memory: TextMemory, text: str, buttons: Sequence[Button], worded: Reading
    ) -> Reading:
        """The map outranks the reader, and a phrase that the team declared outranks both."""
        assert self.mapped
        assert memory.position
        state, before = memory.state, memory.position.prompt
        found = self.mapped.read(memory.position, text, buttons, worded, memory.context)
        state.limits = self.mapped.limits(memory.position)
        if found.sure:
            self.mapped.note_taken(before, memory.position, state)
        declared = {(act.name, act.slot) for act in self.listener.declared(text)}
        if any(act.name == "done" for act in found.acts):  # The next task's question may follow.
            declared = {(name, slot) for name, slot in declared if name not in ("request", "greet")}
        return found if declared <= {(act.name, act.slot) for act in found.acts} else worded

    def _word(self, memory: TextMemory, turn: Utterance) -> bool:
        """Give a turn its text. False if it had one, or presses a button: nothing is spoken."""
        context, acts = memory.context, tuple(turn.acts if turn.heard is None else turn.heard)
        if turn.task != memory.task:
            context.move, memory.task = None, turn.task
            context.told.clear()
        if self.mapped and memory.position:
            needed = self.mapped.say(memory.position, acts)
            turn.text = needed if turn.text is None else turn.text
        if turn.text is None and memory.buttons:
            turn.text = self.chooser.press(memory.buttons, acts, context)
        if speaks := turn.text is None:
            draw, indirect = memory.rng.getrandbits(63), memory.rng.random() < memory.indirect
            turn.text, turn.sure = self.speaker.say(acts, context, draw, indirect)
            if self.borrowed and memory.varied:
                real = self.borrowed.reword(turn.text, acts, context, draw)
                turn.text, turn.sure = real, turn.sure and real == turn.text
            turn.sure = turn.sure and not self._adds_to_free_text(acts, context)
        if self.explore.never and self._is_forbidden(memory, turn.text or ""):
            allowed = (
                text for text in self.rephrasings(acts) if not self._is_forbidden(memory, text)
            )
            turn.text, turn.sure = next(allowed, "..."), False
        context.user_said(acts)
        return speaks

    def _is_forbidden(self, memory: TextMemory, text: str) -> bool:
        """Whether a text has a phrase of `[explore] never`, or chooses an option that has one."""
        options = split_reply(memory.context.wording, tuple(memory.buttons)).options
        chosen = [option.title for option in options if option.sent == text]
        return any(map(self.explore.forbids, [text, *chosen]))

    def _adds_to_free_text(self, turn: Sequence[Act], context: Context) -> bool:
        """Whether the turn answers a question for free text, and says something else too.

        A sound bot may take the whole message as the answer, as Rasa's `from_text` does.
        """
        if len(turn) < 2 or len(asked := slots_in(context.bot, "request")) != 1:
            return False
        slot = self.domain.slots.get(asked[0])
        return slot is not None and slot.kind == "text" and asked[0] in slots_in(turn, "inform")

    def _checked(self, given: Any) -> Reply:
        """Any reply as a `Reply` that can be stored."""
        try:
            reply = Reply.of(given)
            if len(reply.text) > MAX_REPLY:
                raise TypeError(f"a reply has at most {MAX_REPLY:,} characters.")
            for slot, value in reply.values.items():
                if isinstance(value, list | tuple) and slot not in self.acts.list_slots:
                    raise TypeError(f'{slot} has several values, but its kind is not "list".')
            held = self.acts.storable([Act("done", *item) for item in reply.values.items()])
            values = {act.slot: act.value for act in held}
            acts, calls = self.acts.storable(reply.acts), storable_calls(reply.tool_calls)
            return msgspec.structs.replace(reply, acts=acts, values=values, tool_calls=calls)
        except (TypeError, UnicodeError) as error:
            raise malformed(given, error) from None

    def _with_certain_acts(
        self, worded: Reading, reply: Reply, turn: Utterance, has_tool: bool
    ) -> Reading:
        """Where a task has a tool, only a call commits it. Words that say so are a mere claim."""
        turn.options, turn.tool_calls = [b.title for b in reply.buttons], list(reply.tool_calls)
        if any(button.payload for button in reply.buttons):
            turn.notes["payloads"] = [button.payload for button in reply.buttons]
        claims = has_tool and any(act.name == "done" for act in worded.acts)
        reading = merged(worded, reply, words_commit=not claims)
        if claims and all(act.name != "done" for act in reading.acts):
            turn.notes["claimed"] = True
        return reading


_NOTHING_CERTAIN = Reply()


def _may_be_misheard(memory: TextMemory, turn: Utterance) -> bool:
    """Any words may be, those from the map too, but not a button's press."""
    return not memory.replay and all(turn.text != (b.payload or b.title) for b in memory.buttons)


def _word_errors(project: Project) -> Hearing | None:
    channel = project.config.channel
    confusions = Confusions.load(project.path(channel.confusions)) if channel.confusions else None
    if not (confusions or channel.word_error_rate):
        return None
    errors = WordErrors(channel.word_error_rate, confusions)
    return lambda turns: [errors.garble(turn.text or "", memory.rng) for memory, turn in turns]
