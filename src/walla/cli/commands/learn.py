from pathlib import Path
from typing import Annotated

import typer

from walla.cli.app import Corpora, Force, Html, Json, Stored, app, print_json, show, usage
from walla.errors import WallaError

_USERS = "ngram-2 to -5, advanced-2 to -5, linear, bayes or neural"

Heard = Annotated[bool, typer.Option("--heard", help="Learn what was heard, not what was said.")]
Where = Annotated[
    list[str] | None, typer.Option(metavar="NOTE=VALUE", help="Only dialogues with this note.")
]


@app.command()
def train(
    corpora: Corpora,
    out: Annotated[Path, typer.Option(help="The model's file.")],
    model: Annotated[
        str, typer.Option(help=f"{_USERS}; policy, neural-policy, channel.")
    ] = "neural",
    heard: Heard = False,
    where: Where = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Learn users, a policy or a channel from dialogues."""
    from walla.report.terminal import say
    from walla.workflows import learning

    done = learning.train(corpora, out, model=model, heard=heard, where=_notes(where), force=force)
    if json:
        return print_json(done)
    sampled = f" (a sample of {done.available:,})" if done.available > done.dialogues else ""
    section, key = "channel" if model == "channel" else "users", "model"
    if model in learning.POLICIES:
        section, key = "bot", "policy"
    return say(
        f"Trained {model} on {done.turns:,} turns of {done.dialogues:,} dialogues{sampled} in "
        f"{done.seconds:.1f} s.\n{usage(section, key, out)}"
    )


@app.command()
def score(
    model: Annotated[Path, typer.Argument(help="A trained user model.")],
    corpus: Stored,
    where: Where = None,
    html: Html = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Say how well a model predicts real users."""
    from walla.report.models import score_blocks
    from walla.workflows import learning

    result = learning.score(model, corpus, where=_notes(where), html=html, force=force)
    show(result, json, score_blocks(result), html)


@app.command()
def cross_validate(
    corpora: Corpora,
    model: Annotated[str, typer.Option(help=f"{_USERS}.")] = "neural",
    folds: Annotated[int, typer.Option(help="Each is scored after training on the others.")] = 5,
    heard: Heard = False,
    where: Where = None,
    html: Html = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Score a kind of model by folds."""
    from walla.report.models import score_blocks
    from walla.workflows import learning

    result = learning.cross_validate(
        corpora, model=model, folds=folds, heard=heard, where=_notes(where), html=html, force=force
    )
    show(result, json, score_blocks(result), html)


@app.command()
def realism(
    run: Annotated[Path, typer.Argument(help="Simulated dialogues.")],
    corpus: Annotated[Path, typer.Argument(help="Real dialogues.")],
    where: Where = None,
    html: Html = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Say how like real dialogues a run is."""
    from walla.report.models import realism_blocks
    from walla.workflows import learning

    result = learning.realism(run, corpus, where=_notes(where), html=html, force=force)
    show(result, json, realism_blocks(result), html)


@app.command()
def estimate(corpora: Corpora, where: Where = None, json: Json = False) -> None:
    """Estimate a population, as lines for walla.toml."""
    from walla.users import estimate as estimating

    result = estimating.estimate(corpora, where=_notes(where))
    if json:
        return print_json(result)
    return print(result.toml())


@app.command()
def state(
    store: Stored,
    number: Annotated[int, typer.Argument(help="The dialogue, from 0.")],
    turn: Annotated[int | None, typer.Option(help="Only this turn; 0 is the opening.")] = None,
    json: Json = False,
) -> None:
    """Print a dialogue's information states."""
    from walla.report.terminal import say
    from walla.state.information import information_states, written

    states = information_states(store, number, turn)
    if json:
        return print_json({"states": states})
    return say("\n\n".join(map(written, states)))


def _notes(where: list[str] | None) -> dict[str, str]:
    for given in where or ():
        if "=" not in given:
            raise WallaError(f"--where {given}: give a note and its value, as in manager=0.")
    return dict(given.split("=", 1) for given in where or ())
