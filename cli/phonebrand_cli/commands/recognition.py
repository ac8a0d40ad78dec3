"""Recognition in this process, with no servers."""

from typing import TYPE_CHECKING

import typer

from phonebrand_cli.commands.options import AsJson, Photos, Thorough

if TYPE_CHECKING:
    from phonebrand import Recognizer

app = typer.Typer()
models = typer.Typer(help="The models' weights.", no_args_is_help=True)


@app.command()
def recognize(paths: Photos, as_json: AsJson = False, thorough: Thorough = False) -> None:
    """Recognise photos in this process, with no servers."""
    from phonebrand.files import display_name, find_photos
    from phonebrand.verdict import Result
    from phonebrand_cli.output import report

    photos = find_photos(paths)
    outcomes = _recognizer().stream(photos, thorough=thorough)
    report(map(Result.of, map(display_name, photos), outcomes), len(photos), as_json)


@models.command()
def fetch() -> None:
    """Download and convert the models now, so that later runs need no network."""
    from phonebrand.weights import WeightsFolder
    from phonebrand_shared.settings import Settings

    version = _recognizer().bundle.version
    print(f"{version} is ready in {WeightsFolder.at(Settings.load().weights_dir).root}")


def _recognizer() -> "Recognizer":
    from phonebrand import Recognizer
    from phonebrand_shared.settings import Settings

    settings = Settings.load()
    return Recognizer(
        weights_dir=settings.weights_dir, brands_file=settings.brands_file, device=settings.device
    )
