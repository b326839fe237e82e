"""What a bot does with the values that it states: offers, answers, confirms or echoes them."""

from collections import defaultdict

from walla.dialogue.acts import Act
from walla.dialogue.kinds import ORDERED
from walla.language.bot_turns.turn import Clause, Turn
from walla.language.lexicon import CODE
from walla.language.sentence_types import OPEN_PROMPTS, RECAPS
from walla.language.stated import Stated

_OFFERING = {"offer", "propose"}
_ECHOING = {"ack", "done", *RECAPS}  # A `done` that commits nothing: "Size confirmed."
_UNRELATED = {"reprompt", "help", "greet", "examples", "bye", "refuse"}  # Not the user's values.


def stated_acts(turn: Turn) -> tuple[list[Act], list[str]]:
    """Acts for the values, and the slots whose options are listed only to ask for one."""
    unmet = turn.of_type("no_match")
    lacking = [one for clause in unmet for one in clause.values if not one.option]
    rest = [one for one in turn.stated if one not in lacking and not one.denied]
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
        for form in (clause.form for clause in turn.statements)
        if slot in form.named
        or (alone and CODE in form.shape)
        or (alone and slot in lexicon.switches and form.shape.partition(" ")[0] in lexicon.truth)
    ]


def _is_option(turn: Turn, one: Stated, stated: list[Stated]) -> bool:
    clause = turn.clause_of(one)
    if (
        one.option
        or clause.type == "examples"
        or (clause.type == "ask" and clause.form.exemplifies)
    ):
        return True
    rivals = [o for o in stated if o.slot == one.slot and o.value != one.value and not o.aside]
    in_list = len(rivals) > 1 or any(other.sentence == one.sentence for other in rivals)
    if not rivals or one.aside or turn.types & {"check", "confirming"}:
        return False
    return in_list or bool(turn.types & _OFFERING) or clause.form.in_list


def _choices(turn: Turn, options: list[Stated]) -> tuple[list[Act], list[str]]:
    """Options are offers where the user's own value is not to be had."""
    offers, listed, lexicon = [], [], turn.lexicon
    for slot in dict.fromkeys(one.slot for one in options):
        own = [one for one in options if one.slot == slot]
        scarce = bool(turn.types & {"no_match", *_OFFERING})
        clauses = [turn.clause_of(one) for one in own]
        examples = "help" in turn.types or any(clause.form.exemplifies for clause in clauses)
        # "We have 5 or 6" lists the options, unless the user has just asked for 7.
        if slot not in turn.move.given or "reprompt" in turn.types:
            examples |= any(clause.type == "examples" for clause in clauses)
        if slot == lexicon.key and slot not in lexicon.given:
            offered = True
        elif any(one.agrees for one in own) or (examples and "no_match" not in turn.types):
            offered = False
        elif slot in turn.told:
            passed_over = slot in turn.move.given and "reprompt" not in turn.types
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
        self.checks, key = turn.of_type("check", "inverted", "propose"), turn.lexicon.key
        # An entity that the user has not yet chosen is on offer, and the rest describes it.
        self.entity = key not in self.given and any(
            one.slot == key and one.firm and not one.agrees for one in stated
        )
        unasked = not (turn.questions or turn.known)
        found = "offer" in turn.types or (
            turn.lexicon.searches and len(stated) > 1 and "ack" not in turn.types
        )
        found &= "no_match" not in turn.types or not all(one.agrees for one in stated)
        self.results = found and unasked and not turn.types & {"readback", "confirming"}
        self.proposing = self.entity or self.results or any(map(self._proposes, stated))
        self.checking = bool(self.checks) or Act("confirm") in turn.known
        if unasked and not self.proposing and not turn.types & {*OPEN_PROMPTS, "bye", "no_match"}:
            # A read-back wants a yes or no, with or without a question mark.
            whole = turn.complete and len(stated) >= turn.filled > 1 and not turn.move.requested
            self.checking = whole or "confirming" in turn.types
            turn.doubt(whole and not turn.types & RECAPS)
        self.checking &= not (choosing or self.proposing)
        # Yes and no are ambiguous after "anything to change?", whichever way users put them.
        turn.doubt("inverted" in turn.types and "check" not in turn.types)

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
            acts += self._bare_check()
        return acts

    def _role(self, one: Stated) -> str | None:
        turn, clause = self.turn, self.turn.clause_of(one)
        if clause.type in _UNRELATED and not self.entity:
            return "confirm" if self.checking and clause.type == "help" and one.agrees else None
        # Only a question or a commit makes a doubtful value worth correcting.
        in_question = one.slot in turn.told and (self.checking or one.slot in turn.move.given)
        if not (one.firm or in_question):
            return None
        if one.slot == turn.lexicon.key and one.slot not in self.given:
            return "confirm" if self.checking and one.agrees else "offer"
        if self.entity or one.slot in turn.move.requested:
            return "inform"
        if one.slot in self.given and self._is_aside(one):
            return None
        put_forward = self.results or clause.type in _OFFERING or clause in self.checks
        if self.proposing and (put_forward or not one.agrees):
            return "offer"
        if one.slot not in self.given:
            return "inform"
        if self.checking and self._is_checked(clause):
            beside = any(other.sentence != one.sentence for other in self.stated)
            turn.doubt(beside and not (one.agrees or clause in self.checks or self._echoes(clause)))
            return "confirm"
        if one.slot not in turn.told:
            return None
        turn.doubt(not (one.agrees or self._echoes(clause)))
        return "implicit_confirm"

    def _is_loose(self, one: Stated) -> bool:
        """Whether a figure that the table could belie may be about something else, as in
        "Breakfast is $15" or "$240 for two nights". It then answers, but with no value."""
        lexicon, form = self.turn.lexicon, self.turn.clause_of(one).form
        table = lexicon.domain.entities
        if one.agrees or not table or one.slot not in table.columns:
            return False
        alone = sum(other.slot == one.slot for other in self.stated) == 1
        about = one.slot in self.turn.move.requested or one.slot in form.named
        return lexicon.kinds[one.slot] in ORDERED and not (form.plain and alone and about)

    def _is_aside(self, one: Stated) -> bool:
        """Whether a value that is not the user's can be passed over, with no doubt left."""
        clause = self.turn.clause_of(one)
        if one.agrees or clause in self.checks or clause.type in _OFFERING:
            return False
        if one.aside or self._echoes(clause):
            return one.aside
        echoed = any(other.slot == one.slot and other.agrees for other in self.stated)
        news = one.firm and one.slot in self.turn.move.given
        return echoed or not (self.checking or self.proposing or news)

    def _echoes(self, clause: Clause) -> bool:
        """Whether a sentence says values back, unlike "We are seeing high demand"."""
        return clause.type in _ECHOING or self.turn.recaps(clause)

    def _proposes(self, one: Stated) -> bool:
        """Whether the bot puts this value forward, as against reading it back."""
        turn, clause = self.turn, self.turn.clause_of(one)
        if one.agrees or not one.firm or one.slot in turn.move.requested:
            return False
        if "no_match" in turn.types or one.slot in turn.ranges:
            return one.slot in self.given
        beside_a_question = "ask" in turn.types and one.slot not in turn.told
        return clause.type in _OFFERING and not ("confirming" in turn.types or beside_a_question)

    def _is_checked(self, clause: Clause) -> bool:
        """Whether a sentence is part of the yes-or-no question, or only an echo before it."""
        if clause in self.checks or clause.type in RECAPS:
            return True
        later = self.turn.clauses[self.turn.clauses.index(clause) + 1 :]
        return not any(
            other.values
            and (other in self.checks or (clause.type == "ack" and other.type in RECAPS))
            for other in later
        )

    def _bare_check(self) -> list[Act]:
        """A question with no values is about those that were last put to the user."""
        turn = self.turn
        if not self.checks:
            turn.doubt(not turn.known)
            return [] if turn.known else [Act("confirm")]
        standing = [act for act in turn.earlier if act.name in ("confirm", "offer")]
        if standing and not turn.move.goes_on:
            return standing
        tasks = {task for clause in self.checks for task in clause.form.tasks}
        if len(tasks) == 1 and not turn.filled and not turn.opening:
            return [Act("confirm", "task", *tasks)]
        if "propose" in turn.types and "check" not in turn.types and not self.stated:
            turn.doubt()  # What it puts forward is no value that Walla knows.
            return [Act("offer")]
        # With no value in it, a question that names a slot not yet given may be asking for that.
        named = {slot for clause in self.checks for slot in turn.slots_named(clause)}
        turn.doubt(not self.stated and named - turn.told)
        return [Act("greet" if turn.opening and not self.stated else "confirm")]
