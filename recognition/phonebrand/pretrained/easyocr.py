"""EasyOCR's two networks, CRAFT and the reader, as ONNX."""

from pathlib import Path

from safetensors import SafetensorError

from phonebrand.bundle import Step, Weights
from phonebrand.errors import ModelError
from phonebrand.extras import require_paper
from phonebrand.learned import unpack
from phonebrand.pretrained.conversion import converter
from phonebrand.stage import Resources
from phonebrand.weights import make_once

# The revisions are the MD5 sums against which EasyOCR checks its files.
ENGLISH = Weights(name="english_g2", revision="5864788e1821be9e454ec108d61b887d")
CHINESE_AND_ENGLISH = Weights(name="zh_sim_g2", revision="b601ce7143293387d3ec4f41a66edc07")
LANGUAGES = {CHINESE_AND_ENGLISH.name: ["ch_sim", "en"], ENGLISH.name: ["en"]}
READER_HEIGHT = 64


def reader_in(easyocr_dir: Path | None) -> Weights:
    """Chinese and English, unless the user's folder has English alone."""
    for weights in (CHINESE_AND_ENGLISH, ENGLISH):
        if easyocr_dir is None or (easyocr_dir / f"{weights.name}.pth").exists():
            return weights
    raise ModelError(f"{easyocr_dir} has neither zh_sim_g2.pth nor english_g2.pth.")


def craft_network(step: Step, resources: Resources) -> Path:
    """With the step's fine-tuned weights, if it carries any."""
    if not step.learned:
        assert step.weights
        return _made(step.weights, "export_craft", resources) / "network.onnx"

    def make(folder: Path) -> None:
        require_paper()
        tuned = folder.with_name("tuned.safetensors")
        tuned.write_bytes(resources.model_file(str(step.learned)))
        converter("easyocr_converter:export_tuned_craft", "the tuned CRAFT", tuned=tuned)(folder)

    return resources.weights.once(f"craft-{step.learned[:16]}/converted", make) / "network.onnx"


def read_tuned(file: Path) -> bytes:
    try:
        content = file.read_bytes()
        if "network.conv_cls.0.weight" in unpack(content):
            return content
    except OSError as error:
        raise ModelError(f"Cannot read {file}: {error.strerror}.") from None
    except SafetensorError:
        pass
    raise ModelError(f"{file} is not a file that `phonebrand tune-craft` wrote.")


def reader_network(weights: Weights, resources: Resources) -> tuple[Path, list[str]]:
    """The network, and the character of each of its outputs. The first is CTC's blank."""
    folder = _made(weights, "export_reader", resources, languages=LANGUAGES[weights.name])
    return folder / "network.onnx", ["", *(folder / "alphabet.txt").read_text(encoding="utf-8")]


def source_of(weights: Weights, resources: Resources) -> tuple[Path, bool]:
    """The folder of EasyOCR's own file, and whether it may be downloaded there."""
    if resources.easyocr_dir:
        return resources.easyocr_dir, False
    return _home(weights, resources) / "source", True


def _made(weights: Weights, function: str, resources: Resources, **arguments: object) -> Path:
    def make(folder: Path) -> None:
        require_paper()
        source, may_download = source_of(weights, resources)
        converter(
            f"easyocr_converter:{function}",
            f"EasyOCR's {weights.name}",
            source=source,
            may_download=may_download,
            **arguments,
        )(folder)

    return make_once(_home(weights, resources) / "converted", make)


def _home(weights: Weights, resources: Resources) -> Path:
    return resources.weights.root / f"{weights.name}-{weights.revision[:8]}"
