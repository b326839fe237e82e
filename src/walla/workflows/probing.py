"""Probing a text bot before a run, and keeping the probes beside it."""

from pathlib import Path

import msgspec

from walla.analysis.diagnosis.probed import PROBES
from walla.config.schema import Config
from walla.config.speech import is_spoken
from walla.dialogue.transcript import Dialogue
from walla.engine.jobs import ready
from walla.engine.supervisor import Supervisor
from walla.errors import WallaError, too_new
from walla.explore.mapping import map_bot, use_map
from walla.language.bot_map import MAP_FORMAT, BotMap
from walla.store.batch import Batch
from walla.store.store import Manifest, Store, write_part
from walla.tables.text_files import read_text

PYTHON_CALLS, URL_CALLS = 1500, 600  # For probing, by default.


def prepare_map(supervisor: Supervisor, seed: int, most: int | None = None) -> list[Dialogue]:
    """Give the run its bot's map, saved or made now. Returns the probes that it took.

    `most` caps their calls.
    """
    context, probes = supervisor.context, list[Dialogue]()
    config, project = context.config, context.project
    if config.explore.map:
        bot_map = load_map(project.path(config.explore.map))
    elif calls := _probing_calls(config) if most is None else min(_probing_calls(config), most):
        supervisor.do(ready)
        bot_map, probes = map_bot(supervisor, calls, seed)
    else:
        return []
    use_map(supervisor, bot_map)
    return probes


def _probing_calls(config: Config) -> int:
    """0 where there is nothing to probe: in acts, in speech, and with a language model."""
    bot = config.bot
    if bot.level != "text" or is_spoken(bot, config.channel) or bot.protocol == "openai":
        return 0
    if config.tests_agent or config.has_spending_cap:  # Each call costs money.
        return 0
    usual = URL_CALLS if bot.url else PYTHON_CALLS
    return usual if config.diagnosis.budget is None else min(usual, config.diagnosis.budget // 2)


def store_probes(run: Store, probes: list[Dialogue]) -> None:
    if probes:
        manifest = Manifest(kind="corpus", domain=run.domain)
        write_part(Store.create(run.path / PROBES, manifest).path, Batch.of(probes))


def load_map(path: Path) -> BotMap:
    try:
        bot_map = msgspec.json.decode(read_text(path), type=BotMap)
    except msgspec.DecodeError as error:
        raise WallaError(f"{path}: not a map ({error}). Make one with `walla explore`.") from error
    if bot_map.format > MAP_FORMAT:
        raise too_new(path)
    return bot_map
