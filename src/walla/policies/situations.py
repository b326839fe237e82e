"""What a bot can know of a dialogue, as a few small counts. All of it comes from what it heard."""

from bisect import bisect_right
from typing import NamedTuple

import msgspec

from walla.dialogue.acts import TASK, Act
from walla.state.ontology import Ontology
from walla.state.search import Search
from walla.state.tracker import SlotTracker
from walla.state.turns import ParsedTurn
from walla.state.values import NO_VALUE, SlotValue

UNUSED, OPTIONAL, REQUIRED = range(3)  # How much a task needs a slot.
_NEEDS = {"unused": UNUSED, "optional": OPTIONAL, "required": REQUIRED}
_PURSUING = frozenset(("select", "affirm", "request", "alternatives"))  # Replies to an offer.
CONFIDENCES = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)  # Closer together where most scores lie.
MOST_UNCERTAINTY = len(CONFIDENCES)


def uncertainty(confidence: float) -> int:
    """A recogniser's score as a count, from 0 for a sure one to `MOST_UNCERTAINTY`."""
    return MOST_UNCERTAINTY - bisect_right(CONFIDENCES, confidence)


class Overview(msgspec.Struct, gc=False):
    """The dialogue as a whole. docs/policies.md says what each field means."""

    turn: int = 0
    stuck: int = 0
    corrections: int = 0
    initiative: int = 0
    answered: bool = False
    missing: int = 0
    open: int = 0
    unchecked: int = 0
    doubted: int = 0
    fresh: int = 0
    searches: bool = False
    books: bool = False
    matches: int = 0
    nothing_found: bool = False
    no_matches: int = 0
    offered: bool = False
    taken: bool = False
    requested: bool = False
    heard_yes: bool = False
    heard_no: bool = False
    heard_alternatives: bool = False
    heard_unknown: bool = False
    heard_bye: bool = False
    greeted: bool = True
    asked: bool = False
    echoed: bool = False
    confirmed: bool = False
    uncertainty: int = 0
    worst_uncertainty: int = 0


class Evidence(msgspec.Struct, gc=False):
    """What the bot has for one slot, and how far it can trust it."""

    need: int = UNUSED
    filled: bool = False
    specific: bool = False  # The value is not "dontcare".
    fresh: bool = False  # The last turn changed the value.
    prompted: bool = False  # The value came in answer to a question about this slot.
    times_heard: int = 0
    times_asked: int = 0
    undisputed: bool = False  # It was read back, and the user did not object.
    checks: int = 0  # How often it was read back in a turn that got a fitting answer.
    doubted: bool = False  # The user said no to a question that had it, and corrected nothing.
    uncertainty: int = 0  # Of the surest turn that gave the value.


class TaskForm(NamedTuple):
    """What a policy has to do for one task."""

    needs: list[int]  # For each of the form's slots.
    searches: bool  # It looks in the table of entities.
    books: bool  # It ends in a commit.


class Form:
    """The slots that users fill, with the task first if there are several."""

    def __init__(self, ontology: Ontology) -> None:
        self.ontology = ontology
        used = {slot for task in ontology.tasks for slot in task.needs}
        self.slots = [TASK] * ontology.several_tasks + [s for s in ontology.slots if s in used]
        self.columns = ontology.database.columns if ontology.database else {}
        self.tasks = {
            task.name: self._task_form({s: _NEEDS[n] for s, n in task.needs.items()}, task.ends)
            for task in ontology.tasks
        }
        # Until the user names one of several tasks, the task is all that there is to ask for.
        only = self.tasks[ontology.tasks[0].name]
        self.first_task = self._task_form({}, "offer") if ontology.several_tasks else only

    def _task_form(self, needs: dict[str, int], ends: str) -> TaskForm:
        searches = any(slot in self.columns for slot in needs)
        needs = {TASK: REQUIRED} | needs
        return TaskForm([needs.get(slot, UNUSED) for slot in self.slots], searches, ends == "done")


class Situation:
    """One dialogue, from the bot's side. Give it every turn, with the user's as heard."""

    __slots__ = ("evidence", "form", "overview", "search", "task", "tracker")

    def __init__(self, form: Form) -> None:
        self.form, self.tracker = form, SlotTracker()
        self.search = Search(form.ontology.database, form.slots)
        self.evidence = {slot: Evidence() for slot in form.slots}
        self.overview = Overview()
        self._set_task(form.first_task)
        self._count_slots()

    def say(self, acts: list[Act]) -> None:
        self.follow_bot(self.form.ontology.parse("bot", acts))

    def hear(self, acts: list[Act], confidence: float) -> None:
        self.follow_user(self.form.ontology.parse("user", acts), confidence)

    def follow_bot(self, turn: ParsedTurn) -> None:
        self.tracker.follow_bot(turn)
        for slot in turn.requested:
            if slot in self.evidence:
                self.evidence[slot].times_asked += 1

    def follow_user(self, turn: ParsedTurn, confidence: float | None) -> None:
        tracker, now = self.tracker, self.overview
        now.uncertainty = 0 if confidence is None else uncertainty(confidence)
        before = tracker.values.copy()
        tracker.follow_user(turn)
        task = self.form.tasks.get(tracker.values.get(TASK, NO_VALUE), self.form.first_task)
        if task is not self.task:
            self._set_task(task)
        self._note_roles()
        pursued = "offer" in tracker.bot.roles and not _PURSUING.isdisjoint(turn.roles)
        now.answered = pursued or (now.confirmed and (now.heard_yes or now.heard_no))
        corrected = self._note_values(before)
        first_checks = self._note_checks(corrected)
        now.stuck = 0 if now.fresh or first_checks or pursued else now.stuck + 1
        self._count_slots()
        self._note_offer()

    def values(self, *, unchecked_only: bool = False) -> list[tuple[str, SlotValue]]:
        """The slots of the user's task that have a value, with their values."""
        values = self.tracker.values
        return [
            (slot, values[slot])
            for slot, own in self.evidence.items()
            if own.filled and own.need and not (unchecked_only and own.checks)
        ]

    def _set_task(self, task: TaskForm) -> None:
        self.task, self.overview.searches, self.overview.books = task, task.searches, task.books
        for own, need in zip(self.evidence.values(), task.needs, strict=True):
            own.need = need

    def _note_roles(self) -> None:
        now, said, heard = self.overview, self.tracker.bot.roles, self.tracker.user.roles
        now.turn = self.tracker.turn
        now.heard_yes = "affirm" in heard
        now.heard_no = "deny" in heard
        now.heard_alternatives = "alternatives" in heard
        now.heard_unknown = "unknown" in heard
        now.heard_bye = "bye" in heard
        now.greeted = "greet" in said or not said
        now.asked = "request" in said
        now.echoed = "implicit_confirm" in said
        now.confirmed = "confirm" in said

    def _note_values(self, before: dict[str, SlotValue]) -> int:
        """Follow the values that were given or changed. Returns how many replaced another."""
        now, values, question = self.overview, self.tracker.values, self.tracker.question
        given, fresh, corrected, told = self.tracker.user.given, 0, 0, 0
        for slot, own in self.evidence.items():
            value = values.get(slot, NO_VALUE)
            own.fresh = value != before.get(slot, NO_VALUE)
            if own.fresh:
                fresh += 1
                corrected += own.filled
                own.filled, own.specific = slot in values, value.specific
                own.prompted, own.times_heard = False, 0
                own.uncertainty = now.uncertainty if own.filled else 0
            if slot in given:
                told += 1
                own.times_heard += 1
                if now.uncertainty < own.uncertainty:
                    own.uncertainty = now.uncertainty
                asked = slot in question.requested
                own.prompted |= asked or slot in question.proposed
                now.answered |= asked
        now.answered |= now.greeted and told > corrected
        now.fresh = fresh
        now.corrections += corrected
        if told > now.initiative:
            now.initiative = told
        return corrected

    def _note_checks(self, corrected: int) -> int:
        """Follow the reply to what was read back. Returns how many passed their first check."""
        now, tracker, first_checks = self.overview, self.tracker, 0
        # Where the reply does not fit the question, a correction may have been lost on the way.
        accepts, refuses = now.answered and not now.heard_no, now.heard_no and not corrected
        proposed, confirmed = tracker.question.proposed, tracker.confirmed
        for slot, own in self.evidence.items():
            own.undisputed = slot in confirmed
            if own.fresh or not own.undisputed:
                own.checks = 0
            elif accepts and (slot in proposed or (now.echoed and not own.checks)):
                first_checks += not own.checks
                own.checks += 1
            if own.doubted or (refuses and slot in proposed):
                own.doubted = not (own.fresh or own.undisputed or slot in tracker.user.given)
        return first_checks

    def _count_slots(self) -> None:
        now = self.overview
        now.missing = now.open = now.unchecked = now.doubted = now.worst_uncertainty = 0
        for own in self.evidence.values():
            if own.need == UNUSED:
                continue
            if own.filled:
                now.unchecked += not own.checks
                if own.uncertainty > now.worst_uncertainty and not own.checks:
                    now.worst_uncertainty = own.uncertainty
            elif own.need == REQUIRED:
                now.missing += 1
            else:
                now.open += 1
            now.doubted += own.doubted

    def _note_offer(self) -> None:
        now, search, tracker = self.overview, self.search, self.tracker
        offering = "offer" in tracker.bot.roles
        search.update(tracker)
        now.matches = search.count if now.searches else 0
        now.nothing_found = now.searches and not search.count
        now.no_matches = 0 if now.fresh else now.no_matches + ("no_match" in tracker.bot.roles)
        now.offered = (now.offered or offering) and not (now.fresh or search.is_new)
        now.taken = now.offered and not now.heard_no and self._takes_offer(offering)
        now.requested = "request" in tracker.user.roles or (now.requested and not offering)

    def _takes_offer(self, offering: bool) -> bool:
        now, database = self.overview, self.search.database
        selected = [act.value for act in self.tracker.user.acts if act.role == "select"]
        if database and now.matches and selected and selected[-1]:
            return selected[-1] == database.cell(self.search.entity, database.key)
        return now.taken or (offering and now.heard_yes)
