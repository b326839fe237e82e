"""YAML as Rasa reads it, within limits, and with no tag that runs code."""

from typing import Any

import yaml

from walla.tables.text_files import lines, too_large
from walla.errors import WallaError
from walla.importers.files import File

MAX_BYTES = 16 << 20
MAX_VALUES = 1_000_000  # With every alias counted as what it stands for.
MAX_DEPTH = 100

_Safe: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # Ten times as fast, where it is built.


class _Loader(_Safe):  # type: ignore[misc]
    """Scalars stay text. Rasa reads YAML 1.2, in which `yes` is a word and `12:30` no number."""

    yaml_implicit_resolvers = {
        first: [(tag, form) for tag, form in known if tag.endswith((":null", ":merge"))]
        for first, known in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def read_yaml(file: File) -> Any:
    if file.size > MAX_BYTES:
        raise too_large(file.name, MAX_BYTES)
    with file.open() as stream:
        text = "".join(lines(stream, file.name))
    try:
        _check_limits(text, file.name)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        remedy = "Indent with plain spaces, and put quotes around text that holds a colon."
        raise WallaError(f"{file.name}{line}: {error.problem}. {remedy}") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise WallaError(f"{file.name}: {error}. Mend the YAML.") from error


def _check_limits(text: str, name: str) -> None:
    values, sizes, within = 0, dict[str | None, int](), list[tuple[str | None, int]]()
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            within.append((event.anchor, values))
        values += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionEndEvent):
            anchor, before = within.pop()
            sizes[anchor] = values - before
        if values > MAX_VALUES or len(within) > MAX_DEPTH:
            raise WallaError(
                f"{name}: over the limit of {MAX_VALUES:,} values with aliases expanded, or of "
                f"{MAX_DEPTH} levels. Split it."
            )
