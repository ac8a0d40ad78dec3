"""The converter behind `pretrained.siglip`."""

from pathlib import Path

import numpy as np
import torch
from rich.console import Console
from rich.progress import track

from phonebrand.bundle import Weights
from phonebrand.pretrained import hub
from phonebrand.pretrained.siglip import SIDE
from phonebrand.pretrained.siglip_encoder import ImageEncoder

import transformers  # isort: skip  # after `hub`, which turns its telemetry off

_FILES = (
    "config.json", "tokenizer_config.json", "special_tokens_map.json", "tokenizer.json",
    "model.safetensors",
)  # fmt: skip
_PROMPT_TOKENS = 64  # SigLIP was trained with every text padded to this length
_PROMPTS_AT_ONCE = 16

console = Console(stderr=True)


def export_image_network(target: Path, weights: dict[str, str], source: str) -> None:
    _download(weights, source)
    with console.status("Converting SigLIP 2 (once)"):
        torch.onnx.export(
            ImageEncoder(transformers.SiglipVisionModel.from_pretrained(source)).eval(),
            (torch.zeros(2, SIDE, SIDE, 3, dtype=torch.uint8),),
            target,
            dynamic_shapes=(dict.fromkeys(range(3), torch.export.Dim.DYNAMIC),),
            external_data=False,
            verbose=False,
        )


def embed_prompts(target: Path, weights: dict[str, str], source: str, prompts: list[str]) -> None:
    _download(weights, source)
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
    np.savez(target, prompts=prompts, vectors=torch.nn.functional.normalize(vectors).numpy())


def _download(weights: dict[str, str], source: str) -> None:
    for file in _FILES:
        hub.download(Weights(**weights), file, Path(source))
    transformers.logging.disable_progress_bar()
