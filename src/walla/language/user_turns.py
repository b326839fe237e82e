"""What a user's sentences mean together, by the patterns in the phrasebook."""

from walla.dialogue.acts import DONTCARE, Act
from walla.language.context import Context, Reading, slots_in
from walla.language.lexicon import Lexicon
from walla.language.sentences import Form, Place, Sentence
from walla.language.stated import Statements
from walla.language.tokens import Mention, tokens

_BARE = ("alternatives", "help", "repeat", "restart", "withdraw", "escalate", "bye")
_MOST_FREE_WORDS = 12  # In an answer that is taken, whole, as a text slot's value.


class UserTurns:
    def __init__(self, lexicon: Lexicon, statements: Statements) -> None:
        self.lexicon, self.normalise = lexicon, statements.normalise

    def read(
        self, text: str, sentences: list[Sentence], context: Context, *, inverted: bool
    ) -> Reading:
        if not any(map(str.isalnum, text)):
            return Reading((Act("silence"),), not text.strip(" .…\n"))
        cues = set[str]().union(*(sentence.form.cues for sentence in sentences))
        if inverted:  # "No, that's right" and "Yes, it's wrong" go by their first word.
            opening = sentences[0].form.shape.partition(" ")[0] if sentences else ""
            if opening in self.lexicon.truth:
                cues -= {"affirm", "deny"}
                cues.add("deny" if self.lexicon.truth[opening] else "affirm")
        asked = slots_in(context.bot, "request")
        values, sure = self._values(sentences, context)
        given = slots_in(values, "inform", "select")
        tasks = {name for sentence in sentences for name in sentence.form.tasks}
        task = [Act("task", None, *tasks)] if len(tasks) == 1 else []
        acts = [*task, *self._yes_or_no(cues, context, asked, values), *values]
        for form, _ in sentences:
            named = [t.slots[0] for t in form.targets if t.sure and t.slots[0] not in given]
            unanswered = named or [slot for slot in asked if slot not in given][:1]
            if "dontcare" in form.cues and "alternatives" not in form.cues:
                acts += [Act("inform", slot, DONTCARE) for slot in unanswered]
            elif "unknown" in form.cues:
                acts += [Act("unknown", slot) for slot in unanswered]
            elif not task:  # To name what only the bot can give is to ask for it.
                facts = [t.slots[0] for t in form.targets if t.slots[0] not in self.lexicon.given]
                wanted = named if form.asks or form.polar else [s for s in named if s in facts]
                acts += [Act("request", slot) for slot in wanted]
        acts += [Act(name) for name in _BARE if name in cues]
        if not acts and len(asked) == 1 and self.lexicon.kinds.get(asked[0]) == "text":
            short = len(tokens(text)) <= _MOST_FREE_WORDS
            return Reading((Act("inform", asked[0], text.strip(" .!\n")),), short)
        return Reading(tuple(dict.fromkeys(acts)), sure and len(tasks) < 2 and bool(acts or cues))

    def _yes_or_no(
        self, cues: set[str], context: Context, asked: tuple[str, ...], values: list[Act]
    ) -> list[Act]:
        proposed = any(act.name in ("confirm", "offer") for act in context.bot)
        assents = (
            "assent" in cues and proposed and not values and not cues & {"alternatives", "bye"}
        )
        if "deny" not in cues and "affirm" not in cues and not assents:
            return []
        yes = "deny" not in cues
        for slot in asked:
            if yes in self.lexicon.switches.get(slot, ()):
                return [Act("inform", slot, self.lexicon.switches[slot][yes])]
        if slots_in(values, "select" if yes else "deny"):
            return []  # "Yes, I'll take it" and "No, not ham" are one act each.
        return [Act("affirm" if yes else "deny")]

    def _values(self, sentences: list[Sentence], context: Context) -> tuple[list[Act], bool]:
        offered = {
            (act.slot, self.normalise(act.slot, act.value))
            for act in context.bot
            if act.name == "offer" and act.slot in self.lexicon.kinds and act.value is not None
        }
        acts: list[Act] = []
        sure = True
        for form, mentions in sentences:
            acts += [Act("inform", slot, value) for slot, value in form.switches]
            for mention, place in zip(mentions, form.places, strict=True):
                slots = self._slots(mention, place, form, context, slots_in(acts, "inform"))
                if not slots:
                    continue
                sure &= len(slots) == 1 and not place.bound and not place.option
                value = (mention.other | mention.values)[slots[0]]
                chosen = (slots[0], self.normalise(slots[0], value)) in offered
                name = "deny" if place.denied else "select" if chosen else "inform"
                acts.append(Act(name, slots[0], value))
        return acts, sure

    def _slots(
        self, mention: Mention, place: Place, form: Form, context: Context, taken: tuple[str, ...]
    ) -> list[str]:
        """The slots that a value may be for: by its label, or else by what the bot raised."""
        if mention.kind == "number" and place.foreign:
            return []
        slots = list(place.labels) or list(mention.values | mention.other)
        slots = [slot for slot in slots if slot not in taken] or slots
        for names in (("request",), ("offer", "confirm", "implicit_confirm")):
            if raised := [slot for slot in slots_in(context.bot, *names) if slot in slots]:
                return raised
        return slots if place.labels or not mention.weak else []
