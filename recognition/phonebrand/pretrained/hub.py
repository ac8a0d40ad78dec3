"""Downloads from Hugging Face."""

import os
from pathlib import Path

from phonebrand.bundle import Weights
from phonebrand.errors import ModelError
from phonebrand.weights import WeightsFolder

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read when huggingface_hub is imported


def home(weights: Weights, folder: WeightsFolder) -> Path:
    return folder.root / f"{weights.name.replace('/', '--')}-{weights.revision[:8]}"


def download(weights: Weights, file: str, folder: Path) -> Path:
    if not (folder / file).exists():
        from huggingface_hub import hf_hub_download

        try:
            hf_hub_download(weights.name, file, revision=weights.revision, local_dir=folder)
        except Exception as error:
            raise _failure(f"{weights.name}/{file}", error) from error
    return folder / file


def newest(name: str, file: str) -> Weights:
    """The repository as it is now, pinned to its commit."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    try:
        commit = get_hf_file_metadata(hf_hub_url(name, file)).commit_hash
    except Exception as error:
        raise _failure(f"{name}/{file}", error) from error
    return Weights(name=name, revision=str(commit))


def _failure(file: str, error: Exception) -> ModelError:
    return ModelError(f"{file} cannot be downloaded: {' '.join(str(error).split())}")
