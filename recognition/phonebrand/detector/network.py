"""torchvision's Faster R-CNN, on a ResNet-18 with only the pyramid levels that have anchors."""

from itertools import pairwise
from math import log2
from typing import Any

import safetensors.torch
import torch
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval
from torch.utils._pytree import tree_map
from torchvision.models import resnet18
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.backbone_utils import BackboneWithFPN
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.rpn import RPNHead
from torchvision.ops import MultiScaleRoIAlign
from torchvision.ops.poolers import LevelMapper

from phonebrand.bundle import Weights
from phonebrand.detector.design import Design
from phonebrand.detector.framing import TILE
from phonebrand.errors import ModelError
from phonebrand.learned import Arrays
from phonebrand.pretrained import hub
from phonebrand.runtime import Device
from phonebrand.weights import WeightsFolder

BACKBONE = Weights(
    name="timm/resnet18.tv_in1k", revision="bbd144b3e5565108aad885f145491d11bc6ce807"
)

_LAYERS = {4: "layer1", 8: "layer2", 16: "layer3", 32: "layer4"}  # by stride
_CHANNELS = 96  # torchvision's 256 would cost more than the backbone, on the finest level
_POOLED, _HIDDEN = 7, 512
_PIXELS_PER_PROPOSAL = 1024
_LEAST_PROPOSALS = 200
_HOPELESS = 0.02  # a proposal's score


def choose_device(device: Device) -> Any:
    if device == "cuda" and not torch.cuda.is_available():
        raise ModelError("No CUDA device is usable.")
    return torch.device("cuda" if device != "cpu" and torch.cuda.is_available() else "cpu")


def pretrained_trunk(folder: WeightsFolder) -> Any:
    trunk = resnet18()
    file = hub.download(BACKBONE, "model.safetensors", hub.home(BACKBONE, folder))
    trunk.load_state_dict(safetensors.torch.load_file(file))
    return trunk


class Network(FasterRCNN):  # type: ignore[misc]
    """Takes pictures that are at the design's scale already. Class 0 is the background."""

    def __init__(self, design: Design, trunk: Any = None) -> None:
        anchors = design.anchors
        generator = AnchorGenerator(
            tuple(anchors.levels.values()), (anchors.ratios,) * len(anchors.levels)
        )
        strides = list(anchors.levels)
        most = max(_LEAST_PROPOSALS, min(design.framing.side, TILE) ** 2 // _PIXELS_PER_PROPOSAL)
        backbone = _Brief(_Pyramid(_without_norms(trunk or resnet18()), strides))
        backbone.out_channels = _CHANNELS
        super().__init__(
            backbone,
            rpn_anchor_generator=generator,
            rpn_head=_Brief(RPNHead(_CHANNELS, generator.num_anchors_per_location()[0])),
            rpn_pre_nms_top_n_train=400,
            rpn_post_nms_top_n_train=200,
            rpn_pre_nms_top_n_test=2 * most,
            rpn_post_nms_top_n_test=most,
            rpn_batch_size_per_image=128,
            box_roi_pool=_pooler([stride for stride in strides if stride in _LAYERS]),
            box_head=_Brief(TwoMLPHead(_CHANNELS * _POOLED**2, _HIDDEN)),
            box_predictor=FastRCNNPredictor(_HIDDEN, len(design.classes) + 1),
            box_batch_size_per_image=64,
            box_score_thresh=0.01,
            box_detections_per_img=most,
        )
        self.transform.resize = lambda picture, target: (picture, target)
        self.to(memory_format=torch.channels_last)

    def train(self, mode: bool = True) -> Any:
        self.rpn.score_thresh = 0 if mode else _HOPELESS
        return super().train(mode)

    def weights(self) -> Arrays:
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}

    def load_weights(self, weights: Arrays) -> None:
        self.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})

    def as_input(self, picture: Any) -> Any:
        device = self.roi_heads.box_predictor.cls_score.weight.device
        return torch.tensor(picture, device=device).permute(2, 0, 1) / 255


class _Pyramid(BackboneWithFPN):  # type: ignore[misc]
    def __init__(self, trunk: Any, strides: list[int]) -> None:
        used = [stride for stride in _LAYERS if stride >= strides[0]]
        layers = {_LAYERS[stride]: str(stride) for stride in used}
        super().__init__(trunk, layers, [16 * stride for stride in used], _CHANNELS)
        self._wanted = [str(stride) if stride in _LAYERS else "pool" for stride in strides]

    def forward(self, pictures: Any) -> Any:
        levels = super().forward(pictures.contiguous(memory_format=torch.channels_last))
        return {name: levels[name] for name in self._wanted}


class _Brief(nn.Module):  # type: ignore[misc]
    """Runs a part in 16 bits where the hardware has them. Coordinates would not survive that."""

    def __init__(self, part: Any) -> None:
        super().__init__()
        self.part = part

    def forward(self, inputs: Any) -> Any:
        device = next(self.parameters()).device.type
        with torch.autocast(device, torch.bfloat16, enabled=_has_bfloat16(device)):
            return tree_map(torch.Tensor.float, self.part(inputs))


def _pooler(strides: list[int]) -> Any:
    """Left alone, it guesses the strides from the first picture, and a thin one misleads it."""
    pooler = MultiScaleRoIAlign([str(stride) for stride in strides], _POOLED, sampling_ratio=2)
    pooler.scales = [1 / stride for stride in strides]
    pooler.map_levels = LevelMapper(int(log2(strides[0])), int(log2(strides[-1])))
    return pooler


def _has_bfloat16(device: str) -> bool:
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _without_norms(trunk: Any) -> Any:
    """Batches are too small to estimate statistics, so ImageNet's are folded into the weights."""
    for parent in list(trunk.eval().modules()):
        children = list(parent.named_children())
        for (name, conv), (norm_name, norm) in pairwise(children):
            if isinstance(norm, nn.BatchNorm2d):
                setattr(parent, name, fuse_conv_bn_eval(conv, norm))
                setattr(parent, norm_name, nn.Identity())
    trunk.requires_grad_(True)
    for early in (trunk.conv1, trunk.layer1):  # edges and colours need no teaching
        early.requires_grad_(False)
    return trunk
