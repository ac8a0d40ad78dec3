"""The converter behind `pretrained.easyocr`, and CRAFT as a PyTorch module for fine-tuning."""

import socket
import tempfile
from pathlib import Path
from typing import Any

import easyocr
import torch
from easyocr.craft import CRAFT
from safetensors.torch import load_file

from phonebrand.errors import ModelError
from phonebrand.pretrained.easyocr import READER_HEIGHT
from phonebrand.pretrained.imagenet import MEAN, SPREAD

_DOWNLOAD_TIMEOUT_SECONDS = 60  # EasyOCR sets none


class Craft(torch.nn.Module):  # type: ignore[misc]
    """From uint8 RGB pictures to their region and affinity maps, at half the size."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("mean", torch.tensor(MEAN), persistent=False)
        self.register_buffer("spread", torch.tensor(SPREAD), persistent=False)

    def forward(self, pictures: Any) -> Any:
        scaled = (pictures.float() - self.mean) / self.spread
        return self.network(scaled.permute(0, 3, 1, 2))[0]


class Reader(torch.nn.Module):  # type: ignore[misc]
    """From uint8 grey crops to each column's probability of each character."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, crops: Any) -> Any:
        # The network's own forward pass, but for its adaptive pooling, which ONNX lacks.
        columns = self.network.FeatureExtraction(crops[:, None].float() / 127.5 - 1).mean(dim=2)
        context = self.network.SequenceModeling(columns.permute(0, 2, 1))
        return self.network.Prediction(context).softmax(dim=2)


def published_craft(source: str | Path, may_download: bool) -> Craft:
    return Craft(_easyocr(["en"], source, may_download, recognizer=False).detector)


def published_reader(source: str, may_download: bool, languages: list[str]) -> tuple[Reader, str]:
    """With its alphabet."""
    reader = _easyocr(languages, source, may_download, detector=False)
    return Reader(reader.recognizer), reader.character


def export_craft(target: Path, source: str, may_download: bool) -> None:
    _export_craft(published_craft(source, may_download), target)


def export_tuned_craft(target: Path, tuned: str) -> None:
    craft = Craft(CRAFT())
    craft.load_state_dict(load_file(tuned))
    _export_craft(craft, target)


def export_reader(target: Path, source: str, may_download: bool, languages: list[str]) -> None:
    reader, alphabet = published_reader(source, may_download, languages)
    example = torch.zeros(1, READER_HEIGHT, 256, dtype=torch.uint8)
    _export(reader, example, [0, 2], target)
    (target / "alphabet.txt").write_text(alphabet, encoding="utf-8")


def _export_craft(craft: Craft, target: Path) -> None:
    _export(craft, torch.zeros(1, 96, 128, 3, dtype=torch.uint8), [0, 1, 2], target)


def _export(network: Any, example: Any, free_axes: list[int], folder: Path) -> None:
    folder.mkdir()
    torch.onnx.export(
        network.eval(),
        (example,),
        folder / "network.onnx",
        input_names=["pictures"],
        dynamic_axes={"pictures": free_axes},
        dynamo=False,  # the newer exporter fixes an LSTM's length
    )


def _easyocr(languages: list[str], source: str | Path, may_download: bool, **parts: bool) -> Any:
    socket.setdefaulttimeout(_DOWNLOAD_TIMEOUT_SECONDS)
    try:
        with tempfile.TemporaryDirectory() as unused:  # it would make a folder in the user's home
            return easyocr.Reader(
                languages,
                gpu=False,
                quantize=False,
                verbose=False,
                model_storage_directory=str(source),
                user_network_directory=unused,
                download_enabled=may_download,
                **parts,
            )
    except OSError as error:
        raise ModelError(
            f"{error}. PHONEBRAND_EASYOCR_DIR can name a folder that has EasyOCR's weights."
        ) from error
