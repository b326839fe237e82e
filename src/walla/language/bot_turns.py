"""What a bot's sentences mean together, by general patterns."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from walla.dialogue import kinds
from walla.dialogue.acts import Act, Value
from walla.dialogue.domain import Domain
from walla.language.context import Move, Reading, slots_in
from walla.language.lexicon import CODE
from walla.language.sentences import Form, Sentence
from walla.language.stated import Stated, Statements

_OPEN = {"open", "more"}
_ASIDES = {"reprompt", "help", "greet", "examples"}  # Their values are not the user's own.
_KNOWN_CHECK = Form("", frozenset(), False, True, (), (), (), ())  # Stands for a known "confirm".


class Situation(NamedTuple):
    """All of a dialogue's past that bears on one reply."""

    told: Mapping[str, Value]
    move: Move | None
    earlier: tuple[Act, ...]  # The bot's last turn.
    filled: int  # How many slots the user has given, among them those that `told` leaves out.


class BotTurns:
    def __init__(self, domain: Domain, statements: Statements) -> None:
        self.domain, self.statements = domain, statements
        self.key = domain.entities.key if domain.entities else None
        tasks = domain.tasks.values()
        given = {slot for task in tasks for slot in task.slots + task.optional}
        self.given = given if tasks else set(domain.slots)  # The slots that users fill.
        self.fewest = min((len(task.slots) for task in tasks), default=1)  # That a task needs.

    def read(self, sentences: list[Sentence], situation: Situation, known: list[Act]) -> Reading:
        """`known` are the acts of the reply's other sentences, which the configuration gave."""
        acts, sure = _Turn(self, sentences, situation, known).read()
        return Reading(tuple(dict.fromkeys(acts)), sure)


class _Turn:
    """One reply, while it is being read."""

    def __init__(
        self, turns: BotTurns, sentences: list[Sentence], situation: Situation, known: list[Act]
    ) -> None:
        self.turns, self.known, self.sure = turns, known, True
        self.told, move, self.earlier, self.filled = situation
        self.opening, self.move = move is None, move or Move(frozenset(), (), ())
        self.forms = [sentence.form for sentence in sentences]
        self.cues = set[str]().union(*(form.cues for form in self.forms))
        self.cues |= {act.name for act in known} & {"bye", "reprompt", "help"}
        self.stated = turns.statements.of(sentences, self.told)
        self.questions = [form for form in self.forms if self._is_question(form)]
        self.statements = [form for form in self.forms if not (form.asks or form.polar)]

    def _is_question(self, form: Form) -> bool:
        """Whether it wants a value, or a yes or no. "Anything else?" wants neither."""
        if form.cues & {"check", "change"}:
            return True
        if form.cues & _OPEN or form.cues & {"reprompt", "bye"}:
            return form.asks and "more" not in form.cues and self._names_slot(form)
        return form.asks or form.polar

    def _names_slot(self, form: Form) -> bool:
        return any(t.sure and t.slots[0] in self.turns.given for t in form.targets)

    def read(self) -> tuple[list[Act], bool]:
        if any(act.name == "done" for act in self.known):
            stated = [act for act in self._done() if act.slot not in slots_in(self.known, "done")]
            bye = [Act("bye")] if "bye" in self.cues else []
            return [*self.known, *(act for act in stated if act.slot), *bye], self.sure
        asking = self.opening or any(act.name in ("request", "confirm") for act in self.known)
        ending = None if asking else self._ending()
        return (ending + self.known if ending else self._going_on()), self.sure

    def _ending(self) -> list[Act] | None:
        """The acts of a reply that ends the task, if this is one."""
        if any(self._names_slot(f) or f.places or "check" in f.cues for f in self.questions):
            return None
        bye = [Act("bye")] if "bye" in self.cues else []
        claims = [f for f in self.statements if "done" in f.cues and "undone" not in f.cues]
        if claims and not self.cues & {"no_match", "refuse", "reprompt", "undone"}:
            # "Size confirmed. Next?" commits nothing, and an unknown question could be that.
            self.sure &= not self.questions
            if not self.questions or "affirm" in self.move.names:
                return self._done() + bye
        if self.questions:
            return None
        if ends := [Act(name) for name in ("refuse", "handoff") if name in self._stated_cues()]:
            return ends
        if self.cues & {"no_match", "reprompt", "trouble", "offer"} or self.move.requested:
            return None
        agreed = not self.move.names.isdisjoint(("affirm", "select"))
        read_back = any(one.agrees for one in self.stated)
        if (agreed or bye) and (read_back or "closing" in self.cues):
            complete = self.filled >= self.turns.fewest and not self.cues & {"help", "open"}
            if "bye" in self.move.names or not complete:
                return None
            self.sure &= agreed and read_back and "closing" in self.cues
            return self._done() + bye
        return None

    def _stated_cues(self) -> set[str]:
        return set[str]().union(*(form.cues for form in self.statements))

    def _done(self) -> list[Act]:
        meant = [one for one in self.stated if one.firm or one.slot in self.told]
        return self._acts("done", self._one_each(meant)) or [Act("done")]

    def _one_each(self, stated: Iterable[Stated]) -> list[Stated]:
        """Of several values for one slot, the user's. The others are then a doubt."""
        kept: dict[str, Stated] = {}
        for one in stated:
            if (first := kept.setdefault(one.slot, one)).value != one.value:
                odd = first if one.agrees else one
                self.sure &= bool(odd.form.cues & {"greet", "bye", "examples"})
                kept[one.slot] = one if one.agrees else first
        return list(kept.values())

    def _acts(self, name: str, stated: list[Stated]) -> list[Act]:
        self.sure &= all(one.firm for one in stated)
        return [Act(name, one.slot, one.value) for one in stated]

    def _going_on(self) -> list[Act]:
        unmet = [f for f in self.forms if "no_match" in f.cues and "reprompt" not in f.cues]
        lacking = [one for one in self.stated if one.form in unmet and not one.option]
        rest = [one for one in self.stated if one not in lacking]
        counts = Counter(slot for slot, _ in {(one.slot, one.value) for one in rest})
        options = [one for one in rest if self._is_option(one, counts[one.slot])]
        single = [one for one in rest if one not in options]
        offers, listed = self._choices(options, bool(unmet))

        acts = [Act("reprompt")] if "reprompt" in self.cues else []
        if unmet:
            acts += self._acts("no_match", self._one_each(lacking)) or [Act("no_match")]
        acts += self._values(single, bool(offers), bool(unmet)) + offers + self._answers(single)
        acts += self._requests(acts, listed)
        # What the configuration says stands, and a bare "confirm" yields to one with values.
        worded = {act.name for act in acts if act.slot}
        acts += [act for act in self.known if act.slot or act.name not in worded]
        if "bye" in self.cues and not self.questions and not self.cues & _OPEN:
            acts.append(Act("bye"))
        self._doubt(acts)
        return acts or self._nothing_asked()

    def _is_option(self, one: Stated, count: int) -> bool:
        if one.option or "examples" in one.form.cues:
            return True
        alike = sum(o.slot == one.slot and o.form is one.form for o in self.stated)
        return count > 1 and (alike > 1 or count > 2 or "offer" in self.cues)

    def _choices(self, options: list[Stated], unmet: bool) -> tuple[list[Act], list[str]]:
        """Options are offers where the user's own value is not to be had. Elsewhere, they only
        show which slot is asked for."""
        offers, listed = [], []
        for slot in dict.fromkeys(one.slot for one in options):
            own = [one for one in options if one.slot == slot]
            examples = any("examples" in one.form.cues for one in own) or "help" in self.cues
            fresh = slot in self.move.given and "reprompt" not in self.cues
            scarce = unmet or "offer" in self.cues
            kind = self.turns.statements.lexicon.kinds[slot]
            if slot == self.turns.key and slot not in self.turns.given:
                offered = True
            elif examples or any(one.agrees for one in own):
                offered = False
            elif slot in self.told:
                offered = fresh or scarce or kinds.RANGE in str(self.told[slot])
            else:
                offered = kind in ("time", "date") and self.turns.domain.slots[slot].kind == kind
            if offered:
                offers += [Act("offer", slot, one.value) for one in own]
            elif slot in self.turns.given and (len(own) > 1 or own[0].firm):
                listed.append(slot)
        return offers, listed

    def _values(self, stated: list[Stated], choosing: bool, unmet: bool) -> list[Act]:
        """Each single value as an offer, an answer, a question or an echo."""
        key = self.turns.key
        polar = [f for f in self.questions if "check" in f.cues or (f.polar and not f.asks)]
        polar = [f for f in polar if "check" in f.cues or not any(p.option for p in f.places)]
        checks = [f for f in polar if "check" in f.cues or f.places or f.switches]
        checks = checks or [f for f in polar if not self._names_slot(f)]
        if Act("confirm") in self.known:
            checks = checks or [_KNOWN_CHECK]
        own_values = any(one.form in checks for one in stated)
        read_back = any("readback" in one.form.cues for one in stated)
        named = next((one for one in stated if one.slot == key and one.firm), None)
        offering = named is not None and not named.agrees and key not in self.turns.given
        proposes = offering or any(self._proposes(one, unmet) for one in stated)

        roles: dict[str, list[Stated]] = {}
        for one in stated:
            form = one.form
            aside = form.cues & _ASIDES and not form.cues & {"ack", "check", "readback", "offer"}
            if aside and form not in checks and not offering:
                continue
            if not one.firm and one.slot not in self.told:
                continue
            if one.slot == key and (offering or not checks):
                role = "offer" if key not in self.turns.given else "implicit_confirm"
            elif offering or one.slot in self.move.requested or one.slot not in self.turns.given:
                role = "inform"
            elif proposes and ("offer" in form.cues or form in checks or not one.agrees):
                role = "offer"
            elif checks and not (choosing or proposes) and self._in_check(form, checks, own_values, read_back):  # fmt: skip
                role = "confirm"
            elif one.slot in self.told:
                role = "implicit_confirm"
                known = one.slot in self.move.given or form.cues & {"ack", "readback"}
                self.sure &= bool(one.agrees or known)
            else:
                continue
            roles.setdefault(role, []).append(one)
        acts = [a for role, each in roles.items() for a in self._acts(role, self._one_each(each))]
        if any("check" in f.cues for f in checks) and not (choosing or roles.keys() & {"offer", "confirm"}):  # fmt: skip
            acts += self._bare_check()
        return acts

    def _proposes(self, one: Stated, unmet: bool) -> bool:
        """Whether the bot puts this value forward, as against reading it back."""
        if one.agrees or not one.firm or one.slot in self.move.requested:
            return False
        ranged = kinds.RANGE in str(self.told.get(one.slot, ""))
        if one.slot not in self.turns.given and "readback" in self.cues:
            return False
        return unmet or ranged or "offer" in one.form.cues

    def _in_check(self, form: Form, checks: list[Form], own_values: bool, read_back: bool) -> bool:
        """Whether a sentence is part of the yes-or-no question, or only an echo before it."""
        if form in checks or "readback" in form.cues:
            return True
        return not (own_values or (read_back and "ack" in form.cues))

    def _bare_check(self) -> list[Act]:
        """ "Is that right?" with no values is about those that were last put to the user."""
        if self.move.given or not self.move.names.isdisjoint(("affirm", "select")):
            return [Act("confirm")]
        return [act for act in self.earlier if act.name in ("confirm", "offer")] or [Act("confirm")]

    def _answers(self, stated: list[Stated]) -> list[Act]:
        """Answers whose values the domain does not list."""
        open_slots = [s for s in self.move.requested if all(one.slot != s for one in stated)]
        return [
            Act("inform", slot)
            for slot in open_slots
            for form in self.statements
            if "trouble" not in form.cues
            and (slot in form.named or (CODE in form.shape and len(open_slots) == 1))
        ]

    def _requests(self, acts: list[Act], listed: list[str]) -> list[Act]:
        if "change" in self.cues and (doubted := slots_in(self.earlier, "confirm")):
            return [Act("request", slot) for slot in doubted if slot in self.turns.given]
        settled = slots_in(acts, "confirm", "offer")
        proposing = any(act.name in ("confirm", "offer") for act in acts)
        slots: list[str | None] = []
        for form in self.questions:
            if "check" in form.cues or (proposing and not (form.asks and self._names_slot(form))):
                continue
            own = [one.slot for one in self.stated if one.form is form and one.slot in listed]
            slots += [slot for slot in self._asked(form, own or listed) if slot not in settled]
        if not self.questions and not proposing and not self.cues & {*_OPEN, "help", "greet"}:
            slots += listed  # "We have small, medium and large."
        if slots_in(self.known, "request") and not self.questions:
            return []
        if None in slots and not any(slots) and not slots_in(self.known, "request"):
            if not self.filled and "reprompt" not in self.cues:
                return [Act("greet")]
            self.sure = False
            return [Act("request")]
        return [Act("request", slot) for slot in slots if slot]

    def _asked(self, form: Form, listed: list[str]) -> list[str | None]:
        """The slots that one question asks for; [None] if there is no telling."""
        echoed = {one.slot for one in self.stated if one.form is form and one.slot not in listed}
        usable = self.turns.given - echoed
        targets = [target for target in form.targets if not usable.isdisjoint(target.slots)]
        if clear := [t.slots[0] for t in targets if t.sure and t.slots[0] in usable]:
            return [*clear]
        if listed:
            likely = [slot for target in targets for slot in target.slots if slot in listed]
            return [*(likely[:1] or listed)]
        if not targets:  # "Now the topping. Which would you like?"
            beside = [f for f in self.statements if not f.places and not f.cues & _ASIDES]
            targets = [t for f in beside[-1:] for t in f.targets if t.sure]
        slots = [slot for target in targets for slot in target.slots if slot in usable]
        untold = [slot for slot in slots if slot not in self.told]
        likely = untold or [slot for slot in slots if slot not in self.move.given]
        self.sure &= not likely
        return [likely[0] if likely else None]

    def _doubt(self, acts: list[Act]) -> None:
        """A sentence that went unread matters if it sounds like trouble, or nothing is asked."""
        asked = any(act.name in ("request", "offer") or act.slot for act in acts if act.name != "implicit_confirm")  # fmt: skip
        spoken_for = {one.form for one in self.stated}
        for form in self.statements:
            if form.cues <= {"trouble", "undone", "closing", "readback", "offer"}:
                troubled = not form.cues.isdisjoint(("trouble", "undone"))
                answers = not set(form.named).isdisjoint(slots_in(acts, "inform"))
                idle = not (asked or answers or form in spoken_for or self.opening)
                self.sure &= not ((troubled and "reprompt" not in self.cues) or idle)
        # "We are out of ham. Which topping?" would pass for an echo and a question.
        echoed = slots_in(acts, "implicit_confirm")
        self.sure &= not set(echoed) & set(slots_in(acts, "request"))

    def _nothing_asked(self) -> list[Act]:
        if "help" in self.move.names and not self.cues & _OPEN:
            self.sure = True
            return [Act("help")]
        if self.opening or self.cues & {*_OPEN, "greet"} or "restart" in self.move.names:
            return [Act("greet")]
        if self.cues & {"help", "examples"}:
            return [Act("help")]
        self.sure &= "ack" in self.cues
        return [Act("greet")] if self.sure else []
