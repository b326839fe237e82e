"""What a bot does with the values that it states: offers, answers, confirms or echoes them."""

from collections import defaultdict

from walla.dialogue.acts import Act
from walla.dialogue.kinds import ORDERED
from walla.language.bot_turns.turn import ASIDES, OPEN, Turn
from walla.language.lexicon import CODE
from walla.language.sentences import Form
from walla.language.stated import Stated

_READ_BACK = {"readback", "confirming"}


def stated_acts(turn: Turn) -> tuple[list[Act], list[str]]:
    """Acts for the values, and the slots whose options are listed only to ask for one."""
    # "There is no parking" answers a question about a slot that is yes or no.
    asked = {slot for slot in turn.move.requested if slot in turn.lexicon.switches}
    unmet = [f for f in turn.forms if "no_match" in f.cues and asked.isdisjoint(f.named)]
    lacking = [one for one in turn.stated if one.form in unmet and not one.option]
    rest = [one for one in turn.stated if one not in lacking]
    options = [one for one in rest if _is_option(turn, one, rest)]
    offers, listed = _choices(turn, options)
    acts = (turn.acts("no_match", lacking) or [Act("no_match")]) if unmet else []
    single = [one for one in rest if one not in options]
    return acts + _Roles(turn, single, choosing=bool(offers)).acts() + offers, listed


def answers(turn: Turn, acts: list[Act]) -> list[Act]:
    """Answers whose values the domain does not list."""
    stated = {act.slot for act in acts}
    unanswered = [slot for slot in turn.move.requested if slot not in stated]
    lexicon, alone = turn.lexicon, len(unanswered) == 1
    return [
        Act("inform", slot)
        for slot in unanswered
        for form in turn.statements
        if slot in form.named
        or (alone and CODE in form.shape)
        or (alone and slot in lexicon.switches and form.shape.split()[0] in lexicon.truth)
    ]


def _is_option(turn: Turn, one: Stated, stated: list[Stated]) -> bool:
    if one.option or "examples" in one.form.cues:
        return True
    rivals = [other for other in stated if other.slot == one.slot and other.value != one.value]
    in_list = len(rivals) > 1 or any(other.form is one.form for other in rivals)
    return (
        bool(rivals)
        and not turn.cues & {"check", "confirming"}
        and (in_list or "offer" in turn.cues)
    )


def _choices(turn: Turn, options: list[Stated]) -> tuple[list[Act], list[str]]:
    """Options are offers where the user's own value is not to be had."""
    offers, listed, lexicon = [], [], turn.lexicon
    for slot in dict.fromkeys(one.slot for one in options):
        own = [one for one in options if one.slot == slot]
        scarce = not turn.cues.isdisjoint(("no_match", "offer"))
        examples = any("examples" in one.form.cues for one in own) or "help" in turn.cues
        if slot == lexicon.key and slot not in lexicon.given:
            offered = True
        elif any(one.agrees for one in own) or (examples and "no_match" not in turn.cues):
            offered = False
        elif slot in turn.told:
            passed_over = slot in turn.move.given and "reprompt" not in turn.cues
            offered = passed_over or scarce or slot in turn.ranges
        else:
            offered = lexicon.domain.slots[slot].kind in ("time", "date") and not examples
        if offered:
            offers += [Act("offer", slot, one.value) for one in own]
        elif slot in lexicon.given and (len(own) > 1 or own[0].firm):
            listed.append(slot)
    return offers, listed


class _Roles:
    """Gives a role to each value that is not one of several options."""

    def __init__(self, turn: Turn, stated: list[Stated], *, choosing: bool) -> None:
        self.turn, self.stated, self.given = turn, stated, turn.lexicon.given
        self.checks = _checks(turn)
        # An entity that the user has not yet chosen is on offer, and the rest describes it.
        key = turn.lexicon.key
        self.entity = key not in self.given and any(
            one.slot == key and one.firm and not one.agrees for one in stated
        )
        unasked = not (turn.questions or turn.known)
        found = "offer" in turn.cues or (
            turn.lexicon.searches and len(stated) > 1 and "ack" not in turn.cues
        )
        found &= "no_match" not in turn.cues or not all(one.agrees for one in stated)
        self.results = found and unasked and not turn.cues & _READ_BACK
        self.proposing = self.entity or self.results or any(map(self._proposes, stated))
        self.checking = bool(self.checks) or Act("confirm") in turn.known
        if unasked and not self.proposing and not turn.cues & {*OPEN, "bye", "no_match"}:
            # A read-back wants a yes or no, with or without a question mark.
            whole = turn.complete and len(stated) >= turn.filled > 1 and not turn.move.requested
            self.checking = whole or "confirming" in turn.cues
            turn.doubt(whole and not turn.cues & _READ_BACK)
        self.checking &= not (choosing or self.proposing)
        # Yes and no are ambiguous after "anything to change?", whichever way users put them.
        turn.doubt(any("inverted" in f.cues and "check" not in f.cues for f in self.checks))

    def acts(self) -> list[Act]:
        roles = defaultdict[str, list[Stated]](list)
        for one in self.stated:
            if role := self._role(one):
                roles[role].append(one)
        loose = [one for one in roles.get("inform", []) if self._is_loose(one)]
        plain = {role: [one for one in each if one not in loose] for role, each in roles.items()}
        acts = [act for role, each in plain.items() for act in self.turn.acts(role, each)]
        named = {act.slot for act in acts}
        acts += [Act("inform", one.slot) for one in loose if one.slot not in named]
        if self.checking and not roles.keys() & {"offer", "confirm"}:
            acts += self._bare_check() if any("check" in f.cues for f in self.checks) else []
        return acts

    def _role(self, one: Stated) -> str | None:
        turn, form = self.turn, one.form
        aside = form.cues & ASIDES and not form.cues & {"ack", "offer", *_READ_BACK}
        checked = form in self.checks or (self.checking and form.cues & ASIDES == {"help"})
        if aside and not checked and not self.entity:
            return None
        # Only a question or a commit makes a doubtful value worth correcting.
        if not one.firm and not (
            one.slot in turn.told and (self.checking or one.slot in turn.move.given)
        ):
            return None
        if one.slot == turn.lexicon.key and one.slot not in self.given:
            return "confirm" if self.checking and one.agrees else "offer"
        if self.entity or one.slot in turn.move.requested:
            return "inform"
        put_forward = self.results or "offer" in form.cues or form in self.checks or not one.agrees
        if self.proposing and put_forward:
            return "offer"
        if one.slot not in self.given:
            return "inform"
        if self._is_aside(one):
            return None
        if self.checking and self._is_checked(form):
            beside = form not in self.checks and any(o.form is not form for o in self.stated)
            turn.doubt(beside and not (one.agrees or form.cues & _READ_BACK or self._echoes(form)))
            return "confirm"
        if one.slot not in turn.told:
            return None
        answering = one.slot in turn.move.given or form.cues & {"ack", *_READ_BACK}
        turn.doubt(not (one.agrees or (answering and self._echoes(form))))
        return "implicit_confirm"

    def _is_loose(self, one: Stated) -> bool:
        """Whether a figure that the table could belie may be about something else, as in
        "Breakfast is $15" or "$240 for two nights". It then answers, but with no value."""
        lexicon, form = self.turn.lexicon, one.form
        table = lexicon.domain.entities
        if one.agrees or not table or one.slot not in table.columns:
            return False
        rivals = [other for other in self.stated if other.slot == one.slot]
        alone = not form.padding and len(form.places) == 1 and len(rivals) == 1
        alone &= lexicon.hedges.isdisjoint(form.shape.split())
        about = one.slot in self.turn.move.requested or one.slot in form.named
        return lexicon.kinds[one.slot] in ORDERED and not (alone and about)

    def _is_aside(self, one: Stated) -> bool:
        """Whether a value that is not the user's can be passed over, with no doubt left."""
        form = one.form
        if one.agrees or form in self.checks or form.cues & _READ_BACK or self._echoes(form):
            return False
        echoed = any(other.slot == one.slot and other.agrees for other in self.stated)
        return echoed or not (self.checking or (one.firm and one.slot in self.turn.move.given))

    def _echoes(self, form: Form) -> bool:
        """Whether a sentence says values back, unlike "We are seeing high demand"."""
        most = 2 if form.cues & {"ack", *_READ_BACK} else 1
        return form.padding <= most or self.turn.recaps(form)

    def _proposes(self, one: Stated) -> bool:
        """Whether the bot puts this value forward, as against reading it back."""
        turn = self.turn
        if one.agrees or not one.firm or one.slot in turn.move.requested:
            return False
        if "no_match" in turn.cues or one.slot in turn.ranges:
            return one.slot in self.given
        reads_back = "confirming" in turn.cues or one.form.cues & {"check", "readback"}
        aside = any(form.asks for form in turn.questions) and one.slot not in turn.told
        return "offer" in one.form.cues and not (reads_back or aside)

    def _is_checked(self, form: Form) -> bool:
        """Whether a sentence is part of the yes-or-no question, or only an echo before it."""
        if form in self.checks or form.cues & _READ_BACK:
            return True
        later = self.turn.forms[self.turn.forms.index(form) + 1 :]
        return not any(
            other.places
            and (other in self.checks or ("ack" in form.cues and other.cues & _READ_BACK))
            for other in later
        )

    def _bare_check(self) -> list[Act]:
        """A question with no values is about those that were last put to the user."""
        turn = self.turn
        standing = [act for act in turn.earlier if act.name in ("confirm", "offer")]
        return standing if standing and not turn.move.goes_on else [Act("confirm")]


def _checks(turn: Turn) -> list[Form]:
    """The questions that want a yes or no."""
    polar = [
        form
        for form in turn.questions
        if "check" in form.cues
        or (form.polar and not form.asks and not any(place.option for place in form.places))
    ]
    valued = {one.form for one in turn.stated if one.form in polar}
    # "Any topping with your large pizza?" holds a value, but asks for another.
    asking = [
        form
        for form in polar
        if "check" not in form.cues
        and "wants" in form.cues
        and turn.names_slot(form)
        and all(t.slots[0] != one.slot for t in form.targets for one in turn.stated)
    ]
    clear = [f for f in polar if ("check" in f.cues or f in valued) and f not in asking]
    return clear or [form for form in polar if not turn.names_slot(form)]
