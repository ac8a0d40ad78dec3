"""The label above a drawn box."""

from collections.abc import Sequence

from PIL import ImageDraw


def caption(
    draw: ImageDraw.ImageDraw, text: str, corner: Sequence[float], colour: str, width: int
) -> None:
    """It stays inside a picture of that width."""
    legible = text.encode("ascii", "replace").decode().replace("\n", " ")  # the font has no Chinese
    _, _, length, height = draw.textbbox((0, 0), legible)
    place = (max(0, min(corner[0], width - length)), max(0, corner[1] - height - 2))
    draw.rectangle(draw.textbbox(place, legible), colour)
    draw.text(place, legible, "white")
