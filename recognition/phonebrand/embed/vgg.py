"""The paper's backbone."""

from phonebrand.bundle import Weights
from phonebrand.embed.backbone import Embedder, Trunk
from phonebrand.pretrained.vgg import FeatureMaps
from phonebrand.stage import Resources


class Model(Embedder):
    @staticmethod
    def load_trunk(weights: Weights, resources: Resources) -> Trunk:
        maps = FeatureMaps(weights, resources)
        return Trunk(maps, maps.is_on_gpu)
