"""What `retrain` carries over from the serving model."""

import numpy as np
import pytest

from phonebrand import Model
from phonebrand.brands import Brand, extended, load_catalogue
from phonebrand.bundle import Weights
from phonebrand.learned import checksum, pack
from phonebrand.presets import paper_bundle, teachable_bundle
from phonebrand_cli.recipe import options_of, write_catalogue


def options(bundle, step, file, folder):
    model = Model(bundle.with_learned({step: checksum(file)}), {checksum(file): file})
    return options_of(model, bundle.catalogue, folder)


@pytest.mark.parametrize(("array", "cascade"), [("probe.bias", False), ("cascade.0", True)])
def test_a_default_model_keeps_its_forests_and_brands(array, cascade, tmp_path):
    bundle = teachable_bundle()
    found = options(bundle, "probe", pack({array: np.zeros(1)}), tmp_path)
    assert (found["cascade"], load_catalogue(found["brands_file"])) == (cascade, bundle.catalogue)


def test_a_paper_model_keeps_its_backbone_and_its_tuned_craft(tmp_path):
    vgg16, reader = (Weights(name=name, revision="1") for name in ("timm/vgg16.tv_in1k", "en"))
    found = options(paper_bundle(vgg16, reader), "craft", b"tuned", tmp_path)
    assert (found["preset"], found["backbone"]) == ("paper", "vgg16")
    assert found["craft"].read_bytes() == b"tuned"


def test_retraining_is_given_the_brands_that_the_serving_model_knows(tmp_path):
    added = {"zor blax": Brand(words=('Z"B', "佐尔"), parent="oppo")}
    catalogue = extended(load_catalogue(), added, "test")
    assert load_catalogue(write_catalogue(catalogue, tmp_path)) == catalogue
