"""All that follows from the probes so far. It is worked out afresh after each one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from walla.dialogue.transcript import Dialogue
from walla.explore.answers import NONSENSE, Answer, AnswerKind, Answers, language_of
from walla.explore.endings import mark_endings
from walla.explore.graph import Graph
from walla.explore.prompts import PromptFinder
from walla.explore.replies import Prompt, ReplyNamer
from walla.explore.slots import CLEAR
from walla.explore.templates import find_templates, writes_day_first
from walla.language.bot_map import MAP_FORMAT, BotMap, MappedPrompt
from walla.language.listener import Listener
from walla.language.reply_parts import masker_for, without_remark, words_of

_REPLIES_TO_TELL = 24
_REWORDED_SHARE = 0.3
_MOST_NEW_SHARE = 0.85


class Knowledge:
    def __init__(
        self, answers: Answers, listener: Listener, probes: Sequence[Dialogue], *, final: bool
    ) -> None:
        """`final` says that no more answers will be tested."""
        self.answers, domain = answers, answers.domain
        tried = (turn.notes["probe"] for probe in probes for turn in probe.user_turns)
        echoed = () if domain.slots else (w for probe in probes for w in _echoed_words(probe))
        self.typed = sorted({*NONSENSE, *filter(None, map(_said_back_as, tried)), *echoed})
        namer = ReplyNamer(masker_for(domain, self.typed), probes, has_slots=bool(domain.slots))
        self.graph = graph = Graph(namer, probes)
        books = any(task.ends == "done" for task in answers.ontology.tasks)
        self.endings = mark_endings(graph, listener, unread_too=books and final)
        answers.language = language_of(graph.examples.values())
        finder = PromptFinder(graph, answers)
        self.prompts, self.slots = finder.prompts, finder.slots
        self.takes_sentences = any(p.takes in ("sentence", "extras") for p in self.prompts.values())
        self.unfinished: set[Prompt] = set()  # The prompts at which something is left to try.
        settled = {
            s for p, s in self.slots.items() if answers.affinity(graph.examples[p], s) >= CLEAR
        }
        self.doubtful_slots = [slot for slot in answers.slots if slot not in settled]

    def tested_with(self, kind: AnswerKind) -> list[MappedPrompt]:
        return [
            mapped
            for prompt, mapped in self.prompts.items()
            if any(answer.kind == kind for answer in self.graph.tried(prompt))
        ]

    def is_usual(self, mapped: MappedPrompt, answer: Answer) -> bool:
        """Whether a user of the crowd might give this answer at this prompt, to go on."""
        if mapped.kind == "confirmation":
            return answer.words == mapped.answers["yes"]
        if mapped.slot and mapped.slot not in self.answers.yes_no_slots:
            return answer.meaning == ("value", mapped.slot) and answer.form == mapped.form
        return answer.words in (*mapped.answers.values(), *mapped.suggestions)

    @property
    def commits(self) -> int:
        return sum(
            any(step.ends for step in walk.steps) or bool(walk.dialogue.notes.get("saved"))
            for walk in self.graph.walks
        )

    @property
    def varies(self) -> bool:
        """Whether nearly every reply is new, as a language model's are."""
        prompts = [step.reply.prompt for walk in self.graph.walks for step in walk.steps]
        enough = len(prompts) >= _REPLIES_TO_TELL and len(self.graph.walks) > 1
        return enough and len(set(prompts)) > _MOST_NEW_SHARE * len(prompts)

    @property
    def rewords(self) -> bool:
        """Whether like answers to one question often get unlike questions in reply."""
        replies = defaultdict[tuple[object, ...], list[Prompt]](list)
        for walk in self.graph.walks:
            so_far: tuple[object, ...] = ()
            for step in walk.steps:  # Only walks that have gone alike so far are compared.
                so_far += (step.answer.label,)
                replies[so_far].append(step.reply.prompt)
        varied = [len(set(prompts)) > 1 for prompts in replies.values() if len(prompts) > 1]
        return sum(varied) > max(_REWORDED_SHARE * len(varied), 1)

    def bot_map(self, calls: int) -> BotMap:
        if self.varies:
            return BotMap(MAP_FORMAT, varies=True, calls=calls, commits=self.commits)
        graph, domain = self.graph, self.answers.domain
        return BotMap(
            MAP_FORMAT,
            prompts=list(self.prompts.values()),
            templates=find_templates(graph, domain, self.slots, self.endings),
            typed=self.typed,
            footers=graph.namer.footers,
            day_first=writes_day_first(graph, domain, self.slots),
            rewords=self.rewords,
            calls=calls,
            commits=self.commits,
        )


def _said_back_as(answer: dict[str, str]) -> str | None:
    """The words of an answer that a bot may repeat as a value, unless the domain lists them."""
    if answer["kind"] in ("sentence", "extras", "example"):
        return answer["text"]
    return (
        without_remark(answer.get("title", "")) if answer["kind"] in ("option", "value") else None
    )


def _echoed_words(probe: Dialogue) -> Iterator[str]:
    """Words that were taken from a prompt's list, and that the next reply repeats alone."""
    for asked, said, reply in zip(probe.turns, probe.turns[1:], probe.turns[2:], strict=False):
        if said.notes.get("probe", {}).get("kind") == "word" and said.text and reply.text:
            words, before = words_of(said.text), set(words_of(asked.text or ""))
            repeated = before.intersection(words_of(reply.text))
            if repeated >= set(words) and 2 * len(repeated) < len(before) and len(words) < 3:
                yield said.text
