"""Where tasks end, and whether anything says that they end well.

Probing shows where: soon after an ending, the bot goes back to an earlier prompt or takes no more
answers. Whether it went well takes the back end, a declared phrase or the reader.
"""

import re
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
    read = [(moves, _read_as_done(listener, moves)) for _, moves in finished]
    endings = _trusted([(moves, step) for moves, step in read if step])
    # "Request dropped. Nothing was sent." may read as a commit. So may one with a disclaimer.
    endings = [step for step in endings if not _sounds_badly(listener, step)] or endings
    kind: Ending = "done"
    if endings:  # Another task may end in words that the reader is less sure of.
        unread = [_likeliest_ending(listener, moves) for moves, step in read if not step]
        numbered = [step for step in unread if step and _REFERENCE.search(step.reply.text)]
        endings += [step for step in numbered if _sounds_well(graph, listener, step)]
    elif unread_too:
        saved = [moves for walk, moves in finished if walk.dialogue.notes.get("saved")]
        plain = [moves for _, moves in finished if all(s.answer.kind != "no" for s in moves[-2:])]
        longest = max(saved or plain, key=len, default=[])
        endings = [step for step in [_likeliest_ending(listener, longest)] if step]
        kind = (
            "done"
            if saved or any(_sounds_well(graph, listener, step) for step in endings)
            else "end"
        )
    markers = _markers(graph, listener, endings)
    for walk in graph.walks:
        for step in walk.steps:
            if not markers.isdisjoint(step.reply.keys):
                step.ends = step.moved = True
                del walk.steps[walk.steps.index(step) + 1 :]
                break
    graph.index()
    return dict.fromkeys(sorted(markers), kind)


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
        if sure or (back < _LAST_MOVES and plain):
            return step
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


def _sounds_well(graph: Graph, listener: Listener, ending: Step) -> bool:
    """Whether the words of a reply that is known to end a task say that it went well.

    No sentence may read as a failure. One must read as a commit, or else all must be readable
    and give a reference number or several of the user's values.
    """
    if _sounds_badly(listener, ending):
        return False
    types = set(_sentence_types(listener, ending))
    if not types.isdisjoint(("done", "closing")):
        return True
    [walk] = (walk for walk in graph.walks if ending in walk.steps)
    given = [step.answer for step in walk.moves if step.answer.kind in ("value", "nonsense")]
    text, domain = ending.reply.text, listener.domain
    repeated = sum(bool(find_value(domain, a.name, a.value or a.text, text)) for a in given)
    earlier = " ".join(
        f"{step.asked.text} {step.answer.text}"
        for step in walk.steps[: walk.steps.index(ending) + 1]
    )
    has_reference = any(figure not in earlier for figure in _REFERENCE.findall(text))
    return "unknown" not in types and (has_reference or repeated >= min(2, max(len(given), 1)))


def _sounds_badly(listener: Listener, ending: Step) -> bool:
    return any(name in _BAD_SENTENCES for name in _sentence_types(listener, ending))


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


def _markers(graph: Graph, listener: Listener, endings: list[Step]) -> set[str]:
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
    markers: set[str] = set()
    for step in endings:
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
        markers.update(apart or statements)
    return markers


def _is_like(step: Step, endings: list[Step]) -> bool:
    return any(step.reply.keys == ending.reply.keys for ending in endings)
