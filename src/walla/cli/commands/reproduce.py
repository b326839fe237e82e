import typer

from walla.cli.app import app

reproduce = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Repeat a paper's experiments."
)
app.add_typer(reproduce, name="reproduce")
