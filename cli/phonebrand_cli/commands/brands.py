"""The brand catalogue."""

from typing import Annotated

import typer

from phonebrand_cli.commands.options import ModelDir, ModelOut

app = typer.Typer(help="The brand catalogue.", no_args_is_help=True)


@app.command("list")
def list_brands(model: ModelDir = None) -> None:
    """List a model's brands, and the words that it reads them by."""
    from phonebrand import Model
    from phonebrand_cli.output import print_table
    from phonebrand_shared.settings import Settings

    bundle = Model.named(model, Settings.load().brands_file).bundle
    print_table(
        ["brand", "parent", "taught", "words"],
        [
            [key, brand.parent or "", "yes" if key in bundle.taught else "", ", ".join(brand.words)]
            for key, brand in bundle.catalogue.items()
        ],
    )


@app.command()
def add(
    name: Annotated[str, typer.Argument(help="A new brand, or one to add lines and words to.")],
    out: ModelOut,
    line: Annotated[list[str] | None, typer.Option(help="A product line; may repeat.")] = None,
    word: Annotated[list[str] | None, typer.Option(help="A word on the phone; may repeat.")] = None,
    parent: Annotated[str | None, typer.Option(help="A brand whose word it also bears.")] = None,
    model: ModelDir = None,
) -> None:
    """Build a new version of a model that also knows this brand. It needs no photos."""
    from phonebrand import Model
    from phonebrand.additions import add_brand
    from phonebrand_cli.progress import progress
    from phonebrand_shared.settings import Settings

    base = Model.named(model, Settings.load().brands_file)
    with progress():
        added = add_brand(base, name, line or [], word or [], parent)
    added.save(out)
    typer.echo(f"Made from {base.bundle.version}:", err=True)
    print(added.bundle.version)
