"""Arguments and options that several commands take."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

Photos = Annotated[
    list[Path], typer.Argument(help="Photos, and folders to search.", readable=False)
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one line of JSON for each photo.")]
Thorough = Annotated[
    bool, typer.Option("--thorough", help="Read the lettering even where the picture is sure.")
]
Wait = Annotated[bool, typer.Option("--wait", help="Wait for the verdicts.")]
Host = Annotated[str | None, typer.Option(help="The address to listen on; 127.0.0.1 by default.")]
Port = Annotated[int | None, typer.Option(help="The gateway's port; 8000 by default.")]
DataDir = Annotated[Path | None, typer.Option(help="Where `up` keeps its data.")]
OneJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
ModelDir = Annotated[Path | None, typer.Option("--model", help="A model's folder.")]
ModelOut = Annotated[Path, typer.Option("--out", help="The model folder to write.")]
Labelled = Annotated[
    Path, typer.Argument(help="A folder for each brand, or a file,brand table.", exists=True)
]
Reference = Annotated[str | None, typer.Option(help="Your own label for these jobs.")]
Patience = Annotated[float, typer.Option("--timeout", help="Seconds that workers have to load it.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31, help="The same seed gives the same result.")]
TIME = typer.Option(
    parser=lambda text: datetime.fromisoformat(text).astimezone(),
    metavar="TIME",
    help="ISO 8601; local by default.",
)
Moment = Annotated[datetime | None, TIME]
JobIds = Annotated[list[str], typer.Argument(help="Job ids.")]
