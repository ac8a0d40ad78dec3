import pytest
import torch
import transformers

from phonebrand.pretrained.siglip import GLANCE_SIDE, SIDE
from phonebrand.pretrained.siglip_encoder import ImageEncoder


@pytest.fixture
def published():
    """SigLIP's architecture, narrow and untrained."""
    torch.manual_seed(0)
    config = transformers.SiglipVisionConfig(
        hidden_size=16, intermediate_size=32, num_hidden_layers=4, num_attention_heads=2
    )
    return transformers.SiglipVisionModel(config).eval().requires_grad_(False)


def pictures(side):
    return torch.randint(256, (2, side, side, 3), dtype=torch.uint8)


def inputs_of(module):
    seen = []
    module.register_forward_pre_hook(lambda _, given: seen.append(given[0]))
    return seen


def test_a_full_look_is_the_published_network_s(published):
    given = pictures(SIDE)
    expected = published(given.permute(0, 3, 1, 2) / 127.5 - 1).pooler_output
    torch.testing.assert_close(ImageEncoder(published)(given), expected, atol=1e-4, rtol=1e-4)


def test_a_glance_sees_every_patch_and_the_registers_and_goes_on_with_64_tokens(published):
    published.embeddings.position_embedding.weight.zero_()
    first, last = (inputs_of(published.encoder.layers[n].layer_norm1) for n in (0, -1))
    ImageEncoder(published)(pictures(GLANCE_SIDE))
    assert (first[0].shape[1], len(first[0][0].unique(dim=0)), last[0].shape[1]) == (107, 100, 64)


def test_each_picture_of_a_batch_keeps_its_own_tokens(published):
    encoder, given = ImageEncoder(published), pictures(GLANCE_SIDE)
    alone = torch.cat([encoder(picture[None]) for picture in given])
    torch.testing.assert_close(encoder(given), alone, atol=1e-4, rtol=1e-4)
