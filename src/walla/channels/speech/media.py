"""The two media that use audio: a recogniser before a text bot, and audio for a speech bot."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from walla.bots.client import BotFailure
from walla.chance import key_of
from walla.channels.medium import malformed
from walla.channels.speech import cache
from walla.channels.speech.audio import BrokenAudio, Sound, decode
from walla.channels.speech.pipeline import Phrase, SpeechPipeline
from walla.channels.speech.pool import SpeechPool
from walla.channels.speech.reply import SpokenReply
from walla.channels.text import Spoken, TextMedium, TextMemory
from walla.channels.word_errors import NOTHING
from walla.config.project import Project
from walla.config.speech import SpeechConfig
from walla.dialogue.transcript import Dialogue, Utterance
from walla.state.dialogue_state import DialogueState
from walla.state.ontology import Ontology

MAX_REPLY_SECONDS = 300
INAUDIBLE = "(inaudible)"  # Stands for a sound in which Walla found no words.

_SILENT = 2e-4  # Of full scale, about the mean: 8-bit silence may be one step off 0.
_NO_TRANSCRIPT = "The bot returned no transcript, so it may have heard other words."
_RECOGNISED = "Walla recognised the bot's speech, and may have misheard it."


def phrase_for(config: SpeechConfig, key: int, turn: int, text: str) -> Phrase:
    """The user with this key keeps one voice and one rate. The noise is new in each turn."""
    manners = list(product(config.voices, config.rates))
    voice, rate = manners[key_of(f"{key} voice") % len(manners)]
    return Phrase(text, voice, rate, key_of(f"{key} noise {turn}") % (1 << 31))


class _AudioMedium(TextMedium):
    """Users' words are spoken aloud."""

    def __init__(self, project: Project, ontology: Ontology) -> None:
        super().__init__(project, ontology)
        self.pool = SpeechPool(project)
        self.pipeline = self.pool.pipeline

    def begin(self, state: DialogueState, *, replay: bool) -> TextMemory:
        self.pool.start()
        return super().begin(state, replay=replay)

    def _phrase(self, memory: TextMemory, turn: Utterance) -> Phrase:
        """The turn's notes keep enough to make its audio again."""
        state = memory.state
        phrase = phrase_for(self.pipeline.config, state.key, state.tracker.turn, turn.text or "")
        turn.notes |= {"voice": phrase.voice, "rate": phrase.rate, "noise": phrase.seed}
        return phrase


class RecognisedMedium(_AudioMedium):
    """Words both ways, but the bot gets what a recogniser made of the user's voice."""

    def __init__(self, project: Project, ontology: Ontology) -> None:
        super().__init__(project, ontology)
        self.hearing = self._recognise

    def _recognise(self, turns: Spoken) -> list[str]:
        phrases = [self._phrase(*each) for each in turns]
        heard = self.pool.map(SpeechPipeline.speak_and_recognise, phrases)
        return [text or NOTHING for text in heard]


class SpeechMedium(_AudioMedium):
    """Audio to the bot, and audio or words from it.

    A dialogue's `doubt` note says why Walla cannot vouch for what either side heard.
    """

    def opening(self) -> bytes:
        return b""

    def encode(self, turns: Sequence[tuple[TextMemory, Utterance]]) -> list[Any]:
        super().encode(turns)
        return self.pool.map(SpeechPipeline.record, [self._phrase(*each) for each in turns])

    def decode(self, memory: TextMemory, reply: Any) -> Utterance:
        spoken, sound = _checked(reply)
        _note_transcript(memory.state.dialogue, spoken.transcript)
        if spoken.text or sound is None or sound.std() < _SILENT:
            turn = super().decode(memory, spoken.text or "")
        else:
            turn = self._recognise_reply(memory, sound)
        if spoken.audio:
            turn.notes["audio"] = cache.key_of(spoken.audio)
            self.pipeline.cache.put(turn.notes["audio"], spoken.audio)
        return turn

    def _recognise_reply(self, memory: TextMemory, sound: Sound) -> Utterance:
        """Walla is unsure of a reply in which it hears no words, or a value unlike the user's."""
        text = self.pipeline.transcribe(sound)
        turn = super().decode(memory, text or INAUDIBLE)
        told, value = memory.context.told, memory.state.ontology.value
        differs = any(
            value(act.slot, act.value) != value(act.slot, told[act.slot])
            for act in turn.acts
            if act.slot in told and act.value is not None
        )
        turn.sure = turn.sure and bool(text) and not differs
        turn.notes["recognised"] = True
        memory.state.dialogue.notes["doubt"] = _RECOGNISED
        return turn


def _checked(given: Any) -> tuple[SpokenReply, Sound | None]:
    """Whatever a speech bot returned, with its audio decoded."""
    try:
        reply = SpokenReply.of(given)
        return reply, None if reply.audio is None else decode(reply.audio, MAX_REPLY_SECONDS)
    except TypeError as error:
        raise malformed(given, error) from None
    except BrokenAudio as error:
        raise BotFailure("bot_error", f"The bot's audio {error}.") from None


def _note_transcript(dialogue: Dialogue, transcript: str | None) -> None:
    """Store what the bot says that it heard of the user's last turn, if there has been one."""
    if not dialogue.turns:
        return
    if transcript is None:
        dialogue.notes.setdefault("doubt", _NO_TRANSCRIPT)
    elif transcript != dialogue.turns[-1].text:
        dialogue.turns[-1].heard_text = transcript.encode(errors="backslashreplace").decode()
