"""The table behind a corpus's bot, from what it said of each thing that it offered."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from walla.dialogue.domain import Entities
from walla.dialogue.transcript import Dialogue
from walla.state.ontology import Ontology
from walla.state.turns import ParsedAct
from walla.state.values import NO_VALUE, SlotValue
from walla.store.privacy import COMMON, person

_LEAST_AGREEMENT = 0.9  # The share of statements that give their cell's usual value.


def infer_entities(dialogues: Sequence[Dialogue], ontology: Ontology) -> Entities | None:
    """None unless the slot offered most often names things, so that it fixes the other slots."""
    turns = list(_statements(dialogues, ontology))
    offered = Counter(str(act.slot) for _, acts in turns for act in acts if act.role == "offer")
    if not offered:
        return None
    [(key, _)] = offered.most_common(1)
    told = defaultdict[tuple[str, SlotValue], Counter[SlotValue]](Counter)  # By slot and name.
    hearers = defaultdict[tuple[str, SlotValue, SlotValue], set[str]](set)
    for hearer, acts in turns:
        names = [act.value for act in acts if act.role == "offer" and act.slot == key]
        for act in acts if names else ():
            if act.slot != key or act.value == names[-1]:
                told[str(act.slot), names[-1]][act.value] += 1
                hearers[str(act.slot), names[-1], act.value].add(hearer)
    others = [values for (slot, _), values in told.items() if slot != key]
    agreeing = sum(max(values.values()) for values in others)
    if not others or agreeing < _LEAST_AGREEMENT * sum(values.total() for values in others):
        return None

    # What only a few people were told may be their own, such as a booking or an address.
    usual = {cell: values.most_common(1)[0][0] for cell, values in told.items()}
    cells = {cell: value for cell, value in usual.items() if len(hearers[*cell, value]) >= COMMON}
    rows = sorted(name for slot, name in cells if slot == key)
    filled = {slot for slot, _ in cells}
    columns = {
        slot: [cells.get((slot, name), NO_VALUE).spelled for name in rows]
        for slot in ontology.domain.slots
        if slot in filled
    }
    return Entities(key=key, columns=columns) if rows else None


def _statements(
    dialogues: Sequence[Dialogue], ontology: Ontology
) -> Iterator[tuple[str, list[ParsedAct]]]:
    """For each bot turn: who heard it, and its acts that offer or state a slot's value."""
    for dialogue in dialogues:
        for turn in dialogue.bot_turns:
            acts = ontology.parse("bot", turn.acts).acts
            stating = [
                act for act in acts if act.role in ("offer", "inform") and act.value.specific
            ]
            yield person(dialogue), [act for act in stating if act.slot in ontology.domain.slots]
