"""SigLIP's image encoder, arranged so that a glance costs about a third of a full look.

At full size it computes what the published network does.
"""

from itertools import product
from typing import Any

import torch

from phonebrand.pretrained.siglip import SIDE

_PATCH = 16
_GRID = SIDE // _PATCH
# The network keeps its own notes in the tokens at these places, whose norms stand out in every
# picture. Without them it does not know a phone.
_REGISTERS = ((0, 1), (0, 13), (2, 0), (2, 13), (3, 13), (10, 13), (11, 13))
_THINNING_LAYER = 2  # before this one, attention does not yet tell which tokens matter
_THINNED = 43  # of a glance's 107 tokens


class ImageEncoder(torch.nn.Module):  # type: ignore[misc]
    """From a batch of uint8 RGB squares, of the full size or a glance's, to their vectors."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.places = torch.tensor(sorted(product(range(_GRID), repeat=2), key=_turn))

    def forward(self, pictures: Any) -> Any:
        tokens = self._tokens(pictures)
        for number, layer in enumerate(self.model.encoder.layers):
            tokens = _thinned(layer, tokens) if number == _THINNING_LAYER else layer(tokens, None)
        return self.model.head(self.model.post_layernorm(tokens))

    def _tokens(self, pictures: Any) -> Any:
        """A smaller picture lies in the middle of the grid, since the network relies on neighbours
        having neighbouring positions. Each register outside it takes the nearest patch.
        """
        embeddings = self.model.embeddings
        patches = embeddings.patch_embedding(pictures.permute(0, 3, 1, 2).float() / 127.5 - 1)
        side = patches.shape[2]
        places = self.places[: torch.sym_min(side * side + len(_REGISTERS), _GRID**2)]
        rows, columns = (places - (_GRID - side) // 2).clamp(0, side - 1).T
        seen = patches.flatten(2).mT.index_select(1, rows * side + columns)
        return seen + embeddings.position_embedding(places[:, 0] * _GRID + places[:, 1])


def _turn(place: tuple[int, ...]) -> float:
    """The registers come first, and then the grid's rings, from the middle outwards."""
    return 0 if place in _REGISTERS else max(abs(line - (_GRID - 1) / 2) for line in place)


def _thinned(layer: Any, tokens: Any) -> Any:
    """The layer's work. A glance keeps only its registers and the tokens most attended to."""
    attention, normed = layer.self_attn, layer.layer_norm1(tokens)
    queries, keys, values = (
        project(normed).unflatten(2, (attention.num_heads, -1)).transpose(1, 2)
        for project in (attention.q_proj, attention.k_proj, attention.v_proj)
    )
    weights = (queries @ keys.mT * attention.scale).softmax(-1)
    tokens = tokens + attention.out_proj((weights @ values).transpose(1, 2).flatten(2))

    count = tokens.shape[1]
    worth = weights.mean((1, 2)) + (torch.arange(count) < len(_REGISTERS))
    kept = worth.topk(count - torch.sym_min(_THINNED, _GRID**2 - count)).indices
    tokens = tokens.gather(1, kept[..., None].expand(-1, -1, tokens.shape[2]))
    return tokens + layer.mlp(layer.layer_norm2(tokens))
