"""A first `walla.toml`, from whatever a team already has."""

import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from walla.config.bot import host_of, is_local
from walla.errors import in_the_way, relative
from walla.importers.corpus import import_corpus
from walla.importers.drafts import benchmark_tasks, corpus, rasa, rasa_project, starter, tools
from walla.importers.drafts.draft import Draft
from walla.importers.files import list_files
from walla.importers.reading import BROKEN, NO_WORDS
from walla.store.store import MANIFEST, Store


@dataclass
class Drafted:
    """A new configuration, and what only its team can settle."""

    out: Path
    origin: str
    tasks: list[str]
    slots: list[str]
    phrases: int
    advice: list[str]


def init(
    source: str | Path | None = None,
    out: str | Path = "walla.toml",
    *,
    url: str | None = None,
    force: bool = False,
) -> Drafted:
    """Draft a configuration from a corpus, logs, a Rasa project, tools or tau-bench tasks.

    With no source, write a starter, and a small bot for it to test.
    """
    out = Path(out) / "walla.toml" if Path(out).is_dir() else Path(out)
    if out.exists() and not force:
        raise in_the_way(out)
    made = starter.draft(url) if source is None else _draft(Path(source), out.resolve().parent)
    if url:
        made.bot["url"] = url
        if (host := host_of(url)) and not is_local(host):
            made.advice.append(f"If {host} is safe to test, add test_system = true to [bot].")
    out.parent.mkdir(parents=True, exist_ok=True)
    for name, text in made.files.items():
        if not (out.parent / name).exists():  # Not even --force replaces a team's code.
            (out.parent / name).write_text(text, encoding="utf-8")
    out.write_text(made.text(), encoding="utf-8")
    phrases = len(made.phrases) + sum(len(slot.asked) for slot in made.slots.values())
    return Drafted(out, made.origin, list(made.tasks), list(made.slots), phrases, made.advice)


def _draft(source: Path, home: Path) -> Draft:
    if (source / MANIFEST).is_file():
        return corpus.draft(Store(source))
    with ExitStack() as stack:
        found = list(filter(rasa_project.recognises, list_files(source, stack, (".yml", ".yaml"))))
        if found:
            return rasa.draft(rasa_project.RasaProject(found))
        file = next(list_files(source, stack), None)
        if file and file.on_disk == source and tools.recognises(file.head()):
            return tools.draft(file, relative(source, home))
        if file and file.on_disk == source and benchmark_tasks.recognises(file.name, file.head()):
            return benchmark_tasks.draft(file)
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        imported = import_corpus(source, scratch / "corpus")
        made = corpus.draft(imported.store)
        made.advice += [
            f"Skipped {skipped.reason}: {skipped.count:,}. `walla import` names them."
            for skipped in imported.skipped
            if skipped.reason in (BROKEN, NO_WORDS)
        ]
        return made
