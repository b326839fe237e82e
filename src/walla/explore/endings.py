"""Where tasks end, and whether anything says that they end well.

Probing shows where: soon after an ending, the bot goes back to an earlier prompt or takes no more
answers. Whether it went well takes the back end, a declared phrase or the reader.
"""

from typing import Literal, TypeAlias

from walla.explore.answers import asks_yes_or_no
from walla.explore.graph import Graph, Step, Walk

Ending: TypeAlias = Literal["done", "end"]

_LAST_MOVES = 3  # The ending, and perhaps "Anything else?" and a farewell.
_TRIES_TO_BE_STUCK = 4
_BAD_ENDINGS = ("refuse", "error", "no_match", "handoff")


def mark_endings(graph: Graph, *, books: bool) -> dict[str, Ending]:
    """Mark the steps that end a task. Returns the keys of the sentences that show an ending.

    `books` says that some task ends in a commit, as opposed to an offer.
    """
    finished = [(walk, moves) for walk in graph.walks if (moves := _moves_to_finish(graph, walk))]
    endings = [step for walk, moves in finished if (step := _read_as_done(moves))]
    kind: Ending = "done"
    if not endings and books:
        saved = [moves for walk, moves in finished if walk.dialogue.notes.get("saved")]
        kind = "done" if saved else "end"
        plain = [moves for _, moves in finished if all(s.answer.kind != "no" for s in moves[-2:])]
        longest = max(saved or plain, key=len, default=[])
        endings = [step for step in [_likeliest_ending(longest)] if step]
    markers = _markers(graph, endings)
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
    return moves if stuck or (last.reads_as("bye") and last.utterance.sure) else []


def _read_as_done(moves: list[Step]) -> Step | None:
    """The last move whose reply reads as a commit. A doubtful reading must be near the end."""
    for back, step in enumerate(reversed(moves)):
        sure, reply = step.reply.utterance.sure, step.reply
        near = back < _LAST_MOVES and step.answer.kind not in ("no", "nonsense", "word")
        if reply.reads_as("done") and (sure or near) and not reply.reads_as("confirm"):
            return step
    return None


def _likeliest_ending(moves: list[Step]) -> Step | None:
    """Of the last moves, that with the most to say that is new and is no question."""
    seen: set[str] = set(moves[0].asked.keys) if moves else set()
    best, most = None, 0
    for place, step in enumerate(moves):
        reply = step.reply
        sentences = zip(reply.parts.sentences, reply.keys, strict=True)
        news = sum(len(text) for text, key in sentences if key not in seen and key[-1] != "?")
        seen.update(reply.keys)
        asks_on = place < len(moves) - 1 and (asks_yes_or_no(reply) or reply.parts.options)
        if place and place >= len(moves) - _LAST_MOVES and news and not (asks_on and not _last(moves, place)):
            # The latest is likeliest, unless it is only a few words, such as a farewell.
            if 3 * news >= most:
                best, most = step, news
    if best and best.reply.utterance.sure and best.reply.reads_as(*_BAD_ENDINGS):
        return None
    return best


def _last(moves: list[Step], place: int) -> bool:
    """Whether the walk goes straight back from here, as it does from "Anything else?"."""
    known = {key for step in moves[: place + 1] for key in (*step.asked.keys, *step.reply.keys)}
    return place == len(moves) - 2 and known.issuperset(moves[-1].reply.keys)


def _markers(graph: Graph, endings: list[Step]) -> set[str]:
    """The sentences of the endings that are said nowhere else."""
    on_the_way: set[str] = set()
    after_no: set[str] = set()
    for walk in graph.walks:
        on_the_way.update(walk.opening.keys)
        if ending := next((step for step in walk.steps if step in endings), None):
            for step in walk.steps[: walk.steps.index(ending)]:
                on_the_way.update(step.reply.keys)
        for step in walk.steps:
            if step.answer.kind in ("no", "option") and step not in endings:
                if not step.reply.reads_as("done") and not _is_like(step, endings):
                    after_no.update(step.reply.keys)
    markers: set[str] = set()
    for step in endings:
        own = [key for key in step.reply.keys if key not in on_the_way]
        statements = [key for key in own if not key.endswith("?")] or own
        markers.update([key for key in statements if key not in after_no] or statements)
    return markers


def _is_like(step: Step, endings: list[Step]) -> bool:
    return any(step.reply.keys == ending.reply.keys for ending in endings)
