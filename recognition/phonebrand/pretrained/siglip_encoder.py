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
        self.pool = _Pool(model.head)
        self.places = torch.tensor(sorted(product(range(_GRID), repeat=2), key=_turn))

    def forward(self, pictures: Any) -> Any:
        tokens = self._tokens(pictures)
        for number, layer in enumerate(self.model.encoder.layers):
            attended, weights = _attend(layer.self_attn, layer.layer_norm1(tokens))
            tokens = tokens + attended
            if number == _THINNING_LAYER:
                tokens = _thinned(tokens, weights)
            tokens = tokens + layer.mlp(layer.layer_norm2(tokens))
        return self.pool(self.model.post_layernorm(tokens))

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


def _attend(attention: Any, tokens: Any) -> tuple[Any, Any]:
    """The result, and the attention weights."""
    queries, keys, values = (
        project(tokens).unflatten(2, (attention.num_heads, -1))
        for project in (attention.q_proj, attention.k_proj, attention.v_proj)
    )
    weights = (queries.transpose(1, 2) @ keys.permute(0, 2, 3, 1) * attention.scale).softmax(-1)
    mixed = weights @ values.transpose(1, 2)
    return attention.out_proj(mixed.transpose(1, 2).flatten(2)), weights


def _thinned(tokens: Any, weights: Any) -> Any:
    """A glance keeps only its registers and the tokens most attended to."""
    pictures, count, _ = tokens.shape
    worth = weights.mean((1, 2)) + (torch.arange(count) < len(_REGISTERS))
    kept = worth.topk(count - torch.sym_min(_THINNED, _GRID**2 - count)).indices
    rows = kept + count * torch.arange(pictures)[:, None]
    return torch.nn.functional.embedding(rows, tokens.flatten(0, 1))  # faster than `gather`


class _Pool(torch.nn.Module):  # type: ignore[misc]
    """The published head. Its one query is fixed, so no token needs a key or a value of its own."""

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def __init__(self, head: Any) -> None:
        super().__init__()
        self.head = head
        attention, by_head = head.attention, (head.attention.num_heads, -1)
        to_query, to_key, self.to_value = attention.in_proj_weight.detach().chunk(3)
        query_bias, _, self.value_bias = attention.in_proj_bias.detach().chunk(3)
        query = (to_query @ head.probe.flatten() + query_bias).unflatten(0, by_head)
        self.to_score = torch.einsum("hd,hdw->wh", query, to_key.unflatten(0, by_head))
        self.to_score /= attention.head_dim**0.5
        self.own_values = torch.eye(attention.num_heads).repeat_interleave(attention.head_dim, 1)

    def forward(self, tokens: Any) -> Any:
        """Each product with weights takes plain rows, which the quantiser leaves in float."""
        pictures = tokens.shape[0]
        scores = (tokens.flatten(0, 1) @ self.to_score).unflatten(0, (pictures, -1))
        pooled = (scores.mT.softmax(-1) @ tokens).flatten(0, 1)
        values = torch.nn.functional.linear(pooled, self.to_value, self.value_bias)
        joined = (values.unflatten(0, (pictures, -1)) * self.own_values).sum(1)
        vector = self.head.attention.out_proj(joined)
        return vector + self.head.mlp(self.head.layernorm(vector))
