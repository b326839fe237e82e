"""The one pass over a batch in which every built-in rule is applied."""

import numpy as np
import pyarrow.compute as pc

from walla.analysis.rules import catalogue as r
from walla.analysis.rules.conduct import (
    check_answers,
    check_ending,
    check_progress,
    lead,
    signature,
)
from walla.analysis.rules.entities import Table, can_be_had, check_facts, check_search, entity_in
from walla.analysis.rules.hearing import hear
from walla.analysis.rules.ledger import CASE, ENTRY, LIVE, SETTING, breach, release, standing
from walla.analysis.rules.statements import asked_again, check_commit, check_statements
from walla.dialogue import codes as c
from walla.dialogue.batch import Batch
from walla.dialogue.codebook import Codebook
from walla.dialogue.codes import NO_VALUE, has, role_of, same, slot_of, value_of
from walla.dialogue.turns import Turns
from walla.kernels import Floats, Ints, Record, Records, kernel, shared
from walla.state.catalog import OPTIONAL, REQUIRED, Catalog
from walla.state.tracker import SLOT_STATE, TALK, roles_in, stalls, track_bot, track_user

ROW = np.dtype(
    [
        ("words", "i8"),  # Tells one text of the bot's from another. 0 for none.
        ("replied", "?"),
        ("user_unsure", "?"),
        ("bot_unsure", "?"),
    ],
    align=True,
)
_ASIDES = 1 << c.HELP | 1 << c.REPEAT | 1 << c.SILENCE | 1 << c.REQUEST | 1 << c.OTHER
_CLOSING = 1 << c.BYE | 1 << c.REFUSE | 1 << c.HANDOFF


class Auditor:
    """Applies the rules to batches that share a codebook."""

    def __init__(self, book: Codebook, *, in_words: bool) -> None:
        self.book, self.catalog = book, Catalog.of(book)
        tasks = self.catalog.tasks
        self.table = Table.of(self.catalog) if self.catalog.key else None
        searches = (tasks["ending"] == c.ENDS_OFFER).any()
        about = book.width, book.listed, len(tasks) > 1, searches, bool(self.catalog.key), in_words
        self.setting = np.array([about], SETTING)

    def __call__(self, batch: Batch) -> Records:
        """A `CASE` for each dialogue."""
        catalog, width = self.catalog, len(self.book.slots)
        entries = np.zeros(width, ENTRY)
        own = entries[: self.book.width]
        own["resolved"], own["in_table"] = catalog.slots["resolved"], catalog.slots["in_table"]
        own["requestable"] = catalog.uses["requestable"].any(axis=0)
        optional = (catalog.uses["need"] != REQUIRED).all(axis=0)
        own["takes_any"] = optional | (catalog.slots["dontcare"] > 0)
        needs = np.zeros((len(catalog.tasks) + 1, width), np.int64)  # The last row is scratch.
        needs[:-1, : self.book.width] = catalog.uses["need"]
        needs[:, c.TASK_SLOT] = OPTIONAL * (len(catalog.tasks) > 1)

        cases = np.zeros(len(batch), CASE)
        _audit(
            cases, np.zeros(len(batch), TALK), entries, np.zeros(width, SLOT_STATE),
            batch.start, _rows(batch), batch.goal, batch.heard, batch.bot,
            np.zeros(batch.lengths.max(initial=0) + 1, np.int64), catalog.tasks["value"].copy(),
            needs, self.table, self.book.spans, self.setting,
        )  # fmt: skip
        return cases


def _rows(batch: Batch) -> Records:
    turns = batch.turns
    rows = np.zeros(len(turns), ROW)
    rows["replied"] = batch.flags("replied")
    for field, column in (("user_unsure", "said_unsure"), ("bot_unsure", "bot_unsure")):
        if turns[column].null_count < len(turns):
            rows[field] = batch.flags(column)
    if turns["heard_text"].null_count < len(turns):
        rows["user_unsure"] |= np.array(turns["heard_text"].is_valid())
    if turns["bot_text"].null_count < len(turns):
        texts = turns["bot_text"].combine_chunks().fill_null("").dictionary_encode()
        filled = np.array(pc.utf8_length(pc.utf8_trim_whitespace(texts.dictionary))) > 0
        places = np.array(texts.indices, np.int64)
        rows["words"] = (places + 1) * filled[places]
    return rows


@shared
def _begin(entries: Records, slots: Records, goal: Ints) -> None:
    for number in range(len(entries)):
        entry, slot = entries[number], slots[number]
        release(entry)
        entry.count = entry.latest = entry.settled = 0
        entry.unclear = entry.excused = slot.asked = slot.confirmed = False
        slot.value = slot.proposed = slot.echoed = slot.times_asked = 0
    for code in goal:
        entries[slot_of(code)].excused |= role_of(code) == c.FACT


@shared
def _lose_track(case: Record, entries: Records) -> None:
    """After a turn that Walla is unsure of, nothing before it can be held against the bot."""
    case.muddled, case.entity, case.setbacks = True, 0, case.setbacks + 2
    for entry in entries:
        release(entry)
        entry.unclear = True


@shared
def _settle_needs(task: Record, turn: Ints, tasks: Ints, needs: Ints, spans: Floats) -> None:
    """Fill the last row of `needs` with what every task needs that the bot may be committing."""
    named = NO_VALUE
    for code in turn:
        if role_of(code) == c.DONE and slot_of(code) == c.TASK_SLOT:
            named = value_of(code)
    least, found = needs[len(tasks)], False
    for row, value in enumerate(tasks):
        heard = not task.bound or standing(task, value, spans) == LIVE
        if len(tasks) == 1 or (same(named, value) if named else heard):
            for number in range(len(least)):
                need = needs[row, number]
                least[number] = min(least[number], need) if found else need
            found = True
    for number in range(len(least) * (not found)):
        least[number] = OPTIONAL


@kernel
def _audit(
    cases: Records, talks: Records, entries: Records, slots: Records, start: Ints, rows: Records,
    goals: Turns, heard: Turns, bot: Turns, signatures: Ints, tasks: Ints, needs: Ints,
    table: Table | None, spans: Floats, settings: Records,
) -> None:  # fmt: skip
    setting, nothing = settings[0], tasks[:0]
    for dialogue in range(len(cases)):
        case, talk, prompt = cases[dialogue], talks[dialogue], nothing
        _begin(entries, slots, goals.codes[goals.start[dialogue] : goals.start[dialogue + 1]])
        for at in range(start[dialogue], start[dialogue + 1]):
            row, case.turn = rows[at], at - start[dialogue]
            user = heard.codes[heard.start[at] : heard.start[at + 1]]
            turn = bot.codes[bot.start[at] : bot.start[at + 1]]
            if case.turn:
                case.muddled |= row.user_unsure
                hear(case, entries, slots, user, prompt, setting)
                track_user(talk, slots, user)
                if row.user_unsure:
                    _lose_track(case, entries)
            signatures[case.turn] = (
                -row.words if row.bot_unsure or not len(turn) else signature(turn)
            )
            if not row.replied:
                signatures[case.turn] = case.turn + 1
                continue

            roles, again = roles_in(turn), c.NO_SLOT
            if has(roles, c.REQUEST) and not roles & (1 << c.NO_MATCH | 1 << c.DONE | _CLOSING):
                again = asked_again(entries, slots, turn)
            track_bot(talk, slots, turn)
            case.answered &= not row.bot_unsure
            check_progress(case, talk, signatures, setting)
            if row.bot_unsure or (row.words and not len(turn)):
                if case.turn:
                    _lose_track(case, entries)
                case.muddled = True
                continue
            waiting = setting.in_words and has(talk.user_roles, c.SILENCE)
            if case.turn and not (len(turn) or waiting or has(talk.user_ever, c.BYE)):
                breach(case, r.SILENCE, lead(talk.user_roles, True))

            offered = committed = nothing
            accepted = False
            if table is not None:
                offered = table.rows[case.entity - 1] if case.entity else nothing
                check_facts(case, talk, turn, table, setting.listed)
                suspect = check_search(case, talk, entries, turn, table, spans)
                if (again or suspect >= 0) and not can_be_had(entries, table):
                    again = c.NO_SLOT
                elif suspect == c.NO_SLOT:
                    breach(case, r.FALSE_NO_MATCH, lead(talk.user_roles, True))
                elif suspect > 0:
                    breach(case, r.WRONG_OFFER, suspect)
                for code in turn:
                    entity = entity_in(code, table.named, table.key)
                    if role_of(code) == c.DONE and entity >= 0:
                        committed = table.rows[entity]
                        accepted = standing(entries[table.key], value_of(code), spans) == LIVE
            if again:
                fresh = entries[again].settled == case.turn
                breach(case, r.IGNORED_VALUE if fresh else r.FORGOTTEN_VALUE, again)
            repeated = signatures[case.turn] == case.question
            check_statements(case, talk, entries, slots, turn, repeated, spans, setting)
            standing_offer = case.prompt & (1 << c.OFFER | 1 << c.INFORM) and not case.muddled
            if talk.user_roles == 1 << c.REQUEST and standing_offer:
                check_answers(case, talk, entries, user, turn, offered)
            else:
                case.ignored = 0
            if roles & _CLOSING:
                check_ending(case, talk, setting)
            if has(roles, c.DONE):
                _settle_needs(entries[c.TASK_SLOT], turn, tasks, needs, spans)
                least = needs[len(tasks)]
                check_commit(case, entries, slots, turn, committed, accepted, least, spans, setting)
                _lose_track(case, entries)  # A real caller may go on to another task.
            elif has(roles, c.NO_MATCH):
                for entry in entries:
                    release(entry)

            if stalls(roles):
                case.muddled |= talk.user_roles & ~_ASIDES != 0 and not case.answered
            else:
                prompt, case.prompt, case.question = turn, roles, signatures[case.turn]
                case.muddled = False
