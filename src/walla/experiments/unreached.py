"""The tools and responses that a configuration names, and that no dialogue reached."""

from collections.abc import Iterable

from walla.config.project import Project
from walla.dialogue.acts import TASK
from walla.dialogue.domain import Domain
from walla.dialogue.transcript import Dialogue, Utterance
from walla.language.known import KnownPhrases


def unreached(project: Project, dialogues: Iterable[Dialogue]) -> tuple[list[str], list[str]]:
    """The tools, and the responses. `walla init` lists a Rasa project's as known phrases."""
    domain, config = project.domain, project.config
    tools = {*config.tools, *(task.tool for task in domain.tasks.values() if task.tool)}
    if config.bot.tools:
        from walla.bots.toolbox import tool_names

        tools.update(tool_names(project.path(config.bot.tools)))
    phrases = [*config.language.bot, *(line for s in domain.slots.values() for line in s.asked)]
    waiting = {
        phrase: KnownPhrases([(phrase, [])], domain)
        for phrase in phrases
        if config.bot.level == "text"
    }
    seen = set[str | None]()
    for dialogue in dialogues if tools or waiting else ():
        for turn in dialogue.bot_turns:
            tools.difference_update(call.name for call in turn.tool_calls)
            tools.difference_update(_committing_tools(domain, turn))
            if turn.text and waiting and turn.text not in seen:
                seen.add(text := turn.text)
                waiting = {k: known for k, known in waiting.items() if known.take(text)[0] is None}
        if not (tools or waiting):
            break
    return sorted(tools), list(waiting)


def _committing_tools(domain: Domain, turn: Utterance) -> list[str]:
    """A task's commit shows that its tool ran, where calls are not recorded, as with Rasa."""
    commits = [act for act in turn.acts if act.name == "done"]
    named = [act.value for act in commits if act.slot == TASK]
    return [
        task.tool
        for name, task in domain.tasks.items()
        if task.tool and commits and (name in named or len(domain.tasks) == 1)
    ]
