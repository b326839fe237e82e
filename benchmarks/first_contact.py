"""First contact: how a run with only slots and values goes, against the bot's own records.

    python benchmarks/first_contact.py [CONFIG...] [--explore]

By default it takes all the bots under bots/. Any Python text bot will do whose object lists
what it committed in `saved`. Each stored dialogue is said again to a new bot, to read that list.
"""

import argparse
import asyncio
import contextlib
import inspect
import subprocess
import sys
import tempfile
from pathlib import Path

import walla
from walla.language.said_back import meanings

OWN = sorted((Path(__file__).parent / "bots").glob("*/*.toml"))


def saved_by(project, dialogue):
    """What the bot's own records hold after the users' turns of a dialogue."""
    config = project.config.bot
    bot = project.load(config.python, ("bot", "python"))(**config.options)
    for text in [""] * config.opens + [turn.text for turn in dialogue.user_turns]:
        if inspect.iscoroutine(reply := bot.respond(text)):
            asyncio.run(reply)
    return bot.saved


def is_served(project, dialogue):
    """Whether the bot saved one record, with the values that the user gave last.

    A drafted slot's value is compared only if it has the bot's own name for it.
    """
    wanted = dict(dialogue.goal.values)
    for act in (act for turn in dialogue.user_turns for act in turn.acts):
        if act.name in ("inform", "select") and act.slot in wanted:
            wanted[act.slot] = act.value
    saved, domain = saved_by(project, dialogue), project.domain
    return len(saved) == 1 and all(
        domain.normalise(slot, value) in meanings(domain, slot, str(saved[0][slot]).strip())
        for slot, value in wanted.items()
        if slot in saved[0] and value != "dontcare"
    )


def explored(config, folder):
    """The configuration that `walla explore` drafts. Only the bot's name is taken from `config`."""
    sys.path.append(str(config.parent))
    result = walla.explore_bot(walla.load_project(config).config.bot.python, folder / "walla.toml")
    return walla.load_project(result.config)


def measure(config, n, out, explore):
    name = config.parent.name if config.stem == "walla" else config.stem
    try:
        project = explored(config, out.parent) if explore else walla.load_project(config)
    except walla.WallaError:
        print(f"| {name} | | 0% | | no draft | none |")
        return
    run = walla.run(project, n=n, jobs=1, out=out, force=True)
    dialogues = list(run.store)
    served = [is_served(project, dialogue) for dialogue in dialogues]
    patient = [
        ok for ok, each in zip(served, dialogues, strict=True) if each.population == "patient"
    ]
    agreed = sum(ok == (d.outcome == "success") for ok, d in zip(served, dialogues, strict=True))
    calls = run.store.manifest.about.get("map", {}).get("calls", 0)
    bugs = ", ".join(finding.key for finding in run.bugs) or "none"
    print(
        f"| {name} | {calls} | {sum(patient) / len(patient):.0%} | {agreed / len(served):.0%} "
        f"| {('passed', 'failed', 'cannot judge')[run.exit_code]} | {bugs} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("configs", nargs="*", type=Path, default=OWN)
    parser.add_argument("--out", type=Path, help="Keep the run of a single configuration here.")
    parser.add_argument("-n", type=int, default=50, help="Dialogues for each population.")
    parser.add_argument("--explore", action="store_true", help="Start from no configuration.")
    arguments = parser.parse_args()
    if len(arguments.configs) == 1:
        with tempfile.TemporaryDirectory() as folder:
            config, out = arguments.configs[0].resolve(), arguments.out or Path(folder) / "run"
            out = out.resolve()
            with contextlib.chdir(folder):
                return measure(config, arguments.n, out, arguments.explore)
    print("| Bot | Probing calls | Patient users served | Outcomes agree | Verdict | Bugs |")
    print("|---|---|---|---|---|---|", flush=True)
    for config in arguments.configs:  # Bots may share module names, so each gets a process.
        options = [f"-n{arguments.n}", *["--explore"] * arguments.explore]
        subprocess.run([sys.executable, __file__, config, *options], check=False)
    return None


if __name__ == "__main__":
    main()
