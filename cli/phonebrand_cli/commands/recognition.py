"""Recognition in this process, with no servers."""

from pathlib import Path
from typing import Annotated

import typer

from phonebrand_cli.commands.options import AsJson, ModelDir, Photos, Thorough

app = typer.Typer()


@app.command()
def recognize(
    paths: Photos,
    model: ModelDir = None,
    as_json: AsJson = False,
    thorough: Thorough = False,
    draw: Annotated[
        Path | None, typer.Option(help="Save each photo with its evidence in this folder.")
    ] = None,
) -> None:
    """Recognise photos in this process, with no servers."""
    from phonebrand.files import display_name, find_photos
    from phonebrand.recognizer import outcome_of
    from phonebrand.verdict import Result
    from phonebrand_cli import from_settings
    from phonebrand_cli.output import report

    photos = find_photos(paths)
    recognizer = from_settings.recognizer(model)
    states = recognizer.trace(photos, thorough=thorough or draw is not None)
    if draw:
        from phonebrand.drawing.folder import drawing_each

        states = drawing_each(photos, states, draw, recognizer.resources)
    results = map(Result.of, map(display_name, photos), map(outcome_of, states), strict=True)
    report(results, len(photos), as_json)
