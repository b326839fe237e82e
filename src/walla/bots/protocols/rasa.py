"""Rasa's REST channel, with its tracker for what the bot truly holds."""

import re
from functools import cached_property
from typing import Any

import msgspec

from walla.bots.connector import Connector
from walla.bots.conversation import Conversation
from walla.bots.line import Failure, Stopped
from walla.bots.messages import read_messages
from walla.bots.protocols.rasa_tracker import Forms, Step, Tracker
from walla.bots.wire import Misconfigured, Request, Unavailable, Wire
from walla.channels.doubts import reason
from walla.config.project import Project
from walla.dialogue.acts import USER_ROLES, Act
from walla.state.commits import Commit
from walla.language.context import Context
from walla.language.listener import Listener
from walla.language.reply import Reply

_WEBHOOK = "/webhooks/rest/webhook"
_INTENTS = {"bye": "goodbye", "select": "inform", "silence": "nlu_fallback"}
# A message has one intent. Of a turn's acts, the first in this order names it.
_PRECEDENCE = ("restart", "affirm", "deny", "task", "inform", "select")
_NOT_DONE = ("no_match", "refuse", "handoff", "confirm", "offer")  # Though the form is filled.


class Rasa(Connector):
    levels = ("text", "acts")

    def __init__(self, project: Project, wire: Wire) -> None:
        super().__init__(project, wire)
        config, source, domain = self.config, project.source, project.domain
        for key, known, what in (
            ("intents", [*domain.tasks, *USER_ROLES, "greet"], "task or act"),
            ("entities", domain.slots, "slot"),
            ("forms", domain.tasks, "task"),
        ):
            for name in getattr(config, key):
                source.require(name, known, what, ("bot", key, name))
        has_tools = any(task.tool for task in domain.tasks.values())
        if config.tracker is False and (config.level == "acts" or has_tools):
            problem = "acts and tasks' tools are read from the tracker. Remove this line."
            raise source.error(("bot", "tracker"), problem)
        self.forms, self.intents = Forms(domain, config), _INTENTS | config.intents
        self.needs_tracker = config.level == "acts" or config.tracker or has_tools
        self.has_tracker = False if config.tracker is False else None  # Not known until tried.
        base, _, query = self.endpoint(str(config.url)).partition("?")
        address = f"{base.rpartition('/webhooks/')[0]}/conversations/{{id}}/tracker"
        self.tracker_url = self.templates.address(f"{address}?{query}" if query else address)

    def endpoint(self, url: str) -> str:
        address, mark, query = url.partition("?")
        whole = re.search("/webhooks/[^/]+/webhook", address)
        return url if whole else f"{address.rstrip('/')}{_WEBHOOK}{mark}{query}"

    async def respond(self, conversation: Conversation, message: Any) -> Reply | list[Act]:
        before: Step = conversation.reply or Step()
        if not message:
            message = f"/{self.intents.get('greet', 'greet')}"
        elif self.config.level == "acts":
            message = self._shorthand(message, before)
        data = await self.post(conversation, {}, sender=conversation.id, message=message)
        try:
            reply = read_messages(msgspec.convert(data or [], list[dict[str, Any]]))
        except (msgspec.ValidationError, TypeError):
            raise Misconfigured("The bot's reply is not a list of Rasa messages.", data) from None
        if (tracker := await self._tracker(conversation)) is None:
            return reply
        step = conversation.reply = self.forms.follow(before, tracker)
        conversation.notes["slots"] = step.values
        if self.config.level == "acts":
            return self._acts(step, reply)
        # Beside other messages, such as why a value was turned down, the question is not all.
        asks = step.asks in self.project.domain.slots and len(reply.messages) == 1
        acts = step.commit.acts() if step.commit else [Act("request", step.asks)] if asks else []
        return Reply(reply.messages, reply.buttons, acts, self.forms.held(step))

    def _shorthand(self, acts: list[Act], before: Step) -> str:
        """`/intent{"entity": "value"}`, which Rasa takes as it is, with no understanding."""
        by_name, tasks = {act.name: act for act in acts}, self.project.domain.tasks
        name = next((name for name in _PRECEDENCE if name in by_name), acts[0].name)
        if name == "task":
            name = str(by_name[name].value)
        elif name == "inform" and len(tasks) == 1 and not before.form:
            [name] = tasks  # Users do not name the only task, but its form has to be started.
        entities = {
            self.config.entities.get(act.slot, act.slot): act.value
            for act in acts
            if act.slot and act.name in ("inform", "select")
        }
        values = msgspec.json.encode(entities).decode() if entities else ""
        return f"/{self.intents.get(name, name)}{values}"

    def _acts(self, step: Step, reply: Reply) -> list[Act]:
        """The tracker tells what a form asks and holds. The rest is in the bot's words."""
        yes = f"/{self.intents.get('affirm', 'affirm')}"
        if step.commit:
            return step.commit.acts()
        if step.asks in self.config.confirmations or yes in [b.payload for b in reply.buttons]:
            return [Act("confirm", *item) for item in step.values.items()] or [Act("confirm")]
        if step.asks:
            return [Act("request", step.asks)]
        worded, sure = self.listener.bot(reply.wording, Context())
        names = {act.name for act in worded}
        if step.completed and names.isdisjoint(_NOT_DONE):
            return step.completed.acts()
        if step.fell_back:
            return [Act("reprompt")]
        if not sure:
            raise Failure("not_understood", reason(reply.text))
        acts = [act for act in worded if act.name != "done"]
        if "done" in names and not (step.task and self.project.domain.tasks[step.task].tool):
            return Commit(None, self.forms.held(step)).acts() + acts
        return acts

    @cached_property
    def listener(self) -> Listener:
        return Listener.of(self.project)

    async def _tracker(self, conversation: Conversation) -> Tracker | None:
        if self.has_tracker is False:
            return None
        url, seconds = self.tracker_url(conversation, {}), conversation.seconds
        request = Request(url, self.headers(conversation, {}), method="GET")
        try:
            response = await self.wire.exchange(conversation, request)
            tracker = msgspec.convert(self.wire.decode(response), Tracker)
        except (Failure, msgspec.ValidationError) as error:
            problem = f"Cannot read Rasa's tracker. {error}"
            if self.has_tracker:
                raise Unavailable(problem) from None
            if self.needs_tracker:
                remedy = "Start Rasa with --enable-api, and put any token in bot.url as ?token=."
                raise Stopped(f"{problem}\n{remedy}") from None
            self.has_tracker = False
            return None
        finally:
            conversation.seconds = seconds  # Users do not wait for it.
        self.has_tracker = True
        return tracker


CONNECTOR = Rasa
