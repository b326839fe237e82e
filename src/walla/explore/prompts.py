"""What each prompt is for, and how to answer it."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import accumulate, compress
from operator import or_

from walla.dialogue.kinds import fold
from walla.explore.answers import Answer, Answers, asks_yes_or_no
from walla.explore.graph import END, Graph, Step
from walla.explore.replies import START, Prompt
from walla.explore.slots import assign_slots, is_yes_or_no
from walla.language.bot_map import ENDING, MappedPrompt, Takes
from walla.state.ontology import TaskSpec

_TESTS = ("nonsense", "sentence", "extras", "help")  # Answers that no user would be told to give.
_MOST_SUGGESTIONS = 6


class PromptFinder:
    def __init__(self, graph: Graph, answers: Answers) -> None:
        self.graph, self.answers = graph, answers
        live = [p for p in graph.examples if p not in graph.rejections and graph.moves(p)]
        self.confirmations = {p: pair for p in live if (pair := self._yes_and_no(p))}
        self.corrections = [p for p in live if self._follows_only_a_no(p)]
        rest = [p for p in live if p not in self.confirmations and p not in self.corrections]
        self.slots = assign_slots(graph, answers, rest)
        self.prompts = {prompt: self._describe(prompt) for prompt in graph.examples}
        places = {prompt: place for place, prompt in enumerate(self.prompts)} | {END: ENDING}
        for prompt, mapped in self.prompts.items():
            for step, target in self._targets(prompt):
                if target in places and (
                    step.answer.kind != "value" or step.answer.name == mapped.slot
                ):
                    place = places[target]
                    if mapped.leads_to.setdefault(_caption(step.answer), place) != place:
                        mapped.may_lead_to += [place] if place not in mapped.may_lead_to else []

    def _targets(self, prompt: Prompt) -> Iterator[tuple[Step, Prompt]]:
        """Where each answer leads.

        A bot may keep a value that was tried at the wrong prompt, and later skip the question for
        it. So an answer that seems to skip ahead counts as doing so only in a walk without those.
        """
        moves = [step for step in self.graph.moves(prompt) if step.answer.kind not in _TESTS]
        usual = Counter(step.target for step in moves).most_common(1)
        for step in moves:
            skips = step.target != END and step.target in self.graph.reach(usual[0][0], prompt)
            yield step, usual[0][0] if skips and step in self._after_strays else step.target

    @cached_property
    def _after_strays(self) -> set[Step]:
        found: set[Step] = set()
        for walk in self.graph.walks:
            strays = (not step.moved and step.answer.kind != "nonsense" for step in walk.steps)
            found.update(compress(walk.steps, accumulate(strays, or_)))
        return found

    def _describe(self, prompt: Prompt) -> MappedPrompt:
        graph, reply = self.graph, self.graph.examples[prompt]
        titles = [option.title for option in reply.parts.options]
        mapped = MappedPrompt(prompt[0], reply.question, "unknown", titles)
        if prompt in graph.rejections:
            mapped.kind = "rejection"
        elif prompt in self.confirmations:
            mapped.kind, mapped.answers = "confirmation", self.confirmations[prompt]
        elif prompt in self.corrections:
            mapped.answers = self._parts(prompt)
            asks = mapped.answers or "?" in reply.text or reply.requested
            mapped.kind = "which_part" if asks and not reply.reads_as("greet") else "unknown"
        elif prompt in self.slots:
            mapped.kind, mapped.slot = "slot", self.slots[prompt]
            self._describe_slot(prompt, mapped)
        elif best := self._best_moves(prompt):
            if tasks := self._tasks(prompt, best):
                mapped.kind, mapped.answers = "open", tasks
            else:
                # A prompt that takes anything takes a no in every language. The first is its own.
                first = {step.answer.meaning: step.answer for step in reversed(best)}
                words = dict.fromkeys(
                    first[each.meaning].words if each.kind in ("yes", "no") else each.words
                    for each in (step.answer for step in best)
                )
                mapped.kind, mapped.suggestions = "other", list(words)[:_MOST_SUGGESTIONS]
        mapped.takes = self._takes(prompt, mapped)
        return mapped

    def _yes_and_no(self, prompt: Prompt) -> dict[str, str] | None:
        """For a confirmation: the answer that goes on, and the one that does not."""
        graph, reply = self.graph, self.graph.examples[prompt]
        moves = graph.moves(prompt)
        reads_so = reply.reads_as("confirm") and reply.utterance.sure
        reads_so = reads_so and any(act.value for act in reply.utterance.acts)
        yeses = [answer for answer in graph.tried(prompt) if answer.kind == "yes"]
        if reads_so and yeses and moves and all(step.answer.kind == "no" for step in moves):
            # Every yes met with a failure, which users must then meet too.
            return {"yes": yeses[0].words, "no": moves[0].answer.words}
        if is_yes_or_no(graph, prompt):
            moves = [step for step in moves if step.answer.kind in ("yes", "no")]
        elif len(reply.parts.options) in ((2, 3, 4) if any(s.ends for s in moves) else (2,)):
            moves = [step for step in moves if step.answer.kind == "option"]
        else:
            return None
        onward = [step for step in moves if END in graph.reach(step.target, prompt)]
        if not onward:
            onward = [step for step in moves if step.answer.kind == "yes"]
        back = [s for s in moves if all(s.answer.meaning != o.answer.meaning for o in onward)]
        if not back and (reads_so or self._is_summary(prompt)):
            # A bot that commits on a no is at fault, so the words must count here.
            back = [step for step in moves if step.answer.kind == "no"]
            onward = [step for step in moves if step.answer.kind == "yes"]
            if onward and not back:
                return {"yes": onward[0].answer.words}
        if not (onward and back):
            return None
        return {"yes": onward[0].answer.words, "no": back[0].answer.words}

    def _is_summary(self, prompt: Prompt) -> bool:
        """Whether it repeats several of the user's answers, and a yes to it ends the task."""
        for walk in self.graph.walks:
            if walk.steps and (last := walk.steps[-1]).ends and last.asked.prompt == prompt:
                given = {
                    fold(step.answer.words) for step in walk.moves if step.answer.kind != "yes"
                }
                repeated = sum(len(words) > 2 and words in fold(last.asked.text) for words in given)
                if last.answer.kind == "yes" and repeated > 1:
                    return True
        return False

    def _follows_only_a_no(self, prompt: Prompt) -> bool:
        """Whether it is reached only by turning a confirmation down, and leads back from there."""
        graph = self.graph
        arrivals = self._arrivals(prompt)
        after_no = all(
            self.confirmations.get(step.asked.prompt, {}).get("yes")
            not in (None, step.answer.words)
            and step.answer.kind != "yes"
            for step in arrivals
        )
        is_first = any(walk.opening.prompt == prompt for walk in graph.walks)
        return bool(arrivals) and after_no and not is_first and prompt not in self.confirmations

    def _arrivals(self, prompt: Prompt) -> list[Step]:
        steps = (step for steps in self.graph.steps.values() for step in steps)
        return [step for step in steps if step.moved and step.target == prompt]

    def _parts(self, prompt: Prompt) -> dict[str, str]:
        parts: dict[str, str] = {}
        for step in self.graph.moves(prompt):
            if step.answer.kind in ("word", "option") and (slot := self.slots.get(step.target)):
                parts.setdefault(f"part {slot}", step.answer.words)
        # Where anything leads to the first question, the bot simply starts again.
        return parts if len(parts) > 1 else {}

    def _describe_slot(self, prompt: Prompt, mapped: MappedPrompt) -> None:
        taken = self.graph.taken(prompt)
        own = [step for step in taken if step.answer.meaning == ("value", mapped.slot)]
        usual = Counter(step.target for step in own).most_common(1)
        forms = [step.answer.form for step in own if step.target == usual[0][0]]
        mapped.form = next(iter(forms), "plain")
        arrivals = {
            step.answer.meaning
            for step in self._arrivals(prompt)
            if step.answer.kind not in ("sentence", "extras")
        }
        asked_before = any(
            self.slots.get(step.asked.prompt) == mapped.slot for step in self._arrivals(prompt)
        )
        mapped.turns_down = asked_before and all(
            kind in ("value", "option") for kind, _ in arrivals
        )
        for answer in (step.answer for step in taken):
            if answer.kind in ("yes", "no") and mapped.slot in self.answers.yes_no_slots:
                mapped.answers.setdefault(answer.kind, answer.words)
            elif answer.kind in ("word", "option", "no") and not any(
                map(str.isdigit, answer.words)
            ):
                mapped.answers.setdefault("skip", answer.words)

    def _best_moves(self, prompt: Prompt) -> list[Step]:
        """Those after which most slots can be given. A made-up answer beats a slot's value."""
        moves = [step for step in self.graph.taken(prompt) if step.answer.kind not in _TESTS]
        if is_yes_or_no(self.graph, prompt):
            moves = [step for step in moves if step.answer.kind in ("yes", "no")]

        def merit(step: Step) -> tuple[int, bool, bool]:
            answer = step.answer
            ahead = len(self._slots_after(step))
            return (
                ahead,
                answer.kind != "value",
                answer.form == "option" or answer.kind == "example",
            )

        most = max(map(merit, moves), default=None)
        return [step for step in moves if merit(step) == most]

    def _slots_after(self, step: Step) -> set[str]:
        ahead = self.graph.reach(step.target, step.asked.prompt)
        return {slot for prompt, slot in self.slots.items() if prompt in ahead}

    def _slots_asked_after(self, step: Step) -> frozenset[str]:
        """In the walks that gave this answer. Two tasks may share their first questions."""
        found: set[str | None] = set()
        for walk in self.graph.walks:
            moves = [each for each in walk.until_return()[0] if each.moved]
            for place, each in enumerate(moves):
                if (
                    each.asked.prompt == step.asked.prompt
                    and each.answer.label == step.answer.label
                ):
                    found |= {self.slots.get(later.reply.prompt) for later in moves[place:-1]}
        return frozenset(filter(None, found))

    def _tasks(self, prompt: Prompt, best: list[Step]) -> dict[str, str]:
        """If the prompt waits for a task: the words that start each."""
        graph, tasks, reply = self.graph, self.answers.ontology.tasks, self.graph.examples[prompt]
        moves = [step for step in graph.taken(prompt) if step.answer.kind not in _TESTS]
        moves = [step for step in moves if step.answer.kind != "value"] or moves
        is_first = not any(earlier in self.slots for earlier in graph.earlier[prompt])
        asked_for = [*self.answers.tasks(), *(self.answers.openers() if is_first else ())]
        by_name = any(step.answer in asked_for for step in moves)
        greets = prompt == START or (reply.reads_as("greet") and not reply.requested)
        starts = {task.name.spelled: max(moves, key=partial(self._fit, task)) for task in tasks}
        is_menu = bool(reply.parts.options) and not asks_yes_or_no(reply)
        apart = len({self._slots_asked_after(step) for step in starts.values()}) > 1
        if not (
            greets
            or (by_name and not graph.takes_nonsense(prompt))
            or (apart and (is_first or is_menu))
        ):
            return {}
        only_values = all(step.answer.kind == "value" for step in moves)
        if len(tasks) == 1 and only_values and (openers := self.answers.openers()):
            # A probe's value is not every user's, so they greet the bot and wait to be asked.
            return {f"task {name}": openers[0].words for name in starts}
        if len(tasks) == 1:
            starts = dict.fromkeys(starts, next((s for s in best if s in moves), moves[0]))
        return {f"task {name}": step.answer.words for name, step in starts.items()}

    def _fit(self, task: TaskSpec, step: Step) -> tuple[bool, float]:
        """Whether an answer names the task, and how far the slots after it are the task's."""
        ahead, needs = self._slots_asked_after(step), set(task.needs)
        named = step.answer.meaning == ("task", task.name.spelled)
        return named, len(ahead & needs) / max(len(ahead | needs), 1)

    def _takes(self, prompt: Prompt, mapped: MappedPrompt) -> Takes:
        graph, steps = self.graph, self.graph.steps.get(prompt, [])
        if graph.takes_nonsense(prompt) and mapped.kind != "open":
            return "anything"
        in_sentence = any(step.answer.kind == "sentence" for step in graph.taken(prompt))
        own = [step for step in steps if step.answer.kind == "extras"]
        every = [s for each in graph.steps.values() for s in each if s.answer.kind == "extras"]
        if any(map(self._took_extra, own or (every if in_sentence else []))):
            return "extras"
        if graph.takes_nonsense(prompt):
            return "anything"
        return "sentence" if in_sentence else "bare"

    def _took_extra(self, step: Step) -> bool:
        """Whether the bot went on without asking for the value that it was given unasked."""
        known = step.target in self.slots or step.target in self.confirmations or step.ends
        reply = step.reply
        known |= reply.utterance.sure and reply.reads_as("offer", "no_match", "confirm", "done")
        return step.moved and known and self.slots.get(step.target) != step.answer.name


def _caption(answer: Answer) -> str:
    return f"{{{answer.name}}}" if answer.kind == "value" else answer.words
