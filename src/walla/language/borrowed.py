"""Users' phrasings from a corpus, with its values taken out."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TypeAlias

from walla.dialogue.acts import DONTCARE, Act, Roles
from walla.store.privacy import COMMON, looks_personal, person
from walla.dialogue.transcript import Dialogue
from walla.language.learned import MOST_DIALOGUES, by_role
from walla.language.listener import Listener
from walla.language.speaker import outline

_MOST_KEPT = 200  # Draws for one kind of turn, in which a phrase stands as often as it was used.

Outline: TypeAlias = frozenset[Act]


def common_utterances(
    dialogues: Iterable[Dialogue], roles: Roles, listener: Listener
) -> dict[Outline, list[str]]:
    """For each kind of turn, what many people said, with {slot} in place of each value."""
    people = defaultdict[tuple[Outline, str], set[object]](set)
    for dialogue in islice(dialogues, MOST_DIALOGUES):
        for turn in dialogue.turns:
            acts = by_role(turn.acts, "user", roles)
            usable = turn.speaker == "user" and turn.sure and len(acts) == len(turn.acts) > 0
            if usable and (phrase := _general(turn.text or "", acts, listener)):
                people[frozenset(map(outline, acts)), phrase].add(person(dialogue))
    found = defaultdict[Outline, list[str]](list)
    for (kind, phrase), users in sorted(people.items(), key=lambda item: item[0][1]):
        if len(users) >= COMMON and not looks_personal(phrase):
            found[kind] += [phrase] * len(users)
    return {kind: each[:: -(-len(each) // _MOST_KEPT)] for kind, each in found.items()}


def _general(text: str, acts: Sequence[Act], listener: Listener) -> str | None:
    """The text with placeholders; None unless it holds each value, and no other, once."""
    text = " ".join(text.split())
    for act in acts:
        if act.slot and act.value not in (None, DONTCARE):
            parts = re.split(rf"\b{re.escape(str(act.value))}\b", text, flags=re.IGNORECASE)
            if len(parts) != 2:
                return None
            text = f"{{{act.slot}}}".join(parts)
    rest = re.sub(r"\{[^{}]*\}", "", text)
    stray = re.search(r"[\d@]", rest) or any(not m.weak for m in listener.lexicon.scan(rest)[1])
    return None if stray else text
