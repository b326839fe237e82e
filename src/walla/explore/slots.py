"""Which prompt asks for which slot.

A prompt can be a slot's only if it takes that slot's values. Where it takes several slots' values,
as a prompt for free text does, its words decide; and then the order in which the slots are listed.
"""

from collections.abc import Callable, Sequence

from walla.dialogue.kinds import fold
from walla.explore.answers import Answers, may_ask_yes_or_no
from walla.explore.graph import Graph
from walla.explore.replies import START, Prompt
from walla.language.answer_forms import option_for

CLEAR = 2.9  # The evidence that settles a prompt's slot without looking at the others.


def assign_slots(graph: Graph, answers: Answers, prompts: Sequence[Prompt]) -> dict[Prompt, str]:
    """`prompts` are those that may ask for a slot."""
    evidence = {
        (prompt, slot): _evidence(graph, answers, prompt, slot)
        for prompt in prompts
        if prompt != START
        for slot in _slots_taken(graph, answers, prompt)
    }
    assigned: dict[Prompt, str] = {}
    ranked = sorted(evidence, key=lambda pair: -evidence[pair])
    for prompt, slot in (pair for pair in ranked if evidence[pair] >= CLEAR):
        if prompt not in assigned and slot not in assigned.values():
            assigned[prompt] = slot

    def merit(prompt: Prompt, slot: str) -> float | None:
        if (prompt, slot) not in evidence or _is_open(graph, prompt):
            return None
        return 1 + evidence[prompt, slot] + _is_said_back(graph, prompt)

    for task in answers.ontology.tasks:
        left = sorted((p for p in prompts if p not in assigned), key=graph.depth)
        free = [slot for slot in task.needs if slot not in assigned.values()]
        assigned |= _match_in_order(left, free, merit)
    # The slots may be listed in another order than they are asked for.
    for prompt, slot in sorted(evidence, key=lambda pair: -(merit(*pair) or 0)):
        if prompt not in assigned and slot not in assigned.values() and merit(prompt, slot):
            assigned[prompt] = slot
    # A bot may have several prompts for one slot: other wordings, or one for each task.
    for prompt, slot in ranked:
        if prompt not in assigned and not _is_open(graph, prompt):
            others = [other for other, its in assigned.items() if its == slot]
            apart = not any(_on_one_walk(graph, prompt, other) for other in others)
            only = not graph.takes_nonsense(prompt) and slot not in answers.yes_no_slots
            if evidence[prompt, slot] >= CLEAR or (apart and only):
                assigned[prompt] = slot
    return {p: slot for p, slot in assigned.items() if not _is_asked_again(graph, assigned, p)}


def _is_asked_again(graph: Graph, assigned: dict[Prompt, str], prompt: Prompt) -> bool:
    """Whether another question for the same slot always follows.

    A bot may ask who is speaking, and later whom the booking is for. Only the second is the slot.
    """
    ended = [[s.asked.prompt for s in w.moves] for w in graph.walks if w.steps and w.steps[-1].ends]
    later = [set(passed[passed.index(prompt) :]) for passed in ended if prompt in passed]
    others = {other for other, slot in assigned.items() if slot == assigned[prompt]} - {prompt}
    return len(later) > 1 and bool(others.intersection(*later))


def _slots_taken(graph: Graph, answers: Answers, prompt: Prompt) -> list[str]:
    reply, taken = graph.examples[prompt], [step.answer for step in graph.taken(prompt)]
    if is_yes_or_no(graph, prompt):
        named = [slot for slot in answers.slots if answers.affinity(reply, slot) >= 20]
        return [slot for slot in answers.slots if slot in answers.yes_no_slots or slot in named]
    slots = {answer.name for answer in taken if answer.kind == "value"}
    if graph.takes_nonsense(prompt):
        refused = {a.name for a in graph.tried(prompt) if a.kind == "value"} - slots
        slots = set(answers.slots) - refused - answers.yes_no_slots
    return [s for s in answers.slots if s in slots and not _offers_more(graph, answers, prompt, s)]


def is_yes_or_no(graph: Graph, prompt: Prompt) -> bool:
    """Whether a prompt takes a yes or a no, and not as it would take any other words."""
    reply, kinds = graph.examples[prompt], {step.answer.kind for step in graph.moves(prompt)}
    if "yes" not in kinds or prompt == START:
        return False
    if _is_said_back(graph, prompt):  # "Do you have a message?" may take the message itself.
        return False
    if may_ask_yes_or_no(reply):
        return True
    refused = {answer.kind for answer in graph.tried(prompt)} - kinds
    return "nonsense" in refused and "no" in kinds and "value" not in kinds


def _offers_more(graph: Graph, answers: Answers, prompt: Prompt, slot: str) -> bool:
    """Whether a menu follows the slot's own, with the value just chosen left out of it."""
    lacking = []
    for walk in graph.walks:
        chosen = None
        for step in walk.moves:
            if chosen is not None and step.asked.prompt == prompt and step.asked.parts.options:
                lacking.append(
                    not option_for(answers.domain, slot, chosen, step.asked.parts.options)
                )
            if step.answer.meaning == ("value", slot) and step.answer.form == "option":
                chosen = step.answer.value
    return bool(lacking) and all(lacking)


def _evidence(graph: Graph, answers: Answers, prompt: Prompt, slot: str) -> float:
    score = answers.affinity(graph.examples[prompt], slot)
    taken = [step.answer for step in graph.taken(prompt)]
    rivals = {answer.name for answer in taken if answer.kind == "value"}
    if rivals == {slot} and not graph.takes_nonsense(prompt):
        score += 1.5 * any(answer.kind == "nonsense" for answer in graph.tried(prompt))
    return score + 10 * _is_saved_as(graph, answers, prompt, slot)


def _is_saved_as(graph: Graph, answers: Answers, prompt: Prompt, slot: str) -> bool:
    """Whether the back end always has, for this slot, the answer given at this prompt."""
    normalise, agrees = answers.domain.normalise, []
    for walk in graph.walks:
        given = [step.answer for step in walk.moves if step.asked.prompt == prompt]
        for commit in walk.dialogue.notes.get("saved", [])[:1] if given else ():
            if (saved := commit["values"].get(slot)) is not None:
                said = given[-1].words if given[-1].value is None else given[-1].value
                agrees.append(normalise(slot, saved) == normalise(slot, said))
    return len(agrees) > 1 and all(agrees)


def _is_said_back(graph: Graph, prompt: Prompt) -> bool:
    for walk in graph.walks:
        for place, step in enumerate(walk.steps):
            if step.moved and step.asked.prompt == prompt and step.answer.kind == "nonsense":
                later = (fold(each.reply.text) for each in walk.steps[place:])
                if any(fold(step.answer.text) in text for text in later):
                    return True
    return False


def _is_open(graph: Graph, prompt: Prompt) -> bool:
    reply = graph.examples[prompt]
    greets = reply.reads_as("greet") and not reply.requested and reply.utterance.sure
    taken = {step.answer.meaning for step in graph.taken(prompt) if step.answer.kind != "sentence"}
    if len(taken) == 1 and next(iter(taken))[0] == "value":
        return False
    return greets and not reply.parts.options and not _is_said_back(graph, prompt)


def _on_one_walk(graph: Graph, one: Prompt, other: Prompt) -> bool:
    return one in graph.earlier[other] or other in graph.earlier[one]


def _match_in_order(
    prompts: list[Prompt], slots: list[str], merit: Callable[[Prompt, str], float | None]
) -> dict[Prompt, str]:
    """The pairing with most merit in which later prompts have later slots."""
    rows: list[tuple[float, dict[Prompt, str]]] = [(0.0, {})] * (len(slots) + 1)
    for prompt in prompts:
        before, rows = rows, [(0.0, {})]
        for count, slot in enumerate(slots):
            options = [before[count + 1], rows[count]]
            if (own := merit(prompt, slot)) is not None:
                options.append((before[count][0] + own, before[count][1] | {prompt: slot}))
            rows.append(max(options, key=lambda option: option[0]))
    return rows[-1][1]
