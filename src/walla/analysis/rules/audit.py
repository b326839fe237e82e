"""The one pass over a batch in which every built-in rule is applied."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from walla.analysis.rules import catalogue as r
from walla.analysis.rules.commits import check_commit, committed, find_needs
from walla.analysis.rules.conduct import (
    check_answers,
    check_ending,
    check_progress,
    check_silence,
    lead,
    may_be_searching,
    signature,
)
from walla.analysis.rules.entities import can_be_had, check_facts, check_search
from walla.analysis.rules.hearing import VALUES, hear
from walla.analysis.rules.ledger import CASE, ENTRY, LIVE, SETTING, breach, release, standing
from walla.analysis.rules.rows import rows_of
from walla.analysis.rules.statements import asked_again, check_statements
from walla.dialogue import codes as c
from walla.dialogue.batch import Batch
from walla.dialogue.codebook import Codebook
from walla.dialogue.codes import has, role_of, slot_of
from walla.dialogue.domain import Domain
from walla.dialogue.turns import Turns
from walla.kernels import Floats, Ints, Record, Records, awaits_caching, kernel, shared
from walla.state.catalog import OPTIONAL, REQUIRED, UNUSED, Catalog
from walla.state.table import NO_ENTITY, Table, entity_named
from walla.state.tracker import SLOT_STATE, TALK, roles_in, stalls, track_bot, track_user

_NO_ANSWER = 1 << c.HELP | 1 << c.REPEAT | 1 << c.SILENCE
_ASIDES = _NO_ANSWER | 1 << c.REQUEST | 1 << c.OTHER
_CLOSING = 1 << c.BYE | 1 << c.REFUSE | 1 << c.HANDOFF
_AFRESH = 1 << c.NO_MATCH | 1 << c.DONE | _CLOSING  # With these, a bot may ask for anything.


class Auditor:
    """Applies the rules to batches that share a codebook."""

    def __init__(self, book: Codebook, *, in_words: bool) -> None:
        self.book, catalog = book, Catalog.of(book)
        self.table, self.tasks = catalog.table, catalog.tasks["value"].copy()
        self.needs = needs = catalog.uses["need"].astype(np.int64)

        self.entries = entries = np.zeros(book.width, ENTRY)
        for field in ("resolved", "in_table", "numeric"):
            entries[field] = catalog.slots[field]
        entries["requestable"] = catalog.uses["requestable"].any(axis=0)
        entries["used"] = (needs != UNUSED).all(axis=0)
        entries["required"] = (needs == REQUIRED).any(axis=0) & (needs != OPTIONAL).all(axis=0)
        entries["takes_any"] = (needs != REQUIRED).all(axis=0) | (catalog.slots["dontcare"] > 0)

        meanings = c.meaning(catalog.values.codes)
        self.owners = np.zeros(book.listed, np.int64)  # By meaning: the one slot that lists it.
        self.owners[meanings] = catalog.values.owners
        self.owners[np.bincount(meanings, minlength=book.listed) > 1] = c.NO_SLOT

        self.searches = self.tasks[catalog.tasks["ending"] == c.ENDS_OFFER]
        several, has_table = len(self.tasks) > 1, bool(catalog.table.key)
        about = book.width, book.listed, several, has_table, in_words
        self.setting = np.array([about], SETTING)

    def __call__(self, batch: Batch) -> Records:
        """A `CASE` for each dialogue."""
        entries = np.zeros(len(self.book.slots), ENTRY)  # Bots may use slots of their own.
        entries[: self.book.width] = self.entries
        cases = np.zeros(len(batch), CASE)
        _audit(
            cases, np.zeros(len(batch), TALK), entries, np.zeros(len(entries), SLOT_STATE),
            batch.start, rows_of(batch), batch.goal, batch.heard, batch.bot,
            np.zeros(batch.lengths.max(initial=0) + 1, np.int64), self.tasks, self.needs,
            self.searches, self.owners, self.table, np.empty(len(entries), np.int64),
            self.book.spans, self.setting,
        )  # fmt: skip
        return cases


@contextmanager
def compiling_rules() -> Iterator[None]:
    """On a first run, compile the rules on another core while the block compiles the rest."""
    if not awaits_caching(_audit):
        yield
        return
    command = [sys.executable, "-P", "-c", f"from {__name__} import _compile; _compile()"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        except BaseException:
            process.kill()
            raise


def _compile() -> None:
    book = Codebook(Domain())
    Auditor(book, in_words=False)(Batch.of(book, []))


@shared
def _begin(entries: Records, slots: Records, goal: Ints) -> None:
    for number in range(len(entries)):
        entry, slot = entries[number], slots[number]
        release(entry)
        entry.count = entry.latest = entry.given = entry.settled = 0
        entry.unclear = entry.excused = slot.asked = slot.confirmed = False
        slot.value = slot.proposed = slot.echoed = slot.times_asked = 0
    for code in goal:
        entries[slot_of(code)].excused |= role_of(code) == c.FACT


@shared
def _lose_track(case: Record, entries: Records) -> None:
    """After a turn that Walla is unsure of, nothing before it can be held against the bot."""
    case.lost, case.entity = True, NO_ENTITY
    for entry in entries:
        release(entry)
        entry.unclear = True


@kernel
def _audit(
    cases: Records, talks: Records, entries: Records, slots: Records, start: Ints, rows: Records,
    goals: Turns, heard: Turns, bot: Turns, signatures: Ints, tasks: Ints, needs: Ints,
    searches: Ints, owners: Ints, table: Table, limits: Ints, spans: Floats, settings: Records,
) -> None:  # fmt: skip
    setting = settings[0]
    for dialogue in range(len(cases)):
        case, talk, prompt = cases[dialogue], talks[dialogue], tasks[:0]
        _begin(entries, slots, goals.codes[goals.start[dialogue] : goals.start[dialogue + 1]])
        for at in range(start[dialogue], start[dialogue + 1]):
            row, case.turn = rows[at], at - start[dialogue]
            user = heard.codes[heard.start[at] : heard.start[at + 1]]
            turn = bot.codes[bot.start[at] : bot.start[at + 1]]

            # What the user's turn binds the bot to.
            if case.turn:
                case.lost |= row.user_unsure
                hear(case, entries, slots, user, prompt, setting)
                track_user(talk, slots, user)
                if row.user_unsure:
                    _lose_track(case, entries)
            if not row.replied:
                signatures[case.turn] = case.turn + 1  # Like no other.
                continue

            # What the reply is. In words, an explanation may sound like asking.
            roles = roles_in(turn)
            explaining = setting.in_words and has(talk.user_roles, c.HELP)
            asking = has(roles, c.REQUEST) and not (roles & _AFRESH or explaining)
            again = asked_again(entries, slots, turn, setting.in_words) if asking else c.NO_SLOT
            track_bot(talk, slots, turn)
            unread = row.bot_unsure or (row.words != 0 and not roles)
            signatures[case.turn] = -row.words if unread else signature(turn)
            case.answered &= not unread
            case.searching = may_be_searching(entries[c.TASK_SLOT], searches, spans, setting)
            check_progress(case, talk, signatures)
            if unread:
                case.lost = True
                if case.turn:
                    _lose_track(case, entries)
                    case.setbacks += 1
                continue

            # What it breaks.
            if not roles:
                check_silence(case, talk, setting)
            if talk.user_roles == 1 << c.REQUEST and not case.lost:
                check_answers(case, talk, entries, user, turn, table.rows[case.entity])
            else:
                case.ignored = 0
            if table.key:
                check_facts(case, talk, entries, turn, table, spans)
                # In words, an answer may name another entity only to compare.
                if not (setting.in_words and has(talk.user_roles, c.REQUEST)):
                    check_search(case, talk, entries, turn, table, spans, limits)
            elif has(roles, c.NO_MATCH) and not has(talk.user_ever, c.ALTERNATIVES):
                breach(case, r.UNEXPLAINED_NO_MATCH, c.OTHER)
            if again and (not table.key or can_be_had(entries, table, limits)):
                fresh = entries[again].settled == case.turn
                breach(case, r.IGNORED_VALUE if fresh else r.FORGOTTEN_VALUE, again)
            if setting.in_words and case.answered and (again or has(roles, c.REPROMPT)):
                case.setbacks += 1  # To the bot, this was no answer.
            repeated = signatures[case.turn] == case.question
            check_statements(case, talk, entries, slots, turn, repeated, owners, spans, setting)
            if roles & _CLOSING:
                check_ending(case, talk)

            # What it commits, and which question it leaves standing.
            if has(roles, c.DONE):
                just_asked = has(case.prompt, c.CONFIRM) and not case.stalled
                if just_asked and not (case.lost or talk.user_roles & ~_NO_ANSWER):
                    breach(case, r.ASSUMED_YES, lead(talk.user_roles, True))
                name = committed(turn, entries, table.key)
                values = table.rows[entity_named(table, table.key, name)]
                accepted = standing(entries[table.key], name, spans) == LIVE
                find_needs(entries, turn, tasks, needs, spans)
                check_commit(case, entries, slots, turn, values, accepted, spans, setting)
                _lose_track(case, entries)  # A real caller may go on to another task.
            elif has(roles, c.NO_MATCH):
                for entry in entries:
                    release(entry)
            case.stalled = stalls(roles)
            if not case.stalled:
                prompt, case.prompt, case.question = turn, roles, signatures[case.turn]
                case.muddled, case.lost = False, explaining
            elif talk.user_roles & ~_ASIDES:
                case.muddled = talk.user_roles & ~VALUES != 0 and not case.answered
