"""How many calls a run made to its bot, and what for."""

import msgspec

from walla.store.store import Store


class Spent(msgspec.Struct, omit_defaults=True):
    calls: int
    commits: int | None = None  # Tasks that were completed, where the run's figures omit them.


def spending(store: Store) -> dict[str, Spent]:
    """By purpose: "probing", "experiments", "crowd" and "shrinking". Empty for a corpus."""
    return msgspec.convert(store.manifest.about.get("spent", {}), dict[str, Spent])


def total_calls(store: Store) -> int:
    return sum(each.calls for each in spending(store).values())


def record_spending(store: Store, purpose: str, calls: int, commits: int | None = None) -> None:
    spent = spending(store) | {purpose: Spent(calls, commits)}
    store.update_about({"spent": msgspec.to_builtins(spent)})
