"""How often Walla reads the main move of a reply that nobody wrote for it.

Prints the figures of docs/reading.md. Each corpus is cut in two: an `open` half whose lines may be
looked at, and a `closed` half whose lines must not be. `--mistakes` prints those of the open half.
"""

import json
import re
import sys
import tarfile
import zlib
from collections import Counter, defaultdict
from typing import NamedTuple

from harness import corpus

from walla.dialogue.acts import Act
from walla.dialogue.domain import Domain, Slot, Task
from walla.language.context import Context
from walla.language.listener import Listener

LINES_A_KIND = 20
# The first of these that a reply holds is its main move. The three prompts rank alike.
MOVES = [
    "done", "error", "refuse", "handoff", "no_match", "confirm", "offer", "request", "reprompt",
    "inform", "bye", "help", "greet",
]  # fmt: skip
PROMPTS = {"confirm", "offer", "request"}

# From the name of a kind of STAR line to the moves that read it rightly. The first match counts.
STAR_MOVES = {
    "hello|anything_else": "greet",
    "bye": "bye",
    "out_of_scope": "reprompt refuse",
    "ask_confirm|viewing_available": "confirm offer",
    "failed": "error no_match refuse",
    "nothing_found|unavailable|not_available|no_venue": "no_match",
    "successful|confirm": "done",
    "search_more|continue_searching": "request confirm greet",
    "ask_next|ask_proceed": "request confirm inform",
    "ask_": "request",
    "criteria": "help request inform",
    "search_result": "offer inform",
    "": "inform",
}
STAR_SLOT = re.compile(r"ask_(?!confirm|next|proceed|search_more|continue|question$|different)(.+)")
AGENT_SLOTS = [
    "user_id", "reservation_id", "order_id", "reason", "payment_method", "cabin", "flight_number",
    "passenger", "membership", "address", "email", "name", "zip", "item",
]  # fmt: skip


class Line(NamedTuple):
    kind: str
    half: str
    text: str
    right: set[str]  # The main moves that count as right.
    reading: object


def main_move(names):
    return next((move for move in MOVES if move in names), "none")


def half_of(key):
    return "closed" if zlib.crc32(key.encode()) % 2 else "open"


def listener_for(slots, tasks=("main",)):
    """Walla is told the names of the slots and tasks, and nothing else."""
    kinds = {"day": "date", "time": "time"}
    known = {name: Slot(kind=kinds.get(name.split("_")[-1], "text")) for name in slots}
    return Listener(Domain(slots=known, tasks={name: Task(optional=slots) for name in tasks}))


def star_lines(archive):
    """Assistants' lines in single-task dialogues, each read after the turns before it."""
    with tarfile.open(archive) as tar:
        files = (member for member in tar if re.search(r"dialogues/.*json$", member.name))
        dialogues = [json.load(tar.extractfile(member)) for member in files]
    by_task = defaultdict(list)
    for dialogue in sorted(dialogues, key=lambda dialogue: dialogue["DialogueID"]):
        tasks = dialogue["Scenario"]["WizardCapabilities"]
        if len(tasks) == 1:
            by_task[tasks[0]["Task"]].append(dialogue["Events"])
    counts = Counter()
    for events in by_task.values():
        kinds = {event.get("ActionLabel") or "" for each in events for event in each}
        listener = listener_for(sorted({m[1] for kind in kinds if (m := STAR_SLOT.search(kind))}))
        for each in events:
            if any(
                0 <= counts[e["ActionLabel"]] < LINES_A_KIND for e in each if "ActionLabel" in e
            ):
                yield from _star_dialogue(each, listener, counts)


def _star_dialogue(events, listener, counts):
    context = Context()
    for event in events:
        if event["Action"] not in ("utter", "pick_suggestion"):
            continue
        if event["Agent"] == "User":
            # A simulated user's acts are known. Of a person's, at least the task is.
            acts = listener.user(event["Text"], context).acts
            context.user_said([*acts, Act("task", None, "main")])
            continue
        reading, kind = listener.bot(event["Text"], context), event.get("ActionLabel", "custom")
        counts[kind] += 1
        if kind != "custom" and counts[kind] <= LINES_A_KIND:
            right = next(moves for name, moves in STAR_MOVES.items() if re.search(name, kind))
            yield Line(kind, half_of(kind), event["Text"], set(right.split()), reading)


def agent_lines(path):
    listener = listener_for(AGENT_SLOTS, ("book", "change", "cancel", "return", "exchange"))
    for number, line in enumerate(path.read_text().splitlines()):
        turn, context = json.loads(line), Context()
        acts = listener.user(turn["prev_user"], context).acts
        context.user_said([*acts, Act("inform", "user_id", "u1")])  # The turn is in mid-dialogue.
        names = set(re.findall(r"(\w+)(?:\(|,|$)", turn["right_reading"]))
        move = main_move(names)
        right = names & PROMPTS if move in PROMPTS else {move}
        if "yes/no" in turn["right_reading"] and move == "inform":
            right |= {"request", "confirm"}
        if move == "none":
            right |= {"inform", "greet"}
        half = "closed" if number % 2 else "open"
        yield Line(str(number), half, turn["text"], right, listener.bot(turn["text"], context))


def is_right(line):
    return main_move({act.name for act in line.reading.acts}) in line.right


def report(name, lines):
    """Each kind of line weighs the same."""
    for half in ("open", "closed", "both"):
        chosen = [line for line in lines if half in (line.half, "both")]
        sizes, shares = Counter(line.kind for line in chosen), Counter()
        for line in chosen:
            shares[is_right(line), line.reading.sure] += 1 / sizes[line.kind] / len(sizes)
        right = shares[True, True] + shares[True, False]
        print(
            f"{name}, {half} ({len(sizes)}): right {right:.1%}, right and sure "
            f"{shares[True, True]:.1%}, wrong and sure {shares[False, True]:.1%}"
        )
    if "--mistakes" in sys.argv:
        wrong = {
            line.kind: line
            for line in lines
            if line.half == "open" and not (is_right(line) and line.reading.sure)
        }
        for line in wrong.values():
            acts = ", ".join(map(str, line.reading.acts))
            print(f"  {line.kind}: {is_right(line)=} {line.reading.sure=} {acts}: {line.text!r}")


def main():
    if star := corpus("star_part.tar.gz"):
        report("STAR", list(star_lines(star)))
    if turns := corpus("agent_turns.jsonl"):
        report("Agent turns", list(agent_lines(turns)))


if __name__ == "__main__":
    main()
