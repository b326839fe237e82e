from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from walla.cli.app import Force, Json, app, print_json
from walla.cli.commands.reproduce import reproduce
from walla.errors import WallaError

if TYPE_CHECKING:
    from walla.report.blocks import Block

_USERS = "ngram-2 to -5, advanced-2 to -5, linear, bayes or neural"

Corpus = Annotated[Path, typer.Argument(help="A corpus or a run.")]
Corpora = Annotated[list[Path], typer.Argument(help="Corpora or runs.")]
Heard = Annotated[bool, typer.Option("--heard", help="Learn what was heard, not what was said.")]
Where = Annotated[
    list[str] | None, typer.Option(metavar="NOTE=VALUE", help="Only dialogues with this note.")
]
Html = Annotated[
    Path | None, typer.Option("--out", help="Also write a page with plots to this file.")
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
    """Learn users, a system policy or an error channel from dialogues."""
    from walla.report.terminal import say
    from walla.workflows import learning

    done = learning.train(corpora, out, model=model, heard=heard, where=_notes(where), force=force)
    if json:
        return print_json(done)
    sampled = f" (a sample of {done.available:,})" if done.available > done.dialogues else ""
    section = {"channel": "[channel] model"}.get(model, "[users] model")
    return say(
        f"Trained {model} on {done.turns:,} turns of {done.dialogues:,} dialogues{sampled} in "
        f"{done.seconds:.1f} s. Use it in walla.toml with: "
        f'{"[bot] policy" if model in learning.POLICIES else section} = "{out.as_posix()}"'
    )


@app.command()
def score(
    model: Annotated[Path, typer.Argument(help="A trained user model.")],
    corpus: Corpus,
    where: Where = None,
    html: Html = None,
    json: Json = False,
) -> None:
    """Say how well a model predicts real users."""
    from walla.report.models import score_blocks
    from walla.workflows import learning

    result = learning.score(model, corpus, where=_notes(where))
    _show(result, "Model scores", lambda: score_blocks(result), html, json)


@app.command()
def cross_validate(
    corpora: Corpora,
    model: Annotated[str, typer.Option(help=f"{_USERS}.")] = "neural",
    folds: int = 5,
    heard: Heard = False,
    where: Where = None,
    html: Html = None,
    json: Json = False,
) -> None:
    """Score a kind of model on each fold, trained on the others."""
    from walla.report.models import score_blocks
    from walla.workflows import learning

    notes = _notes(where)
    result = learning.cross_validate(corpora, model=model, folds=folds, heard=heard, where=notes)
    _show(result, "Cross-validation", lambda: score_blocks(result), html, json)


@app.command()
def realism(
    run: Annotated[Path, typer.Argument(help="Simulated dialogues.")],
    corpus: Annotated[Path, typer.Argument(help="Real dialogues.")],
    where: Where = None,
    html: Html = None,
    json: Json = False,
) -> None:
    """Say how like real dialogues a run is."""
    from walla.report.models import realism_blocks
    from walla.workflows import learning

    result = learning.realism(run, corpus, where=_notes(where))
    _show(result, "Realism", lambda: realism_blocks(result), html, json)


@reproduce.command("2006")
def reproduce_2006(
    corpora: Corpora,
    slot: Annotated[
        list[str] | None, typer.Option(help="A slot to score. By default, the four given most.")
    ] = None,
    n: Annotated[int, typer.Option("-n", min=2, help="Dialogues for each model.")] = 1000,
    seed: int = 0,
    html: Html = Path("reproduce-2006.html"),
    json: Json = False,
) -> None:
    """Georgila, Henderson and Lemon's Figures 2 and 3, on a corpus."""
    from walla.report.files import check_free
    from walla.workflows import paper_2006 as paper

    check_free(html)
    result = paper.reproduce_2006(corpora, slots=slot or (), n=n, seed=seed)
    title = "Georgila, Henderson and Lemon (2006)"
    _show(result, title, lambda: paper.blocks_2006(result), html, json)


@app.command()
def estimate(corpora: Corpora, where: Where = None, json: Json = False) -> None:
    """Estimate a 1997 population from dialogues, as lines for walla.toml."""
    from walla.users import estimate as estimating

    result = estimating.estimate(corpora, _notes(where))
    if json:
        return print_json(result)
    return print(result.toml())


@app.command()
def state(
    corpus: Corpus,
    dialogue: Annotated[int, typer.Argument(help="Its number, from 0.")],
    turn: Annotated[int | None, typer.Option(help="Only this turn; 0 is the opening.")] = None,
    json: Json = False,
) -> None:
    """Print a dialogue's information states, as in the 2006 paper."""
    from walla.report.terminal import say
    from walla.state.information import information_states, written

    states = information_states(corpus, dialogue, turn)
    if json:
        return print_json({"states": states})
    return say("\n\n".join(map(written, states)))


def _notes(where: list[str] | None) -> dict[str, str]:
    for given in where or ():
        if "=" not in given:
            raise WallaError(f"--where {given}: give a note and its value, as in manager=0.")
    return dict(given.split("=", 1) for given in where or ())


def _show(
    result: object, title: str, blocks: Callable[[], list["Block"]], html: Path | None, json: bool
) -> None:
    from walla.report.blocks import Columns
    from walla.report.charts import Bars
    from walla.report.page import Page
    from walla.report.plain import show
    from walla.report.terminal import say

    if json:
        print_json(result)
    else:
        show([block for block in blocks() if not isinstance(block, Bars | Columns)])
    if html:
        Page(title, "", blocks()).write(html)
        if not json:
            say(f"Plots are in {html}")
