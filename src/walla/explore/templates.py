"""The sentences that a bot says, and where in them it says the user's values back.

A figure or a name in a sentence counts as said back only if it changed when the answer did.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from walla.dialogue.acts import Value
from walla.dialogue.domain import Domain
from walla.explore.endings import Ending
from walla.explore.graph import Graph, Step
from walla.explore.replies import Prompt
from walla.language.bot_map import Template
from walla.language.said_back import Span, find_value

_MOST_COMPARED = 12  # Different instances of one sentence.
_FIGURE = re.compile(r"[\w-]*\d[\w:/.,-]*(?<=\w)")


class _Instance(NamedTuple):
    sentence: str
    given: dict[str, Value]  # The answers so far, by the slot of their prompt.


def find_templates(
    graph: Graph, domain: Domain, slots: Mapping[Prompt, str], endings: Mapping[str, Ending]
) -> dict[str, Template]:
    instances = defaultdict[str, list[_Instance]](list)
    roles = defaultdict[str, set[str]](set)
    for walk in graph.walks:
        given: dict[str, Value] = {}
        seen = [(walk.opening, "usual", given)]
        for step in walk.steps:
            if step.answer.kind == "extras":
                break
            if step.moved and (slot := slots.get(step.asked.prompt)):
                given = given | {slot: _value_of(step, slot)}
            seen.append((step.reply, _role(graph, step), given))
        for reply, role, values in seen:
            for sentence, key in zip(reply.parts.sentences, reply.keys, strict=True):
                instances[key].append(_Instance(sentence, values))
                roles[key].add(role)
    templates = {}
    for key, found in instances.items():
        template = templates[key] = _template(domain, found)
        order = [endings.get(key), *(r for r in ("usual", "not_understood") if r in roles[key])]
        template.role = next(filter(None, order), "aside")
    return templates


def writes_day_first(graph: Graph, domain: Domain, slots: Mapping[Prompt, str]) -> bool | None:
    """Whether the bot writes 20/06 for the 20th of June. None if no date shows it."""
    for walk in graph.walks:
        for place, step in enumerate(walk.steps):
            slot = slots.get(step.asked.prompt)
            if step.moved and slot and domain.compared_as[slot] == "date" and step.answer.value:
                day = re.fullmatch(
                    r"\d{4}-0?(\d+)-0?(\d+)", domain.normalise(slot, step.answer.value)
                )
                text = " ".join(later.reply.text for later in walk.steps[place:])
                for first, one, two in (
                    ((True, 2, 1), (False, 1, 2)) if day and day[1] != day[2] else ()
                ):
                    if day and re.search(rf"(?<![\d/.-])0?{day[one]}[/.]0?{day[two]}\b", text):
                        return first
    return None


def _value_of(step: Step, slot: str) -> Value:
    answer = step.answer
    return answer.value if answer.value is not None and answer.name == slot else answer.words


def _role(graph: Graph, step: Step) -> str:
    if step.moved:
        return "usual" if step in graph.taken(step.asked.prompt) or step.ends else "aside"
    return "not_understood" if step.answer.kind == "nonsense" else "aside"


def _template(domain: Domain, instances: list[_Instance]) -> Template:
    """Of the templates that single instances suggest, the fullest that explains most of them.

    It need not explain all, since a faulty bot says some values back wrongly.
    """
    distinct = list({instance.sentence: instance for instance in instances}.values())
    plain = Template(distinct[0].sentence)
    if echo := _echo(domain, distinct):
        return echo
    best, most = plain, (0, 0)
    for instance in distinct[-_MOST_COMPARED:]:
        candidate = _suggested(domain, instance, distinct)
        explained = sum(_explains(domain, candidate, each) for each in distinct)
        merit = len(candidate.slots), explained
        if candidate.slots and explained * 2 > len(distinct) and merit > most:
            best, most = candidate, merit
    return best


def _echo(domain: Domain, instances: list[_Instance]) -> Template | None:
    """For a sentence such as "I heard 7 pm", which a bot says after answers for several slots."""
    lasts = [list(instance.given.items())[-1:] for instance in instances]
    spans = [
        find_value(domain, slot, value, instance.sentence)
        for instance, last in zip(instances, lasts, strict=True)
        for slot, value in last
    ]
    slots = list(dict.fromkeys(slot for last in lasts for slot, _ in last))
    if len(slots) < 2 or len(spans) < len(instances) or not all(spans) or not spans[0]:
        return None
    sentence, (start, stop) = instances[0].sentence, spans[0]
    text = f"{_literal(sentence[:start])}{{{slots[0]}}}{_literal(sentence[stop:])}"
    return Template(text, slots[:1], echoes=slots)


def _suggested(domain: Domain, instance: _Instance, others: list[_Instance]) -> Template:
    """The sentence with a placeholder for each value that it has, and that differs in another."""
    sentence, spans = instance.sentence, dict[Span, str]()
    for slot, value in sorted(instance.given.items(), key=lambda item: -len(str(item[1]))):
        start = 0
        while span := find_value(domain, slot, value, sentence, start):
            if not any(span[0] < stop and begin < span[1] for begin, stop in spans):
                spans[span] = slot
                break
            start = span[1]
    varying = {slot for slot in spans.values() if _varies_with(domain, slot, instance, others)}
    # In a list of several values, one that every probe happened to give is said back too. A plain
    # number or a yes may stand there by chance.
    names = {s for s in spans.values() if domain.compared_as[s] not in ("number", "truth")}
    names = {slot for slot in names if _is_in_all(domain, slot, others)}
    names = names if len(varying) > 1 or len(names) > 2 else set()
    spans = {span: slot for span, slot in spans.items() if slot in varying | names}
    text, at = "", 0
    for (start, stop), slot in sorted(spans.items()):
        text, at = text + _literal(sentence[at:start]) + f"{{{slot}}}", stop
    return Template(text + _literal(sentence[at:]), [slot for _, slot in sorted(spans.items())])


def _varies_with(domain: Domain, slot: str, instance: _Instance, others: list[_Instance]) -> bool:
    """Whether most instances hold their own value for the slot, and some lack this one's."""
    value, known = instance.given[slot], [other for other in others if slot in other.given]
    own = [other for other in known if find_value(domain, slot, other.given[slot], other.sentence)]
    differs = any(other.given[slot] != value for other in own)
    every = all(find_value(domain, slot, value, other.sentence) for other in own)
    is_yes_or_no = domain.compared_as[slot] == "truth"
    return differs and 2 * len(own) > len(known) and (is_yes_or_no or not every)


def _is_in_all(domain: Domain, slot: str, instances: list[_Instance]) -> bool:
    return all(
        slot in each.given and find_value(domain, slot, each.given[slot], each.sentence)
        for each in instances
    )


def _literal(text: str) -> str:
    """Other figures, such as a booking's number, may differ each time."""
    return _FIGURE.sub("{}", text.replace("{", "(").replace("}", ")"))


def _explains(domain: Domain, template: Template, instance: _Instance) -> bool:
    at = 0
    for slot in template.slots:
        if slot not in instance.given:
            return False
        if not (span := find_value(domain, slot, instance.given[slot], instance.sentence, at)):
            return False
        at = span[1]
    return True
