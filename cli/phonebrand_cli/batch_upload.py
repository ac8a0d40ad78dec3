"""Sends a folder to the gateway as one batch."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.progress import track

from phonebrand.errors import PhotoError
from phonebrand.files import find_photos, read_photo
from phonebrand_cli.submission import uploading
from phonebrand_shared.batches.record import BatchProgress, BatchRequest
from phonebrand_shared.client import Client, GatewayError


def upload_folder(
    client: Client, folder: Path, request: BatchRequest, refused: Callable[[str, PhotoError], None]
) -> BatchProgress:
    """The started batch. One whose upload is broken off is cancelled."""
    photos = find_photos([folder])
    batch = client.batches.create(request)

    def send(photo: Path) -> None:
        # Escaped, not replaced, so that two names in another encoding stay two.
        name = os.fsencode(photo.relative_to(folder).as_posix()).decode(errors="backslashreplace")
        try:
            client.batches.add_photo(batch.id, name, read_photo(photo))
        except PhotoError as error:
            refused(name, error)

    console = Console(stderr=True)
    try:
        with uploading(client) as threads:
            sent = threads.map(send, photos)
            quiet = not console.is_terminal
            list(track(sent, "Uploading", len(photos), console=console, disable=quiet))
    except BaseException:
        client.transport.patience = 0
        with suppress(GatewayError):
            client.batches.act(batch.id, "cancel")
        raise
    return client.batches.act(batch.id, "start")
