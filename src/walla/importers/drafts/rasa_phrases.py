"""A Rasa project's responses as known phrases, each with the act that it seems to be."""

import re
from collections.abc import Iterator
from itertools import pairwise

from walla.importers.drafts.rasa_flows import every_step
from walla.importers.drafts.rasa_project import RasaProject
from walla.importers.rasa_session import asks_yes_or_no
from walla.state.tools import words

# What a response means, going by its name. The first that fits counts.
_MEANINGS = {
    r"\b(default|rephrase|fallback|out of scope|invalid|wrong)\b": "reprompt",
    r"\b(cancell?ed|insufficient)\b": "refuse",
    r"^handoff$|(?<!^no )(?<!^ask )(?<!failed )\bhandover$": "handoff",
    r"^(no|unknown) (?!handoff|worries|problem)": "reprompt",
    r"\b(greet|greeting|welcome|whatelse|anything else)$": "greet",
    r"\b(goodbye|bye)$": "bye",
    r"\b(error|failed|failure)$": "error",
    r"^help$": "help",
    r"\b(completed?|scheduled|submit|submitted|success(ful)?|booked|placed|done)$": "done",
    r"^found |\b(added|removed)$": "done",
    r"^(noworries|no worries|ok|thanks|searching .*)$": "",
}
_PLACEHOLDERS = re.compile(r"(?:\{[^{}]*\})+")


def as_phrase(text: str, data: list[str]) -> str:
    """Placeholders that touch, as in `{currency}{amount}`, stand for one thing."""

    def one(found: re.Match[str]) -> str:
        names = found[0][1:-1].split("}{")
        return next((f"{{{name}}}" for name in names if name in data), "{}")

    return " ".join(_PLACEHOLDERS.sub(one, text).split())


def known_phrases(
    project: RasaProject, confirmations: list[str], data: list[str]
) -> Iterator[tuple[str, str]]:
    meanings = {name: "confirm" for slot in confirmations for name in project.asking(slot)}
    for step in (step for flow in project.flows.values() for step in every_step(flow.steps)):
        meanings |= {each.utter: "reprompt" for each in step.rejections if each.utter}
    interim = _before_a_question(project)
    closing = {action for _, action in closing_actions(project, confirmations)}
    questions = {name for slot in data for name in project.asking(slot)}
    for name, responses in project.responses.items():
        spaced = " ".join(words(name)[1:])
        named = next((act for form, act in _MEANINGS.items() if re.search(form, spaced)), None)
        for response in responses if name not in questions else []:
            text, meaning = as_phrase(response.text or "", data), meanings.get(name, named)
            if name in closing and meaning is None:
                meaning = "confirm" if asks_yes_or_no(text) else None if "?" in text else "done"
            if meaning == "done" and name in interim:
                meaning = ""
            if meaning is not None and text.replace("{}", "").strip(" .!?"):
                yield text, meaning


def _before_a_question(project: RasaProject) -> set[str | None]:
    """The responses of a called flow, such as a log-in, after which its caller asks for more."""
    called = set()
    for flow in project.flows.values():
        steps = list(every_step(flow.steps))
        last = max((place for place, step in enumerate(steps) if step.collect), default=0)
        called |= {step.call for step in steps[:last] if step.call in project.flows}
    return {step.action for name in called for step in every_step(project.flows[str(name)].steps)}


def closing_actions(project: RasaProject, confirmations: list[str]) -> Iterator[tuple[str, str]]:
    """Each form, with the action that a rule takes straight after it has ended, unless on a no."""
    for rule in project.rules:
        if any(s.declines(confirmations) for s in (*(rule.condition or []), *(rule.steps or []))):
            continue
        steps = [s for s in rule.steps or [] if s.action or s.intent or s.active_loop is None]
        for form, (ending, following) in zip(steps, pairwise(steps[1:]), strict=False):
            if form.action in project.forms and ending.active_loop is None and following.action:
                yield str(form.action), following.action
