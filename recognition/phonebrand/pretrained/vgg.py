"""VGG's convolutions on TensorFlow's Keras, with ImageNet weights from timm's checkpoints."""

import logging
import os
import shutil
from collections.abc import Callable
from typing import Any, Literal

from safetensors import safe_open

from phonebrand.bundle import Weights
from phonebrand.errors import ModelError
from phonebrand.extras import require_paper
from phonebrand.photo import Pixels
from phonebrand.pretrained import hub
from phonebrand.pretrained.imagenet import MEAN, SPREAD
from phonebrand.runtime import Device
from phonebrand.stage import Resources
from phonebrand.state import Floats
from phonebrand.weights import make_once

Backbone = Literal["vgg19", "vgg16"]

_FILE = "model.safetensors"
_CONVOLUTIONS = {"timm/vgg19.tv_in1k": "VGG19", "timm/vgg16.tv_in1k": "VGG16"}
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


def feature_maps(weights: Weights, resources: Resources) -> Callable[[Pixels], list[Floats]]:
    """From a batch of RGB pictures to the maps of block 3's last layer, and of all after it."""
    require_paper()
    home = hub.home(weights, resources.weights)
    checkpoint = make_once(home / _FILE, lambda file: hub.download(weights, _FILE, file.parent))
    tensorflow = _tensorflow(resources.device)
    keras = tensorflow.keras

    vgg = getattr(keras.applications, _CONVOLUTIONS[weights.name])(weights=None, include_top=False)
    layers = [layer for layer in vgg.layers if isinstance(layer, keras.layers.Conv2D)]
    with safe_open(checkpoint, "numpy") as file:
        names = file.keys()
        places = {int(name.split(".")[1]) for name in names if name.startswith("features.")}
        for layer, place in zip(layers, sorted(places), strict=True):
            kernel = file.get_tensor(f"features.{place}.weight").transpose(2, 3, 1, 0)
            layer.set_weights([kernel, file.get_tensor(f"features.{place}.bias")])
    first = [layer.name for layer in layers].index("block4_conv1") - 1
    taps = keras.Model(vgg.input, [layer.output for layer in layers[first:]])

    graph = tensorflow.function(
        lambda pictures: taps((tensorflow.cast(pictures, "float32") - MEAN) / SPREAD),
        input_signature=[tensorflow.TensorSpec((None, None, None, 3), "uint8")],
        autograph=False,
    )
    return lambda pictures: [maps.numpy() for maps in graph(pictures)]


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
