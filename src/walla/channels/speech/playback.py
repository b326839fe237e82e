"""The audio of stored dialogues, for a report."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from walla.channels.speech.models import require_extra
from walla.config.project import Project
from walla.store.store import Store
from walla.dialogue.transcript import Dialogue, Utterance
from walla.errors import WallaError

if TYPE_CHECKING:
    from walla.channels.speech.studio import Studio

MOST_BYTES = 1_500_000
MOST_UTTERANCES = 20  # Of one dialogue, so that a long one leaves room for others.


def recordings(store: Store, dialogues: Mapping[int, Dialogue]) -> dict[int, dict[int, bytes]]:
    """MP3 files by dialogue and by place among its turns, for as many dialogues as fit.

    Users' turns are made again, and the bot's come from the cache. A run that is opened without
    the extra, or away from its project's files, has no audio.
    """
    found: dict[int, dict[int, bytes]] = {}
    spoken = {k: d for k, d in dialogues.items() if any("voice" in t.notes for t in d.turns)}
    if not spoken or store.manifest.kind != "run":
        return found
    with suppress(WallaError):
        require_extra("speech")
        from walla.channels.speech.studio import Studio

        project, room = Project.recorded(store.manifest), MOST_BYTES
        if not project.folder.is_dir():
            return found
        studio = Studio(project)
        for number, dialogue in spoken.items():
            turns = enumerate(dialogue.turns[:MOST_UTTERANCES])
            clips = {place: clip for place, turn in turns if (clip := _clip(studio, turn))}
            if (room := room - sum(map(len, clips.values()))) < 0:
                break
            found[number] = clips
    return found


def _clip(studio: "Studio", turn: Utterance) -> bytes | None:
    from walla.channels.speech.audio import decode, encode
    from walla.channels.speech.studio import Take

    notes = turn.notes
    if "voice" in notes:
        sound = studio.perform(Take(turn.text or "", notes["voice"], notes["rate"], notes["noise"]))
    elif "audio" in notes and (kept := studio.cache.get(notes["audio"])):
        sound = decode(kept, math.inf)
    else:
        return None
    return encode(sound, subtype="MPEG_LAYER_III", format="MP3")
