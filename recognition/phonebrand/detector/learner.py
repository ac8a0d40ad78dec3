"""A network in training: one step at a time, and a checkpoint that a later run goes on from."""

import logging
from math import cos, pi
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError

from phonebrand.detector.crops import Crop
from phonebrand.detector.network import Network
from phonebrand.errors import ModelError
from phonebrand.learned import Arrays, pack, prefixed, under, unpack

_RATES = {"trunk": 1e-4, "rest": 1e-3}
_WARM_UP = 0.05  # of the steps
_MOST_GRADIENT = 5

log = logging.getLogger(__name__)


class Learner:
    def __init__(self, network: Network, steps: int, seed: int, plan: str) -> None:
        """`plan` is a checksum of the data and settings."""
        self._plan = np.frombuffer(plan.encode(), np.uint8)
        self.network = network
        self.step = 0
        self.best: Arrays = {}  # the weights that validated best, their step and their scores
        self._steps, self._seed = steps, seed
        groups: dict[str, list[Any]] = {name: [] for name in _RATES}
        for name, parameter in network.named_parameters():
            if parameter.requires_grad:
                groups["trunk" if ".body." in name else "rest"].append(parameter)
        self._optimizer = torch.optim.AdamW(
            [{"params": own} for own in groups.values()], weight_decay=0.05, fused=True
        )

    def learn(self, crops: list[Crop]) -> None:
        done = (self.step + 1) / (self._steps + 1)
        pace = min(1, done / _WARM_UP) * (1 + cos(pi * done)) / 2
        for group, rate in zip(self._optimizer.param_groups, _RATES.values(), strict=True):
            group["lr"] = rate * pace
        torch.manual_seed(self._seed * self._steps + self.step)  # for the sampling of proposals
        pictures = [self.network.as_input(crop.pixels) for crop in crops]
        device = pictures[0].device
        targets = [
            {
                "boxes": torch.tensor(crop.boxes, dtype=torch.float32, device=device),
                "labels": torch.tensor(crop.classes, device=device),
            }
            for crop in crops
        ]
        loss = torch.stack([*self.network.train()(pictures, targets).values()]).sum()
        if not loss.isfinite():
            raise ModelError(f"Training diverged at step {self.step}. Try another --seed.")
        self._optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), _MOST_GRADIENT)
        self._optimizer.step()
        self.step += 1

    def save(self, file: Path) -> None:
        moments = {
            f"{number}.{name}": value.cpu().numpy()
            for number, state in self._optimizer.state_dict()["state"].items()
            for name, value in state.items()
        }
        arrays = prefixed("now", self.network.weights()) | prefixed("best", self.best)
        arrays |= prefixed("moments", moments) | {"step": np.array(self.step), "plan": self._plan}
        draft = file.with_name(f"{file.name}.draft")
        try:
            draft.write_bytes(pack(arrays))
            draft.replace(file)
        except OSError as error:
            raise ModelError(f"Cannot write {file}: {error.strerror}.") from None

    def resume(self, file: Path) -> None:
        try:
            arrays = unpack(file.read_bytes())
        except SafetensorError:
            raise ModelError(f"{file} is damaged. Delete it to start afresh.") from None
        if not np.array_equal(arrays["plan"], self._plan):
            log.warning("Starting afresh: the interrupted training had other data or settings.")
            return
        self.step, self.best = int(arrays["step"]), under("best", arrays)
        log.warning("Going on from step %d of %d.", self.step, self._steps)
        self.network.load_weights(under("now", arrays))
        # A fused step needs each moment laid out in memory as its parameter is.
        parameters = [each for group in self._optimizer.param_groups for each in group["params"]]
        for key, value in under("moments", arrays).items():
            number, name = key.split(".")
            parameter, moment = parameters[int(number)], torch.tensor(value)
            self._optimizer.state[parameter][name] = (
                moment.to(parameter.device)
                if name == "step"
                else torch.empty_like(parameter).copy_(moment)
            )
