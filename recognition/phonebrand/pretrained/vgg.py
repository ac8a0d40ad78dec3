"""VGG's convolutions on TensorFlow's Keras, with ImageNet weights from timm's checkpoints."""

import logging
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from safetensors import safe_open

from phonebrand.bundle import Weights
from phonebrand.errors import ModelError
from phonebrand.extras import require_paper
from phonebrand.photo import Pixels
from phonebrand.pretrained import hub
from phonebrand.pretrained.imagenet import MEAN, SPREAD
from phonebrand.runtime import Device
from phonebrand.runtime.batches import Batched
from phonebrand.stage import Resources
from phonebrand.state import Floats
from phonebrand.weights import make_once

Backbone = Literal["vgg19", "vgg16"]

_FILE = "model.safetensors"
_CONVOLUTIONS = {"timm/vgg19.tv_in1k": "VGG19", "timm/vgg16.tv_in1k": "VGG16"}
_MOST_VALUES = 6_000_000  # 16 photos, whose maps take 350 MB
_NO_GPU = "TensorFlow finds no GPU. It needs: pip install 'tensorflow[and-cuda]'"

log = logging.getLogger(__name__)


def pinned(backbone: Backbone, resources: Resources) -> Weights:
    """The checkpoint's commit, looked up once for each weights folder."""
    name = f"timm/{backbone}.tv_in1k"
    try:
        pin = resources.weights.once(
            f"{backbone}.json",
            lambda file: file.write_text(hub.newest(name, _FILE).model_dump_json()),
        )
    except ModelError as error:
        raise ModelError(f"{error} PHONEBRAND_PAPER_BACKBONE is vgg19 or vgg16.") from error
    return Weights.model_validate_json(pin.read_bytes())


class FeatureMaps:
    """From RGB pictures to each one's maps of block 3's last layer, and of all after it."""

    def __init__(self, weights: Weights, resources: Resources) -> None:
        require_paper()
        tensorflow = _tensorflow(resources.device)
        self.is_on_gpu = bool(tensorflow.config.get_visible_devices("GPU"))
        taps = keras_taps(weights, resources, "float16" if self.is_on_gpu else _cpu_type())

        def run(pictures: Any) -> list[Any]:
            layers = taps((tensorflow.cast(pictures, "float32") - MEAN) / SPREAD)
            return [tensorflow.cast(maps, "float32") for maps in layers]

        signature = [tensorflow.TensorSpec((None, None, None, 3), "uint8")]
        graph = tensorflow.function(run, input_signature=signature, autograph=False)
        self._batched: Batched[Sequence[Floats]] = Batched(
            lambda batch: zip(*(maps.numpy() for maps in graph(batch)), strict=True), _MOST_VALUES
        )

    def __call__(self, pictures: Iterable[Pixels]) -> Iterator[Sequence[Floats]]:
        return self._batched(pictures)


def keras_taps(weights: Weights, resources: Resources, number_type: str) -> Any:
    """The Keras model behind `FeatureMaps`, which takes scaled pixels."""
    home = hub.home(weights, resources.weights)
    checkpoint = make_once(home / _FILE, lambda file: hub.download(weights, _FILE, file.parent))
    keras = _tensorflow(resources.device).keras

    vgg = getattr(keras.applications, _CONVOLUTIONS[weights.name])(weights=None, include_top=False)
    layers = [layer for layer in vgg.layers if isinstance(layer, keras.layers.Conv2D)]
    with safe_open(checkpoint, "numpy") as file:
        names = file.keys()
        places = {int(name.split(".")[1]) for name in names if name.startswith("features.")}
        for layer, place in zip(layers, sorted(places), strict=True):
            kernel = file.get_tensor(f"features.{place}.weight").transpose(2, 3, 1, 0)
            layer.set_weights([kernel, file.get_tensor(f"features.{place}.bias")])
    first = [layer.name for layer in layers].index("block4_conv1") - 1
    exact = keras.Model(vgg.input, [layer.output for layer in layers[first:]])

    def retyped(layer: Any) -> Any:
        return layer.from_config(layer.get_config() | {"dtype": number_type})

    taps = keras.models.clone_model(exact, clone_function=retyped)
    taps.set_weights(exact.get_weights())
    return taps


def _cpu_type() -> str:
    """Without the processor's own instructions for it, bfloat16 is the slower one."""
    features = Path("/proc/cpuinfo")
    return "bfloat16" if features.exists() and "avx512_bf16" in features.read_text() else "float32"


def _tensorflow(device: Device) -> Any:
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # other workers share the card
    import tensorflow

    if device == "cpu":
        tensorflow.config.set_visible_devices([], "GPU")
    elif not tensorflow.config.list_physical_devices("GPU"):
        if device == "cuda":
            raise ModelError(_NO_GPU)
        if shutil.which("nvidia-smi"):
            log.warning("VGG runs on the CPU. %s", _NO_GPU)
    return tensorflow
