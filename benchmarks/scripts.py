"""What someone would write without phonebrand: one photo at a time, on each library's defaults."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

# These turn the telemetry off before a script starts its own runtime.
import phonebrand.runtime.compiled
import phonebrand.runtime.onnx  # noqa: F401
from benchmarks.common import easyocr_dir
from phonebrand import Model, Recognizer
from phonebrand.embed import backbone
from phonebrand.fuse.evidence import Model as Fusion
from phonebrand.photo import Pixels
from phonebrand.presets import default_bundle
from phonebrand.pretrained import easyocr_converter, hub, siglip, vgg
from phonebrand.pretrained.imagenet import MEAN, SPREAD
from phonebrand.quality import Quality
from phonebrand.read.lexicon import Lexicon
from phonebrand.runtime import Batches, Int8, Network
from phonebrand.stage import Resources, load_stage
from phonebrand.state import Floats, PhotoState, Reading
from phonebrand.verdict import Verdict

Script = Callable[[Path], Verdict | None]

_CHARACTERS = 5
_OCR_SIDE = 640


def published_pipeline() -> Script:
    """The paper's feature extraction, which is all of its time. It gives no verdict.

    VGG19 has random weights, which cost what ImageNet's do.
    """
    import easyocr
    from tensorflow import keras

    reader = easyocr.Reader(
        ["en"],
        gpu=False,
        model_storage_directory=easyocr_dir(),
        download_enabled=False,
        verbose=False,
    )
    network = keras.applications.VGG19(weights=None, include_top=False, pooling="avg")

    def run(photo: Path) -> None:
        pixels = np.asarray(Image.open(photo).convert("RGB").resize(backbone.PHOTO_SIZE))
        reader.readtext(pixels)
        side = backbone.CHARACTER_SIDE
        for batch in (pixels[None], np.stack([pixels[:side, :side]] * _CHARACTERS)):
            network.predict_on_batch(batch.astype(np.float32))

    return run


def on_transformers(resources: Resources, device: str = "cpu") -> Script:
    """SigLIP 2 through transformers, and RapidOCR, both at their defaults."""
    import torch
    import transformers

    network = _published_siglip(resources).to(device)
    processor = transformers.SiglipImageProcessor()

    def embed(picture: Image.Image) -> Any:
        with torch.inference_mode():
            inputs = processor(picture, return_tensors="pt").to(device)
            return network(**inputs).pooler_output[0].cpu().numpy()

    options = {"EngineConfig.onnxruntime.use_cuda": device == "cuda"}
    return _zero_shot(embed, options, resources)


def on_openvino(resources: Resources) -> Script:
    """The same models on OpenVINO, with OCR on every photo at up to 640 pixels."""
    import openvino
    import torch
    from rapidocr import EngineType

    example = torch.zeros(1, 3, siglip.SIDE, siglip.SIDE)
    model = openvino.convert_model(torch.export.export(_published_siglip(resources), (example,)))
    network = openvino.compile_model(model, "CPU")

    def embed(picture: Image.Image) -> Any:
        square = picture.resize((siglip.SIDE, siglip.SIDE), Image.Resampling.BILINEAR)
        planes = np.asarray(square, np.float32).transpose(2, 0, 1) / 127.5 - 1
        _, [pooled] = network(planes[None]).to_tuple()
        return pooled

    options = {f"{part}.engine_type": EngineType.OPENVINO for part in ("Det", "Cls", "Rec")}
    limits = {"Global.max_side_len": _OCR_SIDE, "Det.limit_type": "max"}
    return _zero_shot(embed, options | limits, resources)


def _published_siglip(resources: Resources) -> Any:
    import transformers

    weights = default_bundle().step("embed").weights
    assert weights
    source = hub.home(weights, resources.weights) / "source"
    return transformers.SiglipVisionModel.from_pretrained(source).eval()


def _zero_shot(
    embed: Callable[[Image.Image], Floats], options: dict[str, Any], resources: Resources
) -> Script:
    """With the product's prompts, lexicon and fusion, which take no time to speak of."""
    from rapidocr import RapidOCR

    ocr = RapidOCR(params=options | {"Global.log_level": "error"})
    bundle = default_bundle()
    classify = load_stage(bundle.step("classify"), bundle, resources)
    fuse, lexicon = Fusion(bundle.step("fuse"), bundle, resources), Lexicon(bundle.catalogue)

    def run(photo: Path) -> Verdict | None:
        picture = Image.open(photo).convert("RGB")
        vector, found = embed(picture), ocr(picture)
        readings = [
            Reading(
                text=text, confidence=sure, brand=word.brand, strength=word.strength * sure, box=[]
            )
            for text, sure in zip(found.txts or (), found.scores or (), strict=True)
            if (word := lexicon.match(text))
        ]
        state = PhotoState(
            original_size=picture.size,
            thorough=True,
            quality=Quality(brightness=1, contrast=1, sharpness=1),
            embedding=vector / np.linalg.norm(vector),
            readings=readings,
        )
        return fuse(classify([state]))[0].verdict

    return run


def paper_preset_script(model: Model) -> Script:
    """The preset's very steps, on EasyOCR's PyTorch modules and on Keras, in single precision."""
    resources = Resources(device="cpu", easyocr_dir=easyocr_dir())
    resources.runtime = _PyTorch()
    recognizer = Recognizer(model, resources=resources)
    step = model.bundle.step("embed")
    assert step.weights
    taps = vgg.keras_taps(step.weights, resources, "float32")

    def maps(pictures: Iterable[Pixels]) -> Iterator[Sequence[Floats]]:
        if pictures := list(pictures):
            yield from zip(
                *taps.predict_on_batch((np.stack(pictures) - MEAN) / SPREAD), strict=True
            )

    embedder = recognizer.stages[model.bundle.route.index(step)]
    assert isinstance(embedder, backbone.Embedder)
    embedder.trunk.maps = maps
    return recognizer.recognize


class _PyTorch:
    chunk = 1

    def load(self, onnx_file: Path, int8: Int8 | None = None, batches: Batches = ()) -> Network:
        import torch

        if "craft" in onnx_file.parents[1].name:
            module = easyocr_converter.published_craft(easyocr_dir(), may_download=False)
        else:
            module = easyocr_converter.published_reader(easyocr_dir(), False, ["en"])[0]
        module.eval()

        def run(single: NDArray[Any]) -> Any:
            with torch.inference_mode():
                return module(torch.from_numpy(single.copy()[None]))[0].numpy()

        return lambda inputs: map(run, inputs)
