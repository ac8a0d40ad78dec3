"""Serves the web console: plain files, which call the same API as any other client."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, FastAPI, Response
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles

from phonebrand.files import PHOTO_SUFFIXES, SYSTEM_FOLDERS
from phonebrand_gateway.auth import Identity, allowing

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    "img-src 'self' blob:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",  # so no string can ever become markup
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",  # or an upgrade could leave old modules beside new ones
}

router = APIRouter(tags=["console"])


@router.get("/", include_in_schema=False)
async def home() -> RedirectResponse:
    return RedirectResponse("console/")


@router.get("/v1/me")
def me(caller: Annotated[Identity, allowing("kiosk", "reviewer", "read-only")]) -> Identity:
    """The key's name and role."""
    return caller


@router.get("/v1/photo-names", dependencies=[allowing()], include_in_schema=False)
def photo_names() -> dict[str, set[str]]:
    """So that the console takes the same files from a folder as the command does."""
    return {"suffixes": PHOTO_SUFFIXES, "system_folders": SYSTEM_FOLDERS}


class _GuardedFiles(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers.update(_HEADERS)
        return response


def mount(app: FastAPI) -> None:
    app.mount("/console", _GuardedFiles(directory=Path(__file__).with_name("static"), html=True))
