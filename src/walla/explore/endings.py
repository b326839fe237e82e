"""Where tasks end, and whether anything says that they end well.

Probing shows where: soon after an ending, the bot goes back to an earlier prompt or takes no more
answers. Whether it went well takes the back end, a declared phrase or the reader.
"""

import re
from collections.abc import Iterable
from typing import Literal, TypeAlias

from walla.dialogue.acts import DONTCARE, Act
from walla.explore.answers import asks_yes_or_no
from walla.explore.graph import Graph, Step, Walk
from walla.explore.replies import SeenReply
from walla.language.context import Context
from walla.language.listener import Listener
from walla.language.said_back import find_value
from walla.language.sentence_types import FAILURES, OPEN_PROMPTS

Ending: TypeAlias = Literal["done", "end"]
Finished: TypeAlias = tuple[Walk, list[Step]]  # A walk that came to an end, and its moves.

_LAST_MOVES = 3  # The ending, and perhaps "Anything else?" and a farewell.
_TRIES_TO_BE_STUCK = 4
_REFERENCE = re.compile(r"(?<![\d.,:/-])\d{5,}|\b[A-Z]{1,5}-?\d{3,}")
_BAD_SENTENCES = FAILURES | {"undone", "handoff", "reprompt"}
_BAD_ENDINGS = ("refuse", "error", "no_match", "handoff")


def mark_endings(graph: Graph, listener: Listener, *, unread_too: bool) -> dict[str, Ending]:
    """Mark the steps that end a task. Returns the keys of the sentences that show an ending.

    Probes stop at a marked ending. So one that does not read as a commit is marked only with
    `unread_too`, once there is nothing left to try beyond it.
    """
    finished = [(walk, moves) for walk in graph.walks if (moves := _moves_to_finish(graph, walk))]
    read = [(walk, moves, _read_as_done(listener, moves)) for walk, moves in finished]
    endings: dict[Step, Ending]
    endings = dict.fromkeys(_trusted([(moves, step) for _, moves, step in read if step]), "done")
    unread = [(walk, moves) for walk, moves, step in read if not step]
    if endings or unread_too:  # One task may end in words that the reader knows, and another not.
        endings |= _unread_endings(listener, unread, list(endings), numbered_only=not unread_too)
    if unread_too and not endings:
        endings = _last_resort(listener, unread)
    endings = {step: endings[step] for step in _without_declines(listener, list(endings))}
    markers = _markers(graph, listener, endings)
    for walk in graph.walks:
        for step in walk.steps:
            if not markers.keys().isdisjoint(step.reply.keys):
                step.ends = step.moved = True
                del walk.steps[walk.steps.index(step) + 1 :]
                break
    graph.index()
    return markers


def _unread_endings(
    listener: Listener, finished: list[Finished], known: list[Step], *, numbered_only: bool
) -> dict[Step, Ending]:
    """Last replies that give a reference number or say the user's values back, and ask no yes."""
    found: dict[Step, Ending] = {}
    for walk, moves in finished:
        step = _likeliest_ending(listener, moves)
        if not step or (asks_yes_or_no(step.reply) and _offers_choice(listener, step.reply)):
            continue
        if _has_reference(walk, step):
            if _sounds_well(listener, walk, step):
                found[step] = "done"
            continue
        is_rival = any(step.asked.prompt == each.asked.prompt for each in known)
        waits = step is not moves[-1] and _offers_choice(listener, step.reply)
        if numbered_only or is_rival or waits or any(s.answer.kind == "no" for s in moves[-3:]):
            continue
        # After a yes to a summary, a few words are enough.
        agreed = step.answer.kind == "yes" and moves.index(step) > 0
        receipts = [step, *([moves[moves.index(step) - 1]] if agreed else [])]
        is_receipt = any(_says_values_back(listener, walk, each) for each in receipts)
        if is_receipt and not _sounds_badly(listener, step):
            found[step] = _kind(listener, walk, step)
    return found


def _last_resort(listener: Listener, finished: list[Finished]) -> dict[Step, Ending]:
    """The likeliest ending of the longest walk. One that the back end saved comes first."""
    saved = [(walk, moves) for walk, moves in finished if walk.dialogue.notes.get("saved")]
    plain = [each for each in finished if all(s.answer.kind != "no" for s in each[1][-2:])]
    for walk, moves in sorted(saved or plain, key=lambda each: -len(each[1]))[:1]:
        if step := _likeliest_ending(listener, moves):
            return {step: _kind(listener, walk, step)}
    return {}


def _kind(listener: Listener, walk: Walk, ending: Step) -> Ending:
    went_well = walk.dialogue.notes.get("saved") or _sounds_well(listener, walk, ending)
    return "done" if went_well else "end"


def _without_declines(listener: Listener, endings: list[Step]) -> list[Step]:
    """A reply such as "Request dropped" may read as a commit. A true one may have a disclaimer.

    So an ending without a reference number is dropped if another answer to the same prompt gets
    one, or if it sounds badly and others do not.
    """
    numbered = [step for step in endings if _REFERENCE.search(step.reply.text)]

    def is_outdone(step: Step) -> bool:
        rivals = [each for each in numbered if each.asked.prompt == step.asked.prompt]
        return bool(rivals) and all(
            set(each.reply.keys).isdisjoint(step.reply.keys[:1]) for each in rivals
        )

    kept = [step for step in endings if step in numbered or not is_outdone(step)]
    return [step for step in kept if step in numbered or not _sounds_badly(listener, step)] or kept


def _moves_to_finish(graph: Graph, walk: Walk) -> list[Step]:
    """A walk's moves, if it was seen to come to an end."""
    steps, returned = walk.until_return()
    moves = [step for step in steps if step.moved]
    if not moves or returned:
        return moves
    last = moves[-1].reply
    stuck = not graph.moves(last.prompt) and len(graph.tried(last.prompt)) >= _TRIES_TO_BE_STUCK
    return moves if stuck or last.is_last_word else []


def _read_as_done(listener: Listener, moves: list[Step]) -> Step | None:
    """The last move whose reply reads as a commit. A doubtful reading must be near the end.

    A summary may read as a commit although it waits for a choice. So a reply that offers one does
    not count if its reading is doubtful, or if a reference number comes only after it.
    """
    for step in moves:  # A walk may go on into a second task.
        if not _REFERENCE.search(step.reply.text) or _offers_choice(listener, step.reply):
            continue
        if step.reply.reads_as("done") or "done" in _sentence_types(listener, step):
            return step
    for back, step in enumerate(reversed(moves)):
        sure, reply = step.reply.utterance.sure, step.reply
        # Where no slots are given, the user seems to have said nothing that could be committed.
        alone = not listener.domain.slots and "done" in _sentence_types(listener, step)
        sure = sure and reply.reads_as("done")
        if not (alone or reply.reads_as("done")) or reply.reads_as("confirm"):
            continue
        numbered = [bool(_REFERENCE.search(each.reply.text)) for each in moves[~back:]]
        if _offers_choice(listener, reply) and not numbered[0] and (any(numbered) or not sure):
            continue
        just_asked = [each.asked.prompt for each in moves[1 : len(moves) - back][-2:]]
        plain = (
            step.answer.kind not in ("no", "nonsense", "word") and reply.prompt not in just_asked
        )
        if sure or (back < _LAST_MOVES and plain):  # A bot may commit again at each further yes.
            return next(each for each in moves if each.reply.keys == reply.keys)
    return None


def _offers_choice(listener: Listener, reply: SeenReply) -> bool:
    """Other than the choice of another task."""
    asks = bool(reply.parts.options) or asks_yes_or_no(reply)
    return asks and _sentence_type(listener, reply.question) not in OPEN_PROMPTS


def _trusted(endings: list[tuple[list[Step], Step]]) -> list[Step]:
    """A walk with a no or with nonsense may have left the task, and its last reply be misread.

    So its ending needs a sentence in common with that of a plain walk, or a reference number.
    """
    odd = ("no", "nonsense", "example")
    plain = [end for moves, end in endings if all(step.answer.kind not in odd for step in moves)]
    # A bot may take anything but a yes for a no.
    agreeing = ("yes", "option")
    plain = [end for end in plain if end.answer.kind in agreeing or not asks_yes_or_no(end.asked)]
    known = {key for end in plain for key in end.reply.keys}
    return [
        end
        for _, end in endings
        if not plain or not known.isdisjoint(end.reply.keys) or _REFERENCE.search(end.reply.text)
    ]


def _likeliest_ending(listener: Listener, moves: list[Step]) -> Step | None:
    """Of the last moves, that with the most to say that is new and is no question."""
    seen: set[str] = set(moves[0].asked.keys) if moves else set()
    best, most = None, 0
    for place, step in enumerate(moves):
        reply = step.reply
        sentences = zip(reply.parts.sentences, reply.keys, strict=True)
        news = sum(len(text) for text, key in sentences if key not in seen and key[-1] != "?")
        seen.update(reply.keys)
        asks_on = place < len(moves) - 1 and _offers_choice(listener, reply)
        is_late = place >= max(len(moves) - _LAST_MOVES, 1)
        # The latest is likeliest, unless it is only a few words, such as a farewell.
        if is_late and news and 3 * news >= most and (not asks_on or _goes_back(moves, place)):
            best, most = step, news
    if best and best.reply.utterance.sure and best.reply.reads_as(*_BAD_ENDINGS):
        return None
    return best


def _sounds_well(listener: Listener, walk: Walk, ending: Step) -> bool:
    """Whether the words of a reply that is known to end a task say that it went well.

    No sentence may read as a failure. One must read as a commit, or else all must be readable
    and give a reference number or the user's values.
    """
    if _sounds_badly(listener, ending):
        return False
    types = set(_sentence_types(listener, ending))
    if not types.isdisjoint(("done", "closing")):
        return True
    is_receipt = _has_reference(walk, ending) or _says_values_back(listener, walk, ending)
    return is_receipt and "unknown" not in types


def _sounds_badly(listener: Listener, ending: Step) -> bool:
    marked = any(sign in ending.reply.text for sign in "❌🚫⛔")
    return marked or any(name in _BAD_SENTENCES for name in _sentence_types(listener, ending))


def _has_reference(walk: Walk, ending: Step) -> bool:
    """A long number that neither side has said before."""
    steps = walk.steps[: walk.steps.index(ending) + 1]
    earlier = " ".join(f"{step.asked.text} {step.answer.text}" for step in steps)
    return any(figure not in earlier for figure in _REFERENCE.findall(ending.reply.text))


def _says_values_back(listener: Listener, walk: Walk, ending: Step) -> bool:
    """Two of them, or the only one."""
    answers = (step.answer for step in walk.steps[: walk.steps.index(ending) + 1] if step.moved)
    given = [answer for answer in answers if answer.kind in ("value", "nonsense", "example")]
    text, domain = " ".join(ending.reply.parts.sentences), listener.domain
    repeated = sum(bool(find_value(domain, a.name, a.value or a.text, text)) for a in given)
    return repeated >= min(2, max(len(given), 1))


def _sentence_types(listener: Listener, ending: Step) -> list[str]:
    return [_sentence_type(listener, sentence) for sentence in ending.reply.parts.sentences]


def _sentence_type(listener: Listener, sentence: str) -> str:
    """What the reader takes it for, given that the user has said all that it had to."""
    context = Context()
    context.told = dict.fromkeys(listener.domain.slots or [""], DONTCARE)
    context.user_said([Act("affirm")])
    return next((span.label for span in listener.spans(sentence, context)), "ack")


def _goes_back(moves: list[Step], place: int) -> bool:
    """Whether the walk goes straight back from here, as it does from "Anything else?"."""
    known = {key for step in moves[: place + 1] for key in (*step.asked.keys, *step.reply.keys)}
    return place == len(moves) - 2 and known.issuperset(moves[-1].reply.keys)


def _markers(graph: Graph, listener: Listener, endings: dict[Step, Ending]) -> dict[str, Ending]:
    """The sentences of the endings that are said nowhere else."""
    on_the_way: set[str] = set()
    after_no: set[str] = set()
    for walk in graph.walks:
        on_the_way.update(walk.opening.keys)
        if ending := next((step for step in walk.steps if step in endings), None):
            for step in walk.steps[: walk.steps.index(ending)]:
                on_the_way.update(step.reply.keys)
        for step in walk.steps:
            may_decline = step.answer.kind in ("no", "option")
            if may_decline and not step.reply.reads_as("done") and not _is_like(step, endings):
                after_no.update(step.reply.keys)
    markers: dict[str, Ending] = {}
    for step, kind in endings.items():
        own = [key for key in step.reply.keys if key not in on_the_way]
        statements = [key for key in own if not key.endswith("?")] or own
        reply, types = step.reply, _sentence_types(listener, step)
        # A reply to a no that claims the commit, or gives its number, is an ending too.
        claims = {
            key
            for key, sentence, name in zip(reply.keys, reply.parts.sentences, types, strict=True)
            if name == "done" or _REFERENCE.search(sentence)
        }
        apart = [key for key in statements if key not in after_no or key in claims]
        markers = dict.fromkeys(apart or statements, kind) | markers
    return markers


def _is_like(step: Step, endings: Iterable[Step]) -> bool:
    return any(step.reply.keys == ending.reply.keys for ending in endings)
