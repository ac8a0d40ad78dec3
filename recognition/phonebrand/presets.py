"""Presets are data: a route of steps, with the prompts and thresholds that go with it."""

import os

from phonebrand.brands import load_catalogue
from phonebrand.bundle import Bundle, Condition, Prompts, Step, Thresholds, Weights

_SIGLIP = Weights(
    name="google/siglip2-base-patch16-224", revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
)
CRAFT = Weights(name="craft_mlt_25k", revision="2f8227d2def4037cdb3b34389dcf9ec1")
_TEXT_DETECTOR = Weights(
    name="PP-OCRv6_det_small",
    revision="090f04abcd9d9a7498bc4ebf677e4cb9bdce1fe4197ddb7e529f1ef44e1ff94f",
)
_TEXT_READER = Weights(
    name="PP-OCRv6_rec_small",
    revision="6f327246b50388f3c176ae304bd95767ea6dc0c9ae92153ef8cbe210b3c14884",
)

_LETTERING = (
    Step(stage="detect", model="ppocr", weights=_TEXT_DETECTOR, when="unsure_or_thorough"),
    Step(stage="read", model="ppocr", weights=_TEXT_READER, when="unsure_or_thorough"),
)
_FUSION = Step(stage="fuse", model="evidence")

# Hands and tables appear under every view, so that the setting does not decide it.
_PROMPTS = Prompts(
    brand_template="{} smartphone",
    views={
        "back": (
            "the back of a smartphone",
            "the back of a phone, with its rear camera",
            "a hand holding a phone, showing its back cover and rear camera",
            "the back panel of a used phone, with a brand logo",
            "the back of an old, scratched phone",
            "a phone lying face down on a table",
            "a phone in a protective case, seen from behind",
            "the front and back of a smartphone, side by side",
            "a product picture of a smartphone, front and back view",
            "the back of an iphone",
            "the back of a black android phone with a fingerprint sensor",
            "a blurry photo of the back of a phone",
            "a smartphone from several angles",
            "smartphone product image with colourful wallpaper and its back panel",
            "two smartphones on a white background, one showing its back",
            "metal back of a phone with a logo",
            "rear camera module of a smartphone",
        ),
        "screen_side": (
            "the screen of a smartphone",
            "the front of a phone, with its display on",
            "a hand holding a phone, showing its screen",
            "a phone's black screen, switched off",
            "a cracked phone screen",
            "a phone lying face up on a table, with a blank screen",
            "a phone's lock screen",
            "a phone screen showing apps",
            "a phone screen showing settings and text",
            "a hand holding a phone with a blank, reflective screen",
            "a phone screen showing a dial pad",
            "a phone screen showing a photo",
            "a hand holding a phone with the display facing the camera",
            "a phone home screen with icons",
            "a phone screen showing an imei number and barcodes",
            "a phone starting up, with a logo on its screen",
            "an iphone screen showing the boot logo",
            "a blank phone screen with a punch-hole selfie camera",
        ),
        "no_phone": (
            "a photo of an object",
            "an empty hand",
            "a hand holding an object",
            "an empty table",
            "a blank picture",
            "a black picture",
            "a wallet",
            "a calculator",
            "a tv remote in a hand",
            "a book",
            "a bank card",
            "a cup",
            "a person",
            "an animal",
            "a landscape",
            "a laptop",
            "a document",
            "a computer mouse",
            "a pen",
            "a pair of glasses",
            "a plant",
            "random noise",
        ),
    },
    similarity_scale=85,
    sharpness=1.8,
)

# Chosen on training photos; docs/measurements.md says which.
_THRESHOLDS = Thresholds(
    glance=0.985,
    sure=0.95,
    second_look=0.95,
    accept=0.9,
    back=0.6,
    retake=0.52,
    retake_lettered=0.1,
    dark=0.1,
    blurred=0.24,
    lettering_weight=12,
    parent_share=0.5,
    clear_lettering=0.7,
    contradicts=0.95,
)


def default_bundle(brands_file: str | os.PathLike[str] | None = None) -> Bundle:
    route = (
        *_look("siglip_glance", "catalogue"),
        *_look("siglip", "catalogue", "unsure_glance"),
        *_LETTERING,
        *_look("siglip_closer", "catalogue", "unsure_and_unlettered"),
        _FUSION,
    )
    return Bundle(
        preset="default",
        route=route,
        catalogue=load_catalogue(brands_file),
        prompts=_PROMPTS,
        thresholds=_THRESHOLDS,
    )


def teachable_bundle() -> Bundle:
    """The default preset with a probe beside the catalogue, for `train` to fit.

    It has no glance, whose vectors the probe does not know. It reads more lettering, since training
    may raise the threshold of `accept` to a confidence that few pictures reach alone.
    """
    route = (
        *_look("siglip", "probe"),
        *_LETTERING,
        *_look("siglip_closer", "probe", "unsure_and_unlettered"),
        _FUSION,
    )
    return default_bundle().having(route=route).with_thresholds(sure=0.99)


def paper_bundle(backbone: Weights, reader: Weights) -> Bundle:
    """The method of Tang et al. (2024), for `train` to fit."""
    route = (
        Step(stage="detect", model="craft", weights=CRAFT),
        Step(stage="embed", model="vgg", weights=backbone),
        Step(stage="read", model="easyocr", weights=reader),
        Step(stage="classify", model="cascade"),
        Step(stage="fuse", model="n_plus_one"),
    )
    return Bundle(preset="paper", route=route, catalogue=load_catalogue(), thresholds=_THRESHOLDS)


def _look(embedder: str, classifier: str, when: Condition = "always") -> tuple[Step, Step]:
    return (
        Step(stage="embed", model=embedder, weights=_SIGLIP, when=when),
        Step(stage="classify", model=classifier, weights=_SIGLIP, when="unclassified"),
    )
