"""What is still worth trying at each prompt, and how to go on where nothing is."""

from collections.abc import Iterable, Iterator

from walla.dialogue.acts import Act, Value
from walla.explore.answers import Answer, asks_yes_or_no, lists_choices, may_ask_yes_or_no
from walla.explore.knowledge import Knowledge
from walla.explore.replies import START, Prompt, SeenReply
from walla.explore.slots import CLEAR, is_yes_or_no
from walla.language.context import Context
from walla.language.speaker import Speaker

_TRIES_AFTER_AN_ENDING = 6
_MOST_TESTS_OF_EXTRAS = 4


class Planner:
    def __init__(self, known: Knowledge, speaker: Speaker) -> None:
        self.known, self.graph, self.answers, self.speaker = (
            known,
            known.graph,
            known.answers,
            speaker,
        )

    def untried(
        self, reply: SeenReply, given: dict[str, Value], before: SeenReply | None = None
    ) -> list[Answer]:
        """`given` are the walk's values so far, and `before` is the prompt that led here."""
        if self.graph.moves(reply.prompt):
            answers = self._tests(reply, given)
        else:
            answers = self._ways_on(reply, given, before)
        tried = [answer.label for answer in self.graph.tried(reply.prompt)]
        found = []
        for answer in answers:
            if answer.label in tried:
                tried.remove(answer.label)  # One that is listed twice is tried twice.
            else:
                found.append(answer)
        return found

    def _ways_on(
        self, reply: SeenReply, given: dict[str, Value], before: SeenReply | None
    ) -> list[Answer]:
        """Everything that might get past a prompt, the likeliest first."""
        answers, used = self.answers, given.values()
        ranked = sorted(answers.slots, key=lambda s: (-answers.affinity(reply, s), s in given))
        likely = [slot for slot in ranked if answers.affinity(reply, slot) >= 1.5][:2]
        fresh = [slot for slot in answers.slots if slot not in given and slot not in likely]
        forms = {slot: answers.values(slot, reply, used) for slot in answers.slots}
        yes, no = answers.yes_or_no("yes", reply), answers.yes_or_no("no", reply)
        polar = may_ask_yes_or_no(reply)
        opening = answers.tasks() + answers.openers()
        is_open = reply.prompt == START or (reply.reads_as("greet") and not reply.requested)
        # If this is a rejection, what worked at the prompt before will work here.
        repeated = (
            [self.again(s.answer, reply, used) for s in self.graph.taken(before.prompt)]
            if before
            else []
        )
        ordered: Iterable[Answer | None] = [
            *(yes[:1] if polar else []),
            *(
                a
                for a in answers.commands(reply)
                if a.text.startswith("/") and not (given or before)
            ),
            *list(filter(None, repeated))[:1],
            *(answer for slot in likely for answer in forms[slot][:3]),
            *answers.options(reply),
            *([] if answers.slots else self._hinted(reply)),
            *(opening[:3] if is_open else []),
            *(answers.commands(reply) if "?" not in reply.question and not likely else []),
            *(answer for slot in fresh for answer in forms[slot][:1]),
            *yes[:1],
            *answers.examples(reply, fitting=True),
            *opening,
            *self._hinted(reply),
            *answers.phrases(reply),
            *(answer for slot in (*likely, *fresh, *ranked) for answer in forms[slot]),
            *yes,
            *answers.commands(reply),
            *answers.examples(reply, fitting=False),
            *(answers.allowed([Answer("word", "1", "1")])),
            *no[:1],
        ]
        found = _distinct(ordered)
        closes = reply.reads_as("done", "bye", "refuse", "handoff") and not reply.requested
        if closes and not lists_choices(reply):
            return found[:_TRIES_AFTER_AN_ENDING]
        # A value may have been turned down for itself, as a date on which the bot is closed is.
        return found + [
            a for slot in likely or fresh[:1] for a in answers.values(slot, reply, used)[:3]
        ]

    def _hinted(self, reply: SeenReply) -> Iterator[Answer]:
        """What a prompt lists or names. Often only a rejection says what the bot would take."""
        steps = self.graph.steps.get(reply.prompt, [])
        rejections = {tuple(step.reply.keys): step.reply for step in steps if not step.moved}
        for each in [reply, *list(rejections.values())[:2]]:
            yield from self.answers.examples(each, fitting=True)
            if lists_choices(each):
                yield from self.answers.commands(each) + self.answers.phrases(each)

    def _tests(self, reply: SeenReply, given: dict[str, Value]) -> list[Answer]:
        """What shows which slot a prompt is for, what else it takes, and where its branches go."""
        graph, answers, prompt = self.graph, self.answers, reply.prompt
        mapped, used = self.known.prompts.get(prompt), given.values()
        if mapped is None:
            return []
        taken = [step.answer for step in graph.taken(prompt)]
        tests: list[Answer | None] = [answers.nonsense(), *answers.options(reply)]
        tests += self._tests_for_rejections(reply, used)
        if any(answer.kind in ("yes", "no") for answer in taken) or asks_yes_or_no(reply):
            moves = graph.moves(prompt)
            to_nonsense = {step.target for step in moves if step.answer.kind == "nonsense"}
            heeded = {step.answer.kind for step in moves if step.target not in to_nonsense}
            if len({step.target for step in moves if step.answer.kind in ("yes", "no")}) > 1:
                heeded = {"yes", "no"}
            for says in ("yes", "no"):
                tests += answers.yes_or_no(says, reply)[: 1 if says in heeded else 3]
        if mapped.kind == "which_part":
            return _distinct([*tests, *answers.phrases(reply)])
        if mapped.kind == "confirmation" or is_yes_or_no(graph, prompt):
            return _distinct([*tests, *self._wordings(reply, given)])
        if mapped.kind in ("open", "other"):
            tests += answers.tasks() if mapped.kind == "open" or not graph.earlier[prompt] else []
            if mapped.kind == "open" and all(answer.value is not None for answer in taken):
                tests += answers.openers()
            tests += list(answers.examples(reply, fitting=True))[:1]
            if not answers.slots:
                took = {(a.meaning, a.form) for a in taken if a.kind == "example"}
                tests += [
                    answer
                    for answer in ([] if reply.parts.options else self._hinted(reply))
                    if answer.kind == "word" or (answer.meaning, answer.form) in took
                ]
        if not (mapped.slot and answers.affinity(reply, mapped.slot) >= CLEAR):
            others = answers.slots[:3] if reply.reads_as("greet") else []
            for slot in [*self.known.doubtful_slots, *others] if prompt != START else others:
                is_taken = any(answer.meaning == ("value", slot) for answer in taken)
                tests += [] if is_taken else answers.values(slot, reply, used)[:5]
        if (
            mapped.slot
            and any(t.needs.get(mapped.slot) == "optional" for t in answers.ontology.tasks)
            and "skip" not in mapped.answers
        ):
            tests += answers.skips(reply) + answers.yes_or_no("no", reply)[:1]
        return _distinct([*tests, *self._wordings(reply, given)])

    def _tests_for_rejections(
        self, reply: SeenReply, used: Iterable[Value]
    ) -> Iterator[Answer | None]:
        """If one prompt only rejects an answer to another, what works at either works at both."""
        graph, prompt = self.graph, reply.prompt
        targets = dict.fromkeys(s.target for s in graph.moves(prompt) if s.answer.form != "option")
        mapped = self.known.prompts[prompt]
        is_settled = mapped.slot and self.answers.affinity(reply, mapped.slot) >= CLEAR
        for target in targets if len(targets) > 1 or not is_settled else ():
            yield from (self.again(s.answer, reply, used) for s in graph.taken(target)[:1])
        for before in sorted(graph.earlier[prompt]):
            moves = graph.moves(before)
            if any(step.target == prompt and step.answer.form != "option" for step in moves):
                others = [step for step in moves if step.target != prompt]
                yield from (self.again(step.answer, reply, used) for step in others[:2])

    def _wordings(self, reply: SeenReply, given: dict[str, Value]) -> Iterator[Answer]:
        """A whole sentence, a value that was not asked for, and a call for help."""
        mapped, answers = self.known.prompts[reply.prompt], self.answers
        tried = {answer.kind for answer in self.graph.tried(reply.prompt)}
        if "nonsense" not in tried or (mapped.takes == "anything" and mapped.kind != "open"):
            return
        is_menu = reply.parts.options and mapped.kind != "open"
        menus = [p for p in self.known.tested_with("sentence") if p.options and p is not mapped]
        if is_menu and menus and not self.known.takes_sentences:  # Another menu took none.
            return
        own = answers.value(mapped.slot, "plain", reply, given.values()) if mapped.slot else None
        if own and mapped.slot not in answers.yes_no_slots and answers.language == "en":
            yield Answer("sentence", own.name, f"I'd like {own.text}, please", value=own.value)
        if mapped.kind == "confirmation" and answers.language == "en":
            yield Answer("sentence", "", "Yes, that's right")
        if not self.known.tested_with("help") and mapped.slot:
            yield Answer("help", "", "help")
        ahead = (self.known.slots.get(step.target) for step in self.graph.taken(reply.prompt))
        slot = next(
            (s for s in ahead if s and s != mapped.slot and s not in answers.yes_no_slots), None
        )
        enough = len(self.known.tested_with("extras")) >= _MOST_TESTS_OF_EXTRAS
        wanted = mapped.kind == "open" or (own and "sentence" in tried and mapped.takes != "bare")
        if (
            slot
            and wanted
            and not (enough and own)
            and (extra := answers.value(slot, "plain", reply))
        ):
            yield Answer("extras", slot, self._say(reply, own, extra), value=extra.value)

    def _say(self, reply: SeenReply, own: Answer | None, extra: Answer) -> str:
        context, tasks = Context(), self.answers.ontology.tasks
        acts = [*(own.acts if own else []), *extra.acts]
        if own:
            context.user_said([])
            context.bot_said([Act("request", own.name)])
        elif len(tasks) > 1:
            name = next(task.name.spelled for task in tasks if extra.name in task.needs)
            acts.insert(0, Act("task", None, name))
        return self.speaker.say(acts, context, 0)[0]

    def again(self, answer: Answer, reply: SeenReply, used: Iterable[Value]) -> Answer | None:
        """An answer of the same meaning and form for this reply, with a new value if it has one."""
        if answer.kind == "value" and not answer.title:
            return self.answers.value(answer.name, answer.form, reply, used)
        if answer.form != "option":
            return None if answer.kind in ("sentence", "extras", "help", "nonsense") else answer
        return next((a for a in self.answers.options(reply) if a.title == answer.title), None)

    def going_on(
        self, reply: SeenReply, given: dict[str, Value], goals: set[Prompt]
    ) -> Answer | None:
        """An answer that a user would give. One that leads to any of `goals` comes first."""
        graph, mapped, used = self.graph, self.known.prompts.get(reply.prompt), given.values()
        moves = [s for s in graph.moves(reply.prompt) if s.answer.kind not in ("sentence", "help")]
        usual = [step for step in moves if mapped and self.known.is_usual(mapped, step.answer)]
        usual = usual or [step for step in graph.taken(reply.prompt) if step in moves]
        for steps in (usual, moves):
            toward = [step for step in steps if goals & graph.reach(step.target, reply.prompt)]
            if toward:
                usual = toward
                break
        else:
            if mapped and mapped.slot and mapped.slot not in self.answers.yes_no_slots:
                value = self.answers.value(mapped.slot, mapped.form, reply, used)
                for answer in self.answers.allowed([value]):
                    return answer
        answers = self.answers.allowed(self.again(step.answer, reply, used) for step in usual)
        if not answers:
            return self.answers.nonsense() if graph.takes_nonsense(reply.prompt) else None
        return self.answers.rng.choice(_distinct(answers))


def _distinct(answers: Iterable[Answer | None]) -> list[Answer]:
    found: dict[tuple[str, ...], Answer] = {}
    for answer in filter(None, answers):
        found.setdefault(answer.label, answer)
    return list(found.values())
