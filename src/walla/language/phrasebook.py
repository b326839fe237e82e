"""A language as data: what users say, and the cues by which sentences are read."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from walla.config.source import Source
from walla.dialogue.domain import Section
from walla.dialogue.kinds import Kind
from walla.tables.text_files import read_text

ENGLISH = Path(__file__).with_name("english.toml")
READING = Path(__file__).with_name("reading.toml")
MAX_BYTES = 4 << 20
_FIELDS = re.compile(r"\{(|slot|month|day|nth|year|weekday|hour|hour24|minute|half|part)\}")


class Topic(Section, frozen=True, kw_only=True):
    """What a slot may be about, and the words that go with that."""

    names: str = ""
    kind: Kind | None = None
    timed: bool | None = None
    words: str = ""
    asked: list[str] = []
    before: list[str] = []
    after: list[str] = []
    said: list[str] = []


class Phrasebook(Section, frozen=True, kw_only=True):
    """`english.toml` explains each table."""

    say: dict[str, list[str]] = {}
    say_indirectly: dict[str, list[str]] = {}
    say_about: dict[str, list[str]] = {}
    words: dict[str, list[str] | str] = {}
    called: dict[str, str] = {}
    spelling: dict[str, str] = {}
    grammar: dict[str, list[str]] = {}
    bot: dict[str, list[str]] = {}
    user: dict[str, list[str]] = {}
    topics: dict[str, Topic] = {}

    def phrases(self, indirect: bool) -> dict[str, list[str]]:
        return self.say | self.say_indirectly if indirect else self.say

    def listed(self, name: str) -> list[str]:
        """One of the lists under `words`."""
        words = self.words[name]
        return words.split() if isinstance(words, str) else words


def cue(patterns: list[str]) -> re.Pattern[str]:
    """Finds any of the patterns, as whole words."""
    either = "|".join(patterns).replace("~", r"(?:\S+ ){0,4}") or "(?!)"
    return re.compile(rf"(?<!\S)(?:{either})(?!\S)")


@cache
def english() -> Phrasebook:
    said, read = (msgspec.toml.decode(path.read_bytes()) for path in (ENGLISH, READING))
    return msgspec.convert(said | read | {"words": said["words"] | read["words"]}, Phrasebook)


def load_phrasebook(path: Path) -> Phrasebook:
    """English, with each entry that the file has replaced."""
    source = Source(str(path), read_text(path, MAX_BYTES))
    own, base = source.convert(source.parse(), Phrasebook), english()
    tables: dict[str, Any] = {}
    for name in Phrasebook.__struct_fields__:
        entries = getattr(own, name)
        for key, entry in entries.items():
            if name not in ("called", "spelling", "topics"):
                known = base.say if name == "say_indirectly" else getattr(base, name)
                source.require(key, known, "key", (name, key))
            if problem := _problem(name, entry):
                raise source.error((name, key), problem)
        tables[name] = getattr(base, name) | entries
    # An English phrase must not turn up as the harder form of one in another language.
    harder = {key: said for key, said in base.say_indirectly.items() if key not in own.say}
    tables["say_indirectly"] = harder | own.say_indirectly
    if "inform" in own.say:
        tables["say_about"] = dict.fromkeys(base.say_about, own.say["inform"]) | own.say_about
    if "answer" in own.say and "detail" not in own.say:
        tables["say"]["detail"] = own.say["answer"]
    return Phrasebook(**tables)


def _problem(table: str, entry: Any) -> str | None:
    if table.startswith("say"):
        if not entry or any(set(_FIELDS.sub("", phrase)) & set("{}") for phrase in entry):
            return "give at least one phrase, with only the {fields} that english.toml uses."
    elif table not in ("words", "called", "spelling"):
        try:
            cue(entry.asked + entry.before + entry.after if table == "topics" else entry)
        except re.error as error:
            return f"not a regular expression: {error.msg}. Put \\ before a literal ( [ ? or *."
    return None
