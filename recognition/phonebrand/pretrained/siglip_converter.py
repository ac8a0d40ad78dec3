"""The program behind `pretrained.siglip`: a request on standard input, a cause on the output."""

import json
import logging
import os
import signal
import sys
import threading
import warnings
from pathlib import Path
from typing import Any

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read on import
signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends the slow imports without a traceback

import numpy as np
import torch
import transformers
from huggingface_hub import hf_hub_download
from rich.console import Console
from rich.progress import track

from phonebrand.pretrained.siglip import SIDE

_FILES = (
    "config.json", "tokenizer_config.json", "special_tokens_map.json", "tokenizer.json",
    "model.safetensors",
)  # fmt: skip
_PROMPT_TOKENS = 64  # SigLIP was trained with every text padded to this length
_PROMPTS_AT_ONCE = 16

console = Console(stderr=True)


class ImageEncoder(torch.nn.Module):  # type: ignore[misc]
    """From a batch of uint8 RGB pictures to their vectors."""

    def __init__(self, source: Path) -> None:
        super().__init__()
        self.model = transformers.SiglipVisionModel.from_pretrained(source)

    def forward(self, pictures: Any) -> Any:
        return self.model(pictures.permute(0, 3, 1, 2).float() / 127.5 - 1).pooler_output


def download(name: str, revision: str, source: Path) -> None:
    for file in _FILES:
        if not (source / file).exists():
            try:
                hf_hub_download(name, file, revision=revision, local_dir=source)
            except Exception as error:
                raise OSError(f"{file} cannot be downloaded: {error}") from error


def export_image_network(source: Path, target: Path) -> None:
    with console.status("Converting SigLIP 2 (once)"):
        torch.onnx.export(
            ImageEncoder(source).eval(),
            (torch.zeros(2, SIDE, SIDE, 3, dtype=torch.uint8),),
            target,
            dynamic_shapes=({0: torch.export.Dim("batch")},),
            external_data=False,
            verbose=False,
        )


def embed_prompts(prompts: list[str], source: Path, target: Path) -> None:
    model = transformers.SiglipTextModel.from_pretrained(source).eval()
    tokens = transformers.AutoTokenizer.from_pretrained(source)(
        [prompt.lower() for prompt in prompts],
        padding="max_length",
        max_length=_PROMPT_TOKENS,
        truncation=True,
        return_tensors="pt",
    ).input_ids
    batches = track(tokens.split(_PROMPTS_AT_ONCE), "Embedding the brands (once)", console=console)
    with torch.inference_mode():
        vectors = torch.cat([model(batch).pooler_output for batch in batches])
    np.save(target, torch.nn.functional.normalize(vectors).numpy())


def end_with_parent() -> None:
    """The parent holds the lock on our target, and holds our input open while it lives."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main() -> None:
    # Loading one half of the checkpoint makes the libraries warn about all of the other.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    request = json.loads(input())
    threading.Thread(target=end_with_parent, daemon=True).start()
    source, target = Path(request["source"]), Path(request["target"])
    try:
        download(request["name"], request["revision"], source)
        transformers.logging.disable_progress_bar()
        if "prompts" in request:
            embed_prompts(request["prompts"], source, target)
        else:
            export_image_network(source, target)
    except Exception as error:
        print(" ".join(str(error).split()))
        sys.exit(1)


if __name__ == "__main__":
    main()
