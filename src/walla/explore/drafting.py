"""Tasks, slots and values for a bot that was mapped without any."""

import re
from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from itertools import permutations

from walla.dialogue import kinds
from walla.dialogue.domain import Slot, Task
from walla.dialogue.examples import TOPICS, topics_of
from walla.language.answer_forms import polarity
from walla.language.bot_map import ENDING, BotMap, MappedPrompt
from walla.language.reply_parts import without_remark, words_of

_MOST_NAME_WORDS = 2
_ASIDES = re.compile(
    r"\(.*?\)|, (?:or|o|oder) .*"  # A hint, or another way to answer.
    r"|^.*: (?=.*\?)(?!.*,)|:.*"  # What leads up to the question, or the list after it.
    r"|^[^:]*, (?!or |o |oder )"
)
# Words that say nothing of what a question is about, in English, Spanish and German.
_FILLERS = frozenset((
    "about", "add", "also", "and", "any", "are", "can", "choose", "could", "does", "enter",
    "first", "for", "from", "going", "great", "have", "how", "like", "many", "much", "need", "now",
    "one", "our", "pick", "please", "prefer", "required", "select", "shall", "should", "tell",
    "thanks", "that", "the", "this", "type", "want", "what", "when", "where", "which", "will",
    "with", "would", "you", "your", "make", "book", "con", "cual", "del", "desea", "elija",
    "favor", "indique", "las", "los", "para", "por", "que", "quiere", "quieres", "una", "bitte",
    "das", "den", "der", "die", "ein", "eine", "einen", "fur", "ich", "ihr", "ihre", "ist",
    "mochte", "mochten", "sie", "und", "was", "welche", "welchen", "welches", "wie", "viele",
    "benotigen", "cuantas", "cuantos", "kind",
))  # fmt: skip


def draft_domain(bot_map: BotMap, now: datetime) -> tuple[dict[str, Slot], dict[str, Task]]:
    """Each question that lies on every way through a task is one of its slots.

    Other questions are left out: in a run, users answer those with what the probes found to work.
    """
    prompts, names, slots = bot_map.prompts, dict[int, str](), dict[str, Slot]()
    tasks: dict[str, Task] = {}
    for phrase, places in _tasks(prompts).items():
        for place in places:
            if place not in names:
                names[place] = _unused(_slot_name(prompts[place]), slots)
                slots[names[place]] = _slot(bot_map, place, now)
        name = _unused("_".join(_content_words(phrase)[:_MOST_NAME_WORDS]) or "main", tasks)
        tasks[name] = Task(slots=[names[p] for p in places], said=[phrase] if phrase else [])
    return slots, tasks


def _tasks(prompts: list[MappedPrompt]) -> dict[str, list[int]]:
    """By the words that ask for each task, the prompts that ask for its values.

    Tasks part at a prompt from which each branch asks for something that the others do not.
    """
    shared, phrase = _value_prompts(prompts, 0), ""
    for place in _unavoidable(prompts, 0):
        is_open, before = prompts[place].kind == "open", [p for p in shared if p < place]
        branches = defaultdict[tuple[int, ...], list[str]](list)
        for answer, target in _onward(prompts, place).items():
            if target != ENDING and polarity(answer) is None:
                branches[tuple(_value_prompts(prompts, target))].append(answer)
        tasks = {_best_phrase(answers): own for own, answers in branches.items() if own}
        ahead = {own: _questions_from(prompts, own[0]) for own in tasks.values()}
        if len(tasks) > 1 and not any(set(a) <= ahead[b] for a, b in permutations(ahead, 2)):
            return {words: [*before, *own] for words, own in tasks.items()}
        if tasks and (is_open or (not before and len(tasks) == 1 < len(branches))):
            phrase, own = max(tasks.items(), key=lambda task: len(task[1]))
            shared, phrase = [*before, *own], "" if prompts[place].takes == "anything" else phrase
    return {phrase: shared}


def _questions_from(prompts: list[MappedPrompt], start: int) -> set[int]:
    """Those that may be asked from here on, before any confirmation."""
    reached = [start]
    for place in reached:
        targets = set(prompts[place].leads_to.values()) - {ENDING, *reached}
        reached += [target for target in targets if prompts[target].kind == "other"]
    return set(reached)


def _best_phrase(answers: list[str]) -> str:
    """The one that says most, since it also names the task."""
    return max(answers, key=lambda answer: len(_content_words(answer)))


def _value_prompts(prompts: list[MappedPrompt], start: int) -> list[int]:
    return [place for place in _unavoidable(prompts, start) if _asks_for_a_value(prompts, place)]


def _onward(prompts: list[MappedPrompt], place: int) -> dict[str, int]:
    """The answers after which a task can end without this prompt being asked again."""
    answers = prompts[place].leads_to
    return {answer: to for answer, to in answers.items() if _can_end(prompts, to, {place, 0})}


def _can_end(prompts: list[MappedPrompt], start: int, avoided: set[int]) -> bool:
    """Where no ending is known, any prompt that nothing leads on from stands for one."""
    has_ending = any(ENDING in prompt.leads_to.values() for prompt in prompts)
    seen, waiting = set(avoided), [start]
    while waiting:
        if (place := waiting.pop()) == ENDING:
            return True
        if place not in seen:
            seen.add(place)
            waiting += [*prompts[place].leads_to.values(), *prompts[place].may_lead_to]
            if not has_ending and not prompts[place].leads_to:
                return True
    return False


def _unavoidable(prompts: list[MappedPrompt], start: int) -> list[int]:
    """The prompts on every way from `start` to an ending, in the order in which they come."""
    reached = [start]
    for place in reached:
        reached += [
            to for to in dict.fromkeys(prompts[place].leads_to.values())
            if to != ENDING and to not in reached
        ]  # fmt: skip
    back = {0} - {start}
    return [place for place in reached if not _can_end(prompts, start, back | {place})]


def _asks_for_a_value(prompts: list[MappedPrompt], place: int) -> bool:
    """A prompt with one way on, such as "Type NEXT", asks for none."""
    prompt, answers = prompts[place], _onward(prompts, place)
    if prompt.kind != "other" or not answers:
        return False
    if place == 0 and prompt.takes == "anything" and not _topic(prompt):
        return False  # Such as "Type anything to start".
    if any(
        len(set(prompt.options) & set(each.options)) > 2
        for each in prompts[:place]
        if each.kind == "other"
    ):
        return False  # It offers more of what was chosen before.
    typed = any(answer not in prompt.options and polarity(answer) is None for answer in answers)
    if _topic_of_answers(prompt, answers):
        return True
    return (
        len(_shortest(list(answers))) > 1
        or prompt.takes == "anything"
        or (typed and bool(_topic(prompt)))
    )


def _slot(bot_map: BotMap, place: int, now: datetime) -> Slot:
    prompt, answers = bot_map.prompts[place], list(_onward(bot_map.prompts, place))
    asked, topic = [_with_placeholders(prompt.text, bot_map.typed)], TOPICS.get(_topic(prompt))
    if shown := [option for option in prompt.options if option in answers]:
        if all(polarity(option) is not None for option in shown):
            return Slot(values=["yes", "no"], asked=asked)
        if topic and topic.kind in ("date", "time") and any(map(str.isdigit, shown[0])):
            return Slot(kind=topic.kind, asked=asked)  # What is free changes from day to day.
        short = list(dict.fromkeys(map(without_remark, shown)))
        return Slot(values=list(short if len(short) == len(shown) else shown), asked=asked)
    if prompt.takes == "anything":
        topic = topic or TOPICS["description"]
        return Slot(values=list(topic.values), kind=topic.kind, asked=asked)
    if all(polarity(answer) is not None for answer in answers):
        return Slot(values=["yes", "no"], asked=asked)
    if fitting := TOPICS.get(_topic_of_answers(prompt, answers)):
        taken = [value for value in fitting.values if value in answers]
        return Slot(values=list(taken), kind=fitting.kind, asked=asked)
    kind = kinds.shared_kind(answers[:1], now)
    if topic and topic.kind in ("date", "time") and any(map(str.isdigit, answers[0])):
        kind = topic.kind
    # Walla's own dates and times are in figures. Anything else came from the bot's list.
    is_listed = any(not re.search(r"\d:\d" if kind == "time" else r"\d", each) for each in answers)
    if kind in ("date", "time") and not is_listed:
        return Slot(kind=kind, asked=asked)
    return Slot(values=list(_shortest(answers)), asked=asked)


def _shortest(answers: list[str]) -> list[str]:
    """Of "large" and "a large", which a bot may both take, the first."""
    words = {answer: set(words_of(answer)) for answer in answers}
    return [a for a in answers if not any(other < words[a] for other in words.values())]


def _with_placeholders(question: str, typed: list[str]) -> str:
    """A question may repeat an earlier answer, which differs from user to user."""
    names = [value.split()[0] for value in typed if value.istitle()]
    values = sorted({*typed, *names}, key=len, reverse=True)
    pattern = "|".join([*map(re.escape, values), r"\d[\d:/.-]{3,}\d"])
    masked = re.sub(rf"(?<!\w)(?:{pattern})(?!\w)", "{}", question)
    return masked if len(words_of(masked)) > 1 else question


def _topic(prompt: MappedPrompt) -> str:
    return next(iter(topics_of(prompt.text)), "")


def _topic_of_answers(prompt: MappedPrompt, answers: Collection[str]) -> str:
    """The topic whose made-up values the prompt took. One that its words name comes first."""
    names = [*topics_of(prompt.text), *TOPICS] if not prompt.options else []
    return next((name for name in names if any(v in answers for v in TOPICS[name].values)), "")


def _slot_name(prompt: MappedPrompt) -> str:
    words = _content_words(_ASIDES.sub("", prompt.text)) or _content_words(prompt.text)
    if all(polarity(answer) is not None for answer in prompt.leads_to):
        return "_".join(words[:_MOST_NAME_WORDS]) or "answer"
    topic = _topic(prompt) if not prompt.options or _topic(prompt) in ("date", "time") else ""
    if not topic and prompt.takes != "anything":
        topic = _topic_of_answers(prompt, prompt.leads_to)
    return next(filter(None, [*(words if topic == "number" else ()), topic, *words]), "answer")


def _content_words(text: str) -> list[str]:
    return [w for w in words_of(text) if len(w) > 2 and w.isalpha() and w not in _FILLERS]


def _unused(name: str, taken: dict[str, Slot] | dict[str, Task]) -> str:
    candidates = (name, *(f"{name}_{number}" for number in range(2, len(taken) + 3)))
    return next(each for each in candidates if each not in taken and each != "task")
