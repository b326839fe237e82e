"""Addresses, headers and bodies with `{placeholders}`, filled in for each turn."""

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias
from urllib.parse import quote

from walla.bots.conversation import Conversation
from walla.bots.line import Stopped
from walla.bots.wire import Wire
from walla.config.project import Project
from walla.config.secrets import SECRET_NAME
from walla.json_paths import dig
from walla.errors import suggest

Given: TypeAlias = Mapping[str, Any]  # What a connector offers in this turn, such as "text".
Fill: TypeAlias = Callable[[Conversation, Given], Any]  # None stands for "leave it out".

_EVERYWHERE = ("id", "goal.NAME", "state.NAME", "reply.PATH")
_SECRETS_EACH = 8  # For each dialogue under way.


class Templates:
    """Compiles the templates of one connector, which offers the names in `given`."""

    def __init__(self, project: Project, wire: Wire, given: tuple[str, ...] = ()) -> None:
        self.project, self.wire, self.given = project, wire, given
        self.used = set[str]()
        names = "|".join(["id", *given, r"(?:goal|state|reply)\.[^{}]+"])
        self._placeholder = re.compile(rf"\{{({names})\}}")

    def data(self, template: Any, key: str) -> Fill:
        """A placeholder that is a whole value keeps its type."""
        if isinstance(template, dict):
            fills = [(name, self.data(item, key)) for name, item in template.items()]
            return lambda c, g: {k: v for k, fill in fills if (v := fill(c, g)) is not None}
        if isinstance(template, list):
            items = [self.data(item, key) for item in template]
            return lambda c, g: [fill(c, g) for fill in items]
        if not isinstance(template, str):
            return lambda c, g: template
        if whole := self._placeholder.fullmatch(template):
            return self._lookup(whole[1], key)
        if re.fullmatch(r"\{[\w.]+\}", template):
            hint = suggest(template, [f"{{{name}}}" for name in (*self.given, *_EVERYWHERE)])
            raise self.project.source.error(("bot", key), f"unknown placeholder {template}. {hint}")
        return self.text(template, key)

    def address(self, template: str) -> Fill:
        return self.text(template, "url", lambda value: quote(str(value), safe=""))

    def text(self, template: str, key: str, write: Callable[[Any], str] = str) -> Fill:
        """Only the template is searched for placeholders, never what is put into it."""
        first, *rest = self._placeholder.split(template)
        parts = [(self._lookup(n, key), after) for n, after in zip(*[iter(rest)] * 2, strict=True)]

        def fill(conversation: Conversation, given: Given) -> str:
            text: str = first
            for lookup, after in parts:
                value = lookup(conversation, given)
                text += after if value is None else write(value) + after
            return text

        return fill

    def _lookup(self, name: str, key: str) -> Fill:
        self.used.add(name)
        find, kept = self._finder(name, key), name.startswith(("state.", "reply."))
        if not (kept and (key == "headers" or SECRET_NAME.search(name))):
            return find
        most = _SECRETS_EACH * (self.wire.config.concurrency or 1)

        def hidden(conversation: Conversation, given: Given) -> Any:
            if isinstance(found := find(conversation, given), str):
                self.wire.secrets.pass_through(found, most)
            return found

        return hidden

    def _finder(self, name: str, key: str) -> Fill:
        root, _, path = name.partition(".")
        if root == "id":
            return lambda c, g: c.id
        if root == "reply":
            return lambda c, g: next(iter(dig(c.reply, path)), None)
        if not path:
            return lambda c, g: g[name]
        # Only some tasks have a given slot. Anything else that is missing is a slip.
        optional = root == "goal" and (path in self.project.domain.slots or path == "task")

        def lookup(conversation: Conversation, given: Given) -> Any:
            known = conversation.state
            if root == "goal":
                goal = conversation.goal
                known = {"task": goal.task, **goal.values, **goal.facts}
            if path not in known and not optional:
                problem = f"this dialogue's {root} has no {path!r}. {suggest(path, known)}"
                raise Stopped(str(self.project.source.error(("bot", key), problem)))
            return known.get(path)

        return lookup
