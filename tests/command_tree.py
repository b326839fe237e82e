"""Every command of `walla`, by the words that are typed for it."""

import typer

from walla.cli import load_commands


def _under(group, words=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from _under(command, (*words, name))
        else:
            yield " ".join([*words, name]), command


COMMANDS = dict(_under(typer.main.get_command(load_commands())))
