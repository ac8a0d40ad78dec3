"""How a model was trained, as options of `train`, so that its successor loses none of it."""

import json
from pathlib import Path
from typing import Any, get_args

from phonebrand.brands import Catalogue
from phonebrand.learned import under, unpack
from phonebrand.model import Model
from phonebrand.pretrained.vgg import Backbone


def options_of(model: Model, catalogue: Catalogue, folder: Path) -> dict[str, Any]:
    """The files that they name are written into `folder`."""
    bundle, backbone = model.bundle, model.manifest.backbone or ""
    learned = {step.model: model.files[step.learned] for step in bundle.route if step.learned}
    options: dict[str, Any] = {"brands_file": write_catalogue(catalogue, folder)}
    if model.training:
        options["precision"] = model.training.precision
    if "probe" in learned:
        options["cascade"] = bool(under("cascade", unpack(learned["probe"])))
    if bundle.preset == "paper":
        options["preset"] = "paper"
        options["backbone"] = next(name for name in get_args(Backbone) if name in backbone)
    if "faster_rcnn" in learned:
        options["detector"] = learned["faster_rcnn"]
    if "craft" in learned:
        options["craft"] = folder / "craft.safetensors"
        options["craft"].write_bytes(learned["craft"])
    return options


def write_catalogue(catalogue: Catalogue, folder: Path) -> Path:
    """As a brands file. JSON's strings and lists are TOML's too."""
    lines = []
    for key, brand in catalogue.items():
        lines.append(f"[{json.dumps(key, ensure_ascii=False)}]")
        for field, value in brand.model_dump(exclude_none=True).items():
            lines.append(f"{field} = {json.dumps(value, ensure_ascii=False)}")
    file = folder / "brands.toml"
    file.write_text("\n".join(lines), encoding="utf-8")
    return file
