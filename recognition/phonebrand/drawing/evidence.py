"""Draws a photo with its text boxes, its readings and its likeliest brands."""

from PIL import Image, ImageDraw, ImageFont

from phonebrand.drawing.captions import caption
from phonebrand.drawing.privacy import Censor, is_long_line
from phonebrand.state import Floats, PhotoState
from phonebrand.verdict import Text, Verdict, may_be_screen

_SIDE = 800
_PANEL = 300
_LINE = 26
_COLOURS = {"accept": "#1a7f37", "review": "#b26a00", "retake": "#a626a4"}
_BRAND_WORD, _OTHER_TEXT = "#1a7f37", "#0969da"


def draw_evidence(state: PhotoState, censor: Censor) -> Image.Image:
    verdict = state.verdict
    assert verdict
    corner, size = state.frame
    scale = _SIDE / size.max()
    width, height = (max(1, round(side * scale)) for side in size)
    photo = Image.fromarray(censor(state.pixels, verdict)).resize((width, height))

    sheet = Image.new("RGB", (width + _PANEL, max(height, 8 * _LINE)), "white")
    sheet.paste(photo)
    draw = ImageDraw.Draw(sheet)
    draw.font = ImageFont.load_default(18)
    for text in verdict.text or ():
        if not may_be_screen(verdict.decision, verdict.reason):
            _draw_text(draw, text, (text.box - corner) * scale, width)
    _draw_panel(draw, verdict, left=width + 16)
    return sheet


def _draw_text(draw: ImageDraw.ImageDraw, text: Text, corners: Floats, width: int) -> None:
    colour = _BRAND_WORD if text.brand else _OTHER_TEXT
    draw.polygon(corners.ravel().tolist(), outline=colour, width=2)
    if is_long_line(corners) and not text.brand:  # the censor has blanked it
        return
    meaning = f" = {text.brand}" if text.brand else ""
    caption(draw, text.text[:30] + meaning, corners.min(axis=0).tolist(), colour, width)


def _draw_panel(draw: ImageDraw.ImageDraw, verdict: Verdict, left: int) -> None:
    heading = f"{verdict.decision}: {verdict.reason or verdict.brand}"
    draw.text((left, _LINE // 2), heading, _COLOURS[verdict.decision])
    for row, candidate in enumerate(verdict.candidates, start=2):
        top, length = row * _LINE, candidate.probability * (_PANEL - 32)
        draw.rectangle((left, top, left + length, top + _LINE - 4), "#cfe3ff")
        draw.text((left + 4, top), f"{candidate.brand}  {candidate.probability:.1%}", "black")
    draw.text((left, 6 * _LINE), verdict.model, "grey")
